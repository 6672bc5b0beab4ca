"""Running one check so that it cannot break the others or hold up the host."""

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
    """Returns the step's findings. A fault, or with `deadline` a step that hangs, becomes a finding too."""
    started = _clock(context)
    outcomes: list[Outcome] = []
    what = f"the {name} check" + (f" on {shorten(subject, 100)}" if subject else "")

    def work() -> None:
        try:
            result = step(context)
            for outcome in [result] if isinstance(result, Outcome) else result:
                if not isinstance(outcome, Outcome):
                    raise TypeError(f"it gave {type(outcome).__name__}, not an Outcome")
                outcomes.append(outcome)
        except UndecidableError as error:
            outcomes.append(Outcome(Verdict.UNDECIDED, name, subject, f"{what} could not be decided: {error}"))
        except (Exception, SystemExit) as error:
            _log.warning("%s failed", what, exc_info=True)
            outcomes.append(fault(f"{what} raised {error!r}"))

    if deadline:
        # A daemon, since a thread cannot be stopped, and one that hangs must not keep the host from exiting.
        worker = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
        worker.start()
        if not _ends_in_time(worker, context):
            outcomes = [*outcomes, Outcome(Verdict.UNDECIDED, name, subject, f"{what} did not end in time")]
    else:
        work()
    seconds = _clock(context) - started
    return [Finding(outcome, origin, seconds=seconds / len(outcomes)) for outcome in list(outcomes)]


def _clock(context: Context) -> float:
    """A check that uses a command's earlier result is given the time that the command took."""
    return time.perf_counter() + (context.site.seconds_reused if context.site else 0)


def _ends_in_time(worker: threading.Thread, context: Context) -> bool:
    """An approved command has its own timeout, so the time that it takes is not the check's."""
    left = limits.CHECK_SECONDS
    while worker.is_alive() and left > 0:
        worker.join(pause := min(left, 0.25))
        if not (context.site and context.site.is_running_a_command):
            left -= pause
    return not worker.is_alive()
