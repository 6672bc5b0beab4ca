"""Finds the JSON values in a message: the whole text, fenced blocks, and brackets among the prose."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from delegate_verify import limits
from delegate_verify.errors import InputError
from delegate_verify.support.documents import parse_json

# The line that opens a code block, perhaps inside a quotation or a list: "```json" or "> - ~~~".
_OPENING_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+\. +)?(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)[^`\n]*")
_BRACKET_OR_QUOTE = re.compile(r'[\[\]{}"]')
# The rest of a JSON string, after its opening quote.
_STRING_REST = re.compile(r'(?:[^"\\\n]|\\.)*+"')
# A start that only JSON would have: '{"key":', '["a",' or '[1,'.
_JSON_START = re.compile(
    r'(?:\[\s*){0,8}(?:\{\s*"[^"\n]{0,200}"\s*:|\[\s*(?:"[^"\n]{0,200}"|-?\d[\d.]{0,30})\s*,|\[{8})'
)
_QUOTE_MARKS = re.compile(r"^ {0,3}>+", re.MULTILINE)
_JSON_LANGUAGES = ("", "json", "jsonc", "json5", "jsonl", "ndjson")
_LANGUAGES_THAT_MAY_HOLD_JSON = ("text", "txt", "plaintext", "javascript", "js")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A JSON value and its place in the message. Two equal values in different places are different candidates."""

    start: int
    end: int
    value: Any
    set_apart: bool
    """True if the value is in a fence or on lines of its own, and so is meant as data."""


@dataclass
class JsonValues:
    """The JSON values of a message in order, and the parser's error for each piece that only looks like JSON."""

    candidates: list[Candidate] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class _FencedBlock(NamedTuple):
    start: int
    end: int
    language: str
    body: str


class _Brackets(NamedTuple):
    start: int
    end: int
    is_closed: bool


def find_json(text: str) -> JsonValues:
    """Returns the JSON values in a message. A message that is all JSON has only that one value."""
    with contextlib.suppress(InputError):
        whole = parse_json(text.lstrip("\ufeff"))
        return JsonValues([Candidate(0, len(text), whole, set_apart=True)])
    found = JsonValues()
    position = 0
    for block in islice(_fenced_blocks(text), limits.JSON_CANDIDATES):
        _add_from_prose(text, position, block.start, found)
        _add_from_block(block, found)
        position = block.end
    _add_from_prose(text, position, len(text), found)
    return found


def _add_from_block(block: _FencedBlock, found: JsonValues) -> None:
    """Adds the JSON value of a code block to `found`, or the parser's error if the block was meant to be JSON."""
    body = _QUOTE_MARKS.sub("", block.body)
    if block.language in _LANGUAGES_THAT_MAY_HOLD_JSON:
        with contextlib.suppress(InputError):
            found.candidates.append(Candidate(block.start, block.end, parse_json(body), set_apart=False))
    if block.language not in _JSON_LANGUAGES:
        return
    try:
        value = _parse_json_lines(body) if block.language in ("jsonl", "ndjson") else parse_json(body)
    except InputError as error:
        if block.language or body.lstrip().startswith(("{", "[")):
            found.problems.append(str(error))
        return
    # A bare number or string in a block with no language is more likely some program's output.
    set_apart = bool(block.language) or isinstance(value, dict | list)
    found.candidates.append(Candidate(block.start, block.end, value, set_apart))


def _parse_json_lines(body: str) -> list[Any]:
    """Parses a code block in JSON Lines into a list with one value for each line. Raises `InputError` if broken."""
    return [parse_json(line) for line in body.split("\n") if line.strip()]


def _fenced_blocks(text: str) -> Iterator[_FencedBlock]:
    """Yields the fenced code blocks of a text. An unclosed fence runs to the end, as in CommonMark."""
    opening: re.Match[str] | None = None
    block_start = body_start = line_start = 0
    for line in text.split("\n"):
        line_end = line_start + len(line)
        if opening is None:
            opening = _OPENING_FENCE.fullmatch(line)
            block_start, body_start = line_start, line_end + 1
        elif _closes(line, opening["fence"]):
            body_end = line_start + len(line.rstrip(" \t\r>`~"))
            yield _FencedBlock(block_start, line_end, opening["language"].lower(), text[body_start:body_end])
            opening = None
        line_start = line_end + 1
    if opening:
        yield _FencedBlock(block_start, len(text), opening["language"].lower(), text[body_start:])


def _closes(line: str, fence: str) -> bool:
    """True if a line closes the code block that `fence` opened. The fence may follow the JSON's last bracket."""
    before, found, after = line.partition(fence)
    if not found or after.strip(" \t\r`~"):
        return False
    before = before.strip(" \t>")
    return not before or before.endswith(("]", "}"))


def _add_from_prose(text: str, start: int, end: int, found: JsonValues) -> None:
    """Adds the JSON objects and lists in `text[start:end]` to `found`, and an error for any that is plainly broken."""
    for span in _outermost_brackets(text, start, end)[-limits.JSON_CANDIDATES :]:
        before_on_its_line = text[max(0, span.start - 80) : span.start].rpartition("\n")[2]
        after_on_its_line = text[span.end : span.end + 80].partition("\n")[0]
        opens_line = not before_on_its_line.strip()
        try:
            value = parse_json(text[span.start : span.end])
        except InputError as error:
            may_be_the_answer = opens_line or not span.is_closed
            if may_be_the_answer and _JSON_START.match(text, span.start):
                found.problems.append(str(error))
            continue
        stands_alone = opens_line and not after_on_its_line.strip()
        found.candidates.append(Candidate(span.start, span.end, value, set_apart=stands_alone))


def _outermost_brackets(text: str, start: int, end: int) -> list[_Brackets]:
    """Returns the outermost pairs of brackets or braces in `text[start:end]`, and last any JSON that was cut off.

    It makes one pass, so that thousands of unclosed braces cost no more than prose.
    """
    spans: list[_Brackets] = []
    open_positions: list[int] = []
    position = start
    no_string_before = start
    while token := _BRACKET_OR_QUOTE.search(text, position, end):
        position = token.end()
        if token[0] in "[{":
            open_positions.append(token.start())
        elif not open_positions:
            continue
        elif token[0] in "]}":
            span_start = open_positions.pop()
            while spans and spans[-1].start > span_start:
                spans.pop()
            spans.append(_Brackets(span_start, position, is_closed=True))
        elif position >= no_string_before:
            # Brackets inside a string do not count. If it never closes, no later quote on its line opens one either.
            if string_rest := _STRING_REST.match(text, position, end):
                position = string_rest.end()
            else:
                line_break = text.find("\n", position, end)
                no_string_before = end if line_break < 0 else line_break + 1
    cut_off = next((opened for opened in open_positions if _JSON_START.match(text, opened)), None)
    if cut_off is None:
        return spans
    # The whole records inside a document that was cut off are not the answer.
    earlier = [span for span in spans if span.start < cut_off]
    return [*earlier, _Brackets(cut_off, end, is_closed=False)]
