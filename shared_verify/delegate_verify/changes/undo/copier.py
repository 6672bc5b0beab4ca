"""Copying files into the store, within the bounds, and never twice."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from delegate_verify import limits
from delegate_verify.changes.undo.records import Records, is_digest
from delegate_verify.changes.undo.states import Stamp, State, open_file, read_state, reason_of, unsaved
from delegate_verify.changes.undo.store import Store, chunks_of
from delegate_verify.home import write_private
from delegate_verify.support.credentials import holds_credentials, is_credential_file

CREDENTIALS = unsaved("credential files are never copied")
TOO_LARGE = unsaved("it is past the bound on the size of copies")
TOO_LATE = unsaved("it is past the bound on the time for copying")

_FEWEST_WORTH_A_CACHE = 20
_HEAD_BYTES = 2_000


@dataclass
class Allowance:
    largest: int
    bytes_left: int

    @classmethod
    def for_named_files(cls) -> Allowance:
        return cls(limits.UNDO_BYTES, limits.UNDO_BYTES)


class Copier:
    """Remembers the digest that went with each stamp in a workspace, from one delegation to the next."""

    def __init__(self, store: Store, delegation_id: str, days: int, root: str) -> None:
        self._store, self._id, self._days = store, delegation_id, days
        self._cache_file = store.stamps / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:32]}.json"
        self.credentials: set[str] = set()
        """The files that hold a credential file's content under another name."""
        self._cache: dict[str, Any] | None = None
        self._allowance = Allowance(limits.UNDO_FILE_BYTES, limits.UNDO_BYTES)

    def copy(self, stamps: Mapping[str, Stamp], *, are_named: bool = False) -> dict[str, State]:
        """Returns each path's state, unsaved where it could not be copied. Small files come first."""
        files = sorted((path for path in stamps if stamps[path].kind == "file"), key=lambda path: stamps[path].size)
        states = {path: _without_content(path, stamp) for path, stamp in stamps.items() if stamp.kind != "file"}
        if not files:
            return states
        try:
            with self._store.adding():
                copies = self._copy_files({path: stamps[path] for path in files}, are_named)
                digests = {path: state.content for path, state in copies.items() if state.kind == "file"}
                Records(self._store).note_copies(self._id, self._days, digests)
        except OSError as error:
            copies = dict.fromkeys(files, _failed(error))
        return states | copies

    def _copy_files(self, stamps: dict[str, Stamp], are_named: bool) -> dict[str, State]:
        allowance = Allowance.for_named_files() if are_named else self._allowance
        room = shutil.disk_usage(self._store.contents).free - limits.UNDO_FREE_BYTES
        deadline = time.monotonic() + limits.UNDO_SECONDS
        cache = self._load_cache() if _are_worth_a_cache(stamps.values()) else None
        states, learnt = {}, {}
        for path, stamp in stamps.items():
            if cache and (digest := self._cached(cache.get(path), stamp)):
                states[path] = State("file", digest, stamp.mode, stamp.size)
            elif is_credential_file(path) or path in self.credentials:
                states[path] = CREDENTIALS
            elif stamp.size > min(allowance.largest, allowance.bytes_left):
                states[path] = TOO_LARGE
            elif stamp.size > room:
                states[path] = unsaved("the disk is too full for a copy")
            else:
                is_settled = not stamp.is_too_fresh()
                states[path] = self._copy_file(path, stamp, deadline)
                allowance.bytes_left -= states[path].size
                room -= states[path].size
                if is_settled and states[path].kind == "file":
                    learnt[path] = [*stamp, states[path].content]
        if cache is not None and _are_worth_a_cache([stamps[path] for path in learnt]):
            self._cache = dict(list((cache | learnt).items())[-2 * limits.LISTED_FILES :])
            write_private(self._cache_file, json.dumps(self._cache))
        return states

    def _copy_file(self, path: str, stamp: Stamp, deadline: float) -> State:
        if time.monotonic() > deadline:
            return TOO_LATE
        try:
            with open_file(path) as file:
                if holds_credentials(file.read(_HEAD_BYTES).decode("utf-8", "replace")):
                    return CREDENTIALS
            return State("file", self._store.add(_steady_chunks(path, stamp, deadline)), stamp.mode, stamp.size)
        except TimeoutError:
            return TOO_LATE
        except OSError as error:
            return _failed(error)

    def _cached(self, entry: Any, stamp: Stamp) -> str | None:
        if not isinstance(entry, list) or tuple(entry[:-1]) != stamp:
            return None
        digest = str(entry[-1])
        return digest if is_digest(digest) and self._store.has(digest) else None

    def _load_cache(self) -> dict[str, Any]:
        if self._cache is None:
            self._cache = {}
            with contextlib.suppress(OSError, ValueError, TypeError):
                self._cache = dict(json.loads(self._cache_file.read_bytes()))
        return self._cache


def _are_worth_a_cache(stamps: Collection[Stamp]) -> bool:
    """Reading a few small files again is quicker than reading or writing the cache."""
    return len(stamps) >= _FEWEST_WORTH_A_CACHE or sum(stamp.size for stamp in stamps) > limits.MIB


def _steady_chunks(path: str, stamp: Stamp, deadline: float) -> Iterator[bytes]:
    """Yields the file's content. Raises `OSError` unless it kept its stamp throughout."""
    with open_file(path) as file:
        for chunk in chunks_of(file):
            if time.monotonic() > deadline:
                raise TimeoutError
            yield chunk
        if Stamp.of(os.fstat(file.fileno())) != stamp:
            raise OSError("it changed while it was read")


def _without_content(path: str, stamp: Stamp) -> State:
    try:
        return read_state(path, stamp)
    except OSError as error:
        return _failed(error)


def _failed(error: OSError) -> State:
    return unsaved(f"it could not be copied: {reason_of(error)}")
