"""The shell, file, fetch and subagent tools of the agents that we know, as the fields of events."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from functools import partial

from delegate_verify.atif import results
from delegate_verify.atif.model import Json, as_list, as_object, text_of
from delegate_verify.atif.results import AnsweredCall
from delegate_verify.support.patches import patch_writes

_PATH = ("file_path", "filePath", "path", "absolute_path", "notebook_path")
_OLD_TEXT = ("old_string", "oldString", "old_str", "oldText")
_NEW_TEXT = ("new_string", "newString", "new_str", "newText", "content", "file_text")
_SHELLS = ("bash", "sh", "zsh")
_URL = re.compile(r"https?://[^\s'\"<>`]*[^\s'\"<>`.,;:)]")
_HTTP_STATUS = re.compile(r"(?:status code:? \(?|Web fetch failed \()([45]\d\d)\b")


def to_fields(call: AnsweredCall) -> list[Json]:
    """Returns the fields of at least one event. A tool that is not in the table keeps its arguments."""
    translate = _TOOLS_BY_AGENT.get((call.agent, call.tool)) or _TOOLS.get(call.tool)
    described = translate(call) if translate else []
    # Another program's tool may have the same name and other arguments.
    described = [fields for fields in described if fields.get("path") != ""]
    common = {"kind": "other", "tool": call.tool} | results.plain_result(call)
    events = [common | fields for fields in described or [{}]]
    return [one if one["kind"] in ("command", "read", "write") else one | {"args": call.args} for one in events]


def _shell(read_exit: Callable[[AnsweredCall], Json], call: AnsweredCall) -> list[Json]:
    command = _command_line(call)
    # With `is_input`, OpenHands types into a program that is running.
    if not command or call.args.get("is_input") in (True, "true"):
        return []
    if command.startswith("apply_patch") and (writes := _patch(call._replace(args={"input": command}))):
        return [write | {"cwd": call.argument("workdir")} for write in writes]
    event = {"kind": "command", "command": command, "cwd": call.argument("workdir", "dir_path", "directory")}
    has_run = call.content is not None and not results.plain_result(call)["blocked"]
    return [event | read_exit(call) | results.noted_exit(call) if has_run else event]


def _command_line(call: AnsweredCall) -> str:
    """Codex may give a list of words, which mostly hands one line to a shell."""
    words = [str(word) for word in as_list(call.args.get("command"))]
    if len(words) == 3 and words[0].rpartition("/")[2] in _SHELLS and words[1] in ("-c", "-lc"):
        return words[2]
    return shlex.join(words) or call.argument("command", "cmd")


def _poll(read_exit: Callable[[AnsweredCall], Json], call: AnsweredCall) -> list[Json]:
    """A look at a background command. `session` pairs it with its launch."""
    session = call.args.get("session_id", call.args.get("sessionId"))
    if session is None:
        return []
    may_act = call.argument("chars", "data") or call.argument("action") in ("kill", "paste", "send-keys", "submit")
    fields = read_exit(call) | {"background": False, "session": str(session)}
    return [fields | {"effect": None if may_act else "reads"}]


def _read(call: AnsweredCall) -> list[Json]:
    event, body = {"kind": "read", "path": call.argument(*_PATH)}, call.body
    # Hermes wraps a file in JSON, which a file's own JSON must not be taken for.
    if "total_lines" in body or body.keys() == {"error"}:
        return [event | {"ok": not body.get("error"), "output": text_of(body.get("error") or body.get("content", ""))}]
    return [event]


def _write(call: AnsweredCall) -> list[Json]:
    edits = [call._replace(args=as_object(edit)) for edit in as_list(call.args.get("edits"))] or [call]
    old = "\n".join(edit.argument(*_OLD_TEXT) for edit in edits)
    new = "\n".join(edit.argument(*_NEW_TEXT) for edit in edits)
    event = {"kind": "write", "path": call.argument(*_PATH), "old_text": old, "new_text": new}
    return [event | results.write_result(call)]


def _patch(call: AnsweredCall) -> list[Json]:
    """`codex exec --json` gives no patch, only a list of the files."""
    changes = [as_object(change) for change in as_list(call.args.get("changes"))]
    writes = patch_writes(call.argument("input", "patch", "patchText")) or [
        {"kind": "write", "path": str(change.get("path", "")), "deleted": change.get("kind") == "delete"}
        for change in changes
    ]
    return [write | results.write_result(call) for write in writes]


def _patch_or_edit(call: AnsweredCall) -> list[Json]:
    """Hermes's `patch` also replaces one string, and OpenCode's only takes a patch."""
    return _patch(call) if call.argument("mode") == "patch" or "patchText" in call.args else _write(call)


def _editor(call: AnsweredCall) -> list[Json]:
    """OpenHands reads and writes with one tool."""
    action = call.argument("command")
    if action == "view":
        return [event | ({"ok": False} if call.text.startswith("ERROR:") else {}) for event in _read(call)]
    # Inserted lines are not the file's whole text.
    return [event | ({"new_text": ""} if action == "insert" else {}) for event in _write(call)]


def _fetch(call: AnsweredCall) -> list[Json]:
    """Gemini CLI names the addresses in a prompt, and Hermes answers for each page of several."""
    urls = as_list(call.args.get("urls")) or _URL.findall(call.argument("prompt"))
    urls = [call.argument("url")] if call.argument("url") else urls
    refusal = _HTTP_STATUS.search(call.text) if call.is_error else None
    status = int(refusal[1]) if refusal else as_object(call.metadata.get("tool_use_result")).get("code")
    events = [{"kind": "fetch", "url": str(url), "status": status if type(status) is int else None} for url in urls]
    pages = [as_object(page) for page in as_list(call.body.get("results"))]
    if len(pages) != len(events):
        return events
    outcomes = ({"ok": not page.get("error"), "output": text_of(page.get("error") or page)} for page in pages)
    return [event | outcome for event, outcome in zip(events, outcomes, strict=True)]


def _openclaw_exec(call: AnsweredCall) -> list[Json]:
    """In Code Mode, the tool of this name runs a script."""
    return [] if "code" in call.args else _shell(results.openclaw_exit, call)


def _openclaw_spawn(call: AnsweredCall) -> list[Json]:
    outcomes = {"accepted": True, "forbidden": False, "error": False}
    status = str(call.body.get("status"))
    return [{"kind": "delegate"} | ({"ok": outcomes[status]} if status in outcomes else {})]


def _as(**fields: str) -> Callable[[AnsweredCall], list[Json]]:
    return lambda _call: [dict(fields)]


_TABLE: dict[str, Callable[[AnsweredCall], list[Json]]] = {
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
    "Task task Agent subagent spawn_agent delegate delegate_task delegate_to_agent invoke_agent": _as(kind="delegate"),
    "sessions_spawn sessions_send": _openclaw_spawn,
    "websearch codesearch question plan_enter plan_exit": _as(effect="reads"),
    "BashOutput TaskOutput ExitPlanMode EnterPlanMode task_tracker write_todos": _as(effect="reads"),
}
_TOOLS = {name: translate for names, translate in _TABLE.items() for name in names.split()}
# These share a name with another agent's tool, and word their results differently.
_TOOLS_BY_AGENT: dict[tuple[str, str], Callable[[AnsweredCall], list[Json]]] = {
    (results.OPENCLAW, "exec"): _openclaw_exec,
    (results.OPENCLAW, "process"): partial(_poll, results.openclaw_exit),
    ("opencode", "bash"): partial(_shell, results.opencode_exit),
    ("opencode-v2", "shell"): partial(_shell, results.opencode_exit),
}
