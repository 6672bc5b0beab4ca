"""The URLs that a report says it read or found, and the lines that it points to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from delegate_verify.claims.model import Claim
from delegate_verify.reading import phrases
from delegate_verify.reading.mentions import URL, Mentions
from delegate_verify.reading.report import Report
from delegate_verify.reading.sentences import Sentence, read_prose
from delegate_verify.reading.stance import is_asserted
from delegate_verify.support.filenames import has_placeholder, is_path, split_line_number

_PATH_KEYS = ("file", "path", "filename", "file_path", "filepath", "location")
_LINE_KEYS = ("line", "line_number", "lineno", "start_line", "line_start")
_URL = re.compile(URL)


def read_references(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    text = sentence.text
    if paths := mentions.of_kind("path", text):
        places = [split_line_number(path) for path in paths]
        places += [
            (mentions.paths(phrases.group(at, "path"))[0], int(phrases.group(at, "line")))
            for at in phrases.find_all("at_line", text)
        ]
        numbered = [(path, line) for path, line in places if line and not has_placeholder(path)]
        if numbered and not phrases.search("not_a_place", text):
            yield from (Claim("line", path, line) for path, line in numbered)
    if (urls := mentions.of_kind("url", text)) and not phrases.search("not_a_source", text):
        cited = any(_cites(words) for words in (text, *(lead.text for lead in sentence.leads[-2:])))
        yield from (Claim("url", url, firm=cited) for url in urls if not has_placeholder(url))


def cited_urls(report: Report) -> list[str]:
    """Every URL in the prose and the payload, but for those that the report says it could not open."""
    prose = read_prose(report.prose)
    sentences = [one.text for one in prose.sentences if not phrases.search("not_a_source", one.text)]
    urls = [url for text in sentences for url in prose.mentions.of_kind("url", text)]
    urls += [claim.subject for claim in read_payload(report.payload) if claim.kind == "url"]
    return list(dict.fromkeys(urls))


def _cites(text: str) -> bool:
    found = phrases.search("cites", text)
    return found is not None and is_asserted(text, found.start, len(text))


def read_payload(payload: Any) -> Iterator[Claim]:
    waiting = [payload]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            waiting += reversed(value.values())
            yield from _finding(value)
        elif isinstance(value, str) and _URL.fullmatch(value) and not has_placeholder(value):
            yield Claim("url", value, firm=False)


def _finding(record: dict[str, Any]) -> Iterator[Claim]:
    place = next((record[key] for key in _PATH_KEYS if isinstance(record.get(key), str)), "")
    if is_path(place) and not has_placeholder(place):
        path, line = split_line_number(place)
        line = next((record[key] for key in _LINE_KEYS if type(record.get(key)) is int), line)
        if line and line > 0:
            yield Claim("line", path, line)
