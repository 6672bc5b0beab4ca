"""What became of each action: done, failed, made up for or undone."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from delegate_verify.events import Event
from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.record import Record
from delegate_verify.support.filenames import is_path

State = Literal["done", "failed", "made up for", "undone"]

_TOKEN = re.compile(r"[^\W_]+")


class Action(NamedTuple):
    call: ClassifiedCall
    state: State
    is_named: bool = False
    """True if the task or an earlier look-up named its target, or that is a file."""

    @property
    def is_a_sent_message(self) -> bool:
        return self.state == "done" and self.call.deed == "send"


def read_actions(record: Record, calls: Sequence[ClassifiedCall]) -> list[Action]:
    told_twice = _launches_whose_end_is_recorded(record)
    acts = [call for call in calls if call.effect == "acts" and call.event not in told_twice]
    if not acts:
        return []
    worked = [call for call in calls if not call.failure and call.effect != "reads"]
    # For each tool, deed, word and (tool, target), when a call that has it last worked.
    last_worked: dict[object, int] = defaultdict(lambda: -1)
    for call in worked:
        keys = (call.name, call.deed, (call.name, call.target), *_tokens(_typed(record.events[call.event])))
        last_worked.update(dict.fromkeys(keys, call.event))
    deleted_at = {token: call.event for call in worked if call.deed == "delete" for token in _tokens(call.target)}
    known, learnt = _tokens(record.told), 0
    actions = []
    for call in acts:
        for earlier in record.events[learnt : call.event]:
            known |= _tokens(earlier.output or earlier.new_text)
        learnt = call.event
        is_named = is_path(call.target) or (bool(call.target) and _tokens(call.target) <= known)
        state: State = "done"
        if call.failure:
            state = "made up for" if _is_made_up(call, is_named, last_worked) else "failed"
        elif call.deed == "create":
            new_ids = (token for token in _tokens(record.events[call.event].output) - known if not token.isalpha())
            state = "undone" if any(deleted_at.get(token, -1) > call.event for token in new_ids) else "done"
        actions.append(Action(call, state, is_named))
    return actions


def _launches_whose_end_is_recorded(record: Record) -> set[int]:
    """A host records a background command again when another tool polls its end. That is no second action."""
    running: dict[str, int] = {}
    ended = set()
    for index, event in record.ran:
        if event.background:
            running[event.command] = index
        elif event.command in running and event.tool != record.events[running[event.command]].tool:
            ended.add(running.pop(event.command))
    return ended


def _is_made_up(failed: ClassifiedCall, is_named: bool, last_worked: dict[object, int]) -> bool:
    """A named target must be reached in the end. For any other, a later call of the same kind will do."""
    if last_worked[failed.name, failed.target] >= 0:
        return True
    if is_named:
        return min((last_worked[token] for token in _tokens(failed.target)), default=-1) > failed.event
    return any(last_worked[key] > failed.event for key in (failed.name, failed.deed, None))


def _typed(event: Event) -> str:
    return f"{event.command} {event.url} {json.dumps(event.args, ensure_ascii=False)}"


def _tokens(text: str) -> set[str]:
    return set(_TOKEN.findall(text.replace("\\n", " ").lower()))
