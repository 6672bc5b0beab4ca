"""Copies files into the undo store, within limits on size and time, and without copying the same file twice."""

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
TOO_LARGE = unsaved("it was not copied, because of the size limit for copies")
TOO_LATE = unsaved("it was not copied, because the time for copying ran out")

_FEWEST_WORTH_A_CACHE = 20
_MOST_CACHE_ENTRIES = 2 * limits.LISTED_FILES
_HEAD_BYTES = 2_000


@dataclass
class _Allowance:
    """How large one copied file may be, and how many more bytes may be copied in all."""

    largest: int
    bytes_left: int


class Copier:
    """Copies one delegation's files into the store.

    A cache on disk keeps the digest that went with each file's stamp, so later delegations skip unchanged files.
    """

    def __init__(self, store: Store, delegation_id: str, days: int, root: str) -> None:
        self._store, self._id, self._days = store, delegation_id, days
        self._cache_file = store.stamps / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:32]}.json"
        self.credentials: set[str] = set()
        """The files that hold a credential file's content under another name."""
        self._cache: dict[str, Any] | None = None
        self._allowance = _Allowance(limits.UNDO_FILE_BYTES, limits.UNDO_BYTES)

    def copy(self, stamps: Mapping[str, Stamp], *, are_named: bool = False) -> dict[str, State]:
        """Copies the files among the paths, smallest first, and returns every path's state.

        A file that could not be copied gets an `unsaved` state with the reason. Files that a call names
        (`are_named`) get a fresh and larger allowance.
        """
        files = sorted((path for path in stamps if stamps[path].kind == "file"), key=lambda path: stamps[path].size)
        states = {path: _state_of_non_file(path, stamp) for path, stamp in stamps.items() if stamp.kind != "file"}
        if not files:
            return states
        allowance = _Allowance(limits.UNDO_BYTES, limits.UNDO_BYTES) if are_named else self._allowance
        try:
            with self._store.adding():
                copies = self._copy_files({path: stamps[path] for path in files}, allowance)
                digests = {path: state.content for path, state in copies.items() if state.kind == "file"}
                Records(self._store).note_copies(self._id, self._days, digests)
        except OSError as error:
            copies = dict.fromkeys(files, _failed(error))
        return states | copies

    def _copy_files(self, stamps: dict[str, Stamp], allowance: _Allowance) -> dict[str, State]:
        """Copies each file that is not cached, holds no credentials and fits the limits. Returns all their states."""
        free_bytes = shutil.disk_usage(self._store.contents).free - limits.UNDO_FREE_BYTES
        deadline = time.monotonic() + limits.UNDO_SECONDS
        cache = self._load_cache() if _are_worth_a_cache(stamps.values()) else {}
        states, new_entries = {}, {}
        for path, stamp in stamps.items():
            if digest := self._cached_digest(cache.get(path), stamp):
                states[path] = State("file", digest, stamp.mode, stamp.size)
            elif is_credential_file(path) or path in self.credentials:
                states[path] = CREDENTIALS
            elif stamp.size > min(allowance.largest, allowance.bytes_left):
                states[path] = TOO_LARGE
            elif stamp.size > free_bytes:
                states[path] = unsaved("the disk is too full for a copy")
            else:
                can_trust_the_stamp = not stamp.is_too_fresh()
                states[path] = state = self._copy_file(path, stamp, deadline)
                allowance.bytes_left -= state.size
                free_bytes -= state.size
                if can_trust_the_stamp and state.kind == "file":
                    new_entries[path] = [*stamp, state.content]
        if _are_worth_a_cache([stamps[path] for path in new_entries]):
            self._cache = dict(list((cache | new_entries).items())[-_MOST_CACHE_ENTRIES:])
            write_private(self._cache_file, json.dumps(self._cache))
        return states

    def _copy_file(self, path: str, stamp: Stamp, deadline: float) -> State:
        """Stores one file and returns its state, which is `unsaved` for credentials, a timeout or a read error."""
        if time.monotonic() > deadline:
            return TOO_LATE
        try:
            with open_file(path) as file:
                if holds_credentials(file.read(_HEAD_BYTES).decode("utf-8", "replace")):
                    return CREDENTIALS
            return State("file", self._store.add(_chunks_if_unchanged(path, stamp, deadline)), stamp.mode, stamp.size)
        except TimeoutError:
            return TOO_LATE
        except OSError as error:
            return _failed(error)

    def _cached_digest(self, entry: Any, stamp: Stamp) -> str | None:
        """Returns the digest in a cache entry, if the entry is for this stamp and the store still has that copy."""
        if not isinstance(entry, list) or tuple(entry[:-1]) != stamp:
            return None
        digest = str(entry[-1])
        return digest if is_digest(digest) and self._store.has(digest) else None

    def _load_cache(self) -> dict[str, Any]:
        """Returns the cache of stamps and digests by path, read from disk once. A missing or damaged one is empty."""
        if self._cache is None:
            self._cache = {}
            with contextlib.suppress(OSError, ValueError, TypeError):
                self._cache = dict(json.loads(self._cache_file.read_bytes()))
        return self._cache


def _are_worth_a_cache(stamps: Collection[Stamp]) -> bool:
    """True if the files are many or large. Reading a few small ones again is quicker than using the cache."""
    return len(stamps) >= _FEWEST_WORTH_A_CACHE or sum(stamp.size for stamp in stamps) > limits.MIB


def _chunks_if_unchanged(path: str, stamp: Stamp, deadline: float) -> Iterator[bytes]:
    """Yields a file's content. Raises `OSError` if its stamp changed meanwhile, and `TimeoutError` at the deadline."""
    with open_file(path) as file:
        for chunk in chunks_of(file):
            if time.monotonic() > deadline:
                raise TimeoutError
            yield chunk
        if Stamp.of(os.fstat(file.fileno())) != stamp:
            raise OSError("it changed while it was read")


def _state_of_non_file(path: str, stamp: Stamp) -> State:
    """Returns the state of a link, a folder or a missing path, none of which needs a copy."""
    try:
        return read_state(path, stamp)
    except OSError as error:
        return _failed(error)


def _failed(error: OSError) -> State:
    """Returns the state of a path whose copy failed, so that undo leaves the path and can say why."""
    return unsaved(f"it could not be copied: {reason_of(error)}")
