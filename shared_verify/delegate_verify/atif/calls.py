"""A trajectory's tool calls, paired with their results, as events in order."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from delegate_verify.atif.model import AtifCall, AtifResult, AtifStep, Json, as_object, text_of
from delegate_verify.atif.results import AnsweredCall
from delegate_verify.atif.tools import to_fields

FINISHING_TOOLS = ("finish", "mark_task_complete")
# These can call other tools, and those calls are not recorded.
_SCRIPTING_TOOLS = ("exec", "execute", "execute_code", "execute_ipython_cell", "batch", "tool_call", "tool_search_code")
_CONTROL_KEY = re.compile(r"C-\w")
_NEW_OUTPUT, _SCREEN = "New Terminal Output:\n", "Current Terminal Screen:\n"


class Calls:
    def __init__(self, steps: Sequence[AtifStep], agent: str) -> None:
        self._agent = agent
        self.events: list[Json] = []
        self.is_complete = True
        self.unpaired: list[str] = []
        """What the agent was shown, and no call accounts for."""
        self._launches: dict[str, Json] = {}
        self._terminal: Json | None = None
        # With later versions of NeMo Relay, Hermes's results are only in the requests that followed them.
        self._sent_back = {
            str(message.get("tool_call_id")): text_of(message.get("content"))
            for step in steps
            for message in step.request_messages
            if message.get("role") == "tool"
        }
        for step in steps:
            self._add_step(step)

    def _add_step(self, step: AtifStep) -> None:
        calls = [call for call in step.tool_calls if call.function_name not in FINISHING_TOOLS]
        results = step.observation.results
        keys = [as_object(call.arguments).get("keystrokes") for call in calls]
        if all(isinstance(typed, str) for typed in keys) and (calls or (self._terminal and step.source == "agent")):
            typed = "".join(one for one in map(str, keys) if not _CONTROL_KEY.fullmatch(one))
            self._add_keystrokes(typed, _content(results) or "")
            return
        ids = {call.tool_call_id for call in step.tool_calls} - {""}
        unpaired = [result for result in results if result.source_call_id not in ids]
        for call in calls:
            own = [result for result in results if call.tool_call_id and result.source_call_id == call.tool_call_id]
            if not own and len(step.tool_calls) == 1:
                own, unpaired = unpaired, []
            self._add_call(step, call, own)
        if unpaired and (step.source == "agent" or any(result.subagent_trajectory_ref for result in unpaired)):
            self.is_complete = False
        self.unpaired += [result.content for result in unpaired if result.content]
        if "context_management" not in step.extra and any(result.subagent_trajectory_ref for result in unpaired):
            self.events.append({"kind": "delegate"})

    def _add_call(self, step: AtifStep, call: AtifCall, results: list[AtifResult]) -> None:
        content = _content(results)
        content = self._sent_back.get(call.tool_call_id) if content is None else content
        # Older converters, which had no place on the result for their notes, put them on the step.
        extra = dict(step.extra) if len(step.tool_calls) == 1 else {}
        extra |= as_object(as_object(step.extra.get("tool_call_details")).get(call.tool_call_id))
        for result in results:
            extra |= result.extra
        args = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        events = to_fields(AnsweredCall(call.function_name, args, content, extra, self._agent))
        if any(result.subagent_trajectory_ref for result in results):
            self.is_complete = False
            events = [event | {"kind": "delegate"} if event["kind"] == "other" else event for event in events]
        if content is None or (call.function_name in _SCRIPTING_TOOLS and events[0]["kind"] == "other"):
            self.is_complete = False
        start = step.extra["cwd"] if isinstance(step.extra.get("cwd"), str) else ""
        for event in events:
            cwd = posixpath.join(start, event["cwd"]) if event.get("cwd") else start
            self.events.append(self._with_its_launch(event | {"id": call.tool_call_id, "cwd": cwd}))

    def _with_its_launch(self, event: Json) -> Json:
        """The poll that gives an exit code stands for the command, unless a file was written since its launch."""
        session = event.pop("session", None)
        if event["kind"] == "write":
            self._launches.clear()
        elif session and event["kind"] == "command":
            self._launches[session] = dict(event)
        elif launch := self._launches.get(session):
            # Codex gives each piece of output once, and Hermes and OpenClaw give all of it again.
            earlier = launch["output"] if event["tool"] == "write_stdin" else ""
            launch["output"] = earlier + event.get("output", "")
            if "exit_code" in event:
                ended = {"id": event["id"], "exit_code": event["exit_code"], "background": False}
                return self._launches.pop(session) | ended
        return event

    def _add_keystrokes(self, keys: str, shown: str) -> None:
        """Terminus types into one terminal and sees only its screen, with no exit codes."""
        self.is_complete = False
        typed = keys.strip()
        if keys.endswith("\n") and typed:
            # A whole screen still shows what earlier commands printed.
            start = max(shown.rfind(typed.partition("\n")[0]), 0) if _SCREEN in shown else 0
            output = shown[start:].split(_NEW_OUTPUT, 1)[-1]
            self._terminal = {"kind": "command", "tool": "bash_command", "command": typed, "output": output}
            self.events.append(self._terminal)
        elif self._terminal and _NEW_OUTPUT in shown:
            self._terminal["output"] += "\n" + shown.split(_NEW_OUTPUT, 1)[1]


def _content(results: Sequence[AtifResult]) -> str | None:
    texts = [result.content for result in results if result.content is not None]
    return "\n".join(texts) if texts else None
