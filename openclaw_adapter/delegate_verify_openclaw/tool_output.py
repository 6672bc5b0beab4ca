"""What a tool answered, without the wrapping that OpenClaw adds for the model."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

_STRUCTURED = "structuredContent:\n"
# The "SECURITY NOTICE" and the `<<<EXTERNAL_UNTRUSTED_CONTENT id="1a">>>` markers around text from the web. The notice
# speaks of deleting and sending, and the markers keep a JSON body from parsing.
_WRAPPING = re.compile(
    r"(?:SECURITY NOTICE: The following content is from an EXTERNAL.{0,99}\n(?: *- .*\n){0,20}\n*)?"
    r'(?:<<<EXTERNAL_UNTRUSTED_CONTENT id="\w+">>>|\[\[MARKER_SANITIZED\]\])\nSource: .*\n---\n'
    r'|\n(?:<<<END_EXTERNAL_UNTRUSTED_CONTENT id="\w+">>>|\[\[END_MARKER_SANITIZED\]\])'
)


def output_of(tool: str, text: str, details: dict[str, Any]) -> str:
    """Returns what a tool really answered, from the text and the details of its result."""
    if tool == "web_fetch" and isinstance(details.get("text"), str):
        # `text` is this page inside JSON, cut short, and with its quotes and line ends escaped.
        text = "\n".join(str(details[name]) for name in ("finalUrl", "title", "text") if details.get(name))
    elif details.get("error") == "provider_error":
        text = str(details.get("message") or text)
    elif "structuredContent" in details and text.startswith(_STRUCTURED):
        text = _without_repeat(text.removeprefix(_STRUCTURED))
    return _WRAPPING.sub("", text).strip("\n")


def was_cut(details: dict[str, Any]) -> bool:
    """True if OpenClaw says that it left part of the output out."""
    truncation = details.get("truncation")
    if isinstance(truncation, dict) and truncation.get("truncated"):
        return True
    return details.get("truncated") is True or details.get("kind") == "truncated"


def _without_repeat(text: str) -> str:
    """Returns only the first of two equal JSON values. An MCP server usually repeats its structured result as text."""
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder().raw_decode(text)
        if json.loads(text[end:]) == value:
            return text[:end]
    return text
