"""Reads a workbook with openpyxl."""

from __future__ import annotations

import datetime
import html
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

from delegate_verify import limits
from delegate_verify.errors import require_within
from delegate_verify.support.office import markup
from delegate_verify.support.office.archive import open_package
from delegate_verify.support.office.budget import Budget
from delegate_verify.support.office.model import Document, Reading, Sheet

_PLAIN_FORMATS = ("General", "@", "0")
_FORMULA_TAG = re.compile(rb"<(?:\w+:)?f[ >/]")
# A sheet's page header or footer, as in `<oddHeader>&amp;CDraft`. openpyxl does not give these in its read-only mode.
_PAGE_HEADER = re.compile(rb"<(?:\w++:)?(?:odd|even|first)(?:Header|Footer)[^<>]*+>([^<]++)")
# A code in a page header, for a font (`&"Arial,Bold"`), a size (`&12`), a colour (`&KFF0000`) or a position (`&C`).
_HEADER_CODE = re.compile(r'&(?:"[^"]*+"|\d++|K.{6}|.)|_x000[aA]_')
_SHOWN_FOR_CODE = {"&&": "&"} | dict.fromkeys(("&L", "&C", "&R", "_x000a_", "_x000A_"), "\n")
# A part that holds comments, text boxes, a chart or SmartArt, such as `xl/charts/chart1.xml`.
_PART_WITH_WORDS = re.compile(r"xl/(?:comments|drawings/|charts/chart|diagrams/data).*\.xml")


class _Cell(NamedTuple):
    """One cell of a sheet: its value as text, its formula if any, and whether a number format changes its look."""

    value: str | None
    """None for a formula that was saved without its value."""
    formula: str
    is_formatted: bool


def read_workbook(data: bytes, budget: Budget) -> Reading:
    """Reads an Excel file into one table for each sheet, and a text that shows formulas beside their values."""
    with open_package(data, "workbook", budget) as package:
        # Not `catch_warnings`, which would swap the filters of the host's other threads too.
        warnings.filterwarnings("ignore", module=r"openpyxl\b")
        import openpyxl  # Third-party, big and rarely needed.

        # openpyxl gives either values or formulas, so a workbook with formulas is read twice.
        values = openpyxl.load_workbook(package.stream, read_only=True, keep_links=False, data_only=True)
        formulas = None
        if _FORMULA_TAG.search(package.stream.getvalue()):
            formulas = openpyxl.load_workbook(package.stream, read_only=True, keep_links=False)
        # XlsxWriter stores 0 for every formula, and asks Excel to compute them on loading.
        has_dummy_zeros = b'fullCalcOnLoad="1"' in package.main_part

        sheets, texts = [], []
        has_unread_figures = False
        area = 0
        for worksheet in values.worksheets:
            rows = list(_rows(worksheet, formulas, has_dummy_zeros, budget))
            columns = sorted({column for row in rows for column in row})
            area += len(rows) * len(columns)
            require_within(area, limits.FILE_CELLS, "cells")
            table = [[row[column].value if column in row else "" for column in columns] for row in rows]
            sheets.append(Sheet(worksheet.title, worksheet.sheet_state != "visible", table))
            texts.append("\n".join([worksheet.title, *(_row_text(row, columns) for row in rows)]))
            has_unread_figures |= any(cell.is_formatted or cell.value is None for row in rows for cell in row.values())
        texts += [budget.spend(line) for line in _lines_outside_cells(package.parts) if line]
        unread = "it holds a picture" if any(name.startswith("xl/media/") for name in package.parts) else ""
        document = Document(
            "\n\n".join(texts), values.sheetnames, {sheet.name: _filled_rows(sheet) for sheet in sheets}
        )
        return Reading(document, unread, has_unread_figures=has_unread_figures, sheets=sheets)


def _lines_outside_cells(parts: dict[str, bytes]) -> Iterator[str]:
    """Yields the text of a workbook's page headers and footers, comments, text boxes and charts."""
    for name, content in parts.items():
        for written in _PAGE_HEADER.findall(content):
            header = html.unescape(written.decode(errors="replace"))
            yield _HEADER_CODE.sub(lambda code: _SHOWN_FOR_CODE.get(code[0], ""), header).strip()
        if _PART_WITH_WORDS.fullmatch(name):
            root = ElementTree.fromstring(content)
            yield "\n".join(markup.lines_in(root))
            yield from map(markup.paragraph_text, root.iterfind(".//{*}comment"))


def _rows(worksheet: Any, formulas: Any, has_dummy_zeros: bool, budget: Budget) -> Iterator[dict[int, _Cell]]:
    """Yields each row of a sheet that holds something, as its cells by column index.

    `worksheet` holds the stored values. `formulas` is the same workbook loaded with its formulas, or None if it has
    none.
    """
    # The size that a sheet declares may be far too large, or too small.
    worksheet.reset_dimensions()
    if formulas is None:
        pairs: Iterator[Any] = ((row, row) for row in worksheet.iter_rows())
    else:
        formulas[worksheet.title].reset_dimensions()
        pairs = zip(worksheet.iter_rows(), formulas[worksheet.title].iter_rows(), strict=True)
    visited = 0
    for stored_row, written_row in pairs:
        visited += len(stored_row) or 1
        require_within(visited, limits.FILE_CELLS, "cells")
        budget.check_time()
        row = {}
        for column, (stored, written) in enumerate(zip(stored_row, written_row, strict=True)):
            if written.value is None:
                continue
            cell = _read_cell(stored, written, has_dummy_zeros)
            if budget.spend(cell.formula + (cell.value or "")):  # It returns the text, so empty cells are skipped.
                row[column] = cell
        if row:
            yield row


def _read_cell(stored: Any, written: Any, has_dummy_zeros: bool) -> _Cell:
    """Combines openpyxl's two views of a cell, its `stored` value and what was `written` in it, into one."""
    is_formatted = stored.data_type in ("n", "d") and stored.number_format not in _PLAIN_FORMATS
    if written.data_type != "f":
        return _Cell(_as_text(stored.value), "", is_formatted)
    # An array formula is an object that holds its text. A data table's has none.
    formula = written.value if isinstance(written.value, str) else getattr(written.value, "text", "=TABLE()")
    is_absent = stored.value is None and stored.data_type != "str"
    is_dummy = has_dummy_zeros and stored.value == 0
    return _Cell(None if is_absent or is_dummy else _as_text(stored.value), formula, is_formatted)


def _as_text(value: object) -> str:
    """Returns a cell's value as Excel would show it without a number format."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Excel shows 15 significant digits.
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    # Excel escapes a carriage return, and openpyxl leaves it so.
    return str(value).replace("_x000D_", "").strip()


def _row_text(row: dict[int, _Cell], columns: list[int]) -> str:
    """Returns a row as one line, with tabs between the given columns."""
    return "\t".join(_cell_text(row[column]) if column in row else "" for column in columns).rstrip()


def _cell_text(cell: _Cell) -> str:
    """Returns a cell on one line: its value, or `formula → value` if it has a formula."""
    if not cell.formula:
        shown = cell.value or ""
    elif cell.value is None:
        shown = f"{cell.formula} → (not computed)"
    else:
        shown = f"{cell.formula} → {cell.value}"
    return " ".join(shown.split())


def _filled_rows(sheet: Sheet) -> list[list[str]]:
    """Returns a sheet as a table for `Document.tables`: no empty rows, and "" for a formula that has no value."""
    return [[value or "" for value in row] for row in sheet.rows if any(row)]
