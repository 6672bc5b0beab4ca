"""Finding the one JSON object in a model's answer, and reading its entries one by one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from delegate_verify.errors import UndecidableError
from delegate_verify.support.text import shorten, well_formed

_OPENS_AN_OBJECT = re.compile(r'\{\s*"')
_OPENS_REASONING = re.compile(r"\s*<(think|thinking|reasoning|thought)>")
_CLOSES_REASONING = re.compile(r"^</think(?:ing)?>", re.MULTILINE)
_MOST_ENTRIES = 30
_LONGEST_ANSWER = 200_000
_MOST_OBJECTS = 200


def as_text(value: Any) -> Any:
    """Returns whatever a model put in a text field as text, with a list joined by commas."""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else well_formed(str(value))


def _as_number(value: Any) -> int:
    """Returns the first number in a value such as 3, "3" or "[3]", or 0 if there is none."""
    digits = re.search(r"\d{1,9}", str(value))
    return int(digits[0]) if digits else 0


Text = Annotated[str, BeforeValidator(as_text)]
Number = Annotated[int, BeforeValidator(_as_number)]
Entry = TypeVar("Entry", bound=BaseModel)


class Found(NamedTuple):
    value: dict[str, Any]
    written: str
    """The object as it stands in the answer."""
    prose: str
    """The rest of the answer."""


def only_object(text: str, keys: Sequence[str], instructions: str) -> Found:
    """Returns the JSON object in a model's answer that has one of the keys, and is no example from the instructions.

    Raises `UndecidableError` unless there is exactly one.
    """
    if len(text) > _LONGEST_ANSWER:
        raise UndecidableError(f"its answer is over the limit of {_LONGEST_ANSWER:,} characters")
    text = prose = _without_reasoning(text)
    found = []
    for value, written in _objects(text, keys):
        prose = prose.replace(written, "")
        if written not in instructions:
            found.append((value, written))
    if not found:
        raise UndecidableError(f"its answer is not in the shape that was asked for: {shorten(text, 80)!r}")
    value, written = found[-1]
    if any(other != value for other, _ in found):
        raise UndecidableError("its answer holds two different verdicts")
    if _has_a_key(prose, keys):
        raise UndecidableError("part of its answer stands outside the JSON object")
    return Found(value, written, prose)


def entries(written: Any, kind: type[Entry], most: int = _MOST_ENTRIES) -> tuple[list[Entry], int]:
    """Validates a list from a model's answer. Returns its valid entries, and how many are invalid or past `most`."""
    if not written:
        return [], 0
    candidates = written if isinstance(written, list) else [written]
    readable = []
    for candidate in candidates[:most]:
        try:
            readable.append(kind.model_validate(candidate))
        except ValidationError:
            continue
    return readable, len(candidates) - len(readable)


def _has_a_key(text: str, keys: Sequence[str]) -> bool:
    """True if the text has one of the answer's keys opening a list, and so holds a piece of an answer."""
    return re.search(rf'"(?:{"|".join(keys)})"\s*:\s*\[', text, re.IGNORECASE) is not None


def _without_reasoning(text: str) -> str:
    """Returns the answer without its <think> section. Some servers put the opening tag in the prompt instead."""
    if opening := _OPENS_REASONING.match(text):
        _, closing, rest = text.partition(f"</{opening[1]}>")
        if not closing:
            raise UndecidableError("its answer was cut off while it was still reasoning")
        return rest
    closings = list(_CLOSES_REASONING.finditer(text))
    return text[closings[0].end() :] if closings else text


def _objects(text: str, keys: Sequence[str]) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields each outermost JSON object that has one of the keys, with its text."""
    decoder, position = json.JSONDecoder(strict=False, object_pairs_hook=partial(_fields, keys)), 0
    for _ in range(_MOST_OBJECTS):
        opening = _OPENS_AN_OBJECT.search(text, position)
        if opening is None:
            return
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            if _has_a_key(text[opening.start() :].partition("}")[0], keys):
                raise UndecidableError("its answer was cut off, or is not valid JSON") from None
            position = opening.end()
            continue
        if not value.keys().isdisjoint(keys):
            yield value, text[opening.start() : position]
    raise UndecidableError(f"its answer holds over {_MOST_OBJECTS} JSON objects")


def _fields(keys: Sequence[str], pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Builds each object for the JSON decoder, with keys in lower case. Two different verdicts raise an error."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if fields.setdefault(name, value) != value and name in (*keys, "ruling"):
            raise UndecidableError("its answer holds two different verdicts")
    return fields
