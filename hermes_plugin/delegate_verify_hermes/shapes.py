"""Tolerant readers for values whose shape a model or a Hermes version decides."""

from __future__ import annotations

import json
from typing import Any

Json = dict[str, Any]


def as_object(value: Any) -> Json:
    """A mapping, or the JSON object that a text starts with: Hermes appends hints to a tool's result."""
    if isinstance(value, str):
        try:
            value = json.JSONDecoder().raw_decode(value.lstrip())[0]
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
