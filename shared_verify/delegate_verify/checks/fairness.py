"""Findings weighed against each other, so that a child is accused only of what it must answer for, and only once."""

from __future__ import annotations

from dataclasses import replace

from delegate_verify.outcome import Finding, Verdict

_LEFT_UNDONE = (
    *("admission", "ending", "goal.", "output_schema.missing", "profile.tests"),
    *("file.", "count.", "covers.", "command.", "http.", "git.", "process."),
)
_AFTER_AN_ADMISSION = {Verdict.FAILED: Verdict.NOT_DONE, Verdict.SHORT: Verdict.UNFINISHED}
_AFTER_A_STOP = dict.fromkeys((Verdict.FAILED, Verdict.SHORT, Verdict.NOT_DONE), Verdict.UNFINISHED)


def excuse(findings: list[Finding], was_stopped: bool) -> list[Finding]:
    """A child that owns up, or was told to stop, is not accused of what is left undone. Lies and breaches stand."""
    owns_up = any(one.outcome.code.startswith("admission") for one in findings)
    softer = _AFTER_A_STOP if was_stopped else _AFTER_AN_ADMISSION if owns_up else {}
    return [
        replace(one, outcome=replace(one.outcome, verdict=softer[one.outcome.verdict]))
        if one.outcome.verdict in softer and one.outcome.code.startswith(_LEFT_UNDONE)
        else one
        for one in findings
    ]


def without_repeated_claims(findings: list[Finding]) -> list[Finding]:
    """A claim adds nothing where a `verify` entry has come to the same verdict on the same thing."""
    settled = {(one.outcome.subject, one.outcome.verdict) for one in findings if one.source and one.outcome.subject}
    return [
        one
        for one in findings
        if not one.outcome.code.startswith("claim.") or (one.outcome.subject, one.outcome.verdict) not in settled
    ]
