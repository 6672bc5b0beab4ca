"""The stored attempts at one task, and their calls."""

from __future__ import annotations

from delegate_verify.events import Event
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.store import Filter, Ledger

_MOST_RETRIES = 10


def attempts_up_to(ledger: Ledger, delegation_id: str) -> list[Entry]:
    """Returns a delegation and those that it retried, the latest first."""
    attempts: list[Entry] = []
    wanted: str | None = delegation_id
    while wanted and len(attempts) < _MOST_RETRIES:
        entry = ledger.entry(wanted)
        if entry is None:
            break
        attempts.append(entry)
        wanted = entry.summary.retry_of
    return attempts


def events_under(ledger: Ledger, entry: Entry) -> list[Event]:
    """Returns the stored tool calls of a finished delegation and of all those nested in it."""
    family = [entry]
    # The list grows during the loop, which so reaches every depth.
    for member in family:
        children = ledger.summaries(Filter(parent_id=member.summary.id))
        family += ledger.entries(child.id for child in children)
    return [event for member in family for event in member.events]
