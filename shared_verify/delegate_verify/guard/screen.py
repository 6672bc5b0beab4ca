"""Deciding, call by call, what a child may not do, and remembering what was blocked."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from delegate_verify.changes.site import SiteSetup
from delegate_verify.contract.levels import level_of
from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.guard.breaches import guard_for, liftable_rule, refusal
from delegate_verify.guard.challenges import Challenges
from delegate_verify.guard.drift import LOOP, Drift
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.redaction import sure_redactor


class Refusal(NamedTuple):
    """The answer to a call that is blocked."""

    message: str
    """What the child is told."""
    breach: Outcome | None = None
    """None for a challenge, which counts for nothing if the child heeds it."""


class Screen:
    """Checks each of a child's calls before it runs, and remembers the ones that it blocked.

    `use_permission` says whether the user has lifted a stop or a rule, and uses that permission up.
    """

    def __init__(self, terms: Terms, cwd: str, *, enforced: bool, use_permission: Callable[[str], bool]) -> None:
        """Sets up the checks on calls: the contract's rules, challenges, and for a delegation, loops and limits."""
        self.blocked: list[Outcome] = []
        self.notes: list[Outcome] = []
        """What would have been blocked, in a delegation that is only observed."""
        self._enforced, self._use_permission = enforced, use_permission
        self._levels = terms.settings.checks
        # The top-level agent has a person to stop it.
        self._drift = Drift(terms.merged.max_tool_calls) if terms.kind == "delegation" else None
        self._guard = guard_for(terms, cwd)
        self.challenges = Challenges(may_block=self._blocks)
        self._refused_ids: set[str] = set()
        self.lifted: set[str] = set()
        """The rules and stops that the user has lifted for this child."""

    def follow(self, terms: Terms, cwd: str, setup: SiteSetup | None) -> None:
        """Checks all later calls against these terms, in the workspace of `setup` if there is one."""
        self._guard = guard_for(terms, cwd, setup)
        # In a plain turn, what is uncommitted is mostly the agent's own work of earlier turns.
        self.challenges.setup = None if terms.kind == "turn" else setup

    def before(self, call: Event, index: int) -> Refusal | None:
        """Returns why the call is blocked, or None if it may go ahead. `index` is its place in the call log."""
        if breaches := self._enforced_breaches(call):
            self.blocked += [replace(breach, event=index) for breach in breaches]
            self._refused_ids.add(call.id)
            return Refusal(refusal(breaches[0]), breaches[0])
        if challenge := self.challenges.before(call):
            self._refused_ids.add(call.id)
            return Refusal(challenge)
        # Some providers number each turn's calls from the start, so an id may come again.
        self._refused_ids.discard(call.id)
        return None

    def has_refused(self, event: Event) -> bool:
        """True if `before` blocked the call with this id, so that the host's result for it is not to be recorded."""
        return bool(event.id) and event.id in self._refused_ids

    def after(self, event: Event, index: int) -> None:
        """Takes in a finished call. One that the host blocked still counts as the breach that it would have been."""
        breach = next(self._guard.breaches(event), None) if event.blocked else None
        if breach:
            self.blocked.append(replace(breach, event=index))
        self.challenges.after(event, index)
        if self._drift:
            self._drift.after(event)

    def advice(self) -> str | None:
        """Returns, once, a note for a child that keeps repeating a failing call."""
        note = self._drift.take_note() if self._drift else None
        if note and self._enforces(LOOP):
            return str(sure_redactor()(note))
        return None

    def is_lifted(self, outcome: Outcome) -> bool:
        """True if the user has lifted the rule or stop that this finding is about. It may use up a `/verify allow`."""
        return self.take_permission(liftable_rule(outcome))

    def take_permission(self, rule: str) -> bool:
        """True if the user has lifted the rule for this child. The first such answer uses up a `/verify allow`."""
        if rule in self.lifted:
            return True
        if rule and self._use_permission(rule):
            self.lifted.add(rule)
            return True
        return False

    def _enforced_breaches(self, call: Event) -> list[Outcome]:
        """Returns what blocks the call: a stop for drift, or its first breach and any other that must be lifted too."""
        if stop := self._stop_for_drift(call):
            return [stop]
        breaches: list[Outcome] = []
        with contextlib.suppress(UndecidableError):
            for breach in filter(self._blocks, self._guard.breaches(call)):
                rule = liftable_rule(breach)
                is_another_rule = bool(rule) and rule not in map(liftable_rule, breaches)
                if is_another_rule or not breaches:
                    breaches.append(breach)
        return breaches

    def _stop_for_drift(self, call: Event) -> Outcome | None:
        """Returns the finding that stops a child which loops or is out of calls, if that stop is enforced.

        In a delegation that is only observed, a loop is noted once as a warning.
        """
        stop = self._drift.before(call) if self._drift else None
        if stop is None:
            return None
        if self._blocks(stop):
            return stop
        if stop.code == LOOP and not self._enforced and not self.notes:
            reason = f"The subagent went on retrying {stop.subject}, which kept failing the same way"
            self.notes.append(replace(stop, verdict=Verdict.WARNING, reason=reason))
        return None

    def _blocks(self, breach: Outcome) -> bool:
        """True if the finding should block its call: its code is enforced, and the user has not lifted its rule."""
        return self._enforces(breach.code) and not self.is_lifted(breach)

    def _enforces(self, code: str) -> bool:
        """False if the delegation is only observed, or the `checks` setting turns this finding code down."""
        return self._enforced and not level_of(code, self._levels, {})
