"""`undo`: a person takes a child's changes back."""

from __future__ import annotations

from argparse import Namespace

from delegate_verify.changes.undo.records import NOT_THE_CHILDS, Record
from delegate_verify.changes.undo.restore import Plan, plan, restore
from delegate_verify.changes.undo.store import Store
from delegate_verify.cli import terminal
from delegate_verify.cli.copies import find_record
from delegate_verify.cli.parser import PROGRAM
from delegate_verify.lifecycle.undoing import account_of

_DECLINED, _PARTIAL = 1, 3


def run(options: Namespace) -> int:
    store = Store()
    entry, record = find_record(options.id, store)
    if not options.yes:
        planned = plan(record, store, redo=options.redo)
        _print(account_of(planned, record, entry, is_done=False))
        if not planned.steps:
            return _exit_code(planned, record)
        if not terminal.confirm("Go ahead?"):
            terminal.say("Nothing was changed.")
            return _DECLINED
    done = restore(record, store, redo=options.redo)
    _print(account_of(done, record, entry, is_done=True))
    if done.steps:
        terminal.say(f"To take this back: {PROGRAM} undo {record.id}{'' if options.redo else ' --redo'}", wrap=False)
    return _exit_code(done, record)


def _exit_code(outcome: Plan, record: Record) -> int:
    """Leaving somebody else's change alone is no shortfall."""
    return _PARTIAL if outcome.left or any(left.reason != NOT_THE_CHILDS for left in record.left) else 0


def _print(lines: list[str]) -> None:
    terminal.print_lines((line, "") for line in lines)
