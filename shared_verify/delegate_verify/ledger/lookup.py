"""Finding a delegation by what a person types, and what they should know of it."""

from __future__ import annotations

from delegate_verify.errors import InputError
from delegate_verify.ledger.chain import part_played
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.support.text import listed, shorten, well_formed

LAST = "last"
_PREFIX = "dv_"


def look_up(ledger: Ledger, name: str, conversation: str | None = None) -> Entry:
    """`name` is an id, the start of one, or `last`.

    A chat may be shared with other people, so only a whole id reaches outside `conversation`.
    """
    typed = well_formed(name).strip("[]()`'\".,: ").lower()
    prefix = _PREFIX + typed.removeprefix(_PREFIX)
    if typed == LAST:
        newest = next(ledger.summaries(Filter(conversation=conversation)), None)
        if newest is None:
            raise InputError(f"no delegation has finished {'in this conversation ' if conversation else ''}yet")
        prefix = newest.id
    if entry := ledger.entry(prefix):
        return entry
    if conversation:
        ids = [one.id for one in ledger.summaries(Filter(conversation=conversation)) if one.id.startswith(prefix)]
    else:
        ids = ledger.ids_starting_with(prefix)
    if len(ids) > 1:
        raise InputError(f"more than one id starts with {prefix}, such as {listed(ids[:5])}")
    if not ids or (entry := ledger.entry(ids[0])) is None:
        raise InputError(f"no delegation in the ledger has the id {shorten(name, 40)!r}")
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
