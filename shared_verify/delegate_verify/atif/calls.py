"""Pairs a trajectory's tool calls with their results, and turns them into events in order."""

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
# A key such as Ctrl-C, as tmux writes it: "C-c".
_CONTROL_KEY = re.compile(r"C-\w")
# Terminus heads each result with one of these.
_NEW_OUTPUT = "New Terminal Output:\n"
_SCREEN = "Current Terminal Screen:\n"


class Calls:
    """The events that a trajectory's steps amount to. `agent` is the name of the program that made the calls."""

    def __init__(self, steps: Sequence[AtifStep], agent: str) -> None:
        """Converts all the steps at once, and so fills `events`, `unpaired` and `is_complete`."""
        self._agent = agent
        self.events: list[Json] = []
        self.is_complete = True
        """False if the agent may have done something that the events omit."""
        self.unpaired: list[str] = []
        """The results that the agent was shown, and that belong to no recorded call."""
        self._launches: dict[str, Json] = {}
        """The background commands that are still running, by their session id."""
        self._last_typed_command: Json | None = None
        self._results_in_requests = _results_in_requests(steps)
        for step in steps:
            self._add_step(step)

    def _add_step(self, step: AtifStep) -> None:
        """Adds the events for one step: each of its calls with that call's results, or what it typed in a terminal."""
        calls = [call for call in step.tool_calls if call.function_name not in FINISHING_TOOLS]
        results = step.observation.results
        keystrokes = _keystrokes(calls)
        if keystrokes is not None:
            # With no calls, the agent only waited for more output from its last command.
            is_waiting = self._last_typed_command is not None and step.source == "agent"
            if calls or is_waiting:
                self._add_keystrokes(keystrokes, _joined_content(results) or "")
                return
        call_ids = {call.tool_call_id for call in step.tool_calls} - {""}
        paired = [result for result in results if result.source_call_id in call_ids]
        unpaired = [result for result in results if result.source_call_id not in call_ids]
        for call in calls:
            own = [result for result in paired if result.source_call_id == call.tool_call_id]
            if not own and len(step.tool_calls) == 1:
                # With only one call, a result needs no id.
                own, unpaired = unpaired, []
            self._add_call(step, call, own)
        if unpaired:
            self._add_unpaired(step, unpaired)

    def _add_unpaired(self, step: AtifStep, results: list[AtifResult]) -> None:
        """Keeps the text of results that belong to no call. They may show a lost call or a started subagent."""
        self.unpaired += [result.content for result in results if result.content]
        has_a_subagent = any(result.subagent_trajectory_ref for result in results)
        if step.source == "agent" or has_a_subagent:
            self.is_complete = False
        if has_a_subagent and not step.summarises_the_context:
            self.events.append({"kind": "delegate"})

    def _add_call(self, step: AtifStep, call: AtifCall, results: list[AtifResult]) -> None:
        """Adds the events for one call, and marks the record incomplete if it has no result or hides other calls."""
        content = _joined_content(results)
        if content is None:
            content = self._results_in_requests.get(call.tool_call_id)
        args = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        notes = _converter_notes(step, call, results)
        events = to_fields(AnsweredCall(call.function_name, args, content, notes, self._agent))
        has_a_subagent = any(result.subagent_trajectory_ref for result in results)
        for event in events:
            if has_a_subagent and event["kind"] == "other":
                event["kind"] = "delegate"
            event["id"] = call.tool_call_id
            event["cwd"] = posixpath.join(step.cwd, event["cwd"]) if event.get("cwd") else step.cwd
            self.events.append(self._merge_with_launch(event))
        runs_a_script = call.function_name in _SCRIPTING_TOOLS and events[0]["kind"] == "other"
        if content is None or has_a_subagent or runs_a_script:
            self.is_complete = False

    def _merge_with_launch(self, event: Json) -> Json:
        """Tracks background commands. Returns the event, or for a poll that sees one end, that command with its result.

        A command that was launched before a file was written is forgotten, since its result may be out of date.
        """
        session = event.pop("session", None)
        if event["kind"] == "write":
            self._launches.clear()
            return event
        if session and event["kind"] == "command":
            self._launches[session] = dict(event)
            return event
        launch = self._launches.get(session)
        if launch is None:
            return event
        # Codex gives each piece of output once, and Hermes and OpenClaw give all of it again.
        earlier_output = launch["output"] if event["tool"] == "write_stdin" else ""
        launch["output"] = earlier_output + event.get("output", "")
        if "exit_code" not in event:
            return event
        del self._launches[session]
        return launch | {"id": event["id"], "exit_code": event["exit_code"], "background": False}

    def _add_keystrokes(self, keystrokes: str, screen: str) -> None:
        """Adds a command that Terminus typed, or if it entered none, adds the new output to its last command.

        Terminus types into one terminal and sees only its screen, so there are no exit codes.
        """
        self.is_complete = False  # The screen may not show all that happened.
        command = keystrokes.strip()
        if command and keystrokes.endswith("\n"):
            if _SCREEN in screen:
                # A whole screen still shows what earlier commands printed.
                echo_position = screen.rfind(command.partition("\n")[0])
                screen = screen[max(echo_position, 0) :]
            output = screen.split(_NEW_OUTPUT, 1)[-1]
            self._last_typed_command = {"kind": "command", "tool": "bash_command", "command": command, "output": output}
            self.events.append(self._last_typed_command)
        elif self._last_typed_command and _NEW_OUTPUT in screen:
            self._last_typed_command["output"] += "\n" + screen.partition(_NEW_OUTPUT)[2]


def _results_in_requests(steps: Sequence[AtifStep]) -> dict[str, str]:
    """Returns the tool results that were sent to the model, by the id of their call.

    With later versions of NeMo Relay, Hermes's results are only in the requests that followed them.
    """
    results = {}
    for step in steps:
        for message in step.request_messages:
            if message.get("role") == "tool":
                results[str(message.get("tool_call_id"))] = text_of(message.get("content"))
    return results


def _keystrokes(calls: Sequence[AtifCall]) -> str | None:
    """Returns what the calls typed into a terminal, without control keys, or None if any is another kind of call."""
    typed = []
    for call in calls:
        keys = as_object(call.arguments).get("keystrokes")
        if not isinstance(keys, str):
            return None
        if not _CONTROL_KEY.fullmatch(keys):
            typed.append(keys)
    return "".join(typed)


def _converter_notes(step: AtifStep, call: AtifCall, results: Sequence[AtifResult]) -> Json:
    """Returns all that the converter noted about a call's result, such as an error flag or an exit code."""
    # Older converters, which had no place on the result for their notes, put them on the step.
    notes = dict(step.extra) if len(step.tool_calls) == 1 else {}
    details_by_call = as_object(step.extra.get("tool_call_details"))
    notes |= as_object(details_by_call.get(call.tool_call_id))
    for result in results:
        notes |= result.extra
    return notes


def _joined_content(results: Sequence[AtifResult]) -> str | None:
    """Returns the text of all the results, or None if none has any content."""
    texts = [result.content for result in results if result.content is not None]
    return "\n".join(texts) if texts else None
