"""The judge of one delegation: whether it can be asked, what it rules, and what that has cost."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence

from delegate_verify.contract.settings import Settings, settings_file
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.asking import describe_trouble, put
from delegate_verify.judge.case import Case
from delegate_verify.judge.drafting.answer import Drafted, read_draft
from delegate_verify.judge.drafting.prompt import Material, question_for
from delegate_verify.judge.excerpts import Excerpts
from delegate_verify.judge.health import ANNOUNCED, ASKED_FOR_A_GRANT, Health
from delegate_verify.judge.hearing import hear
from delegate_verify.judge.models import Models
from delegate_verify.judge.question import Question
from delegate_verify.judge.rulings import without_a_ruling
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.privacy.secrets import Secrets
from delegate_verify.support.text import count_tokens

_log = logging.getLogger("delegate_verify")


class Judge:
    """Asks the model for rulings and drafts. With no `health`, as for a recorded run, it never rests or notifies."""

    def __init__(self, settings: Settings, models: Models, health: Health | None = None) -> None:
        self.calls, self.tokens, self.seconds = 0, 0, 0.0
        self.trouble = ""
        """Why the last hearing gave no ruling. Empty if it gave one."""
        self._settings, self._models, self._health = settings, models, health
        self._cached_ruling: tuple[object, list[Outcome]] | None = None

    @property
    def is_available(self) -> bool:
        """True if the judge is on, is not resting, and has a model that the host lets it ask."""
        if self._settings.judge == "off":
            return False
        if self._health and self._health.is_resting:
            return False
        model = self._models.choose(self._settings)
        return model is not None and model.ask is not None

    def rule(self, case: Case, *, is_needed: bool = True) -> list[Outcome]:
        """Returns the judge's findings, and never raises. With no ruling, each lead gets its fallback verdict.

        The same evidence is ruled on once. Without `is_needed`, only a ruling that was already made is used.
        """
        if not self._models.may_read_the_user(self._settings):
            case = case._replace(request=())
        evidence = _cache_key(case)
        if self._cached_ruling and self._cached_ruling[0] == evidence:
            return self._cached_ruling[1]
        if self._settings.judge == "off" or not is_needed:
            return without_a_ruling(case)
        if not self.is_available:
            return [*without_a_ruling(case), *self._why_it_is_not_asked()]
        self._cached_ruling = evidence, self._hear(case)
        return self._cached_ruling[1]

    def draft(self, material: Material) -> Drafted:
        """Has the model draft each task's checklist and find the user's rules, or raises `UndecidableError`."""
        self.learn_the_key_to_redact()
        excerpts = Excerpts(Secrets("\n".join(material.texts)))
        answer, _ = self.put(question_for(material, excerpts, self._settings))
        return read_draft(answer, material, excerpts)

    def put(self, question: Question) -> tuple[str, int]:
        """Returns the model's answer to any question and the tokens that it took, or raises `UndecidableError`."""
        model = self._models.choose(self._settings)
        if model is None or model.ask is None:
            raise UndecidableError("there is no host model to ask here; set judge_url")
        if self._health:
            off = f"`judge: off` in {settings_file()} turns that off"
            reads = "now reads each subagent's task and calls to judge it, and your messages for your rules"
            self._health.tell_once(ANNOUNCED, f"{model.name} {reads}. {off}.")
        started = time.monotonic()
        self.calls += 1
        try:
            response = put(model.ask, question)
        finally:
            self.seconds += time.monotonic() - started
        estimate = count_tokens(question.instructions + question.text + response.text)
        tokens = response.tokens if isinstance(response.tokens, int) else estimate
        self.tokens += tokens
        return response.text, tokens

    def _hear(self, case: Case) -> list[Outcome]:
        """Asks the model for its findings. A failure is noted, and gives the leads' fallback verdicts and a warning."""
        try:
            self.learn_the_key_to_redact()
            outcomes = hear(case, self.put)
        except Exception as error:
            if not isinstance(error, UndecidableError):
                _log.warning("the judge failed", exc_info=True)
            self.trouble = describe_trouble(error)
            if self._health:
                self._health.note_failure(self.trouble)
            return [*without_a_ruling(case), _unavailable(self.trouble)]
        self.trouble = ""
        if self._health:
            self._health.note_success()
        return outcomes

    def learn_the_key_to_redact(self) -> None:
        """Reads the endpoint's key before a prompt is made, so that the key is taken out of it."""
        if self._settings.judge_url:
            # Only a judge at its own endpoint needs httpx, which is slow to import.
            from delegate_verify.judge.endpoint import judge_key

            judge_key()

    def _why_it_is_not_asked(self) -> Sequence[Outcome]:
        """Returns a warning that says why there is no ruling, and tells the user once of a missing grant."""
        model = self._models.choose(self._settings)
        if model is None:
            # A program that gave no way to ask, and never turned the judge on, needs no reminder.
            was_turned_on = "judge" in self._settings.model_fields_set
            return [_unavailable("there is no host model to ask here; set judge_url")] if was_turned_on else []
        if model.ask is not None:
            return [_unavailable("it is resting after several failures")]
        if self._health:
            self._health.tell_once(ASKED_FOR_A_GRANT, f"the judge may not ask {model.name}. {model.how_to_allow}")
        return [_unavailable(f"the host does not let it ask {model.name}")]


def _cache_key(case: Case) -> object:
    """Returns a key for caching the last ruling, which differs whenever the ruling might."""
    task, facts = case.terms.task, case.facts
    files = [(file.name, file.change.size, hash(file.text)) for file in facts.deliverables]
    leads = [lead.outcome.label for lead in case.leads]
    return task.text, task.background, dict(case.sentences), case.report.text, len(facts.events), files, leads


def _unavailable(cause: str) -> Outcome:
    """Returns the warning that the judge gave no ruling."""
    reason = f"the judge gave no ruling, so only plain faults were looked for: {cause}"
    return Outcome(Verdict.WARNING, "judge.unavailable", "", reason)
