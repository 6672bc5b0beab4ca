"""Hermes's tool calls as the core's events. Live hooks and stored history share it."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from delegate_verify.hosts.api import patch_writes

from .browser_scripts import BrowserScript
from .effects import Effect, effect_of
from .pages import outcome_by_title, script_fetches
from .results import read_result
from .scripts import only_computes
from .shapes import Json, as_list, as_object, as_text
from .versions import original_name, skill_operations

_KINDS_WITH_ARGUMENTS = ("other", "fetch", "delegate")


class Live(NamedTuple):
    """What the running Hermes knows about a call, and its stored history does not."""

    skill_folders: Mapping[str, str]
    declared_effect: Effect | None = None


class _Call(NamedTuple):
    args: Json
    result: Json
    """Empty before the call has run."""
    live: Live | None = None

    def argument(self, name: str) -> str:
        return as_text(self.args.get(name))


def to_events(
    tool: str, args: Any, result: Any = None, *, cwd: str = "", blocked: bool = False, live: Live | None = None
) -> list[Json]:
    """At least one event. With no result, they describe a call that has not run or never came back."""
    call = _Call(as_object(args), as_object(result), live)
    effect = effect_of(tool, call.args) or (live.declared_effect if live else None)
    common: Json = {"kind": "other", "tool": tool, "effect": effect}
    if result is not None:
        common |= read_result(tool, result, blocked=blocked)
    events = []
    for details in (_TRANSLATORS[tool](call) if tool in _TRANSLATORS else []) or [{}]:
        event = common | details | {"cwd": posixpath.join(cwd, details["cwd"]) if "cwd" in details else cwd}
        events.append({"args": call.args} | event if event["kind"] in _KINDS_WITH_ARGUMENTS else event)
    return events


class Record:
    """One agent's finished calls, in order. Hermes repeats a background command's end in every later poll."""

    def __init__(self) -> None:
        self._launches: dict[str, Json] = {}
        self._moved_to = ""

    def add(
        self, tool: str, args: Any, result: Any, *, cwd: str = "", blocked: bool = False, live: Live | None = None
    ) -> list[Json]:
        """The first poll with an exit code stands for the command, unless a file was written since its launch."""
        events = to_events(tool, args, result, cwd=cwd or self._moved_to, blocked=blocked, live=live)
        call = _Call(as_object(args), as_object(result))
        if tool == "terminal" and not call.argument("workdir"):
            self._moved_to = as_text(call.result.get("cwd")) or self._moved_to
        if events[0].get("background"):
            self._launches[as_text(call.result.get("session_id"))] = events[0]
        elif events[0]["kind"] == "write" and events[0]["ok"]:
            self._launches.clear()
        elif (
            original_name(tool) == "process"
            and _exit_code(call) is not None
            and (launch := self._launches.pop(call.argument("session_id"), None))
        ):
            return [events[0] | _command(call, launch["command"]) | {"cwd": launch["cwd"], "args": {}, "effect": None}]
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
    if only_computes(call.argument("code"), sees_inner_calls=call.live is not None):
        printed = {"output": call.result["output"]} if as_text(call.result.get("output")) else {}
        return [{"effect": "reads", **printed}]
    return [_script_command(call)]


def _script_command(call: _Call) -> Json:
    return _command(call, f"python3 - <<'HERMES_SCRIPT'\n{call.argument('code')}\nHERMES_SCRIPT")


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
    return patch_writes(call.argument("patch"))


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
    outcome = outcome_by_title(as_text(call.result.get("title")))
    return [{"kind": "fetch", "url": url, **outcome} for url in urls if url]


def _browser_exec(call: _Call) -> list[Json]:
    """The pages that it opened, and then whatever else it may have done, as a click or a script is recorded."""
    script = BrowserScript(call.argument("code"))
    # With a screenshot attached, the usual fields are in a text beside it.
    result = as_object(call.result.get("text_summary")) or call.result
    events = [fetch | {"effect": "reads"} for fetch in script_fetches(script, result)]
    if not script.stays_in_the_browser:
        return [*events, _script_command(call._replace(result=result))]
    printed = {"output": result["output"]} if result.get("success") and as_text(result.get("output")) else {}
    if not script.only_looks:
        return [*events, printed]
    return events or [{"effect": "reads", **printed}]


def _skill_manage(call: _Call) -> list[Json]:
    """A staged change waits for the user's approval, so it has written nothing."""
    events: list[Json] = []
    for operation in skill_operations(call.args):
        step = _Call(operation, {})
        if not (folder := call.live and call.live.skill_folders.get(step.argument("name"))):
            return []
        action = step.argument("action")
        event = {
            "kind": "write",
            "path": posixpath.join(folder, step.argument("file_path") or "SKILL.md"),
            "deleted": action in ("delete", "remove_file"),
            "old_text": step.argument("old_string"),
            "new_text": step.argument("new_string") or step.argument("file_content") or step.argument("content"),
        }
        events.append(event | {"ok": False} if call.result.get("staged") else event)
    return events


_TRANSLATORS: dict[str, Callable[[_Call], list[Json]]] = {
    "terminal": _terminal,
    "execute_code": _execute_code,
    "read_file": _read_file,
    "write_file": _write_file,
    "patch": _patch,
    "web_extract": _web_extract,
    "browser_navigate": _browser_navigate,
    "browser_back": _browser_navigate,
    "browser_exec": _browser_exec,
    "skill_manage": _skill_manage,
    "delegate_task": lambda _call: [{"kind": "delegate"}],
}
