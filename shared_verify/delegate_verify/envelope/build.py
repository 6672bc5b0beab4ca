"""Turns the findings into the envelope that the parent reads."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Iterable, Sequence

from delegate_verify.codes import REQUIREMENTS
from delegate_verify.envelope.confirmation import what_is_unconfirmed
from delegate_verify.envelope.escalation import TriedSoFar, next_step
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Basis, Envelope, Next, Result, Verification, at_most
from delegate_verify.envelope.observed import observe
from delegate_verify.envelope.result import Texts, fit_result
from delegate_verify.envelope.withholding import without_quotes
from delegate_verify.outcome import Finding, Outcome, Status, Verdict, fault, most_telling_first, problems_among
from delegate_verify.support.redaction import MARK, Redactor, sure_redactor
from delegate_verify.support.text import shorten, well_formed

_ID_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"
_MOST_LINES = 12
# These pass without asserting anything: one sums up the others, and one drops a lead.
_NO_ASSERTIONS = ("judge.met", "judge.dismissed")
_REDACTED = f"a secret, such as a key or a token, was replaced by {MARK}"


def new_id() -> str:
    """Returns a random id for a delegation."""
    return "dv_" + "".join(secrets.choice(_ID_ALPHABET) for _ in range(8))


def id_for(*parts: str) -> str:
    """Returns an id that depends only on `parts`, so that judging a recorded run again stores no second report."""
    digest = hashlib.sha256("\0".join(parts).encode()).digest()
    return "dv_" + "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in digest[:8])


def build_envelope(examination: Examination, tried: TriedSoFar, texts: Texts) -> Envelope:
    """Returns the envelope for an examined report, with every sure secret removed."""
    redact = sure_redactor()
    result, is_withheld, notes = fit_result(examination, texts, redact)
    outcomes, untraced = examination.outcomes, examination.untraced
    if is_withheld:
        outcomes, untraced = [without_quotes(outcome) for outcome in outcomes], ()
    outcomes += notes
    if _holds_a_secret(examination, outcomes, texts, redact):
        outcomes.append(Outcome(Verdict.WARNING, "report.redacted", "", _REDACTED))
    outcomes = most_telling_first(outcomes)

    warnings = [outcome for outcome in outcomes if outcome.verdict is Verdict.WARNING]
    step = next_step(outcomes, tried, what_is_unconfirmed(examination.findings))
    return Envelope(
        status=_status_of(outcomes),
        errors=_lines((problem.reason or problem.label for problem in problems_among(outcomes)), 700, redact),
        warnings=_lines((warning.reason or warning.label for warning in warnings), 400, redact),
        result=result,
        observed=observe(examination.facts, untraced, lambda line: well_formed(redact(line))),
        verification=_verification(outcomes, _basis(examination.findings), redact),
        next=Next(action=step.action, message=well_formed(redact(step.message))),
        id=tried.id,
    )


def fault_envelope(reason: str, report: str = "", id: str | None = None) -> Envelope:
    """Returns the envelope for a report that could not be checked. It holds all of the report, which is not stored."""
    redact = sure_redactor()
    problem = fault(shorten(redact(well_formed(reason)), 400))
    summary = redact(well_formed(report))
    advice = "Check the work yourself before relying on it, and tell the user to run `delegate-verify doctor`."
    return Envelope(
        status="partial",
        errors=[problem.reason],
        warnings=[_REDACTED] if summary != well_formed(report) else [],
        result=Result(summary=summary),
        verification=Verification(unverified=[problem.code]),
        next=Next(action="review", message=advice),
        id=id or new_id(),
    )


def _status_of(outcomes: Iterable[Outcome]) -> Status:
    """Returns the worst status among the findings."""
    statuses = {outcome.verdict.status for outcome in outcomes}
    if "failure" in statuses:
        return "failure"
    return "partial" if "partial" in statuses else "success"


def _verification(outcomes: Sequence[Outcome], basis: Basis, redact: Redactor) -> Verification:
    """Returns the envelope's tally of checks. Every problem counts as one not passed, so only a success passes all."""
    passed, not_passed = 0, 0
    for outcome in outcomes:
        if outcome.code in _NO_ASSERTIONS:
            continue
        if outcome.verdict is Verdict.PASSED:
            passed += 1
        elif outcome.is_a_problem or outcome.code in REQUIREMENTS:
            not_passed += 1
    accusations = [outcome.label for outcome in outcomes if outcome.verdict.accuses]
    open_questions = [outcome for outcome in outcomes if outcome.verdict in (Verdict.UNVERIFIED, Verdict.UNDECIDED)]
    return Verification(
        assertions_checked=passed + not_passed,
        assertions_passed=passed,
        assertions_failed=_lines(accusations, 200, redact),
        unverified=_lines(map(_label_or_reason, open_questions), 160, redact),
        basis=basis,
    )


def _label_or_reason(outcome: Outcome) -> str:
    """Returns a finding's line for the envelope's `unverified` list: its code with its subject, or else its reason."""
    if outcome.reason and not outcome.subject:
        return f"{outcome.code}: {outcome.reason}"
    return outcome.label


def _lines(entries: Iterable[str], width: int, redact: Redactor) -> list[str]:
    """Returns a list for the envelope: no repeats, no secrets, and bounded in width and length."""
    return at_most([shorten(redact(entry), width) for entry in dict.fromkeys(entries)], _MOST_LINES)


def _basis(findings: Sequence[Finding]) -> Basis:
    """Returns the envelope's `basis`: whether the status rests on the contract, the report's claims or neither."""
    status = _status_of(finding.outcome for finding in findings)
    if status == "success":
        origins = {finding.origin for finding in findings if finding.outcome.verdict is Verdict.PASSED}
    else:
        origins = {finding.origin for finding in findings if finding.outcome.verdict.status == status}
    if "contract" in origins:
        return "contract"
    return "claims" if "claims" in origins else "none"


def _holds_a_secret(examination: Examination, outcomes: list[Outcome], texts: Texts, redact: Redactor) -> bool:
    """True if redaction changes any text that the parent may be shown, in which case the parent is told so."""
    not_passed = [outcome for outcome in outcomes if outcome.verdict is not Verdict.PASSED]
    remarks = [[outcome.subject, outcome.reason, outcome.fix] for outcome in not_passed]
    shown = [examination.report.text, examination.report.payload, texts.first_report, remarks]
    return bool(redact(shown) != shown)
