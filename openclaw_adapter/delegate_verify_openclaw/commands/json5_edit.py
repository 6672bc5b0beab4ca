"""Changes to JSON5 text that leave every other character alone. OpenClaw's own writer drops comments."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import json5

_TOKEN = re.compile(
    r"""(?P<blank>[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[{}\[\]:,]|[^\s{}\[\]:,/]+""",
    re.DOTALL,
)


@dataclass
class _Node:
    """`lead` is where it begins with its key, and `comma` is the position of the comma that follows it."""

    start: int
    end: int
    lead: int
    key: str | None = None
    comma: int | None = None
    members: list[_Node] = field(default_factory=list)


def _parse(text: str) -> _Node:
    """`text` is known to be valid."""
    tokens = (token for token in _TOKEN.finditer(text) if not token["blank"])
    return _value(next(tokens), tokens)


def _value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(first.start(), first.end(), first.start())
    if first[0] not in ("{", "["):
        return node
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            node.members[-1].comma = token.start()
        elif first[0] == "[":
            node.members.append(_value(token, tokens))
        else:
            next(tokens)
            member = _value(next(tokens), tokens)
            member.lead, member.key = token.start(), token[0].strip("\"'")
            node.members.append(member)
    node.end = token.end()
    return node


def _walk(text: str, path: Sequence[str]) -> list[_Node]:
    """The root and the nodes along `path`, as far as it exists. Of two equal keys the last counts."""
    nodes = [_parse(text)]
    for key in path:
        found = [member for member in nodes[-1].members if member.key == key]
        if not found:
            break
        nodes.append(found[-1])
    return nodes


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _insert(text: str, container: _Node, key: str | None, value: Any) -> str:
    """The new member goes first, where it cannot come between another and its comment."""
    label = "" if key is None else f"{json.dumps(key)}: "
    at = container.start + 1
    comma = "," if container.members else ""
    first = container.members[0].lead if container.members else container.end - 1
    if "\n" not in text[at:first]:
        return f"{text[:at]}{label}{json.dumps(value)}{comma}{text[at:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = newline + _indent_at(text, first) + ("" if container.members else "  ")
    if remark := re.compile(r"[ \t]*//[^\r\n]*").match(text, at):
        at = remark.end()
    body = json.dumps(value, indent=2).replace("\n", indent)
    return f"{text[:at]}{indent}{label}{body}{comma}{text[at:]}"


def _delete(text: str, member: _Node) -> str:
    if member.comma is not None:
        text = text[: member.comma] + text[member.comma + 1 :]
    before, after = text[: member.lead], text[member.end :]
    has_own_line = before.rstrip(" \t").endswith("\n") and after.lstrip(" \t").startswith(("\r", "\n"))
    return (before.rstrip(" \t")[:-1].removesuffix("\r") if has_own_line else before) + after


def _remove_member(text: str, container: _Node, member: _Node) -> str:
    text = _delete(text, member)
    if member.comma is None and len(container.members) > 1:
        # Plain JSON stays plain JSON, with no trailing comma.
        comma = container.members[-2].comma or 0
        return text[:comma] + text[comma + 1 :]
    return text


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Objects along the way are made as needed."""
    nodes = _walk(text, path)
    node, missing = nodes[-1], list(path[len(nodes) - 1 :])
    key = missing.pop(0) if missing and text[node.start] == "{" else None
    for name in reversed(missing):
        value = {name: value}
    if key is not None:
        return _insert(text, node, key, value)
    return text[: node.start] + json.dumps(value) + text[node.end :]


def add_item(text: str, path: Sequence[str], item: str) -> str:
    nodes = _walk(text, path)
    if len(nodes) > len(path) and text[nodes[-1].start] == "[":
        return _insert(text, nodes[-1], None, item)
    return put(text, path, [item])


def remove_item(text: str, path: Sequence[str], item: str) -> str:
    nodes = _walk(text, path)
    for member in nodes[-1].members if len(nodes) > len(path) else []:
        if json5.loads(text[member.start : member.end]) == item:
            return remove_item(_remove_member(text, nodes[-1], member), path, item)
    return text


def remove(text: str, path: Sequence[str]) -> str:
    """Objects along the way go too, if nothing is left in them, not even a comment."""
    nodes = _walk(text, path)
    if len(nodes) <= len(path):
        return text
    text = _remove_member(text, nodes[-2], nodes[-1])
    holder = _walk(text, path[:-1])[-1]
    is_empty = not text[holder.start + 1 : holder.end - 1].strip()
    return remove(text, path[:-1]) if is_empty and len(path) > 1 else text
