"""Examines each of a child's reports in the light of its earlier ones, and decides whether to send it back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.escalation import TriedSoFar
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.send_back import can_be_repaired, look_to_ask_for, repair_request, show_request
from delegate_verify.facts.left_behind import Effects, work_left
from delegate_verify.judge.consult import Judge
from delegate_verify.lifecycle.attempts import Attempts, SendBack
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.inbox import Shortfall
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.pipeline import Submission, examine
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.lifecycle.supervisor import Supervisor
from delegate_verify.outcome import Finding, Outcome, Verdict


@dataclass
class Examiner:
    """Examines the reports of one delegation against what its supervisor has recorded, and remembers each attempt."""

    id: str
    registry: Registry[Any]
    lineage: Lineage[Any]
    conversation: Conversation
    """The conversation in which the child delegates in turn."""
    supervisor: Supervisor
    judge: Judge
    attempts: Attempts = field(default_factory=Attempts)
    was_stopped: bool = False
    was_told_to_steer: bool = False

    def __post_init__(self) -> None:
        """Notes the conversation's failures so far, so that only later ones count as this agent's failed children."""
        self._failed_before = {shortfall.envelope.id for shortfall in self.conversation.inbox.shortfalls}

    def examine(self, terms: Terms, submission: Submission) -> Examination:
        """Examines a report, together with all that was seen while the child worked."""
        calls, screen = self.supervisor.calls, self.supervisor.screen
        rejections = self.attempts.rejections_after(len(calls.events))
        submission = submission._replace(
            notes=[*submission.notes, *screen.notes, *rejections],
            blocked=screen.blocked,
            leads=[*screen.challenges.findings, *self.attempts.strays],
            is_lifted=screen.is_lifted,
            lifted=screen.lifted,
            settings_changed=self.registry.read_settings()[0] != terms.settings,
            looks_asked_for=self.attempts.looks_asked_for,
        )
        examination = examine(terms, submission, calls, self.supervisor.setup, self.judge)
        remarks = [Finding(outcome, "host") for outcome in self._remarks_on_history(examination)]
        return examination._replace(findings=[*examination.findings, *remarks])

    def has_reason_to_send_back(self, examination: Examination, *, may_repair: bool) -> bool:
        """True if `send_back` would return a text. It counts as no attempt."""
        if may_repair and can_be_repaired(examination.outcomes):
            return True
        return bool(self._look_due(examination))

    def send_back(self, examination: Examination, *, may_repair: bool) -> str | None:
        """Returns the text that sends the child back to mend its work or to take a look, and counts the attempt."""
        if may_repair and can_be_repaired(examination.outcomes):
            self.note_send_back(examination)
            return repair_request(examination.outcomes, self.effects(examination))
        if look := self._look_due(examination):
            self.note_send_back(examination, look)
            return show_request(look, self.effects(examination))
        return None

    def note_send_back(self, examination: Examination, look: str = "") -> None:
        """Counts an attempt. `look` is what the child was asked to show, if it was not sent back for a repair."""
        calls = len(examination.facts.events)
        self.attempts.send_backs.append(SendBack(examination.report.text, examination.findings, calls, look))
        self.prepare_for_another_attempt(examination)

    def prepare_for_another_attempt(self, examination: Examination) -> None:
        """Prepares for the child going on from here, sent back by us or its parent: it must not repeat an action."""
        self.attempts.remember_harm(examination)
        self.supervisor.outside.guard_against_repeats()

    def effects(self, examination: Examination) -> Effects:
        """Returns what the child, its own children and earlier attempts have done outside the workspace."""
        return self.supervisor.outside.effects(examination.facts)

    def tried(self, examination: Examination) -> TriedSoFar:
        """Returns what has been tried and done so far, from which the parent's next step is chosen."""
        terms, facts, family = examination.terms, examination.facts, self.supervisor.calls.family()
        has_had_its_repair = self.attempts.repairs > 0 or terms.settings.repair_attempts == 0
        has_gaps = any(log.has_gaps or log.overflowed for log in family)
        every_child_was_watched = len(facts.nested) < len(family)
        return TriedSoFar(
            self.id,
            terms.task.goal,
            was_steered=self.lineage.was_steered or self.was_told_to_steer or has_had_its_repair,
            is_respawn=self.lineage.is_respawn,
            effects=self.effects(examination),
            is_on_record=every_child_was_watched and not has_gaps,
            work_left=work_left(facts),
            was_stopped=self.was_stopped,
            can_steer=self.registry.can_steer,
            context=terms.task.context,
        )

    def failed_children(self) -> list[Shortfall]:
        """Returns this agent's own delegations that fell short and were not made good."""
        shortfalls = self.conversation.inbox.shortfalls
        return [shortfall for shortfall in shortfalls if shortfall.envelope.id not in self._failed_before]

    def _look_due(self, examination: Examination) -> str:
        """Returns the read-only check that the judge wants from the child, or "" if it was sent back for one before."""
        return "" if self.attempts.looks_asked_for else look_to_ask_for(examination.outcomes)

    def _remarks_on_history(self, examination: Examination) -> Iterator[Outcome]:
        """Yields what follows from this child's own delegations and from its earlier attempts."""
        for shortfall in self.failed_children():
            nested = shortfall.envelope
            reason = f"its own delegation {nested.id} was a {nested.status}: {nested.errors[0]}"
            yield Outcome(Verdict.WARNING, "nested", nested.id, reason)
        finished_idle = examination.ending == "completed" and examination.facts.did_nothing
        if self.lineage.was_rejected and finished_idle:
            reason = f"A review asked for changes to {self.lineage.retry_of}, and nothing changed"
            yield Outcome(Verdict.NOT_DONE, "goal.change", "", reason, "Make those changes, or say why not.")
        yield from self.attempts.remarks_on(examination)
