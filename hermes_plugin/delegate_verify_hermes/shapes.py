"""Tolerant readers for values whose shape a model or a Hermes version decides."""

from __future__ import annotations

import json
from typing import Any

Json = dict[str, Any]


def as_object(value: Any) -> Json:
    """Returns a mapping as it is, or the JSON object that a text starts with, or else an empty mapping.

    What follows the object is ignored, since Hermes appends hints to a tool's result.
    """
    if isinstance(value, str):
        try:
            value = json.JSONDecoder().raw_decode(value.lstrip())[0]
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """Returns a list as it is, and an empty one for anything else that a model or Hermes may have sent."""
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Returns a text as it is, and an empty one for anything else that a model or Hermes may have sent."""
    return value if isinstance(value, str) else ""


def dig(value: Any, *keys: str) -> Any:
    """Returns the value under these keys in nested mappings, or None if any level is missing or no mapping."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first_of(fields: Any, *keys: str) -> Any:
    """Returns the first value under one of these keys that is not empty, or None."""
    return next(filter(None, (dig(fields, key) for key in keys)), None)


def first_text(fields: Any, *keys: str) -> str:
    """Returns the first value under one of these keys that is a text and not empty, or else an empty text."""
    return next(filter(None, (as_text(dig(fields, key)) for key in keys)), "")


def joined_texts(fields: Any, *keys: str) -> str:
    """Returns the texts under these keys as paragraphs, without those that are missing or empty."""
    return "\n\n".join(filter(None, (as_text(dig(fields, key)) for key in keys)))


def text_of(content: Any) -> str:
    """Returns the text of a message's content, which is a list of parts where it has images."""
    if isinstance(content, str):
        return content
    return "\n".join(as_text(dig(part, "text")) for part in as_list(content))
