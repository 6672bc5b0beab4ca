"""The top-level agent's own work, checked as a delegation is: a goal, a kanban card, a cron run or a turn."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from delegate_verify.contract.brief import list_terms
from delegate_verify.contract.settle import settle
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Envelope
from delegate_verify.envelope.send_back import describe_problems
from delegate_verify.events import Ending, Event
from delegate_verify.facts.model import Facts
from delegate_verify.ledger.entry import Entry
from delegate_verify.lifecycle.delegation import Delegation
from delegate_verify.lifecycle.gate import Gate, Gatekeeper
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.text import visible


class TopLevelRun(Delegation):
    """Made by `Verifier.begin_run`. Delegations under its `session` are nested in it, and their work is its own."""

    def __init__(
        self, registry: Registry[Delegation], terms: Terms, lineage: Lineage[Delegation], *, enforced: bool
    ) -> None:
        super().__init__(registry, terms, lineage, enforced=enforced)
        self._noun = "card" if terms.kind == "kanban" else terms.kind
        self._gatekeeper = Gatekeeper(self._noun, self._examiner)

    def terms(self) -> str:
        """Returns text that tells the agent what it is held to now. Unlike `brief`, it asks for no report block."""
        with self._containing_faults("terms"):
            self._follow_the_goal()
            if not self.enforced:
                return ""
            if terms := list_terms(self._terms, self.lineage.user.lifted):
                return "\n".join([f"delegate-verify holds this {self._noun} to these terms:", *terms])
        return ""

    def gate(self, report: str) -> Gate:
        """Judges the agent's claim to be done, stores the verdict, and returns a `Gate` that allows or refuses it."""
        with self._judging, self._containing_faults("gate"):
            examination = self._examine_anew(report)
            gate = Gate()
            if self.enforced and not self.lineage.user.is_off:
                gate = self._gatekeeper.decide(examination)
            self._publish(self._conclude(examination), examination.facts)
            return gate
        return Gate(notice=f"delegate-verify failed, so this {self._noun} is unverified.")

    def overrule(self) -> str | None:
        """Records that a person completed the run. Returns what still fails, for them to know, or None."""
        with self._judging, self._containing_faults("overrule"):
            examination = self._examine_anew("")
            # A person gives no report, and that is no fault.
            kept = [finding for finding in examination.findings if not finding.outcome.code.startswith("ending")]
            note = Finding(Outcome(Verdict.WARNING, "host", "", "a person marked it as complete"), "host")
            examination = examination._replace(findings=[*kept, note])
            self._publish(self._conclude(examination), examination.facts)
            problems = describe_problems(examination.outcomes, with_fixes=False)
            if self.enforced and problems:
                return visible(f"delegate-verify: completed as you asked, though this still fails:\n{problems}")
        return None

    def finish(self, final_message: str, ending: Ending = "completed", *, detail: str = "") -> Envelope:
        """Gives the run's last verdict. Later delegations in its conversation are no longer nested in it."""
        self._registry.unname(self)
        return super().finish(final_message, ending, detail=detail)

    def discard(self) -> None:
        """Stops watching. A row that `gate` or `overrule` has written stays."""
        self._registry.unname(self)
        self._supervisor.outside.close(verdict=None)  # Deletes the journal that was kept in case of a crash.
        super().discard()

    def shortfall(self) -> str | None:
        """After `finish`, returns the user's lines if the run or one of its children fell short or did harm."""
        lines = [self._publisher.line, *(shortfall.line for shortfall in self._examiner.failed_children())]
        lines += self.lineage.user.inbox.take_warnings()
        if not self.enforced:
            return None
        return "\n".join(filter(None, lines)) or None

    def screen(self, call: Event | Mapping[str, Any]) -> str | None:
        """Returns a reason to block this call, or None, going by the goal as it stands now."""
        if self.lineage.user.is_off:
            return None
        with self._containing_faults("screen"):
            self._follow_the_goal()
        return super().screen(call)

    def _publish(self, entry: Entry, facts: Facts | None) -> None:
        """Publishes with no receipt if a child acted. That has its own, and a second would read as a second action."""
        super()._publish(entry, None if self._supervisor.outside.calls_of_children() else facts)

    def _examine_anew(self, report: str) -> Examination:
        """Examines a completion against the current goal, and runs each approved command afresh."""
        self._follow_the_goal()
        if setup := self._supervisor.setup:
            # What a check looks at may have changed outside the workspace.
            setup.reruns.clear()
        has_tries_left = self.enforced and self._examiner.attempts.repairs < self._terms.settings.completion_attempts
        return self._examine(report, occasion="mendable" if has_tries_left else "final")

    def _follow_the_goal(self) -> None:
        """Settles the terms again if the user has changed the goal while it runs."""
        terms, conversation = self._terms, self.lineage.parent
        if terms.kind != "goal":
            return
        task = conversation.with_the_goal(terms.task)
        if task == terms.task:
            return
        setup = self._supervisor.setup
        workspace = setup.workspace if setup else None
        fresh = settle(task, terms.settings, workspace, conversation.layers(goal=False), terms.project, terms.kind)
        self._follow(fresh.without_inherited_branch())
