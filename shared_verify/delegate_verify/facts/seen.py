"""All that the child was given or shown, in which quotations, output, identifiers and figures are looked up."""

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

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_NOISE = re.compile(r"^ *\d+(?:\||\t|→)|</?[a-z][^<>]{0,200}>|\x1b\[[\d;]*m", re.MULTILINE)
_NOT_A_LETTER = re.compile(r"[\W_]+")
# A figure may be given in thousands, as a percentage, or in another unit of time.
_SCALES = (1, 1e3, 1e6, 1e9, 1e12, 1e-3, 1e-2)


def letters(text: str) -> str:
    """Returns the letters and digits alone, so that white space, case and punctuation make no difference."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())


class Seen:
    """`unrecorded_files` holds the text of files that were read without it being recorded, or None if it is lost."""

    def __init__(self, record: Record, unrecorded_files: list[str] | None) -> None:
        self._record, self._unrecorded_files = record, unrecorded_files

    @cached_property
    def text(self) -> str:
        """The task, every call's output, and the files that were read without their text being recorded."""
        outputs = (event.output for _, event in self._record.ran)
        return "\n".join([self._record.told, *outputs, *(self._unrecorded_files or ())])

    @cached_property
    def typed(self) -> str:
        """The child's own commands, arguments and writes."""
        return "\n".join(
            f"{event.command} {event.url} {event.new_text} {json.dumps(event.args, ensure_ascii=False)}"
            for _, event in self._record.ran
        )

    @cached_property
    def is_whole(self) -> bool:
        """Whether the record holds all that the child saw."""
        lacks_output = any(
            event.cut or (event.kind in ("fetch", "other") and event.took_effect and not event.output)
            for index, event in self._record.ran
            if index not in self._record.ignored
        )
        return self._record.is_complete and not lacks_output and self._unrecorded_files is not None

    @cached_property
    def folded(self) -> str:
        """In lower case and without URL escapes."""
        return unquote(self.text.replace("\\/", "/")).lower()

    def has_words(self, words: str) -> bool:
        """Whether the child saw or wrote these words, in this order."""
        return any(letters(words) in text for text in self._letters)

    def has_number(self, value: float, precision: float) -> bool:
        """Whether it saw a number that rounds to this one, or a listing with this many entries."""
        for scale in _SCALES if precision < 1 or value >= 10 else _SCALES[:1]:
            at = bisect_left(self._numbers, (value - precision * 0.51) * scale)
            if at < len(self._numbers) and self._numbers[at] < (value + precision) * scale:
                return True
        return False

    @cached_property
    def _letters(self) -> tuple[str, str]:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\n", f"{self.text}\n{self.typed}")
        return letters(text), letters(html.unescape(_NOISE.sub("", text)))

    @cached_property
    def _numbers(self) -> list[float]:
        numbers = {value for written in set(NUMBER.findall(self.text)) for value in values_of(written)}
        outputs = (event.output.strip() for _, event in self._record.ran)
        return sorted(
            numbers.union(*((text.count("\n"), text.count("\n") + 1, text.count("},") + 1) for text in outputs))
        )
