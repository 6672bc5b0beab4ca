"""Collects the values that one delegation shows to be secrets, so that they can be redacted wherever they recur."""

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
from delegate_verify.support.redaction.names import Kind, kind_of_field, looks_like_a_password, may_name_a_secret
from delegate_verify.support.redaction.prose import stated_words
from delegate_verify.support.text import cut_middle

# A form field in a browser tool's snapshot, with its label and reference: `textbox "Password" [ref=e5]`.
_FIELD_IN_A_SNAPSHOT = re.compile(r"(?:textbox|spinbutton) \\?\"([^\"\\\n]{1,100}+)[^\n\\]{0,80}?(?:ref=|@)(\w{1,12}+)")
# A command that types into such a field: `fill @e5 "VALUE"`.
_TYPED_BY_REFERENCE = re.compile(r"@(\w{1,12}+)[\"']?,? [\"']?((?<=[\"'])[^\"'\n]{1,200}+|[^\s\"']{1,200}+)")
# Output that ends in a prompt such as `Password for ann: `.
_ASKS_FOR_A_PASSWORD = re.compile(r"(?i)pass(?:word|phrase)[^\n:]{0,80}: ?(?:\"[^\n]{0,200})?$")
# A setting that names an id or a place: `client_id=`, `host:`.
_IS_NO_SECRET = re.compile(
    r"(?i)(?:id|host|ur[li]|user|name|mail|region|bucket|channel|model|version|account)\W{0,3}[=:]"
)
_SHORTEST, _LONGEST = 3, 500
_LINE_CHARS = 2_000


class Secrets:
    """The secret values of one delegation. Create it with the task's text, and then `note` each call in order."""

    def __init__(self, told: str = "") -> None:
        """Starts with the secrets in `told`, the text of the task that the subagent was given."""
        self.entered: dict[str, None] = {}
        """The secrets that the task gave or a call typed. This and the next two are ordered sets."""
        self._from_credential_files: dict[str, None] = {}
        self._seen: dict[str, None] = {}
        self._field_kinds: dict[str, Kind | None] = {}
        """The kind of secret that each field of a web page takes, by its reference in the last snapshot."""
        self._is_asked_for_a_password = False
        told = cut_middle(told, limits.SECRET_SEARCH_CHARS)
        _add(self.entered, [*_likely_secrets_in(told), *stated_words(told)])

    @property
    def values(self) -> list[str]:
        """All the secrets that have been learnt so far."""
        return list(self.entered | self._from_credential_files | self._seen)

    def note(self, event: Event, *, reads_its_text: bool = True) -> None:
        """Learns the secrets that a tool call types, reads or shows.

        Without `reads_its_text`, what the call printed or wrote is searched only if it is a credential file.
        """
        _add(self.entered, self._typed_secrets(event))
        if withheld := credential_text(event):
            _add(self._from_credential_files, _secrets_in_credential_file(withheld))
        if reads_its_text:
            for text in (event.command, event.new_text, event.output):
                self.note_text(text)
        # A later call may type a secret into one of these fields, or in answer to this prompt.
        for label, reference in _FIELD_IN_A_SNAPSHOT.findall(event.output):
            self._field_kinds[reference] = kind_of_field(label)
        self._is_asked_for_a_password = bool(_ASKS_FOR_A_PASSWORD.search(event.output[-300:].rstrip("\r\n")))

    def note_text(self, text: str) -> None:
        """Learns the secrets in a text. It may be a program or a manual, so only password-like values count."""
        searched = text[: limits.SECRET_SEARCH_CHARS]
        # What is known by its form alone is recognised anywhere, and need not be learnt.
        if "@" in searched or may_name_a_secret(searched):
            _add(self._seen, filter(looks_like_a_password, _likely_secrets_in(searched)))

    def _typed_secrets(self, event: Event) -> Iterator[str]:
        """Yields the secrets that a call enters: in its command, its arguments or its URL, or at a prompt."""
        yield from secrets_given_to(event.command)
        yield from self._secrets_in_arguments(event.args, "")
        yield from self._typed_by_reference(event.command)
        yield from filter(_is_distinctive, _likely_secrets_in(event.url or event.command[:_LINE_CHARS]))
        if self._is_asked_for_a_password and event.kind == "other":
            yield from (str(event.args[key]) for key in labelled_entries(event.args, "password"))

    def _secrets_in_arguments(self, value: Any, name: str) -> Iterator[str]:
        """Yields the secrets in a tool's arguments, at any depth. `name` is the key that `value` is under."""
        if isinstance(value, dict):
            kind = self._field_kinds.get(str(value.get("ref", "")).lstrip("@"))
            yield from (str(value[key]) for key in labelled_entries(value, kind))
            for key, inner in value.items():
                yield from self._secrets_in_arguments(inner, key)
        elif isinstance(value, list):
            for inner in value:
                yield from self._secrets_in_arguments(inner, name)
        elif is_a_secret_field(name, value):
            yield str(value)
        elif isinstance(value, str):
            yield from self._typed_by_reference(value)
            yield from filter(_is_distinctive, _likely_secrets_in(value[:_LINE_CHARS]))

    def _typed_by_reference(self, script: str) -> list[str]:
        """Returns what a browser command such as `fill @e5 VALUE` types into fields that are known to take a secret."""
        if not self._field_kinds:
            return []
        return [value for reference, value in _TYPED_BY_REFERENCE.findall(script) if self._field_kinds.get(reference)]


def secrets_in(told: str, events: Sequence[Event]) -> Secrets:
    """Returns the secrets in a task's text (`told`) and its calls. In a long run, early output is mostly skipped."""
    secrets = Secrets(told)
    characters_left = sum(map(_size, events))
    for event in events:
        secrets.note(event, reads_its_text=characters_left <= limits.SECRET_SEARCH_CHARS)
        characters_left -= _size(event)
    return secrets


def _size(event: Event) -> int:
    """Returns how many characters of a call would be searched for secrets."""
    return len(event.command) + len(event.new_text) + len(event.output)


def _add(kept: dict[str, None], values: Iterable[str]) -> None:
    """Adds the values of a plausible length to an ordered set of secrets, until that set is full."""
    for value in map(str.strip, values):
        if len(kept) >= limits.KNOWN_SECRETS:
            return
        if _SHORTEST <= len(value) <= _LONGEST:
            kept[value] = None


def _likely_secrets_in(text: str) -> list[str]:
    """Returns the values in a text that look like secrets, as strings that can be redacted wherever they recur."""
    return [text[start:end] for start, end in likely_secrets(text)]


def _is_distinctive(value: str) -> bool:
    """True if a typed value is like a password or all digits, so that masking it everywhere hides no ordinary word."""
    return looks_like_a_password(value) or value.replace(" ", "").replace("-", "").isdigit()


def _secrets_in_credential_file(text: str) -> Iterator[str]:
    """Yields the values that are named as secrets, and any other generated word that is no id or place."""
    yield from _likely_secrets_in(text)
    for line in text.splitlines():
        if not _IS_NO_SECRET.search(line):
            words = re.split(r"[\s=:\"',|]+", line)
            yield from (word for word in words if looks_like_a_password(word) and re.search(r"[A-Za-z\d]{8}", word))
