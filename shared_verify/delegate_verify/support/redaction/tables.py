"""Secrets that are known by a heading further up: a column's, or that of a Kubernetes Secret."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.support.redaction.names import Span, is_filled_in, is_secret, kind_of_secret, may_name_a_secret

_HEADER = r"[\w \t\"'|│,;.-]{3,2000}"
_SEPARATORS = ",;\t|│"
_INSERT = r"(?i)insert into [^\s(]{1,100}+ ?\(([^()]{1,2000}+)\)\s{0,20}+values"
_SQL_ROW = r"[\s,]{0,100}+\(((?:'[^']{0,2000}+'|[^()']|\(\)){1,500}+)\)"
_IS_A_KUBERNETES_SECRET = r"kind\"?: ?\"?Secret\b"
_DATA_IN_YAML = r"(?m)^( {0,40}+)(?:data|stringData):[ \r]*+\n((?:\1 .*+\n?)++)"
_DATA_IN_JSON = r"\"(?:data|stringData)\": ?()\{([^{}]*+)"


def values_under_headings(text: str) -> Iterator[Span]:
    yield from _in_columns(text)
    yield from _in_inserts(text)
    if re.search(_IS_A_KUBERNETES_SECRET, text):
        yield from _in_a_kubernetes_secret(text)


def _in_columns(text: str) -> Iterator[Span]:
    """A table ends at the first line with another number of cells, other than a rule."""
    start, separator, header = 0, "", list[str]()
    for line in text.split("\n"):
        cells = _cells(line, separator, start) if header else []
        if header and len(cells) == len(header):
            yield from _secret_cells(header, cells, text)
        elif line.strip("-+=|─┼ \r") or not line:
            separator, header = _as_a_header(line)
        start += len(line) + 1


def _as_a_header(line: str) -> tuple[str, list[str]]:
    """Returns the separator and the titles, if the line heads a column of secrets."""
    if not re.fullmatch(_HEADER, line.rstrip("\r")) or not may_name_a_secret(line):
        return "", []
    separator = max(_SEPARATORS, key=line.count)
    titles = [line[first:last] for first, last in _cells(line, separator, 0)]
    is_a_header = len(list(filter(None, titles))) > 1 and all(title.count(" ") < 3 for title in titles)
    # A list of a function's parameters has a space after each comma.
    if is_a_header and ", " not in line and any(map(kind_of_secret, titles)):
        return separator, titles
    return "", []


def _in_inserts(text: str) -> Iterator[Span]:
    for insert in re.finditer(_INSERT, text):
        header, position = [name.strip(' \n`"') for name in insert[1].split(",")], insert.end()
        while any(map(kind_of_secret, header)) and (row := re.compile(_SQL_ROW).match(text, position)):
            yield from _secret_cells(header, _cells(row[1], ",", row.start(1)), text)
            position = row.end()


def _cells(line: str, separator: str, offset: int) -> list[Span]:
    """Returns where each cell's value is, without its padding and quotes."""
    spans = []
    cell_pattern = rf"(?:^|[{separator}]) *+(?:\"((?:[^\"]|\"\")*+)\"|'([^']*+)'|([^{separator}]*+))"
    # The space lets a line start with an empty cell.
    for cell in re.finditer(cell_pattern, f" {line}"):
        group = cell.lastindex or 0
        first = offset + cell.start(group) - 1
        spans.append((first, first + len(cell[group].rstrip())))
    return spans


def _secret_cells(header: list[str], cells: list[Span], text: str) -> Iterator[Span]:
    for title, (first, last) in zip(header, cells, strict=False):
        if kind_of_secret(title) and text[first:last].strip("-:=") and is_secret(title, text[first:last]):
            yield first, last


def _in_a_kubernetes_secret(text: str) -> Iterator[Span]:
    """Every value of its data is secret, whatever it is called. Other documents of the same file are left alone."""
    start = 0
    for document in text.split("\n---"):
        if re.search(_IS_A_KUBERNETES_SECRET, document):
            for data in (*re.finditer(_DATA_IN_YAML, document), *re.finditer(_DATA_IN_JSON, document)):
                values = re.compile(r"\s*+(?:\"?[\w.-]++\"?: ?)?+(?:\"([^\"\n]*+)\",?|(.*+))")
                for value in values.finditer(document, *data.span(2)):
                    first, last = value.span(value.lastindex or 0)
                    if last - first > 3 and is_filled_in(document[first:last]):
                        yield start + first, start + last
        start += len(document) + len("\n---")
