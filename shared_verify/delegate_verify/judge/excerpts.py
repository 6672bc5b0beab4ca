"""The one exit for what the judge is shown: every text passes through here, and loses its likely secrets."""

from __future__ import annotations

import re
from collections.abc import Sequence

from delegate_verify.judge.citations import OUTPUT_MARK
from delegate_verify.privacy.secrets import Secrets
from delegate_verify.support.redaction import mask_spans, redactor
from delegate_verify.support.text import well_formed

_MARGIN = 2_000
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")


class Excerpts:
    """Cuts pieces from a text, with secrets removed. Sizes are in bytes, which are like tokens in any script."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self.redact = redactor(secrets.values)

    def learn_secrets_in(self, text: str) -> None:
        """Learns a text's secrets, so that they are redacted even in an excerpt that lacks what marks them out."""
        self._secrets.note_text(text)
        self.redact = redactor(self._secrets.values)

    def window(self, text: str, start: int, room: int) -> str:
        """Returns `room` bytes of the text from `start`, redacted, and says where to go on if more is left."""
        end = start + _length_that_fits(text[start : start + room], room)
        shown = self._between(text, start, end)
        return shown if end >= len(text) else f"{shown}\n[... {len(text) - end} more characters, from {end} ...]"

    def ends(self, text: str, room: int) -> str:
        """Returns the text, redacted. If it is much over `room` bytes, a mark takes the place of its middle."""
        length = _length_that_fits(text[:room], room)
        if length >= len(text) - 40:
            return self._between(text, 0, len(text))
        head, tail = length // 2, len(text) - length // 2
        mark = f"[... {tail - head} characters not shown, from {head} ...]"
        return f"{self._between(text, 0, head)} {mark} {self._between(text, tail, len(text))}"

    def line(self, text: str, room: int) -> str:
        """Returns the text as one redacted line, with its middle cut out if it is over `room` bytes."""
        length = _length_that_fits(text[:room], room)
        if length >= len(text):
            return _on_one_line(self._between(text, 0, len(text)))
        head, tail = self._between(text, 0, length // 2), self._between(text, len(text) - length // 2, len(text))
        return _on_one_line(f"{head} […] {tail}")

    def around(self, text: str, position: int, reach: int) -> str:
        """Returns `reach` characters on each side of a position as one redacted line, to show a search's match."""
        return _on_one_line(self._between(text, max(position - reach, 0), position + reach))

    def _between(self, text: str, start: int, end: int) -> str:
        """Returns `text[start:end]` with its secrets removed.

        A cut must not hide that something is a secret, so the text around it and a table's header are searched too.
        """
        first, header = max(start - _MARGIN, 0), ""
        if first:
            header = text[: min(first, _MARGIN)].partition("\n")[0] + "\n"
            # A row that starts in the middle would end the table.
            first = max(first, text.find("\n", first, start - _MARGIN // 2) + 1)
        around, shift = header + text[first : end + _MARGIN], len(header) - first
        # A call's output starts a line of its own, whatever mark is put before it.
        spans = self.redact.spans(around.replace(OUTPUT_MARK, "\n" * len(OUTPUT_MARK)))
        return well_formed(mask_spans(around, spans, start + shift, end + shift))


def as_evidence(text: str) -> str:
    """Returns the text with "|" before each line, so that none of it can pose as a heading or as another call."""
    return "\n".join(f"|{line}" for line in _LINE_BREAK.split(text.strip("\n")))


def size(text: str) -> int:
    """Returns the text's length in bytes of UTF-8, the unit in which a prompt's room is shared out."""
    return len(text.encode("utf-8", "replace"))


def shares(wants: Sequence[int], weights: Sequence[int], room: int) -> list[int]:
    """Divides `room` among texts by weight. None gets more than it wants, and what it leaves goes to the others."""
    given, weight_left = [0] * len(wants), sum(weights)
    for index in sorted(range(len(wants)), key=lambda index: wants[index] / weights[index]):
        given[index] = min(wants[index], room * weights[index] // weight_left)
        room, weight_left = room - given[index], weight_left - weights[index]
    return given


def _length_that_fits(text: str, room: int) -> int:
    """Returns how many characters from the start of the text fit in `room` bytes of UTF-8."""
    return len(text.encode("utf-8", "replace")[:room].decode("utf-8", "ignore"))


def _on_one_line(text: str) -> str:
    """Returns the text as one line of a prompt, with "⏎" for each line break and no blank lines."""
    return " ⏎ ".join(" ".join(line.split()) for line in _LINE_BREAK.split(text) if line.strip())
