"""Finds a delegation by what a person types, within what that person may see."""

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
    """Returns the delegation, from the whole ledger, that `name` means: an id, the start of one, or `last`."""
    if _as_meant(name) == LAST:
        ids = [summary.id for summary in islice(ledger.summaries(), 1)]
        return _only_match(ledger, ids, "no delegation has finished yet")
    if entry := ledger.entry(_id_in(name)):
        return entry
    ids = ledger.ids_starting_with(_id_in(name))
    return _only_match(ledger, ids, f"no delegation in the ledger has the id {shorten(name, 40)!r}")


def look_up_in_chat(ledger: Ledger, name: str, own: Filter, address: str, *, is_owner: bool) -> Entry:
    """Returns a delegation of the conversation that `own` selects, or one whose alarm was sent to `address`.

    Any other id is answered like an unknown one. The owner reaches the others too, but only by a whole id, since other
    people may be reading the chat.
    """
    if _as_meant(name) == LAST:
        candidates = list(islice(ledger.summaries(own), 1))
        if alarm := last_alarm(ledger, address):
            candidates.append(alarm)
        newest = sorted(candidates, key=lambda summary: summary.finished_at)[-1:]
        nothing_yet = f"no delegation has finished in this conversation yet. {_ELSEWHERE} log"
        return _only_match(ledger, [summary.id for summary in newest], nothing_yet)
    if entry := ledger.entry(_id_in(name)):
        is_own = _belongs(entry.summary, own) or _was_alarmed_about(ledger, entry.summary, address)
        if is_own or is_owner:
            return entry
    ids = [summary.id for summary in ledger.summaries(own) if summary.id.startswith(_id_in(name))]
    unknown = f"no delegation in this conversation has the id {shorten(name, 40)!r}. {_ELSEWHERE} show ID"
    return _only_match(ledger, ids, unknown)


def alarm_keys(address: str, run_id: str) -> list[str]:
    """Returns the keys that tie a cron run to the chat that got its alarm: as that chat's last, and for good."""
    return [_last_alarm_key(address), f"alarm about {run_id} to {address}"]


def last_alarm(ledger: Ledger, address: str) -> Summary | None:
    """Returns the cron run of the last alarm to a chat, or its child if it was only the child that fell short."""
    envelope = ledger.envelope(_last_alarm_key(address)) if address else None
    run = ledger.entry(envelope.id) if envelope else None
    if run is None:
        return None
    if run.summary.status != "success":
        return run.summary
    failed_children = ledger.summaries(Filter(parent_id=run.summary.id, statuses=("partial", "failure")))
    return next(failed_children, run.summary)


def _last_alarm_key(address: str) -> str:
    """Returns the ledger key that is linked to the newest cron run whose alarm was sent to this chat."""
    return f"last alarm to {address}"


def _was_alarmed_about(ledger: Ledger, summary: Summary, address: str) -> bool:
    """True if the chat at `address` got an alarm about this cron run, or about the run that started this child."""
    if not address:
        return False
    run_ids = filter(None, (summary.id, summary.parent_id))
    # The key finds an envelope only if it was linked to the run when the alarm was sent.
    return any(ledger.envelope(alarm_keys(address, run_id)[-1]) for run_id in run_ids)


def _belongs(summary: Summary, own: Filter) -> bool:
    """True if the delegation is of the conversation and host that `own` selects, so that chat may see it."""
    return summary.conversation == own.conversation and own.host in (None, summary.host)


def _as_meant(name: str) -> str:
    """Returns an id as it was meant, without the brackets and punctuation that get copied with it."""
    return well_formed(name).strip("[]()`'\".,: ").lower()


def _id_in(name: str) -> str:
    """Returns what a person typed as an id or the start of one, with the `dv_` prefix added if it was left off."""
    return _PREFIX + _as_meant(name).removeprefix(_PREFIX)


def _only_match(ledger: Ledger, ids: list[str], if_none: str) -> Entry:
    """Returns the entry of the only id, or raises `InputError` if there are several or none."""
    if len(ids) > 1:
        raise InputError(f"more than one id starts with that, such as {listed(ids[:5])}")
    entry = ledger.entry(ids[0]) if ids else None
    if entry is None:
        raise InputError(if_none)
    return entry


def remarks(summary: Summary) -> list[str]:
    """Returns short phrases that qualify a verdict, such as "sent back once"."""
    phrases = []
    if summary.kind != "delegation":
        phrases.append(str(summary.kind))
    if summary.marked_wrong:
        phrases.append("marked as a miss" if summary.status == "success" else "marked as a false alarm")
    if not summary.enforced:
        phrases.append("observed only")
    if summary.repairs:
        phrases.append("sent back once" if summary.repairs == 1 else f"sent back {summary.repairs} times")
    if summary.retry_of:
        phrases.append(f"a retry of {summary.retry_of}")
    if summary.review_of:
        phrases.append(part_played(summary))
    if summary.ending != "completed":
        phrases.append(f"ended by {summary.ending}")
    return phrases
