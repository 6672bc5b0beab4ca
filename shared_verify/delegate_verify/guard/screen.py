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
    message: str
    """What the child is told."""
    breach: Outcome | None = None
    """None for a challenge, which counts for nothing if the child heeds it."""


class Screen:
    """`use_permission` says whether the user has lifted a stop or a rule, and uses that up."""

    def __init__(self, terms: Terms, cwd: str, *, enforced: bool, use_permission: Callable[[str], bool]) -> None:
        self.blocked: list[Outcome] = []
        self.notes: list[Outcome] = []
        """What would have been blocked, in a delegation that is only observed."""
        self._enforced, self._use_permission = enforced, use_permission
        self._levels = terms.settings.checks
        # The top-level agent has a person to stop it.
        self._drift = Drift(terms.contract.max_tool_calls) if terms.kind == "delegation" else None
        self._guard = guard_for(terms, cwd)
        self.challenges = Challenges(self._blocks)
        self._refused_ids: set[str] = set()
        self.lifted: set[str] = set()
        """What the user has allowed this child."""

    def follow(self, terms: Terms, cwd: str, setup: SiteSetup | None) -> None:
        """Holds the rest of the run to new terms."""
        self._guard = guard_for(terms, cwd, setup)
        # In a plain turn, what is uncommitted is mostly the agent's own work of earlier turns.
        self.challenges.setup = None if terms.kind == "turn" else setup

    def before(self, call: Event, index: int) -> Refusal | None:
        """Returns why the call is blocked, or None if it may go ahead."""
        refused = None
        if breaches := self._breaches(call):
            self.blocked += [replace(breach, event=index) for breach in breaches]
            refused = Refusal(refusal(breaches[0]), breaches[0])
        elif challenge := self.challenges.before(call):
            refused = Refusal(challenge)
        if refused:
            self._refused_ids.add(call.id)
        else:
            # Some providers number each turn's calls from the start.
            self._refused_ids.discard(call.id)
        return refused

    def has_refused(self, event: Event) -> bool:
        return bool(event.id) and event.id in self._refused_ids

    def after(self, event: Event, index: int) -> None:
        """A call that something else blocked counts as the breach that it would have been, too."""
        if event.blocked and (breach := next(self._guard.breaches(event), None)):
            self.blocked.append(replace(breach, event=index))
        self.challenges.after(event, index)
        if self._drift:
            self._drift.after(event)

    def advice(self) -> str | None:
        """Returns a note for a child that keeps repeating a failure."""
        note = self._drift.take_note() if self._drift else None
        if note and self._enforced and not level_of(LOOP, self._levels, {}):
            return str(sure_redactor()(note))
        return None

    def is_lifted(self, outcome: Outcome) -> bool:
        """Returns whether this is a breach that the user has allowed."""
        return self.take_permission(liftable_rule(outcome))

    def take_permission(self, rule: str) -> bool:
        """Returns whether the user has lifted the rule for this child, which may use up a `/verify allow`."""
        if rule and rule not in self.lifted and self._use_permission(rule):
            self.lifted.add(rule)
        return rule in self.lifted

    def _breaches(self, call: Event) -> list[Outcome]:
        """Returns the first breach, and any other that `/verify allow` must also lift to let the call through."""
        if stop := self._stop_for_drift(call):
            return [stop]
        breaches: list[Outcome] = []
        with contextlib.suppress(UndecidableError):
            for breach in filter(self._blocks, self._guard.breaches(call)):
                if not breaches or liftable_rule(breach) not in ("", *map(liftable_rule, breaches)):
                    breaches.append(breach)
        return breaches

    def _stop_for_drift(self, call: Event) -> Outcome | None:
        stop = self._drift.before(call) if self._drift else None
        if stop is None or self._blocks(stop):
            return stop
        if stop.code == LOOP and not self._enforced and not self.notes:
            self.notes.append(
                replace(stop, verdict=Verdict.WARNING, reason=f"{stop.subject} kept failing the same way")
            )
        return None

    def _blocks(self, breach: Outcome) -> bool:
        if not self._enforced or level_of(breach.code, self._levels, {}):
            return False
        return not self.is_lifted(breach)
