"""Examining a child's reports, and sending it back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import SiteSetup
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.escalation import TriedSoFar, look_to_ask_for, repair_request, show_request
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Envelope
from delegate_verify.facts.left_behind import work_left
from delegate_verify.guard.screen import Screen
from delegate_verify.judge.consult import Judge
from delegate_verify.lifecycle.attempts import Attempts, SendBack
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.outside_log import OutsideLog
from delegate_verify.lifecycle.pipeline import Submission, examine
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Finding, Outcome, Verdict


@dataclass
class Examiner:
    """One delegation's. It reads what the delegation has recorded, and remembers each attempt."""

    id: str
    registry: Registry[Any]
    lineage: Lineage[Any]
    conversation: Conversation
    """The child's own."""
    calls: CallLog
    screen: Screen
    outside: OutsideLog
    judge: Judge
    attempts: Attempts = field(default_factory=Attempts)
    was_stopped: bool = False
    was_told_to_steer: bool = False

    def __post_init__(self) -> None:
        self._failed_before = set(self.conversation.failures)

    def examine(self, terms: Terms, submission: Submission, setup: SiteSetup | None) -> Examination:
        """Examines a report, together with all that was seen while the child worked."""
        rejections = self.attempts.rejections_after(len(self.calls.events))
        submission = submission._replace(
            notes=[*submission.notes, *self.screen.notes, *rejections],
            blocked=self.screen.blocked,
            leads=[*self.screen.challenges.findings, *self.attempts.strays],
            is_lifted=self.screen.is_lifted,
            lifted=self.screen.lifted,
            settings_changed=self.registry.read_settings()[0] != terms.settings,
            looks_asked_for=self.attempts.looks_asked_for,
        )
        examination = examine(terms, submission, self.calls, setup, self.judge)
        remarks = [Finding(outcome, "host") for outcome in self._remarks_on_history(examination)]
        return examination._replace(findings=[*examination.findings, *remarks])

    def ask_to_repair(self, examination: Examination) -> str | None:
        """Returns the text that sends the child back to mend its work, unless that is useless or unsafe."""
        request = repair_request(examination.outcomes, self.tried(examination))
        if request:
            self.note_send_back(examination)
        return request

    def ask_to_show(self, examination: Examination) -> str | None:
        """Returns the text that sends the child back for the look that the judge named. That happens once."""
        look = look_to_ask_for(examination.outcomes)
        if not look or self.attempts.looks_asked_for:
            return None
        self.note_send_back(examination, look)
        return show_request(look, self.tried(examination))

    def note_send_back(self, examination: Examination, look: str = "") -> None:
        calls = len(examination.facts.events)
        self.attempts.send_backs.append(SendBack(examination.report.text, examination.findings, calls, look))
        self.note_a_second_chance(examination)

    def note_a_second_chance(self, examination: Examination) -> None:
        """The child may go on from here, sent back by us or by its parent."""
        self.attempts.remember_harm(examination)
        self.outside.guard_against_repeats()

    def tried(self, examination: Examination) -> TriedSoFar:
        terms, facts, family = examination.terms, examination.facts, self.calls.family()
        has_had_its_repair = self.attempts.repairs > 0 or terms.settings.repair_attempts == 0
        has_gaps = any(member.has_gaps or member.overflowed for member in family)
        return TriedSoFar(
            self.id,
            terms.task.goal,
            was_steered=self.lineage.was_steered or self.was_told_to_steer or has_had_its_repair,
            is_respawn=self.lineage.is_respawn,
            effects=self.outside.effects(facts),
            is_on_record=not has_gaps and len(facts.nested) < len(family),
            work_left=work_left(facts),
            was_stopped=self.was_stopped,
            can_steer=self.registry.can_steer,
            context=terms.task.context,
        )

    def failed_children(self) -> list[Envelope]:
        failures = self.conversation.failures.copy()
        return [failure.envelope for name, failure in failures.items() if name not in self._failed_before]

    def _remarks_on_history(self, examination: Examination) -> Iterator[Outcome]:
        """Yields what follows from this child's own delegations and from its earlier attempts."""
        for nested in self.failed_children():
            reason = f"its own delegation {nested.id} was a {nested.status}: {nested.errors[0]}"
            yield Outcome(Verdict.WARNING, "nested", nested.id, reason)
        if self.lineage.was_rejected and examination.ending == "completed" and examination.facts.did_nothing:
            reason = f"A review asked for changes to {self.lineage.retry_of}, and nothing changed"
            yield Outcome(Verdict.NOT_DONE, "goal.change", "", reason, "Make them, or say why not.")
        yield from self.attempts.remarks_on(examination)
