"""A request to a model, in any provider's shape: chat completions, Anthropic, Responses or Bedrock."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from . import runtime, versions
from .shapes import Json, as_list, as_text, dig

TOOL = "delegate_task"
# Hermes 0.19 shows a plugin's skill in no list.
_SKILL_HINT = "For how to delegate well, load the skill `delegate-verify:delegate-well`."
_AS_ABOVE = {"type": "object", "description": "Added to the top-level `contract`, and shaped like it."}


def wire_names(tool: str) -> tuple[str, ...]:
    """Hermes renames every tool under an Anthropic subscription."""
    return tool, f"mcp_{tool}", f"mcp__{tool}"


def tools_of(request: Json) -> list[Json]:
    offered = as_list(request.get("tools") or dig(request, "toolConfig", "tools"))
    definitions = (dig(tool, "function") or dig(tool, "toolSpec") or tool for tool in offered)
    return [definition for definition in definitions if dig(definition, "name")]


def usable_tools(offered: list[str]) -> list[str]:
    """Returns Hermes's own names for the tools that a request offered, and for those behind its tool search."""
    registered = runtime.registered_tools()
    own_names = {wire: name for name in registered for wire in wire_names(name)} | {name: name for name in registered}
    names = [own_names.get(name, name) for name in offered]
    if any(name in offered for name in wire_names("tool_search")):
        names += filter(runtime.is_found_by_search, registered)
    return names


def schema_of(tool: Json) -> Any:
    return tool.get("parameters") or tool.get("input_schema") or dig(tool, "inputSchema", "json")


def find_tool(request: Json) -> Json | None:
    names = wire_names(TOOL)
    return next((tool for tool in tools_of(request) if tool["name"] in names), None)


def offer_contract(tool: Json) -> None:
    """The same change every time, so that the provider's prompt cache holds."""
    from delegate_verify.hosts.api import ARGUMENT_SCHEMA, PARENT_GUIDE

    call = dig(schema_of(tool), "properties") or {}
    task = dig(call, "tasks", "items", "properties")
    takes_one_task = versions.takes_one_task(call)
    if takes_one_task:
        call["contract"] = deepcopy(ARGUMENT_SCHEMA)
    if isinstance(task, dict):
        task["contract"] = deepcopy(_AS_ABOVE if takes_one_task else ARGUMENT_SCHEMA)
    description = as_text(tool.get("description"))
    if PARENT_GUIDE not in description:
        tool["description"] = f"{description}\n\n{PARENT_GUIDE} {_SKILL_HINT}"


def last_user_text(request: Json) -> str:
    """Empty unless the request ends with a user's message."""
    message = next(reversed(as_list(request.get("messages") or request.get("input"))), None)
    content = dig(message, "content") if dig(message, "role") == "user" else ""
    return as_text(content) or "".join(as_text(dig(part, "text")) for part in as_list(content))


def rewrite_user_text(request: Json, rewrite: Callable[[str], str]) -> bool:
    """Whether anything changed."""
    changed = False
    for message in as_list(request.get("messages") or request.get("input")):
        if dig(message, "role") != "user":
            continue
        places: list[tuple[Any, str]] = [(part, "text") for part in as_list(message.get("content"))]
        for holder, key in places or [(message, "content")]:
            if (text := as_text(dig(holder, key))) and (new := rewrite(text)) != text:
                holder[key], changed = new, True
    return changed
