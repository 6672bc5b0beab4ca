"""Sharing a long list of independent jobs among the machine's cores."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")

_BEFORE_FORKING = 4
"""By then most modules are imported and the commonest patterns compiled, and the workers inherit both."""
_WORTH_FORKING = 24
_BATCH = 8
_MOST_WORKERS = 8


def in_order(work: Callable[[Job], Answer], jobs: Iterable[Job]) -> Iterator[Answer]:
    """Like `map`, and reads only a few batches ahead."""
    jobs = iter(jobs)
    yield from map(work, islice(jobs, _BEFORE_FORKING))
    # Forking is unsafe on macOS.
    workers = min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if sys.platform == "linux" else 1
    ahead = list(islice(jobs, _WORTH_FORKING - _BEFORE_FORKING + 1))
    jobs = chain(ahead, jobs)
    if workers == 1 or _BEFORE_FORKING + len(ahead) <= _WORTH_FORKING:
        yield from map(work, jobs)
    else:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        # Or the collector would make each worker copy every page that it shares.
        gc.freeze()
        with ProcessPoolExecutor(workers, get_context("fork"), _become_a_worker) as pool:
            waiting = deque([pool.submit(_do_all, work, list(islice(jobs, _BATCH)))])
            while waiting:
                while len(waiting) < 4 * workers and (batch := list(islice(jobs, _BATCH))):
                    waiting.append(pool.submit(_do_all, work, batch))
                yield from waiting.popleft().result()
        gc.unfreeze()


def _do_all(work: Callable[[Job], Answer], batch: list[Job]) -> list[Answer]:
    return list(map(work, batch))


def _become_a_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Another thread may have held their locks at the fork.
    sys.stdout = sys.stderr = None
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
