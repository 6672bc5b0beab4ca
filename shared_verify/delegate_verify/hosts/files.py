"""A host's own files, which it may be using meanwhile."""

from __future__ import annotations

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from delegate_verify.errors import InputError


def replace_file(path: Path, data: bytes) -> None:
    """All or nothing, through a symlink, and with the file's mode."""
    target = path.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".delegate-verify-") as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(data)
        draft.chmod(target.stat().st_mode if target.exists() else 0o600)
        os.replace(draft, target)


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Some errors, such as a full disk, name no file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot change {error.filename or folder}: {error.strerror or error}") from None


def open_read_only(database: Path) -> closing[sqlite3.Connection]:
    # Even a read-only connection makes a write-ahead log, unless it is told that nobody is writing.
    # With a rollback journal, nothing shows whether someone is, so only SQLite's locks make reading safe.
    is_idle = _uses_write_ahead_log(database) and not Path(f"{database}-wal").exists()
    access = "immutable=1" if is_idle else "mode=ro"
    return closing(sqlite3.connect(f"{database.absolute().as_uri()}?{access}", uri=True))


def _uses_write_ahead_log(database: Path) -> bool:
    """Byte 18 of SQLite's header says so."""
    try:
        with database.open("rb") as file:
            return file.read(19)[18:] == b"\x02"
    except OSError:
        return False
