"""Walks and trims JSON values of any shape."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from delegate_verify.support.text import cut_middle, shorten, well_formed

_DEEPEST = 12
_SHORTEST_CUT = 200


def bounded(value: Any, characters: int, values: int) -> Any:
    """Returns a copy in JSON's types, cut down to about this many characters of text and this many values."""
    characters_left, values_left = characters, values

    def copy(item: Any, depth: int) -> Any:
        """Copies one value and as much of what it holds as the remaining allowance admits."""
        nonlocal characters_left, values_left
        values_left -= 1
        if isinstance(item, Mapping | list | tuple) and depth == _DEEPEST:
            return "…"
        if isinstance(item, Mapping):
            pairs = takewhile(lambda _: values_left > 0, item.items())
            return {well_formed(shorten(str(key))): copy(inner, depth + 1) for key, inner in pairs}
        if isinstance(item, list | tuple):
            return [copy(inner, depth + 1) for inner in takewhile(lambda _: values_left > 0, item)]
        is_ordinary_number = isinstance(item, int | float) and abs(item) < 1e300  # False for NaN and infinity too.
        if item is None or is_ordinary_number:
            return item
        text = "a very large number" if isinstance(item, int) else str(item)
        text = cut_middle(text, max(characters_left, _SHORTEST_CUT))
        characters_left -= len(text)
        return well_formed(text)

    return copy(value, 0)


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each string, number and boolean in a JSON value, as a pair of the nearest key above it and itself."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, key)
    elif value is not None:
        yield key, value
