"""What is exported of a verdict, as plain data that needs no OpenTelemetry library."""

from __future__ import annotations

import posixpath
from typing import Any, NamedTuple

from delegate_verify.ledger.entry import Entry


class VerdictSpan(NamedTuple):
    """One verdict's span. `name`, `parent` and `root` are the names that its ids are hashed from."""

    name: str
    parent: str | None
    root: str
    started_at: float
    finished_at: float
    attributes: dict[str, Any]


def span_of(entry: Entry, root_id: str, earlier_verdicts: int) -> VerdictSpan:
    """Returns a verdict's span. A delegation that is judged again gets a new span, beneath its first."""
    summary = entry.summary
    name, parent = summary.id, summary.parent_id
    if earlier_verdicts:
        name, parent = f"{summary.id}/{earlier_verdicts}", summary.id
    return VerdictSpan(name, parent, root_id, summary.started_at, summary.finished_at, _attributes(entry))


def _attributes(entry: Entry) -> dict[str, Any]:
    """Returns a span's attributes, without the empty ones.

    They hold no text that a model wrote: an error may quote the report, so findings go by their codes. The
    conversation's id is left out too, since OpenClaw's can hold a phone number.
    """
    summary, envelope = entry.summary, entry.envelope
    ours = {
        **summary.model_dump(include={"id", "status", "host", "model", "ending", "enforced", "repairs", "codes"}),
        **summary.model_dump(include={"retry_of", "result_tokens", "read_tokens"}),
        **envelope.verification.model_dump(include={"assertions_checked", "assertions_passed", "basis"}),
        "project": posixpath.basename(summary.project),
        "next": envelope.next.action,
    }
    attributes = {f"delegate_verify.{name}": value for name, value in ours.items()}
    attributes["gen_ai.operation.name"] = "invoke_agent"
    attributes["gen_ai.request.model"] = summary.model
    if summary.status != "success":
        attributes["error.type"] = summary.status
    return {name: value for name, value in attributes.items() if value not in (None, "", [])}
