"""Hermes's tool calls as the core's events. Live hooks and stored history share it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .shapes import Json, as_list, as_object, as_text

_PATCH_HEADER = re.compile(r"\*\*\* *(Update|Add|Delete|Move) +File:(.*)")
_NEVER_RAN = ("blocked", "pending_approval")


class _Call(NamedTuple):
    args: Json
    result: Json
    """Empty before the call has run."""

    def argument(self, name: str) -> str:
        return as_text(self.args.get(name))


def to_events(tool: str, args: Any, result: Any = None, *, cwd: str = "", blocked: bool = False) -> list[Json]:
    """At least one event. With no result, they describe a call that has not run or never came back."""
    call = _Call(as_object(args), as_object(result))
    common: Json = {"kind": "other", "tool": tool, "cwd": cwd}
    if result is not None:
        common["blocked"] = blocked or call.result.get("status") in _NEVER_RAN
        common["ok"] = not (common["blocked"] or call.result.get("error") or call.result.get("success") is False)
        common["output"] = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    events = _TRANSLATORS[tool](call) if tool in _TRANSLATORS else []
    return [
        common | event | {"cwd": posixpath.join(cwd, event["cwd"]) if "cwd" in event else cwd}
        for event in events or [{}]
    ]


class Record:
    """One agent's finished calls, in order. Hermes repeats a background command's end in every later poll."""

    def __init__(self) -> None:
        self._launches: dict[str, Json] = {}

    def add(self, tool: str, args: Any, result: Any, *, cwd: str = "", blocked: bool = False) -> list[Json]:
        """The first poll with an exit code stands for the command, unless a file was written since its launch."""
        events = to_events(tool, args, result, cwd=cwd, blocked=blocked)
        if events[0].get("background"):
            self._launches[as_text(as_object(result).get("session_id"))] = events[0]
        elif events[0]["kind"] == "write" and events[0]["ok"]:
            self._launches.clear()
        elif tool == "process":
            poll = _Call(as_object(args), as_object(result))
            if _exit_code(poll) is not None and (launch := self._launches.pop(poll.argument("session_id"), None)):
                return [events[0] | _command(poll, launch["command"]) | {"cwd": launch["cwd"]}]
        return events


def _exit_code(call: _Call) -> int | None:
    code = call.result.get("exit_code")
    # Hermes gives -1 for a command that it could not start.
    return code if isinstance(code, int) and code != -1 else None


def _command(call: _Call, command: str) -> Json:
    output = as_text(call.result.get("output")) or as_text(call.result.get("output_preview"))
    event: Json = {"kind": "command", "command": command, "exit_code": _exit_code(call)}
    if call.result:
        event["output"] = output or as_text(call.result.get("error"))
    if event["exit_code"] is not None:
        # A command that ran may have had effects, whatever its exit code.
        event["ok"] = True
    return event


def _terminal(call: _Call) -> list[Json]:
    event = _command(call, call.argument("command"))
    if workdir := call.argument("workdir"):
        event["cwd"] = workdir
    if call.result.get("error") and event["exit_code"] is None and not call.result.get("output"):
        return [event | {"blocked": True}]
    # The exit code of a background launch is always 0.
    if call.result.get("session_id") if call.result else call.args.get("background") is True:
        event |= {"background": True, "exit_code": None}
    return [event]


def _execute_code(call: _Call) -> list[Json]:
    """A script can write and run whatever a shell line can."""
    return [_command(call, f"python3 - <<'HERMES_SCRIPT'\n{call.argument('code')}\nHERMES_SCRIPT")]


def _read_file(call: _Call) -> list[Json]:
    content = {"output": call.result["content"]} if isinstance(call.result.get("content"), str) else {}
    return [{"kind": "read", "path": call.argument("path"), **content}]


def _write(call: _Call, **texts: str) -> Json:
    """The path stays as the child wrote it, and the directory is the one that Hermes resolved it against."""
    path, resolved = call.argument("path"), as_text(call.result.get("resolved_path"))
    event = {"kind": "write", "path": path, **texts}
    tail = "/" + posixpath.normpath(path)
    if resolved.endswith(tail):
        event["cwd"] = resolved.removesuffix(tail) or "/"
    return event


def _write_file(call: _Call) -> list[Json]:
    return [_write(call, new_text=call.argument("content"))]


def _patch(call: _Call) -> list[Json]:
    if call.argument("mode") != "patch":
        return [_write(call, old_text=call.argument("old_string"), new_text=call.argument("new_string"))]
    sections: list[tuple[str, str, list[str]]] = []
    for line in call.argument("patch").split("\n"):
        if header := _PATCH_HEADER.match(line):
            sections.append((header[1], header[2].strip(), []))
        elif sections:
            sections[-1][2].append(line)
    events: list[Json] = []
    for action, path, lines in sections:
        if action == "Move":
            source, _, path = (part.strip() for part in path.partition("->"))
            events.append({"kind": "write", "path": source, "deleted": True})
        old, new = ("\n".join(line[1:] for line in lines if line[:1] in (sign, " ")) for sign in "-+")
        events.append({"kind": "write", "path": path, "deleted": action == "Delete", "old_text": old, "new_text": new})
    return events


def _web_extract(call: _Call) -> list[Json]:
    pages = [as_object(page) for page in as_list(call.result.get("results"))]
    urls = call.args.get("urls")
    asked = [as_text(url) or as_text(as_object(url).get("url")) for url in as_list(urls) or [urls]]
    if not pages:
        return [{"kind": "fetch", "url": url} for url in asked if url]
    events = []
    for index, page in enumerate(pages):
        outcome = {"ok": not page.get("error"), "output": as_text(page.get("error")) or as_text(page.get("content"))}
        # After a redirect, the child may cite either address.
        names = [asked[index] if len(asked) == len(pages) else "", as_text(page.get("url"))]
        events += [{"kind": "fetch", "url": url, **outcome} for url in dict.fromkeys(names) if url]
    return events


def _browser_navigate(call: _Call) -> list[Json]:
    urls = dict.fromkeys([call.argument("url"), as_text(call.result.get("url"))])
    return [{"kind": "fetch", "url": url} for url in urls if url]


_TRANSLATORS: dict[str, Callable[[_Call], list[Json]]] = {
    "terminal": _terminal,
    "execute_code": _execute_code,
    "read_file": _read_file,
    "write_file": _write_file,
    "patch": _patch,
    "web_extract": _web_extract,
    "browser_navigate": _browser_navigate,
    "delegate_task": lambda _call: [{"kind": "delegate"}],
}
