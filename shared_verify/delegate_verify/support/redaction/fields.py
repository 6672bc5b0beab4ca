"""Recognises secrets in a JSON value, by their key or by a label that stands beside them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from delegate_verify.support.redaction.names import Kind, fits, is_secret, kind_of_field
from delegate_verify.support.redaction.tokens import is_a_card_number

# In `{"selector": "#password", "text": "..."}`, the first key is a label and the second is an entry.
_LABELS = frozenset({"name", "key", "element", "label", "selector", "field", "placeholder", "type", "target", "id"})
_ENTRIES = frozenset({"value", "text", "input", "keys", "data", "chars"})


def is_a_secret_field(name: str, value: object) -> bool:
    """True if the JSON value under this key is a secret or a card number."""
    if not _is_text_or_integer(value):
        return False
    return is_secret(name, str(value), may_be_program=False) or is_a_card_number(str(value), name)


def labelled_entries(fields: Mapping[str, Any], kind: Kind | None = None) -> list[str]:
    """Returns the keys whose value is typed into a secret's field: `text` in `{"label": "PIN", "text": "1234"}`.

    `kind` is the kind of secret that the field takes, if the caller knows it. Otherwise a label has to show it.
    """
    entries = [key for key, value in fields.items() if key.lower() in _ENTRIES and _is_text_or_integer(value)]
    if not entries:
        return []
    if kind is None:
        labels = (value for key, value in fields.items() if key.lower() in _LABELS and isinstance(value, str))
        kind = next(filter(None, map(kind_of_field, labels)), None)
    if kind is None:
        return []
    return [key for key in entries if fits(kind, str(fields[key]))]


def _is_text_or_integer(value: object) -> bool:
    """True if a JSON value is of a type that could be a secret: text, or an integer such as a PIN."""
    return isinstance(value, str | int) and not isinstance(value, bool)
