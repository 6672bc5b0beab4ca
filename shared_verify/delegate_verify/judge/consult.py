"""Asking the judge: once for each distinct report, within a deadline, and with a count of what it cost."""

from __future__ import annotations

import time
from collections.abc import Sequence

from delegate_verify.checks.context import Context
from delegate_verify.contract.settings import Settings
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.asking import describe_trouble, put
from delegate_verify.judge.models import Models
from delegate_verify.judge.question import Question
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import count_tokens

_LONGEST_ANSWER = 200_000


class Judge:
    """One delegation's judge. `judge_url` takes the place of the host's own way to ask."""

    def __init__(self, settings: Settings, models: Models) -> None:
        self.calls, self.tokens, self.seconds = 0, 0, 0.0
        self._settings, self._models = settings, models
        self._rulings: dict[tuple[str, str, int], list[Outcome]] = {}

    def consult(self, context: Context, observed: Sequence[str]) -> list[Outcome]:
        """Never raises: any trouble is a warning, and is not tried again for the same report."""
        contract = context.contract.contract
        task = repr((context.goal, contract.outcome, contract.constraints.rules, contract.stop_when))
        key = (task, context.report.text, len(context.events))
        if key not in self._rulings:
            try:
                self._rulings[key] = self._rule(context, observed)
            except Exception as error:
                reason = f"the judge gave no ruling, so the rules alone decided: {describe_trouble(error)}"
                self._rulings[key] = [Outcome(Verdict.WARNING, "judge.unavailable", "", reason)]
        return self._rulings[key]

    def _rule(self, context: Context, observed: Sequence[str]) -> list[Outcome]:
        from delegate_verify.judge.answer import read_answer
        from delegate_verify.judge.digest import digest_of
        from delegate_verify.judge.rulings import rule_on

        digest = digest_of(context, observed)
        return rule_on(read_answer(self.ask(digest.text)), digest, context)

    def ask(self, text: str) -> str:
        """Returns the model's answer to a digest."""
        from delegate_verify.judge.answer import INSTRUCTIONS, answer_schema

        settings = self._settings
        question = Question(INSTRUCTIONS, text, answer_schema(), settings.judge_model, settings.judge_timeout_seconds)
        return self.put(question)

    def put(self, question: Question) -> str:
        """Returns the model's answer to any question, or raises."""
        model = self._models.choose(self._settings)
        if model is None or model.ask is None:
            raise UndecidableError("there is no host model to ask here; set judge_url")
        started = time.monotonic()
        self.calls += 1
        try:
            response = put(model.ask, question)
        finally:
            self.seconds += time.monotonic() - started
        estimate = count_tokens(question.instructions + question.text + response.text)
        self.tokens += response.tokens if isinstance(response.tokens, int) else estimate
        return response.text[-_LONGEST_ANSWER:]
