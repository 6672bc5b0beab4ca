"""Stores the copies for undo, as private files named by their SHA-256.

Plain files need no process for each copy, and a person can recover one with `cp`.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from delegate_verify import limits
from delegate_verify.home import home_folder, make_private_folder


def chunks_of(file: BinaryIO) -> Iterator[bytes]:
    while chunk := file.read(limits.MIB):
        yield chunk


class Store:
    """The `undo` folder in delegate-verify's home, and the locks with which several processes share it."""

    def __init__(self) -> None:
        self.folder = home_folder() / "undo"
        self.contents = self.folder / "contents"
        self.records = self.folder / "records"
        self.stamps = self.folder / "stamps"

    def has(self, digest: str) -> bool:
        """True if the store holds a copy of the content with this SHA-256."""
        return os.path.exists(os.path.join(self.contents, digest))

    def add(self, chunks: Iterable[bytes]) -> str:
        """Stores the content, and returns its digest. Hold the `adding` lock until a record refers to it."""
        hasher = hashlib.sha256()
        descriptor, draft = tempfile.mkstemp(dir=self.contents, suffix=".part")
        try:
            with open(descriptor, "wb") as file:
                for chunk in chunks:
                    hasher.update(chunk)
                    file.write(chunk)
            digest = hasher.hexdigest()
            if not self.has(digest):
                os.rename(draft, self.contents / digest)
            return digest
        finally:
            Path(draft).unlink(missing_ok=True)

    def read(self, digest: str) -> Iterator[bytes]:
        """Yields a copy's content. Raises `OSError` if it is missing, or at the end if it does not match its digest."""
        if not self.has(digest):
            raise OSError("its copy is gone")
        found = hashlib.sha256()
        with open(self.contents / digest, "rb") as file:
            for chunk in chunks_of(file):
                found.update(chunk)
                yield chunk
        if found.hexdigest() != digest:
            raise OSError("its copy is damaged")

    def adding(self) -> contextlib.AbstractContextManager[None]:
        """Returns a shared lock that keeps pruning away from content that no record refers to yet."""
        return self._locked("contents.lock", fcntl.LOCK_SH)

    def pruning(self) -> contextlib.AbstractContextManager[None]:
        """Returns the exclusive lock for deleting copies. It raises `BlockingIOError` while anything is being added."""
        return self._locked("contents.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)

    def restoring(self) -> contextlib.AbstractContextManager[None]:
        """Returns the lock that lets only one undo run at a time."""
        return self._locked("restore.lock", fcntl.LOCK_EX)

    @contextlib.contextmanager
    def _locked(self, name: str, how: int) -> Iterator[None]:
        """Holds a `flock` of the kind `how` on the named lock file in the store's folder."""
        make_private_folder(self.contents)
        descriptor = os.open(self.folder / name, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, how)
            yield
        finally:
            os.close(descriptor)
