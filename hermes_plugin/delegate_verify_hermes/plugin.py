"""Hermes's hooks and middleware, each translated into a call on the core."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from functools import wraps
from typing import Any

from . import delivery, model_requests, runtime
from .answers import Answers
from .batches import Batch, Batches, CallKey
from .briefing import Briefing
from .cards import COMPLETE
from .child import Child
from .conversations import ConversationIds
from .judge import AgentModel
from .listener import Listener
from .model_requests import TOOL
from .own_work import OwnWork, Turn
from .recorder import ToolUse
from .results import with_note
from .shapes import Json, as_list, as_object, as_text, dig
from .top_level import TopLevel
from .verdict import describe, log
from .verify_command import VerifyCommand

HOOKS = (
    "api_request_error",
    "on_session_end",
    "post_api_request",
    "post_tool_call",
    "pre_gateway_dispatch",
    "pre_llm_call",
    "pre_tool_call",
    "pre_verify",
    "subagent_start",
    "subagent_stop",
    "transform_llm_output",
    "transform_tool_result",
)
_running_call: ContextVar[CallKey | None] = ContextVar("running_call", default=None)


class Plugin:
    """Hooks run on many threads, and for every agent. Each takes `**_`, since Hermes adds arguments over time."""

    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._batches = Batches(ctx)
        self._conversations = ConversationIds(ctx)
        self._top_level = TopLevel(ctx, self._batches)
        self._answers = Answers(ctx, self._batches, self._conversations, self._top_level)
        self._briefing = Briefing(self._batches, self._conversations, self._top_level.goals)
        self._listener = Listener(ctx, self._batches)

    def register(self) -> None:
        for name in HOOKS:
            self._ctx.register_hook(name, self._guarded(getattr(self, name)))
        self._ctx.register_middleware("llm_request", self._guarded(self.llm_request))
        self._ctx.register_middleware("llm_execution", self.llm_execution)
        self._ctx.register_middleware("tool_execution", self.tool_execution)
        # Registering a command makes Hermes import its whole terminal interface.
        if not runtime.is_one_shot():
            VerifyCommand(
                self._ctx, self._batches, self._conversations, self._top_level.goals, self._listener
            ).register()

    def _guarded(self, hook: Callable[..., Any]) -> Callable[..., Any]:
        """A newer Hermes blocks the tool if `pre_tool_call` raises, and no version tells the parent."""

        @wraps(hook)
        def guarded(**payload: Any) -> Any:
            try:
                return hook(**payload)
            except Exception as error:
                log.exception("delegate-verify failed in %s", hook.__name__)
                by_task, by_session = self._batches.by_task, self._batches.by_session
                if child := by_task.get(payload.get("task_id", "")) or by_session.get(payload.get("session_id", "")):
                    child.fault = child.fault or describe(error)
                elif work := self._top_level.by_task.get(payload.get("task_id", "")):
                    work.note_fault(describe(error))
                return None

        return guarded

    def _agent(self, task_id: str) -> Child | OwnWork | None:
        return self._batches.by_task.get(task_id) or self._top_level.by_task.get(task_id)

    def llm_request(self, request: Json, task_id: str = "", session_id: str = "", **payload: Any) -> Json | None:
        name, url, api_mode = (as_text(payload.get(field)) for field in ("model", "base_url", "api_mode"))
        model = AgentModel(self._ctx.llm, name, url, api_mode)
        self._batches.models.put(task_id, model)
        if child := self._batches.by_task.get(task_id):
            self._batches.by_session[session_id] = child
            child.note_request(as_text(payload.get("provider")), model, model_requests.last_user_text(request))
        elif work := self._top_level.by_task.get(task_id):
            # Compaction may move the goal to a new session id in the middle of a turn.
            work.session_id = session_id
            self._conversations.follow(work.conversation, session_id)
            work.name_its_model()
        self._conversations.follow(child.session_id if child else task_id, session_id)
        changed = model_requests.rewrite_user_text(
            request, lambda text: delivery.rewrite_completions(text, self._batches.verdicts)
        )
        if tool := model_requests.find_tool(request):
            self._batches.offered_tools.put(task_id, [offered["name"] for offered in model_requests.tools_of(request)])
        if tool and self._batches.is_enforcing(self._conversations.name(session_id)):
            # The results above must go out even if the core cannot be imported.
            self._guarded(model_requests.offer_contract)(tool=tool)
            changed = True
        return {"request": request, "source": runtime.PLUGIN_ID} if changed else None

    def llm_execution(self, request: Json, next_call: Callable[[Json], Any], **payload: Any) -> Any:
        try:
            response = next_call(request)
        finally:
            self._guarded(self._listener.note_interjections)(task_id=payload.get("task_id", ""))
        self._guarded(self._answers.judge)(request=request, response=response, **payload)
        return response

    def pre_tool_call(
        self, tool_name: str, args: Json, task_id: str = "", session_id: str = "", tool_call_id: str = "", **_: Any
    ) -> Json | None:
        if reason := self._answers.gate.reason_for(tool_call_id):
            return {"action": "block", "message": reason}
        if agent := self._agent(task_id):
            with agent.noting_faults():
                if reason := agent.screen(ToolUse(task_id, tool_name, args, tool_call_id)):
                    return {"action": "block", "message": reason}
        return self._briefing.begin((session_id, tool_call_id), args, task_id) if tool_name == TOOL else None

    def tool_execution(
        self,
        tool_name: str,
        args: Json,
        next_call: Callable[[Json], Any],
        task_id: str = "",
        session_id: str = "",
        tool_call_id: str = "",
        **_: Any,
    ) -> Any:
        """`pre_tool_call` runs before this on Hermes 0.19, and later inside it, under a time limit.

        A delegation begins in whichever comes first, so that the wait for its draft or its container is never timed.
        """
        key = session_id, tool_call_id
        if tool_name == COMPLETE and (card := self._top_level.card):
            with card.noting_faults():
                if refusal := card.refuse_completion(args):
                    return refusal
        if tool_name != TOOL or _running_call.get() == key:
            return next_call(args)
        if key not in self._batches.by_call:
            directive = self._guarded(self._briefing.begin)(key=key, args=deepcopy(args), task_id=task_id) or {}
            if directive.get("action") == "block":
                return json.dumps({"error": directive["message"]}, ensure_ascii=False)
            args = directive.get("args", args)
        token = _running_call.set(key)
        try:
            result = next_call(args)
        except BaseException as error:
            if batch := self._batches.by_call.pop(key, None):
                status = "error" if isinstance(error, Exception) else "interrupted"
                self._guarded(self._batches.close)(batch=batch, result={"error": describe(error)}, status=status)
            raise
        finally:
            _running_call.reset(token)
        self._guarded(self._note_steer)(args=args, result=as_object(result))
        batch = self._batches.by_call.pop(key, None)
        batch = batch or self._batches.unseen(self._conversations.name(session_id), as_object(result))
        return self._deliver(batch, result) if batch else result

    def _note_steer(self, args: Json, result: Json) -> None:
        child = self._batches.by_task.get(as_text(result.get("subagent_id")))
        if child and result.get("action") == "steer" and result.get("status") == "queued":
            child.unread_steers.append(as_text(args.get("message")))

    def _deliver(self, batch: Batch, result: Any) -> Any:
        answer = as_object(result)
        try:
            if answer.get("status") == "dispatched":
                self._batches.expect_later(batch, answer)
                return delivery.dispatch_result(answer, batch.children) or result
            self._batches.close(batch, answer)
            if not any(child.enforced and child.verdict for child in batch.children):
                return result
            return delivery.inline_result(answer, batch.children)
        except Exception as error:
            log.exception("delegate-verify could not deliver its envelopes")
            return delivery.unverified_result(result, batch.children, describe(error))

    def post_tool_call(
        self,
        tool_name: str,
        args: Json,
        result: Any = None,
        task_id: str = "",
        session_id: str = "",
        tool_call_id: str = "",
        status: str = "",
        **_: Any,
    ) -> None:
        if self._answers.gate.reason_for(tool_call_id):
            return
        if agent := self._agent(task_id):
            agent.record(ToolUse(task_id, tool_name, args, tool_call_id), result, blocked=status == "blocked")
        self._listener.note_interjections(task_id)
        # Something else refused the call after it had begun here, or this Hermes runs no middleware.
        key = session_id, tool_call_id
        if tool_name == TOOL and _running_call.get() != key and (batch := self._batches.by_call.pop(key, None)):
            self._deliver(batch, result)

    def transform_tool_result(
        self, result: Any = None, task_id: str = "", tool_call_id: str = "", **_: Any
    ) -> str | None:
        """A call with no id is a script's, whose result no model reads."""
        child = self._batches.by_task.get(task_id)
        if child and child.delegation and tool_call_id and isinstance(result, str):
            note = child.delegation.advice()
            return with_note(result, note) if note else None
        return None

    def subagent_start(
        self,
        child_subagent_id: str,
        child_session_id: str,
        parent_session_id: str = "",
        child_goal: str = "",
        **_: Any,
    ) -> None:
        self._conversations.note_helper()
        calls = self._batches.by_call
        # A hook that Hermes runs on a thread of its own may not see the variable.
        keys = [_running_call.get(), *(key for key in reversed(list(calls)) if key[0] == parent_session_id)]
        if batch := next((calls[key] for key in keys if key and key in calls), None):
            self._conversations.remember(child_session_id)
            self._batches.start(batch, child_goal, child_subagent_id, child_session_id)

    def post_api_request(
        self,
        task_id: str = "",
        assistant_message: Any = None,
        assistant_content_chars: int | None = None,
        assistant_tool_call_count: int | None = None,
        **_: Any,
    ) -> None:
        if agent := self._agent(task_id):
            empty = assistant_content_chars == 0 and assistant_tool_call_count == 0
            text = as_text(getattr(assistant_message, "content", None))
            agent.signals.note_response(text, empty=empty, calls_tools=bool(assistant_tool_call_count))

    def api_request_error(self, task_id: str = "", error: Any = None, **_: Any) -> None:
        if agent := self._agent(task_id):
            agent.signals.provider_error = as_text(dig(error, "message")) or "the provider returned an error"

    def pre_verify(self, session_id: str = "", final_response: str = "", **_: Any) -> Json | None:
        if runtime.is_reviewing_skills():
            return None
        message = self._answers.judge_past_the_gate(session_id, final_response)
        return {"action": "continue", "message": message} if message else None

    def transform_llm_output(
        self, response_text: str, session_id: str = "", platform: str = "", **_: Any
    ) -> str | None:
        if runtime.is_reviewing_skills():
            return None
        if child := self._batches.by_session.get(session_id):
            return child.capture(response_text)
        return None if platform == "subagent" else self._answers.for_the_user(session_id, response_text, platform)

    def on_session_end(
        self, task_id: str = "", completed: bool = False, interrupted: bool = False, failed: bool = False, **_: Any
    ) -> None:
        if child := self._batches.by_task.get(task_id):
            child.end_turn(completed=completed, interrupted=interrupted, failed=failed)
        self._top_level.end_turn(task_id, interrupted=interrupted)
        self._listener.end_turn(task_id)

    def subagent_stop(
        self, child_session_id: str = "", child_status: str = "", child_summary: str | None = None, **_: Any
    ) -> None:
        if child := self._batches.by_session.get(child_session_id):
            self._batches.stop(child, child_status, as_text(child_summary))

    def pre_llm_call(
        self,
        session_id: str = "",
        task_id: str = "",
        user_message: Any = "",
        platform: str = "",
        conversation_history: Any = None,
        **_: Any,
    ) -> Json | None:
        if child := self._batches.by_task.get(task_id):
            child.signals.note_turn_start()
        if platform == "subagent" or runtime.is_reviewing_skills():
            self._conversations.note_helper()
            return None
        self._conversations.follow(task_id, session_id)
        self._conversations.note_turn(session_id)
        units = {unit: self._batches.verdicts(unit) for unit in delivery.completed_units(as_text(user_message))}
        self._batches.note_turn(self._conversations.name(session_id))
        notes = [delivery.verdict_note(unit, verdicts) for unit, verdicts in units.items() if verdicts]
        if notes and runtime.has_live_prompt() and (notice := self._answers.notice(session_id)):
            runtime.print_above_prompt(notice)
        unseen = [unit for unit, verdicts in units.items() if not verdicts]
        if unseen and self._batches.is_enforcing(self._conversations.name(session_id)):
            notes += map(delivery.unverified_note, unseen)
        history = as_list(conversation_history)
        turn = Turn(self._conversations.remember(session_id), session_id, task_id, platform, user_message, history)
        self._guarded(self._listener.start_turn)(turn=turn)
        if note := self._guarded(self._top_level.start_turn)(turn=turn):
            notes.append(note)
        return {"context": "\n\n".join(notes)} if notes else None

    def pre_gateway_dispatch(self, event: Any = None, gateway: Any = None, session_store: Any = None, **_: Any) -> None:
        self._conversations.note_gateway_message(event, gateway, session_store)
