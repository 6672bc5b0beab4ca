"""The parts of a report that can be looked for in what the child saw: URLs, lines of files and figures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from delegate_verify.report import rules
from delegate_verify.report.claims import Cited, Claim, Figure, PointedAt
from delegate_verify.report.mentions import URL, Mentions
from delegate_verify.support.filenames import has_placeholder, is_path, split_line_number
from delegate_verify.support.numbers import NUMBER, readings

_FIGURE = re.compile(
    rf"(?<![\w.,:/#-])(?P<before>[$€£¥] ?)?(?P<digits>{NUMBER.pattern})(?![.,]?\d|[:/-]\d|[A-Za-z_]{{3}})"
    r"(?P<after> ?(?:[€元]|(?:USD|EUR|GBP)\b))?"
)
_IDENTIFIER = re.compile(r"(?<![\w-])(?=[A-Z-]*\d)(?=[\d-]*[A-Z])[A-Z0-9][A-Z0-9-]{4,30}(?![\w-])")
_YEAR = re.compile(r"(?:19|20)\d\d")
_PATH_KEYS = ("file", "path", "filename", "file_path", "filepath", "location")
_LINE_KEYS = ("line", "line_number", "lineno", "start_line", "line_start")
_SMALL = 12
"""Numbers up to this one are mostly the child's own counts of things."""


def references_in(sentence: str, mentions: Mentions) -> Iterator[Claim]:
    paths, urls = mentions.of_kind("path", sentence), mentions.of_kind("url", sentence)
    if not (paths or urls) or rules.first("not_a_source", sentence):
        return
    for path, line in map(split_line_number, paths):
        if line and not has_placeholder(path):
            yield PointedAt(path, line)
    yield from (Cited(url) for url in urls if not has_placeholder(url))


def references_in_payload(payload: Any) -> Iterator[Claim]:
    """Yields the URLs in a JSON answer, and the lines that its findings point to."""
    waiting = [payload]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            waiting += reversed(value.values())
            yield from _finding(value)
        elif isinstance(value, str) and re.fullmatch(URL, value) and not has_placeholder(value):
            yield Cited(value, sentence=value)


def figures_in(sentence: str) -> Iterator[Figure]:
    for found in _FIGURE.finditer(sentence):
        digits = found["digits"]
        is_money = bool(found["before"] or found["after"])
        is_everyday = bool(_YEAR.fullmatch(digits)) or (digits.isdigit() and int(digits) <= _SMALL)
        if (values := readings(digits)) and (is_money or not is_everyday):
            yield Figure(found[0].strip(), tuple(values), is_money)
    yield from map(Figure, _IDENTIFIER.findall(sentence))


def _finding(fields: dict[str, Any]) -> Iterator[PointedAt]:
    place = next((fields[key] for key in _PATH_KEYS if isinstance(fields.get(key), str)), "")
    path, line = split_line_number(place)
    line = next((fields[key] for key in _LINE_KEYS if type(fields.get(key)) is int), line)
    if line and line > 0 and is_path(place) and not has_placeholder(place):
        yield PointedAt(path, line, sentence=f"{path}:{line}")
