"""Taking secrets out of text: narrowly for a model that must work with it, broadly for storing or sending it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from delegate_verify.support.redaction.fields import is_a_secret_field, labelled_entries
from delegate_verify.support.redaction.known import KnownSecrets
from delegate_verify.support.redaction.names import Span, kind_of_secret, may_name_a_secret
from delegate_verify.support.redaction.prose import stated_secrets
from delegate_verify.support.redaction.settings import named_values
from delegate_verify.support.redaction.tables import values_under_headings
from delegate_verify.support.redaction.tokens import likely_tokens, sure_tokens

__all__ = ["MARK", "Redactor", "hidden", "likely_secrets", "note_host_secret", "redactor", "sure_redactor"]

MARK = "[redacted]"
_SHORTEST_HOST_SECRET = 12
_SHORTEST_WITH_A_SIGN = 7
"""Shorter text has no room for both a secret and what shows it to be one."""
_LONGEST_REMEMBERED = 200
_host_secrets: set[str] = set()


class Redactor:
    """Call it on text or a JSON value. The `known` values are taken out wherever they stand."""

    def __init__(self, known: Iterable[str], *, broadly: bool) -> None:
        self.known, self._broadly = KnownSecrets(known), broadly

    def __call__(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return self._fields(value)
        if isinstance(value, list | tuple):
            return [self(inner, name) for inner in value]
        if self._broadly and name and is_a_secret_field(name, value):
            return MARK
        return hidden(value, self.spans(value), 0, len(value)) if isinstance(value, str) and value else value

    def spans(self, text: str) -> Iterator[Span]:
        yield from self.known.spans(text)
        yield from likely_secrets(text) if self._broadly else sure_tokens(text)

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        entered = labelled_entries(fields) if self._broadly else []
        kept: dict[str, Any] = {}
        for key, inner in fields.items():
            # A key that is an ordinary word is no secret, even if a password happens to be the same word.
            shown = key if key.isalpha() and key.islower() else self(key)
            # Two secrets must not become one key.
            kept[f"{shown} {len(kept)}" if shown in kept else shown] = MARK if key in entered else self(inner, key)
        return kept


def redactor(known: Iterable[str] = ()) -> Redactor:
    """Returns what takes out every likely secret. For what is stored or sent away."""
    return Redactor([*_secrets_of_the_host(), *known], broadly=True)


def sure_redactor(known: Iterable[str] = ()) -> Redactor:
    """Returns the same for what a parent or a child is given, which loses only what can be nothing but a secret."""
    return Redactor([*_secrets_of_the_host(), *known], broadly=False)


def hidden(text: str, spans: Iterable[Span], start: int, end: int) -> str:
    """Returns a part of the text, with a mark for the spans that lie in it or across its ends."""
    pieces: list[str] = []
    for first, last in sorted(spans):
        if first < end and last > start:
            is_apart = first > start or not pieces
            pieces += [text[start:first], MARK] if is_apart else []
            start = last
    return "".join([*pieces, text[start:end]])


def likely_secrets(text: str) -> Sequence[Span]:
    """Returns where the text itself shows a secret. The spans may overlap."""
    if len(text) < _SHORTEST_WITH_A_SIGN:
        return ()
    return _find_in_a_short_text(text) if len(text) <= _LONGEST_REMEMBERED else _find(text)


def _find(text: str) -> tuple[Span, ...]:
    spans = (*sure_tokens(text), *likely_tokens(text))
    if not may_name_a_secret(text):
        return spans
    return (*spans, *named_values(text), *values_under_headings(text), *stated_secrets(text))


# Keys, paths and commands come up again and again in one record.
_find_in_a_short_text = lru_cache(maxsize=1_024)(_find)


def note_host_secret(value: str) -> None:
    """Has a secret that the host keeps outside the environment taken out of everything from now on."""
    if len(value) >= _SHORTEST_HOST_SECRET:
        _host_secrets.add(value)


def _secrets_of_the_host() -> list[str]:
    values = (os.environ[name] for name in os.environ if name.upper() != "PWD" and kind_of_secret(name))
    long_enough = (value for value in values if len(value) >= _SHORTEST_HOST_SECRET)
    return [*_host_secrets, *(value for value in long_enough if not os.path.exists(os.path.expanduser(value)))]
