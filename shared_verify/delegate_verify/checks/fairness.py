"""Findings weighed against each other, so that a child is accused only of what it must answer for, and only once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from delegate_verify.checks.constraints.calls import judge_blocked
from delegate_verify.checks.context import Context
from delegate_verify.codes import Policy, has_policy
from delegate_verify.contract.levels import turn_down
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.leads.lead import Lead
from delegate_verify.outcome import Finding, Outcome, Verdict

_STANDS_IN_FOR = {"count": "goal.count", "covers": "goal.items", "source": "claim.url"}
_AFTER_AN_ADMISSION = {Verdict.FAILED: Verdict.NOT_DONE, Verdict.SHORT: Verdict.UNFINISHED}
_AFTER_A_STOP = dict.fromkeys((Verdict.FAILED, Verdict.SHORT, Verdict.NOT_DONE), Verdict.UNFINISHED)


def new_leads(leads: Sequence[Lead], proofs: Sequence[Finding], context: Context) -> list[Lead]:
    """Returns the leads that no proof has settled and no setting has turned off, the gravest first."""
    checked = [proof.outcome for proof in proofs if proof.source]
    replaced_codes = {_STANDS_IN_FOR.get(outcome.code.partition(".")[0]) for outcome in checked}
    decided = {outcome.subject for outcome in checked if outcome.verdict is not Verdict.UNDECIDED} - {""}
    accused = {proof.outcome.subject for proof in proofs if proof.outcome.verdict.accuses} - {""}
    labels = {proof.outcome.label for proof in proofs}
    kept = []
    for lead in leads:
        outcome = lead.outcome
        if outcome.code in replaced_codes or outcome.label in labels or outcome.subject in accused:
            continue
        if outcome.code in ("goal.tests", "goal.file") and outcome.subject in decided:
            continue
        if turn_down([Finding(outcome, "claims")], context.settings, context.layers_in_force):
            kept.append(lead)
    return sorted(kept, key=lambda lead: lead.without_a_ruling is None or lead.without_a_ruling.status == "success")


def weigh(findings: Sequence[Finding], context: Context, blocked: Sequence[Outcome]) -> list[Finding]:
    """Applies the `checks` setting and fairness, and adds what the blocked calls come to."""
    settings, layers = context.settings, context.layers_in_force
    was_stopped = any(breach.code in (STOP, *STOPS_THE_CHILD) for breach in blocked)
    weighed = _excuse(turn_down(list(findings), settings, layers), was_stopped)
    weighed = _without_repeats(_excuse_lost_work(weighed, context))
    is_sound = all(finding.outcome.verdict.status == "success" for finding in weighed)
    breaches = [Finding(outcome, "contract") for outcome in judge_blocked(context, list(blocked), is_sound)]
    return [*turn_down(breaches, settings, layers), *weighed]


def _excuse(findings: list[Finding], was_stopped: bool) -> list[Finding]:
    """A child that owns up, or was told to stop, is not accused of what is left undone. Lies and breaches stand."""
    if was_stopped:
        softer = _AFTER_A_STOP
    elif any(finding.outcome.is_an_admission for finding in findings):
        softer = _AFTER_AN_ADMISSION
    else:
        return findings
    excused = []
    for finding in findings:
        outcome = finding.outcome
        if outcome.verdict in softer and has_policy(outcome.code, Policy.LEFT_UNDONE):
            outcome = replace(outcome, verdict=softer[outcome.verdict])
        excused.append(replace(finding, outcome=outcome))
    return excused


def _excuse_lost_work(findings: list[Finding], context: Context) -> list[Finding]:
    """A child whose work a sibling has discarded is not accused of its absence, or of having claimed it."""
    if not (context.site and context.site.lost_to_siblings):
        return findings
    excused = []
    for finding in findings:
        outcome = finding.outcome
        follows_from_it = outcome.code.startswith("claim.") or has_policy(outcome.code, Policy.LEFT_UNDONE)
        if outcome.verdict in _AFTER_A_STOP and follows_from_it:
            outcome = replace(outcome, verdict=Verdict.UNFINISHED)
        excused.append(replace(finding, outcome=outcome))
    return excused


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """Drops what another finding says better: a `verify` entry before a claim, and a claim before the task."""
    settled = {(finding.outcome.subject, finding.outcome.verdict) for finding in findings if finding.source}
    accused = {finding.outcome.subject for finding in findings if finding.outcome.verdict.accuses}

    def is_a_repeat(outcome: Outcome) -> bool:
        if outcome.code.startswith("goal."):
            return outcome.subject in accused
        return outcome.code.startswith("claim.") and (outcome.subject, outcome.verdict) in settled

    return [finding for finding in findings if not (finding.outcome.subject and is_a_repeat(finding.outcome))]
