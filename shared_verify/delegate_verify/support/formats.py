"""Reading the structure of a file that a check names."""

from __future__ import annotations

import csv
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

from delegate_verify import limits
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.support.documents import check_yaml_syntax, parse_json
from delegate_verify.support.text import listed

_DELIMITERS = ",\t;|"
_HAS_NO_RECORDS = ("yaml", "yml", "toml", "md", "html", "xml", "xlsx", "parquet")
_SIDE_LISTS = ("errors", "warnings")
_OTHER_MARKUP = (".tex", ".org", ".ipynb", ".typ", ".rtf", ".wiki", ".textile", ".xml")
_HTML_HEADING = re.compile(r"<h[1-6][^<>]{0,200}>(.{0,300}?)</h[1-6]>", re.IGNORECASE | re.DOTALL)
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_LINE = re.compile(r".*\n|.+")
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|合计|总计):?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+$€£¥\d.,% ]*")
_UNDERLINE = re.compile(r"([=~^\"'*+#-])\1{2,}\s*")


def is_binary(text: str) -> bool:
    return "\0" in text or text.startswith("%PDF-")


def require_text(text: str, path: str) -> None:
    """A PDF or a Word file holds its words compressed, so that missing them in its bytes proves nothing."""
    if is_binary(text):
        raise UndecidableError(f"{path} is not a text file, so what it says cannot be read")


def _require_within(amount: int, limit: int, what: str) -> None:
    """Parsing happens inside the host, whose time and memory are the user's."""
    if amount > limit:
        raise UndecidableError(f"it is over the limit of {limit:,} {what}")


def _require_few_values(text: str) -> None:
    _require_within(sum(map(text.count, ",[{")), limits.FILE_JSON_VALUES, "commas and brackets for reading JSON")


def headings(text: str, path: str) -> list[str]:
    require_text(text, path)
    if path.endswith(_OTHER_MARKUP):
        raise UndecidableError("headings are read in Markdown, HTML, reStructuredText and AsciiDoc only")
    _require_within(len(text), limits.HEADINGS_CHARS, "characters for reading headings")
    if path.endswith((".html", ".htm")):
        return [re.sub(r"<[^<>]*>", "", heading) for heading in _HTML_HEADING.findall(text)]
    if path.endswith(".rst"):
        return [line for line, below in pairwise(text.split("\n")) if line.strip() and _UNDERLINE.fullmatch(below)]
    if path.endswith((".adoc", ".asciidoc")):
        return re.findall(r"^={1,6} (.+)", text, re.MULTILINE)
    from markdown_it import MarkdownIt

    blocks = text.count("\n") + len(re.findall(r">|[-*+.)][ \t]", text))
    _require_within(blocks, limits.HEADINGS_BLOCKS, "lines, list items and quotes for reading headings")
    tokens = MarkdownIt("commonmark").disable("inline").parse(_FRONT_MATTER.sub("", text))
    found = [inner.content for token, inner in pairwise(tokens) if token.type == "heading_open"]
    return found + [
        one for token in tokens if token.type == "html_block" for one in _HTML_HEADING.findall(token.content)
    ]


def format_problem(text: str, format_name: str) -> str | None:
    try:
        if format_name == "json":
            _require_few_values(text)
            parse_json(text, lenient=False)
        elif format_name == "yaml":
            _require_within(len(text), limits.FILE_YAML_CHARS, "characters for reading YAML")
            check_yaml_syntax(text)
        elif format_name == "toml":
            _require_within(len(text), limits.FILE_TOML_CHARS, "characters for reading TOML")
            tomllib.loads(text)
        elif format_name == "csv":
            return _ragged_row(text)
        elif is_binary(text):
            return "it is binary"
    except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
        return str(error)
    return None


def records_in(text: str, suffix: str, *, at: str | None = None, unique_by: str | None = None) -> int:
    """Counts the records of a CSV, TSV, JSON, JSON Lines or plain list file. `suffix` is like `csv` or `.csv`.

    Raises `InputError` if the file is not what its name says, and `UndecidableError` if its records cannot be told.
    """
    return count_records(_records(text, suffix.lower().removeprefix("."), at, unique_by), unique_by)


def count_records(records: Iterable[Any], unique_by: str | None = None) -> int:
    """Records that share the field `unique_by` count once."""
    if not unique_by:
        return sum(1 for _ in records)
    keys = (_descend(record, unique_by) if isinstance(record, dict) else record for record in records)
    encode = json.JSONEncoder(sort_keys=True).encode
    # Hashes take a fraction of the memory that the keys would.
    return len({hash(encode(key)) for key in keys if key is not None})


def json_records(document: Any, at: str | None = None) -> list[Any]:
    """The records of a JSON value, or of its part at a dotted path."""
    value = _descend(document, at) if at else document
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        raise InputError(f"there is no list at {at!r}" if at else "it is not a list")
    entries = list(value.values())
    if _are_alike(entries) or (at and len({type(entry) for entry in entries if entry is not None}) == 1):
        return entries
    lists = [name for name, inner in value.items() if isinstance(inner, list)]
    lists = [name for name in lists if name not in _SIDE_LISTS] if len(lists) > 1 else lists
    if len(lists) == 1:
        return list(value[lists[0]])
    raise UndecidableError(f"it is an object with no single list of records; name one of {listed(value, 5)} in `at`")


def _are_alike(entries: list[Any]) -> bool:
    """Whether an object's values are records, keyed by their ids: objects with a field in common."""
    if len(entries) == 1 or not all(isinstance(entry, dict) for entry in entries):
        return False
    return not entries or bool(set(entries[0]).intersection(*entries[1:]))


def _descend(value: Any, dotted: str) -> Any:
    if isinstance(value, dict) and dotted in value:
        return value[dotted]
    for name in filter(None, dotted.removeprefix("$").replace("[", ".").replace("]", "").split(".")):
        if isinstance(value, list) and name.isdecimal() and int(name) < len(value):
            value = value[int(name)]
        else:
            value = value.get(name) if isinstance(value, dict) else None
    return value


def _records(text: str, suffix: str, at: str | None, unique_by: str | None) -> Iterable[Any]:
    is_table = suffix in ("csv", "tsv")
    if suffix in _HAS_NO_RECORDS or (is_binary(text) and suffix not in ("csv", "tsv", "json", "jsonl", "ndjson")):
        raise UndecidableError("records are counted only in CSV, TSV, JSON and JSON Lines")
    if suffix in ("jsonl", "ndjson"):
        return json_lines(text)
    if suffix == "json" or (not is_table and text.lstrip().startswith(("[", "{"))):
        _require_few_values(text)
        try:
            document = parse_json(text)
        except InputError as error:
            if "Extra data" not in str(error):
                raise
            return json_lines(text)
        return json_records(document, at)
    if suffix in ("txt", "list", "lst"):
        _require_within(text.count("\n"), limits.FILE_LINES, "lines")
        return (entry for line in _LINE.finditer(text) if (entry := line[0].strip()))
    header, rows = table(text)
    if len(header) == 1 and not is_table:
        raise UndecidableError("nothing shows whether its first line is a header; name it .csv or .txt")
    rows = records_of(header, rows)
    if not unique_by:
        return rows
    columns = [name.casefold() for name in header]
    if unique_by.casefold() not in columns:
        raise InputError(f"it has no column {unique_by!r}")
    column = columns.index(unique_by.casefold())
    return (row[column].strip() if column < len(row) and row[column].strip() else None for row in rows)


def table(text: str) -> tuple[list[str], Iterator[list[str]]]:
    """The header and the records of CSV or TSV."""
    if is_binary(text):
        raise InputError("it is binary, not CSV")
    if text.lstrip().startswith("```"):
        raise InputError("it is wrapped in a Markdown code fence, which is not CSV")
    _require_within(text.count("\n"), limits.FILE_LINES, "lines")
    _require_within(sum(map(text.count, _DELIMITERS)), limits.FILE_CELLS, "cells")
    # Excel reads a first line such as `sep=;` as naming the delimiter.
    named = re.match(r"\"?sep=(.)\"?[ ,;\t]*\n", text)
    # Files that were joined keep the byte order mark before each header.
    text = (text[named.end() :] if named else text).replace("\n\ufeff", "\n")
    delimiter = named[1] if named else max(_DELIMITERS, key=lambda mark: _header_width(text, mark))
    rows = _rows(text, delimiter)
    header = next(rows, [])
    if sum(bool(cell.strip()) for cell in header) == 1 or (header[:1] and header[0].startswith("# ")):
        _refuse_a_title(text, header)
    return [cell.strip() for cell in header], rows


def records_of(header: list[str], rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """The records, less a header that is repeated where files were joined. A closing total cannot be counted."""
    row: list[str] = []
    names = _names(header)
    for row in rows:
        if _names(row) != names:
            yield row
    label, *rest = [cell.strip() for cell in row if cell.strip()] or [""]
    if rest and _TOTAL.fullmatch(label) and all(map(_FIGURE.fullmatch, rest)):
        raise UndecidableError(f"its last row, {label!r}, looks like a total and not a record")


def _names(row: list[str]) -> list[str]:
    """With one column, a record may well be the header's word in another case."""
    cells = [name for cell in row if (name := cell.strip())]
    return [cell.casefold() for cell in cells] if len(cells) > 1 else cells


def json_lines(text: str) -> list[Any]:
    _require_within(text.count("\n"), limits.FILE_JSON_LINES, "lines of JSON")
    _require_few_values(text)
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            records += [parse_json(line)] if line.strip() else []
        except InputError as error:
            raise InputError(f"line {number} is {error}") from None
    return records


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # The limit is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    reader = csv.reader((line[0] for line in _LINE.finditer(text)), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from (row for row in reader if "".join(row).strip())
    except csv.Error as error:
        raise InputError(f"not valid CSV at line {reader.line_num}: {error}") from None


def _header_width(text: str, delimiter: str) -> int:
    return len(next(_rows(text[:65_536], delimiter), []))


def _refuse_a_title(text: str, header: list[str]) -> None:
    """A title above the header would be counted as one record too many."""
    for delimiter in _DELIMITERS:
        below = list(islice(_rows(text[:65_536], delimiter), 1, 40))[-3:]
        widths = {len(row) for row in below}
        if len(below) > 1 and len(widths) == 1 and all(sum(map(bool, row)) > 1 for row in below):
            raise UndecidableError(f"its first row, {header[0][:60]!r}, looks like a title; the header must come first")


def _ragged_row(text: str) -> str | None:
    header, rows = table(text)
    for number, row in enumerate(rows, 1):
        if len(row) < len(header) or any(cell.strip() for cell in row[len(header) :]):
            return f"record {number} has {len(row)} fields, and the header has {len(header)}"
    return None
