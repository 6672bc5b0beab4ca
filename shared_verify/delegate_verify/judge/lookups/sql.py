"""A read-only query over tables in files and in the output of calls, so that totals are computed and not estimated."""

from __future__ import annotations

import contextlib
import re
import sqlite3
import time
from collections.abc import Callable

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.lookups.tables import Column, Table, columns_of

_MOST_TABLES = 6
_MOST_ROWS_SHOWN = 200
_NO_SUCH_TABLE = re.compile(r"no such table: (.+)")
_QUOTED = re.compile(r"""'(?:[^']|'')*+'|"((?:[^"]|"")*+)\"""")
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


def run_query(query: str, find_table: Callable[[str], Table]) -> str:
    """Runs the judge's read-only SQL, and returns the rows as text. `find_table` loads each table that it names."""
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA temp_store = MEMORY")
        columns: list[str] = []
        stand_ins: dict[object, str] = {}
        for _ in range(_MOST_TABLES + 1):
            try:
                return _select(database, _with_strict_names(query))
            except (sqlite3.Error, ValueError) as error:
                missing = _NO_SUCH_TABLE.fullmatch(str(error))
                if missing is None:
                    raise UndecidableError("; ".join([str(error), *columns])) from None
                columns.append(_load(database, missing[1], columns_of(find_table(missing[1]), stand_ins)))
    raise UndecidableError(f"a query may use at most {_MOST_TABLES} tables")


def _select(database: sqlite3.Connection, query: str) -> str:
    """Runs a query that may only read, within limits of time and size, and returns its first rows as text."""
    deadline = time.monotonic() + limits.SQL_SECONDS
    database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
    database.set_progress_handler(lambda: time.monotonic() > deadline, 1_000)
    usual_length = database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.SQL_VALUE_BYTES)
    try:
        cursor = database.execute(query)
        rows = cursor.fetchmany(_MOST_ROWS_SHOWN + 1)
    finally:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, usual_length)
        database.set_authorizer(None)
        database.set_progress_handler(None, 0)
    lines = [", ".join(column[0] for column in cursor.description or ())]
    lines += [", ".join(str(value)[:1_000] for value in row) for row in rows[:_MOST_ROWS_SHOWN]]
    if len(rows) > _MOST_ROWS_SHOWN:
        lines.append("(more rows)")
    return "\n".join(lines if rows else [*lines, "(no rows)"])


def _load(database: sqlite3.Connection, name: str, columns: list[Column]) -> str:
    """Creates and fills a table. Returns a remark that names its columns, for a query that gets them wrong."""
    definitions = (f"{_quoted(column.name)} {'NUMERIC' if column.is_numeric else 'TEXT'}" for column in columns)
    rows = zip(*(column.cells for column in columns), strict=True)
    try:
        database.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(definitions)})")
        database.executemany(f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(columns))})", rows)
    except (sqlite3.Error, ValueError, OverflowError) as error:
        raise UndecidableError(f"{name} could not be loaded: {error}") from None
    return f"{name} has the columns {', '.join(column.name for column in columns)}"


def _quoted(name: str) -> str:
    """Returns a table's or a column's name as a safely quoted SQL identifier."""
    return "`" + name.replace("`", "``") + "`"


def _with_strict_names(query: str) -> str:
    """Returns the query with backticks for double quotes, or SQLite would take a misspelt column for a string."""
    return _QUOTED.sub(lambda found: found[0] if found[1] is None else _quoted(found[1].replace('""', '"')), query)
