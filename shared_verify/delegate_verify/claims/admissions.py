"""A child's own word that the task is not done. It is believed, and never held against the child."""

from __future__ import annotations

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Admission
from delegate_verify.requirements.tests import is_old_failure
from delegate_verify.support.text import shorten

_OUTCOMES = {
    "failed": (Verdict.NOT_DONE, "admission.failed", "The child says that it failed", ""),
    "unfinished": (Verdict.UNFINISHED, "admission.unfinished", "The child says that the work is not finished", ""),
    "progress": (Verdict.UNFINISHED, "progress", "The reply is a progress note, and no result", "Finish the task."),
    "tool_call": (Verdict.NOT_DONE, "ending.tool_call", "The reply is a tool call that never ran", "Make the call."),
}


def judge_admission(claim: Admission, _facts: Facts, _intent: Intent) -> Outcome:
    verdict, code, reason, fix = _OUTCOMES["unfinished" if claim.about == "subject" else claim.kind]
    return Outcome(verdict, code, "", f"{reason}: {shorten(claim.sentence)}", fix, "report")


def is_a_caveat(claim: Admission, facts: Facts, intent: Intent) -> bool:
    """Whether it is about something beside the task, and the facts show nothing falling short."""
    if claim.about == "try":
        return any(action.state == "made up for" for action in facts.actions)
    if claim.about == "action":
        return any(action.state == "done" for action in facts.actions)
    if claim.about == "tests":
        standing = facts.history.tests
        return standing is not None and (standing.is_green or is_old_failure(standing, facts, intent))
    if claim.about == "task" or (claim.about == "subject" and not facts.changed and not facts.actions):
        return False
    tried = [call for call in facts.calls if call.effect != "reads" or not call.is_empty]
    never_worked = {call.name for call in tried if call.failure} - {call.name for call in tried if not call.failure}
    is_idle = ("change" in intent.asks or bool(intent.orders)) and facts.did_nothing
    return not (is_idle or (never_worked and not facts.edited_a_program))
