"""The ledger: every delegation's verdict and evidence, shared by all processes of one user."""

from __future__ import annotations

import contextlib
import json
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from delegate_verify.envelope.model import Envelope
from delegate_verify.home import home_folder
from delegate_verify.ledger.compose import without_likely_secrets
from delegate_verify.ledger.database import LedgerError, connect
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.reports import prune_reports
from delegate_verify.ledger.scorecard import is_false_alarm, shortfalls_of
from delegate_verify.ledger.spool import Row, Spool, WaitingRow

_INDEXED = ("id", "finished_at", "host", "project", "conversation", "parent_id", "status")
_COLUMNS = {
    "delegations": (*_INDEXED, "summary", "envelope", "evidence"),
    "links": ("id", "delegation_id"),
    "conversations": ("id", "state"),
}
_KEEP_THE_MARK_IF_IT_STILL_APPLIES = (
    "marked_wrong = marked_wrong AND (status = 'success') = (excluded.status = 'success')"
)
"""The mark means "a miss" on a success and "a false alarm" otherwise, so it is dropped when the verdict flips."""
_PAGE = 500
_DAY = 86_400
_PAUSE_AFTER_A_LOCK = 10.0


class MalformedRowError(LedgerError):
    """One row cannot be read. The others can."""


class Filter(NamedTuple):
    """Which delegations to list. A field that is left out matches all of them."""

    project: str | None = None
    """That folder, and any project beneath it."""
    host: str | None = None
    statuses: Sequence[str] = ()
    since: float | None = None
    until: float | None = None
    conversation: str | None = None
    parent_id: str | None = None

    def conditions(self) -> dict[str, Any]:
        """Returns an SQL condition for each field that is set, with the value for its one placeholder."""
        folder = self.project.rstrip("/") + "/" if self.project else None
        conditions = {
            "instr(project || '/', ?) = 1": folder,
            "host = ?": self.host,
            "status IN (SELECT value FROM json_each(?))": json.dumps(list(self.statuses)) if self.statuses else None,
            "finished_at >= ?": self.since,
            "finished_at < ?": self.until,
            "conversation = ?": self.conversation,
            "parent_id = ?": self.parent_id,
        }
        return {condition: value for condition, value in conditions.items() if value is not None}


class Ledger:
    """The database of delegations and of conversations' state. Any trouble with it raises `LedgerError`.

    A row that could not be written waits in a file, and goes in with the next write that works.
    """

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or home_folder()
        self.path = self.home / "ledger.sqlite3"
        self.malformed: set[str] = set()
        """The ids of the rows that were met and could not be read."""
        self._spool = Spool(self.home / "pending")
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._locked_until = 0.0

    def save(self, entry: Entry, keys: Sequence[str] = ()) -> None:
        """Stores a delegation, less likely secrets, over any earlier row with its id, and links the host's `keys`."""
        entry = without_likely_secrets(entry)
        summary = self._with_earlier_shortfalls(entry.summary)
        row = summary.model_dump(include=set(_INDEXED)) | {
            "summary": summary.model_dump_json(),
            "envelope": entry.envelope.to_json(),
            "evidence": entry.model_dump_json(exclude={"summary", "envelope"}, exclude_defaults=True),
        }
        self._write([("delegations", row), *_link_rows(summary.id, keys)])

    def _with_earlier_shortfalls(self, summary: Summary) -> Summary:
        """Returns the summary with what counted against the subagent in the verdict that it replaces, if any.

        A subagent that goes on after its verdict is judged again under the same id. Without this, its repair would
        look like a first try. A top-level run is exempt, since it gets a verdict at each turn of ordinary progress.
        """
        earlier = self._stored_summary(summary.id) if summary.kind == "delegation" else None
        if earlier is None:
            return summary
        is_the_same_verdict = earlier.finished_at == summary.finished_at
        if is_the_same_verdict or is_false_alarm(earlier):
            return summary.model_copy(update={"earlier_shortfalls": earlier.earlier_shortfalls})
        return summary.model_copy(update={"earlier_shortfalls": sorted(shortfalls_of(earlier))})

    def _stored_summary(self, delegation_id: str) -> Summary | None:
        """Returns a delegation's stored summary, or None if there is none or the ledger cannot be read."""
        with contextlib.suppress(LedgerError):
            if row := self._row("delegations", delegation_id, "summary", "marked_wrong"):
                with self._raising_if_malformed(delegation_id):
                    return _parse_summary(row["summary"], row.get("marked_wrong"))
        return None

    def link(self, delegation_id: str, keys: Sequence[str]) -> None:
        """Stores a host's own ids for a delegation, so that `envelope` finds it by any of them."""
        self._write(_link_rows(delegation_id, keys))

    def save_state(self, conversation: str, state: dict[str, Any]) -> None:
        """Stores what must be remembered of a conversation, such as its rules."""
        self._write([("conversations", {"id": conversation, "state": json.dumps(state)})])

    def state(self, conversation: str) -> dict[str, Any]:
        """Returns what `save_state` last stored for a conversation. Empty if nothing was stored."""
        row = self._row("conversations", conversation, "state")
        return dict(json.loads(row["state"])) if row else {}

    def envelope(self, key: str) -> Envelope | None:
        """Returns a stored envelope by its delegation's id or by a key that a host linked to it, or else None."""
        link = self._row("links", key, "delegation_id")
        row = self._row("delegations", link["delegation_id"] if link else key, "envelope")
        with self._raising_if_malformed(key):
            return Envelope.model_validate(json.loads(row["envelope"])) if row else None

    def entry(self, delegation_id: str) -> Entry | None:
        """Returns all that is stored of a delegation, or None. Raises `MalformedRowError` if it cannot be read."""
        row = self._row("delegations", delegation_id, "summary", "envelope", "evidence", "marked_wrong")
        if row is None:
            return None
        with self._raising_if_malformed(delegation_id):
            summary = _parse_summary(row["summary"], row.get("marked_wrong"))
            parts = {"summary": summary, "envelope": json.loads(row["envelope"])}
            return Entry.model_validate(json.loads(row["evidence"]) | parts)

    def entries(self, ids: Iterable[str]) -> Iterator[Entry]:
        """Yields the entries with these ids, and skips any that is missing or malformed."""
        for delegation_id in ids:
            with contextlib.suppress(MalformedRowError):
                if entry := self.entry(delegation_id):
                    yield entry

    @contextlib.contextmanager
    def _raising_if_malformed(self, row_id: str) -> Iterator[None]:
        """Turns a failure to parse a row into `MalformedRowError`, and adds the row's id to `malformed`."""
        try:
            yield
        except (ValueError, TypeError, KeyError, OverflowError, OSError, RecursionError):
            self.malformed.add(row_id)
            raise MalformedRowError(f"the row of {row_id} in {self.path} is malformed") from None

    def ids_starting_with(self, prefix: str) -> list[str]:
        """Returns up to ten delegation ids that start with the prefix, to resolve an id that was typed in part."""
        query = "SELECT id FROM delegations WHERE id >= ? AND id < ? ORDER BY id LIMIT 10"
        return [row_id for (row_id,) in self._read(query, [prefix, prefix + "\uffff"])]

    def summaries(self, wanted: Filter | None = None) -> Iterator[Summary]:
        """Yields the summaries that match the filter, the newest first, and skips malformed rows.

        It reads a page at a time, so that no read holds the database for long.
        """
        conditions = wanted.conditions() if wanted else {}
        where = " AND ".join([*conditions, "(finished_at, id) < (?, ?)"])
        query = (
            "SELECT summary, marked_wrong, finished_at, id FROM delegations "
            f"WHERE {where} ORDER BY finished_at DESC, id DESC LIMIT {_PAGE}"
        )
        last_seen = (float("inf"), "")
        while page := self._read(query, [*conditions.values(), *last_seen]):
            for text, marked_wrong, finished_at, row_id in page:
                last_seen = (finished_at, row_id)
                try:
                    with self._raising_if_malformed(str(row_id)):
                        summary = _parse_summary(text, marked_wrong)
                except MalformedRowError:
                    continue
                yield summary

    def mark_wrong(self, delegation_id: str) -> bool:
        """Records that the user disputes a verdict. Returns False if the database has no such delegation."""
        with self._open() as connection:
            cursor = connection.execute("UPDATE delegations SET marked_wrong = 1 WHERE id = ?", [delegation_id])
            return cursor.rowcount > 0

    def waiting(self) -> int:
        """Returns how many rows wait in files and have not reached the database yet."""
        return sum(1 for _ in self._spool.waiting())

    def count(self) -> int:
        """Returns the number of delegations in the database, which is 0 if there is no database yet."""
        return sum(count for (count,) in self._read("SELECT count(*) FROM delegations", []))

    def damage(self) -> str | None:
        """Returns the first thing that SQLite's own integrity check finds wrong, or None."""
        return next((message for (message,) in self._read("PRAGMA quick_check(1)", []) if message != "ok"), None)

    def prune(self, host: str, retention_days: int) -> None:
        """Deletes a host's expired delegations and reports, and the rules heard in its idle conversations."""
        oldest = time.time() - retention_days * _DAY
        old = "SELECT id FROM delegations WHERE host = ? AND finished_at < ?"
        with self._open() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            expired = [row_id for (row_id,) in connection.execute(old, [host, oldest])]
            connection.execute(f"DELETE FROM links WHERE delegation_id IN ({old})", [host, oldest])
            connection.execute(f"DELETE FROM delegations WHERE id IN ({old})", [host, oldest])
            # The rules picked up from a conversation expire too, once it has been idle for as long.
            connection.execute(
                "UPDATE conversations SET state = json_remove(state, '$.heard', '$.saved_at') WHERE json_valid(state) "
                "AND json_extract(state, '$.host') = ? AND json_extract(state, '$.saved_at') < ?",
                [host, oldest],
            )
        prune_reports(self.home, expired, oldest)

    def _row(self, table: str, row_id: str, *columns: str) -> Row | None:
        """Returns a row by its id, or None. A row that waits in a file is newer than the database's, and wins."""
        if waiting := self._spool.get(table, row_id):
            return waiting
        rows = self._read(f"SELECT {', '.join(columns)} FROM {table} WHERE id = ?", [row_id])
        return dict(zip(columns, rows[0], strict=True)) if rows else None

    def _read(self, query: str, values: Sequence[Any]) -> list[Any]:
        """Returns a query's rows. If there is no database yet, it returns none and does not create one."""
        if not self.path.exists():
            return []
        with self._open() as connection:
            return connection.execute(query, values).fetchall()

    def _write(self, rows: list[tuple[str, Row]]) -> None:
        """Writes rows, each given with its table. If that fails, it leaves them waiting in files and raises."""
        with self._lock:
            try:
                # After one timeout, fail at once for a while, or each subagent of a batch would wait in turn.
                if time.monotonic() < self._locked_until:
                    raise LedgerError(f"{self.path} cannot be used: database is locked")
                self._insert(rows)
            except LedgerError:
                with contextlib.suppress(OSError):
                    for table, row in rows:
                        self._spool.put(table, row)
                raise

    def _insert(self, rows: list[tuple[str, Row]]) -> None:
        """Writes the rows that were waiting in files and then these, in one transaction, and deletes those files."""
        with self._open() as connection:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                backlog = [waiting for waiting in islice(self._spool.waiting(), _PAGE) if _fits_its_table(waiting)]
                for waiting in backlog:
                    _upsert(connection, waiting.table, waiting.row)
                for table, row in rows:
                    _upsert(connection, table, row)
            for waiting in backlog:
                waiting.path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Yields the connection to one thread at a time, and turns any database or file error into `LedgerError`."""
        with self._lock:
            try:
                yield self._current_connection()
            except (sqlite3.Error, OSError) as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                    self._locked_until = time.monotonic() + _PAUSE_AFTER_A_LOCK
                cause = getattr(error, "strerror", None) or error
                raise LedgerError(f"{self.path} cannot be used: {cause}") from None

    def _current_connection(self) -> sqlite3.Connection:
        """Returns the open connection, or a new one if there is none or its file has been moved away or replaced."""
        is_the_same_file = self.path.exists() and self.path.stat().st_ino == self._inode
        if self._connection and is_the_same_file:
            return self._connection
        self.close()
        self._connection = connect(self.path)
        self._connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        self._inode = self.path.stat().st_ino
        weakref.finalize(self, self._connection.close)
        return self._connection

    def close(self) -> None:
        """Closes the connection. The next use of the ledger opens a new one."""
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None


def _upsert(connection: sqlite3.Connection, table: str, row: Row) -> None:
    """Inserts a row, or updates the one that has its id. A verdict that flips loses the user's "wrong" mark."""
    columns = _COLUMNS[table]
    placeholders = ", ".join("?" for _ in columns)
    updates = ", ".join(f"{name} = excluded.{name}" for name in columns if name != "id")
    if table == "delegations":
        updates += f", {_KEEP_THE_MARK_IF_IT_STILL_APPLIES}"
    connection.execute(
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders}) ON CONFLICT (id) DO UPDATE SET {updates}",
        [row[name] for name in columns],
    )


def _fits_its_table(waiting: WaitingRow) -> bool:
    """True if a row from a file has its table's columns and only plain values. A damaged one would fail every write."""
    if waiting.table not in _COLUMNS or waiting.row.keys() != set(_COLUMNS[waiting.table]):
        return False
    return all(isinstance(value, str | float | int | None) for value in waiting.row.values())


def _link_rows(delegation_id: str, keys: Sequence[str]) -> list[tuple[str, Row]]:
    """Returns the rows to write, each with its table, that let a host's own `keys` find the delegation."""
    return [("links", {"id": key, "delegation_id": delegation_id}) for key in keys]


def _parse_summary(text: str, marked_wrong: Any) -> Summary:
    """Returns the summary in a row's JSON, with the user's mark from its own column. Raises if it is malformed."""
    summary = Summary.model_validate_json(text)
    # A time that is no date raises here, and not in whatever shows it.
    for moment in (summary.started_at, summary.finished_at):
        date.fromtimestamp(moment)
    summary.marked_wrong = bool(marked_wrong)
    return summary
