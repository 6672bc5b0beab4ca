"""`log`: the verdicts in the ledger."""

from __future__ import annotations

from argparse import Namespace
from datetime import datetime

from delegate_verify.cli import terminal
from delegate_verify.cli.filters import note_gaps, read_filter
from delegate_verify.cli.score_wording import remarks_on
from delegate_verify.ledger.entry import Summary
from delegate_verify.ledger.store import Ledger
from delegate_verify.support.text import shorten

_STANDING_CHARS = len("unconfirmed")
_NARROWEST_TEXT = 20


def run(options: Namespace) -> int:
    """Lists the delegations that match the filters, the newest first, as text or as lines of JSON."""
    ledger, shown = Ledger(), 0
    for summary in ledger.summaries(read_filter(options)):
        if options.limit and shown == options.limit:
            terminal.note(f"These are the newest {shown}. --limit 0 lists all.")
            break
        shown += 1
        if options.json:
            terminal.print_json(summary.model_dump(mode="json"))
        else:
            _print_verdict(summary)
            _print_reason(summary)
    note_gaps(ledger, found_any=shown > 0)
    return 0


def _print_verdict(summary: Summary) -> None:
    """Prints one line with a delegation's id, time, standing and as much of its task as fits."""
    when = f"  {datetime.fromtimestamp(summary.finished_at):%Y-%m-%d %H:%M}  "
    goal = _fit(summary.goal, after=len(summary.id) + len(when) + _STANDING_CHARS + 2)
    terminal.say(summary.id, (when, "dim"), terminal.status(summary.standing, _STANDING_CHARS), f"  {goal}", wrap=False)


def _print_reason(summary: Summary) -> None:
    """Prints an indented line with what qualifies a verdict and its first error, if there is either."""
    remarks = remarks_on(summary)
    if summary.parent_id:
        remarks.append(f"nested in {summary.parent_id}")
    line = f"({', '.join(remarks)}) {summary.error}" if remarks else summary.error
    if line:
        indent = len(summary.id) + 2
        terminal.say((_fit(line, after=indent), "dim"), indent=indent, wrap=False)


def _fit(text: str, *, after: int) -> str:
    """Returns the text cut to the rest of a terminal line, of which `after` columns are taken."""
    return shorten(text, max(terminal.width() - after, _NARROWEST_TEXT))
