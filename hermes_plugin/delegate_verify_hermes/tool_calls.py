"""Translates Hermes's tool calls into the core's events, for live hooks and stored history alike."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from delegate_verify.hosts import api

from .browser_scripts import BrowserScript
from .effects import Effect, effect_of
from .pages import outcome_by_title, script_fetches
from .results import read_result
from .scripts import only_computes
from .shapes import Json, as_list, as_object, as_text, first_text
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
        """Returns one of the tool call's arguments, or an empty text if it is missing or not a text."""
        return as_text(self.args.get(name))


def to_events(
    tool: str, args: Any, result: Any = None, *, cwd: str = "", blocked: bool = False, live: Live | None = None
) -> list[Json]:
    """Returns the core's events for one tool call, at least one. With no result, it has not run or never came back."""
    call = _Call(as_object(args), as_object(result), live)
    effect = effect_of(tool, call.args)
    if effect is None and live:
        effect = live.declared_effect
    common: Json = {"kind": "other", "tool": tool, "effect": effect}
    if result is not None:
        common |= read_result(tool, result, blocked=blocked)
    translated = _TRANSLATORS[tool](call) if tool in _TRANSLATORS else []
    events = []
    for details in translated or [{}]:
        event = common | details
        event["cwd"] = posixpath.join(cwd, details["cwd"]) if "cwd" in details else cwd
        if event["kind"] in _KINDS_WITH_ARGUMENTS:
            event["args"] = call.args
        events.append(event)
    return events


class Record:
    """Translates one agent's finished calls in order, since a call's meaning can depend on those before it."""

    def __init__(self) -> None:
        self._launches: dict[str, Json] = {}
        """The event of each background command whose end has not been seen, by Hermes's id for the process."""
        self._shell_directory = ""

    def add(
        self, tool: str, args: Any, result: Any, *, cwd: str = "", blocked: bool = False, live: Live | None = None
    ) -> list[Json]:
        """Returns the events for the agent's next finished call.

        The first poll that shows a background command's exit code is recorded as that command, unless a file was
        written since its launch, which makes its result stale.
        """
        events = to_events(tool, args, result, cwd=cwd or self._shell_directory, blocked=blocked, live=live)
        call, first = _Call(as_object(args), as_object(result)), events[0]
        if tool == "terminal" and not call.argument("workdir"):
            self._shell_directory = as_text(call.result.get("cwd")) or self._shell_directory
        if first.get("background"):
            self._launches[as_text(call.result.get("session_id"))] = first
        elif first["kind"] == "write" and first["ok"]:
            self._launches.clear()
        elif original_name(tool) == "process" and _exit_code(call) is not None:
            launch = self._launches.pop(call.argument("session_id"), None)
            if launch:
                return [first | _command(call, launch["command"]) | {"cwd": launch["cwd"], "args": {}, "effect": None}]
        return events


def _exit_code(call: _Call) -> int | None:
    """Returns the exit code in a result. None if it has none, or Hermes's -1 for a command that could not start."""
    code = call.result.get("exit_code")
    return code if isinstance(code, int) and code != -1 else None


def _command(call: _Call, command: str) -> Json:
    """Returns the fields of a command event, with the exit code and the output from this call's result."""
    event: Json = {"kind": "command", "command": command, "exit_code": _exit_code(call)}
    if call.result:
        event["output"] = first_text(call.result, "output", "output_preview", "error")
    if event["exit_code"] is not None:
        # A command that ran may have had effects, whatever its exit code.
        event["ok"] = True
    return event


def _terminal(call: _Call) -> list[Json]:
    """Translates a `terminal` call into a command, marked if Hermes refused it or launched it in the background."""
    event = _command(call, call.argument("command"))
    if workdir := call.argument("workdir"):
        event["cwd"] = workdir
    shows_no_run = event["exit_code"] is None and not call.result.get("output")
    if shows_no_run and call.result.get("error"):
        return [event | {"blocked": True}]
    is_background = call.result.get("session_id") if call.result else call.args.get("background") is True
    if is_background:
        # The exit code of a background launch is always 0.
        event |= {"background": True, "exit_code": None}
    return [event]


def _execute_code(call: _Call) -> list[Json]:
    """Translates an `execute_code` call: a look-up if the script only computes, and otherwise a command."""
    if only_computes(call.argument("code"), sees_inner_calls=call.live is not None):
        return [{"effect": "reads", **_printed(call.result)}]
    return [_script_command(call)]


def _printed(result: Json) -> Json:
    """Returns what a script printed as an event's `output` field, or no field if it printed nothing."""
    return {"output": result["output"]} if as_text(result.get("output")) else {}


def _script_command(call: _Call) -> Json:
    """Returns a Python script as the shell command that would run it, since it can do whatever a shell line can."""
    return _command(call, f"python3 - <<'HERMES_SCRIPT'\n{call.argument('code')}\nHERMES_SCRIPT")


def _read_file(call: _Call) -> list[Json]:
    """Translates a `read_file` call into a read, whose output is the file's content without Hermes's wrapper."""
    event = {"kind": "read", "path": call.argument("path")}
    if isinstance(call.result.get("content"), str):
        event["output"] = call.result["content"]
    return [event]


def _write(call: _Call, **texts: str) -> Json:
    """Returns the event that records a file write, with the agent's path and the folder that Hermes resolved it in."""
    path, resolved = call.argument("path"), as_text(call.result.get("resolved_path"))
    event = {"kind": "write", "path": path, **texts}
    tail = "/" + posixpath.normpath(path)
    if resolved.endswith(tail):
        event["cwd"] = resolved.removesuffix(tail) or "/"
    return event


def _write_file(call: _Call) -> list[Json]:
    """Translates a `write_file` call into a write event. It writes nothing itself."""
    return [_write(call, new_text=call.argument("content"))]


def _patch(call: _Call) -> list[Json]:
    """Translates a `patch` call into writes: one for a replacement, or one for each file of a patch text."""
    if call.argument("mode") == "patch":
        return api.patch_writes(call.argument("patch"))
    return [_write(call, old_text=call.argument("old_string"), new_text=call.argument("new_string"))]


def _fetches(urls: list[str], outcome: Json) -> list[Json]:
    """Returns a fetch event for each distinct URL, fetching nothing. After a redirect the agent may cite either."""
    return [{"kind": "fetch", "url": url, **outcome} for url in dict.fromkeys(urls) if url]


def _web_extract(call: _Call) -> list[Json]:
    """Translates a `web_extract` call into a fetch for each page, with that page's own content or error."""
    urls = call.args.get("urls")
    items = urls if isinstance(urls, list) else [urls]
    asked = [as_text(item) or as_text(as_object(item).get("url")) for item in items]
    pages = [as_object(page) for page in as_list(call.result.get("results"))]
    if not pages:
        return [{"kind": "fetch", "url": url} for url in asked if url]
    events = []
    for index, page in enumerate(pages):
        # With fewer pages than addresses, there is no telling which address led to which page.
        url = asked[index] if len(asked) == len(pages) else ""
        outcome = {"ok": not page.get("error"), "output": first_text(page, "error", "content")}
        events += _fetches([url, as_text(page.get("url"))], outcome)
    return events


def _browser_navigate(call: _Call) -> list[Json]:
    """Translates a browser's move to a page into fetches, which have failed if the page's title is an HTTP error."""
    outcome = outcome_by_title(as_text(call.result.get("title")))
    return _fetches([call.argument("url"), as_text(call.result.get("url"))], outcome)


def _browser_exec(call: _Call) -> list[Json]:
    """Translates a browser script into a fetch for each page, then one event for whatever else it may have done.

    That last event is a command if the script can reach outside the browser, and a plain call if it clicks or types.
    """
    script = BrowserScript(call.argument("code"))
    # With a screenshot attached, the usual fields are in a text beside it.
    result = as_object(call.result.get("text_summary")) or call.result
    fetches = [fetch | {"effect": "reads"} for fetch in script_fetches(script, result)]
    if not script.stays_in_the_browser:
        return [*fetches, _script_command(call._replace(result=result))]
    printed = _printed(result) if result.get("success") else {}
    if not script.only_looks:
        return [*fetches, printed]
    return fetches or [{"effect": "reads", **printed}]


def _skill_manage(call: _Call) -> list[Json]:
    """Translates a `skill_manage` call into a write for each operation, or none if a skill's folder is not known."""
    folders = call.live.skill_folders if call.live else {}
    events: list[Json] = []
    for operation in skill_operations(call.args):
        folder = folders.get(as_text(operation.get("name")))
        if not folder:
            return []
        event: Json = {
            "kind": "write",
            "path": posixpath.join(folder, as_text(operation.get("file_path")) or "SKILL.md"),
            "deleted": operation.get("action") in ("delete", "remove_file"),
            "old_text": as_text(operation.get("old_string")),
            "new_text": first_text(operation, "new_string", "file_content", "content"),
        }
        if call.result.get("staged"):
            # A staged change waits for the user's approval, so it has written nothing.
            event["ok"] = False
        events.append(event)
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
