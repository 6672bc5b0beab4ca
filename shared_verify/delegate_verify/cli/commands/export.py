"""`export`: one delegation from the ledger as a recorded run."""

from __future__ import annotations

import json
from argparse import Namespace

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
    ledger = Ledger()
    if not ledger.count():
        note_gaps(ledger, found_any=False)
    entry = look_up(ledger, options.id)
    record, note = _as_run(entry), _what_is_missing(entry)
    if _new_accusations(record, entry):
        # What was cut may be the passing run that followed a failure.
        record = record.model_copy(update={"events": [_as_unseen(one) if one.cut else one for one in record.events]})
        if any(event.cut for event in entry.events):
            note.append(
                "The calls that were cut would mislead, so they are given as `delegate`: work that is not shown."
            )
        if codes := _new_accusations(record, entry):
            note.append(f"Judged again, this run fails {listed(codes)}. With all its evidence, the delegation did not.")
    print(json.dumps({"note": note} | record.model_dump(exclude_defaults=True), indent=2))
    return 0


def _as_run(entry: Entry) -> Run:
    """It is redacted again, for secrets that were not known when it was stored."""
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
    events = entry.events
    silent = sum(not event.output and event.kind != "write" for event in events)
    counts = {
        "A long command, output or argument is cut in the middle in {}.": sum(event.cut for event in events),
        "No output is stored for {}. Files read are dropped, as are a long run's early output and arguments.": silent,
        "The written text is not stored for {}.": sum(event.kind == "write" and not event.deleted for event in events),
    }
    note = [
        f"Exported from the ledger, where the verdict is {entry.summary.standing}. Secrets are replaced by {MARK}.",
        "The workspace and the contract are not included. `check` takes them as --workspace and --contract.",
        *(text.format(counted(count, "call")) for text, count in counts.items() if count),
    ]
    if entry.context is None:
        note.append("The context that the child was given beside the goal was not stored.")
    if any(map(was_cut, (entry.goal, entry.context or "", entry.report))):
        note.append("The goal, the context or the report is cut in the middle.")
    return [*note, "So `complete` is false, and what the events do not show is unverified and never a lie."]


def _as_unseen(event: Event) -> Event:
    args = event.model_dump(include={"command", "path", "url", "args"}, exclude_defaults=True)
    return Event(kind="delegate", tool=event.tool, args=args, output=event.output, blocked=event.blocked)


def _new_accusations(record: Run, entry: Entry) -> list[str]:
    return sorted(
        _failed_codes(verify(record, settings=settings_for(with_judge=False))) - _failed_codes(entry.envelope)
    )


def _failed_codes(envelope: Envelope) -> set[str]:
    return {label.partition(":")[0] for label in envelope.verification.assertions_failed if not label.startswith("...")}
