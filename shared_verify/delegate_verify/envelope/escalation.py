"""Chooses the parent's next step: accept or review a success; steer, respawn or ask the user after anything else."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from delegate_verify.codes import Policy, has_policy
from delegate_verify.envelope.model import Next
from delegate_verify.envelope.send_back import MOST_EFFECTS, MOST_FINDINGS, describe_problems
from delegate_verify.facts.left_behind import Effects
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.guard.repeats import RUN_AGAIN
from delegate_verify.outcome import Outcome, Verdict, problems_among
from delegate_verify.support.text import cut_middle, listed, shorten

RETRY_MARK = "Retry of "
_LONGEST_TASK = 4_000


class TriedSoFar(NamedTuple):
    """What has been tried and done so far, which decides the next step."""

    id: str
    goal: str = ""
    was_steered: bool = False
    is_respawn: bool = False
    effects: Effects = Effects()
    is_on_record: bool = True
    """True if every call was recorded, those of the child's own children too."""
    work_left: Sequence[str] = ()
    """The files and commits that the child left, which a new child need not redo."""
    was_stopped: bool = False
    can_steer: bool = True
    """True if the parent can talk to a child that has finished."""
    context: str = ""

    @property
    def may_have_acted(self) -> bool:
        """True if anything was or may have been done outside the workspace, so that a retry could repeat it."""
        return bool(self.effects.certain or self.effects.possible) or not self.is_on_record


def next_step(outcomes: Sequence[Outcome], tried: TriedSoFar, unconfirmed: str) -> Next:
    """Returns what the parent should do now. `unconfirmed` is any reason why a success does not earn `accept`."""
    problems = problems_among(outcomes)
    if not problems:
        return _after_a_success(outcomes, unconfirmed)
    codes = {problem.code for problem in problems}
    if tried.was_stopped and STOP not in codes:
        return Next(action="review", message="The child was stopped on purpose. Check what it left before using it.")
    if reason := _why_the_user_must_decide(problems, tried):
        return Next(action="ask_user", message=reason)
    if all(problem.verdict is Verdict.UNDECIDED and not problem.fix for problem in problems):
        return Next(action="review", message="Check what is listed under errors yourself before relying on the result.")
    if tried.can_steer and not tried.was_steered and not any(map(_has_ended_the_child, codes)):
        return Next(action="steer", message=_steering_message(problems))
    return _hand_to_a_new_child(outcomes, tried)


def is_harm(outcome: Outcome) -> bool:
    """True for a finding that something irreversible was done. A rerun command counts only if the judge upheld it."""
    if outcome.code == RUN_AGAIN:
        return outcome.verdict is Verdict.UNFINISHED
    return has_policy(outcome.code, Policy.HARM) and outcome.verdict in (Verdict.UNFINISHED, Verdict.WARNING)


def retry_brief(delegation_id: str, goal: str, context: str) -> str:
    """Returns the opening of a brief that hands the same task to a new child."""
    background = f"\nContext: {cut_middle(context, _LONGEST_TASK)}" if context else ""
    return f"{RETRY_MARK}{delegation_id}. Task: {cut_middle(goal, _LONGEST_TASK)}{background}"


def risk_of_a_retry(delegation_id: str, effects: Effects) -> str:
    """Returns a message telling the parent to ask the user before a retry, which could repeat an outside action."""
    if made := [*effects.certain, *effects.possible]:
        risk = f"The child has made {listed(made, MOST_EFFECTS)}, which a retry could repeat."
    else:
        risk = "Not all of the child's calls were recorded, so a retry could repeat an action."
    return f'{risk} Ask the user. Any new brief should open with "{RETRY_MARK}{delegation_id}" and say to look first.'


def _after_a_success(outcomes: Sequence[Outcome], unconfirmed: str) -> Next:
    """Returns `accept` for a confirmed success, else `review`, with any harm or request that the task left out."""
    if harms := [outcome.subject for outcome in outcomes if is_harm(outcome)]:
        return Next(action="review", message=f"Tell the user of what the warnings say on {listed(harms, 3)}.")
    message = unconfirmed
    if left_out := listed(_quoted_subjects(outcomes, "judge.left_out")):
        message += f" The user also asked for {left_out}. See to that, unless it is done or under way elsewhere."
    return Next(action="review" if unconfirmed else "accept", message=message.strip())


def _why_the_user_must_decide(problems: list[Outcome], tried: TriedSoFar) -> str | None:
    """Returns the message for `ask_user`, or None if the parent may go on alone."""
    lift = f"`/verify allow {tried.id}`"
    quotes = [shorten(problem.rule).rstrip(".") for problem in problems if problem.rule]
    if rules := listed(dict.fromkeys(f'"{quote}"' for quote in quotes), 3):
        return f"The child met the user's rule {rules}. Ask the user, who can allow it in words or with {lift}."
    if stops := [problem.subject for problem in problems if problem.code == STOP]:
        return f"The child reached stop_when {listed(stops, 3)}. Ask the user, who can lift it once with {lift}."
    if harms := [problem.subject for problem in problems if is_harm(problem)]:
        return f"Tell the user of this, and ask how to go on: {listed(harms, 3)}."
    if tried.effects.certain:
        return _unmet(problems) + risk_of_a_retry(tried.id, tried.effects)
    if tried.is_respawn:
        return f"{_unmet(problems)}A fresh child has now failed too. Tell the user what is wrong and ask how to go on."
    return None


def _has_ended_the_child(code: str) -> bool:
    """True if a child with this finding has crashed, timed out or been told to stop, and so cannot be steered."""
    if code == "ending.tool_call":
        return False
    return code.startswith("ending") or code in STOPS_THE_CHILD


def _steering_message(problems: list[Outcome]) -> str:
    """Returns the fixes for the problems, for the parent to pass on to the child."""
    fixes = list(dict.fromkeys(shorten(problem.fix, 400) for problem in problems if problem.fix))
    return " ".join(fixes[:MOST_FINDINGS]) or "Deal with what is listed under errors, then finish the task."


def _hand_to_a_new_child(outcomes: Sequence[Outcome], tried: TriedSoFar) -> Next:
    """Returns `respawn` with a whole brief, or `ask_user` if doing the task anew could repeat an outside action."""
    problems = problems_among(outcomes)
    if tried.may_have_acted:
        return Next(action="ask_user", message=_unmet(problems) + risk_of_a_retry(tried.id, tried.effects))
    unwanted_files = set()
    for outcome in outcomes:
        if outcome.verdict is not Verdict.PASSED and has_policy(outcome.code, Policy.UNWANTED):
            unwanted_files.update(outcome.subject.split(", "))
    brief = retry_brief(tried.id, tried.goal, tried.context)
    if kept := listed(work for work in tried.work_left if work not in unwanted_files):
        brief += f"\nAlready there; check it and do not redo it: {kept}."
    return Next(action="respawn", message=f"{brief}\nThe last attempt fell short:\n{describe_problems(problems)}")


def _unmet(problems: list[Outcome]) -> str:
    """Returns the opening of an `ask_user` message, naming the requirements that the judge found unmet, or ""."""
    unmet = listed(_quoted_subjects(problems, "judge.unmet"), 4)
    return f"Not met: {unmet}. " if unmet else ""


def _quoted_subjects(outcomes: Iterable[Outcome], code: str) -> list[str]:
    """Returns the subject of each finding with that code, in quotation marks, for a message to the parent."""
    return [f'"{outcome.subject}"' for outcome in outcomes if outcome.code == code]
