"""Runs of tests, linters, type checkers and builds, and how each one ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from delegate_verify.runners.model import Reading, Runner, ToolRun

if TYPE_CHECKING:
    from delegate_verify.events import Event

__all__ = ["Reading", "Runner", "ToolRun", "read_runs"]


def read_runs(events: Sequence[Event]) -> list[ToolRun]:
    """In order. One command may give several runs, as `make check` does."""
    # Registering a runner imports this package, and should not cost the shell parser.
    from delegate_verify.runners.history import runs_in

    return runs_in(events)
