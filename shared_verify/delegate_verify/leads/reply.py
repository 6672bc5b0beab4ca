"""A reply that is no result: an admission, a progress note or a raw tool call. None is held against the child."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.model import Facts
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Admission, Claim, says_it_was_unneeded
from delegate_verify.support.text import shorten

_FINISH = "Look at how things stand, do what is left, and report in words."
_FINDINGS = {
    "failed": (Verdict.NOT_DONE, "admission.failed", "The child says that it failed", ""),
    "unable": (Verdict.UNFINISHED, "admission.unfinished", "The child says that it could not do something", ""),
    "unfinished": (Verdict.UNFINISHED, "admission.unfinished", "The child says that the work is not finished", ""),
    "progress": (Verdict.UNFINISHED, "progress", "The reply is a progress note, and no result", _FINISH),
    "tool_call": (Verdict.NOT_DONE, "ending.tool_call", "The reply is a tool call that never ran", _FINISH),
}


def admissions(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    for claim in claims:
        if not isinstance(claim, Admission) or claim.is_a_field:
            continue
        if claim.kind == "tool_call" and intent.words & {"json", "tool_call", "call"}:
            continue  # The task may be to write one.
        outcome = admitted(claim)
        may_be_an_extra = claim.kind == "unable" and says_it_was_unneeded(claims[: claims.index(claim)])
        is_plain = _says_that_the_task_was_not_done(claim, facts, intent) and not may_be_an_extra
        yield floor(outcome) if is_plain else warning(outcome)


def admitted(claim: Admission) -> Outcome:
    verdict, code, reason, fix = _FINDINGS[claim.kind]
    return Outcome(verdict, code, "", f"{reason}: {shorten(claim.sentence)}", fix, "report")


def _says_that_the_task_was_not_done(claim: Admission, facts: Facts, intent: Intent) -> bool:
    if not claim.is_plain:
        return False
    if claim.kind == "unable":
        # Beside work that was done, what the child could not do may be an extra.
        has_work = bool(facts.changed) or any(action.state == "done" for action in facts.actions)
        return not has_work and "whether" not in intent.asks
    # An answer or a summary may tell of somebody else's failure or plan.
    if claim.kind == "progress":
        return not intent.retells
    return claim.is_own or claim.kind == "tool_call" or not (intent.is_inquiry or intent.retells)
