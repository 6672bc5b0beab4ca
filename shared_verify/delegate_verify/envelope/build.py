"""From findings to the envelope."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from delegate_verify.envelope.model import Basis, Envelope, Next, Result, Verification
from delegate_verify.outcome import Finding, Outcome, Status, Verdict, fault
from delegate_verify.support.redaction import MARK, sure_redactor
from delegate_verify.support.text import count_tokens, cut_middle, shorten, well_formed

if TYPE_CHECKING:
    from delegate_verify.envelope.escalation import TriedSoFar
    from delegate_verify.envelope.examination import Examination

DEFAULT_RESULT_TOKENS = 4_000
_ID_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"
_WORST_FIRST: tuple[Status, ...] = ("failure", "partial", "success")
_MOST_LINES = 12
_MOST_FILES = 30
_QUOTES_THE_REPORT = ("claim.action", "claim.figure", "ending.tool_call", "judge.contradicted", "judge.unsupported")
_REQUIREMENTS = ("judge.requirement", "judge.unmet", "judge.minor")
_NO_ASSERTIONS = ("judge.met", "judge.dismissed")
_REDACTED = f"a secret, such as a key or a token, was replaced by {MARK}"


def new_id() -> str:
    return "dv_" + "".join(secrets.choice(_ID_ALPHABET) for _ in range(8))


def id_for(*parts: str) -> str:
    """The same for the same recorded run, so that judging it again stores no second copy of its report."""
    digest = hashlib.sha256("\0".join(parts).encode()).digest()
    return "dv_" + "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in digest[:8])


class Texts(NamedTuple):
    first_report: str | None
    store: Callable[[], str | None]
    """Saves the whole text, and gives a path that the parent can open."""


def status_of(outcomes: Iterable[Outcome]) -> Status:
    return min((outcome.verdict.status for outcome in outcomes), key=_WORST_FIRST.index, default="success")


def build_envelope(examination: Examination, tried: TriedSoFar, texts: Texts) -> Envelope:
    from delegate_verify.envelope.confirmation import what_is_unconfirmed
    from delegate_verify.envelope.escalation import next_step
    from delegate_verify.envelope.observed import observe

    findings, redact = examination.findings, sure_redactor()
    result, is_withheld, cut_note = _result(examination, texts, redact)
    outcomes = [_without_quotes(finding) if is_withheld else finding.outcome for finding in findings] + cut_note
    outcomes += _note_redaction(examination, outcomes, texts, redact)
    outcomes.sort(key=lambda outcome: _WORST_FIRST.index(outcome.verdict.status))
    passed = [one for one in outcomes if one.verdict is Verdict.PASSED and one.code not in _NO_ASSERTIONS]
    not_met = [one for one in outcomes if one.verdict is not Verdict.PASSED and one.code in _REQUIREMENTS]
    accusing = [outcome for outcome in outcomes if outcome.verdict.accuses]
    open_questions = [one for one in outcomes if one.verdict in (Verdict.UNVERIFIED, Verdict.UNDECIDED)]

    def lines(entries: Iterable[str], width: int) -> list[str]:
        return _cut([shorten(redact(entry), width) for entry in dict.fromkeys(entries)], _MOST_LINES)

    step = next_step(outcomes, tried, what_is_unconfirmed(findings))
    return Envelope(
        status=status_of(outcomes),
        errors=lines((one.reason or one.label for one in outcomes if one.verdict.status != "success"), 700),
        warnings=lines((one.reason or one.label for one in outcomes if one.verdict is Verdict.WARNING), 400),
        result=Result(**result),
        observed=observe(
            examination.facts, [] if is_withheld else examination.untraced, lambda line: well_formed(redact(line))
        ),
        verification=Verification(
            assertions_checked=len(passed) + len(accusing) + len(not_met),
            assertions_passed=len(passed),
            assertions_failed=lines((outcome.label for outcome in accusing), 200),
            unverified=lines(
                (one.label if one.subject or not one.reason else f"{one.code}: {one.reason}" for one in open_questions),
                160,
            ),
            basis=_basis(findings),
        ),
        next=Next(action=step.action, message=well_formed(redact(step.message))),
        id=tried.id,
    )


def fault_envelope(reason: str, report: str = "", id: str | None = None) -> Envelope:
    """For a report that could not be judged at all. It is passed on whole, since it may be stored nowhere."""
    redact = sure_redactor()
    problem = fault(shorten(redact(well_formed(reason)), 400))
    summary = redact(well_formed(report))
    return Envelope(
        status="partial",
        errors=[problem.reason],
        warnings=[_REDACTED] if summary != well_formed(report) else [],
        result=Result(summary=summary),
        verification=Verification(unverified=[problem.code]),
        next=Next(action="review", message="Check the work yourself before relying on the result."),
        id=id or new_id(),
    )


def _cut(entries: list[str], most: int) -> list[str]:
    return [well_formed(entry) for entry in entries[:most]] + [f"... and {len(entries) - most} more"] * (
        len(entries) > most
    )


def _without_quotes(finding: Finding) -> Outcome:
    """A withheld report must not reach the parent through a finding that quotes it."""
    outcome = finding.outcome
    if outcome.code == "output_schema" and outcome.reason:
        return replace(outcome, reason=f"the payload breaks output_schema at {outcome.subject or '$'}")
    if outcome.code in _REQUIREMENTS and outcome.verdict is not Verdict.PASSED:
        return replace(outcome, reason=f'The judge does not find this met: "{outcome.subject}"')
    if outcome.code in _QUOTES_THE_REPORT and outcome.reason:
        return replace(outcome, subject="", reason=f"{outcome.code}: see full_report", fix="")
    if not outcome.code.startswith(("admission", "progress")):
        return outcome
    return replace(outcome, subject="", reason="the child says that the work is not finished; see full_report")


def _basis(findings: Sequence[Finding]) -> Basis:
    """What the status rests on: the findings that set it, or for a success, those that passed."""
    status = status_of(finding.outcome for finding in findings)
    deciding = [
        finding
        for finding in findings
        if (
            finding.outcome.verdict is Verdict.PASSED
            if status == "success"
            else finding.outcome.verdict.status == status
        )
    ]
    origins = {finding.origin for finding in deciding}
    return "contract" if "contract" in origins else "claims" if "claims" in origins else "none"


def _result(
    examination: Examination, texts: Texts, redact: Callable[[Any], Any]
) -> tuple[dict[str, Any], bool, list[Outcome]]:
    from delegate_verify.checks.answer import tokens_in

    report, budget = examination.report, examination.terms.contract.max_result_tokens
    limit, tokens = budget or DEFAULT_RESULT_TOKENS, tokens_in(report)
    first = texts.first_report
    first_is_over = first is not None and count_tokens(first) > limit
    # Text that could be stored nowhere is passed on whole rather than lost.
    path = texts.store() if tokens > limit or first_is_over else None
    fields: dict[str, Any] = {
        "files_changed": _cut(
            sorted(redact(examination.facts.show(change.path)) for change in examination.facts.changed), _MOST_FILES
        ),
        "full_report": path,
    }
    notes = []
    if tokens <= limit or path is None:
        fields["summary"] = redact(report.summary)
        fields |= {"data": redact(report.payload)} if report.has_payload else {}
    elif not budget:
        text, room = report.text, limit
        if report.has_payload and (size := count_tokens(json.dumps(report.payload, ensure_ascii=False))) < limit // 2:
            text, room, fields["data"] = report.summary, limit - size, redact(report.payload)
        fields["summary"] = _fit(redact(cut_middle(text, limit * 16)), room)
        reason = f"the report of {tokens:,} tokens was cut to {limit:,}; the whole is in full_report"
        notes.append(Outcome(Verdict.WARNING, "report.cut", "", reason))
    if first is not None and not (first_is_over and path and budget):
        fields["first_report"] = _fit(redact(first), limit) if path else redact(first)
    return fields, bool(budget and path and tokens > limit), notes


def _note_redaction(
    examination: Examination, outcomes: list[Outcome], texts: Texts, redact: Callable[[Any], Any]
) -> list[Outcome]:
    remarks = [[one.subject, one.reason, one.fix] for one in outcomes if one.verdict is not Verdict.PASSED]
    shown = [examination.report.text, examination.report.payload, texts.first_report, remarks]
    return [Outcome(Verdict.WARNING, "report.redacted", "", _REDACTED)] if redact(shown) != shown else []


def _fit(text: str, tokens: int) -> str:
    if count_tokens(text) <= tokens:
        return text
    room = tokens * 4 - 50
    while count_tokens(cut := cut_middle(text, room)) > tokens:
        room = room * 3 // 4
    return cut
