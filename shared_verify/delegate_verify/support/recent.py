"""A bounded table, for whatever a long-lived host would otherwise keep for ever."""

from __future__ import annotations

from collections import OrderedDict
from threading import Lock
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """A thread-safe mapping of at most `size` entries, which forgets the least recently used one first."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._items: OrderedDict[str, Value] = OrderedDict()
        self._lock = Lock()

    def get(self, key: str) -> Value | None:
        """Returns the value for the key, or None, and marks the entry as just used."""
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def put(self, key: str, value: Value) -> None:
        """Stores the value, and evicts the least recently used entry if the table is then too big."""
        with self._lock:
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > self._size:
                self._items.popitem(last=False)

    def drop(self, key: str) -> None:
        """Forgets the key's entry, if there is one."""
        with self._lock:
            self._items.pop(key, None)

    def values(self) -> list[Value]:
        """Returns a copy of the values, least recently used first, without marking any as used."""
        with self._lock:
            return list(self._items.values())
