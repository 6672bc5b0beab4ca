"""The calls that may act, stored as they happen, so that a crash before the verdict does not lose them."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from delegate_verify.changes.call_log import call_key
from delegate_verify.events import Event
from delegate_verify.home import make_private_folder

_FOLDER = "running"
_KEPT_SECONDS = 7 * 86_400


class Owner(BaseModel):
    """The delegation that a journal belongs to. It is the file's first line."""

    id: str
    conversation: str = ""
    session: str = ""
    goal: str = ""
    contracts: list[dict[str, Any]] = Field(default_factory=list, description="What the parent wrote.")


class _Line(BaseModel):
    """A call that has started, or with `is_over`, ended."""

    is_over: bool
    event: Event


class JournalCalls(NamedTuple):
    ended: list[Event]
    under_way: list[Event]


class Journal:
    """One delegation's file of calls. File errors are ignored, so that they never hold up the subagent."""

    def __init__(self, home: Path, owner: Owner) -> None:
        self.owner = owner
        self._path = home / _FOLDER / f"{owner.id}.jsonl"

    def add(self, event: Event, *, is_over: bool) -> None:
        """Appends a call that has started or ended, which must already be redacted. The first call makes the file."""
        line = _Line(is_over=is_over, event=event).model_dump_json(exclude_defaults=True)
        with contextlib.suppress(OSError):
            make_private_folder(self._path.parent)
            with open(self._path, "ab", opener=_open_privately) as file:
                heading = "" if file.tell() else f"{self.owner.model_dump_json()}\n"
                file.write(f"{heading}{line}\n".encode())

    def calls(self) -> JournalCalls:
        """Returns the stored calls that ended, and those that started and never ended."""
        ended: list[Event] = []
        under_way: dict[str, Event] = {}
        for line in self._lines():
            key = call_key(line.event)
            if line.is_over:
                under_way.pop(key, None)
                ended.append(line.event)
            else:
                under_way[key] = line.event
        return JournalCalls(ended, list(under_way.values()))

    def _lines(self) -> Iterator[_Line]:
        """Yields the lines after the owner's that can be read. A crash may have cut the last one."""
        try:
            _owner, *texts = self._path.read_bytes().split(b"\n")
        except OSError:
            return
        for text in texts:
            with contextlib.suppress(ValidationError):
                yield _Line.model_validate_json(text)

    def delete(self) -> None:
        """Deletes the journal's file, once its calls are stored elsewhere or are no longer needed."""
        with contextlib.suppress(OSError):
            self._path.unlink()


def journals(home: Path) -> Iterator[Journal]:
    """Yields the journal of every delegation that has no verdict yet, and deletes any journal that has expired."""
    for path in sorted((home / _FOLDER).glob("*.jsonl")):
        try:
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
                continue
            with path.open("rb") as file:
                owner = Owner.model_validate_json(file.readline())
        except (OSError, ValidationError):
            continue
        # A journal's path is made from its owner's id, so a different id would point at another file.
        if owner.id == path.stem:
            yield Journal(home, owner)


def _open_privately(path: str, flags: int) -> int:
    """Opens a file for `open`, so that a new one can be read only by its owner."""
    return os.open(path, flags, 0o600)
