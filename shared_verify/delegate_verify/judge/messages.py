"""The user's messages as a model is shown them, and which of their words are the user's own."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from delegate_verify.judge.excerpts import Excerpts, as_evidence, shares, size

# What its form alone shows to be pasted. Anything else that was pasted is for the model to recognise.
_PASTED = re.compile(
    r"""(?msx)
      ^[ \t]*(?P<fence>`{3,}+|~{3,}+|"{3})[^\n`"]*\n.*?(?:^[ \t]*(?P=fence)[ \t]*$|\Z)  # a fenced block
    | (?:^[ \t]*>[^\n]*+\n?)++                                                         # quoted lines
    | \{[ \t]*\n\s*+"[^\n]*":.*?(?:^\}|\Z)                                             # a JSON object, laid out
    | \{"[^\n"]*+":[^\n]*\}                                                            # one on a line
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
    position = 0
    for pasted in _PASTED.finditer(text):
        if text[position : pasted.start()].strip():
            yield Piece(text[position : pasted.start()], False)
        yield Piece(pasted[0], True)
        position = pasted.end()
    if text[position:].strip():
        yield Piece(text[position:], False)


def show_messages(messages: Sequence[Message], excerpts: Excerpts, room: int) -> str:
    """Returns the messages in about `room` bytes. The longest lose their middles first."""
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


def own_words(quote: str, message: Message, excerpts: Excerpts) -> str:
    """Returns the passage of the user's own that the quotation stands for, less its secrets, or nothing."""
    own = (piece.text for piece in pieces_of(message.text) if not piece.is_pasted)
    return next((passage for text in own if (passage := passage_in(quote, excerpts.redact(text)))), "")


def passage_in(quote: str, text: str) -> str:
    """Returns the text's own wording of a quotation, on one line and with whatever "..." skipped, or nothing."""
    quote, text = " ".join(quote.split()), " ".join(text.split())
    if not re.search(r"\w", quote):
        return quote if quote and quote == text else ""
    if quote in text:
        return quote
    start, end = None, 0
    for words in filter(None, (re.findall(r"\w+", part) for part in ELISION.split(quote))):
        found = re.compile(r"\W*+".join(words), re.IGNORECASE).search(text, end)
        if found is None:
            return ""
        start, end = found.start() if start is None else start, found.end()
    return text[start:end]
