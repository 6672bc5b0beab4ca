"""Drafts a checklist and the user's rules for each task of a call, on a thread, and adds them to its terms."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Sequence
from contextvars import copy_context
from dataclasses import replace
from typing import Any

from delegate_verify import limits
from delegate_verify.contract.draft import THE_TASK, Draft, Rule
from delegate_verify.contract.settings import Settings
from delegate_verify.contract.settle import settle
from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.asking import describe_trouble
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.drafting.prompt import Material
from delegate_verify.judge.messages import Message
from delegate_verify.judge.models import Model, Models
from delegate_verify.lifecycle.heard import Heard
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.notices import dropped_rule_line
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Outcome, Verdict

_log = logging.getLogger("delegate_verify")


class Drafting:
    """The one model call that drafts for a whole batch. A parent that is itself a child has no words of the user's."""

    def __init__(self, registry: Registry[Any], lineage: Lineage[Any], settings: Settings) -> None:
        self._registry, self._user, self._settings = registry, lineage.user, settings
        self.is_for_the_user = lineage.parent is lineage.user
        self._heard = lineage.user.heard if self.is_for_the_user else Heard()
        self._unread, self._latest, self._known = self._heard.snapshot()
        self._models = Models(registry.ask)
        self.judge = Judge(settings, self._models, health=lineage.user.judge)
        self.drafts: list[Draft] = []
        """One for each task, once they have come."""
        self._terms: list[Terms] = []
        self._trouble = ""
        self._deadline: float | None = None
        self._is_over = threading.Event()
        self._starting = threading.Lock()

    def add(self, terms: Terms) -> int:
        """Adds a task to be drafted for, and returns its index among the drafts."""
        self._terms.append(terms)
        return len(self._terms) - 1

    def start(self, parent: Model | None, tools: Sequence[str]) -> None:
        """Starts the model call, once. The child's model is never asked, since the user's words are not its to read."""
        with self._starting:
            if self._deadline is not None:
                return
            self._deadline = time.monotonic() + limits.DRAFT_WAIT_SECONDS
            self._models.parent = parent
            if not self._settings.drafts or not self.judge.is_available:
                self._is_over.set()
            elif self._user.drafts.is_resting:
                self._trouble = "it is resting after several failures"
                self._is_over.set()
            else:
                self._trouble = "it has not answered yet"
                # A daemon, since a model that hangs must not keep the host from exiting.
                run = copy_context().run
                threading.Thread(target=run, args=(self._draft, tools), name="delegate-verify", daemon=True).start()

    def wait(self) -> None:
        """Waits until the draft has come or failed, or its deadline has passed."""
        if self._deadline is not None:
            self._is_over.wait(max(self._deadline - time.monotonic(), 0))

    def request(self, *, has_its_draft: bool) -> list[Message]:
        """Returns the user's latest messages for the judge. With no draft, it gets the unread too, to find rules in."""
        return self._latest if has_its_draft else sorted({*self._unread, *self._latest})

    def warning_if_missing(self) -> list[Outcome]:
        """Returns a warning if the user's newest messages were not read for rules."""
        if not (self._trouble and self._unread):
            return []
        reason = f"no contract was drafted, so the subagent was not told of any new rule of the user's: {self._trouble}"
        return [Outcome(Verdict.WARNING, "draft.unavailable", "", reason)]

    def _draft(self, tools: Sequence[str]) -> None:
        """Asks the model for the drafts and stores the rules that it found. A failure is noted, and never raised."""
        try:
            # The request at hand is read again for each task that follows from it.
            messages = self._unread or self._latest[-1:]
            tasks = [terms.task for terms in self._terms]
            drafted = self.judge.draft(Material(tasks, messages, [*self._known, *self._written_rules()], tools))
            for dropped in self._heard.take_in(messages, drafted):
                self._user.inbox.add_warning(dropped.quote, dropped_rule_line(dropped))
            if not self._heard.is_empty:
                self._registry.conversations.save_what_was_heard(self._user)
            self.drafts, self._trouble = drafted.drafts, ""
            self._user.drafts.note_success()
        except Exception as error:
            if not isinstance(error, UndecidableError):
                _log.warning("the draft failed", exc_info=True)
            self._trouble = describe_trouble(error)
            self._user.drafts.note_failure(self._trouble)
        finally:
            self._is_over.set()

    def _written_rules(self) -> list[Rule]:
        """Returns the rules in prose of the settings and the project, so that a rule which was kept still blocks."""
        if not self.is_for_the_user:
            return []
        known = {rule.quote for rule in self._known}
        layers = [layer for layer in self._terms[0].layers if layer.is_standing and not layer.dormant]
        written = {text: layer.source for layer in layers for text in layer.contract.constraints.rules}
        return [Rule(text, source) for text, source in written.items() if text not in known][: limits.CHAT_RULES]


class TaskDraft:
    """One delegation's part in a `Drafting`. It adds the draft to the terms once, whenever the draft comes."""

    def __init__(self, drafting: Drafting, terms: Terms) -> None:
        """Adds this delegation's task to those for which the batch's one model call drafts a checklist."""
        self._drafting, self._index_in_batch = drafting, drafting.add(terms)
        self.was_awaited = False
        """True once the child's brief has waited for the draft, which happens only once."""
        self._is_taken = False
        self._has_been_ruled_on = False
        self._taking = threading.Lock()

    @property
    def judges(self) -> list[Judge]:
        """The judges whose cost this delegation bears. The first task of a batch bears that of the draft."""
        return [self._drafting.judge] if self._index_in_batch == 0 else []

    @property
    def request(self) -> list[Message]:
        """The user's messages that the judge is to read."""
        return self._drafting.request(has_its_draft=self._is_taken)

    @property
    def notes(self) -> list[Outcome]:
        """A warning if no draft came, and otherwise nothing."""
        return [] if self._is_taken else self._drafting.warning_if_missing()

    def start(self, parent: Model | None, tools: Sequence[str], *, waits: bool) -> None:
        """Starts the batch's draft if no sibling has, and `waits` for it until the batch's deadline."""
        self._drafting.start(parent, tools)
        if waits:
            self._drafting.wait()

    def if_it_came_late(self, terms: Terms) -> Terms | None:
        """Returns the terms with a draft that has come since the child was briefed, or None if none has."""
        return self.merge_once_into(terms, is_told=False)

    def for_an_examination(self, terms: Terms, *, judge_may_rule: bool) -> Terms | None:
        """Returns the terms with a late draft, or None. No draft is taken after a ruling, as it would cause another."""
        if self._has_been_ruled_on:
            return None
        self._has_been_ruled_on = judge_may_rule
        return self.if_it_came_late(terms)

    def merge_once_into(self, terms: Terms, *, is_told: bool) -> Terms | None:
        """Returns the terms plus the draft, or None if it is absent or was merged. `is_told` if the child reads it."""
        with self._taking:
            if self._is_taken or not self._drafting.drafts:
                return None
            self._is_taken = True
        checklist, rules = self._drafting.drafts[self._index_in_batch]
        if terms.is_loose or terms.task.steers:
            checklist = ()
        elif not is_told:
            # A child cannot answer for a detail that only the user's message held.
            checklist = tuple(item for item in checklist if item.source == THE_TASK)
        passed_on = list(terms.passed_on)
        if self._drafting.is_for_the_user:
            passed_on = [*(layer for layer in passed_on if not layer.quote), *rules]
        task = replace(terms.task, checklist=checklist)
        if passed_on == list(terms.passed_on):
            return replace(terms, task=task)
        return settle(task, terms.settings, terms.workspace, passed_on, terms.project, terms.kind)
