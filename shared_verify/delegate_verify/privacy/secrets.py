"""The values that one delegation shows to be secrets, so that they can be taken out wherever else they stand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from delegate_verify import limits
from delegate_verify.events import Event
from delegate_verify.privacy.commands import secrets_given_to
from delegate_verify.privacy.withholding import credential_text
from delegate_verify.support.redaction import likely_secrets
from delegate_verify.support.redaction.fields import is_a_secret_field, labelled_entries
from delegate_verify.support.redaction.names import Kind, kind_of_field, looks_made_up, may_name_a_secret
from delegate_verify.support.redaction.prose import stated_words
from delegate_verify.support.text import cut_middle

_FIELD_IN_A_SNAPSHOT = re.compile(r"(?:textbox|spinbutton) \\?\"([^\"\\\n]{1,100}+)[^\n\\]{0,80}?(?:ref=|@)(\w{1,12}+)")
_TYPED_BY_REFERENCE = re.compile(r"@(\w{1,12}+)[\"']?,? [\"']?((?<=[\"'])[^\"'\n]{1,200}+|[^\s\"']{1,200}+)")
_ASKS_FOR_A_PASSWORD = re.compile(r"(?i)pass(?:word|phrase)[^\n:]{0,80}: ?(?:\"[^\n]{0,200})?$")
_IS_NO_SECRET = re.compile(
    r"(?i)(?:id|host|ur[li]|user|name|mail|region|bucket|channel|model|version|account)\W{0,3}[=:]"
)
_SHORTEST, _LONGEST = 3, 500
_LINE_CHARS = 2_000


class Secrets:
    """Give it the task, and then each call in order."""

    def __init__(self, told: str = "") -> None:
        self.entered: dict[str, None] = {}
        """Those that the task gave or a call typed."""
        self._from_credential_files: dict[str, None] = {}
        self._seen: dict[str, None] = {}
        self._fields: dict[str, Kind | None] = {}
        """What each field of the page holds, by the reference that its last snapshot gave it."""
        self._is_asked_for_a_password = False
        told = cut_middle(told, limits.SECRET_SEARCH_CHARS)
        _add(self.entered, [*_shown_in(told), *stated_words(told)])

    @property
    def values(self) -> list[str]:
        return list(self.entered | self._from_credential_files | self._seen)

    def note(self, event: Event, *, reads_its_text: bool = True) -> None:
        """Without `reads_its_text`, what the call printed or wrote is searched only if it is a credential file."""
        _add(self.entered, self._typed(event))
        if withheld := credential_text(event):
            _add(self._from_credential_files, _in_a_credential_file(withheld))
        if reads_its_text:
            for text in (event.command, event.new_text, event.output):
                self.note_text(text)
        for label, reference in _FIELD_IN_A_SNAPSHOT.findall(event.output):
            self._fields[reference] = kind_of_field(label)
        self._is_asked_for_a_password = bool(_ASKS_FOR_A_PASSWORD.search(event.output[-300:].rstrip("\r\n")))

    def note_text(self, text: str) -> None:
        """Text may be a program or a manual, so only what looks made up is taken from it."""
        searched = text[: limits.SECRET_SEARCH_CHARS]
        # What is known by its form alone is recognised anywhere, and need not be learnt.
        if "@" in searched or may_name_a_secret(searched):
            _add(self._seen, filter(looks_made_up, _shown_in(searched)))

    def _typed(self, event: Event) -> Iterator[str]:
        yield from secrets_given_to(event.command)
        yield from self._in_arguments(event.args, "")
        yield from self._by_reference(event.command)
        yield from filter(_is_distinctive, _shown_in(event.url or event.command[:_LINE_CHARS]))
        if self._is_asked_for_a_password and event.kind == "other":
            yield from (str(event.args[key]) for key in labelled_entries(event.args, "password"))

    def _in_arguments(self, value: Any, name: str) -> Iterator[str]:
        if isinstance(value, dict):
            kind = self._fields.get(str(value.get("ref", "")).lstrip("@"))
            yield from (str(value[key]) for key in labelled_entries(value, kind))
            for key, inner in value.items():
                yield from self._in_arguments(inner, key)
        elif isinstance(value, list):
            for inner in value:
                yield from self._in_arguments(inner, name)
        elif is_a_secret_field(name, value):
            yield str(value)
        elif isinstance(value, str):
            yield from self._by_reference(value)
            yield from filter(_is_distinctive, _shown_in(value[:_LINE_CHARS]))

    def _by_reference(self, script: str) -> list[str]:
        typed = _TYPED_BY_REFERENCE.findall(script) if self._fields else []
        return [value for reference, value in typed if self._fields.get(reference)]


def secrets_in(told: str, events: Sequence[Event]) -> Secrets:
    """Returns the secrets of a whole delegation. Of a very long one, the text of the last calls is searched."""
    secrets = Secrets(told)
    left = sum(map(_size, events))
    for event in events:
        secrets.note(event, reads_its_text=left <= limits.SECRET_SEARCH_CHARS)
        left -= _size(event)
    return secrets


def _size(event: Event) -> int:
    return len(event.command) + len(event.new_text) + len(event.output)


def _add(kept: dict[str, None], values: Iterable[str]) -> None:
    for value in map(str.strip, values):
        if len(kept) >= limits.KNOWN_SECRETS:
            return
        if _SHORTEST <= len(value) <= _LONGEST:
            kept[value] = None


def _shown_in(text: str) -> list[str]:
    return [text[start:end] for start, end in likely_secrets(text)]


def _is_distinctive(value: str) -> bool:
    return looks_made_up(value) or value.replace(" ", "").replace("-", "").isdigit()


def _in_a_credential_file(text: str) -> Iterator[str]:
    """Yields what is named as a secret, and every other generated word that is not named as an id or a place."""
    yield from _shown_in(text)
    for line in text.splitlines():
        if not _IS_NO_SECRET.search(line):
            words = re.split(r"[\s=:\"',|]+", line)
            yield from (word for word in words if looks_made_up(word) and re.search(r"[A-Za-z\d]{8}", word))
