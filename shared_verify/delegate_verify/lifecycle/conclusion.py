"""Turns an examined report into the ledger's entry, with its envelope."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

from delegate_verify.envelope.build import build_envelope, fault_envelope
from delegate_verify.envelope.escalation import TriedSoFar
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.result import Texts
from delegate_verify.envelope.withholding import without_entered
from delegate_verify.errors import UndecidableError
from delegate_verify.ledger.compose import compose
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.reports import full_text, store_report
from delegate_verify.lifecycle.attempts import Attempts
from delegate_verify.lifecycle.reviews import fix_brief
from delegate_verify.privacy.secrets import secrets_in
from delegate_verify.support.redaction import redactor
from delegate_verify.workspace.base import Workspace


def conclude(
    examination: Examination,
    tried: TriedSoFar,
    attempts: Attempts,
    *,
    brief: str,
    summary_fields: dict[str, Any],
    home: Path | None,
    workspace: Workspace | None,
) -> Entry:
    """Builds a report's envelope and returns it in a ledger entry. The report is saved under `home`, if given."""
    text, terms = examination.report.text, examination.terms
    first = None
    if attempts.first and terms.kind == "delegation":
        first = attempts.first.report

    def store(whole: str) -> str | None:
        """Saves the whole report in the home folder and returns its path, or None if it is not stored."""
        return store_report(home, tried.id, whole) if home else None

    def path_for_the_parent() -> str | None:
        """Saves the whole report where the parent's own tools can open it, which may be on another machine."""
        whole = full_text(text, first)
        if workspace and not workspace.is_local:
            with contextlib.suppress(UndecidableError):
                return workspace.store(f"{tried.id}.md", whole)
        return store(whole)

    told = f"{terms.task.text}\n{terms.task.background}"
    secrets = secrets_in(told, examination.facts.events)
    store(full_text(text, first, redactor(secrets.values)))
    envelope = build_envelope(examination, tried, Texts(first, path_for_the_parent))
    envelope = without_entered(envelope, list(secrets.entered), told)
    earlier = attempts.earlier_findings()
    entry = compose(
        examination,
        envelope,
        earlier_findings=earlier,
        brief=brief,
        first_report=first,
        secrets=secrets.values,
        **summary_fields,
    )
    entry.may_have_acted, entry.was_stopped = tried.may_have_acted, tried.was_stopped
    work = terms.task.under_review
    asks_for_changes = entry.summary.review_verdict == "changes" and envelope.status == "success"
    if work and asks_for_changes:
        entry.envelope = envelope.model_copy(update={"next": fix_brief(work, entry)})
    return entry


def entry_for_a_fault(reason: str, text: str, delegation_id: str, summary_fields: dict[str, Any]) -> Entry:
    """Returns the entry for a report that could not be examined, because delegate-verify itself failed."""
    envelope = fault_envelope(reason, text, delegation_id)
    summary = Summary(
        id=delegation_id, status=envelope.status, codes=["fault"], error=envelope.errors[0], **summary_fields
    )
    return Entry(summary=summary, envelope=envelope, report=envelope.result.summary)
