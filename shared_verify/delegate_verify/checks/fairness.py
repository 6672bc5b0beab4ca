"""Findings weighed against each other, so that a child is accused only of what it must answer for, and only once."""

from __future__ import annotations

from dataclasses import replace

from delegate_verify.codes import Policy, has_policy
from delegate_verify.outcome import Finding, Outcome, Verdict

_STANDS_IN_FOR = {"count": "goal.count", "covers": "goal.items", "source": "claim.url"}
_AFTER_AN_ADMISSION = {Verdict.FAILED: Verdict.NOT_DONE, Verdict.SHORT: Verdict.UNFINISHED}
_AFTER_A_STOP = dict.fromkeys((Verdict.FAILED, Verdict.SHORT, Verdict.NOT_DONE), Verdict.UNFINISHED)


def excuse(findings: list[Finding], was_stopped: bool) -> list[Finding]:
    """A child that owns up, or was told to stop, is not accused of what is left undone. Lies and breaches stand."""
    owns_up = any(one.outcome.code.startswith("admission") for one in findings)
    softer = _AFTER_A_STOP if was_stopped else _AFTER_AN_ADMISSION if owns_up else {}
    return [
        replace(one, outcome=replace(one.outcome, verdict=softer[one.outcome.verdict]))
        if one.outcome.verdict in softer and has_policy(one.outcome.code, Policy.LEFT_UNDONE)
        else one
        for one in findings
    ]


def without_repeats(findings: list[Finding]) -> list[Finding]:
    """Drops what another finding says better: a `verify` entry before a claim, and a claim before a requirement."""
    checked = [one.outcome for one in findings if one.source]
    settled = {(one.subject, one.verdict) for one in checked if one.subject}
    accused = {one.outcome.subject for one in findings if one.outcome.verdict.accuses and one.outcome.subject}
    kinds = {_STANDS_IN_FOR.get(one.code.partition(".")[0]) for one in checked}
    subjects = {one.subject for one in checked if one.subject and one.verdict is not Verdict.UNDECIDED}

    def is_repeat(outcome: Outcome) -> bool:
        if outcome.code.startswith("goal."):
            return outcome.code in kinds or outcome.subject in subjects | accused
        is_claim = outcome.code.startswith("claim.")
        return is_claim and (outcome.code in kinds or (outcome.subject, outcome.verdict) in settled)

    return [one for one in findings if not is_repeat(one.outcome)]
