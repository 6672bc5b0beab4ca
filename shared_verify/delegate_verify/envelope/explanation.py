"""Puts a verdict into plain words for the user: what it means, what to do, what held and what is still open."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.codes import CODES, PROSE_TERMS
from delegate_verify.envelope.model import Envelope
from delegate_verify.events import Event
from delegate_verify.facts.failures import has_lost_its_answer
from delegate_verify.facts.outside import outside_calls_among
from delegate_verify.guard.breaches import liftable_rule
from delegate_verify.outcome import FAULT, Finding, Outcome, Verdict, problems_among
from delegate_verify.support.text import shorten

# Most claims and rulings that pass say only that the report was accurate, as it may be about a mail that bounced.
# These say something about the work itself.
_HELD = {
    "judge.requirement": "{subject}",
    "claim.tests": "The tests pass: {subject}",
    "claim.file_created": "{subject} was written",
    "claim.file_changed": "{subject} was changed",
    "review.approved": "The review {subject} approved the work",
}


class Explanation(NamedTuple):
    meaning: str
    """How the task stands, as the rest of a sentence that begins with its name, such as "is not fully done"."""
    advice: str
    """What the user should do now. It is empty for a confirmed success."""


def explain(envelope: Envelope, outcomes: Sequence[Outcome], events: Sequence[Event]) -> Explanation:
    """Returns what a verdict means for the task, and what the user should do. `events` are the child's calls."""
    problems = problems_among(outcomes)
    if envelope.standing == "confirmed":
        return Explanation("is done", "")
    if envelope.standing == "unconfirmed":
        advice = "It rests on the subagent's word, so check whatever matters to you."
        if envelope.observed and envelope.observed.actions:
            advice = "Look for yourself, since asking again could do it twice."
        return Explanation("is not confirmed, though no fault was found", advice)
    if any(map(liftable_rule, problems)):
        advice = f"To let it go ahead once, send /verify allow {envelope.id} and ask again."
        return Explanation("ran into one of your rules", advice)
    if all(problem.verdict is Verdict.UNDECIDED for problem in problems):
        return Explanation("could not be checked, and may or may not be done", _how_to_check(problems))
    if any(_is_about_a_lost_answer(problem, events) for problem in problems):
        return Explanation("may or may not be done", "Look whether it went through before you ask again.")
    meaning = "is not done as asked" if envelope.status == "failure" else "is not fully done"
    if envelope.next.action == "ask_user" or outside_calls_among(events, {}):
        return Explanation(meaning, "Check what it already did before you ask again, so that nothing happens twice.")
    return Explanation(meaning, "Ask the agent to put that right, and help it if the cause is yours to fix.")


def what_held(findings: Sequence[Finding]) -> list[str]:
    """Returns a plain line for each check that passed and that says something about the work."""
    lines = []
    for finding in findings:
        outcome = finding.outcome
        if outcome.verdict is not Verdict.PASSED:
            continue
        if outcome.code in _HELD:
            lines.append(_HELD[outcome.code].format(subject=outcome.subject).rstrip(": "))
        elif not outcome.code.startswith(("claim.", "judge.", "goal.")):
            lines.append(_meaning_and_subject(outcome))
    return list(dict.fromkeys(lines))


def what_is_open(findings: Sequence[Finding]) -> list[str]:
    """Returns a plain line for each thing that the evidence could not decide, though the status did not need it."""
    lines = []
    for finding in findings:
        outcome = finding.outcome
        if outcome.verdict is not Verdict.UNVERIFIED:
            continue
        if outcome.reason:
            lines.append(outcome.reason)
        elif outcome.code in PROSE_TERMS:
            lines.append(f"No model ruled on this: {outcome.subject}")
        else:
            lines.append(_meaning_and_subject(outcome))
    return list(dict.fromkeys(lines))


def _is_about_a_lost_answer(problem: Outcome, events: Sequence[Event]) -> bool:
    """True if the problem is an action that timed out or lost its connection, and so may have happened."""
    if problem.code != "goal.action" or problem.event is None:
        return False
    return problem.event < len(events) and has_lost_its_answer(events[problem.event])


def _how_to_check(problems: Sequence[Outcome]) -> str:
    """Returns the advice for work that could not be checked. With no findings at all, delegate-verify itself failed."""
    if not problems or any(problem.code in (FAULT, "settings") for problem in problems):
        return "Check the result yourself, and run delegate-verify doctor to see what is wrong."
    return "Check the result yourself."


def _meaning_and_subject(outcome: Outcome) -> str:
    """Returns what a finding's code stands for, with its subject. A plugin's code is unknown, and is shown as it is."""
    if outcome.code not in CODES:
        return outcome.reason or outcome.label
    meaning = CODES[outcome.code].meaning.rstrip(".")
    return f"{meaning}: {shorten(outcome.subject, 120)}" if outcome.subject else meaning
