"""Hermes's `/goal`, held open until its contract is met."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import delegate_verify
from delegate_verify.hosts.api import Recent, limits

from . import runtime
from .background import Background
from .core import Core
from .ending import Reply
from .model_responses import Answer
from .own_work import OwnWork, Turn
from .recorder import ToolUse
from .shapes import as_text

if TYPE_CHECKING:
    from delegate_verify import Gate

_CONTRACT_FIELDS = ("outcome", "verification", "constraints", "boundaries", "stop_when")
_WAITING = "delegate-verify: NOT DONE yet. Subagents are still at work, so nothing has been checked."
_PAUSED = "The goal is paused. `/goal resume` goes on with it, and `/goal clear` ends it."


def _contract_of(state: Any) -> dict[str, str]:
    """Returns the text of each field of the contract in Hermes's record of a goal. One that is not set is empty."""
    contract = getattr(state, "contract", None)
    return {name: as_text(getattr(contract, name, None)) for name in _CONTRACT_FIELDS}


class Goals:
    """Keeps the core's copy of each conversation's goal up to date, since no hook tells of a change."""

    def __init__(self, ctx: Any, core: Core) -> None:
        self._ctx = ctx
        self._core = core
        self._created_at: Recent[float] = Recent(limits.HOST_MEMORY_ENTRIES)

    def sync_to_core(self, conversation: str, session_id: str) -> Any:
        """Copies the session's goal to the core, and returns Hermes's record of it, or None.

        A goal that has ended or was replaced is cleared there. A paused one keeps its limits and added criteria.
        """
        state, verifier = runtime.goal(session_id), self._core.verifier
        is_open = state is not None and state.status in ("active", "paused")
        if not is_open or self._created_at.get(conversation) not in (None, state.created_at):
            verifier.set_goal(conversation, None)
            self._created_at.drop(conversation)
        if is_open:
            goal = delegate_verify.Goal(text=state.goal, subgoals=tuple(state.subgoals), **_contract_of(state))
            verifier.set_goal(conversation, goal)
            self._created_at.put(conversation, state.created_at)
        return state

    def pause(self, session_id: str) -> bool:
        """Pauses the session's goal in Hermes, to wait for the user's decision. Returns True if that worked."""
        return runtime.pause_goal(self._ctx, session_id, "delegate-verify: it needs your decision")


class GoalRun(OwnWork):
    """The work on one goal, over all its turns."""

    kind = "goal"

    def __init__(self, core: Core, background: Background, turn: Turn, goals: Goals) -> None:
        """Starts to watch the session's `/goal`, and keeps its contract to show the agent in this first turn."""
        state = goals.sync_to_core(turn.conversation, turn.session_id)
        super().__init__(core, background, turn, state.goal)
        self._goals = goals
        self._created_at = state.created_at
        terms = [f"{name}: {text}" for name, text in _contract_of(state).items() if text]
        # Hermes shows the agent the contract only from the second turn on.
        self._next_turns_note = "\n".join(["[The goal's contract]", *terms]) if terms else ""
        self._is_left_to_the_user = False
        self._is_verdict_postponed = False
        """True from an answer given while children were at work, until an answer has been judged and may stand."""
        self._is_turn_judged = False

    def _is_open(self) -> bool:
        """True if this is still the session's goal and awaits a verdict. It also refreshes the core's copy of it."""
        state = self._goals.sync_to_core(self.conversation, self.session_id)
        if state is None or self._is_left_to_the_user:
            return False
        if state.created_at != self._created_at:
            return False
        if state.status == "done":
            # Hermes's judge may call it done while the children that it waits for are still at work.
            return self._is_verdict_postponed
        return bool(state.status == "active")

    def continues_in(self, turn: Turn) -> bool:
        """True if the goal is still open in this later turn, whose session id compaction may have changed."""
        self.session_id = turn.session_id
        return self._is_open()

    def start_turn(self, turn: Turn) -> str | None:
        """Returns what the agent has yet to be told: the goal's contract, or the findings on its last answer."""
        super().start_turn(turn)
        self._is_turn_judged = False
        note, self._next_turns_note = self._next_turns_note, ""
        if not note:
            return None
        run = self.ensure_run()
        return note if run and run.enforced else None

    def screen(self, use: ToolUse) -> str | None:
        """Screens a tool call against the goal's limits, unless the goal has ended in the middle of the turn."""
        return super().screen(use) if self._is_open() else None

    def review_answer(self, answer: Answer, *, can_refuse: bool) -> str | None:
        """Returns the reason to refuse an answer short of the goal, or else puts the checks' evidence before it."""
        gate = self._judge(answer.text, can_refuse=can_refuse)
        if can_refuse and gate.refusal:
            return gate.refusal
        self._is_turn_judged = True
        if gate.evidence:
            # Hermes's judge reads the start of the stored reply, which no later hook can change.
            answer.open_with(gate.evidence)
        return None

    def deliver(self, reply: str) -> str:
        """Returns the reply unchanged, judging it first if `review_answer` has not, so the user hears what fails."""
        if not self._is_turn_judged:
            self._judge(Reply.split(reply).report, can_refuse=False)
        return reply

    def _judge(self, report: str, *, can_refuse: bool) -> Gate:
        """Returns the core's ruling on an answer, which is empty if the goal is not open or not being verified.

        It keeps the lines for the user, and pauses the goal if the ruling leaves the decision to them. While
        background children are at work, nothing is checked and the ruling only says so.
        """
        run = self.ensure_run() if self._is_open() else None
        if run is None:
            return delegate_verify.Gate()
        if self.waits_for_children:
            self._is_verdict_postponed = True
            return delegate_verify.Gate(evidence=_WAITING)
        gate = run.gate(report)
        if not (gate.refusal and can_refuse):
            self._is_verdict_postponed = False
        if gate.notice:
            self.notices.append(gate.notice)
        if gate.needs_the_user:
            self._is_left_to_the_user = True
            if self._goals.pause(self.session_id):
                self.notices.append(_PAUSED)
        elif gate.refusal and not can_refuse:
            self.notices.append(gate.evidence)
            self._next_turns_note = gate.refusal
        return gate
