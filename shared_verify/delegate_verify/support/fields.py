"""What every written model shares: shorthands, and errors that name the field and the nearest valid one."""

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


def nearest(word: object, valid: Iterable[str]) -> str:
    choices = list(valid)
    close = difflib.get_close_matches(shorten(str(word), 60).lower(), choices, n=1, cutoff=0.6)
    if close:
        return f"did you mean {close[0]!r}?"
    return f"use one of {listed(choices, 20)}" if choices else "there is none to choose from"


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _split_patterns(value: Any) -> Any:
    """Several in one string, as in `src/**, *.{ts, tsx}`."""
    return re.split(r", (?![^{}]{0,200}+\})", value) if isinstance(value, str) else value


def _with_slashes(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Reads a backslash as Windows does, except where it escapes a bracket, a space or the like."""
    read = []
    for pattern in patterns:
        read.append(re.sub(r"\\+(?=[\w*.]|$)", "/", pattern))
        # In `a\.env` it may as well escape the dot, so both readings count.
        if "\\." in pattern and not re.search(r"\\[\w*]", pattern):
            read.append(pattern.replace("\\.", "."))
    return tuple(read)


def _valid_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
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
    if "\0" in text:
        raise ValueError("holds a NUL character")
    return text


def _without_curly_quotes(text: str) -> str:
    """Editors and chat programs curl quotes, which YAML then takes for part of the value."""
    quoted = re.fullmatch(r"[“”„‘’]([^“”„‘’]+)[“”‘’]", text)
    return quoted[1] if quoted else text


def _level(value: Any) -> Any:
    # YAML 1.1, which Hermes reads, turns a bare `off` into false.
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
Levels = dict[str, Annotated[Literal["warn", "off"], BeforeValidator(_level)]]


class Written(BaseModel):
    """Something that a person or a model wrote. An empty field counts as left out."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn this model's shorthands into its fields."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, value: Any) -> Any:
        value = cls.expand(value)
        if not isinstance(value, dict):
            return value
        for name in value:
            if name not in cls.model_fields:
                raise ValueError(f"unknown field {shorten(str(name), 60)!r}; {nearest(name, cls.model_fields)}")
        return {name: item for name, item in value.items() if item is not None and item != ""}

    def written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


def explain(error: ValidationError, most: int = 5) -> str:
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
