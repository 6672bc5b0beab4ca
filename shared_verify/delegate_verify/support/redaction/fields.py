"""Secrets in a JSON value, known by their key or by the label that stands beside them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from delegate_verify.support.redaction.names import Kind, fits, is_secret, kind_of_field
from delegate_verify.support.redaction.tokens import is_a_card_number

_LABELS = frozenset({"name", "key", "element", "label", "selector", "field", "placeholder", "type", "target", "id"})
_ENTRIES = frozenset({"value", "text", "input", "keys", "data", "chars"})


def is_a_secret_field(name: str, value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    return is_secret(name, str(value), may_be_code=False) or is_a_card_number(str(value), name)


def labelled_entries(fields: Mapping[str, Any], kind: Kind | None = None) -> list[str]:
    """Returns the keys whose value is entered into a secret's field. `kind` is the field's, if that is known."""
    entries = [key for key, value in fields.items() if key.lower() in _ENTRIES and isinstance(value, str | int)]
    if entries and kind is None:
        labels = (value for key, value in fields.items() if key.lower() in _LABELS and isinstance(value, str))
        kind = next(filter(None, map(kind_of_field, labels)), None)
    return [key for key in entries if kind and not isinstance(fields[key], bool) and fits(kind, str(fields[key]))]
