"""Reads the structure of a file that a check names: its headings, its records, and whether its syntax is valid."""

from __future__ import annotations

import csv
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any

from delegate_verify import limits
from delegate_verify.errors import InputError, UndecidableError, require_within
from delegate_verify.support.documents import check_yaml_syntax, parse_json
from delegate_verify.support.text import listed

_DELIMITERS = ",\t;|"
_SAMPLE_CHARS = 65_536
_SAMPLE_ROWS = 40
_HAS_NO_RECORDS = ("yaml", "yml", "toml", "md", "html", "xml", "xlsx", "parquet")
# The lists that an API's answer holds beside its records.
_SIDE_LISTS = ("errors", "warnings")
_OTHER_MARKUP = (".tex", ".org", ".ipynb", ".typ", ".rtf", ".wiki", ".textile", ".xml")
_HTML_HEADING = re.compile(r"<h[1-6][^<>]{0,200}>(.{0,300}?)</h[1-6]>", re.IGNORECASE | re.DOTALL)
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_LINE = re.compile(r".*\n|.+")
# The label of a closing row, such as `Total:` or `Grand total`.
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|合计|总计):?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+$€£¥\d.,% ]*")
# A cell such as `12`, `-1.5e3`, `$1,200`, `40%` or `2024-01-31`.
_NUMBER = re.compile(r"[-+$€£¥. ]*+\d[-+$€£¥\d.,%eE ]*+")
# The line under a reStructuredText heading, such as `=====`.
_UNDERLINE = re.compile(r"([=~^\"'*+#-])\1{2,}\s*")


def is_binary(text: str) -> bool:
    """True if decoded text came from a binary file or a PDF."""
    return "\0" in text or text.startswith("%PDF-")


def require_text(text: str, path: str) -> None:
    """Raises `UndecidableError` for a binary file, whose words may be compressed and so cannot be searched."""
    if is_binary(text):
        raise UndecidableError(f"{path} is not a text file, so what it says cannot be read")


def _require_few_values(text: str) -> None:
    """Raises `UndecidableError` if JSON text holds too many values to parse, going by its punctuation."""
    require_within(sum(map(text.count, ",[{")), limits.FILE_JSON_VALUES, "commas and brackets for reading JSON")


def headings(text: str, path: str) -> list[str]:
    """Returns the headings of an HTML, reStructuredText or AsciiDoc file, by its suffix, or else of Markdown."""
    require_text(text, path)
    if path.endswith(_OTHER_MARKUP):
        raise UndecidableError("headings are read in Markdown, HTML, reStructuredText and AsciiDoc only")
    require_within(len(text), limits.HEADINGS_CHARS, "characters for reading headings")
    if path.endswith((".html", ".htm")):
        return [re.sub(r"<[^<>]*>", "", heading) for heading in _HTML_HEADING.findall(text)]
    if path.endswith(".rst"):
        return [line for line, below in pairwise(text.split("\n")) if line.strip() and _UNDERLINE.fullmatch(below)]
    if path.endswith((".adoc", ".asciidoc")):
        return re.findall(r"^={1,6} (.+)", text, re.MULTILINE)
    return _markdown_headings(text)


def _markdown_headings(text: str) -> list[str]:
    """Returns the headings of a Markdown text, followed by those in its HTML blocks."""
    from markdown_it import MarkdownIt  # Third-party, and rarely needed.

    blocks = text.count("\n") + len(re.findall(r">|[-*+.)][ \t]", text))
    require_within(blocks, limits.HEADINGS_BLOCKS, "lines, list items and quotes for reading headings")
    tokens = MarkdownIt("commonmark").disable("inline").parse(_FRONT_MATTER.sub("", text))
    found = [inner.content for token, inner in pairwise(tokens) if token.type == "heading_open"]
    for token in tokens:
        if token.type == "html_block":
            found += _HTML_HEADING.findall(token.content)
    return found


def format_problem(text: str, format_name: str) -> str | None:
    """Returns why the text is not valid as `json`, `yaml`, `toml`, `csv` or plain text, or None if it is."""
    try:
        if format_name == "json":
            _require_few_values(text)
            parse_json(text, lenient=False)
        elif format_name == "yaml":
            require_within(len(text), limits.FILE_YAML_CHARS, "characters for reading YAML")
            check_yaml_syntax(text)
        elif format_name == "toml":
            require_within(len(text), limits.FILE_TOML_CHARS, "characters for reading TOML")
            tomllib.loads(text)
        elif format_name == "csv":
            return _describe_ragged_row(text)
        elif is_binary(text):
            return "it is binary"
    except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
        return str(error)
    return None


def records_in(
    text: str, suffix: str, *, at: str | None = None, unique_by: str | None = None, skip_units: bool = False
) -> int:
    """Counts the records of a CSV, TSV, JSON, JSON Lines or plain list file. `suffix` is like `csv` or `.csv`.

    With `skip_units`, a table's first record is left out if it may be a row of units.
    Raises `InputError` if the file is not what its name says, and `UndecidableError` if its records cannot be told.
    """
    return count_records(_records(text, suffix.lower().removeprefix("."), at, unique_by, skip_units), unique_by)


def count_records(records: Iterable[Any], unique_by: str | None = None) -> int:
    """Counts records. With `unique_by`, those that share that field count once, and those without it never."""
    if not unique_by:
        return sum(1 for _ in records)
    keys = (_value_at(record, unique_by) if isinstance(record, dict) else record for record in records)
    encode = json.JSONEncoder(sort_keys=True).encode
    # Hashes take a fraction of the memory that the keys would.
    return len({hash(encode(key)) for key in keys if key is not None})


def json_records(document: Any, at: str | None = None) -> list[Any]:
    """Returns the records in a JSON value, or in its part at the dotted path `at`.

    They are a list's items, an object's values if those are alike, or else the items of an object's only list.
    """
    value = _value_at(document, at) if at else document
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        raise InputError(f"there is no list at {at!r}" if at else "it is not a list")
    entries = list(value.values())
    if _are_records(entries):
        return entries
    types = {type(entry) for entry in entries if entry is not None}
    if at and len(types) == 1:
        return entries
    lists = [name for name, inner in value.items() if isinstance(inner, list)]
    if len(lists) > 1:
        lists = [name for name in lists if name not in _SIDE_LISTS]
    if len(lists) == 1:
        return list(value[lists[0]])
    raise UndecidableError(f"it is an object with no single list of records; name one of {listed(value, 5)} in `at`")


def _are_records(entries: list[Any]) -> bool:
    """True if an object's values look like records keyed by id: none at all, or several with a field in common."""
    if not entries:
        return True
    if len(entries) == 1 or not all(isinstance(entry, dict) for entry in entries):
        return False
    return bool(set(entries[0]).intersection(*entries[1:]))


def _value_at(value: Any, dotted: str) -> Any:
    """Returns the part of a JSON value at a path such as `data.items` or `$.pages[0].rows`, or None."""
    if isinstance(value, dict) and dotted in value:
        return value[dotted]
    steps = dotted.removeprefix("$").replace("[", ".").replace("]", "").split(".")
    for step in filter(None, steps):
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _records(text: str, suffix: str, at: str | None, unique_by: str | None, skip_units: bool) -> Iterable[Any]:
    """Returns a file's records, read as JSON, a plain list or a table, by its suffix or else by how it starts."""
    is_unknown_binary = suffix not in ("csv", "tsv", "json", "jsonl", "ndjson") and is_binary(text)
    if suffix in _HAS_NO_RECORDS or is_unknown_binary:
        raise UndecidableError("records are counted only in CSV, TSV, JSON and JSON Lines")
    if suffix in ("csv", "tsv"):
        header, rows = table(text)
        return _table_records(header, rows, unique_by, skip_units)
    if suffix in ("jsonl", "ndjson"):
        return json_lines(text)
    if suffix == "json" or text.lstrip().startswith(("[", "{")):
        return _records_in_json_text(text, at)
    if suffix in ("txt", "list", "lst"):
        require_within(text.count("\n"), limits.FILE_LINES, "lines")
        return filter(None, (line[0].strip() for line in _LINE.finditer(text)))
    header, rows = table(text)
    if len(header) == 1:
        raise UndecidableError("nothing shows whether its first line is a header; name it .csv or .txt")
    return _table_records(header, rows, unique_by, skip_units)


def _records_in_json_text(text: str, at: str | None) -> list[Any]:
    """Returns the records in JSON text. Text that holds several values in a row is read as JSON Lines."""
    _require_few_values(text)
    try:
        document = parse_json(text)
    except InputError as error:
        if "Extra data" not in str(error):
            raise
        return json_lines(text)
    return json_records(document, at)


def _table_records(
    header: list[str], rows: Iterator[list[str]], unique_by: str | None, skip_units: bool
) -> Iterable[Any]:
    """Returns a table's data rows or, with `unique_by`, only that column's cells, with None for an empty one."""
    rows = _data_rows(header, rows)
    if skip_units:
        rows = _without_a_row_of_units(rows)
    if not unique_by:
        return rows
    columns = [name.casefold() for name in header]
    if unique_by.casefold() not in columns:
        raise InputError(f"it has no column {unique_by!r}")
    column = columns.index(unique_by.casefold())
    cells = (row[column].strip() if column < len(row) else "" for row in rows)
    return (cell or None for cell in cells)


def table(text: str) -> tuple[list[str], Iterator[list[str]]]:
    """Returns the header and the remaining rows of CSV or TSV text, whose delimiter is detected.

    Raises `InputError` if it is not CSV, and `UndecidableError` if it is too big or a title precedes the header.
    """
    if is_binary(text):
        raise InputError("it is binary, not CSV")
    if text.lstrip().startswith("```"):
        raise InputError("it is wrapped in a Markdown code fence, which is not CSV")
    require_within(text.count("\n"), limits.FILE_LINES, "lines")
    require_within(sum(map(text.count, _DELIMITERS)), limits.FILE_CELLS, "cells")
    # Excel reads a first line such as `sep=;` as naming the delimiter.
    named = re.match(r"\"?sep=(.)\"?[ ,;\t]*\n", text)
    # Files that were joined keep the byte order mark before each header.
    text = (text[named.end() :] if named else text).replace("\n\ufeff", "\n")
    delimiter = named[1] if named else _likeliest_delimiter(text)
    rows = _rows(text, delimiter)
    header = next(rows, [])
    is_comment = bool(header) and header[0].startswith("# ")
    if is_comment or len(_filled_cells(header)) == 1:
        _refuse_a_title(text, header)
    return [cell.strip() for cell in header], rows


def _data_rows(header: list[str], rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """Yields the rows, except repeats of the header where files were joined.

    Raises `UndecidableError` at the end if the last row looks like a total, which may or may not be meant to count.
    """
    row: list[str] = []
    header_cells = _comparable_cells(header)
    for row in rows:
        if _comparable_cells(row) != header_cells:
            yield row
    label, *figures = _filled_cells(row) or [""]
    if figures and _TOTAL.fullmatch(label) and all(map(_FIGURE.fullmatch, figures)):
        raise UndecidableError(f"its last row, {label!r}, looks like a total and not a record")


def _without_a_row_of_units(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """Returns the data rows without the first if it is like `,kg,cm`: above columns of numbers, it has only text."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    cells = [first.strip(" -") for first, *below in zip(*sample, strict=False) if _are_numbers(below)]
    may_be_units = any(cells) and not any(map(_NUMBER.fullmatch, cells))
    return chain(sample[1:] if may_be_units else sample, rows)


def _are_numbers(cells: list[str]) -> bool:
    """True if a column's filled cells all hold numbers, and there are some. Text above them may then be a unit."""
    filled = _filled_cells(cells)
    return bool(filled) and all(map(_NUMBER.fullmatch, filled))


def _filled_cells(row: list[str]) -> list[str]:
    """Returns the CSV cells that are not blank, stripped of padding."""
    return [cell for cell in map(str.strip, row) if cell]


def _comparable_cells(row: list[str]) -> list[str]:
    """Returns a row's filled cells for comparing it with the header, in lower case if there are several.

    With one column, a record may well be the header's word in another case.
    """
    cells = _filled_cells(row)
    return [cell.casefold() for cell in cells] if len(cells) > 1 else cells


def json_lines(text: str) -> list[Any]:
    """Parses JSON Lines into one value for each line that is not blank, or raises `InputError`."""
    require_within(text.count("\n"), limits.FILE_JSON_LINES, "lines of JSON")
    _require_few_values(text)
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            records.append(parse_json(line))
        except InputError as error:
            raise InputError(f"line {number} is {error}") from None
    return records


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    """Yields the rows of delimited text that are not blank. Raises `InputError` if the text is not valid CSV."""
    # The limit is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    reader = csv.reader((line[0] for line in _LINE.finditer(text)), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from (row for row in reader if "".join(row).strip())
    except csv.Error as error:
        raise InputError(f"not valid CSV at line {reader.line_num}: {error}") from None


def _likeliest_delimiter(text: str) -> str:
    """Returns the delimiter that splits the text's first row into the most cells."""
    start = text[:_SAMPLE_CHARS]
    return max(_DELIMITERS, key=lambda delimiter: len(next(_rows(start, delimiter), [])))


def _refuse_a_title(text: str, first_row: list[str]) -> None:
    """Raises `UndecidableError` if a table of several columns follows a first row that is a lone cell or a comment.

    That row is then a title, and the real header would be counted as one record too many.
    """
    for delimiter in _DELIMITERS:
        sample = list(islice(_rows(text[:_SAMPLE_CHARS], delimiter), 1, _SAMPLE_ROWS))[-3:]
        is_regular = len(sample) > 1 and len({len(row) for row in sample}) == 1
        if is_regular and all(sum(map(bool, row)) > 1 for row in sample):
            title = first_row[0][:60]
            raise UndecidableError(f"its first row, {title!r}, looks like a title; the header must come first")


def _describe_ragged_row(text: str) -> str | None:
    """Returns why CSV is invalid: a record has fewer cells than the header, or more filled ones. None if valid."""
    header, rows = table(text)
    for number, row in enumerate(rows, 1):
        if len(row) < len(header) or any(cell.strip() for cell in row[len(header) :]):
            return f"record {number} has {len(row)} fields, and the header has {len(header)}"
    return None
