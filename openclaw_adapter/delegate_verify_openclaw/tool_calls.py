"""OpenClaw's tool calls as events, whether they are live or read from its history."""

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

# Either their inner calls are reported on their own, or they do no work.
_NO_EVIDENCE = {"tool_call", "tool_search", "tool_describe", "tool_search_code", "wait", "verify_my_work"}
_DELEGATING = {"sessions_spawn", "sessions_send", "spawn_agent"}
_FETCH_STATUS = re.compile(r"Web fetch failed \((\d{3})\)")
_NEVER_RAN = re.compile(r"^exec (denied|preflight|host)\b|(command|tool|call) (was not executed|did not run)", re.I)
_NO_OUTPUT = "(no output)"
_UNKNOWN_TOOL = "Unknown tool id: "
_NOT_STARTED = re.compile(rf'{_UNKNOWN_TOOL}|Invalid arguments for tool "|Tool \S+ not found$')
_UNANSWERED = re.compile(r"Aborted$|MCP error -3200[01]: (Connection closed|Request timed out)")
_FAILED = ("error", "blocked")


def _string(values: Json, *names: str) -> str:
    return next((values[name] for name in names if isinstance(values.get(name), str)), "")


def _integer(value: Any) -> int | None:
    return value if type(value) is int else None


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Call:
    """`text`, `details` and `error` are its result, unless it was cut off before it had one.

    `kind` is set for a Code Mode script, which is also named exec.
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
        texts = {name: _string(raw, name) for name in ("id", "tool", "kind", "text", "error")}
        params, details = as_object(raw.get("params")), as_object(raw.get("details"))
        return cls(params=params, details=details, is_cut_off=raw.get("is_cut_off") is True, **texts)

    @property
    def was_refused(self) -> bool:
        """The child has no such tool, or its arguments did not fit."""
        return bool(_NOT_STARTED.match(self.error))

    def unwrapped(self) -> Call:
        """A call to a tool that the child lacks is reported only as its Tool Search wrapper."""
        if self.tool != "tool_call" or not self.error.startswith(_UNKNOWN_TOOL):
            return self
        tool = _string(self.params, "id", "name").rpartition(":")[2]
        return replace(self, tool=tool, params=as_object(self.params.get("args", self.params.get("input"))))


def _printed_by(call: Call) -> str:
    """Returns a command's output. OpenClaw puts a placeholder where there was none."""
    if printed := _string(call.details, "aggregated"):
        return printed
    return "" if call.text.startswith(_NO_OUTPUT) else call.text or call.error


class Translator:
    """For one child's calls, in order."""

    def __init__(self, cwd: str = "") -> None:
        self.cwd = cwd
        self._scripts: set[str] = set()
        self._running: dict[str, Json] = {}
        self._structured = ""

    def before(self, call: Call) -> list[Event]:
        """Returns what to screen. A command on a node is given as a command, and then as it will be recorded."""
        if call.kind == "code_mode_exec":
            self._scripts.add(call.id)
        intents = self._intents(call)
        intents += [placed for fields in intents if (placed := self._placed(call, fields)) != fields]
        return [Event(**fields) for fields in intents]

    def after(self, call: Call) -> list[Event]:
        call = call.unwrapped()
        events = [Event(**self._placed(call, fields | self._result(call, fields))) for fields in self._intents(call)]
        self._scripts.discard(call.id)
        if call.tool == "structured_output" and call.details.get("status") == "recorded":
            self._structured = json.dumps(call.params.get("result"), ensure_ascii=False)
        return events

    def whole_report(self, text: str) -> str:
        """A collector hands in its payload through a tool."""
        return f"{text}\n\n```json\n{self._structured}\n```".strip() if self._structured else text

    def _intents(self, call: Call) -> list[Json]:
        tool, params = call.tool, call.params
        if tool in _NO_EVIDENCE | BOOKKEEPING or call.id in self._scripts or (tool == "exec" and "code" in params):
            return []
        base = {"id": call.id, "tool": tool, "cwd": self.cwd}
        if tool == "apply_patch" and (writes := patch_writes(_string(params, "input", "patch", "command"))):
            return [base | write | {"id": f"{call.id}#{number}"} for number, write in enumerate(writes)]
        return [base | self._intent(tool, params)]

    def _intent(self, tool: str, params: Json) -> Json:
        path = _string(params, "path", "file_path", "filePath")
        url = _string(params, "url", "targetUrl")
        if tool in ("exec", "bash"):
            workdir = _string(params, "workdir")
            cwd = posixpath.join(self.cwd, workdir) if workdir else self.cwd
            return {"kind": "command", "command": _string(params, "command", "cmd"), "cwd": cwd}
        if tool == "read":
            return {"kind": "read", "path": path}
        if tool == "write":
            return {"kind": "write", "path": path, "new_text": _string(params, "content")}
        if tool == "edit":
            edits = [as_object(edit) for edit in params["edits"]] if isinstance(params.get("edits"), list) else [params]
            old = "\n".join(_string(edit, "oldText", "old_string") for edit in edits)
            new = "\n".join(_string(edit, "newText", "new_string") for edit in edits)
            return {"kind": "write", "path": path, "old_text": old, "new_text": new}
        described = {"args": params, "effect": effect_of(tool, params)}
        if url and tool in ("web_fetch", "browser"):
            return described | {"kind": "fetch", "url": url}
        return described | {"kind": "delegate" if tool in _DELEGATING else "other", "path": path}

    def _placed(self, call: Call, fields: Json) -> Json:
        """A command on a node is screened like any other, but says nothing about the files of this machine."""
        if fields["kind"] == "command" and self.cwd and call.params.get("host") == "node":
            return fields | {"kind": "other", "command": "", "cwd": "", "args": call.params}
        return fields

    def _result(self, call: Call, intent: Json) -> Json:
        if call.is_cut_off:
            return {}
        if call.was_refused:
            return {"ok": False, "blocked": True, "output": call.error}
        details = call.details
        status = details.get("status")
        ok = not (call.error or status in _FAILED or details.get("error") or details.get("ok") is False)
        result: Json = {"ok": ok, "output": output_of(call.tool, call.text or call.error, details)}
        if was_cut(details):
            result["cut"] = True
        if intent["kind"] == "command":
            return result | self._command_result(call, intent)
        if call.tool == "process" and status != "running" and "exitCode" in details:
            # A background command's exit code comes only with a later poll.
            launch = self._running.pop(_string(details, "sessionId") or _string(call.params, "sessionId"), None)
            return result | (launch | self._command_result(call, launch) if launch else {})
        if call.tool == "web_fetch":
            refusal = None if ok else _FETCH_STATUS.search(f"{call.error}\n{call.text}")
            return result | {"status": int(refusal[1]) if refusal else _integer(status)}
        if intent["kind"] == "other" and intent["effect"] != "reads" and _UNANSWERED.match(call.error):
            # The mail may have gone out, though no answer came back.
            return result | {"ok": None}
        if intent["kind"] == "fetch" and ok:
            # The browser reports an error page as it does any other, with no HTTP status.
            return result | {"ok": None}
        if "mcpOperation" in details:
            # A server's resources and prompts.
            return result | {"effect": "reads"}
        return result | {"background": details.get("async") is True and status == "started"}

    def _command_result(self, call: Call, intent: Json) -> Json:
        details = call.details
        cwd = _string(details, "cwd") or intent["cwd"]
        result: Json = {"cwd": cwd, "output": _printed_by(call)}
        exit_code = _integer(details.get("exitCode"))
        if details.get("status") == "running":
            self._running[_string(details, "sessionId")] = {"kind": "command", "command": intent["command"], "cwd": cwd}
            return result | {"background": True}
        # OpenClaw calls exit 127 and a timeout errors, though the line ran up to there.
        if details.get("timedOut") or details.get("exitSignal") or details.get("status") == "approval-pending":
            return result | {"ok": None}
        if exit_code is not None:
            return result | {"ok": True, "exit_code": exit_code}
        return result | {"blocked": bool(call.error and any(map(_NEVER_RAN.search, (call.error, call.text))))}
