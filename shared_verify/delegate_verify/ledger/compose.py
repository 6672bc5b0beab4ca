"""Builds the ledger's entry for a judged delegation, with secrets taken out and long output cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from delegate_verify import limits
from delegate_verify.contract.review import verdict_in
from delegate_verify.envelope.confirmation import what_is_unconfirmed
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Envelope
from delegate_verify.events import Event
from delegate_verify.facts.export import as_data
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.stored_calls import CALL_CHARS, Redact, as_stored, cleaned
from delegate_verify.outcome import Citation, Finding
from delegate_verify.privacy.withholding import opens_credentials
from delegate_verify.support.redaction import MARK, redactor
from delegate_verify.support.text import count_tokens, shorten, well_formed
from delegate_verify.support.values import bounded

_FINDING_OUTPUT_CHARS = 8_000
_REPORT_CHARS = 100_000
_MOST_EVENTS_WITH_OUTPUT = 300
_MOST_FINDINGS = 1_000


def compose(
    examination: Examination,
    envelope: Envelope,
    *,
    earlier_findings: Sequence[Finding],
    brief: str,
    first_report: str | None,
    secrets: list[str],
    **summary_fields: Any,
) -> Entry:
    """Returns the ledger's entry for a judged delegation, with `secrets` redacted and long texts cut.

    `summary_fields` are the fields of the summary that only the delegation knows, such as its times and its model.
    """
    terms, events, findings = examination.terms, examination.facts.events, examination.findings
    redact = redactor(secrets)

    def clean(text: str) -> str:
        """Returns a long text, such as the goal or the report, redacted and cut for storage."""
        return cleaned(text, redact, _REPORT_CHARS)

    def stored(findings: Sequence[Finding]) -> list[Finding]:
        """Returns the findings, up to a limit, redacted and cut for storage."""
        return [_stored_finding(finding, events, redact) for finding in findings[:_MOST_FINDINGS]]

    return Entry(
        summary=_summarise(examination, envelope, earlier_findings, redact, summary_fields),
        envelope=envelope,
        goal=clean(terms.task.text),
        context=clean(terms.task.background),
        brief=clean(brief),
        provisions=[replace(provision, value=redact(provision.value)) for provision in terms.provisions()],
        call_contracts=[redact(contract.written()) for _, contract in terms.task.contracts],
        findings=stored(findings),
        earlier_findings=stored(earlier_findings),
        facts=bounded(redact(as_data(examination.facts)), _REPORT_CHARS, limits.DOCUMENT_VALUES),
        events=_stored_events(events, [*findings, *earlier_findings], redact),
        first_report=None if first_report is None else clean(first_report),
        report=clean(examination.report.text),
        secrets=secrets,
    )


def _summarise(
    examination: Examination,
    envelope: Envelope,
    earlier_findings: Sequence[Finding],
    redact: Redact,
    other_fields: dict[str, Any],
) -> Summary:
    """Returns the small part of a delegation's entry, which lists and statistics read."""
    terms, facts, report = examination.terms, examination.facts, examination.report
    task, is_confirmed = terms.task, envelope.next.action == "accept"
    return Summary(
        id=envelope.id,
        status=envelope.status,
        confirmed=is_confirmed,
        confirmed_by_judge_alone=is_confirmed and _needs_the_judge_to_confirm(examination.findings),
        # What is added to a top-level run's task is the user's next message, and no correction.
        steers=len(task.steers) if terms.kind == "delegation" else 0,
        goal=shorten(cleaned(task.text, redact, CALL_CHARS)),
        project=well_formed(terms.root or facts.cwd),
        ending=examination.ending,
        review_of=task.under_review.id if task.under_review else None,
        review_verdict=verdict_in(report.payload) if task.under_review else "",
        codes=_codes_that_rule_out_success(examination.findings),
        earlier_codes=_codes_that_rule_out_success(earlier_findings),
        error=envelope.errors[0] if envelope.errors else "",
        result_tokens=count_tokens(report.text),
        read_tokens=sum(count_tokens(event.output) for event in facts.events),
        **other_fields,
    )


def _needs_the_judge_to_confirm(findings: Sequence[Finding]) -> bool:
    """True if the work would be unconfirmed without the judge's rulings, so that `stats` can credit the judge."""
    without_rulings = [finding for finding in findings if not finding.outcome.code.startswith("judge.")]
    return bool(what_is_unconfirmed(without_rulings))


def _codes_that_rule_out_success(findings: Sequence[Finding]) -> list[str]:
    return sorted({finding.outcome.code for finding in findings if finding.outcome.verdict.status != "success"})


def _stored_events(events: Sequence[Event], findings: Sequence[Finding], redact: Redact) -> list[Event]:
    """Returns the tool calls as stored. Only the last ones, and those that decided a finding, keep their output."""
    deciding = {finding.outcome.event for finding in findings}
    first_with_output = len(events) - _MOST_EVENTS_WITH_OUTPUT
    stored = []
    for index, event in enumerate(events):
        keeps_output = index >= first_with_output or index in deciding
        kept = event if keeps_output else event.model_copy(update={"output": "", "args": {}})
        stored.append(as_stored(kept, redact))
    return stored


def _stored_finding(finding: Finding, events: Sequence[Event], redact: Redact) -> Finding:
    """Returns a finding with its texts redacted and cut, and with no output if that came from a credential file."""
    outcome = finding.outcome
    changes: dict[str, Any] = {
        name: cleaned(getattr(outcome, name), redact, _FINDING_OUTPUT_CHARS)
        for name in ("subject", "reason", "fix", "output", "rule")
    }
    if _rests_on_credentials(finding, events):
        changes["output"] = ""
    if citation := outcome.citation:
        changes["citation"] = Citation(
            cleaned(citation.source, redact, _REPORT_CHARS), cleaned(citation.quote, redact, _REPORT_CHARS)
        )
    return replace(finding, outcome=replace(outcome, **changes))


def _rests_on_credentials(finding: Finding, events: Sequence[Event]) -> bool:
    """True if the call that decided the finding opened a credential file."""
    index = finding.outcome.event
    if index is None or index >= len(events):
        return False
    return opens_credentials(events[index])


def without_likely_secrets(entry: Entry) -> Entry:
    """Returns the entry, and if its envelope holds a likely secret, redacts that, the error and the report, and warns.

    The envelope was made for the parent, and so has lost only what is surely a secret. Storage is stricter.
    """
    redact, envelope = redactor(entry.secrets), entry.envelope
    original = envelope.to_dict()
    redacted = redact(original)
    # A password may be the same as one of the envelope's fixed words, which must stay for it to be valid.
    redacted["id"], redacted["status"] = envelope.id, envelope.status
    redacted["next"]["action"] = envelope.next.action
    redacted["verification"]["basis"] = envelope.verification.basis
    if redacted == original:
        return entry
    if path := envelope.result.full_report:
        redacted["result"]["full_report"] = path
    # A host that restarts gives the parent this copy.
    redacted["warnings"].append(f"in this stored copy, what looked like a secret was replaced by {MARK}")
    summary = entry.summary.model_copy(update={"error": redact(entry.summary.error)})
    parts = {"summary": summary, "envelope": Envelope.model_validate(redacted), "report": redact(entry.report)}
    return entry.model_copy(update=parts)
