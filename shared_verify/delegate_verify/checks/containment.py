"""Runs one check in such a way that it cannot break the others or hold up the host."""

from __future__ import annotations

import contextvars
import logging
import threading
import time
from collections.abc import Callable, Iterable

from delegate_verify import limits
from delegate_verify.checks.context import Context
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Finding, Origin, Outcome, Verdict, fault
from delegate_verify.support.text import shorten

CheckStep = Callable[[Context], Outcome | Iterable[Outcome]]

_log = logging.getLogger("delegate_verify")


def run_step(
    name: str, step: CheckStep, context: Context, origin: Origin, *, deadline: bool = False, subject: str = ""
) -> list[Finding]:
    """Runs one check and returns its findings, each with its share of the time taken.

    An exception becomes a finding too. With `deadline`, so does a check that hangs.
    """
    started = _clock(context)
    outcomes: list[Outcome] = []
    label = f"The {name.replace('_', ' ')} check"
    if subject:
        label += f" on {shorten(subject, 100)}"

    def work() -> None:
        """Adds each outcome as it comes, so that those before an exception or a hang are kept."""
        try:
            result = step(context)
            for outcome in [result] if isinstance(result, Outcome) else result:
                if not isinstance(outcome, Outcome):
                    raise TypeError(f"it gave {type(outcome).__name__}, not an Outcome")
                outcomes.append(outcome)
        except UndecidableError as error:
            outcomes.append(Outcome(Verdict.UNDECIDED, name, subject, f"{label} could not be decided: {error}"))
        except (Exception, SystemExit) as error:
            _log.warning("%s failed", label, exc_info=True)
            outcomes.append(fault(f"the {name} check raised {error!r}"))

    if not deadline:
        work()
    elif not _ends_in_time(work, context):
        outcomes.append(Outcome(Verdict.UNDECIDED, name, subject, f"{label} did not end in time"))
    so_far = list(outcomes)  # A thread that timed out may still add to the list.
    seconds = _clock(context) - started
    return [Finding(outcome, origin, seconds=seconds / len(so_far)) for outcome in so_far]


def _clock(context: Context) -> float:
    """Returns the time in seconds, plus the time saved by reusing a command's earlier result.

    A check that reuses a result is thus shown with the time that the command really took.
    """
    return time.perf_counter() + (context.site.seconds_reused if context.site else 0)


def _ends_in_time(work: Callable[[], None], context: Context) -> bool:
    """Runs `work` in a thread, and returns True if it ends within the time limit for a check.

    The time that an approved command takes is not counted, since the command has a timeout of its own.
    """
    # A daemon, since a thread cannot be stopped, and one that hangs must not keep the host from exiting.
    worker = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    worker.start()
    seconds_left = limits.CHECK_SECONDS
    while worker.is_alive() and seconds_left > 0:
        pause = min(seconds_left, 0.25)
        worker.join(pause)
        if context.site is None or not context.site.is_running_a_command:
            seconds_left -= pause
    return not worker.is_alive()
