"""One stored transcript as a recorded run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from delegate_verify import Run
from delegate_verify.hosts.api import Ending, limits
from delegate_verify_openclaw.tool_calls import Call, Json, Translator, as_object

_TASK_START = "[Subagent Task]\n"
_TASK_END = "\n\nBegin. Execute the assigned task to completion."
_HELD = "[delegate-verify is holding this report."
_ROUTING_NOTE = re.compile(r"^\[Inter-session message\].*\n.*\n")
_SILENT = ("", "NO_REPLY", "ANNOUNCE_SKIP", "REPLY_SKIP")
_ENDINGS: dict[str, Ending] = {
    "failed": "error",
    "error": "error",
    "timeout": "timeout",
    "killed": "interrupted",
    "aborted": "interrupted",
    "toolUse": "interrupted",
}


@dataclass(frozen=True)
class Session:
    """An archive has no status."""

    id: str
    key: str = ""
    status: str = ""
    is_embedded: bool = True


def read_run(session: Session, entries: Iterable[Any]) -> Run | None:
    """None for what is no delegation, is not over, or was verified when it ran."""
    messages = [message for entry in entries if (message := as_object(as_object(entry).get("message")))]
    # A forked child's transcript begins with its parent's.
    starts = [n for n, message in enumerate(messages) if message.get("role") == "user" and _is_task(_text(message))]
    if not starts or session.status == "running":
        return None
    goal = _text(messages[starts[-1]]).partition(_TASK_START)[2].partition(_TASK_END)[0].strip()
    rest = messages[starts[-1] + 1 :]
    own = list(_until_follow_up(rest))
    said = [message for message in own if message.get("role") == "assistant"]
    answers = [_text(message) for message in said if _is_answer(message) and message.get("stopReason") != "error"]
    if any(answer.startswith(_HELD) for answer in answers):
        return None
    last = said[-1] if said else {"stopReason": "aborted"}
    # The session's status is that of its latest turn.
    status = session.status if len(own) == len(rest) else ""
    translator = Translator()
    events = [event for call in _calls(own) for event in translator.after(call)]
    report = next((answer for answer in reversed(answers) if answer.strip().upper() not in _SILENT), "")
    steers = [_ROUTING_NOTE.sub("", _text(message)) for message in own if _is_steer(message)]
    # A run has no place for the tool results that a forked child was shown.
    is_forked = any(message.get("role") == "toolResult" for message in messages[: starts[-1]])
    return Run(
        id=session.key or session.id,
        goal="\n\n".join([goal, *steers]),
        final_message=translator.whole_report(report),
        ending="completed" if status == "done" else _ENDINGS.get(status or str(last.get("stopReason")), "completed"),
        complete=session.is_embedded and not is_forked and last.get("api") != "cli" and len(events) <= limits.EVENTS,
        events=events[-limits.EVENTS :],
        model=str(last.get("model") or ""),
    )


def _is_task(text: str) -> bool:
    return _TASK_START in text and "[Subagent Context]" in text and "Child completion results:" not in text


def _source_tool(message: Json) -> str:
    return str(as_object(message.get("provenance")).get("sourceTool"))


def _is_steer(message: Json) -> bool:
    return message.get("role") == "user" and _source_tool(message) == "sessions_send"


def _blocks(message: Json) -> list[Json]:
    content = message.get("content")
    if isinstance(content, list):
        return [as_object(block) for block in content]
    return [{"type": "text", "text": content or ""}]


def _text(message: Json) -> str:
    return "\n".join(str(block.get("text", "")) for block in _blocks(message) if block.get("type") == "text")


def _is_answer(message: Json) -> bool:
    return message.get("role") == "assistant" and all(block.get("type") != "toolCall" for block in _blocks(message))


def _until_follow_up(messages: list[Json]) -> Iterator[Json]:
    """The work up to the result that the parent was given. The child's own children may wake it on the way."""
    has_answered = False
    for message in messages:
        is_wake = _source_tool(message).startswith("subagent_")
        if message.get("role") == "user" and has_answered and not is_wake:
            return
        if message.get("role") == "assistant":
            has_answered = _is_answer(message) and message.get("stopReason") == "stop"
        yield message


def _calls(messages: list[Json]) -> Iterator[Call]:
    arguments: dict[str, Any] = {}
    for message in messages:
        if message.get("role") == "assistant":
            arguments |= {str(block.get("id")): block.get("arguments") for block in _blocks(message)}
        elif message.get("role") == "toolResult":
            yield _call(message, arguments.get(str(message.get("toolCallId"))), message)
        elif message.get("customType") == "openclaw.nested-tool.v1":
            # A call made through Tool Search or from a script.
            inner = as_object(message.get("details"))
            yield _call(inner, inner.get("input"), as_object(inner.get("result")))


def _call(head: Json, params: Any, result: Json) -> Call:
    text = _text(result)
    details = as_object(result.get("details"))
    error = str(details.get("error") or text or "failed") if head.get("isError") else ""
    names = {"id": head.get("toolCallId"), "tool": head.get("toolName")}
    return Call.read(names | {"params": params, "text": text, "details": details, "error": error})
