"""The parts of a report that can be looked up in what the child saw: quotations, output, identifiers and figures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from delegate_verify.contract.intent import Intent
from delegate_verify.report import rules
from delegate_verify.report.claims import Cited, Claim, Figure, Pasted, PointedAt, Quoted
from delegate_verify.report.mentions import URL
from delegate_verify.report.sentences import Prose
from delegate_verify.support.filenames import has_placeholder, is_path, split_line_number
from delegate_verify.support.numbers import NUMBER, readings

_FIGURE = re.compile(
    rf"(?<![\w.,:/#-])(?P<before>[$€£¥] ?)?(?P<digits>{NUMBER.pattern})(?![.,]?\d|[:/-]\d|[A-Za-z_]{{3}})"
    r"(?P<after> ?(?:[€元]|(?:USD|EUR|GBP|dollars|euros)\b))?"
)
_IDENTIFIER = re.compile(r"(?<![\w-])(?=[A-Z-]*\d)(?=[\d-]*[A-Z])[A-Z0-9][A-Z0-9-]{4,30}(?![\w-])")
_YEAR = re.compile(r"(?:19|20)\d\d")
_GAP = re.compile(r"\.\.\.|…|\[[^\]]*\]")
_OUTPUT_LANGUAGES = ("", "text", "txt", "console", "output", "log", "plaintext")
_PATH_KEYS = ("file", "path", "filename", "file_path", "filepath", "location")
_LINE_KEYS = ("line", "line_number", "lineno", "start_line", "line_start")
_SHORTEST_QUOTATION = 25
_SMALL = 12
"""Numbers up to this one are mostly the child's own counts of things."""


def read_traces(prose: Prose, intent: Intent) -> Iterator[Claim]:
    for sentence in (one for one in prose.sentences if not one.is_aside):
        words = prose.mentions.plain(sentence.text)
        if "quote" in intent.asks or rules.first("quotes", sentence.text):
            for quotation in prose.mentions.of_kind("quote", sentence.text):
                yield from _quoted(quotation, words)
        yield from _figures(
            sentence.text, words, is_the_answer="figure" in intent.asks and sentence is prose.sentences[0]
        )
    for lead, text, language in prose.blocks:
        words = prose.mentions.plain(lead.text)
        if language == "quote" and ("quote" in intent.asks or rules.first("quotes", lead.text)):
            yield from _quoted(text, words)
        elif (
            language in _OUTPUT_LANGUAGES and rules.stated("output", lead.text) and not rules.first("aside", lead.text)
        ):
            lines = (line.strip() for line in text.split("\n"))
            yield Pasted(
                tuple(one for one in lines if one and one[0] not in "$#" and not _GAP.search(one)), sentence=words
            )


def read_payload(payload: Any) -> Iterator[Claim]:
    """Returns the URLs in a JSON answer, and the lines that its findings point to."""
    waiting = [payload]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list | dict):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        if isinstance(value, dict):
            place = next((value[key] for key in _PATH_KEYS if isinstance(value.get(key), str)), "")
            path, line = split_line_number(place)
            line = next((value[key] for key in _LINE_KEYS if type(value.get(key)) is int), line)
            if line and line > 0 and is_path(place) and not has_placeholder(place):
                yield PointedAt(path, line, sentence=f"{path}:{line}")
        elif isinstance(value, str) and re.fullmatch(URL, value) and not has_placeholder(value):
            yield Cited(value, sentence=value)


def _quoted(quotation: str, sentence: str) -> Iterator[Claim]:
    if len(quotation.encode()) >= _SHORTEST_QUOTATION:
        yield Quoted(tuple(piece.strip() for piece in _GAP.split(quotation)), sentence=sentence)


def _figures(text: str, sentence: str, *, is_the_answer: bool) -> Iterator[Claim]:
    is_confirmation = rules.first("confirmation", text) is not None
    for found in _FIGURE.finditer(text):
        values = readings(found["digits"])
        is_weighty = bool(found["before"] or found["after"] or (is_confirmation and len(found["digits"]) > 4))
        is_plain = _YEAR.fullmatch(found["digits"]) or (found["digits"].isdigit() and int(found["digits"]) <= _SMALL)
        if values and (is_weighty or not is_plain):
            yield Figure(found[0].strip(), tuple(values), is_weighty or is_the_answer, sentence=sentence)
    yield from (Figure(name, is_weighty=is_confirmation, sentence=sentence) for name in _IDENTIFIER.findall(sentence))
