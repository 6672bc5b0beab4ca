"""Works out what became of each action: it was done, it failed, a later call made up for it, or it was undone."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from delegate_verify.events import Deed
from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.record import Record
from delegate_verify.support.filenames import is_path

State = Literal["done", "failed", "made up for", "undone"]

# A run of letters and digits: "ann@acme.com" gives "ann", "acme" and "com".
_TOKEN = re.compile(r"[^\W_]+")


class Action(NamedTuple):
    """A call that is known to change something outside the workspace, and what became of it."""

    call: ClassifiedCall
    state: State
    is_named: bool = False
    """True if the target is a file, or if the task or an earlier call's output named it."""

    @property
    def is_a_sent_message(self) -> bool:
        """True if the action sent something, such as a mail, and did not fail."""
        return self.state == "done" and self.call.deed == "send"


def read_actions(record: Record, calls: Sequence[ClassifiedCall]) -> list[Action]:
    """Returns the calls that act outside the workspace, in order, each with its final state."""
    duplicates = _launches_whose_end_is_recorded(record)
    acting_calls = [call for call in calls if call.effect == "acts" and call.event not in duplicates]
    if not acting_calls:
        return []
    successes = _Successes(record, calls)
    known_tokens = _tokens(record.told)
    read_up_to = 0
    actions = []
    for call in acting_calls:
        for earlier in record.events[read_up_to : call.event]:
            known_tokens |= _tokens(earlier.output or earlier.new_text)
        read_up_to = call.event
        is_named = _is_named(call.target, known_tokens)
        state: State = "done"
        if call.failure:
            state = "made up for" if successes.make_up_for(call, is_named) else "failed"
        elif call.deed == "create":
            new_tokens = _tokens(record.events[call.event].output) - known_tokens
            if successes.include_a_deletion_of(new_tokens, after=call.event):
                state = "undone"
        actions.append(Action(call, state, is_named))
    return actions


class _Successes:
    """An index of the calls that worked and may have acted, so that a long record is not searched once per action."""

    def __init__(self, record: Record, calls: Sequence[ClassifiedCall]) -> None:
        """Indexes the calls that may have acted, to look up later whether an action was made up for or undone."""
        self._names_and_targets: set[tuple[str, str]] = set()
        # Each of these gives the index of the last such call.
        self._last_by_name: dict[str, int] = {}
        self._last_by_deed: dict[Deed | None, int] = {}
        self._last_by_token: dict[str, int] = {}
        self._last_delete_by_token: dict[str, int] = {}
        for call in calls:
            if not call.may_have_acted:
                continue
            event = record.events[call.event]
            typed = f"{event.command} {event.url} {json.dumps(event.args, ensure_ascii=False)}"
            self._names_and_targets.add((call.name, call.target))
            self._last_by_name[call.name] = call.event
            self._last_by_deed[call.deed] = call.event
            self._last_by_token.update(dict.fromkeys(_tokens(typed), call.event))
            if call.deed == "delete":
                self._last_delete_by_token.update(dict.fromkeys(_tokens(call.target), call.event))

    def make_up_for(self, failed: ClassifiedCall, is_named: bool) -> bool:
        """True if a call that worked seems to have done the job of the `failed` call.

        A target that the child was given (`is_named`) must appear in a later call. A target that the child made up
        may have been a wrong guess, so any later call of the same tool, the same deed or an unknown deed will do.
        The same call on the same target counts even if it came earlier.
        """
        if (failed.name, failed.target) in self._names_and_targets:
            return True
        if is_named:
            last_uses = [self._last_by_token.get(token, -1) for token in _tokens(failed.target)]
            return min(last_uses, default=-1) > failed.event
        last_similar_call = max(
            self._last_by_name.get(failed.name, -1),
            self._last_by_deed.get(failed.deed, -1),
            self._last_by_deed.get(None, -1),
        )
        return last_similar_call > failed.event

    def include_a_deletion_of(self, tokens: set[str], *, after: int) -> bool:
        """True if a call after that event deleted something whose id is among the tokens. An id has a digit in it."""
        ids = (token for token in tokens if not token.isalpha())
        return any(self._last_delete_by_token.get(token, -1) > after for token in ids)


def _launches_whose_end_is_recorded(record: Record) -> set[int]:
    """Returns the indexes of the background launches that the record holds twice, so that each counts only once.

    A host records a background command again when another tool polls it and finds that it has ended.
    """
    running: dict[str, int] = {}
    ended = set()
    for index, event in record.ran:
        if event.background:
            running[event.command] = index
        elif event.command in running:
            launch = record.events[running[event.command]]
            if event.tool != launch.tool:
                ended.add(running.pop(event.command))
    return ended


def _is_named(target: str, known_tokens: set[str]) -> bool:
    """True if an action's target is a file, or words that the child had been shown, and so was not its own guess."""
    if not target:
        return False
    return is_path(target) or _tokens(target) <= known_tokens


def _tokens(text: str) -> set[str]:
    """Returns a text's words and numbers in lower case, to trace an action's target or id from call to call."""
    return set(_TOKEN.findall(text.replace("\\n", " ").lower()))  # JSON escapes its newlines.
