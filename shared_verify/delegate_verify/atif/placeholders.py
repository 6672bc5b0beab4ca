"""Tells an agent's own words from those that a converter put in, since ATIF requires a message on each step."""

from __future__ import annotations

import re

from delegate_verify.atif.model import MEDIA, AtifStep

# Such as "(no assistant text)" and "[tool call: bash]". One word in brackets, or a list, may be a real answer.
_BRACKETED_REMARK = re.compile(r"[(\[][a-z]+(?: [A-Za-z]+){1,7}(?:: [\w, -]{1,200})?[)\]]")
# Harbor's converters for Devin and Copilot use no brackets.
_BARE_LABELS = ("Tool call", "Tool result")
_ERROR_LABELS = ("(error) ", "[error] ")


def without_placeholder(step: AtifStep) -> AtifStep:
    """Returns the step, with an empty message if the converter wrote it."""
    return step.model_copy(update={"message": ""}) if _is_a_placeholder(step) else step


def is_a_model_error(step: AtifStep) -> bool:
    """True if the step holds the provider's error in place of a reply."""
    return step.message.startswith(_ERROR_LABELS)


def _is_a_placeholder(step: AtifStep) -> bool:
    """True if the step's message is a converter's filler, such as "(no assistant text)", and not the agent's."""
    if step.message == MEDIA:
        return False
    if step.message in _BARE_LABELS or _BRACKETED_REMARK.fullmatch(step.message):
        return True
    # A tool's result that was made a step, because its call was not found.
    if "source_call_id" in step.extra and not step.tool_calls:
        return True
    # Such as "Executed bash" and "bash requested".
    words = step.message.split(maxsplit=2)
    return len(words) == 2 and any(call.function_name in words for call in step.tool_calls)
