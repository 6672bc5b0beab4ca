"""The calls that may act, stored as they happen, so that a crash before the verdict does not lose them."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
    is_over: bool
    event: Event


class Journal:
    """One file, made with the first call. Trouble with it never holds up the child."""

    def __init__(self, home: Path, owner: Owner) -> None:
        self.owner = owner
        self._path = home / _FOLDER / f"{owner.id}.jsonl"

    def add(self, event: Event, *, is_over: bool) -> None:
        """`event` must be fit to store."""
        line = _Line(is_over=is_over, event=event).model_dump_json(exclude_defaults=True)
        with contextlib.suppress(OSError):
            make_private_folder(self._path.parent)
            with open(self._path, "ab", opener=_open_privately) as file:
                heading = "" if file.tell() else f"{self.owner.model_dump_json()}\n"
                file.write(f"{heading}{line}\n".encode())

    def calls(self) -> tuple[list[Event], list[Event]]:
        """Returns the calls that ended, and those that were under way."""
        ended: list[Event] = []
        under_way: dict[str, Event] = {}
        with contextlib.suppress(OSError):
            for text in self._path.read_bytes().split(b"\n")[1:]:
                # The last line may have been cut by the crash.
                with contextlib.suppress(ValidationError):
                    line = _Line.model_validate_json(text)
                    under_way[key := call_key(line.event)] = line.event
                    if line.is_over:
                        ended.append(under_way.pop(key))
        return ended, list(under_way.values())

    def delete(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()


def journals(home: Path) -> Iterator[Journal]:
    """Yields those of every delegation that has no verdict yet, and deletes any that have expired."""
    for path in sorted((home / _FOLDER).glob("*.jsonl")):
        journal = None
        with contextlib.suppress(OSError, ValidationError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
                continue
            with path.open("rb") as file:
                journal = Journal(home, Owner.model_validate_json(file.readline()))
        if journal and journal.owner.id == path.stem:
            yield journal


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
