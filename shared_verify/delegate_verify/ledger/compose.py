"""From a judged delegation to what is stored of it, with secrets taken out and long output cut."""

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
from delegate_verify.ledger.stored_calls import CALL_CHARS, as_stored, cleaned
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
    """`summary_fields` are those that only the delegation knows."""
    terms, facts, report, findings = examination.terms, examination.facts, examination.report, examination.findings
    task, redact = terms.task, redactor(secrets)

    def clean(text: str, limit: int = _REPORT_CHARS) -> str:
        return cleaned(text, redact, limit)

    deciding = {finding.outcome.event for finding in (*findings, *earlier_findings)}
    first_with_output = len(facts.events) - _MOST_EVENTS_WITH_OUTPUT

    def stored_event(index: int, event: Event) -> Event:
        keeps_output = index in deciding or index >= first_with_output
        return as_stored(event if keeps_output else event.model_copy(update={"output": "", "args": {}}), redact)

    def stored_finding(finding: Finding) -> Finding:
        texts: dict[str, Any] = {
            name: clean(getattr(finding.outcome, name), _FINDING_OUTPUT_CHARS)
            for name in ("subject", "reason", "fix", "output", "rule")
        }
        if _rests_on_credentials(finding, facts.events):
            texts["output"] = ""
        if citation := finding.outcome.citation:
            texts["citation"] = Citation(clean(citation.source), clean(citation.quote))
        return replace(finding, outcome=replace(finding.outcome, **texts))

    summary = Summary(
        id=envelope.id,
        status=envelope.status,
        confirmed=envelope.next.action == "accept",
        confirmed_by_judge_alone=envelope.next.action == "accept" and _needs_the_judge_to_confirm(findings),
        steers=len(task.steers) if terms.kind == "delegation" else 0,
        goal=shorten(clean(task.text, CALL_CHARS)),
        project=well_formed(terms.root or facts.cwd),
        ending=examination.ending,
        review_of=task.under_review.id if task.under_review else None,
        review_verdict=verdict_in(report.payload) if task.under_review else "",
        codes=_codes_that_flag(findings),
        earlier_codes=_codes_that_flag(earlier_findings),
        error=next(iter(envelope.errors), ""),
        result_tokens=count_tokens(report.text),
        read_tokens=sum(count_tokens(event.output) for event in facts.events),
        **summary_fields,
    )
    return Entry(
        summary=summary,
        envelope=envelope,
        goal=clean(task.text),
        context=clean(task.background),
        brief=clean(brief),
        provisions=[replace(one, value=redact(one.value)) for one in terms.provisions()],
        call_contracts=[redact(contract.written()) for _, contract in task.contracts],
        findings=[stored_finding(finding) for finding in findings[:_MOST_FINDINGS]],
        earlier_findings=[stored_finding(finding) for finding in earlier_findings[:_MOST_FINDINGS]],
        facts=bounded(redact(as_data(facts)), _REPORT_CHARS, limits.DOCUMENT_VALUES),
        events=[stored_event(index, event) for index, event in enumerate(facts.events)],
        first_report=first_report and clean(first_report),
        report=clean(report.text),
        secrets=secrets,
    )


def _needs_the_judge_to_confirm(findings: Sequence[Finding]) -> bool:
    """True if the findings would not confirm the work once the judge's rulings are taken away."""
    without_rulings = [finding for finding in findings if not finding.outcome.code.startswith("judge.")]
    return bool(what_is_unconfirmed(without_rulings))


def _rests_on_credentials(finding: Finding, events: Sequence[Event]) -> bool:
    index = finding.outcome.event
    return index is not None and index < len(events) and opens_credentials(events[index])


def _codes_that_flag(findings: Sequence[Finding]) -> list[str]:
    return sorted({finding.outcome.code for finding in findings if finding.outcome.verdict.status != "success"})


def without_likely_secrets(entry: Entry) -> Entry:
    """The entry to store. Its envelope was made for the parent, and so has lost only the sure secrets."""
    redact, given = redactor(entry.secrets), entry.envelope.to_dict()
    kept = redact(given) | {"status": given["status"], "id": given["id"]}
    # A password may be the same as one of the envelope's own words.
    kept["next"]["action"], kept["verification"]["basis"] = (
        entry.envelope.next.action,
        entry.envelope.verification.basis,
    )
    if kept == given:
        return entry
    if path := entry.envelope.result.full_report:
        kept["result"]["full_report"] = path
    # A host that restarts gives the parent this copy.
    kept["warnings"].append(f"in this stored copy, what looked like a secret was replaced by {MARK}")
    summary = entry.summary.model_copy(update={"error": redact(entry.summary.error)})
    parts = {"summary": summary, "envelope": Envelope.model_validate(kept), "report": redact(entry.report)}
    return entry.model_copy(update=parts)
