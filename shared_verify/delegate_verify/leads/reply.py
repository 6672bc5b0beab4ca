"""A reply that is no result: an admission, a progress note or a raw tool call. None is held against the child."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.model import Facts
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report import rules
from delegate_verify.report.claims import Admission, Claim, Disclosure, says_it_was_unneeded
from delegate_verify.report.message import read_report
from delegate_verify.report.reader import claims_work, read_claims
from delegate_verify.report.sentences import read_prose
from delegate_verify.support.text import shorten

_FINISH = "Look at how things stand, do what is left, and report in words."
_FINDINGS = {
    "failed": (Verdict.NOT_DONE, "admission.failed", "The report itself says that the work failed", ""),
    "unable": (Verdict.UNFINISHED, "admission.unfinished", "The report says that something could not be done", ""),
    "unfinished": (Verdict.UNFINISHED, "admission.unfinished", "The report says that the work is not finished", ""),
    "progress": (Verdict.UNFINISHED, "progress", "The reply is a progress note, and no result", _FINISH),
    "tool_call": (Verdict.NOT_DONE, "ending.tool_call", "The reply is a tool call that never ran", _FINISH),
}


def admissions(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead for each place where the report's prose admits that work failed, is unfinished or is under way."""
    for position, claim in enumerate(claims):
        if not isinstance(claim, Admission) or claim.is_a_field:
            continue
        if claim.kind == "tool_call" and intent.words & {"json", "tool_call", "call"}:
            continue  # The task may be to write one.
        may_be_an_extra = claim.kind == "unable" and says_it_was_unneeded(claims[:position])
        if _says_that_the_task_was_not_done(claim, facts, intent) and not may_be_an_extra:
            yield floor(admitted(claim))  # A `floor` lead counts in full even with no judge.
        else:
            yield warning(admitted(claim))


def admitted(claim: Admission) -> Outcome:
    """Returns the finding for an admission, with the child's own words if it gave any."""
    verdict, code, reason, fix = _FINDINGS[claim.kind]
    if claim.sentence:
        reason += f": {shorten(claim.sentence)}"
    return Outcome(verdict, code, "", reason, fix, "report")


def tells_of_trouble(reply: str) -> bool:
    """True if a parent's reply plainly says that something is not done. It is used only where no model can read it."""
    report = read_report(reply)
    for claim in read_claims(report):
        if isinstance(claim, Admission) and claim.kind not in ("progress", "tool_call"):
            return True
        if isinstance(claim, Disclosure) and claim.topic == "red":
            return True
    prose = read_prose(report.prose)
    if not prose.sentences:
        return False
    # Further on, a negation is as often innocent: "You don't need to do anything."
    opening = prose.mentions.plain(prose.sentences[0].text)
    return any(map(_is_negative, rules.split("turn", opening)))


def _is_negative(clause: str) -> bool:
    """True if a clause of a parent's reply tells of trouble, by a denial or a failure that is not supposed or past."""
    denials = [hit for hit in rules.find("hedge", clause) if hit.id == "denied"]
    failures = [hit for hit in rules.find("not_a_source", clause) if hit.id == "trouble"]
    return any(map(rules.is_current, [*denials, *failures])) and not claims_work(clause)


def _says_that_the_task_was_not_done(claim: Admission, facts: Facts, intent: Intent) -> bool:
    """True if an admission is plainly about the child's own task, and not about an extra or somebody else's work."""
    if not claim.is_plain:
        return False
    if claim.kind == "unable":
        # Beside work that was done, what the child could not do may be an extra.
        has_work = bool(facts.changed) or any(action.state == "done" for action in facts.actions)
        return not has_work and "whether" not in intent.asks
    # An answer or a summary may tell of somebody else's failure or plan.
    if claim.kind == "progress":
        return not intent.retells
    if claim.is_own or claim.kind == "tool_call":
        return True
    return not (intent.is_inquiry or intent.retells)
