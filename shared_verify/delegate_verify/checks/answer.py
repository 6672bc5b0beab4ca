"""Checks the child's answer itself: that there is one, its shape and its size."""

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
    "completed": "The subagent sent an empty reply",
    "error": "The subagent ended with an error",
    "timeout": "The subagent ran out of time",
    "max_iterations": "The subagent reached its limit of steps",
    "interrupted": "The subagent was interrupted",
}


class AnswerReader:
    """Finds the JSON answer in a report with the help of the contract, and then checks it against `output_schema`.

    One object does both, so that a schema that is slow to validate is not run twice on the same value.
    """

    def __init__(self, text: str, contract: Contract) -> None:
        self._schema = contract.output_schema
        self.has_schema = self._schema is not None
        self._validated: list[tuple[Any, list[str]]] = []
        self._why_undecidable = ""
        # A check with `at`, such as `count`, looks at a path inside the JSON answer.
        counts_the_payload = any(getattr(check, "at", None) for check in contract.verify)
        expects_json = self.has_schema or counts_the_payload
        self.report = read_report(text, self._could_be_the_answer if expects_json else None)

    def _could_be_the_answer(self, values: list[Any]) -> list[bool]:
        """Returns whether each JSON value in the report fits the schema, and keeps the errors for `check_schema`.

        With no schema, any value will do but the closing report block, which is known by its `status`.
        """
        if not self.has_schema:
            return [not isinstance(value, dict) or "status" not in value for value in values]
        try:
            errors = schema_errors(self._schema, values)
        except UndecidableError as error:
            self._why_undecidable = str(error)
            return [False] * len(values)
        self._validated = list(zip(values, errors, strict=True))
        return [not found for found in errors]

    def check_schema(self, context: Context) -> Iterator[Outcome]:
        """Yields whether the answer fits the contract's `output_schema`. The sentinel is accepted in its place."""
        if not self.has_schema:
            return
        if context.gave_sentinel:
            yield Outcome(Verdict.PASSED, "sentinel", context.contract.sentinel, evidence="report")
            return
        if len(self.report.text) > limits.REPORT_CHARS:
            raise UndecidableError(f"the answer is over the limit of {limits.REPORT_CHARS:,} characters")
        fix = "Answer with JSON that fits the schema in your brief."
        if not self.report.has_payload:
            reason = f"The answer had to be JSON in a set form, but it is {self.report.problem or 'not JSON'}"
            yield Outcome(Verdict.FAILED, "output_schema.missing", "", reason, fix, "report")
        elif errors := self._payload_errors():
            reason = f"The answer is not in the form that was asked for: {'; '.join(errors[:5])}"
            if len(errors) > 5:
                reason += "; and more"
            json_path = errors[0].partition(":")[0]
            yield Outcome(Verdict.FAILED, "output_schema", json_path, reason, fix, "report")
        else:
            yield Outcome(Verdict.PASSED, "output_schema", "", evidence="report")

    def _payload_errors(self) -> list[str]:
        """Returns how the JSON answer breaks the schema, reusing what was found while the report was read."""
        if self._why_undecidable:
            raise UndecidableError(self._why_undecidable)
        for value, errors in self._validated:
            if value is self.report.payload:
                return errors
        return schema_errors(self._schema, [self.report.payload])[0]


def tokens_in(report: Report) -> int:
    """Returns a report's tokens, to hold against `max_result_tokens`. The closing block, never shown, is left out."""
    whole = count_tokens(report.text)
    has_a_separate_block = report.block is not None and report.block is not report.payload
    if not has_a_separate_block or len(report.text) > limits.REPORT_CHARS:
        return whole
    payload = json.dumps(report.payload, ensure_ascii=False) if report.has_payload else ""
    return min(whole, count_tokens(report.summary + payload))


def check_budget(context: Context) -> Iterator[Outcome]:
    """Yields whether the report keeps within `max_result_tokens`, if the contract sets that."""
    if budget := context.contract.max_result_tokens:
        tokens = tokens_in(context.report)
        reason = f"The report is {tokens} tokens long, and its limit is {budget}"
        verdict = Verdict.FAILED if tokens > budget else Verdict.PASSED
        yield Outcome(verdict, BUDGET, "", reason, f"Answer again in at most {budget * 4} bytes.", "report")


def check_ending(context: Context, detail: str) -> Iterator[Outcome]:
    """Yields a finding if the child was cut short or gave an empty reply, which says what work it left behind.

    `detail` is what the host says of the ending.
    """
    if context.ending == "completed" and context.report.text.strip():
        return
    code = "ending.empty" if context.ending == "completed" else f"ending.{context.ending}"
    ending = _ENDINGS[context.ending]
    if detail:
        ending += f" ({shorten(detail)})"
    effects = outside_effects(context.facts)
    deleted = [f"{context.show(change.path)} (deleted)" for change in context.changed if change.kind == "deleted"]
    if work := [*effects.certain, *work_left(context.facts), *deleted]:
        reason = f"{ending}, and left this work: {listed(work)}"
        fix = "Finish what is left of the task without repeating what is done, and report on it."
        yield Outcome(Verdict.UNFINISHED, code, "", reason, fix, "recorded")
        return
    fix = "Look at what is already done, finish only the rest of the task, and report on it."
    if effects.possible:
        reason = f"{ending}, after {listed(effects.possible, 3)}"
    elif context.site is not None or context.has_every_event:
        reason, fix = f"{ending}, and left no work", "Do the task and report on it."
    else:
        reason = f"{ending}, and may have done work that could not be seen"
    yield Outcome(Verdict.NOT_DONE, code, "", reason, fix, "recorded")
