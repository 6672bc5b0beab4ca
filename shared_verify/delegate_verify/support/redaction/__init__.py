"""Takes secrets out of text: only the sure ones for a model that must use it, and all likely ones for storage."""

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

__all__ = ["MARK", "Redactor", "likely_secrets", "mask_spans", "note_host_secret", "redactor", "sure_redactor"]

MARK = "[redacted]"
_SHORTEST_HOST_SECRET = 12
# Shorter text has no room for both a secret and what shows it to be one.
_SHORTEST_WITH_A_SIGN = 7
_LONGEST_CACHED = 200
_host_secrets: set[str] = set()


class Redactor:
    """Replaces the secrets in text or a JSON value with `MARK`.

    It always finds the `known` values and unmistakable tokens. With `broadly`, it finds every likely secret too.
    """

    def __init__(self, known: Iterable[str], *, broadly: bool) -> None:
        """Takes the secret values that are `known`, and whether to mask whatever else looks like a secret too."""
        self.known = KnownSecrets(known)
        self._broadly = broadly

    def __call__(self, value: Any, name: str = "") -> Any:
        """Returns a redacted copy of the value. `name` is the key that it stands under, which may show it is secret."""
        if isinstance(value, dict):
            return self._redact_mapping(value)
        if isinstance(value, list | tuple):
            return [self(inner, name) for inner in value]
        if self._broadly and name and is_a_secret_field(name, value):
            return MARK
        if isinstance(value, str):
            return mask_spans(value, self.spans(value), 0, len(value))
        return value

    def spans(self, text: str) -> Iterator[Span]:
        """Yields the start and end of each secret in the text. The spans may overlap."""
        yield from self.known.spans(text)
        yield from likely_secrets(text) if self._broadly else sure_tokens(text)

    def _redact_mapping(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Returns a copy of the mapping with the secrets taken out of both its keys and its values."""
        secret_keys = labelled_entries(fields) if self._broadly else []
        redacted: dict[str, Any] = {}
        for key, value in fields.items():
            # A key that is an ordinary word is no secret, even if a password happens to be the same word.
            new_key = key if key.isalpha() and key.islower() else self(key)
            if new_key in redacted:
                new_key = f"{new_key} {len(redacted)}"  # Two secrets must not become one key.
            redacted[new_key] = MARK if key in secret_keys else self(value, key)
        return redacted


def redactor(known: Iterable[str] = ()) -> Redactor:
    """Returns a redactor for text that is stored or sent away. It takes out `known`, host and all likely secrets."""
    return Redactor([*_secrets_of_the_host(), *known], broadly=True)


def sure_redactor(known: Iterable[str] = ()) -> Redactor:
    """Returns a redactor for text that an agent must use. It takes out only `known`, host and unmistakable secrets."""
    return Redactor([*_secrets_of_the_host(), *known], broadly=False)


def mask_spans(text: str, spans: Iterable[Span], start: int, end: int) -> str:
    """Returns `text[start:end]` with `MARK` in place of each span that reaches into it. Spans that touch share one."""
    pieces: list[str] = []
    position = start
    for span_start, span_end in sorted(spans):
        if span_start >= end or span_end <= position:
            continue
        if span_start > position or not pieces:
            pieces += [text[position:span_start], MARK]
        position = span_end
    return "".join([*pieces, text[position:end]])


def likely_secrets(text: str) -> Sequence[Span]:
    """Returns the spans that look like secrets, by their form or by the words near them. The spans may overlap."""
    if len(text) < _SHORTEST_WITH_A_SIGN:
        return ()
    if len(text) <= _LONGEST_CACHED:
        return _find_likely_cached(text)
    return _find_likely(text)


def _find_likely(text: str) -> tuple[Span, ...]:
    """Runs the rules for tokens and, if the text has a word for a secret, those for settings, tables and prose."""
    spans = (*sure_tokens(text), *likely_tokens(text))
    if not may_name_a_secret(text):
        return spans
    return (*spans, *named_values(text), *values_under_headings(text), *stated_secrets(text))


# The same keys, paths and commands come up thousands of times in a long record.
_find_likely_cached = lru_cache(maxsize=1_024)(_find_likely)


def note_host_secret(value: str) -> None:
    """Registers a secret that the host keeps outside the environment for all later redactors, unless it is short."""
    if len(value) >= _SHORTEST_HOST_SECRET:
        _host_secrets.add(value)


def _secrets_of_the_host() -> list[str]:
    """Returns the registered secrets, and the value of each environment variable that is named like a secret."""
    secrets = list(_host_secrets)
    for name, value in os.environ.items():
        if name.upper() == "PWD" or not kind_of_secret(name):
            continue
        # A variable such as GOOGLE_APPLICATION_CREDENTIALS holds only the path of a secret.
        if len(value) >= _SHORTEST_HOST_SECRET and not os.path.exists(os.path.expanduser(value)):
            secrets.append(value)
    return secrets
