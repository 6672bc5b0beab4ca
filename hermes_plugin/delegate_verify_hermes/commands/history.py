"""Reads the subagents' conversations in Hermes's own database as recorded runs, for `audit`."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from delegate_verify import InputError, Run
from delegate_verify.hosts.api import Ending, limits, open_read_only

from ..ending import Reply, join_answers
from ..gate import is_carrier
from ..shapes import Json, as_list, as_object, as_text, dig, text_of
from ..tool_calls import Record, to_events
from ..typed_text import ITERATION_CAP
from ..versions import deferred_calls

_INTERRUPTED = "Operation interrupted"
_HALTED = re.compile(r"I stopped retrying .{1,100} because it hit the tool-call guardrail")
_LIST_OF_PARTS = "\x00json:"
_WEB_WRAPPER = "<untrusted_tool_result"


def past_runs(database: Path) -> Iterator[Run]:
    """Yields each finished subagent in Hermes's `state.db` as a run. The database is only read."""
    if not database.is_file():
        return
    try:
        with open_read_only(database) as connection:
            connection.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            for sessions in _subagents(connection):
                query = "SELECT * FROM messages WHERE session_id = ? ORDER BY id"
                messages = [row for session in sessions for row in connection.execute(query, [session["id"]])]
                if run := _to_run(sessions, messages):
                    yield run
    except sqlite3.Error as error:
        raise InputError(f"cannot read Hermes's history in {database}: {error}") from None


def _subagents(connection: sqlite3.Connection) -> list[list[Json]]:
    """Returns the sessions of each subagent, in order. It has several if compaction ended one and began another."""
    rows = connection.execute(
        "SELECT * FROM sessions WHERE parent_session_id IS NOT NULL OR source = 'subagent' ORDER BY started_at"
    )
    subagents: list[list[Json]] = []
    compacted: dict[str, list[Json]] = {}
    for session in rows:
        session.pop("system_prompt", None)
        delegated_by = as_object(session.get("model_config")).get("_delegate_from")
        parent = session["parent_session_id"]
        if parent in compacted and delegated_by != parent:
            sessions = compacted.pop(parent)
            sessions.append(session)
        elif delegated_by or session["source"] == "subagent":
            sessions = [session]
            subagents.append(sessions)
        else:
            continue
        if session.get("end_reason") == "compression":
            compacted[session["id"]] = sessions
    return subagents


def _to_run(sessions: list[Json], messages: list[Json]) -> Run | None:
    """Builds a run from one subagent's sessions and messages. None if it is still at work, or they were deleted."""
    asked = [_text(message) for message in messages if message["role"] == "user"]
    if not asked:
        return None
    answered = messages[-1]["role"] == "assistant" and not messages[-1].get("tool_calls")
    if not answered and not sessions[-1].get("ended_at"):
        return None
    report = Reply.split(_text(messages[-1])).report if answered else ""
    ending: Ending = "completed" if answered else "error"
    if asked[-1].startswith(ITERATION_CAP):
        ending = "max_iterations"
    elif report.startswith(_INTERRUPTED):
        ending, report = "interrupted", ""
    elif _HALTED.match(report):
        ending = "error"
    events = list(_events(messages))
    was_compacted = len(sessions) > 1 or any(message.get("compacted") for message in messages)
    return Run.model_validate(
        {
            "id": sessions[0]["id"],
            "goal": asked[0],
            "final_message": join_answers([*_earlier_answers(messages), report]),
            "ending": ending,
            "complete": not was_compacted and len(events) <= limits.EVENTS,
            "events": events[-limits.EVENTS :],
            "model": sessions[0].get("model"),
        }
    )


def _earlier_answers(messages: list[Json]) -> list[str]:
    """Returns the first parts of a report: answers that Hermes made the child add to, since it was last sent back."""
    answers: list[str] = []
    for message in messages:
        if message.get("finish_reason") == "verification_required":
            answers.append(_text(message))
        elif message.get("finish_reason") == "verify_hook_continue" or is_carrier(as_text(message.get("tool_call_id"))):
            answers.clear()
    return answers


def _events(messages: list[Json]) -> Iterator[Json]:
    """Yields the events for the stored tool calls as their results come, and last for those that never got one."""
    waiting: dict[str, Json] = {}
    seen: set[str] = set()
    record = Record()
    for message in messages:
        for call in as_list(_json_or_none(message.get("tool_calls"))):
            call_id, identity = as_text(dig(call, "id")), json.dumps(call, sort_keys=True)
            # Compaction stores the latest messages a second time.
            # A carrier is a dummy call that we added to refuse an answer, and no evidence.
            if identity not in seen and not is_carrier(call_id):
                seen.add(identity)
                waiting[call_id] = as_object(dig(call, "function"))
        if message["role"] != "tool":
            continue
        if function := waiting.pop(as_text(message.get("tool_call_id")), None):
            yield from record.add(*_tool_and_arguments(function), _unwrapped(_text(message)))
    for function in waiting.values():
        yield from to_events(*_tool_and_arguments(function))


def _tool_and_arguments(function: Json) -> tuple[str, Any]:
    """Returns a stored call's tool and arguments. For tool search's `tool_call`, they are the inner call's."""
    if function.get("name") == "tool_call":
        calls = deferred_calls(as_object(function.get("arguments")))
        if len(calls) == 1 and as_text(dig(calls[0], "name")):
            function = calls[0]
    return as_text(function.get("name")), function.get("arguments")


def _json_or_none(text: Any) -> Any:
    """Parses a JSON column of Hermes's database. Returns None if it is null or malformed."""
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(text)
    return None


def _text(message: Json) -> str:
    """Returns a stored message's text. Hermes stores one that has images as JSON, behind a prefix."""
    content = as_text(message.get("content"))
    if content.startswith(_LIST_OF_PARTS):
        return text_of(_json_or_none(content.removeprefix(_LIST_OF_PARTS)))
    return content


def _unwrapped(result: str) -> str:
    """Returns a tool's result without the tag and the warning that Hermes puts around what came from the web."""
    if not result.startswith(_WEB_WRAPPER):
        return result
    return result.partition("\n\n")[2].partition("\n</untrusted_tool_result>")[0]
