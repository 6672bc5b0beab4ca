"""Lists in plain words, with no finding codes, which checks held and which are still open."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.codes import CODES, PROSE_TERMS
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.text import shorten

# Most claims and rulings that pass say only that the report was accurate, as it may be about a mail that bounced.
# These say something about the work itself.
_HELD = {
    "judge.requirement": "{subject}",
    "claim.tests": "The tests pass: {subject}",
    "claim.file_created": "{subject} was written",
    "claim.file_changed": "{subject} was changed",
    "review.approved": "The review {subject} approved the work",
}


def what_held(findings: Sequence[Finding]) -> list[str]:
    """Returns a plain line for each check that passed and that says something about the work."""
    lines = []
    for finding in findings:
        outcome = finding.outcome
        if outcome.verdict is not Verdict.PASSED:
            continue
        if outcome.code in _HELD:
            lines.append(_HELD[outcome.code].format(subject=outcome.subject).rstrip(": "))
        elif not outcome.code.startswith(("claim.", "judge.", "goal.")):
            lines.append(_meaning_and_subject(outcome))
    return list(dict.fromkeys(lines))


def what_is_open(findings: Sequence[Finding]) -> list[str]:
    """Returns a plain line for each thing that the evidence could not decide, though the status did not need it."""
    lines = []
    for finding in findings:
        outcome = finding.outcome
        if outcome.verdict is not Verdict.UNVERIFIED:
            continue
        if outcome.reason:
            lines.append(outcome.reason)
        elif outcome.code in PROSE_TERMS:
            lines.append(f"No model ruled on this: {outcome.subject}")
        else:
            lines.append(_meaning_and_subject(outcome))
    return list(dict.fromkeys(lines))


def _meaning_and_subject(outcome: Outcome) -> str:
    """Returns what a finding's code stands for, with its subject. A plugin's code is unknown, and is shown as it is."""
    if outcome.code not in CODES:
        return outcome.reason or outcome.label
    meaning = CODES[outcome.code].meaning.rstrip(".")
    return f"{meaning}: {shorten(outcome.subject, 120)}" if outcome.subject else meaning
