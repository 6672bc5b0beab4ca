"""Reads how a call ended from each converter's extras and each tool's wording, since ATIF has no field for that.

The functions return fields of an `Event`, and leave out those that the trajectory does not show.
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from delegate_verify.atif.model import Json, as_object, text_of

# How each agent says that a call was refused or invalid: "The user doesn't want to proceed" or "Tool x not found".
_NEVER_RAN = re.compile(
    r"The user doesn't want to proceed|Permission to use \w+ .{0,2000}denied"
    r"|(?:exec command |patch )?rejected by user|\[Tool execution \w+ — \S+ was (?:skipped|not started)"
    r"|The user (?:rejected permission to use|has specified a rule which prevents you from using) this specific tool"
    r"|The \S+ tool was called with invalid arguments|The arguments provided to the tool are invalid"
    r'|Tool \S+ not found$|Validation failed for tool "'
)
# How an editing tool starts to say that it failed: "Error: no such file".
_FAILED = re.compile(r"ERROR:\s|Error: |Error executing tool|apply_patch verification failed|failed$")
_CLAUDE_ERROR = "<tool_use_error>"
# "Exit code 1".
_CLAUDE_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")
# "Command running in background with ID: b1".
_CLAUDE_BACKGROUND = re.compile(r"Command [^\n]{0,100}background(?:ed)?\b[^\n]{0,20}\bID: ")
# The lines before the output, such as "Exit code: 0" and "Wall time: 1.2 seconds", up to "Output:".
_CODEX_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output)[^\n]*\n)+Output:\n?"
)
_CODEX_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_CODEX_SESSION = re.compile(r"Process running with session ID (\d+)")
# "[The command completed with exit code 0.]".
_OPENHANDS_EXIT = re.compile(r"\[(?:The command completed|Command finished) with exit code (-?\d{1,9})\.?\]\s*$")
# The lines after the output, such as "Exit Code: 1", of which only "Process Group PGID: 42" is always there.
_GEMINI_TRAILER = re.compile(
    r"(?:\nExit Code: (?P<code>\S+))?(?:\nSignal: (?P<signal>.+))?(?:\nBackground PIDs: .+)?"
    r"\nProcess Group PGID: .+\s*$"
)
# "(Command exited with code 1)" or "Process exited with code 0.".
_OPENCLAW_EXIT = re.compile(
    r"(?:^|\n+)(?:\(Command exited with code (\d{1,9})\)|Process exited with code (\d{1,9})\.)$"
)
_OPENCLAW_SESSION = re.compile(r"^Command still running \(session ([\w-]+),", re.MULTILINE)
_OPENCLAW_WROTE = ("Successfully wrote ", "Successfully replaced ", "Success. Updated the following files")
# The whole result of a command that printed nothing, and the exit code that it stands for.
_OPENCLAW_SILENT_EXITS = {"(no output)": 0, "Command not executable (permission denied)": 126, "Command not found": 127}
_OPENCODE_EXIT = re.compile(r"^Exited with code (\d{1,9})$")
_NO_OUTPUT = ("(no output)", "(no new output)")
_TRAILER_CHARS = 1_000

OPENCLAW = "openclaw"


class AnsweredCall(NamedTuple):
    """A tool call of a trajectory, with its result."""

    tool: str
    args: Json
    content: str | None
    """None if the trajectory holds no result."""
    extra: Json
    """The converter's notes on the result."""
    agent: str
    """The name of the program that made the call, in lower case."""

    def argument(self, *names: str) -> str:
        """Returns the value of the first of these arguments that is a string, or ""."""
        return next((self.args[name] for name in names if isinstance(self.args.get(name), str)), "")

    @property
    def text(self) -> str:
        """The result as text. Harbor repeats Claude Code's output in the content, so an untouched copy comes first."""
        untouched = as_object(self.metadata.get("raw_tool_result")).get("content")
        if untouched is not None:
            return text_of(untouched)
        return self.content or ""

    @property
    def metadata(self) -> Json:
        """The agent's own record of the result, under whichever key the converter kept it."""
        for key in ("tool_result_metadata", "tool_metadata", "metadata"):
            if self.extra.get(key):
                return as_object(self.extra[key])
        return {}

    @property
    def body(self) -> Json:
        """The result parsed as JSON, for tools that answer with an object. It is empty for any other result."""
        try:
            value, _ = json.JSONDecoder().raw_decode(self.text)
        except (ValueError, RecursionError):
            return {}
        return as_object(value)

    @property
    def is_error(self) -> bool:
        """True if the converter flagged the call as failed, or its result is in the agent's form for errors."""
        flags = (self.extra.get("is_error"), self.extra.get("tool_result_is_error"), self.metadata.get("is_error"))
        if True in flags or self.extra.get("error"):
            return True
        if self.agent == OPENCLAW:
            # What a tool throws is handed to the model as an object that names the tool.
            body = self.body
            return body.get("status") == "error" and body.get("tool") == self.tool
        if self.content is None:
            return False
        return self.content.startswith(_CLAUDE_ERROR) or self.content.endswith("[error] tool reported failure")

    @property
    def was_blocked(self) -> bool:
        """True if the result says that the call was refused or invalid, and so never ran."""
        return _NEVER_RAN.match(self.text) is not None


def plain_result(call: AnsweredCall) -> Json:
    """Returns the `output`, `blocked` and `ok` fields of an event, as far as they can be read for any tool."""
    if call.content is None:
        return {"ok": False} if call.is_error else {}
    fields = {"blocked": call.was_blocked, "output": call.text}
    if call.was_blocked or call.is_error:
        return fields | {"ok": False}
    # Harbor drops OpenClaw's error flag, so there a result with no sign of failure may still be one.
    return fields | {"ok": None if call.agent == OPENCLAW else True}


def write_result(call: AnsweredCall) -> Json:
    """Returns the `ok` field for a write, if its result shows that.

    A write's result is the tool's own words, unlike a read's, so an error in it means that the call failed.
    """
    if call.agent == OPENCLAW and call.text.startswith(_OPENCLAW_WROTE):
        return {"ok": True}
    # Codex reports a failed patch with a non-zero exit code.
    if codex_exit(call).get("exit_code") or _FAILED.match(call.text):
        return {"ok": False}
    body = call.body
    if body.get("error") or body.get("success") is False:
        return {"ok": False}
    return {}


def claude_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for how a command of Claude Code's ended. It names an exit code only if not 0."""
    if call.text.startswith(_CLAUDE_ERROR):
        return {"blocked": True}
    if exit_line := _CLAUDE_EXIT.match(call.text):
        return _exit_fields(int(exit_line[1])) | {"output": call.text[exit_line.end() :]}
    if call.args.get("run_in_background") is True or _CLAUDE_BACKGROUND.match(call.text):
        return {"background": True}
    details = as_object(call.metadata.get("tool_use_result"))
    if "exitCode" in details:
        return _exit_fields(details["exitCode"])
    # It also calls some other codes a success, such as grep's 1, and then notes an interpretation.
    if call.is_error or details.get("interrupted") or details.get("returnCodeInterpretation"):
        return {}
    return _exit_fields(0)


def codex_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for how a command of Codex's ended, from its header, JSON or converter's note."""
    if header := _CODEX_HEADER.match(call.text):
        fields = {"output": call.text[header.end() :]}
        if exit_line := _CODEX_EXIT.search(header[0]):
            return fields | _exit_fields(int(exit_line[1]))
        if session := _CODEX_SESSION.search(header[0]):
            return fields | {"background": True, "session": session[1]}
        return fields
    body = call.body
    exited = _exit_fields(as_object(body.get("metadata")).get("exit_code"))
    if exited and "output" in body:
        return exited | {"output": text_of(body["output"])}
    return noted_exit(call)


def noted_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for the exit code that the converter noted beside the output, if it noted one."""
    return _exit_fields(call.extra.get("exit_code", call.metadata.get("exit_code")))


def openhands_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for the exit code that OpenHands gives at the end of a command's output."""
    exit_line = _OPENHANDS_EXIT.search(call.text[-_TRAILER_CHARS:])
    return _exit_fields(int(exit_line[1])) if exit_line else {}


def gemini_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for how a command of Gemini CLI's ended, and its output without the labelled lines."""
    if call.text.startswith("Command moved to background"):
        return {"background": True}
    trailer = _search_the_end(_GEMINI_TRAILER, call.text)
    if trailer is None:
        return {}
    before_trailer = call.text[: trailer.start()].removesuffix("\nError: (none)")
    output = re.split(r"(?m)^(?:Output|Stdout): ", before_trailer, maxsplit=1)[-1]
    fields = {"output": "" if output == "(empty)" else output}
    if trailer["code"] is None:
        # Later versions leave the exit code out when it is 0.
        return fields if trailer["signal"] else fields | _exit_fields(0)
    if re.fullmatch(r"\d{1,9}", trailer["code"]):
        return fields | _exit_fields(int(trailer["code"]))
    return fields


def hermes_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for how a command of Hermes's ended, from the JSON that its terminal answers with."""
    body = call.body
    is_from_hermes = "exit_code" in body or "output_preview" in body or {"status", "output"} <= body.keys()
    if not is_from_hermes:
        # OpenHands has a tool of the same name, which answers in plain text.
        return openhands_exit(call)
    output = next((body[key] for key in ("output", "output_preview", "error") if body.get(key)), "")
    fields = {"output": text_of(output)}
    if call.tool == "terminal" and body.get("session_id"):
        # The exit code of a background launch is always 0.
        return fields | {"background": True, "session": str(body["session_id"])}
    if exited := _exit_fields(body.get("exit_code")):
        return fields | exited
    if body.get("error") and not body.get("output"):
        return fields | {"blocked": True}
    return fields


def openclaw_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for how a command of OpenClaw's ended.

    No exit code does not mean 0: of a command that was killed or not found, Harbor keeps only what it printed.
    """
    if call.text in _OPENCLAW_SILENT_EXITS:
        code = _OPENCLAW_SILENT_EXITS[call.text]
        return _exit_fields(code) | {"output": call.text if code else ""}
    if running := _OPENCLAW_SESSION.search(call.text[:_TRAILER_CHARS]):
        return {"background": True, "session": running[1]}
    return _exit_in_last_line(_OPENCLAW_EXIT, call.text)


def opencode_exit(call: AnsweredCall) -> Json:
    """Returns the event's fields for how a command of OpenCode's ended.

    Harbor drops the exit code, so it is known only where version 2 prints it, for a command that failed in silence.
    """
    if call.text.startswith("Command moved to the background"):
        return {"background": True}
    return _exit_in_last_line(_OPENCODE_EXIT, call.text)


def _exit_in_last_line(pattern: re.Pattern[str], text: str) -> Json:
    """Returns the event's fields for a result whose last line may give an exit code, which `pattern` captures."""
    fields: Json = {}
    output = text
    if exit_line := _search_the_end(pattern, text):
        code = "".join(exit_line.groups(default=""))  # Only one group has matched.
        fields = _exit_fields(int(code))
        output = text[: exit_line.start()]
    return fields | {"output": "" if output in _NO_OUTPUT else output}


def _search_the_end(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """Searches only the end of a result, where an agent reports the exit code, so that long output is not slow."""
    return pattern.search(text, max(len(text) - _TRAILER_CHARS, 0))


def _exit_fields(code: Any) -> Json:
    """Returns the event's fields for a command that ran to this exit code, or none if `code` is no real exit code.

    Hosts give -1 for a command that did not start or has not ended. `ok` says that it ran, whatever its code.
    """
    if type(code) is not int or code == -1:
        return {}
    return {"exit_code": code, "ok": True}
