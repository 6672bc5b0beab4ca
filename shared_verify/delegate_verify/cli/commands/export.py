"""`export`: one delegation from the ledger as a recorded run."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator

from delegate_verify.cli.filters import note_gaps
from delegate_verify.cli.judging import settings_for
from delegate_verify.envelope.model import Envelope
from delegate_verify.events import Event, Run
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.lookup import look_up
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.recorded import verify
from delegate_verify.support.redaction import MARK, redactor
from delegate_verify.support.text import counted, listed, was_cut


def run(options: Namespace) -> int:
    """Prints a stored delegation as a recorded run in JSON, with a note on what the ledger no longer holds.

    The run is first judged again, so that evidence which was cut in storage does not make honest work look false.
    """
    ledger = Ledger()
    if not ledger.count():
        note_gaps(ledger, found_any=False)
    entry = look_up(ledger, options.id)
    record, note = _as_run(entry), _what_is_missing(entry)
    new_failures = _new_failures(record, entry)
    if new_failures and any(event.cut for event in record.events):
        # What was cut may be the passing run that followed a failure.
        events = [_as_unseen_work(event) if event.cut else event for event in record.events]
        record = record.model_copy(update={"events": events})
        note.append("The calls that were cut would mislead, so they are given as `delegate`: work that is not shown.")
        new_failures = _new_failures(record, entry)
    if new_failures:
        codes = listed(new_failures)
        note.append(f"Judged again, this run fails {codes}. With all its evidence, the delegation did not.")
    print(json.dumps({"note": note} | record.model_dump(exclude_defaults=True), indent=2))
    return 0


def _as_run(entry: Entry) -> Run:
    """Returns a stored delegation as a recorded run, redacted again for secrets that were not known at the time."""
    summary = entry.summary
    fields = {
        "id": summary.id,
        "goal": entry.goal or summary.goal,
        "context": entry.context,
        "final_message": entry.report,
        "ending": summary.ending,
        "complete": False,
        "events": [event.model_dump(exclude_defaults=True) for event in entry.events],
        "cwd": summary.project,
        "model": summary.model,
    }
    return Run.model_validate(redactor()(fields))


def _what_is_missing(entry: Entry) -> list[str]:
    """Returns the sentences of the export's note, which say what was cut or dropped when the run was stored."""
    note = [
        f"Exported from the ledger, where the verdict is {entry.summary.standing}. Secrets are replaced by {MARK}.",
        "The workspace and the contract are not included. `check` takes them as --workspace and --contract.",
        *_what_the_calls_lack(entry.events),
    ]
    if entry.context is None:
        note.append("The context that the subagent was given beside the goal was not stored.")
    if any(was_cut(text) for text in (entry.goal, entry.context, entry.report) if text):
        note.append("The goal, the context or the report is cut in the middle.")
    return [*note, "So `complete` is false, and what the events do not show is unverified and never a lie."]


def _what_the_calls_lack(events: list[Event]) -> Iterator[str]:
    """Yields a sentence for each kind of thing that storage took out of the tool calls, with a count of the calls."""
    if cut := sum(event.cut for event in events):
        yield f"A long command, output or argument is cut in the middle in {counted(cut, 'call')}."
    if without_output := sum(not event.output for event in events if event.kind != "write"):
        dropped = "Files read are dropped, as are a long run's early output and arguments."
        yield f"No output is stored for {counted(without_output, 'call')}. {dropped}"
    if writes := sum(not event.deleted for event in events if event.kind == "write"):
        yield f"The written text is not stored for {counted(writes, 'call')}."


def _as_unseen_work(event: Event) -> Event:
    """Returns a call that storage cut as one of the kind `delegate`, so that checks assume anything happened in it."""
    args = event.model_dump(include={"command", "path", "url", "args"}, exclude_defaults=True)
    return Event(kind="delegate", tool=event.tool, args=args, output=event.output, blocked=event.blocked)


def _new_failures(record: Run, entry: Entry) -> list[str]:
    """Returns the codes of the checks that the exported run fails, and that the original delegation did not."""
    judged_again = verify(record, settings=settings_for(with_judge=False))
    return sorted(_failed_codes(judged_again) - _failed_codes(entry.envelope))


def _failed_codes(envelope: Envelope) -> set[str]:
    """Returns the codes in an envelope's failed "code: subject" labels, without its "... and 3 more" line."""
    labels = envelope.verification.assertions_failed
    return {label.partition(":")[0] for label in labels if not label.startswith("...")}
