"""The SQLite file: its format, and opening it without ever harming what is there."""

from __future__ import annotations

import sqlite3
import time
from pathlib import Path

from delegate_verify.errors import InputError
from delegate_verify.home import make_private_folder

FORMAT = 1
_BUSY_SECONDS = 3.0
_TABLES = (
    """CREATE TABLE delegations (
        id TEXT PRIMARY KEY, finished_at REAL NOT NULL, host TEXT NOT NULL, project TEXT NOT NULL,
        conversation TEXT NOT NULL, parent_id TEXT, status TEXT NOT NULL, marked_wrong INTEGER NOT NULL DEFAULT 0,
        summary TEXT NOT NULL, envelope TEXT NOT NULL, evidence TEXT NOT NULL)""",
    "CREATE INDEX delegations_by_time ON delegations (finished_at)",
    "CREATE INDEX delegations_by_parent ON delegations (parent_id)",
    "CREATE INDEX delegations_by_conversation ON delegations (conversation, finished_at)",
    "CREATE TABLE links (id TEXT PRIMARY KEY, delegation_id TEXT NOT NULL)",
    "CREATE INDEX links_by_delegation ON links (delegation_id)",
    "CREATE TABLE conversations (id TEXT PRIMARY KEY, state TEXT NOT NULL)",
)


class LedgerError(InputError):
    """The ledger cannot be used as it is. It has not been changed."""


def connect(path: Path) -> sqlite3.Connection:
    """Opens the ledger's database, or creates it for its owner alone. Raises `LedgerError` if newer or foreign."""
    if not path.exists():
        make_private_folder(path.parent)
        # SQLite gives its side files the mode of this one.
        path.touch(0o600)
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if _format_of(connection, path) == 0:
            _create(connection, path)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
    except BaseException:
        connection.close()
        raise
    return connection


def _format_of(connection: sqlite3.Connection, path: Path) -> int:
    """Returns the database's format, or 0 if it is empty. Raises `LedgerError` for a newer or a foreign one."""
    query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    version, tables = connection.execute(query).fetchone()
    if version > FORMAT:
        raise LedgerError(f"{path} is in format {version}, from a newer delegate-verify; upgrade to use it")
    if version < 1 and tables:
        raise LedgerError(f"{path} is some other program's database; move it away")
    return int(version)


def _create(connection: sqlite3.Connection, path: Path) -> None:
    """Creates the tables in an empty database."""
    _use_write_ahead_log(connection)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have got there first.
        if _format_of(connection, path) == 0:
            for statement in _TABLES:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {FORMAT}")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Turns on write-ahead logging. It retries, since on a busy file this pragma fails at once, with no timeout."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
