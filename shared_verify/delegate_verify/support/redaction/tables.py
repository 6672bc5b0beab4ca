"""Finds secrets by a heading further up: the title of their column, or the kind of a Kubernetes Secret."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.support.redaction.names import (
    Span,
    is_no_placeholder,
    is_secret,
    kind_of_secret,
    may_name_a_secret,
    text_at,
)

_HEADER = r"[\w \t\"'|│,;.-]{3,2000}"
_SEPARATORS = ",;\t|│"
# `INSERT INTO users (name, password) VALUES`, with the columns captured, and then each `('ann', '...')`.
_INSERT = r"(?i)insert into [^\s(]{1,100}+ ?\(([^()]{1,2000}+)\)\s{0,20}+values"
_SQL_ROW = r"[\s,]{0,100}+\(((?:'[^']{0,2000}+'|[^()']|\(\)){1,500}+)\)"
_IS_A_KUBERNETES_SECRET = r"kind\"?: ?\"?Secret\b"
# The `data` or `stringData` of a Secret, and then each `key: value` or further line in it.
_DATA_IN_YAML = r"(?m)^( {0,40}+)(?:data|stringData):[ \r]*+\n(?P<entries>(?:\1 .*+\n?)++)"
_DATA_IN_JSON = r"\"(?:data|stringData)\": ?\{(?P<entries>[^{}]*+)"
_DATA_VALUE = r"\s*+(?:\"?[\w.-]++\"?: ?)?+(?:\"([^\"\n]*+)\",?|(.*+))"


def values_under_headings(text: str) -> Iterator[Span]:
    """Yields the spans of secrets in the text's tables, SQL inserts and Kubernetes Secrets."""
    yield from _in_columns(text)
    yield from _in_inserts(text)
    yield from _in_kubernetes_secrets(text)


def _in_columns(text: str) -> Iterator[Span]:
    """Yields the cells under a title such as `password`, in CSV or a drawn table.

    A table ends at the first line that has another number of cells and is not a horizontal rule.
    """
    offset = 0
    separator = ""
    header: list[str] = []
    for line in text.split("\n"):
        cells = _cells(line, separator, offset) if header else []
        is_rule = line and not line.strip("-+=|─┼ \r")
        if header and len(cells) == len(header):
            yield from _secret_cells(header, cells, text)
        elif not is_rule:
            separator, header = _as_a_header(line)
        offset += len(line) + 1


def _as_a_header(line: str) -> tuple[str, list[str]]:
    """Returns the line's separator and titles if it heads a table with a column of secrets, or else "" and []."""
    if not re.fullmatch(_HEADER, line.rstrip("\r")) or not may_name_a_secret(line):
        return "", []
    if ", " in line:
        return "", []  # A list of a function's parameters has a space after each comma.
    separator = max(_SEPARATORS, key=line.count)
    titles = [text_at(line, span) for span in _cells(line, separator, 0)]
    has_several_short_titles = sum(map(bool, titles)) > 1 and all(title.count(" ") < 3 for title in titles)
    if has_several_short_titles and any(map(kind_of_secret, titles)):
        return separator, titles
    return "", []


def _in_inserts(text: str) -> Iterator[Span]:
    """Yields the values that an SQL `INSERT` puts into a column such as `password`."""
    for insert in re.finditer(_INSERT, text):
        columns = [name.strip(' \n`"') for name in insert[1].split(",")]
        if not any(map(kind_of_secret, columns)):
            continue
        position = insert.end()
        while row := re.compile(_SQL_ROW).match(text, position):
            yield from _secret_cells(columns, _cells(row[1], ",", row.start(1)), text)
            position = row.end()


def _cells(line: str, separator: str, offset: int) -> list[Span]:
    """Returns the span of each cell's bare value, so that a secret can be masked. The line starts at `offset`."""
    spans = []
    cell_pattern = rf"(?:^|[{separator}]) *+(?:\"((?:[^\"]|\"\")*+)\"|'([^']*+)'|([^{separator}]*+))"
    # The space lets a line start with an empty cell.
    for cell in re.finditer(cell_pattern, f" {line}"):
        group = cell.lastindex or 0
        start = offset + cell.start(group) - 1
        spans.append((start, start + len(cell[group].rstrip())))
    return spans


def _secret_cells(header: list[str], cells: list[Span], text: str) -> Iterator[Span]:
    """Yields the cells of one row that hold a secret, going by the title of their column."""
    for title, cell in zip(header, cells, strict=False):
        value = text_at(text, cell)
        is_rule = not value.strip("-:=")
        if not is_rule and is_secret(title, value):
            yield cell


def _in_kubernetes_secrets(text: str) -> Iterator[Span]:
    """Yields every value in the data of a Kubernetes Secret, whatever its key. Other documents are left alone."""
    offset = 0
    for document in text.split("\n---"):
        if re.search(_IS_A_KUBERNETES_SECRET, document):
            for start, end in _data_values(document):
                yield offset + start, offset + end
        offset += len(document) + len("\n---")


def _data_values(document: str) -> Iterator[Span]:
    """Yields the spans to redact in a Kubernetes Secret's data: all values but very short ones and placeholders."""
    for data in (*re.finditer(_DATA_IN_YAML, document), *re.finditer(_DATA_IN_JSON, document)):
        for entry in re.compile(_DATA_VALUE).finditer(document, *data.span("entries")):
            span = entry.span(entry.lastindex or 0)
            value = text_at(document, span)
            if len(value) > 3 and is_no_placeholder(value):
                yield span
