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
from delegate_verify.ledger.spool import Row, Spool

_INDEXED = ("id", "finished_at", "host", "project", "conversation", "parent_id", "status")
_COLUMNS = {
    "delegations": (*_INDEXED, "summary", "envelope", "evidence"),
    "links": ("id", "delegation_id"),
    "conversations": ("id", "state"),
}
_PAGE = 500
_DAY = 86_400
_PAUSE_AFTER_A_LOCK = 10.0


class MalformedRowError(LedgerError):
    """One row cannot be read. The others can."""


class Filter(NamedTuple):
    project: str | None = None
    """That folder, and any project beneath it."""
    host: str | None = None
    statuses: Sequence[str] = ()
    since: float | None = None
    until: float | None = None
    conversation: str | None = None
    parent_id: str | None = None

    def sql(self) -> tuple[str, list[Any]]:
        beneath = self.project and self.project.rstrip("/") + "/"
        tests = {
            "instr(project || '/', ?) = 1": beneath,
            "host = ?": self.host,
            "status IN (SELECT value FROM json_each(?))": json.dumps(list(self.statuses)) if self.statuses else None,
            "finished_at >= ?": self.since,
            "finished_at < ?": self.until,
            "conversation = ?": self.conversation,
            "parent_id = ?": self.parent_id,
        }
        used = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(used) or "1", list(used.values())


class Ledger:
    """Any trouble raises `LedgerError`. A row that could not be written waits in a file for the next write."""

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
        entry = without_likely_secrets(entry)
        summary = self._with_earlier_shortfalls(entry.summary)
        row = summary.model_dump(include=set(_INDEXED)) | {
            "summary": summary.model_dump_json(),
            "envelope": entry.envelope.to_json(),
            "evidence": entry.model_dump_json(exclude={"summary", "envelope"}, exclude_defaults=True),
        }
        self._write([("delegations", row), *_links(summary.id, keys)])

    def _with_earlier_shortfalls(self, summary: Summary) -> Summary:
        """Returns the summary with what counted against the subagent in the verdict that it replaces, if any.

        A subagent that goes on after its verdict is judged again under the same id. Without this, its repair would
        look like a first try.
        """
        if summary.kind != "delegation":
            return summary
        try:
            row = self._row("delegations", summary.id, "summary", "marked_wrong")
            if row is None:
                return summary
            with self._reading(summary.id):
                earlier = _summary(row["summary"], row.get("marked_wrong"))
        except LedgerError:
            return summary
        is_the_same_verdict = earlier.finished_at == summary.finished_at
        codes = earlier.earlier_shortfalls if is_the_same_verdict or is_false_alarm(earlier) else shortfalls_of(earlier)
        return summary.model_copy(update={"earlier_shortfalls": sorted(codes)})

    def link(self, delegation_id: str, keys: Sequence[str]) -> None:
        self._write(_links(delegation_id, keys))

    def save_state(self, conversation: str, state: dict[str, Any]) -> None:
        self._write([("conversations", {"id": conversation, "state": json.dumps(state)})])

    def state(self, conversation: str) -> dict[str, Any]:
        row = self._row("conversations", conversation, "state")
        return dict(json.loads(row["state"])) if row else {}

    def envelope(self, key: str) -> Envelope | None:
        """By a delegation's id, or by a key that a host linked to it."""
        link = self._row("links", key, "delegation_id")
        row = self._row("delegations", link["delegation_id"] if link else key, "envelope")
        with self._reading(key):
            return Envelope.model_validate(json.loads(row["envelope"])) if row else None

    def entry(self, delegation_id: str) -> Entry | None:
        row = self._row("delegations", delegation_id, "summary", "envelope", "evidence", "marked_wrong")
        if row is None:
            return None
        with self._reading(delegation_id):
            summary = _summary(row["summary"], row.get("marked_wrong"))
            parts = {"summary": summary, "envelope": json.loads(row["envelope"])}
            return Entry.model_validate(json.loads(row["evidence"]) | parts)

    def entries(self, ids: Iterable[str]) -> Iterator[Entry]:
        """Those that can be read."""
        for delegation_id in ids:
            with contextlib.suppress(MalformedRowError):
                if entry := self.entry(delegation_id):
                    yield entry

    @contextlib.contextmanager
    def _reading(self, row_id: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, KeyError, OverflowError, OSError, RecursionError):
            self.malformed.add(row_id)
            raise MalformedRowError(f"the row of {row_id} in {self.path} is malformed") from None

    def ids_starting_with(self, prefix: str) -> list[str]:
        query = "SELECT id FROM delegations WHERE id >= ? AND id < ? ORDER BY id LIMIT 10"
        return [row[0] for row in self._read(query, [prefix, prefix + "\uffff"])]

    def summaries(self, wanted: Filter | None = None) -> Iterator[Summary]:
        """The newest first, a page at a time, so that no read holds the database long. Skips malformed rows."""
        tests, values = (wanted or Filter()).sql()
        query = (
            "SELECT summary, marked_wrong, finished_at, id FROM delegations "
            f"WHERE {tests} AND (finished_at, id) < (?, ?) ORDER BY finished_at DESC, id DESC LIMIT {_PAGE}"
        )
        last: Sequence[Any] = (float("inf"), "")
        while page := self._read(query, [*values, *last]):
            for text, marked, _, row_id in page:
                try:
                    with self._reading(str(row_id)):
                        summary = _summary(text, marked)
                except MalformedRowError:
                    continue
                yield summary
            last = page[-1][2:]

    def mark_wrong(self, delegation_id: str) -> bool:
        with self._open() as connection:
            return (
                connection.execute("UPDATE delegations SET marked_wrong = 1 WHERE id = ?", [delegation_id]).rowcount > 0
            )

    def waiting(self) -> int:
        """How many rows have not reached the database yet."""
        return sum(1 for _ in self._spool.waiting())

    def count(self) -> int:
        return sum(row[0] for row in self._read("SELECT count(*) FROM delegations", []))

    def damage(self) -> str | None:
        """The first thing that SQLite's own check finds wrong."""
        return next((row[0] for row in self._read("PRAGMA quick_check(1)", []) if row[0] != "ok"), None)

    def prune(self, host: str, retention_days: int) -> None:
        """Only this host's rows, since each host has its own setting."""
        oldest = time.time() - retention_days * _DAY
        old = "SELECT id FROM delegations WHERE host = ? AND finished_at < ?"
        with self._open() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            expired = [row[0] for row in connection.execute(old, [host, oldest])]
            connection.execute(f"DELETE FROM links WHERE delegation_id IN ({old})", [host, oldest])
            connection.execute(f"DELETE FROM delegations WHERE id IN ({old})", [host, oldest])
            # What was picked up from a conversation goes once that has been idle for as long.
            connection.execute(
                "UPDATE conversations SET state = json_remove(state, '$.heard', '$.saved_at') WHERE json_valid(state) "
                "AND json_extract(state, '$.host') = ? AND json_extract(state, '$.saved_at') < ?",
                [host, oldest],
            )
        prune_reports(self.home, expired, oldest)

    def _row(self, table: str, row_id: str, *columns: str) -> Row | None:
        if waiting := self._spool.get(table, row_id):
            return waiting
        rows = self._read(f"SELECT {', '.join(columns)} FROM {table} WHERE id = ?", [row_id])
        return dict(zip(columns, rows[0], strict=True)) if rows else None

    def _read(self, query: str, values: Sequence[Any]) -> list[Any]:
        if not self.path.exists():
            return []
        with self._open() as connection:
            return connection.execute(query, values).fetchall()

    def _write(self, rows: list[tuple[str, Row]]) -> None:
        with self._lock:
            try:
                # Or each of thirty children would wait for the lock in turn.
                if time.monotonic() < self._locked_until:
                    raise LedgerError(f"{self.path} cannot be used: database is locked")
                self._insert(rows)
            except LedgerError:
                with contextlib.suppress(OSError):
                    for table, row in rows:
                        self._spool.put(table, row)
                raise

    def _insert(self, rows: list[tuple[str, Row]]) -> None:
        with self._open() as connection:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                waiting = [one for one in islice(self._spool.waiting(), _PAGE) if _fits(one[0], one[1])]
                for table, row in [*((table, row) for table, row, _ in waiting), *rows]:
                    columns = _COLUMNS[table]
                    updates = ", ".join(f"{name} = excluded.{name}" for name in columns[1:])
                    connection.execute(
                        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) "
                        f"ON CONFLICT (id) DO UPDATE SET {updates}",
                        [row[name] for name in columns],
                    )
            for _, _, path in waiting:
                path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                # The file may have been moved away or replaced since it was opened.
                if self._connection and (not self.path.exists() or self.path.stat().st_ino != self._inode):
                    self.close()
                if self._connection is None:
                    self._connection = connect(self.path)
                    self._connection.text_factory = partial(str, encoding="utf-8", errors="replace")
                    self._inode = self.path.stat().st_ino
                    weakref.finalize(self, self._connection.close)
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                    self._locked_until = time.monotonic() + _PAUSE_AFTER_A_LOCK
                raise LedgerError(f"{self.path} cannot be used: {getattr(error, 'strerror', None) or error}") from None

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None


def _fits(table: str, row: Row) -> bool:
    is_flat = all(isinstance(value, str | float | int | None) for value in row.values())
    return table in _COLUMNS and row.keys() == set(_COLUMNS[table]) and is_flat


def _links(delegation_id: str, keys: Sequence[str]) -> list[tuple[str, Row]]:
    return [("links", {"id": key, "delegation_id": delegation_id}) for key in keys]


def _summary(text: str, marked_wrong: Any) -> Summary:
    summary = Summary.model_validate_json(text)
    # A time that is no date raises here, and not in whatever shows it.
    for moment in (summary.started_at, summary.finished_at):
        date.fromtimestamp(moment)
    summary.marked_wrong = bool(marked_wrong)
    return summary
