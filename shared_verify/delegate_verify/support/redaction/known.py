"""Finds secrets by their value, once they have been recognised somewhere else."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from delegate_verify.support.redaction.names import CODE_WORDS, PASSWORD_WORDS, Span, looks_like_a_password

_SHORTEST_START = 4
# Text that ends by announcing a secret: `password is `, `typed `, `logged in with `, `<<< ` or `"value": "`.
_CUE = (
    rf"(?i)(?:{PASSWORD_WORDS}|\b(?:{CODE_WORDS}|pwd?|code|typed|entered|filled|echo)\b|\bin\b.{{0,30}}with"
    r"|<<<|(?:text|value)[\"']?[:=])\W*(?:(?:is|was|to)\W+)?$"
)


class KnownSecrets:
    """Finds given secret values in text, also where they are JSON-escaped, URL-encoded or cut short.

    A value that could be an ordinary word or number is found only where it fills a line or is called a secret.
    """

    def __init__(self, values: Iterable[str]) -> None:
        # Every spelling to search for, with whether its secret could also be an ordinary word or number.
        self._spellings = {form: could_be_ordinary(value) for value in values for form in _forms_of(value) if form}

    def __bool__(self) -> bool:
        """True if there is any secret to search for, so that a caller can skip the search when there is none."""
        return bool(self._spellings)

    def any_in(self, text: str) -> bool:
        """True if the text holds any of the secrets."""
        return next(self.spans(text), None) is not None

    def spans(self, text: str) -> Iterator[Span]:
        """Yields the start and end of each place where the text holds one of the secrets."""
        for form, is_ordinary in self._spellings.items():
            start = text.find(form)
            while start >= 0:
                end = start + len(form)
                if is_ordinary:
                    if _stands_as_a_secret(text, start, end):
                        yield start, end
                elif not _is_inside_a_longer_number(text, start, end):
                    yield start, end
                start = text.find(form, end)
        if "…" in text:
            yield from self._truncated_spans(text)

    def _truncated_spans(self, text: str) -> Iterator[Span]:
        """Yields each place where the start of a secret is followed by "…", as at the end of a shortened line."""
        for form, is_ordinary in self._spellings.items():
            prefix = form[:_SHORTEST_START]
            if is_ordinary or prefix not in text:
                continue
            up_to_an_ellipsis = rf"{re.escape(prefix)}[^…]{{0,{min(len(form), 200)}}}+(?=…)"
            for found in re.finditer(up_to_an_ellipsis, text):
                if form.startswith(found[0]):
                    yield found.span()


def could_be_ordinary(value: str) -> bool:
    """True if a secret is so short or word-like that it may recur by chance, and so is not masked everywhere."""
    is_a_word = value.isalpha() and value[1:] in (value[1:].lower(), value[1:].upper())
    return len(value) < (10 if is_a_word else 6)


def _forms_of(value: str) -> set[str]:
    """Returns the forms in which a secret may appear: as it is, JSON-escaped, URL-encoded, or as bare digits."""
    forms = {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}
    # What was taken for the value may hold the sentence's next words or its full stop.
    first_words = [word.rstrip(".,;") for word in value.split()[:3]]
    forms.update(filter(looks_like_a_password, first_words))
    digits = re.sub(r"[ -]", "", value)
    if digits.isdigit():
        forms.add(digits)
    return forms


def _is_inside_a_longer_number(text: str, start: int, end: int) -> bool:
    """True if `text[start:end]` is digits inside a longer number, and so matches a numeric secret only by chance."""
    if not text[start:end].isdigit():
        return False
    return text[start - 1 : start].isdigit() or text[end : end + 1].isdigit()


def _stands_as_a_secret(text: str, start: int, end: int) -> bool:
    """True if `text[start:end]` is a whole word that fills its line, or follows a cue such as "the password is"."""
    before, after = text[max(start - 60, 0) : start], text[end : end + 1]
    if re.search(r"[A-Za-z\d]", before[-1:] + after):
        return False
    fills_its_line = before[-1:] in ("", "\n") and after in ("", "\r", "\n")
    return fills_its_line or bool(re.search(_CUE, before))
