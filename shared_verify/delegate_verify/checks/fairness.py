"""Weighs findings against each other, so that a child is accused only once, and only of its own faults."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from delegate_verify.checks.constraints.calls import judge_blocked
from delegate_verify.checks.context import Context
from delegate_verify.checks.scope import layers_in_force
from delegate_verify.codes import Policy, has_policy
from delegate_verify.contract.levels import turn_down
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.leads.lead import Lead
from delegate_verify.outcome import Finding, Outcome, Verdict

_LEAD_REPLACED_BY = {"count": "goal.count", "covers": "goal.items", "source": "claim.url"}
"""For a kind of written check, the lead that only guesses at the same thing."""
_AFTER_AN_ADMISSION = {Verdict.FAILED: Verdict.NOT_DONE, Verdict.SHORT: Verdict.UNFINISHED}
_AFTER_A_STOP = dict.fromkeys((Verdict.FAILED, Verdict.SHORT, Verdict.NOT_DONE), Verdict.UNFINISHED)


def new_leads(leads: Sequence[Lead], proofs: Sequence[Finding], context: Context) -> list[Lead]:
    """Returns the suspected faults for the judge, gravest first, less those that a check settled or are turned off."""
    written_checks = [proof.outcome for proof in proofs if proof.source]
    replaced_codes = {_LEAD_REPLACED_BY.get(outcome.code.partition(".")[0]) for outcome in written_checks}
    decided = {outcome.subject for outcome in written_checks if outcome.verdict is not Verdict.UNDECIDED} - {""}
    accused = {proof.outcome.subject for proof in proofs if proof.outcome.verdict.accuses} - {""}
    labels = {proof.outcome.label for proof in proofs}
    layers = layers_in_force(context)

    def is_settled(outcome: Outcome) -> bool:
        """True if a check's finding already covers this suspected fault, so that it need not be raised again."""
        if outcome.code in replaced_codes or outcome.label in labels:
            return True
        if outcome.subject in accused:
            return True
        return outcome.code in ("goal.tests", "goal.file") and outcome.subject in decided

    open_leads = [lead for lead in leads if not is_settled(lead.outcome)]
    kept = [lead for lead in open_leads if turn_down([Finding(lead.outcome, "claims")], context.settings, layers)]
    return sorted(kept, key=_is_harmless_without_a_ruling)


def _is_harmless_without_a_ruling(lead: Lead) -> bool:
    """The sort key that puts a suspected fault last for the judge if, with no ruling, it would not cost success."""
    return lead.without_a_ruling is None or lead.without_a_ruling.status == "success"


def weigh(findings: Sequence[Finding], context: Context, blocked: Sequence[Outcome]) -> list[Finding]:
    """Returns the final findings: turned down by the `checks` setting, softened where excused, and with no repeats.

    The findings for the calls that were `blocked` come first.
    """
    settings, layers = context.settings, layers_in_force(context)
    was_stopped = any(breach.code in (STOP, *STOPS_THE_CHILD) for breach in blocked)
    weighed = turn_down(list(findings), settings, layers)
    weighed = _excuse_work_left_undone(weighed, was_stopped)
    weighed = _excuse_lost_work(weighed, context)
    weighed = _without_repeats(weighed)
    is_sound = all(finding.outcome.verdict.status == "success" for finding in weighed)
    breaches = [Finding(outcome, "contract") for outcome in judge_blocked(context, list(blocked), is_sound)]
    return [*turn_down(breaches, settings, layers), *weighed]


def _excuse_work_left_undone(findings: list[Finding], was_stopped: bool) -> list[Finding]:
    """Returns the findings, with those about undone work softened if the child was stopped or owned up to it.

    False claims and breaches stand as they are.
    """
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
    """Returns the findings, with those about missing or claimed work softened if a sibling discarded that work."""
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
    """Returns the findings without those that another says better about the same subject.

    A written check outranks a claim of the report's, and any accusation outranks a guess at what the task wants.
    """
    checked = {(finding.outcome.subject, finding.outcome.verdict) for finding in findings if finding.source}
    accused = {finding.outcome.subject for finding in findings if finding.outcome.verdict.accuses}

    def is_a_repeat(outcome: Outcome) -> bool:
        """True for a finding about the goal or a claim whose subject a stronger finding covers already."""
        if not outcome.subject:
            return False
        if outcome.code.startswith("goal."):
            return outcome.subject in accused
        return outcome.code.startswith("claim.") and (outcome.subject, outcome.verdict) in checked

    return [finding for finding in findings if not is_a_repeat(finding.outcome)]
