"""Hermes's `/goal`, held open until its contract is met."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from delegate_verify.hosts.api import Recent, limits

from . import runtime
from .ending import Reply
from .own_work import OwnWork, Turn
from .recorder import ToolUse
from .shapes import as_text

if TYPE_CHECKING:
    from delegate_verify import Gate

    from .batches import Batches
    from .model_responses import Answer

_FIELDS = ("outcome", "verification", "constraints", "boundaries", "stop_when")
_WAITING = "delegate-verify: NOT DONE yet. Subagents are still at work, so nothing has been checked."
_PAUSED = "The goal is paused. `/goal resume` goes on with it, and `/goal clear` ends it."


def _fields(state: Any) -> dict[str, str]:
    return {name: as_text(getattr(getattr(state, "contract", None), name, None)) for name in _FIELDS}


class Goals:
    """Keeps the core's copy of each conversation's goal up to date, since no hook tells of a change."""

    def __init__(self, ctx: Any, batches: Batches) -> None:
        self._ctx, self._batches = ctx, batches
        self._set_at: Recent[float] = Recent(limits.HOST_MEMORY_ENTRIES)

    def share(self, conversation: str, session_id: str) -> Any:
        """Returns Hermes's record of the goal, or None. A paused one keeps its limits and added criteria."""
        from delegate_verify import Goal

        state, verifier = runtime.goal(session_id), self._batches.verifier
        is_open = state is not None and state.status in ("active", "paused")
        if not is_open or self._set_at.get(conversation) not in (None, state.created_at):
            verifier.set_goal(conversation, None)
            self._set_at.drop(conversation)
        if is_open:
            verifier.set_goal(conversation, Goal(text=state.goal, subgoals=tuple(state.subgoals), **_fields(state)))
            self._set_at.put(conversation, state.created_at)
        return state

    def pause(self, session_id: str) -> bool:
        return runtime.pause_goal(self._ctx, session_id, "delegate-verify: it needs your decision")


class GoalRun(OwnWork):
    kind = "goal"

    def __init__(self, batches: Batches, turn: Turn, goals: Goals) -> None:
        state = goals.share(turn.conversation, turn.session_id)
        super().__init__(batches, turn, state.goal)
        self._goals, self._set_at = goals, state.created_at
        lines = [f"{name}: {text}" for name, text in _fields(state).items() if text]
        # Hermes shows the agent the contract only from the second turn on.
        self._to_tell = "\n".join(["[The goal's contract]", *lines]) if lines else ""
        self._is_over = self._was_put_off = self._was_judged = False

    def _is_open(self) -> bool:
        state = self._goals.share(self.conversation, self.session_id)
        if self._is_over or state is None or state.created_at != self._set_at:
            return False
        # Hermes's judge may call it done while the children that it waits for are still at work.
        return bool(state.status == "active" or (state.status == "done" and self._was_put_off))

    def goes_on(self, turn: Turn) -> bool:
        self.session_id = turn.session_id
        return self._is_open()

    def start_turn(self, turn: Turn) -> str | None:
        super().start_turn(turn)
        text, self._to_tell, self._was_judged = self._to_tell, "", False
        return text if text and (run := self.begun()) and run.enforced else None

    def screen(self, use: ToolUse) -> str | None:
        return super().screen(use) if self._is_open() else None

    def judge_answer(self, answer: Answer, *, can_refuse: bool) -> str | None:
        gate = self._judge(answer.text, can_refuse=can_refuse)
        if gate and gate.refusal and can_refuse:
            return gate.refusal
        self._was_judged = True
        if gate and gate.evidence:
            # Hermes's judge reads the start of the stored reply, which no later hook can change.
            answer.open_with(gate.evidence)
        return None

    def deliver(self, reply: str) -> str:
        if not self._was_judged:
            self._judge(Reply.split(reply).report, can_refuse=False)
        return reply

    def _judge(self, report: str, *, can_refuse: bool) -> Gate | None:
        from delegate_verify import Gate

        if not (self._is_open() and (run := self.begun())):
            return None
        if self.waits_for_children:
            self._was_put_off = True
            return Gate(evidence=_WAITING)
        gate = run.gate(report)
        self._was_put_off &= bool(gate.refusal and can_refuse)
        self.notices += [gate.notice] * bool(gate.notice)
        if gate.needs_the_user:
            self._is_over = True
            if self._goals.pause(self.session_id):
                self.notices.append(_PAUSED)
        elif gate.refusal and not can_refuse:
            self.notices.append(gate.evidence)
            self._to_tell = gate.refusal
        return gate
