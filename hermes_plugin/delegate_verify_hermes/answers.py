"""An agent's final answer: judged before it stands, and then given the lines that the user is owed."""

from __future__ import annotations

from typing import Any

from . import delivery, runtime, versions
from .batches import Batches
from .conversations import ConversationIds
from .gate import AnswerGate, asks_for_the_rest, choose_carrier
from .model_responses import final_answer
from .shapes import Json
from .top_level import TopLevel

_ANSWER_AGAIN = "Only your next reply is delivered, so give your whole answer in it."


class Answers:
    def __init__(self, ctx: Any, batches: Batches, conversations: ConversationIds, top_level: TopLevel) -> None:
        self.gate = AnswerGate()
        self._ctx, self._batches, self._conversations, self._top_level = ctx, batches, conversations, top_level

    def judge(
        self,
        request: Json,
        response: Any,
        task_id: str = "",
        session_id: str = "",
        api_mode: str = "",
        api_call_count: int = 0,
        **_: Any,
    ) -> None:
        """Given every response. In the last iteration a refusal would leave the agent no way to answer."""
        work = self._top_level.by_task.get(task_id)
        if not (work or self._batches.loaded_verifier) or runtime.is_reviewing_skills():
            return
        self.gate.forget(session_id)
        answer = final_answer(response, api_mode)
        if answer is None or asks_for_the_rest(request):
            return
        is_last = api_call_count >= runtime.iteration_cap(self._ctx, of_a_child=task_id in self._batches.by_task)
        carrier = None if is_last else choose_carrier(request)
        if carrier or is_last:
            self.gate.let_through(session_id)
        reason = self._objection(session_id, answer.text) if carrier else None
        if work and not reason:
            reason = work.judge_answer(answer, can_refuse=bool(carrier))
        if carrier and reason:
            self.gate.refuse(session_id, answer, carrier, reason)

    def judge_past_the_gate(self, session_id: str, answer: str) -> str | None:
        """The fallback, for an answer that the gate could not judge or did not hold."""
        ruling = self.gate.ruling(session_id)
        return self._objection(session_id, answer) if ruling is None else ruling

    def _objection(self, session_id: str, answer: str) -> str | None:
        """Text that sends a child back, or reminds a parent of work that fell short."""
        child = self._batches.by_session.get(session_id)
        if child and (findings := child.review(answer)):
            return findings
        verifier, parent = self._batches.loaded_verifier, self._conversations.name(session_id)
        if verifier and not self._batches.has_undelivered_verdict(parent) and (reminder := verifier.reminder(parent)):
            return f"{reminder} {_ANSWER_AGAIN}"
        return None

    def for_the_user(self, session_id: str, reply: str, platform: str) -> str | None:
        """The reply with its notices, or None if it can stay as it is."""
        notices: list[str] = []
        if work := self._top_level.by_conversation.get(self._conversations.name(session_id)):
            with work.noting_faults():
                reply = work.deliver(reply)
            notices, work.notices = work.notices, []
            if not notices and work.is_unseen(reply):
                return None
        lines = [*(self.notice(session_id) or "").splitlines(), *notices]
        if not (notice := "\n".join(dict.fromkeys(lines))):
            return None
        if runtime.has_live_prompt() and platform != "cron":
            # The terminal has already streamed the reply, and would not show an addition to it.
            runtime.print_above_prompt(notice)
            return None
        is_plain_text = "cli" in (platform, versions.session_surface(self._ctx))
        return f"{reply}\n\n{notice if is_plain_text else delivery.as_code(notice)}".lstrip("\n")

    def notice(self, session_id: str) -> str | None:
        """It belongs with the reply to the result, and not with one that the parent wrote while waiting."""
        verifier, parent = self._batches.loaded_verifier, self._conversations.name(session_id)
        return verifier.notice(parent) if verifier and not self._batches.has_undelivered_verdict(parent) else None
