"""Secrets that are known by their value, because they were recognised somewhere else."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from delegate_verify.support.redaction.names import CODE_WORDS, PASSWORD_WORDS, Span, looks_made_up

_SHORTEST_START = 4
_CUE = (
    rf"(?i)(?:{PASSWORD_WORDS}|\b(?:{CODE_WORDS}|pwd?|code|typed|entered|filled|echo)\b|\bin\b.{{0,30}}with"
    r"|<<<|(?:text|value)[\"']?[:=])\W*(?:(?:is|was|to)\W+)?$"
)


class KnownSecrets:
    """One that may also be an ordinary word or number is found only where it stands alone, or is called a secret."""

    def __init__(self, values: Iterable[str]) -> None:
        self._forms = {form: could_be_ordinary(value) for value in values for form in _forms_of(value) if form}

    def __bool__(self) -> bool:
        return bool(self._forms)

    def any_in(self, text: str) -> bool:
        return next(self.spans(text), None) is not None

    def spans(self, text: str) -> Iterator[Span]:
        for form, is_ordinary in self._forms.items():
            start = text.find(form)
            while start >= 0:
                end = start + len(form)
                if _stands_as_a_secret(text, start, end) if is_ordinary else _is_no_part_of_a_number(text, start, end):
                    yield start, end
                start = text.find(form, end)
        if "…" in text:
            yield from self._cut_short(text)

    def _cut_short(self, text: str) -> Iterator[Span]:
        """A line that was shortened may end in the start of a secret."""
        for form, is_ordinary in self._forms.items():
            if is_ordinary or form[:_SHORTEST_START] not in text:
                continue
            for found in re.finditer(
                rf"{re.escape(form[:_SHORTEST_START])}[^…]{{0,{min(len(form), 200)}}}+(?=…)", text
            ):
                if form.startswith(found[0]):
                    yield found.span()


def could_be_ordinary(value: str) -> bool:
    """Returns whether a record may well hold the same text for another reason."""
    is_a_word = value.isalpha() and value[1:] in (value[1:].lower(), value[1:].upper())
    return len(value) < (10 if is_a_word else 6)


def _forms_of(value: str) -> set[str]:
    """Returns the value as it is, and as JSON, an address or a card's field would hold it."""
    forms = {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}
    # What was taken for the value may hold the sentence's next words or its full stop.
    forms.update(filter(looks_made_up, (word.rstrip(".,;") for word in value.split()[:3])))
    digits = re.sub(r"[ -]", "", value)
    return forms | {digits} if digits.isdigit() else forms


def _is_no_part_of_a_number(text: str, start: int, end: int) -> bool:
    return not text[start:end].isdigit() or not (text[start - 1 : start].isdigit() or text[end : end + 1].isdigit())


def _stands_as_a_secret(text: str, start: int, end: int) -> bool:
    before, after = text[max(start - 60, 0) : start], text[end : end + 1]
    if re.search(r"[A-Za-z\d]", before[-1:] + after):
        return False
    fills_its_line = before[-1:] in ("", "\n") and after in ("", "\r", "\n")
    return fills_its_line or bool(re.search(_CUE, before))
