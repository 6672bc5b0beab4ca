"""How a call ended. ATIF has no field for that, so it is read from each converter's extras and each tool's wording."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from delegate_verify.atif.model import Json, as_object, text_of

_NEVER_RAN = re.compile(
    r"The user doesn't want to proceed|Permission to use \w+ .{0,2000}denied"
    r"|(?:exec command |patch )?rejected by user|\[Tool execution \w+ — \S+ was (?:skipped|not started)"
    r"|The user (?:rejected permission to use|has specified a rule which prevents you from using) this specific tool"
    r"|The \S+ tool was called with invalid arguments|The arguments provided to the tool are invalid"
    r'|Tool \S+ not found$|Validation failed for tool "'
)
_FAILED = re.compile(r"ERROR:\s|Error: |Error executing tool|apply_patch verification failed|failed$")
_CLAUDE_ERROR = "<tool_use_error>"
_CLAUDE_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")
_CLAUDE_BACKGROUND = re.compile(r"Command [^\n]{0,100}background(?:ed)?\b[^\n]{0,20}\bID: ")
_CODEX_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output)[^\n]*\n)+Output:\n?"
)
_CODEX_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_CODEX_SESSION = re.compile(r"Process running with session ID (\d+)")
_OPENHANDS_EXIT = re.compile(r"\[(?:The command completed|Command finished) with exit code (-?\d{1,9})\.?\]\s*$")
_GEMINI_TRAILER = re.compile(
    r"(?:\nExit Code: (?P<code>\S+))?(?:\nSignal: (?P<signal>.+))?(?:\nBackground PIDs: .+)?"
    r"\nProcess Group PGID: .+\s*$"
)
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
    tool: str
    args: Json
    content: str | None
    """None if the trajectory holds no result."""
    extra: Json
    """The converter's notes on the result."""
    agent: str
    """The name of the program that made the call, in lower case."""

    def argument(self, *names: str) -> str:
        """Returns the first of these arguments that is a string."""
        return next((self.args[name] for name in names if isinstance(self.args.get(name), str)), "")

    @property
    def text(self) -> str:
        """Harbor's converter repeats Claude Code's output in the content, so its untouched copy is preferred."""
        raw = as_object(self.metadata.get("raw_tool_result")).get("content")
        return (self.content or "") if raw is None else text_of(raw)

    @property
    def metadata(self) -> Json:
        extra = self.extra
        return as_object(extra.get("tool_result_metadata") or extra.get("tool_metadata") or extra.get("metadata"))

    @property
    def body(self) -> Json:
        """The JSON object that the result starts with, if any."""
        try:
            return as_object(json.JSONDecoder().raw_decode(self.text)[0])
        except (ValueError, RecursionError):
            return {}

    @property
    def is_error(self) -> bool:
        flags = (self.extra.get("is_error"), self.extra.get("tool_result_is_error"), self.metadata.get("is_error"))
        if True in flags or self.extra.get("error"):
            return True
        if self.agent == OPENCLAW:
            # What a tool throws is handed to the model as an object that names the tool.
            body = self.body
            return body.get("status") == "error" and body.get("tool") == self.tool
        content = self.content or ""
        return content.startswith(_CLAUDE_ERROR) or content.endswith("[error] tool reported failure")


def plain_result(call: AnsweredCall) -> Json:
    """Returns the event's fields for any tool's result."""
    if call.content is None:
        return {"ok": False} if call.is_error else {}
    blocked = bool(_NEVER_RAN.match(call.text))
    fields = {"blocked": blocked, "output": call.text}
    if blocked or call.is_error:
        return fields | {"ok": False}
    # Harbor drops OpenClaw's error flag, so there a result with no sign of failure may still be one.
    return fields | {"ok": None if call.agent == OPENCLAW else True}


def write_result(call: AnsweredCall) -> Json:
    """A write's result is the tool's own words, unlike a read's, so an error in it is a failure."""
    if call.agent == OPENCLAW and call.text.startswith(_OPENCLAW_WROTE):
        return {"ok": True}
    body, code = call.body, codex_exit(call).get("exit_code")
    return (
        {"ok": False} if code or _FAILED.match(call.text) or body.get("error") or body.get("success") is False else {}
    )


def claude_exit(call: AnsweredCall) -> Json:
    """Claude Code names the exit code only when it is not 0."""
    details = as_object(call.metadata.get("tool_use_result"))
    if call.text.startswith(_CLAUDE_ERROR):
        return {"blocked": True}
    if found := _CLAUDE_EXIT.match(call.text):
        return _exited(int(found[1])) | {"output": call.text[found.end() :]}
    if call.args.get("run_in_background") is True or _CLAUDE_BACKGROUND.match(call.text):
        return {"background": True}
    # It also calls some other codes a success, such as grep's 1.
    is_unknown = call.is_error or details.get("interrupted") or details.get("returnCodeInterpretation")
    return _exited(details.get("exitCode", None if is_unknown else 0))


def codex_exit(call: AnsweredCall) -> Json:
    if header := _CODEX_HEADER.match(call.text):
        code, session = _CODEX_EXIT.search(header[0]), _CODEX_SESSION.search(header[0])
        running = {"background": True, "session": session[1]} if session and not code else {}
        return {"output": call.text[header.end() :]} | _exited(int(code[1]) if code else None) | running
    body = call.body
    if "output" in body and (exited := _exited(as_object(body.get("metadata")).get("exit_code"))):
        return exited | {"output": text_of(body["output"])}
    return noted_exit(call)


def noted_exit(call: AnsweredCall) -> Json:
    """Returns the exit code that the converter noted beside the output, if any."""
    return _exited(call.extra.get("exit_code", call.metadata.get("exit_code")))


def openhands_exit(call: AnsweredCall) -> Json:
    found = _OPENHANDS_EXIT.search(call.text[-_TRAILER_CHARS:])
    return _exited(int(found[1]) if found else None)


def gemini_exit(call: AnsweredCall) -> Json:
    """Later versions leave the exit code out when it is 0."""
    if call.text.startswith("Command moved to background"):
        return {"background": True}
    if not (found := _GEMINI_TRAILER.search(call.text, max(len(call.text) - _TRAILER_CHARS, 0))):
        return {}
    code = found["code"] or ("" if found["signal"] else "0")
    body = call.text[: found.start()].removesuffix("\nError: (none)")
    output = re.split(r"(?m)^(?:Output|Stdout): ", body, maxsplit=1)[-1]
    exited = _exited(int(code) if re.fullmatch(r"\d{1,9}", code) else None)
    return exited | {"output": "" if output == "(empty)" else output}


def hermes_exit(call: AnsweredCall) -> Json:
    """OpenHands has a tool of the same name, which answers in plain text."""
    body = call.body
    if not body.keys() & {"exit_code", "output_preview"} and not {"status", "output"} <= body.keys():
        return openhands_exit(call)
    output = {"output": text_of(body.get("output") or body.get("output_preview") or body.get("error") or "")}
    if call.tool == "terminal" and body.get("session_id"):
        # The exit code of a background launch is always 0.
        return output | {"background": True, "session": str(body["session_id"])}
    exited = _exited(body.get("exit_code"))
    return output | exited | ({"blocked": True} if body.get("error") and not (exited or body.get("output")) else {})


def openclaw_exit(call: AnsweredCall) -> Json:
    """No exit code does not mean 0: of a command that was killed or not found, Harbor keeps only what it printed."""
    if call.text in _OPENCLAW_SILENT_EXITS:
        code = _OPENCLAW_SILENT_EXITS[call.text]
        return _exited(code) | {"output": call.text if code else ""}
    if running := _OPENCLAW_SESSION.search(call.text[:_TRAILER_CHARS]):
        return {"background": True, "session": running[1]}
    return _exit_in_last_line(_OPENCLAW_EXIT, call.text)


def opencode_exit(call: AnsweredCall) -> Json:
    """Harbor drops the metadata that holds the exit code. Version 2 words it if a command failed in silence."""
    if call.text.startswith("Command moved to the background"):
        return {"background": True}
    return _exit_in_last_line(_OPENCODE_EXIT, call.text)


def _exit_in_last_line(pattern: re.Pattern[str], text: str) -> Json:
    found = pattern.search(text, max(len(text) - _TRAILER_CHARS, 0))
    output = text[: found.start()] if found else text
    exited = _exited(int("".join(found.groups("")))) if found else {}
    return exited | {"output": "" if output in _NO_OUTPUT else output}


def _exited(code: Any) -> Json:
    """Hosts give -1 for a command that did not start or has not ended. One that ran took effect, whatever its code."""
    return {"exit_code": code, "ok": True} if type(code) is int and code != -1 else {}
