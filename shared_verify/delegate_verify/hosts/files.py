"""Opens a host's own database, which the host may be using at the same time."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path


def open_read_only(database: Path) -> closing[sqlite3.Connection]:
    """Opens an SQLite database for a `with` block, without changing it or leaving any file beside it."""
    # Even a read-only connection makes a write-ahead log, unless it is told that nobody is writing.
    # With a rollback journal, nothing shows whether someone is, so only SQLite's locks make reading safe.
    is_idle = _uses_write_ahead_log(database) and not Path(f"{database}-wal").exists()
    access = "immutable=1" if is_idle else "mode=ro"
    return closing(sqlite3.connect(f"{database.absolute().as_uri()}?{access}", uri=True))


def _uses_write_ahead_log(database: Path) -> bool:
    """True if the database is in write-ahead-log mode. It reads the header, since connecting would make side files."""
    try:
        with database.open("rb") as file:
            return file.read(19)[18:] == b"\x02"
    except OSError:
        return False
