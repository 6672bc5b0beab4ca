"""A read-only query over tables in files and in the output of calls, so that totals are computed and not estimated."""

from __future__ import annotations

import contextlib
import json
import re
import sqlite3
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from delegate_verify import limits
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.support.documents import parse_json
from delegate_verify.support.formats import json_lines, json_records, table

_MOST_TABLES = 6
_MOST_COLUMNS = 200
_MOST_ROWS_SHOWN = 200
_NO_SUCH_TABLE = re.compile(r"no such table: (.+)")
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


class Table(NamedTuple):
    header: list[str]
    rows: Iterable[list[Any]]


def table_in(text: str) -> Table:
    """Returns the records of CSV, JSON or JSON Lines."""
    if not text.lstrip().startswith(("[", "{")):
        return Table(*table(text))
    try:
        records = json_records(parse_json(text))
    except InputError:
        records = json_lines(text)
    objects = [record if isinstance(record, dict) else {"value": record} for record in records]
    header = list({key: None for fields in objects for key in fields})[:_MOST_COLUMNS]
    return Table(header, ([_cell(fields.get(key)) for key in header] for fields in objects))


def run_query(query: str, find_table: Callable[[str], Table]) -> str:
    """Returns the rows as text. A table is loaded when the query turns out to need it."""
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.SQL_VALUE_BYTES)
        database.execute("PRAGMA temp_store = MEMORY")
        columns: list[str] = []
        for _ in range(_MOST_TABLES + 1):
            try:
                return _select(database, query)
            except (sqlite3.Error, ValueError) as error:
                missing = _NO_SUCH_TABLE.fullmatch(str(error))
                if missing is None:
                    raise UndecidableError("; ".join([str(error), *columns])) from None
                columns.append(_load(database, missing[1], find_table(missing[1])))
    raise UndecidableError(f"a query may use at most {_MOST_TABLES} tables")


def _select(database: sqlite3.Connection, query: str) -> str:
    deadline = time.monotonic() + limits.SQL_SECONDS
    database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
    database.set_progress_handler(lambda: time.monotonic() > deadline, 1_000)
    try:
        cursor = database.execute(query)
        rows = cursor.fetchmany(_MOST_ROWS_SHOWN + 1)
    finally:
        database.set_authorizer(None)
        database.set_progress_handler(None, 0)
    lines = [", ".join(column[0] for column in cursor.description or ())]
    lines += [", ".join(str(value)[:1_000] for value in row) for row in rows[:_MOST_ROWS_SHOWN]]
    if len(rows) > _MOST_ROWS_SHOWN:
        lines.append("(more rows)")
    return "\n".join(lines if rows else [*lines, "(no rows)"])


def _load(database: sqlite3.Connection, name: str, found: Table) -> str:
    """Returns a remark on the table's columns, for a query that gets them wrong."""
    header: list[str] = []
    for number, title in enumerate(found.header[:_MOST_COLUMNS] or ["value"], 1):
        is_usable = title and title.lower() not in map(str.lower, header)
        header.append(title if is_usable else f"column{number}")
    width, padding = len(header), [None] * len(header)
    rows = (row if len(row) == width else [*row, *padding][:width] for row in found.rows)
    try:
        database.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(f'{_quoted(title)} NUMERIC' for title in header)})")
        database.executemany(f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * width)})", rows)
    except (sqlite3.Error, ValueError, OverflowError) as error:
        raise UndecidableError(f"{name} could not be loaded: {error}") from None
    return f"{name} has the columns {', '.join(header)}"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
