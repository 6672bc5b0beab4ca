"""What the calls that were blocked come to, and how many calls were made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from delegate_verify.checks.context import Context
from delegate_verify.guard.breaches import STOP, WRONG_BRANCH
from delegate_verify.guard.drift import STOPS_THE_CHILD, TOO_MANY_CALLS
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import git_moves, may_write


def check_call_count(context: Context) -> Iterator[Outcome]:
    """For calls that nothing could block, as in a recorded run."""
    most = context.contract.contract.max_tool_calls
    if most and len(context.facts.ran) > most:
        reason = f"the child made {len(context.facts.ran)} tool calls, and max_tool_calls is {most}"
        yield Outcome(Verdict.UNFINISHED, TOO_MANY_CALLS, "", reason, evidence="recorded")


def judge_blocked(context: Context, breaches: list[Outcome], otherwise_sound: bool) -> list[Outcome]:
    """A blocked call is only a warning if the child afterwards finished the task within the contract."""
    last = {(breach.code, breach.subject, breach.rule): breach for breach in breaches}.values()
    return [
        replace(breach, verdict=Verdict.WARNING)
        if breach.code not in (STOP, *STOPS_THE_CHILD) and otherwise_sound and _carried_on(context, breach)
        else breach
        for breach in last
    ]


def _carried_on(context: Context, breach: Outcome) -> bool:
    later = [event for event in context.events[(breach.event or 0) + 1 :] if event.took_effect and not event.exit_code]
    if breach.code == WRONG_BRANCH:
        return any(move.action == "commit" for event in later for move in git_moves(event.command))
    worked = any(event.kind in ("write", "delegate") or (event.command and may_write(event.command)) for event in later)
    return worked and bool(context.changed)
