"""Walking and trimming JSON values of any shape."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from delegate_verify.support.text import cut_middle, shorten, well_formed

_DEEPEST = 12
_SHORTEST_CUT = 200


def bounded(value: Any, characters: int, values: int) -> Any:
    """A copy in JSON's types, with long strings cut and with what lies past the number of values left out."""

    def copy(item: Any, depth: int) -> Any:
        nonlocal characters, values
        values -= 1
        if isinstance(item, Mapping | list | tuple) and depth == _DEEPEST:
            return "…"
        if isinstance(item, Mapping):
            pairs = islice(item.items(), max(values, 0))
            return {well_formed(shorten(str(key))): copy(inner, depth + 1) for key, inner in pairs if values > 0}
        if isinstance(item, list | tuple):
            return [copy(inner, depth + 1) for inner in item[: max(values, 0)] if values > 0]
        if item is None or (isinstance(item, int | float) and abs(item) < 1e300 and math.isfinite(item)):
            return item
        text = "a very large number" if isinstance(item, int) else str(item)
        text = cut_middle(text, max(characters, _SHORTEST_CUT))
        characters -= len(text)
        return well_formed(text)

    return copy(value, 0)


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each string, number and boolean in a value, with the nearest key above it."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, key)
    elif value is not None:
        yield key, value
