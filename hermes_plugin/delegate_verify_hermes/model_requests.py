"""Reads and changes a request to a model, in any provider's shape: chat completions, Anthropic, Responses, Bedrock."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from delegate_verify.hosts import api

from . import runtime, versions
from .shapes import Json, as_list, as_text, dig, first_of

DELEGATE_TOOL = "delegate_task"
# Hermes 0.19 shows a plugin's skill in no list.
_SKILL_HINT = "For how to delegate well, load the skill `delegate-verify:delegate-well`."
_AS_ABOVE = {"type": "object", "description": "Added to the top-level `contract`, and shaped like it."}


def wire_names(tool: str) -> tuple[str, ...]:
    """Returns the names that a tool may have in a request. Hermes adds a prefix under an Anthropic subscription."""
    return tool, f"mcp_{tool}", f"mcp__{tool}"


def tools_of(request: Json) -> list[Json]:
    """Returns the definition of each tool that the request offers, taken out of the provider's wrapper."""
    offered = as_list(request.get("tools") or dig(request, "toolConfig", "tools"))
    definitions = (first_of(tool, "function", "toolSpec") or tool for tool in offered)
    return [definition for definition in definitions if dig(definition, "name")]


def usable_tools(offered: list[str]) -> list[str]:
    """Returns the tools that a child may inherit, for drafting its contract: those offered or behind tool search."""
    registered = runtime.registered_tools()
    own_names = {wire_name: name for name in registered for wire_name in wire_names(name)}
    # A tool's real name wins over another tool's prefixed one.
    own_names |= {name: name for name in registered}
    names = [own_names.get(name, name) for name in offered]
    if any(name in offered for name in wire_names("tool_search")):
        names += filter(runtime.is_found_by_search, registered)
    return names


def schema_of(tool: Json) -> Any:
    """Returns the JSON Schema of a tool's arguments, from wherever the provider keeps it."""
    return first_of(tool, "parameters", "input_schema") or dig(tool, "inputSchema", "json")


def find_delegate_tool(request: Json) -> Json | None:
    """Returns the definition of `delegate_task` in the request, or None if this agent cannot delegate."""
    names = wire_names(DELEGATE_TOOL)
    return next((tool for tool in tools_of(request) if tool["name"] in names), None)


def offer_contract(tool: Json) -> None:
    """Adds the `contract` argument and its guide to the definition of `delegate_task`, in place.

    The change is the same every time, so that the provider's prompt cache holds.
    """
    call_arguments = dig(schema_of(tool), "properties") or {}
    task_arguments = dig(call_arguments, "tasks", "items", "properties")
    takes_one_task = versions.takes_one_task(call_arguments)
    if takes_one_task:
        call_arguments["contract"] = deepcopy(api.ARGUMENT_SCHEMA)
    if isinstance(task_arguments, dict):
        task_arguments["contract"] = deepcopy(_AS_ABOVE if takes_one_task else api.ARGUMENT_SCHEMA)
    description = as_text(tool.get("description"))
    if api.PARENT_GUIDE not in description:
        tool["description"] = f"{description}\n\n{api.PARENT_GUIDE} {_SKILL_HINT}"


def _messages_of(request: Json) -> list[Any]:
    """Returns the request's list of messages, which the Responses API calls `input`."""
    return as_list(first_of(request, "messages", "input"))


def last_user_text(request: Json) -> str:
    """Returns the request's last message if it is in the user's role, where Hermes's own prompts are, or else ""."""
    messages = _messages_of(request)
    if not messages or dig(messages[-1], "role") != "user":
        return ""
    return "".join(holder[key] for holder, key in _text_fields(messages[-1]))


def rewrite_user_text(request: Json, rewrite: Callable[[str], str]) -> bool:
    """Applies `rewrite` in place to the text of every message in the user's role. Returns True if any changed."""
    is_changed = False
    for message in _messages_of(request):
        if dig(message, "role") != "user":
            continue
        for holder, key in _text_fields(message):
            new_text = rewrite(holder[key])
            if new_text != holder[key]:
                holder[key] = new_text
                is_changed = True
    return is_changed


def _text_fields(message: Json) -> Iterator[tuple[Json, str]]:
    """Yields the mapping and the key of each piece of text in a message, whose content is a text or a list of parts."""
    content = message.get("content")
    if isinstance(content, str):
        yield message, "content"
    for part in as_list(content):
        if isinstance(dig(part, "text"), str):
            yield part, "text"
