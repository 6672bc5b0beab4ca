"""`log`: the verdicts in the ledger."""

from __future__ import annotations

from argparse import Namespace
from datetime import datetime

from delegate_verify.cli import terminal
from delegate_verify.cli.filters import note_gaps, read_filter
from delegate_verify.ledger.entry import Summary
from delegate_verify.ledger.lookup import remarks
from delegate_verify.ledger.store import Ledger
from delegate_verify.support.text import shorten

_STANDING_CHARS = len("unconfirmed")


def run(options: Namespace) -> int:
    ledger, shown = Ledger(), 0
    for summary in ledger.summaries(read_filter(options)):
        if options.limit and shown == options.limit:
            terminal.note(f"These are the newest {shown}. --limit 0 lists all.")
            break
        shown += 1
        if options.json:
            terminal.print_json(summary.model_dump(mode="json"))
        else:
            _print_row(summary)
    note_gaps(ledger, found_any=shown > 0)
    return 0


def _print_row(summary: Summary) -> None:
    when = f"  {datetime.fromtimestamp(summary.finished_at):%Y-%m-%d %H:%M}  "
    before_goal = len(summary.id) + len(when) + _STANDING_CHARS + 2
    goal = shorten(summary.goal, max(terminal.width() - before_goal, 20))
    terminal.say(summary.id, (when, "dim"), terminal.status(summary.standing, _STANDING_CHARS), f"  {goal}", wrap=False)
    notes = [*remarks(summary), *([f"nested in {summary.parent_id}"] if summary.parent_id else [])]
    indent = len(summary.id) + 2
    if line := f"({', '.join(notes)}) {summary.error}" if notes else summary.error:
        terminal.say((shorten(line, max(terminal.width() - indent, 20)), "dim"), indent=indent, wrap=False)
