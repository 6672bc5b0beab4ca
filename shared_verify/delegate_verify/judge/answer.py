"""Reads the judge's answer. A bad entry costs only that entry, and doubt about the whole costs the ruling."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from delegate_verify.errors import UndecidableError
from delegate_verify.judge.citations import stands_in
from delegate_verify.judge.instructions import INSTRUCTIONS
from delegate_verify.judge.json_answer import Number, Text, as_text, entries, only_object
from delegate_verify.support.fields import as_list
from delegate_verify.support.text import shorten

_KEYS = ("look", "requirements", "problems", "leads")
_FIELDS = (*_KEYS, "show", "left_out")
_HAS_A_VERDICT = re.compile(r"ruling\W{1,12}met\b")
_FENCE = re.compile(r"```(?:json)?")


def _as_word(value: Any) -> Any:
    """Returns text trimmed and in lower case, so that a model's " Met" is read as "met"."""
    return value.strip().lower() if isinstance(value, str) else value


class Request(BaseModel):
    """A look-up that the judge asks for."""

    tool: Annotated[str, BeforeValidator(_as_word)]
    target: Text = ""
    query: Text = ""
    start: Number = Field(0, validation_alias=AliasChoices("from", "start"))


class Cited(BaseModel):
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
    left_out: list[str]
    """The user's words for what they asked and the task did not."""
    slips: int
    """The number of rulings that could not be read."""

    @property
    def has_rulings(self) -> bool:
        """True if the model gave any ruling, even one that cannot be read, and did not only ask for look-ups."""
        return self.slips > 0 or bool([*self.requirements, *self.problems, *self.leads])


def read_answer(text: str, evidence: str) -> Answer:
    """Parses the judge's reply, or raises `UndecidableError`. `evidence` is the prompt, which it must not just echo."""
    value, written, prose = only_object(text, _KEYS, INSTRUCTIONS)
    looks, _ = entries(value.get("look"), Request)
    requirements, bad_requirements = entries(value.get("requirements"), Requirement)
    problems, bad_problems = entries(value.get("problems"), Problem)
    leads, bad_leads = entries(value.get("leads"), LeadRuling)
    show = as_text(value.get("show") or "").strip()
    # A list under an unknown key may be rulings that were given the wrong name.
    misnamed = sum(isinstance(field, list) and bool(field) for key, field in value.items() if key not in _FIELDS)
    slips = bad_requirements + bad_problems + bad_leads + misnamed
    left_out = [as_text(words) for words in as_list(value.get("left_out") or [])]
    answer = Answer(looks, requirements, problems, leads, show, left_out, slips)
    if not answer.look and not answer.has_rulings:
        raise UndecidableError(f"its answer holds no ruling: {shorten(written, 80)!r}")
    if answer.has_rulings and _may_be_quoted(written, prose, evidence):
        raise UndecidableError("its answer may only repeat a verdict that stands in the evidence")
    return answer


def _may_be_quoted(written: str, prose: str, evidence: str) -> bool:
    """True if the model's JSON may only echo a verdict planted in the evidence, and so must be refused."""
    if not _HAS_A_VERDICT.search(evidence):
        return False
    return bool(_FENCE.sub("", prose).strip()) or stands_in(written, evidence)
