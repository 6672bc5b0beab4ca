"""Finds the parts of a report that can be traced to what the child saw: URLs, lines of files and figures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from delegate_verify.report import rules
from delegate_verify.report.claims import Cited, Claim, Figure, PointedAt
from delegate_verify.report.mentions import URL, Mentions
from delegate_verify.support.filenames import has_placeholder, is_path, split_line_number
from delegate_verify.support.numbers import NUMBER, readings

# A number with any currency: "$1,200.50" or "45 EUR". It is not part of a date, a time, a version or a word.
_FIGURE = re.compile(
    rf"(?<![\w.,:/#-])(?P<before>[$€£¥] ?)?(?P<digits>{NUMBER.pattern})(?![.,]?\d|[:/-]\d|[A-Za-z_]{{3}})"
    r"(?P<after> ?(?:[€元]|(?:USD|EUR|GBP)\b))?"
)
# Capitals and digits together: "INV-2041" or "AB12CD".
_IDENTIFIER = re.compile(r"(?<![\w-])(?=[A-Z-]*\d)(?=[\d-]*[A-Z])[A-Z0-9][A-Z0-9-]{4,30}(?![\w-])")
_YEAR = re.compile(r"(?:19|20)\d\d")
_PATH_KEYS = ("file", "path", "filename", "file_path", "filepath", "location")
_LINE_KEYS = ("line", "line_number", "lineno", "start_line", "line_start")
_SMALL = 12
"""Numbers up to this one are mostly the child's own counts of things."""


def references_in(sentence: str, mentions: Mentions) -> Iterator[Claim]:
    """Yields the lines of files and the URLs that a masked sentence cites as sources.

    It skips placeholders, and a whole sentence that speaks of trouble or doubt.
    """
    paths, urls = mentions.of_kind("path", sentence), mentions.of_kind("url", sentence)
    if not paths and not urls:
        return
    if rules.first("not_a_source", sentence):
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
            yield from _line_pointed_at(value)
        elif isinstance(value, str) and re.fullmatch(URL, value) and not has_placeholder(value):
            yield Cited(value, sentence=value)


def figures_in(sentence: str) -> Iterator[Figure]:
    """Yields the amounts, numbers and identifiers in a sentence. Years and small counts are left out."""
    for match in _FIGURE.finditer(sentence):
        is_money = bool(match["before"] or match["after"])
        if not is_money and _is_a_year_or_small_count(match["digits"]):
            continue
        if values := readings(match["digits"]):
            yield Figure(match[0].strip(), tuple(values), is_money)
    for identifier in _IDENTIFIER.findall(sentence):
        yield Figure(identifier)


def _is_a_year_or_small_count(digits: str) -> bool:
    """True for a number that a report needs no source for: a year, or a count that the child can make itself."""
    if _YEAR.fullmatch(digits):
        return True
    return digits.isdigit() and int(digits) <= _SMALL


def _line_pointed_at(fields: dict[str, Any]) -> Iterator[PointedAt]:
    """Yields the file and line that a JSON object points to, if it has fields such as `file` and `line`."""
    place = next((fields[key] for key in _PATH_KEYS if isinstance(fields.get(key), str)), "")
    if not is_path(place) or has_placeholder(place):
        return
    path, line_in_path = split_line_number(place)
    line = next((fields[key] for key in _LINE_KEYS if type(fields.get(key)) is int), line_in_path)
    if line and line > 0:
        yield PointedAt(path, line, sentence=f"{path}:{line}")
