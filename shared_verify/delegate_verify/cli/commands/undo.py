"""`undo`: a person takes a subagent's file changes back."""

from __future__ import annotations

from argparse import Namespace

from delegate_verify.changes.undo.records import NOT_THE_CHILDS, Record
from delegate_verify.changes.undo.restore import Plan, plan, restore
from delegate_verify.changes.undo.store import Store
from delegate_verify.cli import terminal
from delegate_verify.cli.copies import find_record
from delegate_verify.cli.parser import PROGRAM
from delegate_verify.lifecycle.undoing import account_of

_EXIT_DECLINED = 1
_EXIT_PARTIAL = 3


def run(options: Namespace) -> int:
    """Restores the files that a subagent changed, or with --redo reverses that. Without --yes, it asks first."""
    store = Store()
    entry, record = find_record(options.id, store)
    if not options.yes:
        planned = plan(record, store, redo=options.redo)
        _print_plain(account_of(planned, record, entry, is_done=False))
        if not planned.steps:
            return _exit_code(planned, record)
        if not terminal.confirm("Go ahead?"):
            terminal.say("Nothing was changed.")
            return _EXIT_DECLINED
    done = restore(record, store, redo=options.redo)
    _print_plain(account_of(done, record, entry, is_done=True))
    if done.steps:
        opposite = f"undo {record.id}" if options.redo else f"undo {record.id} --redo"
        terminal.say(f"To take this back: {PROGRAM} {opposite}", wrap=False)
    return _exit_code(done, record)


def _exit_code(outcome: Plan, record: Record) -> int:
    """Returns `undo`'s exit code: 3 if any of the subagent's own changes cannot be taken back, or else 0."""
    has_unsaved_changes = any(left.reason != NOT_THE_CHILDS for left in record.left)
    return _EXIT_PARTIAL if outcome.left or has_unsaved_changes else 0


def _print_plain(lines: list[str]) -> None:
    """Prints the account of an undo line by line, with no colour or wrapping."""
    terminal.print_lines((line, "") for line in lines)
