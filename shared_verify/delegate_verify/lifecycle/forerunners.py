"""Finds the earlier attempts whose actions a new delegation could repeat."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from delegate_verify.events import Event
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.journal import Journal, journals
from delegate_verify.ledger.retries import attempts_up_to, events_under
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.lifecycle.registry import Registry

_MOST_FAILURES = 5
_RECENT_SECONDS = 86_400


class Forerunner(NamedTuple):
    """An earlier delegation, with its calls."""

    id: str
    conversation: str
    goal: str
    """As stored, and so without its secrets."""
    events: list[Event]
    is_retried: bool = False
    """True if the new delegation is known to redo it."""
    journal: Journal | None = None
    """Its journal, if a crash cut it off before its verdict."""


def find_forerunners(registry: Registry[Any], conversation: str, retry_of: str | None) -> Iterator[Forerunner]:
    """Yields the attempts that `retry_of` leads back to, and the conversation's recent failed or crashed delegations.

    Those count too, since a parent may retry a task in new words and without its id.
    """
    for journal in left_by_a_crash(registry) if conversation else ():
        owner = journal.owner
        if owner.conversation == conversation:
            ended, under_way = journal.calls()
            yield Forerunner(owner.id, conversation, owner.goal, [*ended, *under_way], journal=journal)
    ledger = registry.ledger
    with contextlib.suppress(LedgerError):
        retried = attempts_up_to(ledger, retry_of) if retry_of else []
        retried_ids = {entry.summary.id for entry in retried}
        others = [name for name in _open_failures(ledger, conversation) if name not in retried_ids]
        for entry in [*retried, *ledger.entries(others)]:
            summary, events = entry.summary, events_under(ledger, entry)
            yield Forerunner(summary.id, summary.conversation, entry.goal, events, summary.id in retried_ids)


def left_by_a_crash(registry: Registry[Any]) -> list[Journal]:
    """Returns the journals that this process is not writing. One process serves a conversation, so those crashed."""
    return [journal for journal in journals(registry.ledger.home) if not registry.is_at_work(journal.owner.id)]


def _open_failures(ledger: Ledger, conversation: str) -> list[str]:
    """Returns the ids of recent failed delegations that a new one may be retrying: those with no success since."""
    if not conversation:
        return []
    failures: list[str] = []
    moved_on_at = 0.0
    for summary in ledger.summaries(Filter(conversation=conversation, since=time.time() - _RECENT_SECONDS)):
        if summary.finished_at < moved_on_at or len(failures) == _MOST_FAILURES:
            break
        if summary.kind != "delegation":
            continue
        if summary.status == "success":
            moved_on_at = max(moved_on_at, summary.started_at)
        else:
            failures.append(summary.id)
    return failures
