"""Tolerant readers for values whose shape a model or a Hermes version decides."""

from __future__ import annotations

import json
from collections import OrderedDict
from threading import Lock
from typing import Any, Generic, TypeVar

Json = dict[str, Any]
Value = TypeVar("Value")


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


class Recent(Generic[Value]):
    """A table that forgets what was used longest ago, so that a gateway's memory stays flat."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._items: OrderedDict[str, Value] = OrderedDict()
        self._lock = Lock()

    def get(self, key: str) -> Value | None:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def put(self, key: str, value: Value) -> None:
        with self._lock:
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > self._size:
                self._items.popitem(last=False)

    def drop(self, key: str) -> None:
        with self._lock:
            self._items.pop(key, None)

    def values(self) -> list[Value]:
        with self._lock:
            return list(self._items.values())
