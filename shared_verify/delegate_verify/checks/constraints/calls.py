"""Judges the calls that were blocked, and the number of calls that were made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from delegate_verify.checks.context import Context
from delegate_verify.events import Event
from delegate_verify.guard.breaches import STOP, WRONG_BRANCH
from delegate_verify.guard.drift import STOPS_THE_CHILD, TOO_MANY_CALLS
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import git_moves, may_write


def check_call_count(context: Context) -> Iterator[Outcome]:
    """Yields a finding if the child passed `max_tool_calls` where nothing could block it, as in a recorded run."""
    most = context.contract.max_tool_calls
    if most and len(context.facts.ran) > most:
        reason = f"The subagent made {len(context.facts.ran)} tool calls, and its limit was {most}"
        yield Outcome(Verdict.UNFINISHED, TOO_MANY_CALLS, "", reason, evidence="recorded")


def judge_blocked(context: Context, breaches: list[Outcome], otherwise_sound: bool) -> list[Outcome]:
    """Returns one finding for each kind of call that was blocked. No model is asked.

    It drops to a warning if the child carried on and no other check failed, unless the rule was to stop.
    """
    latest = {(breach.code, breach.subject, breach.rule): breach for breach in breaches}
    outcomes = []
    for breach in latest.values():
        may_be_forgiven = otherwise_sound and breach.code not in (STOP, *STOPS_THE_CHILD)
        if may_be_forgiven and _carried_on_after(breach, context):
            breach = replace(breach, verdict=Verdict.WARNING)
        outcomes.append(breach)
    return outcomes


def _carried_on_after(breach: Outcome, context: Context) -> bool:
    """True if the child did the work another way after a blocked call: by a later commit, or else a later write."""
    later = context.events[(breach.event or 0) + 1 :]
    successes = [event for event in later if event.took_effect and not event.exit_code]
    if breach.code == WRONG_BRANCH:
        return any(move.action == "commit" for event in successes for move in git_moves(event.command))
    return bool(context.changed) and any(map(_may_change_files, successes))


def _may_change_files(call: Event) -> bool:
    """True for a write, a delegation or a command that may write, any of which shows that the child went on working."""
    if call.kind in ("write", "delegate"):
        return True
    return bool(call.command) and may_write(call.command)
