"""Finding a delegation by what a person types, and what they should know of it."""

from __future__ import annotations

from itertools import islice

from delegate_verify.errors import InputError
from delegate_verify.ledger.chain import part_played
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.support.text import listed, shorten, well_formed

LAST = "last"
_PREFIX = "dv_"
_ELSEWHERE = "The command line also reaches earlier conversations, cron runs and other chats: delegate-verify"


def look_up(ledger: Ledger, name: str) -> Entry:
    """Returns any delegation. `name` is an id, the start of one, or `last`."""
    if _typed(name) == LAST:
        ids = [summary.id for summary in islice(ledger.summaries(), 1)]
        return _only_match(ledger, ids, "no delegation has finished yet")
    if entry := ledger.entry(_id_in(name)):
        return entry
    ids = ledger.ids_starting_with(_id_in(name))
    return _only_match(ledger, ids, f"no delegation in the ledger has the id {shorten(name, 40)!r}")


def look_up_in_chat(ledger: Ledger, name: str, own: Filter, *, is_owner: bool) -> Entry:
    """Returns a delegation of the conversation that `own` selects. Another's id is answered like an unknown one.

    The owner reaches the others too, but only by a whole id, since other people may be reading the chat.
    """
    if _typed(name) == LAST:
        ids = [summary.id for summary in islice(ledger.summaries(own), 1)]
        return _only_match(ledger, ids, f"no delegation has finished in this conversation yet. {_ELSEWHERE} log")
    entry = ledger.entry(_id_in(name))
    if entry and (is_owner or _belongs(entry.summary, own)):
        return entry
    ids = [summary.id for summary in ledger.summaries(own) if summary.id.startswith(_id_in(name))]
    unknown = f"no delegation in this conversation has the id {shorten(name, 40)!r}. {_ELSEWHERE} show ID"
    return _only_match(ledger, ids, unknown)


def _belongs(summary: Summary, own: Filter) -> bool:
    return summary.conversation == own.conversation and own.host in (None, summary.host)


def _typed(name: str) -> str:
    return well_formed(name).strip("[]()`'\".,: ").lower()


def _id_in(name: str) -> str:
    return _PREFIX + _typed(name).removeprefix(_PREFIX)


def _only_match(ledger: Ledger, ids: list[str], if_none: str) -> Entry:
    if len(ids) > 1:
        raise InputError(f"more than one id starts with that, such as {listed(ids[:5])}")
    if not ids or (entry := ledger.entry(ids[0])) is None:
        raise InputError(if_none)
    return entry


def remarks(summary: Summary) -> list[str]:
    """What qualifies its status."""
    applies = {
        summary.kind: summary.kind != "delegation",
        "marked as a miss" if summary.status == "success" else "marked as a false alarm": summary.marked_wrong,
        "observed only": not summary.enforced,
        "sent back once" if summary.repairs == 1 else f"sent back {summary.repairs} times": summary.repairs > 0,
        f"a retry of {summary.retry_of}": summary.retry_of is not None,
        part_played(summary): summary.review_of is not None,
        f"ended by {summary.ending}": summary.ending != "completed",
    }
    return [remark for remark, holds in applies.items() if holds]
