"""Rows that wait in plain files while the database cannot be written."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from delegate_verify.home import write_private

Row = dict[str, Any]


class WaitingRow(NamedTuple):
    table: str
    row: Row
    path: Path


class Spool:
    """A folder with one JSON file for each row that has not reached the database."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, table: str, row: Row) -> None:
        """Stores a row to wait for the database, in place of any waiting row with the same id."""
        write_private(self._path(table, row["id"]), json.dumps(row))

    def get(self, table: str, row_id: str) -> Row | None:
        """Returns the waiting row with this id, if there is one."""
        return _load_row(self._path(table, row_id))

    def waiting(self) -> Iterator[WaitingRow]:
        """Yields every waiting row that can be read."""
        for path in self._folder.glob("*-*.json"):
            if row := _load_row(path):
                table, _, _ = path.name.partition("-")
                yield WaitingRow(table, row, path)

    def _path(self, table: str, row_id: str) -> Path:
        """Returns the path of a row's file. The id is hashed, since a host's ids may hold any character."""
        return self._folder / f"{table}-{hashlib.sha256(row_id.encode()).hexdigest()[:32]}.json"


def _load_row(path: Path) -> Row | None:
    """Returns the JSON object in a file, or None if the file is missing or holds anything else."""
    try:
        row = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return row if isinstance(row, dict) else None
