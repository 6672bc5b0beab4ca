"""Stores, loads and expires the record of one delegation's changes, from which `undo` and `diff` work."""

from __future__ import annotations

import contextlib
import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from delegate_verify.changes.undo.states import State
from delegate_verify.changes.undo.store import Store
from delegate_verify.errors import InputError
from delegate_verify.home import make_private_folder, write_private

NOT_THE_CHILDS = "it is not known to be the subagent's change"

_DAY = 86_400
_PRUNE_EVERY_SECONDS = 3_600
_FORBIDDEN_NAMES = frozenset({"", ".", "..", ".git"})
_DIGEST = re.compile(r"[0-9a-f]{64}")
_QUOTED_DIGEST = re.compile(rb'"([0-9a-f]{64})"')
_ID = re.compile(r"\w{1,64}", re.ASCII)


class Step(NamedTuple):
    """One path that the child changed, with its state before and after."""

    path: str
    """Relative to the record's root."""
    before: State
    after: State
    by_timing: bool = False
    """No call names the path. It changed while a script of the child's ran."""

    def reversed(self) -> Step:
        """Returns the step with its two states swapped, so that restoring it redoes the change."""
        return self._replace(before=self.after, after=self.before)


class Left(NamedTuple):
    """A change that undo leaves in place, and why."""

    path: str
    reason: str


class Record(NamedTuple):
    """Everything that undo knows about one delegation's changes."""

    id: str
    root: str
    steps: Sequence[Step] = ()
    left: Sequence[Left] = ()
    notes: Sequence[str] = ()
    """Sentences on what else undo cannot take back, such as commits."""


class Records:
    """The undo files of all delegations.

    Each has a journal of its copies from its first write on, and a record from its verdict on. The journal's first
    line holds the number of days to keep both, counted from the journal's last change.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def journal(self, delegation_id: str) -> Path:
        """Returns the path of the file that lists a delegation's copies, and whose age decides when they expire."""
        return self._store.records / f"{delegation_id}.jsonl"

    def note_copies(self, delegation_id: str, days: int, copies: Mapping[str, str]) -> None:
        """Appends the digests of new copies, by path, to the delegation's journal, so that pruning keeps them."""
        make_private_folder(self._store.records)
        descriptor = os.open(self.journal(delegation_id), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with open(descriptor, "w", encoding="ascii") as file:
            header = "" if os.fstat(descriptor).st_size else f"{days}\n"
            file.write(f"{header}{json.dumps(copies)}\n")

    def renew(self, delegation_id: str) -> None:
        """Restarts the time for which the delegation's copies are kept."""
        os.utime(self.journal(delegation_id))

    def save(self, record: Record) -> None:
        """Writes the undo record as private JSON beside the delegation's journal, replacing any earlier one."""
        write_private(self.journal(record.id).with_suffix(".json"), json.dumps(record._asdict()))

    def has_copies(self, delegation_id: str) -> bool:
        """True if undo's copies for this delegation are still kept. False too for an id that is malformed."""
        return bool(_ID.fullmatch(delegation_id)) and not _has_expired(self.journal(delegation_id))

    def load(self, delegation_id: str) -> Record | None:
        """Returns a delegation's record, or None if it is missing or expired. Raises `InputError` if it is damaged."""
        path = self.journal(delegation_id).with_suffix(".json")
        if not self.has_copies(delegation_id) or not path.exists():
            return None
        try:
            return _checked_record(delegation_id, json.loads(path.read_bytes()))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} is damaged, so nothing was changed: {error}") from None

    def prune(self) -> None:
        """At most once an hour, removes what has expired, and the content that nothing refers to any more."""
        store, marker = self._store, self._store.folder / "pruned"
        if not store.folder.is_dir() or _seconds_since_modified(marker) < _PRUNE_EVERY_SECONDS:
            return
        with contextlib.suppress(OSError), store.pruning():
            referenced: set[bytes] = set()
            for path in list(store.records.glob("*.json*")):
                if _has_expired(path.with_suffix(".jsonl")):
                    path.unlink()
                else:
                    referenced.update(_QUOTED_DIGEST.findall(path.read_bytes()))
            for path in list(store.contents.iterdir()):
                if os.fsencode(path.name) not in referenced:
                    path.unlink()
            for path in list(store.stamps.glob("*")):
                if referenced.isdisjoint(_QUOTED_DIGEST.findall(path.read_bytes())):
                    path.unlink()
            write_private(marker, "")


def is_digest(text: str) -> bool:
    """True for a SHA-256 in hex, so that text read from disk is safe to use as a copy's file name."""
    return _DIGEST.fullmatch(text) is not None


def _seconds_since_modified(path: Path) -> float:
    """Returns a file's age in seconds, or infinity if it cannot be read."""
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return float("inf")


def _has_expired(journal: Path) -> bool:
    """True if the journal is older than the days on its first line, or is missing or malformed."""
    try:
        with open(journal, "rb") as file:
            return _seconds_since_modified(journal) > int(file.readline(20)) * _DAY
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return True


def _checked_record(delegation_id: str, fields: dict[str, Any]) -> Record:
    """Builds a `Record` from stored JSON. Raises `ValueError` for anything that would be unsafe to restore."""
    root = fields["root"]
    if not root.startswith("/") or "\0" in root:
        raise ValueError(f"{root!r} is no workspace")
    steps = [
        Step(_checked_path(path), _checked_state(before), _checked_state(after), bool(by_timing))
        for path, before, after, by_timing in fields["steps"]
    ]
    left = [Left(str(path), str(reason)) for path, reason in fields["left"]]
    return Record(delegation_id, root, steps, left, [str(note) for note in fields["notes"]])


def _checked_path(path: str) -> str:
    """Returns a stored relative path. Raises `ValueError` if it could lead out of the workspace or into `.git`."""
    if b"\0" in os.fsencode(path) or not _FORBIDDEN_NAMES.isdisjoint(path.lower().split("/")):
        raise ValueError(f"{path!r} is not among the workspace's files")
    return path


def _checked_state(fields: list[Any]) -> State:
    """Builds a `State` from stored JSON. Raises `ValueError` unless it is one that can be restored."""
    state = State(*fields)
    if state.kind not in ("file", "link", "folder", "missing") or b"\0" in os.fsencode(state.content):
        raise ValueError(f"{state.kind!r} cannot be restored")
    if state.kind == "file" and not is_digest(state.content):
        raise ValueError(f"{state.content!r} names no copy")
    return state._replace(mode=state.mode & 0o7777, size=int(state.size))
