"""Asking the judge: once for each distinct report, within a deadline, and with a count of what it cost."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Sequence
from contextvars import copy_context
from functools import partial

from delegate_verify.checks.context import Context
from delegate_verify.contract.settings import Settings
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.question import Ask, Question, Response
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import count_tokens, shorten, well_formed

_LONGEST_ANSWER = 200_000


class Judge:
    """One delegation's judge. `judge_url` takes the place of the host's own way to ask."""

    def __init__(self, settings: Settings, ask: Ask | None = None) -> None:
        self.calls, self.tokens, self.seconds = 0, 0, 0.0
        self._settings, self._ask = settings, ask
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
        ask = self._way_to_ask()
        started = time.monotonic()
        self.calls += 1
        try:
            response = _within_the_deadline(ask, question)
        finally:
            self.seconds += time.monotonic() - started
        estimate = count_tokens(question.instructions + question.text + response.text)
        self.tokens += response.tokens if isinstance(response.tokens, int) else estimate
        return response.text[-_LONGEST_ANSWER:]

    def _way_to_ask(self) -> Ask:
        if self._settings.judge_url:
            from delegate_verify.judge.endpoint import ask_endpoint

            return partial(ask_endpoint, self._settings.judge_url)
        if self._ask is None:
            raise UndecidableError("there is no host model to ask here; set judge_url")
        return self._ask


def describe_trouble(error: BaseException) -> str:
    text = str(error) if isinstance(error, UndecidableError) else f"{type(error).__name__}: {error}"
    return shorten(redactor()(well_formed(text)), 200)


def _within_the_deadline(ask: Ask, question: Question) -> Response:
    """A host's timeout may be for each of several attempts, so this keeps its own."""
    results: queue.SimpleQueue[Response | str | BaseException] = queue.SimpleQueue()

    def work() -> None:
        try:
            results.put(ask(question))
        except (Exception, SystemExit) as error:
            results.put(error)

    # A daemon, since one that hangs must not keep the host from exiting.
    threading.Thread(target=copy_context().run, args=(work,), name="delegate-verify-judge", daemon=True).start()
    try:
        result = results.get(timeout=question.timeout)
    except queue.Empty:
        raise UndecidableError(f"it did not answer within {question.timeout:g} s") from None
    if isinstance(result, BaseException):
        raise UndecidableError(describe_trouble(result))
    return Response(result) if isinstance(result, str) else result
