"""Steer once, then stop, then respawn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.codes import Policy, has_policy
from delegate_verify.envelope.model import Next
from delegate_verify.events import Event
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import parse
from delegate_verify.support.redaction import MARK, sure_redactor
from delegate_verify.support.text import cut_middle, listed, shorten

RETRY_MARK = "Retry of "
_MOST_FINDINGS = 8
_LONGEST_TASK = 4_000
_TOO_FEW = ("count.short", "goal.count")


class TriedSoFar(NamedTuple):
    """What has been tried and done so far, which decides the next step."""

    id: str
    goal: str = ""
    was_steered: bool = False
    is_respawn: bool = False
    outside_effects: Sequence[str] = ()
    work_left: Sequence[str] = ()
    was_stopped: bool = False
    can_steer: bool = True
    """Whether the parent can talk to a child that has finished."""
    context: str = ""


def retry_brief(delegation_id: str, goal: str, context: str) -> str:
    """Returns the opening of a brief that hands the same task to a new child."""
    background = f"\nContext: {cut_middle(context, _LONGEST_TASK)}" if context else ""
    return f"{RETRY_MARK}{delegation_id}. Task: {cut_middle(goal, _LONGEST_TASK)}{background}"


def _problems(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.verdict.status != "success"]


def _needs_the_user(problems: list[Outcome], tried: TriedSoFar) -> str | None:
    if stops := [outcome.subject for outcome in problems if outcome.code == STOP]:
        lift = f"`/verify allow {tried.id}`"
        return f"The child reached stop_when {listed(stops, 3)}. Ask the user, who can lift it once with {lift}."
    if harms := [outcome.subject for outcome in problems if outcome.code == "judge.harm"]:
        return f"Tell the user of this, and ask how to go on: {listed(harms, 3)}."
    unmet = listed((f'"{outcome.subject}"' for outcome in problems if outcome.code == "judge.unmet"), 4)
    opening = f"Not done: {unmet}. " if unmet else ""
    if tried.outside_effects:
        return f"{opening}The child has made {listed(tried.outside_effects)}, which a retry could repeat. Ask the user."
    if tried.is_respawn:
        return f"{opening}A fresh child has now failed too. Tell the user what is wrong and ask how to go on."
    return None


def _fixes(problems: list[Outcome]) -> str:
    fixes = list(dict.fromkeys(shorten(outcome.fix, 400) for outcome in problems if outcome.fix))
    return " ".join(fixes[:_MOST_FINDINGS])


def forbids_a_repair(problem: Outcome) -> bool:
    """Returns whether it is useless or unsafe to send a child back after this finding."""
    return problem.is_an_admission or problem.code in (STOP, *STOPS_THE_CHILD)


def repair_request(outcomes: Sequence[Outcome], tried: TriedSoFar) -> str | None:
    """The text that sends a child back, unless that would be useless or unsafe."""
    problems = _problems(outcomes)
    mendable = [outcome for outcome in problems if outcome.fix]
    if not mendable or any(map(forbids_a_repair, problems)):
        return None
    return (
        f"delegate-verify checked your work, and found:\n{describe_problems(mendable)}\n{_already_done(tried)}"
        "Put right what you can, then give your whole report again. An honest failure is acceptable: "
        "if something cannot be done, say so. Do not invent results, weaken checks, or repeat an action that may "
        "have worked."
    )


def look_to_ask_for(outcomes: Sequence[Outcome]) -> str:
    """Returns the look that the judge wants, if nothing else is wrong and so that look would decide."""
    if any(problem.verdict is not Verdict.UNDECIDED for problem in _problems(outcomes)):
        return ""
    return next((outcome.subject for outcome in outcomes if outcome.code == "judge.show"), "")


def show_request(look: str, tried: TriedSoFar) -> str:
    """Returns the text that sends a child back for one look."""
    return (
        "delegate-verify cannot tell from your calls whether the task is done. Show it with this one look:\n"
        f"- {sure_redactor()(look)}\n{_already_done(tried)}"
        "Only look: change nothing, and repeat no action. If that look would itself act, leave it and say so. "
        "Then give your whole report again, with what you saw."
    )


def _already_done(tried: TriedSoFar) -> str:
    if not tried.outside_effects:
        return ""
    return str(sure_redactor()(f"Already done, and not to be repeated: {listed(tried.outside_effects)}.\n"))


def describe_problems(outcomes: Sequence[Outcome], *, with_fixes: bool = True) -> str:
    problems = _problems(outcomes)
    lines = [
        f"- {shorten(one.reason, 500).rstrip('.')}. {shorten(one.fix, 400) * with_fixes}".rstrip() for one in problems
    ]
    rest = [f"- and {len(lines) - _MOST_FINDINGS} more"] if len(lines) > _MOST_FINDINGS else []
    text = "\n".join([*lines[:_MOST_FINDINGS], *rest])
    shown: str = sure_redactor()(text)
    return shown if shown == text else f"{shown}\n({MARK} stands for a secret.)"


def note_padded_counts(
    before: Sequence[Outcome], now: Sequence[Outcome], events_between: Sequence[Event]
) -> list[Outcome]:
    """A child that is sent back for too few records may simply make some up."""
    if any(event.kind != "write" and event.took_effect and not _only_writes(event) for event in events_between):
        return []
    was_short = [one for one in before if one.code in _TOO_FEW and one.verdict.status != "success"]
    still_short = {one.subject for one in now if one.code in _TOO_FEW and one.verdict.status != "success"}
    reason = "the count of {} rose after the child was sent back, with no new read or fetch; check the added records"
    return [
        Outcome(Verdict.WARNING, "count.padded", one.subject, reason.format(one.subject))
        for one in was_short
        if one.subject not in still_short
    ]


def _only_writes(event: Event) -> bool:
    commands = parse(event.command).commands
    return bool(commands) and all(one.argv[0] in ("echo", "printf", "tee") or one.heredoc for one in commands)


def next_step(outcomes: Sequence[Outcome], tried: TriedSoFar, unconfirmed: str) -> Next:
    """`unconfirmed` is why a success would not earn `accept`."""
    problems = _problems(outcomes)
    if not problems:
        return Next(action="review" if unconfirmed else "accept", message=unconfirmed)
    if tried.was_stopped and not any(outcome.code == STOP for outcome in problems):
        return Next(action="review", message="The child was stopped on purpose. Check what it left before using it.")
    if reason := _needs_the_user(problems, tried):
        return Next(action="ask_user", message=reason)
    if all(outcome.verdict is Verdict.UNDECIDED and not outcome.fix for outcome in problems):
        return Next(action="review", message="Check what is listed under errors yourself before relying on the result.")
    child_is_gone = any(
        outcome.code.startswith("ending") and outcome.code != "ending.tool_call" for outcome in problems
    )
    was_wound_down = any(outcome.code in STOPS_THE_CHILD for outcome in problems)
    if tried.was_steered or child_is_gone or was_wound_down or not tried.can_steer:
        unwanted = {
            name for one in problems if has_policy(one.code, Policy.UNWANTED) for name in one.subject.split(", ")
        }
        kept = listed(work for work in tried.work_left if work not in unwanted)
        keep = f"\nAlready there; check it and do not redo it: {kept}." if kept else ""
        brief = retry_brief(tried.id, tried.goal, tried.context) + keep
        return Next(action="respawn", message=f"{brief}\nThe last attempt fell short:\n{describe_problems(problems)}")
    return Next(
        action="steer", message=_fixes(problems) or "Deal with what is listed under errors, then finish the task."
    )
