"""The base class and field types for contracts and settings, with their shorthands and readable errors."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)

from delegate_verify import limits
from delegate_verify.support import paths
from delegate_verify.support.text import listed, shorten


def suggestion(word: object, valid: Iterable[str]) -> str:
    """Returns advice for a mistyped word: the closest valid word, or else the list of valid ones."""
    choices = list(valid)
    close = difflib.get_close_matches(shorten(str(word), 60).lower(), choices, n=1, cutoff=0.6)
    if close:
        return f"did you mean {close[0]!r}?"
    return f"use one of {listed(choices, 20)}" if choices else "there is none to choose from"


def as_list(value: Any) -> Any:
    """Wraps a single value in a list, so that a field may be written as one item or as several."""
    return value if isinstance(value, list | tuple) else [value]


def _split_patterns(value: Any) -> Any:
    """Splits a string such as `src/**, *.{ts, tsx}` into patterns, at each comma outside braces."""
    return re.split(r", (?![^{}]{0,200}+\})", value) if isinstance(value, str) else value


def _with_slashes(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Turns the backslashes of Windows paths into slashes, except where one escapes a bracket or the like."""
    converted = []
    for pattern in patterns:
        converted.append(re.sub(r"\\+(?=[\w*.]|$)", "/", pattern))
        # In `a\.env` it may as well escape the dot, so both readings count.
        if "\\." in pattern and not re.search(r"\\[\w*]", pattern):
            converted.append(pattern.replace("\\.", "."))
    return tuple(converted)


def _valid_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Returns the path patterns unchanged, or raises `ValueError` if one is invalid or would be slow to match."""
    for pattern in paths.expand_braces(patterns):
        # Each `**`, and each `*` after the first in one name, multiplies the time that a near miss takes.
        repeated = sum(max(0, name.replace("**", "*").count("*") - 1) for name in pattern.split("/"))
        if max(repeated, pattern.count("**")) > limits.PATTERN_WILDCARDS:
            raise ValueError(f"the pattern {shorten(pattern, 60)!r} has too many wildcards; split it into several")
    try:
        paths.compile_patterns(patterns)
    except re.error as error:
        raise ValueError(f"holds a pattern that is not valid: {error.msg}") from None
    return patterns


def _no_nul(text: str) -> str:
    """Returns a field's text unchanged, or rejects it if it holds a NUL, which no path or command may."""
    if "\0" in text:
        raise ValueError("holds a NUL character")
    return text


def _without_curly_quotes(text: str) -> str:
    """Strips curly quotes from round a value. Editors curl quotes, and YAML then keeps them as text."""
    quoted = re.fullmatch(r"[“”„‘’]([^“”„‘’]+)[“”‘’]", text)
    return quoted[1] if quoted else text


def _false_as_off(value: Any) -> Any:
    """Turns False back into "off". YAML 1.1, which Hermes uses, parses a bare `off` as false."""
    return "off" if value is False else value


Word = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    AfterValidator(_no_nul),
    AfterValidator(_without_curly_quotes),
]
Words = Annotated[tuple[Word, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Patterns = Annotated[
    Words, BeforeValidator(_split_patterns), AfterValidator(_with_slashes), AfterValidator(_valid_patterns)
]
Levels = dict[str, Annotated[Literal["warn", "off"], BeforeValidator(_false_as_off)]]


class Written(BaseModel):
    """The base of every model that a person or an agent writes. An empty field counts as left out."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turns this model's shorthands into its fields. A subclass that has shorthands overrides this."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, value: Any) -> Any:
        """Expands shorthands, rejects an unknown field with a suggestion, and drops the fields that are empty."""
        value = cls.expand(value)
        if not isinstance(value, dict):
            return value
        for name in value:
            if name not in cls.model_fields:
                raise ValueError(f"unknown field {shorten(str(name), 60)!r}; {suggestion(name, cls.model_fields)}")
        return {name: item for name, item in value.items() if item not in (None, "")}

    def written(self) -> dict[str, Any]:
        """Returns the fields that were given, without defaults, as JSON values."""
        return self.model_dump(mode="json", exclude_unset=True)


def explain(error: ValidationError, most: int = 5) -> str:
    """Returns pydantic's errors as one readable line, with the field and the problem for the first `most`."""
    problems = []
    for problem in error.errors(include_url=False):
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] in ("model_type", "dict_type"):
            message = "should be a mapping of fields"
        if problem["type"] not in ("value_error", "missing", "too_long"):
            message += f", not {shorten(repr(problem['input']), 60)}"
        problems.append(f"{shorten(place, 100)}: {message}" if place else message)
    rest = f"; and {len(problems) - most} more" if len(problems) > most else ""
    return "; ".join(problems[:most]) + rest
