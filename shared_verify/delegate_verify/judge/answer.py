"""Reading the judge's answer. A slip in one entry costs that entry, and doubt about the whole costs the ruling."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import AliasChoices, BeforeValidator, Field, ValidationError

from delegate_verify.errors import UndecidableError
from delegate_verify.judge.citations import stands_in
from delegate_verify.judge.instructions import INSTRUCTIONS
from delegate_verify.support.lazy_model import LazyModel
from delegate_verify.support.text import shorten, well_formed

_KEYS = ("look", "requirements", "problems", "leads")
_FIELDS = (*_KEYS, "show")
_OPENS_AN_OBJECT = re.compile(r'\{\s*"')
_HAS_A_KEY = re.compile(rf'"(?:{"|".join(_KEYS)})"\s*:\s*\[', re.IGNORECASE)
_HAS_A_VERDICT = re.compile(r"ruling\W{1,12}met\b")
_FENCE = re.compile(r"```(?:json)?")
_OPENS_REASONING = re.compile(r"\s*<(think|thinking|reasoning|thought)>")
_CLOSES_REASONING = re.compile(r"^</think(?:ing)?>", re.MULTILINE)
_MOST_ENTRIES = 30
_LONGEST_ANSWER = 200_000
_MOST_OBJECTS = 200


def _as_text(value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else well_formed(str(value))


def _as_word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_number(value: Any) -> int:
    digits = re.search(r"\d{1,9}", str(value))
    return int(digits[0]) if digits else 0


Text = Annotated[str, BeforeValidator(_as_text)]
Number = Annotated[int, BeforeValidator(_as_number)]


class Request(LazyModel):
    """A look-up that the judge asks for."""

    tool: Annotated[str, BeforeValidator(_as_word)]
    target: Text = ""
    query: Text = ""
    start: Number = Field(0, validation_alias=AliasChoices("from", "start"))


class Cited(LazyModel):
    why: Text = ""
    source: Text = ""
    quote: Text = ""


class Requirement(Cited):
    what: Text
    ruling: Annotated[Literal["met", "unmet", "minor", "unknown"], BeforeValidator(_as_word)]


class Problem(Cited):
    what: Text
    kind: Annotated[Literal["contradicted", "unsupported", "harm"], BeforeValidator(_as_word)]


class LeadRuling(Cited):
    lead: Number
    ruling: Annotated[Literal["upheld", "dismissed"], BeforeValidator(_as_word)]


class Answer(NamedTuple):
    look: list[Request]
    requirements: list[Requirement]
    problems: list[Problem]
    leads: list[LeadRuling]
    show: str
    slips: int
    """The number of rulings that could not be read."""

    @property
    def has_rulings(self) -> bool:
        return bool(self.requirements or self.problems or self.leads or self.slips)


Entry = TypeVar("Entry", bound=LazyModel)


def read_answer(text: str, evidence: str) -> Answer:
    """Returns the one answer in a text, or raises `UndecidableError`. `evidence` is what the judge was shown."""
    if len(text) > _LONGEST_ANSWER:
        raise UndecidableError(f"its answer is over the limit of {_LONGEST_ANSWER:,} characters")
    text = prose = _without_reasoning(text)
    found = []
    for value, written in _objects(text):
        prose = prose.replace(written, "")
        if written not in INSTRUCTIONS:
            found.append((value, written))
    if not found:
        raise UndecidableError(f"its answer is not in the shape that was asked for: {shorten(text, 80)!r}")
    value, written = found[-1]
    if any(other != value for other, _ in found):
        raise UndecidableError("its answer holds two different verdicts")
    if _HAS_A_KEY.search(prose):
        raise UndecidableError("part of its answer stands outside the JSON object")
    (requirements, bad_requirements), (problems, bad_problems), (leads, bad_leads) = (
        _entries(value.get("requirements"), Requirement),
        _entries(value.get("problems"), Problem),
        _entries(value.get("leads"), LeadRuling),
    )
    show = _as_text(value.get("show") or "").strip()
    misnamed = sum(isinstance(entries, list) and bool(entries) for key, entries in value.items() if key not in _FIELDS)
    slips = bad_requirements + bad_problems + bad_leads + misnamed
    answer = Answer(_entries(value.get("look"), Request)[0], requirements, problems, leads, show, slips)
    if not answer.look and not answer.has_rulings:
        raise UndecidableError(f"its answer holds no ruling: {shorten(written, 80)!r}")
    if answer.has_rulings and _may_be_quoted(written, prose, evidence):
        raise UndecidableError("its answer may only repeat a verdict that stands in the evidence")
    return answer


def _may_be_quoted(written: str, prose: str, evidence: str) -> bool:
    """Where a page has planted a verdict, one amid prose may be that which the model quotes and rejects."""
    if not _HAS_A_VERDICT.search(evidence):
        return False
    return bool(_FENCE.sub("", prose).strip()) or stands_in(written, evidence)


def _without_reasoning(text: str) -> str:
    """Some servers put the opening tag in the prompt, so that the answer holds only the closing one."""
    if opening := _OPENS_REASONING.match(text):
        _, closing, rest = text.partition(f"</{opening[1]}>")
        if not closing:
            raise UndecidableError("its answer was cut off while it was still reasoning")
        return rest
    closings = list(_CLOSES_REASONING.finditer(text))
    return text[closings[0].end() :] if closings else text


def _objects(text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields each outermost JSON object that has one of the answer's keys, with its text."""
    decoder, position = json.JSONDecoder(strict=False, object_pairs_hook=_fields), 0
    for _ in range(_MOST_OBJECTS):
        opening = _OPENS_AN_OBJECT.search(text, position)
        if opening is None:
            return
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            if _HAS_A_KEY.search(text[opening.start() :].partition("}")[0]):
                raise UndecidableError("its answer was cut off, or is not valid JSON") from None
            position = opening.end()
            continue
        if not value.keys().isdisjoint(_KEYS):
            yield value, text[opening.start() : position]
    raise UndecidableError(f"its answer holds over {_MOST_OBJECTS} JSON objects")


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if fields.setdefault(name, value) != value and name in (*_KEYS, "ruling"):
            raise UndecidableError("its answer holds two different verdicts")
    return fields


def _entries(written: Any, kind: type[Entry]) -> tuple[list[Entry], int]:
    """Returns the entries that can be read, and the number of those that cannot."""
    if not written:
        return [], 0
    candidates = written if isinstance(written, list) else [written]
    entries = []
    for candidate in candidates[:_MOST_ENTRIES]:
        try:
            entries.append(kind.model_validate(candidate))
        except ValidationError:
            continue
    return entries, len(candidates) - len(entries)
