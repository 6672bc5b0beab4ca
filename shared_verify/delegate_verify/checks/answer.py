"""The answer itself: that there is one, its shape and its size."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from delegate_verify import limits
from delegate_verify.checks.context import Context
from delegate_verify.contract.model import Contract
from delegate_verify.contract.output_schema import schema_errors
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.left_behind import outside_effects, work_left
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.message import Report, read_report
from delegate_verify.support.text import count_tokens, listed, shorten

BUDGET = "max_result_tokens"
_ENDINGS = {
    "completed": "the child's reply was empty",
    "error": "the child ended with an error",
    "timeout": "the child ran out of time",
    "max_iterations": "the child reached its limit of iterations",
    "interrupted": "the child was interrupted",
}


class AnswerReader:
    """Reads the report by the contract, which knows what the payload should look like."""

    def __init__(self, text: str, contract: Contract) -> None:
        self._schema = contract.output_schema
        self.has_schema = self._schema is not None
        self._errors: list[tuple[Any, list[str]]] = []
        self._undecidable = ""
        counts_payload = any(getattr(check, "at", None) for check in contract.verify)
        self.report = read_report(text, self._fits if self._schema is not None or counts_payload else None)

    def _fits(self, values: list[Any]) -> list[bool]:
        if self._schema is None:
            return [not isinstance(value, dict) or "status" not in value for value in values]
        try:
            errors = schema_errors(self._schema, values)
        except UndecidableError as error:
            self._undecidable = str(error)
            return [False] * len(values)
        self._errors = list(zip(values, errors, strict=True))
        return [not found for found in errors]

    def check_schema(self, context: Context) -> Iterator[Outcome]:
        if self._schema is None:
            return
        if context.gave_sentinel:
            yield Outcome(Verdict.PASSED, "sentinel", context.contract.contract.sentinel or "", evidence="report")
            return
        if len(self.report.text) > limits.REPORT_CHARS:
            raise UndecidableError(f"the answer is over the limit of {limits.REPORT_CHARS:,} characters")
        fix = "Answer with JSON that fits the schema in your brief."
        if not self.report.has_payload:
            reason = f"JSON that fits output_schema was wanted, but the answer is {self.report.problem or 'not JSON'}"
            yield Outcome(Verdict.FAILED, "output_schema.missing", "", reason, fix, "report")
            return
        if self._undecidable:
            raise UndecidableError(self._undecidable)
        known = next((errors for value, errors in self._errors if value is self.report.payload), None)
        if errors := schema_errors(self._schema, [self.report.payload])[0] if known is None else known:
            reason = f"the payload breaks output_schema: {'; '.join(errors[:5])}" + ("; and more" if errors[5:] else "")
            yield Outcome(Verdict.FAILED, "output_schema", errors[0].partition(":")[0], reason, fix, "report")
        else:
            yield Outcome(Verdict.PASSED, "output_schema", "", evidence="report")


def tokens_in(report: Report) -> int:
    """The report block is not counted, since the brief asks for it and the parent is not shown it."""
    if report.block is None or report.block is report.payload or len(report.text) > limits.REPORT_CHARS:
        return count_tokens(report.text)
    payload = json.dumps(report.payload, ensure_ascii=False) if report.has_payload else ""
    return min(count_tokens(report.text), count_tokens(report.summary + payload))


def check_budget(context: Context) -> Iterator[Outcome]:
    if budget := context.contract.contract.max_result_tokens:
        tokens = tokens_in(context.report)
        reason = f"the report is {tokens} tokens, and the budget is {budget}"
        verdict = Verdict.FAILED if tokens > budget else Verdict.PASSED
        yield Outcome(verdict, BUDGET, "", reason, f"Answer again in at most {budget * 4} bytes.", "report")


def check_ending(context: Context, detail: str) -> Iterator[Outcome]:
    if context.ending == "completed" and context.report.text.strip():
        return
    code = "ending.empty" if context.ending == "completed" else f"ending.{context.ending}"
    what = _ENDINGS[context.ending] + (f" ({shorten(detail)})" if detail else "")
    facts = context.facts
    deleted = [f"{facts.show(change.path)} (deleted)" for change in facts.changed if change.kind == "deleted"]
    effects = outside_effects(facts)
    if left := [*effects.certain, *work_left(facts), *deleted]:
        reason = f"{what}, and left this work: {listed(left)}"
        yield Outcome(Verdict.UNFINISHED, code, "", reason, "Finish the task and report on it.", "recorded")
    else:
        is_known = context.site is not None or context.has_every_event
        left_open = "left no work" if is_known else "may have left work that the record does not show"
        reason = f"{what}, after {listed(effects.possible, 3)}" if effects.possible else f"{what}, and {left_open}"
        yield Outcome(Verdict.NOT_DONE, code, "", reason, "Do the task and report on it.", "recorded")
