"""Says what a verdict means for the user's task, and what the user should do about it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.facts.failures import has_lost_its_answer
from delegate_verify.guard.breaches import liftable_rule
from delegate_verify.ledger.entry import Entry
from delegate_verify.outcome import FAULT, Outcome, Verdict, problems_among

_LOOK_FIRST = "Check what it already did, and ask only for what is missing or wrong, so that nothing happens twice."
_FAILED_CALLS = ("claim.action", "goal.action", "goal.fetch")


class Advice(NamedTuple):
    meaning: str
    """How the task stands, as the rest of a sentence that begins with its name, such as "is not confirmed"."""
    what_to_do: str


def advise(entry: Entry) -> Advice:
    """Returns the advice on a verdict. It never suggests a plain retry where anything may have acted outside."""
    if entry.summary.status == "success":
        return _after_a_success(entry)
    problems = problems_among(finding.outcome for finding in entry.findings)
    caution = _LOOK_FIRST if entry.may_have_acted else ""
    if any(map(liftable_rule, problems)):
        lift = f"To let it go ahead once, send /verify allow {entry.summary.id} and ask for the step that was stopped."
        return Advice("ran into one of your rules", f"{lift} {caution}".strip())
    if entry.was_stopped:
        return Advice("was stopped on purpose before it was done", caution)
    if all(problem.verdict is Verdict.UNDECIDED for problem in problems):
        return Advice("could not be checked, and may or may not be done", _how_to_check(problems))
    if any(_is_about_a_lost_answer(problem, entry) for problem in problems):
        return Advice("may or may not be done", "Look whether it went through before you ask again.")
    meaning = "is not done as asked" if entry.summary.status == "failure" else "is incomplete, or not as asked"
    return Advice(meaning, caution or _how_to_retry(problems))


def _after_a_success(entry: Entry) -> Advice:
    """Returns the user's advice on a success. If it is unconfirmed, they are to check it themselves."""
    if entry.summary.confirmed:
        return Advice("is done", "")
    if entry.may_have_acted:
        return Advice("is not confirmed", "Look for yourself, since asking again could do it twice.")
    return Advice("is not confirmed", "It rests on the subagent's word, so check whatever matters to you.")


def _is_about_a_lost_answer(problem: Outcome, entry: Entry) -> bool:
    """True if the problem is an action that timed out or lost its connection, and so may have happened."""
    if problem.code != "goal.action" or problem.event is None:
        return False
    return problem.event < len(entry.events) and has_lost_its_answer(entry.events[problem.event])


def _how_to_retry(problems: Sequence[Outcome]) -> str:
    """Returns the advice for work that fell short, where it is certain that a retry would repeat nothing."""
    codes = {problem.code for problem in problems}
    if not codes.isdisjoint(("ending.timeout", "ending.max_iterations", "max_tool_calls")):
        return "Ask again, perhaps in smaller pieces."
    if any(problem.code in _FAILED_CALLS and problem.event is not None for problem in problems):
        return "Fix what made the call fail, such as a login, then ask again."
    return "Ask the agent to put that right."


def _how_to_check(problems: Sequence[Outcome]) -> str:
    """Returns the advice for work that could not be checked. With no findings at all, delegate-verify itself failed."""
    if not problems or any(problem.code in (FAULT, "settings") for problem in problems):
        return "Check the result yourself, and run delegate-verify doctor to see what is wrong."
    return "Check the result yourself."
