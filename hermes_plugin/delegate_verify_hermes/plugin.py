"""Hermes's hooks and middleware, each passed on to the part of the adapter that it concerns."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from . import cards, delivery, model_requests, runtime
from .agents import Agents
from .answers import Answers
from .background import Background
from .children import Children
from .conversations import ConversationIds
from .core import Core
from .delegate_calls import CallKey, DelegateCalls
from .faults import containing_faults
from .judge import AgentModel
from .listener import Listener
from .model_requests import DELEGATE_TOOL
from .notices import Notices
from .own_work import Turn
from .recorder import ToolUse
from .results import with_note
from .shapes import Json, as_list, as_text, dig
from .top_level import TopLevel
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


class Plugin:
    """Has a method for each hook and middleware, under Hermes's name for it.

    They run on many threads, and for every agent. Each takes any keyword, since Hermes adds arguments over time.
    """

    def __init__(self, ctx: Any) -> None:
        """Builds the adapter's parts and connects them. Nothing is hooked into Hermes until `register`."""
        self._ctx = ctx
        self._core = Core(ctx)
        self._conversations = ConversationIds(ctx)
        self._listener = Listener(ctx, self._core)
        self._children = Children(self._core)
        self._background = Background(self._core, self._children)
        self._top_level = TopLevel(ctx, self._core, self._background)
        self._agents = Agents(self._children, self._top_level)
        self._calls = DelegateCalls(self._core, self._agents, self._background, self._conversations)
        self._answers = Answers(ctx, self._core, self._agents, self._background, self._conversations)
        self._notices = Notices(ctx, self._core, self._top_level, self._background)

    def register(self) -> None:
        """Registers every hook, the middleware and the `/verify` command with Hermes."""
        for name in HOOKS:
            self._ctx.register_hook(name, self._guarded(getattr(self, name)))
        self._ctx.register_middleware("llm_request", self._guarded(self.llm_request))
        self._ctx.register_middleware("llm_execution", self.llm_execution)
        self._ctx.register_middleware("tool_execution", self.tool_execution)
        # Registering a command makes Hermes import its whole terminal interface.
        if not runtime.is_one_shot():
            VerifyCommand(self._ctx, self._core, self._conversations, self._top_level.goals, self._listener).register()

    def _guarded(self, hook: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps a hook so that an error in it is noted on the agent concerned, and never reaches Hermes.

        A newer Hermes blocks the tool if `pre_tool_call` raises, and no version tells the parent.
        """

        @wraps(hook)
        def guarded(**payload: Any) -> Any:
            """Runs the hook. An error is swallowed and noted on the agent, whose work then cannot be a success."""
            with self._agents.noting_faults(hook.__name__, payload.get("task_id", ""), payload.get("session_id", "")):
                return hook(**payload)
            return None

        return guarded

    # Turns

    def pre_gateway_dispatch(self, event: Any = None, gateway: Any = None, session_store: Any = None, **_: Any) -> None:
        """Keeps the chat message that the gateway is about to handle, since no later hook says who sent it."""
        self._conversations.note_gateway_message(event, gateway, session_store)

    def pre_llm_call(
        self,
        session_id: str = "",
        task_id: str = "",
        user_message: Any = "",
        platform: str = "",
        conversation_history: Any = None,
        **_: Any,
    ) -> Json | None:
        """Notes the start of a turn. Returns text to add to its message: background verdicts, or a goal's terms."""
        if child := self._children.by_task.get(task_id):
            child.signals.note_turn_start()
        if platform == "subagent" or runtime.is_reviewing_skills():
            self._conversations.ignore_exported_session()
            return None
        self._conversations.follow(earlier_id=task_id, session_id=session_id)
        self._conversations.note_turn(session_id)
        notes = self._receive_background_results(self._conversations.name(session_id), as_text(user_message))
        conversation = self._conversations.remember(session_id)
        turn = Turn(conversation, session_id, task_id, platform, user_message, as_list(conversation_history))
        with containing_faults("reading the user's message"):
            self._listener.start_turn(turn)
        with containing_faults("starting to watch a turn"):
            if note := self._top_level.start_turn(turn):
                notes.append(note)
        return {"context": "\n\n".join(notes)} if notes else None

    def _receive_background_results(self, conversation: str, message: str) -> list[str]:
        """Returns a note for the parent on each background result in the message: its verdicts, or that it has none."""
        verified, unverified = [], []
        for unit in delivery.completed_units(message):
            if envelopes := self._background.envelopes(unit):
                verified.append(delivery.verdict_note(unit, envelopes))
            else:
                unverified.append(delivery.unverified_note(unit))
        self._background.note_turn(conversation)
        if verified:
            self._notices.print_in_the_terminal(conversation)
        if unverified and self._core.is_enforcing(conversation):
            return verified + unverified
        return verified

    def pre_verify(self, session_id: str = "", final_response: str = "", **_: Any) -> Json | None:
        """Makes an agent go on if its final answer should not stand, and the answer gate could not hold it."""
        if runtime.is_reviewing_skills():
            return None
        message = self._answers.review_past_the_gate(session_id, final_response)
        return {"action": "continue", "message": message} if message else None

    def transform_llm_output(
        self, response_text: str, session_id: str = "", platform: str = "", **_: Any
    ) -> str | None:
        """Captures a child's report, or adds the user's lines to a top-level reply. None leaves the text as it is."""
        if runtime.is_reviewing_skills():
            return None
        if child := self._children.by_session.get(session_id):
            return child.capture(response_text)
        if platform == "subagent":
            return None
        return self._notices.add_to_reply(self._conversations.name(session_id), response_text, platform)

    def on_session_end(
        self, task_id: str = "", completed: bool = False, interrupted: bool = False, failed: bool = False, **_: Any
    ) -> None:
        """Notes how an agent's turn ended. Despite its name, Hermes fires this hook after every turn."""
        if child := self._children.by_task.get(task_id):
            child.end_turn(completed=completed, interrupted=interrupted, failed=failed)
        self._top_level.end_turn(task_id, interrupted=interrupted)
        self._listener.end_turn(task_id)

    # Requests to a model

    def llm_request(self, request: Json, task_id: str = "", session_id: str = "", **payload: Any) -> Json | None:
        """Notes the agent's model, puts envelopes in place of background results, and offers the `contract` argument.

        Returns the changed request, or None if nothing in it changed.
        """
        self._note_request(request, task_id, session_id, payload)
        is_changed = model_requests.rewrite_user_text(
            request, lambda text: delivery.rewrite_completions(text, self._background.envelopes)
        )
        if tool := model_requests.find_delegate_tool(request):
            self._core.offered_tools.put(task_id, [offered["name"] for offered in model_requests.tools_of(request)])
            if self._core.is_enforcing(self._conversations.name(session_id)):
                # The results above must go out even if the core cannot be imported.
                with containing_faults("offering the contract argument"):
                    model_requests.offer_contract(tool)
                is_changed = True
        return {"request": request, "source": runtime.PLUGIN_ID} if is_changed else None

    def _note_request(self, request: Json, task_id: str, session_id: str, payload: Json) -> None:
        """Records the model and the session id that an agent has now. A fallback or compaction may change either."""
        name, url, api_mode = (as_text(payload.get(field)) for field in ("model", "base_url", "api_mode"))
        model = AgentModel(self._ctx.llm, name, url, api_mode)
        self._core.models.put(task_id, model)
        if child := self._children.by_task.get(task_id):
            self._children.by_session[session_id] = child
            child.note_request(as_text(payload.get("provider")), model, model_requests.last_user_text(request))
            self._conversations.follow(child.session_id, session_id)
            return
        if work := self._top_level.by_task.get(task_id):
            work.session_id = session_id
            self._conversations.follow(work.conversation, session_id)
            work.note_request()
        self._conversations.follow(task_id, session_id)

    def llm_execution(self, request: Json, next_call: Callable[[Json], Any], **payload: Any) -> Any:
        """Lets Hermes call the model, and reviews the response before Hermes reads it. A refusal is written into it."""
        task_id, session_id = payload.get("task_id", ""), payload.get("session_id", "")
        try:
            response = next_call(request)
        finally:
            with self._agents.noting_faults("reading what the user typed meanwhile", task_id):
                self._listener.note_interjections(task_id)
        with self._agents.noting_faults("reviewing an answer", task_id, session_id):
            self._answers.review(request, response, **payload)
        return response

    def post_api_request(
        self,
        task_id: str = "",
        session_id: str = "",
        usage: Any = None,
        assistant_message: Any = None,
        assistant_content_chars: int | None = None,
        assistant_tool_call_count: int | None = None,
        **_: Any,
    ) -> None:
        """Counts a child's tokens, and notes what a watched agent's model answered, which later tells how it ended."""
        if child := self._children.by_task.get(task_id):
            child.usage.add(session_id, usage)
        agent = self._agents.find(task_id)
        if agent is None:
            return
        text = as_text(getattr(assistant_message, "content", None))
        is_empty = assistant_content_chars == 0 and assistant_tool_call_count == 0
        agent.signals.note_response(text, empty=is_empty, calls_tools=bool(assistant_tool_call_count))

    def api_request_error(self, task_id: str = "", error: Any = None, **_: Any) -> None:
        """Notes a provider's error on the watched agent, since Hermes may still report that agent as completed."""
        if agent := self._agents.find(task_id):
            agent.signals.provider_error = as_text(dig(error, "message")) or "the provider returned an error"

    # Tool calls

    def pre_tool_call(
        self, tool_name: str, args: Json, task_id: str = "", session_id: str = "", tool_call_id: str = "", **_: Any
    ) -> Json | None:
        """Returns a directive that blocks the call or adds briefs to a `delegate_task`, or None to let it run."""
        if reason := self._answers.gate.reason_for(tool_call_id):
            return {"action": "block", "message": reason}
        if agent := self._agents.find(task_id):
            with agent.noting_faults():
                if reason := agent.screen(ToolUse(task_id, tool_name, args, tool_call_id)):
                    return {"action": "block", "message": reason}
        if tool_name == DELEGATE_TOOL:
            return self._calls.begin(CallKey(session_id, tool_call_id), args, task_id)
        return None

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
        """Runs a tool and returns its result. A delegation is verified, and a card's completion may be refused."""
        if tool_name == DELEGATE_TOOL:
            return self._calls.run(CallKey(session_id, tool_call_id), args, task_id, next_call)
        card = self._top_level.card
        if card and tool_name == cards.COMPLETE_TOOL:
            with card.noting_faults():
                if refusal := card.refuse_completion(args):
                    return refusal
        return next_call(args)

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
        """Records a watched agent's finished call as evidence, unless the answer gate made that call."""
        if self._answers.gate.reason_for(tool_call_id):
            return
        if agent := self._agents.find(task_id):
            agent.record(ToolUse(task_id, tool_name, args, tool_call_id), result, blocked=status == "blocked")
        self._listener.note_interjections(task_id)
        if tool_name == DELEGATE_TOOL:
            self._calls.end_outside_middleware(CallKey(session_id, tool_call_id), result)

    def transform_tool_result(
        self, result: Any = None, task_id: str = "", tool_call_id: str = "", **_: Any
    ) -> str | None:
        """Adds the core's advice to a tool's result, for a child that keeps repeating a failure. None adds nothing."""
        child = self._children.by_task.get(task_id)
        if child is None or child.delegation is None:
            return None
        # A call with no id was made by a script, and no model reads its result.
        if not tool_call_id or not isinstance(result, str):
            return None
        advice = child.delegation.advice()
        return with_note(result, advice) if advice else None

    # Subagents

    def subagent_start(
        self,
        child_subagent_id: str,
        child_session_id: str,
        parent_session_id: str = "",
        child_goal: str = "",
        **_: Any,
    ) -> None:
        """Starts to watch a subagent that Hermes has built. Its subagent id is its task id in the other hooks."""
        self._conversations.ignore_exported_session()
        self._calls.start_child(parent_session_id, child_goal, child_subagent_id, child_session_id)

    def subagent_stop(
        self, child_session_id: str = "", child_status: str = "", child_summary: str | None = None, **_: Any
    ) -> None:
        """Has a finished subagent's work judged. Hermes fires this before it delivers the result."""
        if child := self._children.by_session.get(child_session_id):
            self._children.stop(child, child_status, as_text(child_summary))
