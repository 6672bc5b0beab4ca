"""Keeps an error in the plugin from reaching Hermes, where it could block a tool or lose a report."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("delegate_verify")


@contextmanager
def containing_faults(activity: str, note_fault: Callable[[str], None] | None = None) -> Iterator[None]:
    """Logs and swallows any exception in the block, and passes its description to `note_fault` if that is given."""
    try:
        yield
    except Exception as error:
        log.exception("delegate-verify failed in %s", activity)
        if note_fault:
            note_fault(describe(error))


def fault_notice(reason: str) -> str:
    """Returns the user's line for work that the core could not verify because of an error of ours."""
    return f"delegate-verify failed ({reason}), so this work is unverified. Check it yourself."


def describe(error: BaseException) -> str:
    """Returns the error's type and message, cut short enough to go into an envelope."""
    return f"{type(error).__name__}: {error}"[:300]
