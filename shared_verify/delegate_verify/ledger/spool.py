"""Rows that wait in plain files while the database cannot be written."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from delegate_verify.home import write_private

Row = dict[str, Any]


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, table: str, row_id: str) -> Path:
        return self._folder / f"{table}-{hashlib.sha256(row_id.encode()).hexdigest()[:32]}.json"

    def put(self, table: str, row: Row) -> None:
        write_private(self._path(table, row["id"]), json.dumps(row))

    def get(self, table: str, row_id: str) -> Row | None:
        return _load(self._path(table, row_id))

    def waiting(self) -> Iterator[tuple[str, Row, Path]]:
        for path in self._folder.glob("*-*.json"):
            if row := _load(path):
                yield path.name.partition("-")[0], row, path


def _load(path: Path) -> Row | None:
    try:
        row = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return row if isinstance(row, dict) else None
