"""Tracks what a task has done outside the workspace, across send-backs, crashes and retries."""

from __future__ import annotations

import contextlib
from typing import Any

from delegate_verify.changes.call_log import CallLog, call_key
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.send_back import already_done
from delegate_verify.events import Event
from delegate_verify.facts.left_behind import Effects, outside_effects
from delegate_verify.facts.model import Facts
from delegate_verify.facts.outside import OutsideCall, may_act, outside_calls_among
from delegate_verify.guard.challenges import Challenges
from delegate_verify.guard.repeats import Earlier
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.journal import Journal, Owner
from delegate_verify.ledger.retries import events_under
from delegate_verify.ledger.stored_calls import as_stored
from delegate_verify.lifecycle.forerunners import find_forerunners, left_by_a_crash
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.privacy.secrets import Secrets
from delegate_verify.support.cached import cached_property
from delegate_verify.support.redaction import redactor


class OutsideLog:
    """Keeps one delegation's journal, and tells its challenges what is not to be done twice."""

    def __init__(
        self, owner: Owner, terms: Terms, log: CallLog, challenges: Challenges, registry: Registry[Any]
    ) -> None:
        self._owner, self._task, self._tools = owner, terms.task, terms.settings.tools
        self._log, self._challenges, self._registry = log, challenges, registry
        self._begun: set[str] = set()
        self._calls_searched_for_secrets = 0
        self._earlier_calls: list[OutsideCall] = []
        """The outside calls of earlier attempts at this task."""
        self._cut_off_attempts: list[Journal] = []
        self._journal = Journal(registry.ledger.home, owner)

    def load_earlier_attempts(self, retry_of: str | None) -> None:
        """Loads what earlier failed or crashed delegations did outside, so that this child does not repeat it."""
        for forerunner in find_forerunners(self._registry, self._owner.conversation, retry_of):
            is_same_task = forerunner.is_retried or self._is_this_task(forerunner.goal)
            self._challenges.remember(Earlier(forerunner.events, self._tools, f"in {forerunner.id}", is_same_task))
            # What was done in another conversation may be another person's business.
            if is_same_task and forerunner.conversation == self._owner.conversation:
                self._earlier_calls += outside_calls_among(forerunner.events, self._tools)
            if is_same_task and forerunner.journal:
                self._cut_off_attempts.append(forerunner.journal)

    def for_the_brief(self) -> str:
        """Returns a section for the child's brief on what earlier attempts already did, or "" if they did nothing."""
        done = already_done(Effects.of(self._earlier_calls))
        return f"## From an earlier attempt at this task\n{done}" if done else ""

    def effects(self, facts: Facts) -> Effects:
        """Returns the outside actions of the child, of its own children and of earlier attempts."""
        return outside_effects(facts, [*self.calls_of_children(), *self._earlier_calls])

    def calls_of_children(self) -> list[OutsideCall]:
        """Returns the calls by which this agent's own children acted outside, or may have."""
        nested = [event for member in self._log.family()[1:] for event in member.events]
        return outside_calls_among(nested, self._tools)

    def guard_against_repeats(self) -> None:
        """From now on, challenges any call that repeats an outside action of the child or of its own children."""
        events = [event for member in self._log.family() for event in member.events]
        self._challenges.remember(Earlier(events, self._tools, f"in an earlier round of {self._owner.id}"))

    def note_failed_child(self, child_id: str, events: list[Event]) -> None:
        """Has any repeat of a failed child's actions challenged, since this agent may now do that task itself."""
        self._challenges.remember(Earlier(events.copy(), self._tools, f"in {child_id}", is_same_task=False))

    def begin(self, call: Event) -> None:
        """Writes a call that may act to the journal before it runs, so that a crash cannot lose it."""
        if may_act(call, self._tools):
            self._begun.add(call_key(call))
            self._store(call, is_over=False)

    def end(self, event: Event) -> None:
        """Writes the result of a call that may have acted to the journal."""
        if call_key(event) in self._begun or may_act(event, self._tools):
            self._begun.discard(call_key(event))
            self._store(event, is_over=True)

    def note_session(self, session: str) -> None:
        """Notes the child's session for the journal, by which its calls are found again after a crash."""
        self._owner.session = session

    def recover_after_a_crash(self) -> Owner:
        """Restores this session's calls from the ledger and crashed journals. Returns its stored goal and contracts."""
        owner, ledger = self._owner, self._registry.ledger
        ended: list[Event] = []
        under_way: list[Event] = []
        with contextlib.suppress(LedgerError):
            verdict = ledger.envelope(owner.session)
            entry = ledger.entry(verdict.id) if verdict else None
            if entry:
                owner.goal, owner.contracts, ended = entry.goal, entry.call_contracts, events_under(ledger, entry)
        orphans = [journal for journal in left_by_a_crash(self._registry) if journal.owner.session == owner.session]
        for orphan in orphans:
            owner.goal, owner.contracts = orphan.owner.goal, orphan.owner.contracts
            stored, under_way = orphan.calls()
            ended += stored
        for event in ended:
            self._log.add(event)
            self.end(event)
        for call in under_way:
            self._log.add_unanswered(call)
            self.begin(call)
        for orphan in orphans:
            orphan.delete()
        self.guard_against_repeats()
        return owner

    def close(self, verdict: Entry | None) -> None:
        """Deletes the journal once the verdict holds its calls. A success also deletes those of crashed attempts."""
        # After a fault of ours the verdict holds no calls.
        if verdict is None or verdict.events:
            self._journal.delete()
        if verdict and verdict.summary.status == "success":
            for journal in self._cut_off_attempts:
                journal.delete()

    @cached_property
    def _secrets(self) -> Secrets:
        """The secrets seen in the task and, as they come, in the calls. They are kept out of the journal."""
        return Secrets(f"{self._task.text}\n{self._task.background}")

    def _is_this_task(self, stored_goal: str) -> bool:
        """True if a stored goal is this task's, though it has lost its secrets and may end with later steers."""
        goal = redactor(self._secrets.values)(self._task.goal)
        return bool(goal) and f"{stored_goal}\n\n".startswith(f"{goal}\n\n")

    def _store(self, event: Event, *, is_over: bool) -> None:
        """Adds a call to the journal, without the secrets that the task or any call so far has shown."""
        unsearched = self._log.events[self._calls_searched_for_secrets :]
        self._calls_searched_for_secrets += len(unsearched)
        for call in (*unsearched, event):
            self._secrets.note(call, reads_its_text=False)
        redact = redactor(self._secrets.values)
        if not self._owner.goal:
            self._owner.goal = redact(self._task.text)
            self._owner.contracts = [redact(contract.written()) for _, contract in self._task.contracts]
        self._journal.add(as_stored(event, redact).model_copy(update={"id": event.id}), is_over=is_over)
