"""A tool's result, taken out of what Hermes wraps it in."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from .shapes import Json, as_list, as_object, as_text, dig

_NEVER_RAN = ("blocked", "pending_approval")
_SKIPPED = re.compile(r"\[Tool execution \w+ — \S+ was (?:skipped|not started)")
_UNANSWERED = re.compile(
    r"MCP call (?:interrupted|failed: (?:TimeoutError|McpError: (?:Connection closed|Timed out)))"
    r"|\[?Tool execution cancelled|Error executing tool '[^']+': timed out"
)
_CRASHED = ("Error executing tool '", "[Tool execution cancelled")


def read_result(tool: str, result: Any, *, blocked: bool) -> Json:
    """The event's `blocked`, `ok` and `output`, and `cut` if Hermes says so."""
    fields, text = as_object(result), as_text(result)
    blocked = blocked or fields.get("status") in _NEVER_RAN or bool(_SKIPPED.match(text))
    failed = blocked or fields.get("error") or fields.get("success") is False or text.startswith(_CRASHED)
    event: Json = {"blocked": blocked, "ok": not failed, "output": _own_text(tool, result, fields)}
    if not blocked and _UNANSWERED.match(as_text(fields.get("error")) or text):
        # The mail may have gone out, though no answer came back.
        event["ok"] = None
    if fields.get("truncated") is True or fields.get("stdout_truncated") is True:
        event["cut"] = True
    return event


def with_note(result: str, note: str) -> str:
    """A JSON object stays one, since Hermes reads it to tell whether the call failed."""
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(result), dict):
            return json.dumps(fields | {"note_to_you": note}, ensure_ascii=False)
    return f"{result}\n\n{note}"


def _own_text(tool: str, result: Any, fields: Json) -> str:
    if fields.get("_multimodal"):
        # The other parts are images, as megabytes of base64.
        return "\n".join(filter(None, (as_text(dig(part, "text")) for part in as_list(fields.get("content")))))
    if tool.startswith("mcp_") and (fields.get("error") or "result" in fields):
        return _mcp_text(fields)
    return _written_out(result)


def _mcp_text(fields: Json) -> str:
    text = _written_out(fields.get("error") or fields["result"])
    structured = fields.get("structuredContent")
    # Most servers send the same data in both forms.
    if structured in (None, as_object(text), {"result": text}):
        return text
    return f"{text}\n{_written_out(structured)}"


def _written_out(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
