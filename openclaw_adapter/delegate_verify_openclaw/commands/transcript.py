"""Turns a child's stored transcript into a recorded run."""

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
_STUB_OPENING = "[delegate-verify is holding this report."
# The two lines that OpenClaw puts before a message from another session.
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
    """What OpenClaw stores about a session beside its transcript. An archived session has no status."""

    id: str
    key: str = ""
    status: str = ""
    is_embedded: bool = True


def read_run(session: Session, entries: Iterable[Any]) -> Run | None:
    """Returns a child's stored transcript, up to its first result, as a recorded run that `audit` can verify.

    Returns None if the session is no delegation, is still running, or was verified when it ran.
    """
    messages = _messages_in(entries)
    task_index = _index_of_task(messages)
    if task_index is None or session.status == "running":
        return None
    inherited, after_task = messages[:task_index], messages[task_index + 1 :]
    work = list(_until_follow_up(after_task))
    answers = _answers_in(work)
    if any(answer.startswith(_STUB_OPENING) for answer in answers):
        return None

    model_messages = [message for message in work if message.get("role") == "assistant"]
    last_message = model_messages[-1] if model_messages else {"stopReason": "aborted"}
    # The session's status is that of its latest turn, so it does not count after a follow-up.
    status = session.status if len(work) == len(after_task) else ""
    translator = Translator()
    events = [event for call in _calls(work) for event in translator.after(call)]
    report = next((answer for answer in reversed(answers) if answer.strip().upper() not in _SILENT), "")
    shows_every_call = session.is_embedded and last_message.get("api") != "cli"
    # A run has no place for the tool results that a forked child was shown.
    is_forked = any(message.get("role") == "toolResult" for message in inherited)
    lacks_evidence = is_forked or len(events) > limits.EVENTS
    return Run(
        id=session.key or session.id,
        goal=_goal_of(messages[task_index], work),
        final_message=translator.whole_report(report),
        ending=_ENDINGS.get(status or str(last_message.get("stopReason")), "completed"),
        complete=shows_every_call and not lacks_evidence,
        events=events[-limits.EVENTS :],
        model=str(last_message.get("model") or ""),
    )


def _messages_in(entries: Iterable[Any]) -> list[Json]:
    """Returns the messages among a transcript's entries, which also hold resets, compactions and the like."""
    messages = (as_object(as_object(entry).get("message")) for entry in entries)
    return [message for message in messages if message]


def _index_of_task(messages: list[Json]) -> int | None:
    """Returns the index of the child's own task. That is the last task, since a forked child inherits its parent's."""
    indexes = [index for index, message in enumerate(messages) if _is_task(message)]
    return indexes[-1] if indexes else None


def _goal_of(task_message: Json, work: list[Json]) -> str:
    """Returns a child's task without OpenClaw's wrapping, followed by each message with which its parent steered it."""
    task = _text(task_message).partition(_TASK_START)[2].partition(_TASK_END)[0].strip()
    steers = [_ROUTING_NOTE.sub("", _text(message)) for message in work if _is_steer(message)]
    return "\n\n".join([task, *steers])


def _answers_in(messages: list[Json]) -> list[str]:
    """Returns the texts of the model's answers, without those that ended in a provider's error."""
    return [_text(message) for message in messages if _is_answer(message) and message.get("stopReason") != "error"]


def _is_task(message: Json) -> bool:
    """True if the message gives a child its task. An announcement of results may quote a task, and does not count."""
    text = _text(message)
    if message.get("role") != "user" or "Child completion results:" in text:
        return False
    return _TASK_START in text and "[Subagent Context]" in text


def _source_tool(message: Json) -> str:
    """Returns the tool by which another session sent this message, which tells a steer from a subagent's result."""
    return str(as_object(message.get("provenance")).get("sourceTool"))


def _is_steer(message: Json) -> bool:
    """True if the message is a further instruction, sent to the child with `sessions_send`, that adds to its task."""
    return message.get("role") == "user" and _source_tool(message) == "sessions_send"


def _blocks(message: Json) -> list[Json]:
    """Returns a message's content as a list of blocks, even if it is stored as one string."""
    content = message.get("content")
    if isinstance(content, list):
        return [as_object(block) for block in content]
    return [{"type": "text", "text": content or ""}]


def _text(message: Json) -> str:
    """Returns the text of a stored message or tool result, without its tool calls, images and other blocks."""
    return "\n".join(str(block.get("text", "")) for block in _blocks(message) if block.get("type") == "text")


def _is_answer(message: Json) -> bool:
    """True if the model wrote the message and it calls no tool, so that it may be the child's final report."""
    return message.get("role") == "assistant" and all(block.get("type") != "toolCall" for block in _blocks(message))


def _until_follow_up(messages: list[Json]) -> Iterator[Json]:
    """Yields a child's messages until a new request follows its answer. A result from its own child is no request."""
    has_answered = False
    for message in messages:
        is_new_request = message.get("role") == "user" and not _source_tool(message).startswith("subagent_")
        if has_answered and is_new_request:
            return
        if message.get("role") == "assistant":
            has_answered = _is_answer(message) and message.get("stopReason") == "stop"
        yield message


def _calls(messages: list[Json]) -> Iterator[Call]:
    """Yields each tool call that has a result, with the arguments from the message that made it."""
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


def _call(record: Json, params: Any, result: Json) -> Call:
    """Returns a call from its stored parts. `record` holds its id, its tool's name and whether it failed."""
    text = _text(result)
    details = as_object(result.get("details"))
    error = ""
    if record.get("isError"):
        error = str(details.get("error") or text or "failed")
    names = {"id": record.get("toolCallId"), "tool": record.get("toolName")}
    return Call.read(names | {"params": params, "text": text, "details": details, "error": error})
