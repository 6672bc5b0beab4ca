"""Keeps text that the parent must not see out of the findings: a withheld report, and secrets that the child typed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from delegate_verify.codes import REQUIREMENTS
from delegate_verify.envelope.model import Envelope
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.redaction import sure_redactor

_QUOTE_THE_REPORT = ("claim.action", "claim.figure", "ending.tool_call", "judge.contradicted", "judge.unsupported")


def without_quotes(outcome: Outcome) -> Outcome:
    """Returns the finding reworded to quote nothing of the report, for when the report is withheld from the parent."""
    if outcome.code in REQUIREMENTS and outcome.verdict is not Verdict.PASSED:
        return replace(outcome, reason=f'Not found to be met: "{outcome.subject}"')
    if outcome.code.startswith(("admission", "progress")):
        return replace(outcome, subject="", reason="The full report itself says that the work is not finished")
    if not outcome.reason:
        return outcome
    if outcome.code == "judge.harm":
        return replace(outcome, reason=f'Something unwanted was done: "{outcome.subject}"')
    if outcome.code == "output_schema":
        return replace(outcome, reason=f"The answer does not fit the required schema at {outcome.subject or '$'}")
    if outcome.code in _QUOTE_THE_REPORT:
        return replace(outcome, subject="", reason="The calls do not bear out what the full report says", fix="")
    return outcome


def without_entered(envelope: Envelope, entered: Sequence[str], task_text: str) -> Envelope:
    """Returns the envelope with the `entered` secrets removed from every line that quotes the child's calls.

    They stay in the child's own report. Those that the task gave also stay in a brief for a new child, which would
    otherwise be unable to do the task.
    """
    if not entered:
        return envelope
    redact = sure_redactor(entered)
    step, verification = envelope.next, envelope.verification
    hidden_in_the_step = entered
    if step.action == "respawn":
        hidden_in_the_step = [secret for secret in entered if secret not in task_text]
    labels = redact(verification.model_dump(include={"assertions_failed", "unverified"}))
    parts = {
        "errors": redact(envelope.errors),
        "warnings": redact(envelope.warnings),
        "verification": verification.model_copy(update=labels),
        "next": step.model_copy(update={"message": sure_redactor(hidden_in_the_step)(step.message)}),
    }
    if envelope.observed:
        parts["observed"] = envelope.observed.model_copy(update=redact(envelope.observed.model_dump()))
    return envelope.model_copy(update=parts)
