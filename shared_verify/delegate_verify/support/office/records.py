"""Counts the records of a workbook, by the rules for CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.support.formats import records_in
from delegate_verify.support.office.model import Reading, Sheet
from delegate_verify.support.text import listed

# Stands for a formula without its value, so that a row such as `Total, =SUM(B2:B9)` still looks like a total.
_SOME_FIGURE = "0"


def count_rows(
    reading: Reading, *, at: str | None = None, unique_by: str | None = None, skip_units: bool = False
) -> int:
    """Counts the records in the sheet named `at`, or else in the first visible sheet with data."""
    if not reading.sheets:
        raise UndecidableError("records are counted in a workbook's sheets, and this file has none")
    sheet = _choose_sheet(reading.sheets, at)
    # A row of formulas that all give "" looks empty.
    rows = [row for row in sheet.rows if any(value != "" for value in row)]
    if not rows:
        return 0
    _require_values(rows, unique_by)
    _require_one_header_row(rows)
    text = io.StringIO()
    text.write("sep=,\n")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows([_SOME_FIGURE if value is None else value for value in row] for row in rows)
    return records_in(text.getvalue(), "csv", unique_by=unique_by, skip_units=skip_units)


def _choose_sheet(sheets: Sequence[Sheet], name: str | None) -> Sheet:
    """Returns the sheet of this name, in any case. With no name, it is the first visible sheet with data."""
    if not name:
        return next((sheet for sheet in sheets if sheet.rows and not sheet.is_hidden), sheets[0])
    for sheet in sheets:
        if sheet.name.strip().casefold() == name.casefold():
            return sheet
    raise InputError(f"it has no sheet {name!r}, only {listed(sheet.name for sheet in sheets)}")


def _require_values(rows: list[list[str | None]], unique_by: str | None) -> None:
    """Raises `UndecidableError` if the count would depend on formulas that were saved without values."""
    if not all(any(row) for row in rows):
        raise UndecidableError("a row holds only formulas that were saved without their values")
    if not unique_by:
        return
    for column, name in enumerate(rows[0]):
        is_key = (name or "").casefold() == unique_by.casefold()
        if is_key and any(row[column] is None for row in rows):
            raise UndecidableError(f"the column {name!r} holds formulas that were saved without their values")


def _require_one_header_row(rows: list[list[str | None]]) -> None:
    """Raises `UndecidableError` if the header seems to span two rows, which would add a record.

    Merged cells leave such a header with gaps in each row that the other row fills.
    """
    if len(rows) < 2:
        return
    pairs = list(zip(rows[0], rows[1], strict=True))
    is_merged_down = any(upper and lower == "" for upper, lower in pairs)
    is_merged_across = any(upper == "" and lower for upper, lower in pairs[1:])
    if is_merged_down and is_merged_across:
        raise UndecidableError("its header seems to take more than one row; it must be the first row alone")
