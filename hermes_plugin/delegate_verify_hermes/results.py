"""Reads a tool's result out of what Hermes wraps it in."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from .shapes import Json, as_list, as_object, as_text, dig

_NEVER_RAN = ("blocked", "pending_approval")
# "[Tool execution cancelled — terminal was skipped due to user interrupt]"
_SKIPPED = re.compile(r"\[Tool execution \w+ — \S+ was (?:skipped|not started)")
# A call that went out and got no answer, as in "MCP call failed: TimeoutError".
_UNANSWERED = re.compile(
    r"MCP call (?:interrupted|failed: (?:TimeoutError|McpError: (?:Connection closed|Timed out)))"
    r"|\[?Tool execution cancelled|Error executing tool '[^']+': timed out"
)
_CRASHED = ("Error executing tool '", "[Tool execution cancelled")


def read_result(tool: str, result: Any, *, blocked: bool) -> Json:
    """Returns the event's fields that a result decides: `blocked`, `ok`, `output`, and `cut` if Hermes shortened it."""
    fields, text = as_object(result), as_text(result)
    if fields.get("status") in _NEVER_RAN or _SKIPPED.match(text):
        blocked = True
    succeeded = False if blocked else _succeeded(fields, text)
    event: Json = {"blocked": blocked, "ok": succeeded, "output": _output(tool, result, fields)}
    if fields.get("truncated") is True or fields.get("stdout_truncated") is True:
        event["cut"] = True
    return event


def _succeeded(fields: Json, text: str) -> bool | None:
    """Returns whether a call that ran succeeded. None if no answer came back, as a mail may still have gone out."""
    if _UNANSWERED.match(as_text(fields.get("error")) or text):
        return None
    if fields.get("error") or fields.get("success") is False:
        return False
    return not text.startswith(_CRASHED)


def with_note(result: str, note: str) -> str:
    """Adds a note for the model to a tool's result. A JSON object stays one, since Hermes reads it for an error."""
    with suppress(ValueError, RecursionError):
        fields = json.loads(result)
        if isinstance(fields, dict):
            return json.dumps(fields | {"note_to_you": note}, ensure_ascii=False)
    return f"{result}\n\n{note}"


def _output(tool: str, result: Any, fields: Json) -> str:
    """Returns what the tool itself said, as text, without images and without Hermes's wrapper for MCP."""
    if fields.get("_multimodal"):
        # The other parts are images, as megabytes of base64.
        texts = (as_text(dig(part, "text")) for part in as_list(fields.get("content")))
        return "\n".join(filter(None, texts))
    is_wrapped = fields.get("error") or "result" in fields
    if tool.startswith("mcp_") and is_wrapped:
        return _mcp_output(fields)
    return _text_or_json(result)


def _mcp_output(fields: Json) -> str:
    """Returns an MCP server's error or result, followed by its structured content if that says anything more."""
    text = _text_or_json(fields.get("error") or fields["result"])
    structured = fields.get("structuredContent")
    # Most servers send the same data in both forms.
    if structured in (None, as_object(text), {"result": text}):
        return text
    return f"{text}\n{_text_or_json(structured)}"


def _text_or_json(value: Any) -> str:
    """Returns a tool's result as text for the evidence: a text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
