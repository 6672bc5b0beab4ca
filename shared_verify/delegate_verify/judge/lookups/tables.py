"""Records as the columns of a query, with figures as numbers however people write them, and with no secrets."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from delegate_verify.errors import InputError
from delegate_verify.support.documents import parse_json
from delegate_verify.support.formats import json_lines, json_records, table
from delegate_verify.support.redaction import MARK, Redactor
from delegate_verify.support.redaction.fields import is_a_secret_field, labelled_entries
from delegate_verify.support.redaction.known import KnownSecrets
from delegate_verify.support.redaction.names import kind_of_secret

_MOST_COLUMNS = 200
_SAMPLE = 200
_CURRENCY = r"(?:[$€£¥₹]\s?|[A-Z]{3}\s)?"
_UNIT = r"(?:\s?[$€£¥₹%]|\s[A-Z]{3})?"
_ANYTHING_BUT_PLAIN = re.compile(r"[^\d.\n-]|\.\d+\.")
_LEADING_ZERO = re.compile(r"^0\d", re.MULTILINE)


class _Style(NamedTuple):
    """A way to write numbers."""

    pattern: re.Pattern[str]
    point: str


def _style(groups: str, point: str) -> _Style:
    """Returns a number format, by which cells such as "$1,200.50" are known. `groups` is its thousands mark."""
    digits = rf"(?:\d{{1,3}}(?:[{groups}\s']\d{{3}})+|\d+)(?:[{point}]\d+)?"
    return _Style(re.compile(rf"\s*[+-]?{_CURRENCY}-?{digits}{_UNIT}\s*"), point)


_STYLES = (_style(",", "."), _style(".", ","))


class Table(NamedTuple):
    header: list[str]
    rows: Iterable[list[Any]]
    secrets: KnownSecrets


class Column(NamedTuple):
    name: str
    cells: Sequence[Any]
    is_numeric: bool = False


def table_in(text: str, redact: Redactor) -> Table:
    """Returns CSV, JSON or JSON Lines as a table for the judge's SQL, with secrets inside JSON records hidden."""
    if not text.lstrip().startswith(("[", "{")):
        return Table(*table(text), redact.known)
    try:
        records = json_records(parse_json(text))
    except InputError:
        records = json_lines(text)
    objects = [record if isinstance(record, dict) else {"value": record} for record in records]
    header = list({key: None for fields in objects for key in fields})[:_MOST_COLUMNS]
    may_hold_pairs = "value" in map(str.lower, header)

    def without_entries(fields: dict[str, Any]) -> dict[str, Any]:
        """Hides the value of a record such as {"name": "password", "value": ...}."""
        return fields | dict.fromkeys(labelled_entries(fields), MARK) if may_hold_pairs else fields

    def cell(value: Any) -> Any:
        """Returns a value that SQLite can hold: a nested list or object becomes JSON text with no secrets."""
        return json.dumps(redact(value), ensure_ascii=False) if isinstance(value, dict | list) else value

    return Table(
        header, ([cell(fields.get(key)) for key in header] for fields in map(without_entries, objects)), redact.known
    )


def columns_of(found: Table, stand_ins: dict[Any, str]) -> list[Column]:
    """Returns a table's columns, each with a unique name, with figures as numbers and secrets replaced.

    `stand_ins` gives each secret the same replacement in every table of a query, so that joins on it hold.
    """
    header = found.header[:_MOST_COLUMNS] or ["value"]
    columns: list[Column] = []
    width = len(header)
    # All cells, row after row. One flat list takes far less memory than a list for each row.
    cells_by_row: list[Any] = []
    padding = [None] * width
    for row in found.rows:
        cells_by_row += row if len(row) == width else [*row, *padding][:width]
    for number, title in enumerate(header, 1):
        cells = cells_by_row[number - 1 :: width]
        is_usable = title and title.lower() not in (column.name.lower() for column in columns)
        name = title if is_usable else f"column{number}"
        secrets = _secrets_among(cells, title, found.secrets)
        for secret in secrets:
            stand_ins.setdefault(secret, f"{MARK} {len(stand_ins) + 1}")
        columns.append(Column(name, [stand_ins.get(cell, cell) for cell in cells]) if secrets else _column(name, cells))
    return columns


def _secrets_among(cells: list[Any], title: str, known: KnownSecrets) -> list[Any]:
    """Returns a column's cells that are secrets. They are masked before any query runs, which could disguise them."""
    if kind_of_secret(title):
        return [cell for cell in cells if is_a_secret_field(title, cell)]
    if known and known.any_in("\n".join(map(str, cells))):
        return [cell for cell in cells if known.any_in(str(cell))]
    return []


def _column(name: str, cells: list[Any]) -> Column:
    """Returns a column, numeric if most cells are figures such as "$1,200.50". Codes such as "007" stay text."""
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    sample = texts[:_SAMPLE]
    figures = sum(any(style.pattern.fullmatch(text) for style in _STYLES) for text in sample)
    if 2 * figures < len(sample):
        return Column(name, cells)
    all_texts = "\n".join(texts)
    if _LEADING_ZERO.search(all_texts):
        return Column(name, cells)
    if _ANYTHING_BUT_PLAIN.search(all_texts):
        style = max(_STYLES, key=lambda style: sum(map(bool, map(style.pattern.fullmatch, texts))))
        cells = [_as_a_number(cell, style) for cell in cells]
    elif "" in cells:
        cells = [None if cell == "" else cell for cell in cells]
    return Column(name, cells, is_numeric=True)


def _as_a_number(cell: Any, style: _Style) -> Any:
    """Returns a figure without its currency and thousands marks, for SQLite to read. Other cells stay as they are."""
    if not isinstance(cell, str):
        return cell
    if not style.pattern.fullmatch(cell):
        return cell or None
    return re.sub(rf"[^\d{style.point}-]", "", cell).replace(",", ".")
