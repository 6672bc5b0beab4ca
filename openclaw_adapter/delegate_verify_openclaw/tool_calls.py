"""Turns OpenClaw's tool calls into the core's events, whether they are live or read from its history."""

from __future__ import annotations

import json
import posixpath
import re
from dataclasses import dataclass, field, replace
from typing import Any

from delegate_verify import Event
from delegate_verify.hosts.api import patch_writes
from delegate_verify_openclaw.effects import BOOKKEEPING, effect_of
from delegate_verify_openclaw.tool_output import output_of, was_cut

Json = dict[str, Any]

# These tools either do no work, or make inner calls that are reported on their own.
_NO_EVIDENCE = {"tool_call", "tool_search", "tool_describe", "tool_search_code", "wait", "verify_my_work"}
_DELEGATING = {"sessions_spawn", "sessions_send", "spawn_agent"}
_FETCH_STATUS = re.compile(r"Web fetch failed \((\d{3})\)")
# A command that OpenClaw refused, as in "exec denied: host=gateway" or "The command was not executed".
_NEVER_RAN = re.compile(r"^exec (denied|preflight|host)\b|(command|tool|call) (was not executed|did not run)", re.I)
_NO_OUTPUT = "(no output)"
_UNKNOWN_TOOL = "Unknown tool id: "
# A call that reached no tool, as in "Tool message not found".
_NOT_STARTED = re.compile(rf'{_UNKNOWN_TOOL}|Invalid arguments for tool "|Tool \S+ not found$')
# A call that was sent and got no answer, as in "MCP error -32001: Request timed out".
_UNANSWERED = re.compile(r"Aborted$|MCP error -3200[01]: (Connection closed|Request timed out)")
_FAILED = ("error", "blocked")


def _first_string(values: Json, *names: str) -> str:
    """Returns the value of the first of these keys that holds a string, or "" if none does."""
    return next((values[name] for name in names if isinstance(values.get(name), str)), "")


def _as_integer(value: Any) -> int | None:
    """Returns the value if it is an int, and None for anything else, a bool included."""
    return value if type(value) is int else None


def as_object(value: Any) -> Json:
    """Returns the value if it is a JSON object, and an empty one for anything else."""
    return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Call:
    """One tool call as OpenClaw reports it.

    `text`, `details` and `error` are its result, unless it was cut off before it had one. `kind` is set for a Code Mode
    script, whose tool is also named exec.
    """

    id: str
    tool: str
    params: Json
    kind: str = ""
    text: str = ""
    details: Json = field(default_factory=dict)
    error: str = ""
    is_cut_off: bool = False

    @classmethod
    def read(cls, raw: Json) -> Call:
        """Returns the call in a JSON object. A field of the wrong type counts as empty."""
        texts = {name: _first_string(raw, name) for name in ("id", "tool", "kind", "text", "error")}
        params, details = as_object(raw.get("params")), as_object(raw.get("details"))
        return cls(params=params, details=details, is_cut_off=raw.get("is_cut_off") is True, **texts)

    @property
    def was_refused(self) -> bool:
        """True if the call never ran, because the child has no such tool or its arguments did not fit."""
        return bool(_NOT_STARTED.match(self.error))

    def unwrapped(self) -> Call:
        """Returns the inner call, if this is a Tool Search wrapper around a tool that the child lacks.

        OpenClaw reports only the wrapper for such a call. Any other call is returned as it is.
        """
        if self.tool != "tool_call" or not self.error.startswith(_UNKNOWN_TOOL):
            return self
        tool = _first_string(self.params, "id", "name").rpartition(":")[2]
        return replace(self, tool=tool, params=as_object(self.params.get("args", self.params.get("input"))))


def _printed_by(call: Call) -> str:
    """Returns a command's output. OpenClaw puts a placeholder where there was none."""
    if printed := _first_string(call.details, "aggregated"):
        return printed
    if call.text.startswith(_NO_OUTPUT):
        return ""
    return call.text or call.error


def _has_failed(call: Call) -> bool:
    """True if the call's error or the details of its result say that it failed."""
    if call.error or call.details.get("error"):
        return True
    return call.details.get("status") in _FAILED or call.details.get("ok") is False


def _http_status_of(call: Call) -> int | None:
    """Returns the HTTP status of a `web_fetch` call. A failing status is only in the text of the error or result."""
    if _has_failed(call):
        refusal = _FETCH_STATUS.search(f"{call.error}\n{call.text}")
        if refusal:
            return int(refusal[1])
    return _as_integer(call.details.get("status"))


def _edited_texts(params: Json) -> Json:
    """Returns the `old_text` and `new_text` of an `edit` call, which holds one edit or a list of them."""
    edits = params["edits"] if isinstance(params.get("edits"), list) else [params]
    return {
        "old_text": "\n".join(_first_string(as_object(edit), "oldText", "old_string") for edit in edits),
        "new_text": "\n".join(_first_string(as_object(edit), "newText", "new_string") for edit in edits),
    }


class Translator:
    """Turns one child's calls into events. It must see them in order, since some results refer to earlier calls."""

    def __init__(self, cwd: str = "") -> None:
        self.cwd = cwd
        self._script_ids: set[str] = set()
        self._background_commands: dict[str, Json] = {}
        self._structured_output = ""

    def before(self, call: Call) -> list[Event]:
        """Returns the events to screen for a call that is about to run, and remembers it if it is a Code Mode script.

        A command on a node (another machine) gives two: itself, and the unknown call as which it will be recorded.
        """
        if call.kind == "code_mode_exec":
            self._script_ids.add(call.id)
        events = []
        for requested in self._requested_events(call):
            events.append(Event(**requested))
            if self._runs_on_a_node(call, requested):
                events.append(Event(**_as_unknown_call(call, requested)))
        return events

    def after(self, call: Call) -> list[Event]:
        """Returns the events to record for a finished call, and keeps any `structured_output` for the report."""
        call = call.unwrapped()
        events = []
        for requested in self._requested_events(call):
            fields = requested | self._result(call, requested)
            if self._runs_on_a_node(call, fields):
                fields = _as_unknown_call(call, fields)
            events.append(Event(**fields))
        self._script_ids.discard(call.id)
        if call.tool == "structured_output" and call.details.get("status") == "recorded":
            self._structured_output = json.dumps(call.params.get("result"), ensure_ascii=False)
        return events

    def whole_report(self, text: str) -> str:
        """Returns a report followed by the structured output, if the child handed any in through its tool."""
        if not self._structured_output:
            return text
        return f"{text}\n\n```json\n{self._structured_output}\n```".strip()

    def _requested_events(self, call: Call) -> list[Json]:
        """Returns the fields of a call's events before any result: one, one for each file of a patch, or none."""
        if call.tool in _NO_EVIDENCE | BOOKKEEPING or self._is_script(call):
            return []
        common = {"id": call.id, "tool": call.tool, "cwd": self.cwd}
        if call.tool == "apply_patch":
            writes = patch_writes(_first_string(call.params, "input", "patch", "command"))
            if writes:
                return [common | write | {"id": f"{call.id}#{number}"} for number, write in enumerate(writes)]
        return [common | self._fields_from_arguments(call.tool, call.params)]

    def _is_script(self, call: Call) -> bool:
        """True for a Code Mode script, whose inner calls are reported on their own."""
        if call.id in self._script_ids:
            return True
        return call.tool == "exec" and "code" in call.params

    def _fields_from_arguments(self, tool: str, params: Json) -> Json:
        """Returns the kind of event that a call is, with the fields of that kind which its arguments give."""
        path = _first_string(params, "path", "file_path", "filePath")
        url = _first_string(params, "url", "targetUrl")
        if tool in ("exec", "bash"):
            workdir = _first_string(params, "workdir")
            cwd = posixpath.join(self.cwd, workdir) if workdir else self.cwd
            return {"kind": "command", "command": _first_string(params, "command", "cmd"), "cwd": cwd}
        if tool == "read":
            return {"kind": "read", "path": path}
        if tool == "write":
            return {"kind": "write", "path": path, "new_text": _first_string(params, "content")}
        if tool == "edit":
            return {"kind": "write", "path": path} | _edited_texts(params)
        described = {"args": params, "effect": effect_of(tool, params)}
        if url and tool in ("web_fetch", "browser"):
            return described | {"kind": "fetch", "url": url}
        return described | {"kind": "delegate" if tool in _DELEGATING else "other", "path": path}

    def _runs_on_a_node(self, call: Call, fields: Json) -> bool:
        """True for a command that runs on another machine, a node, while the checked workspace is on this one."""
        if fields["kind"] != "command" or not self.cwd:
            return False
        return call.params.get("host") == "node"

    def _result(self, call: Call, requested: Json) -> Json:
        """Returns the fields of an event that say how the call went. A call that was cut off has none."""
        if call.is_cut_off:
            return {}
        if call.was_refused:
            return {"ok": False, "blocked": True, "output": call.error}
        result: Json = {
            "ok": not _has_failed(call),
            "output": output_of(call.tool, call.text or call.error, call.details),
        }
        if was_cut(call.details):
            result["cut"] = True
        if requested["kind"] == "command":
            return result | self._command_result(call, requested)
        if _shows_an_exit(call):
            return result | self._background_result(call)
        return result | _tool_result(call, requested)

    def _background_result(self, call: Call) -> Json:
        """Returns the command and the exit code of the background command whose end a `process` call has shown."""
        process_id = _first_string(call.details, "sessionId") or _first_string(call.params, "sessionId")
        command = self._background_commands.pop(process_id, None)
        if command is None:
            return {}
        return command | self._command_result(call, command)

    def _command_result(self, call: Call, requested: Json) -> Json:
        """Returns a command's output and how it ended, and remembers a command that goes on in the background."""
        details = call.details
        cwd = _first_string(details, "cwd") or requested["cwd"]
        result: Json = {"cwd": cwd, "output": _printed_by(call)}
        if details.get("status") == "running":
            process_id = _first_string(details, "sessionId")
            self._background_commands[process_id] = {"kind": "command", "command": requested["command"], "cwd": cwd}
            return result | {"background": True}
        was_killed = details.get("timedOut") or details.get("exitSignal")
        if was_killed or details.get("status") == "approval-pending":
            return result | {"ok": None}
        exit_code = _as_integer(details.get("exitCode"))
        if exit_code is not None:
            # OpenClaw calls exit 127 an error, though the line ran up to there.
            return result | {"ok": True, "exit_code": exit_code}
        if not call.error:
            return result | {"blocked": False}
        return result | {"blocked": any(_NEVER_RAN.search(text) for text in (call.error, call.text))}


def _shows_an_exit(call: Call) -> bool:
    """True for a `process` call that shows a background command's exit code, which comes only with such a poll."""
    if call.tool != "process":
        return False
    return "exitCode" in call.details and call.details.get("status") != "running"


def _as_unknown_call(call: Call, fields: Json) -> Json:
    """Recasts a command that runs on another machine as an unknown call, so it says nothing of this one's files."""
    return fields | {"kind": "other", "command": "", "cwd": "", "args": call.params}


def _tool_result(call: Call, requested: Json) -> Json:
    """Returns what else the result of a call that is no command shows, such as an HTTP status or an unknown outcome."""
    if call.tool == "web_fetch":
        return {"status": _http_status_of(call)}
    may_have_acted = requested["kind"] == "other" and requested["effect"] != "reads"
    if may_have_acted and _UNANSWERED.match(call.error):
        # The mail may have gone out, though no answer came back.
        return {"ok": None}
    if requested["kind"] == "fetch" and not _has_failed(call):
        # The browser reports an error page as it does any other, with no HTTP status.
        return {"ok": None}
    if "mcpOperation" in call.details:
        # The call listed or read an MCP server's resources or prompts.
        return {"effect": "reads"}
    return {"background": call.details.get("async") is True and call.details.get("status") == "started"}
