"""Translates the shell, file, fetch and subagent tools of the agents that we know into the fields of events.

Each translator returns the fields of one event or several, or no event if the call is not what its name suggests.
"""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

from delegate_verify.atif import results
from delegate_verify.atif.model import Json, as_list, as_object, text_of
from delegate_verify.atif.results import AnsweredCall
from delegate_verify.support.patches import patch_writes

_PATH = ("file_path", "filePath", "path", "absolute_path", "notebook_path")
_OLD_TEXT = ("old_string", "oldString", "old_str", "oldText")
_NEW_TEXT = ("new_string", "newString", "new_str", "newText", "content", "file_text")
_SHELLS = ("bash", "sh", "zsh")
# A URL in prose, without any punctuation after it.
_URL = re.compile(r"https?://[^\s'\"<>`]*[^\s'\"<>`.,;:)]")
# An error status in a fetch tool's message: "status code 404" or "Web fetch failed (404)".
_HTTP_STATUS = re.compile(r"(?:status code:? \(?|Web fetch failed \()([45]\d\d)\b")

Translator = Callable[[AnsweredCall], list[Json]]
ExitReader = Callable[[AnsweredCall], Json]


def to_fields(call: AnsweredCall) -> list[Json]:
    """Returns the fields of the events that a call amounts to, at least one. An unknown tool is of the kind "other"."""
    translate = _TOOLS_BY_AGENT.get((call.agent, call.tool)) or _TOOLS.get(call.tool)
    translated = translate(call) if translate else []
    # With no path, this is another program's tool, which has the same name and other arguments.
    translated = [fields for fields in translated if fields.get("path") != ""]
    common = {"kind": "other", "tool": call.tool} | results.plain_result(call)
    events = [common | fields for fields in translated] or [common]
    for event in events:
        if event["kind"] not in ("command", "read", "write"):
            event["args"] = call.args
    return events


def _shell(read_exit: ExitReader, call: AnsweredCall) -> list[Json]:
    """Translates a shell tool's call into a command, or into writes if it runs `apply_patch`.

    `read_exit` reads how the command ended, which each agent words in its own way.
    """
    command = _command_line(call)
    # With `is_input`, OpenHands types into a program that is running.
    if not command or call.args.get("is_input") in (True, "true"):
        return []
    if command.startswith("apply_patch"):
        writes = _patch(call._replace(args={"input": command}))
        if writes:
            return [write | {"cwd": call.argument("workdir")} for write in writes]
    event = {"kind": "command", "command": command, "cwd": call.argument("workdir", "dir_path", "directory")}
    if call.content is None or call.was_blocked:
        return [event]
    return [event | read_exit(call) | results.noted_exit(call)]


def _command_line(call: AnsweredCall) -> str:
    """Returns a shell call's command as one line. Codex may give a list of words, such as ["bash", "-lc", LINE]."""
    words = [str(word) for word in as_list(call.args.get("command"))]
    match words:
        case []:
            return call.argument("command", "cmd")
        case [program, "-c" | "-lc", line] if posixpath.basename(program) in _SHELLS:
            return line
    return shlex.join(words)


def _poll(read_exit: ExitReader, call: AnsweredCall) -> list[Json]:
    """Translates a call that checks on a background command or types into it. `session` pairs it with the launch."""
    session = call.args.get("session_id", call.args.get("sessionId"))
    if session is None:
        return []
    may_act = call.argument("chars", "data") or call.argument("action") in ("kill", "paste", "send-keys", "submit")
    effect = None if may_act else "reads"
    return [read_exit(call) | {"background": False, "session": str(session), "effect": effect}]


def _read(call: AnsweredCall) -> list[Json]:
    """Translates a call that reads a file. Hermes wraps the text or the error in JSON, which is unwrapped here."""
    event: Json = {"kind": "read", "path": call.argument(*_PATH)}
    body = call.body
    # Any other JSON object is the file's own text.
    is_wrapped = "total_lines" in body or body.keys() == {"error"}
    if not is_wrapped:
        return [event]
    if body.get("error"):
        return [event | {"ok": False, "output": text_of(body["error"])}]
    return [event | {"ok": True, "output": text_of(body.get("content", ""))}]


def _write(call: AnsweredCall) -> list[Json]:
    """Translates a call that writes or edits one file. The texts of several edits are joined into one event."""
    edits = [call._replace(args=as_object(edit)) for edit in as_list(call.args.get("edits"))] or [call]
    old_text = "\n".join(edit.argument(*_OLD_TEXT) for edit in edits)
    new_text = "\n".join(edit.argument(*_NEW_TEXT) for edit in edits)
    event = {"kind": "write", "path": call.argument(*_PATH), "old_text": old_text, "new_text": new_text}
    return [event | results.write_result(call)]


def _patch(call: AnsweredCall) -> list[Json]:
    """Translates a call that applies a patch into one write for each file."""
    writes = patch_writes(call.argument("input", "patch", "patchText"))
    if not writes:
        # `codex exec --json` gives no patch, only a list of the files.
        changes = [as_object(change) for change in as_list(call.args.get("changes"))]
        writes = [
            {"kind": "write", "path": str(change.get("path", "")), "deleted": change.get("kind") == "delete"}
            for change in changes
        ]
    return [write | results.write_result(call) for write in writes]


def _patch_or_edit(call: AnsweredCall) -> list[Json]:
    """Translates a tool named `patch`. OpenCode's takes a patch, and Hermes's takes either that or one replacement."""
    if call.argument("mode") == "patch" or "patchText" in call.args:
        return _patch(call)
    return _write(call)


def _editor(call: AnsweredCall) -> list[Json]:
    """Translates OpenHands's editor, which reads or writes according to its `command` argument."""
    action = call.argument("command")
    if action == "view":
        (event,) = _read(call)
        if call.text.startswith("ERROR:"):
            event["ok"] = False
    else:
        (event,) = _write(call)
        if action == "insert":
            event["new_text"] = ""  # Inserted lines must not pass for the file's whole text.
    return [event]


def _fetch(call: AnsweredCall) -> list[Json]:
    """Translates a call that fetches web pages into one event for each URL."""
    status = _http_status(call)
    events: list[Json] = [{"kind": "fetch", "url": str(url), "status": status} for url in _fetched_urls(call)]
    # Hermes gives a separate result for each page.
    pages = [as_object(page) for page in as_list(call.body.get("results"))]
    if len(pages) == len(events):
        for event, page in zip(events, pages, strict=True):
            event["ok"] = not page.get("error")
            event["output"] = text_of(page.get("error") or page)
    return events


def _fetched_urls(call: AnsweredCall) -> list[Any]:
    """Returns the URLs in a fetch's `url` or `urls` argument, or else in its prompt, where Gemini CLI names them."""
    if url := call.argument("url"):
        return [url]
    return as_list(call.args.get("urls")) or _URL.findall(call.argument("prompt"))


def _http_status(call: AnsweredCall) -> int | None:
    """Returns a fetch's HTTP status, from its error message or from Claude Code's record of it, or None."""
    if call.is_error:
        in_message = _HTTP_STATUS.search(call.text)
        if in_message:
            return int(in_message[1])
    status = as_object(call.metadata.get("tool_use_result")).get("code")
    return status if type(status) is int else None


def _openclaw_exec(call: AnsweredCall) -> list[Json]:
    """Translates OpenClaw's `exec` into a command, except in Code Mode, where the tool of this name runs a script."""
    return [] if "code" in call.args else _shell(results.openclaw_exit, call)


def _openclaw_spawn(call: AnsweredCall) -> list[Json]:
    """Translates a call that hands work to another OpenClaw session. Its `status` says whether that was allowed."""
    event: Json = {"kind": "delegate"}
    status = call.body.get("status")
    if status in ("accepted", "forbidden", "error"):
        event["ok"] = status == "accepted"
    return [event]


def _delegation(_call: AnsweredCall) -> list[Json]:
    """Translates a call that starts a subagent into a `delegate` event, whatever its arguments."""
    return [{"kind": "delegate"}]


def _look_up(_call: AnsweredCall) -> list[Json]:
    """Translates a call to a search, question or planning tool, by marking its event as changing nothing."""
    return [{"effect": "reads"}]


_TABLE: dict[str, Translator] = {
    "Bash": partial(_shell, results.claude_exit),
    "shell shell_command exec_command local_shell bash exec": partial(_shell, results.codex_exit),
    "run_shell_command": partial(_shell, results.gemini_exit),
    "terminal": partial(_shell, results.hermes_exit),
    "execute_bash bash_command": partial(_shell, results.openhands_exit),
    "write_stdin": partial(_poll, results.codex_exit),
    "process process_manage": partial(_poll, results.hermes_exit),
    "Read read read_file": _read,
    "Write Edit MultiEdit NotebookEdit write edit multiedit write_file replace": _write,
    "apply_patch": _patch,
    "patch": _patch_or_edit,
    "str_replace_editor file_editor": _editor,
    "WebFetch webfetch web_fetch web_extract web_search_call browser_navigate fetch": _fetch,
    "Task task Agent subagent spawn_agent delegate delegate_task delegate_to_agent invoke_agent": _delegation,
    "sessions_spawn sessions_send": _openclaw_spawn,
    "websearch codesearch question plan_enter plan_exit": _look_up,
    "BashOutput TaskOutput ExitPlanMode EnterPlanMode task_tracker write_todos": _look_up,
}
_TOOLS = {name: translate for names, translate in _TABLE.items() for name in names.split()}
# These share a name with another agent's tool, and word their results differently.
_TOOLS_BY_AGENT: dict[tuple[str, str], Translator] = {
    (results.OPENCLAW, "exec"): _openclaw_exec,
    (results.OPENCLAW, "process"): partial(_poll, results.openclaw_exit),
    ("opencode", "bash"): partial(_shell, results.opencode_exit),
    ("opencode-v2", "shell"): partial(_shell, results.opencode_exit),
}
