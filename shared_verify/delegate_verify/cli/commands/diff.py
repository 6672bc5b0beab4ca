"""`diff`: a subagent's own changes, as they were at its verdict."""

from __future__ import annotations

from argparse import Namespace

from delegate_verify import limits
from delegate_verify.changes.undo.diff import diff_of
from delegate_verify.changes.undo.store import Store
from delegate_verify.cli import terminal
from delegate_verify.cli.copies import bounded_lines, find_record, tone_of
from delegate_verify.lifecycle.undoing import left_lines

_STYLES = {"heading": "bold", "passed": "green", "failed": "red", "open": "cyan", "": ""}


def run(options: Namespace) -> int:
    """Prints the diff of each file that a subagent changed, and names on stderr the paths that have no saved copy."""
    store = Store()
    _, record = find_record(options.id, store)
    for step in record.steps:
        lines = bounded_lines(diff_of(step, store), limits.DIFF_LINES)
        terminal.print_lines((line, _STYLES[tone_of(line)]) for line in lines)
    if not record.steps:
        terminal.note(f"{record.id} has no change that can be shown.")
    for line in left_lines(record.left):
        terminal.note(f"Not shown: {line}")
    return 0
