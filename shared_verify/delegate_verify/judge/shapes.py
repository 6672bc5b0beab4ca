"""The pieces of an answer's JSON Schema."""

from __future__ import annotations

from typing import Any

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}


def object_of(**properties: Any) -> dict[str, Any]:
    """Returns an object's JSON Schema, closed and with every key required, as providers that enforce one want."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(**properties: Any) -> dict[str, Any]:
    """Returns the JSON Schema of an array of objects with these properties, for a model's answer."""
    return {"type": "array", "items": object_of(**properties)}


def one_of(*words: str) -> dict[str, Any]:
    """Returns the JSON Schema of a string that must be one of these words, for a model's answer."""
    return {"type": "string", "enum": list(words)}
