"""Changes to JSON5 text that leave every other character alone. OpenClaw's own writer drops comments."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import json5

# One token of JSON5: white space or a comment (`blank`), a quoted string, a bracket, a colon, a comma, or a bare word.
_TOKEN = re.compile(
    r"""(?P<blank>[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[{}\[\]:,]|[^\s{}\[\]:,/]+""",
    re.DOTALL,
)
_LINE_COMMENT = re.compile(r"[ \t]*//[^\r\n]*")


@dataclass
class _Node:
    """A value, by its place in the text.

    `lead` is where it begins, with its key if it has one. `comma` is the position of the comma that follows it.
    """

    start: int
    end: int
    lead: int
    key: str | None = None
    comma: int | None = None
    members: list[_Node] = field(default_factory=list)


def _parse(text: str) -> _Node:
    """Returns the root node of a text that is known to be valid JSON5."""
    tokens = (token for token in _TOKEN.finditer(text) if not token["blank"])
    return _parse_value(next(tokens), tokens)


def _parse_value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    """Returns the node for the value that begins with the token `first`, and consumes the tokens of its members."""
    node = _Node(first.start(), first.end(), first.start())
    if first[0] not in ("{", "["):
        return node
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            node.members[-1].comma = token.start()
        elif first[0] == "[":
            node.members.append(_parse_value(token, tokens))
        else:
            next(tokens)  # The colon after the key.
            member = _parse_value(next(tokens), tokens)
            member.lead, member.key = token.start(), token[0].strip("\"'")
            node.members.append(member)
    node.end = token.end()
    return node


def _walk(text: str, path: Sequence[str]) -> list[_Node]:
    """Returns the root and the nodes along `path`, as far as it exists. Of two equal keys the last counts."""
    nodes = [_parse(text)]
    for key in path:
        found = [member for member in nodes[-1].members if member.key == key]
        if not found:
            break
        nodes.append(found[-1])
    return nodes


def _indent_at(text: str, position: int) -> str:
    """Returns the indentation of the line that holds this position, so that a new member can be lined up with it."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _insert(text: str, container: _Node, key: str | None, value: Any) -> str:
    """Returns the text with a new member in an object or a list, laid out like the members that are there.

    It goes first, where it cannot come between another member and its comment.
    """
    label = "" if key is None else f"{json.dumps(key)}: "
    position = container.start + 1
    if container.members:
        comma, following, extra_indent = ",", container.members[0].lead, ""
    else:
        comma, following, extra_indent = "", container.end - 1, "  "
    if "\n" not in text[position:following]:
        return f"{text[:position]}{label}{json.dumps(value)}{comma}{text[position:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    line_start = newline + _indent_at(text, following) + extra_indent
    if comment := _LINE_COMMENT.match(text, position):
        position = comment.end()
    body = json.dumps(value, indent=2).replace("\n", line_start)
    return f"{text[:position]}{line_start}{label}{body}{comma}{text[position:]}"


def _delete(text: str, member: _Node) -> str:
    """Returns the text without a member and the comma after it, and without its line if it had one to itself."""
    if member.comma is not None:
        text = text[: member.comma] + text[member.comma + 1 :]
    before, after = text[: member.lead], text[member.end :]
    has_own_line = before.rstrip(" \t").endswith("\n") and after.lstrip(" \t").startswith(("\r", "\n"))
    if has_own_line:
        before = before.rstrip(" \t").removesuffix("\n").removesuffix("\r")
    return before + after


def _remove_member(text: str, container: _Node, member: _Node) -> str:
    """Returns the text without a member of an object or a list, and with no new trailing comma."""
    text = _delete(text, member)
    if member.comma is None and len(container.members) > 1:
        # Plain JSON stays plain JSON, with no trailing comma.
        comma = container.members[-2].comma or 0
        return text[:comma] + text[comma + 1 :]
    return text


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Returns the text with `value` at `path`. Objects along the way are made as needed."""
    nodes = _walk(text, path)
    deepest, missing_keys = nodes[-1], path[len(nodes) - 1 :]
    if missing_keys and text[deepest.start] == "{":
        return _insert(text, deepest, missing_keys[0], _nested(missing_keys[1:], value))
    return text[: deepest.start] + json.dumps(_nested(missing_keys, value)) + text[deepest.end :]


def _nested(keys: Sequence[str], value: Any) -> Any:
    """Returns the value inside an object for each key: `a` and `b` give `{"a": {"b": value}}`."""
    for key in reversed(keys):
        value = {key: value}
    return value


def add_item(text: str, path: Sequence[str], item: str) -> str:
    """Returns the text with an item added to the list at `path`. If no list is there, one is made."""
    nodes = _walk(text, path)
    if len(nodes) > len(path) and text[nodes[-1].start] == "[":
        return _insert(text, nodes[-1], None, item)
    return put(text, path, [item])


def remove_item(text: str, path: Sequence[str], item: str) -> str:
    """Returns the text without any copy of an item in the list at `path`."""
    nodes = _walk(text, path)
    if len(nodes) <= len(path):
        return text
    for member in nodes[-1].members:
        if json5.loads(text[member.start : member.end]) == item:
            return remove_item(_remove_member(text, nodes[-1], member), path, item)
    return text


def remove(text: str, path: Sequence[str]) -> str:
    """Returns the text without the value at `path`, and without each enclosing object that this leaves blank."""
    nodes = _walk(text, path)
    if len(nodes) <= len(path):
        return text
    text = _remove_member(text, nodes[-2], nodes[-1])
    holder = _walk(text, path[:-1])[-1]
    is_empty = not text[holder.start + 1 : holder.end - 1].strip()
    return remove(text, path[:-1]) if is_empty and len(path) > 1 else text
