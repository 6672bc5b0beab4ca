"""Steer once, then stop, then respawn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from delegate_verify.codes import Policy, has_policy
from delegate_verify.envelope.model import Next
from delegate_verify.events import Event
from delegate_verify.facts.left_behind import Effects
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.guard.repeats import RUN_AGAIN
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import parse
from delegate_verify.support.redaction import MARK, sure_redactor
from delegate_verify.support.text import cut_middle, listed, shorten

RETRY_MARK = "Retry of "
_MOST_FINDINGS = 8
_MOST_EFFECTS = 5
_LONGEST_TASK = 4_000
_TOO_FEW = ("count.short", "goal.count")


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


def harms_among(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Returns the findings about what cannot be taken back. A command that was run again is one if the judge says."""
    return [outcome for outcome in outcomes if _is_harm(outcome)]


def _is_harm(outcome: Outcome) -> bool:
    if outcome.code == RUN_AGAIN:
        return outcome.verdict is Verdict.UNFINISHED
    return has_policy(outcome.code, Policy.HARM) and outcome.verdict in (Verdict.UNFINISHED, Verdict.WARNING)


def _needs_the_user(problems: list[Outcome], tried: TriedSoFar) -> str | None:
    lift = f"`/verify allow {tried.id}`"
    if rules := listed(dict.fromkeys(f'"{shorten(outcome.rule)}"' for outcome in problems if outcome.rule), 3):
        return f"The child met the user's rule {rules}. Ask the user, who can allow it in words or with {lift}."
    if stops := [outcome.subject for outcome in problems if outcome.code == STOP]:
        return f"The child reached stop_when {listed(stops, 3)}. Ask the user, who can lift it once with {lift}."
    if harms := [harm.subject for harm in harms_among(problems)]:
        return f"Tell the user of this, and ask how to go on: {listed(harms, 3)}."
    if tried.effects.certain:
        return _unmet(problems) + risk_of_a_retry(tried.id, tried.effects)
    if tried.is_respawn:
        return f"{_unmet(problems)}A fresh child has now failed too. Tell the user what is wrong and ask how to go on."
    return None


def _unmet(problems: list[Outcome]) -> str:
    unmet = listed((f'"{outcome.subject}"' for outcome in problems if outcome.code == "judge.unmet"), 4)
    return f"Not done: {unmet}. " if unmet else ""


def risk_of_a_retry(delegation_id: str, effects: Effects) -> str:
    """Returns why the user must decide on a new child. With no effects, the reason is a gap in the record."""
    if made := [*effects.certain, *effects.possible]:
        risk = f"The child has made {listed(made, _MOST_EFFECTS)}, which a retry could repeat."
    else:
        risk = "Not all of the child's calls were recorded, so a retry could repeat an action."
    return f'{risk} Ask the user. Any new brief should open with "{RETRY_MARK}{delegation_id}" and say to look first.'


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
        f"delegate-verify checked your work, and found:\n{describe_problems(mendable)}\n{already_done(tried.effects)}"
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
        f"- {sure_redactor()(look)}\n{already_done(tried.effects)}"
        "Only look: change nothing, and repeat no action. If that look would itself act, leave it and say so. "
        "Then give your whole report again, with what you saw."
    )


def already_done(effects: Effects) -> str:
    """Returns lines that tell a child what not to do twice."""
    lines = []
    if effects.certain:
        lines.append(f"Already done, and not to be repeated: {listed(effects.certain)}.\n")
    if effects.possible:
        lines.append(f"May have acted, so look before any repeat: {listed(effects.possible, _MOST_EFFECTS)}.\n")
    return "".join(lines)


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
        if subjects := [harm.subject for harm in harms_among(outcomes)]:
            return Next(action="review", message=f"Tell the user of what the warnings say on {listed(subjects, 3)}.")
        return Next(
            action="review" if unconfirmed else "accept", message=f"{unconfirmed} {_left_out(outcomes)}".strip()
        )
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
        return _hand_to_a_new_child(outcomes, tried)
    return Next(
        action="steer", message=_fixes(problems) or "Deal with what is listed under errors, then finish the task."
    )


def _left_out(outcomes: Sequence[Outcome]) -> str:
    asked = listed(f'"{outcome.subject}"' for outcome in outcomes if outcome.code == "judge.left_out")
    return f"The user also asked for {asked}. See to that, unless it is done or under way elsewhere." if asked else ""


def _hand_to_a_new_child(outcomes: Sequence[Outcome], tried: TriedSoFar) -> Next:
    """The new brief holds the whole task, so it is safe only where nothing can have been done outside."""
    problems = _problems(outcomes)
    if tried.effects.possible or not tried.is_on_record:
        return Next(action="ask_user", message=_unmet(problems) + risk_of_a_retry(tried.id, tried.effects))
    remarks = [outcome for outcome in outcomes if outcome.verdict is not Verdict.PASSED]
    against_files = [outcome for outcome in remarks if has_policy(outcome.code, Policy.UNWANTED)]
    unwanted = {name for outcome in against_files for name in outcome.subject.split(", ")}
    kept = listed(work for work in tried.work_left if work not in unwanted)
    keep = f"\nAlready there; check it and do not redo it: {kept}." if kept else ""
    brief = retry_brief(tried.id, tried.goal, tried.context) + keep
    return Next(action="respawn", message=f"{brief}\nThe last attempt fell short:\n{describe_problems(problems)}")
