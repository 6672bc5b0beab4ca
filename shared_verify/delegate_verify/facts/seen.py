"""Holds all the text that the child was given or shown, so that quotations, ids and figures can be traced to it."""

from __future__ import annotations

import html
import json
import re
import unicodedata
from bisect import bisect_left
from urllib.parse import unquote

from delegate_verify.facts.record import Record
from delegate_verify.support.cached import cached_property
from delegate_verify.support.numbers import NUMBER, values_of

# An escape in a JSON string: a code point after a backslash and "u", or a newline, return or tab.
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
# What tools put in the middle of a text: a line number such as "12|", an HTML tag or a colour code.
_NOISE = re.compile(r"^ *\d+(?:\||\t|→)|</?[a-z][^<>]{0,200}>|\x1b\[[\d;]*m", re.MULTILINE)
_NOT_A_LETTER = re.compile(r"[\W_]+")
# A figure may be given in thousands, as a percentage, or in another unit of time.
_SCALES = (1, 1e3, 1e6, 1e9, 1e12, 1e-3, 1e-2)


def letters(text: str) -> str:
    """Returns a text's letters and digits in lower case, to match a quotation whatever its spacing or punctuation."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())


class Seen:
    """All the text that the child was given or shown, with ways to search it.

    `unrecorded_files` has the text of the files that it read and the host did not record, or is None if that is lost.
    """

    def __init__(self, record: Record, unrecorded_files: list[str] | None) -> None:
        """Keeps the sources of what the child saw. The text is put together only when it is first searched."""
        self._record, self._unrecorded_files = record, unrecorded_files

    @cached_property
    def text(self) -> str:
        """The task, every call's output, and the files that were read without their text being recorded."""
        texts = [self._record.told, *(event.output for _, event in self._record.ran)]
        if self._unrecorded_files:
            texts += self._unrecorded_files
        return "\n".join(texts)

    @cached_property
    def typed(self) -> str:
        """All the text that the child itself put into calls: commands, URLs, written text and arguments."""
        return "\n".join(
            f"{event.command} {event.url} {event.new_text} {json.dumps(event.args, ensure_ascii=False)}"
            for _, event in self._record.ran
        )

    @cached_property
    def is_whole(self) -> bool:
        """True if the record holds all that the child saw: no call is missing, and no output is cut or left out."""
        if not self._record.is_complete or self._unrecorded_files is None:
            return False
        for index, event in self._record.ran:
            if index in self._record.ignored:
                continue
            should_have_output = event.kind in ("fetch", "other") and event.took_effect
            if event.cut or (should_have_output and not event.output):
                return False
        return True

    @cached_property
    def folded(self) -> str:
        """The seen text in lower case and with URL escapes decoded, for finding a URL however it was spelt."""
        return unquote(self.text.replace("\\/", "/")).lower()

    def has_words(self, words: str) -> bool:
        """True if the child saw or wrote these words in this order, whatever the spacing, case and punctuation."""
        return any(letters(words) in text for text in self._letters)

    def has_number(self, value: float, precision: float) -> bool:
        """True if the child saw a number that rounds or truncates to `value`, or a listing with that many entries.

        `precision` is the size of the value's last digit. The number may have been seen in another unit, such as
        thousands, unless the value is a small whole number, which would then match almost anything.
        """
        is_small_and_whole = precision >= 1 and value < 10
        scales = (1,) if is_small_and_whole else _SCALES
        for scale in scales:
            low = (value - precision * 0.51) * scale
            high = (value + precision) * scale
            index = bisect_left(self._numbers, low)
            if index < len(self._numbers) and self._numbers[index] < high:
                return True
        return False

    @cached_property
    def _letters(self) -> tuple[str, str]:
        """The letters and digits of all that was seen and typed, with and without markup, to match quotations in."""
        text = _ESCAPE.sub(_decode_escape, f"{self.text}\n{self.typed}")
        without_markup = html.unescape(_NOISE.sub("", text))
        return letters(text), letters(without_markup)

    @cached_property
    def _numbers(self) -> list[float]:
        """The sorted numbers that a report's figure may come from: all those seen, and each output's entry counts."""
        numbers: set[float] = set()
        for written in set(NUMBER.findall(self.text)):
            numbers.update(values_of(written))
        for _, event in self._record.ran:
            lines = event.output.strip().count("\n") + 1
            objects = event.output.count("},") + 1
            numbers.update((lines, lines - 1, objects))  # One of the lines may be a header.
        return sorted(numbers)


def _decode_escape(escape: re.Match[str]) -> str:
    """Returns the character that a JSON escape stands for. An escaped newline, return or tab gives a newline."""
    code_point = escape[1]
    return chr(int(code_point, 16)) if code_point else "\n"
