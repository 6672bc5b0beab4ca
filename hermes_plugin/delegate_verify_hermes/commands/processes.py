"""Runs Hermes once, and ends what it started. From 0.23, `hermes -z` starts a gateway that would outlive it."""

from __future__ import annotations

import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

_LOOK_EVERY_SECONDS = 0.2
_GRACE_SECONDS = 10


def run_and_clean_up(command: list[str], folder: Path, environment: Mapping[str, str], seconds: float) -> str:
    """Runs a command, ends every process that it started, and returns all that it printed.

    Raises `subprocess.TimeoutExpired` after `seconds`.
    """
    deadline = time.monotonic() + seconds
    # A pipe would stay open for as long as any descendant lives.
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        started: set[psutil.Process] = {process}
        try:
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired(command, seconds)
                # A detached process can be told from the user's own only while its parent lives.
                started |= _descendants(process)
                time.sleep(_LOOK_EVERY_SECONDS)
        finally:
            _end(started.union(*map(_descendants, started)))
            process.wait()
        output.seek(0)
        return output.read().decode("utf-8", "replace")


def _descendants(process: psutil.Process) -> set[psutil.Process]:
    """Returns the process's descendants, to be ended after `doctor`'s trial, or none if it has already gone."""
    with suppress(psutil.Error):
        return set(process.children(recursive=True))
    return set()


def _end(processes: set[psutil.Process]) -> None:
    """Asks these processes to end, and kills those that have not after a while. psutil guards against reused ids."""
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    while any(map(_is_at_work, processes)) and time.monotonic() < deadline:
        time.sleep(_LOOK_EVERY_SECONDS)
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _is_at_work(process: psutil.Process) -> bool:
    """True if the process still runs. A zombie does not count, since in a container nothing may ever collect it."""
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
