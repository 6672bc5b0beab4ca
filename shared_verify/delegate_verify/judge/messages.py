"""The user's messages as a model is shown them, and which of their words are the user's own."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.judge.excerpts import Excerpts, as_evidence, shares, size

# What its form alone shows to be pasted. Anything else that was pasted is for the model to recognise.
_PASTED = re.compile(
    r"""(?msx)
      ^[ \t]*+(?P<fence>`{3,}+|~{3,}+|"{3})[^\n`"]*+\n.*?(?:(?P=fence)[`~]*|\Z)  # a fenced block
    | (?:^[ \t]*+>[^\n]*+\n?)++                                                # quoted lines
    | (?P<json>\{\s*+")                                                        # what may open a JSON object
    """
)
_PASTED_ROOM = 400
ELISION = re.compile(r"\.\.\.|…")


class Message(NamedTuple):
    number: int
    """Its place in the conversation."""
    text: str


class Piece(NamedTuple):
    text: str
    is_pasted: bool


def pieces_of(text: str) -> Iterator[Piece]:
    """Yields the parts of a user's message in order, each marked as pasted or not. Pasted text makes no rule."""
    position = 0
    for start, end in _pasted_spans(text):
        if text[position:start].strip():
            yield Piece(text[position:start], False)
        yield Piece(text[start:end], True)
        position = end
    if text[position:].strip():
        yield Piece(text[position:], False)


def own_pieces(message: Message) -> list[str]:
    """Returns the parts of a message that the user did not paste. Only those can make a rule or a demand."""
    return [piece.text for piece in pieces_of(message.text) if not piece.is_pasted]


def _pasted_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each fenced block, run of quoted lines and JSON object in a message."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while found := _PASTED.search(text, position):
        try:
            position = decoder.raw_decode(text, found.start())[1] if found["json"] else found.end()
        except (ValueError, RecursionError):
            position = found.end()
            continue
        yield found.start(), position


def show_messages(messages: Sequence[Message], excerpts: Excerpts, room: int) -> str:
    """Returns the user's messages for a prompt, in about `room` bytes, with pasted parts marked and cut short."""
    pieces = [(number, piece) for number, message in enumerate(messages, 1) for piece in pieces_of(message.text)]
    wants = [min(size(piece.text), _PASTED_ROOM) if piece.is_pasted else size(piece.text) for _, piece in pieces]
    lines, last = [], 0
    for (number, piece), share in zip(pieces, shares(wants, [1] * len(wants), room), strict=True):
        if number != last:
            lines.append(f"m{number}")
            last = number
        if piece.is_pasted:
            lines.append(f"pasted: |{excerpts.line(piece.text, share)}")
        else:
            lines.append(as_evidence(excerpts.ends(piece.text, share)))
    return "\n".join(lines)


class OwnWords:
    """What the user wrote, less what they pasted and their secrets."""

    def __init__(self, messages: Sequence[Message], excerpts: Excerpts) -> None:
        """Prepares the messages for `find`, which checks that a model has quoted the user truly."""
        self._newest_first = [
            Message(message.number, on_one_line(excerpts.redact(piece)))
            for message in reversed(messages)
            for piece in own_pieces(message)
        ]

    def find(self, quote: str) -> tuple[str, int]:
        """Returns the user's own wording of a quotation and the number of the last message with it, or nothing."""
        if len(quote) > limits.CHAT_RULE_CHARS:
            return "", 0
        for number, text in self._newest_first:
            if passage := passage_in(quote, text):
                return passage, number
        return "", 0


def on_one_line(text: str) -> str:
    return " ".join(text.split())


def passage_in(quote: str, line: str) -> str:
    """Checks a model's quotation: returns the line's own wording of it, or "". "..." may skip, but only forwards."""
    quote = on_one_line(quote)
    if not re.search(r"\w", quote):
        # A thumbs-up can be the whole of a message.
        return quote if quote == line else ""
    if quote in line:
        return quote
    passages, position = [], 0
    for words in filter(None, (re.findall(r"\w+", part) for part in ELISION.split(quote))):
        found = re.compile(r"\W*+".join(words), re.IGNORECASE).search(line, position)
        if found is None:
            return ""
        passages.append(found[0])
        position = found.end()
    return " ... ".join(passages)
