"""Finds the runs of tests, linters, type checkers and builds among tool calls, and how each run ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from delegate_verify.runners.model import Reading, Runner, ToolRun

if TYPE_CHECKING:
    from delegate_verify.events import Event

__all__ = ["Reading", "Runner", "ToolRun", "read_runs"]


def read_runs(events: Sequence[Event]) -> list[ToolRun]:
    """Returns the runs of tests, checkers and builds in order. One command may give several, as `make check` does."""
    # A plugin that registers a runner imports this package, and should not have to load all of `shell` with it.
    from delegate_verify.runners.history import runs_in

    return runs_in(events)
