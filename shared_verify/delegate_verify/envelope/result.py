"""Decides how much of the child's report reaches the parent, as the envelope's `result`."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from delegate_verify.checks.answer import tokens_in
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Result, at_most
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.message import Report
from delegate_verify.support.redaction import Redactor
from delegate_verify.support.text import count_tokens, cut_middle

DEFAULT_RESULT_TOKENS = 4_000
_MOST_FILES = 30


class Texts(NamedTuple):
    """The reports of one delegation, beside the last one."""

    first_report: str | None
    """What the child said before it was sent back, if it was."""
    store: Callable[[], str | None]
    """Saves the whole text, and returns a path that the parent can open."""


class FittedResult(NamedTuple):
    result: Result
    is_withheld: bool
    """True if the report broke the contract's budget, so that none of its words may reach the parent."""
    notes: list[Outcome]


def fit_result(examination: Examination, texts: Texts, redact: Redactor) -> FittedResult:
    """Returns the envelope's `result`. A report over the contract's budget is withheld, and any other long one cut."""
    report, facts = examination.report, examination.facts
    budget = examination.terms.merged.max_result_tokens
    limit = budget or DEFAULT_RESULT_TOKENS
    tokens = tokens_in(report)
    first_is_too_long = count_tokens(texts.first_report or "") > limit

    # Text that could be stored nowhere is passed on whole rather than lost.
    path = texts.store() if tokens > limit or first_is_too_long else None
    changed = sorted(redact(facts.show(change.path)) for change in facts.changed)
    fields: dict[str, Any] = {"files_changed": at_most(changed, _MOST_FILES), "full_report": path}

    notes, is_withheld = [], False
    if tokens <= limit or path is None:
        fields["summary"] = redact(report.summary)
        if report.has_payload:
            fields["data"] = redact(report.payload)
    elif budget:
        is_withheld = True
    else:
        fields |= _cut_report(report, limit, redact)
        reason = f"the report of {tokens:,} tokens was cut to {limit:,}; the whole is in full_report"
        notes.append(Outcome(Verdict.WARNING, "report.cut", "", reason))

    if texts.first_report is not None:
        first_report = redact(texts.first_report)
        if path is None:
            fields["first_report"] = first_report
        elif not (first_is_too_long and budget):
            fields["first_report"] = _cut_to(limit, first_report)
    return FittedResult(Result(**fields), is_withheld, notes)


def _cut_report(report: Report, limit: int, redact: Redactor) -> dict[str, Any]:
    """Returns the fields for a report of more than `limit` tokens. A small payload is kept whole."""
    fields: dict[str, Any] = {}
    text, room = report.text, limit
    if report.has_payload:
        payload_tokens = count_tokens(json.dumps(report.payload, ensure_ascii=False))
        if payload_tokens < limit // 2:
            fields["data"] = redact(report.payload)
            text, room = report.summary, limit - payload_tokens
    # The first, rough cut spares the redactor a huge text.
    fields["summary"] = _cut_to(room, redact(cut_middle(text, limit * 16)))
    return fields


def _cut_to(tokens: int, text: str) -> str:
    """Returns the text with as much of its middle cut out as it takes to fit in that many tokens."""
    if count_tokens(text) <= tokens:
        return text
    characters = tokens * 4 - 50
    while count_tokens(cut_middle(text, characters)) > tokens:
        characters = characters * 3 // 4
    return cut_middle(text, characters)
