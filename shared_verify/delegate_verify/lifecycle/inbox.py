"""Holds the verdicts of one conversation until the parent has been reminded of them and the user told."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from typing import Any

from delegate_verify.envelope.model import Envelope
from delegate_verify.judge.models import Model

_MOST_KEPT = 50


@dataclass
class Shortfall:
    """A delegation that was no success, and that no later one has made good."""

    envelope: Envelope
    """Its envelope, without the result."""
    task: str
    """The start of its task."""
    goal_hash: int
    """The hash of the whole goal, by which a retry in the same words is recognised."""
    line: str
    """What the user is told. It is empty if a line about harm says it all."""
    parent_model: Model | None = None
    parent_was_reminded: bool = False
    user_was_told: bool = False


@dataclass
class _Line:
    text: str
    was_told: bool = False


@dataclass
class Inbox:
    """Each `take` method returns a thing once. Children finish on threads of their own, so all is under a lock."""

    _shortfalls: dict[str, Shortfall] = field(default_factory=dict)
    _warnings: dict[str, _Line] = field(default_factory=dict)
    _receipts: dict[str, _Line] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def shortfalls(self) -> list[Shortfall]:
        """The open shortfalls, oldest first."""
        with self._lock:
            return list(self._shortfalls.values())

    def add_shortfall(self, shortfall: Shortfall) -> None:
        """Keeps a shortfall. One that is already here with the same errors is not told again."""
        with self._lock:
            earlier = self._shortfalls.get(shortfall.envelope.id)
            if earlier is None or earlier.envelope.errors != shortfall.envelope.errors:
                self._shortfalls[shortfall.envelope.id] = shortfall
            _drop_the_oldest(self._shortfalls)

    def drop_shortfall(self, delegation_id: str) -> None:
        """Forgets a shortfall, because a later verdict now stands for its task."""
        with self._lock:
            self._shortfalls.pop(delegation_id, None)

    def add_warning(self, key: str, line: str) -> None:
        """Keeps a line that the user must get whatever follows, such as one about harm. A `key` is told once."""
        with self._lock:
            self._warnings.setdefault(key, _Line(line))
            _drop_the_oldest(self._warnings)

    def set_receipt(self, delegation_id: str, line: str) -> None:
        """Keeps the line for a success, in place of any earlier one for that delegation. An empty line removes it."""
        with self._lock:
            earlier = self._receipts.get(delegation_id)
            if not line:
                self._receipts.pop(delegation_id, None)
            elif earlier is None or earlier.text != line:
                self._receipts[delegation_id] = _Line(line)
            _drop_the_oldest(self._receipts)

    def take_for_the_parent(self) -> list[Shortfall]:
        """Returns the shortfalls of which the parent has not yet been reminded."""
        with self._lock:
            due = [shortfall for shortfall in self._shortfalls.values() if not shortfall.parent_was_reminded]
            for shortfall in due:
                shortfall.parent_was_reminded = True
        return due

    def take_shortfall_lines(self) -> list[str]:
        """Returns the user's lines for the shortfalls of which they have not yet been told."""
        with self._lock:
            due = [shortfall for shortfall in self._shortfalls.values() if not shortfall.user_was_told]
            for shortfall in due:
                shortfall.user_was_told = True
        return [shortfall.line for shortfall in due if shortfall.line]

    def take_warnings(self) -> list[str]:
        """Returns the warnings that the user has not had yet, and marks them as told."""
        return self._take(self._warnings)

    def take_receipts(self) -> list[str]:
        """Returns the lines about successes that the user has not had yet, and marks them as told."""
        return self._take(self._receipts)

    def _take(self, lines: dict[str, _Line]) -> list[str]:
        """Returns the lines that have not been told, and marks them as told."""
        with self._lock:
            due = [line for line in lines.values() if not line.was_told]
            for line in due:
                line.was_told = True
        return [line.text for line in due]


def _drop_the_oldest(entries: dict[str, Any]) -> None:
    """Deletes the earliest entries past the limit, so that a long conversation's inbox cannot grow without end."""
    while len(entries) > _MOST_KEPT:
        del entries[next(iter(entries))]
