"""Reviews an agent's final answer before it stands: a child may be sent back, a parent reminded, a goal held open."""

from __future__ import annotations

from typing import Any

from . import runtime
from .agents import Agents
from .background import Background
from .conversations import ConversationIds
from .core import Core
from .gate import AnswerGate, asks_for_the_rest, choose_carrier
from .model_responses import final_answer
from .shapes import Json

_ANSWER_AGAIN = "Only your next reply is delivered, so give your whole answer in it."


class Answers:
    """Decides whether a final answer may stand, and refuses it through the gate if not."""

    def __init__(
        self, ctx: Any, core: Core, agents: Agents, background: Background, conversations: ConversationIds
    ) -> None:
        self.gate = AnswerGate()
        self._ctx = ctx
        self._core = core
        self._agents = agents
        self._background = background
        self._conversations = conversations

    def review(
        self,
        request: Json,
        response: Any,
        task_id: str = "",
        session_id: str = "",
        api_mode: str = "",
        api_call_count: int = 0,
        **_: Any,
    ) -> None:
        """If this model response is a final answer that should not stand, changes it so that the agent must go on."""
        work = self._agents.top_level.by_task.get(task_id)
        has_nothing_to_check = work is None and self._core.loaded_verifier is None
        if has_nothing_to_check or runtime.is_reviewing_skills():
            return
        self.gate.forget(session_id)
        answer = final_answer(response, api_mode)
        if answer is None or asks_for_the_rest(request):
            return

        is_a_child = task_id in self._agents.children.by_task
        if api_call_count >= runtime.iteration_cap(self._ctx, of_a_child=is_a_child):
            # A refusal in the last iteration would leave the agent no way to answer.
            self.gate.let_through(session_id)
        elif carrier := choose_carrier(request):
            # Marked as reviewed first. `refuse` overrides that, and adds a call of the harmless `carrier` tool.
            self.gate.let_through(session_id)
            reason = self._objection(session_id, answer.text)
            if work and not reason:
                reason = work.review_answer(answer, can_refuse=True)
            if reason:
                self.gate.refuse(session_id, answer, carrier, reason)
            return
        if work:
            work.review_answer(answer, can_refuse=False)

    def review_past_the_gate(self, session_id: str, answer: str) -> str | None:
        """Returns any reason for `pre_verify` to refuse an answer that `review` never saw, or refused in vain."""
        ruling = self.gate.ruling(session_id)
        return self._objection(session_id, answer) if ruling is None else ruling

    def _objection(self, session_id: str, answer: str) -> str | None:
        """Returns text that sends a child back or reminds a parent of a failure that its answer hides, or None."""
        if child := self._agents.children.by_session.get(session_id):
            findings = child.review(answer)
            if findings:
                return findings
        verifier, parent = self._core.loaded_verifier, self._conversations.name(session_id)
        if verifier is None or self._background.has_undelivered_verdict(parent):
            return None
        reminder = verifier.reminder(parent, answer)
        return f"{reminder} {_ANSWER_AGAIN}" if reminder else None
