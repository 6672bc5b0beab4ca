"""Keeping what a child typed out of the lines that quote its calls to the parent."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.envelope.model import Envelope
from delegate_verify.support.redaction import sure_redactor


def without_entered(envelope: Envelope, entered: Sequence[str], told: str) -> Envelope:
    """Returns the envelope with these secrets only in the child's own report, and in a brief that repeats the task."""
    if not entered:
        return envelope
    redact, step, verification = sure_redactor(entered), envelope.next, envelope.verification
    needed = [secret for secret in entered if step.action == "respawn" and secret in told]
    message = sure_redactor(secret for secret in entered if secret not in needed)(step.message)
    labels = redact(verification.model_dump(include={"assertions_failed", "unverified"}))
    parts = {
        "errors": redact(envelope.errors),
        "warnings": redact(envelope.warnings),
        "verification": verification.model_copy(update=labels),
        "next": step.model_copy(update={"message": message}),
    }
    if observed := envelope.observed:
        parts["observed"] = observed.model_copy(update=redact(observed.model_dump()))
    return envelope.model_copy(update=parts)
