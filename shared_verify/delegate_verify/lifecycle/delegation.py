"""One delegation, from its brief to its envelope. No method lets a fault of this project's reach the host."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args

from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import SiteSetup
from delegate_verify.checks.answer import tokens_in
from delegate_verify.contract.brief import write_brief
from delegate_verify.contract.house_rules import find_house_rules
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.build import new_id
from delegate_verify.envelope.escalation import (
    TriedSoFar,
    describe_problems,
    look_to_ask_for,
    repair_request,
    show_request,
)
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.facts.left_behind import work_left
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.screen import Screen
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.models import Model, Models
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.journal import Owner
from delegate_verify.lifecycle.arrival import set_up_site, take_baseline, terms_from_before_a_crash, terms_in
from delegate_verify.lifecycle.attempts import Attempts, SendBack
from delegate_verify.lifecycle.conclusion import conclude, entry_for_a_fault
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.copies import Copies
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.outside_log import OutsideLog
from delegate_verify.lifecycle.pipeline import Occasion, Submission, examine, unreadable_workspace
from delegate_verify.lifecycle.publishing import Publisher
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Finding, Outcome, Verdict, fault
from delegate_verify.report.message import read_report
from delegate_verify.support import paths
from delegate_verify.support.text import well_formed
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.local import LocalWorkspace

_log = logging.getLogger("delegate_verify")
_MOST_NOTES = 100


class Delegation:
    """Made by `Verifier.begin`."""

    def __init__(
        self,
        registry: Registry[Delegation],
        terms: Terms,
        lineage: Lineage[Delegation],
        *,
        enforced: bool,
        is_off: bool = False,
    ) -> None:
        self.id, self.enforced = new_id(), enforced
        self.goal, self.context = terms.task.goal, terms.task.context
        self.envelope: Envelope | None = None
        self.lineage = lineage
        self.conversation = Conversation("") if terms.kind == "delegation" else lineage.user
        """The child's own, for when it delegates in turn."""
        self._registry, self._terms, self._is_off = registry, terms, is_off
        self._calls = CallLog(terms.workspace.cwd if terms.workspace else "")
        self._peers: list[CallLog] = []
        self._setup: SiteSetup | None = None
        use_permission = partial(registry.conversations.use_permission, lineage.user)
        self._screen = Screen(terms, self._calls.cwd, enforced=enforced, use_permission=use_permission)
        self._notes: list[Outcome] = []
        self._attempts = Attempts()
        self._publisher = Publisher(self.id, terms.kind, enforced, lineage, registry)
        self._was_stopped = False
        self._finished_with: object = None
        self._judging = threading.RLock()
        self._models = Models(registry.ask)
        self._judge = Judge(
            terms.settings.model_copy(update={"judge": "off"}) if is_off else terms.settings,
            self._models,
            lineage.user.judge,
        )
        self._failed_before = set(self.conversation.failures)
        self._copies: Copies = Copies(self.id, terms.settings, lineage.served._copies if lineage.served else None)
        owner = Owner(id=self.id, conversation=lineage.user.id)
        self._outside = OutsideLog(owner, terms, self._calls, self._screen.challenges, registry)
        with self._containing_faults("reading earlier attempts"):
            if lineage.served:
                self._screen.challenges.inherit(lineage.served._screen.challenges)
            if not is_off:
                self._outside.look_back(lineage.retry_of)
        self.brief = self._write_brief()

    @property
    def held_to(self) -> Terms:
        return self._terms

    def attach(
        self,
        workspace: Workspace | str | os.PathLike[str] | None,
        *,
        session: str | None = None,
        model: str = "",
        complete: bool = True,
    ) -> None:
        """Take the baseline, before the child's first tool call. With None, the events alone decide.

        `session` is the child's own conversation, whose delegations are nested in this one.
        """
        with self._containing_faults("attach"):
            self._publisher.model = well_formed(model or self._publisher.model)
            if not complete:
                self.note_gap()
            if session:
                self._registry.name(self, session)
            if session and self._terms.kind == "delegation":
                self._outside.note_session(well_formed(session))
                if not complete:
                    self._take_up_the_journal()
            self._enter()
            if workspace is None or self._is_off or self._setup:
                return
            try:
                self._arrive(workspace if isinstance(workspace, Workspace) else LocalWorkspace(workspace))
            except UndecidableError as error:
                self.note(unreadable_workspace(error))

    def link(self, *keys: str) -> None:
        """Let `Verifier.find` give this delegation's envelope for a host's own ids."""
        with self._containing_faults("link"):
            self._publisher.link(well_formed(key) for key in keys if key)

    def screen(self, call: Event | Mapping[str, Any]) -> str | None:
        """A reason to block this call, or None. It also starts the call's clock, so give it every call."""
        with self._containing_faults("screen"):
            if self._is_off:
                return None
            event = Event.model_validate(call)
            refusal = self._screen.before(event, self._next_call_index())
            if refusal is None:
                self._copies.before(event)
                self._outside.begin(event)
                self._calls.begin(event)
                return None
            self._add(event.model_copy(update={"blocked": True, "ok": False}))
            if refusal.breach and refusal.breach.code == STOP:
                self._pass_up(refusal.breach)
            return refusal.message
        return None

    def record(self, event: Event | Mapping[str, Any]) -> None:
        """One finished tool call."""
        with self._containing_faults("record", loses_evidence=True):
            event = Event.model_validate(event)
            if self._is_off or self._screen.has_refused(event):
                return
            index = self._next_call_index()
            self._add(event)
            self._copies.after(event)
            self._outside.end(event)
            self._screen.after(event, index)
            if self._outermost is not self:
                self._outermost._share(event.model_copy(update={"cwd": paths.join(self._calls.cwd, event.cwd)}))
            if self.envelope:
                self._enter()

    def advice(self) -> str | None:
        """After `record`: a note to add to that call's result, for a child that keeps repeating a failure."""
        return self._screen.advice()

    def note_gap(self) -> None:
        """The host has not shown every call, so missing evidence proves nothing."""
        self._calls.has_gaps = True
        if self._outermost._terms.kind != "delegation":
            self._outermost._calls.has_gaps = True

    def amend(self, text: str) -> None:
        """The parent has steered the child with this text, which is now part of the task."""
        task = self._terms.task
        self._terms = replace(self._terms, task=replace(task, steers=(*task.steers, well_formed(str(text)))))

    def note_given(self, text: str) -> None:
        """The child was shown this outside its own calls, as when it starts from its parent's conversation."""
        task = self._terms.task
        self._terms = replace(self._terms, task=replace(task, given=(*task.given, well_formed(str(text)))))

    def note_model(self, role: Literal["parent", "child"], model: Model) -> None:
        """The parent or the child runs on this model. A top-level agent is its own run's parent."""
        if role == "parent":
            self._models.parent = model
            return
        self._models.note_child(model)
        # A top-level run's judge is shown its children's calls too.
        if self._outermost._terms.kind != "delegation":
            self._outermost._models.note_child(model)

    def note_stop(self) -> None:
        """The parent or the user stopped the child on purpose, so no fresh one is advised."""
        self._was_stopped = True

    def note_warning(self, reason: str) -> None:
        """The host limits what can be done or checked here. The status does not depend on it."""
        self.note(Outcome(Verdict.WARNING, "host", "", well_formed(reason)))

    def note_fault(self, reason: str) -> None:
        """Something went wrong in the adapter. It rules out success."""
        self.note(fault(well_formed(reason)))

    def note_rejection(self, rejection: Outcome) -> None:
        """A review asked for changes. That stands against this child until it works again."""
        self._attempts.rejection = rejection, len(self._calls.events)

    def note(self, outcome: Outcome) -> None:
        """Adds a finding that was made outside the checks."""
        if outcome not in self._notes and len(self._notes) < _MOST_NOTES:
            self._notes.append(outcome)

    def will_withhold(self, final_message: str) -> bool:
        """Whether the text is over the budget, and so must not reach the parent by any path."""
        budget = self._terms.contract.max_result_tokens
        return self.enforced and budget is not None and tokens_in(read_report(final_message)) > budget

    def review(self, final_message: str, *, quick: bool = False) -> str | None:
        """Text that sends the child back, or None. `quick` runs no command and asks no model."""
        with self._judging, self._containing_faults("review"):
            may_repair = self.enforced and self._attempts.repairs < self._terms.settings.repair_attempts
            # The judge is asked even so: here the children of a batch wait for it side by side.
            if not may_repair and (quick or not self._judge.is_available):
                return None
            occasion: Occasion = "quick" if quick else "mendable" if may_repair else "final"
            examination = self._examine(final_message, occasion=occasion)
            if may_repair and (request := repair_request(examination.outcomes, self._tried(examination))):
                self._note_send_back(examination)
                return request
            return self._ask_to_show(examination)
        return None

    def take_back(self) -> None:
        """The text that `review` last gave could not reach the child, so it counts as no attempt."""
        with self._judging:
            del self._attempts.send_backs[-1:]

    def self_check(self, draft: str = "") -> str:
        """What the checks say now, for a child that asks before it finishes. It counts as no attempt."""
        with self._judging, self._containing_faults("self_check"):
            outcomes = self._examine(draft, occasion="self_check").outcomes
            if not draft.strip():
                outcomes = [one for one in outcomes if one.evidence != "report" and one.code != "ending.empty"]
            return describe_problems(outcomes) or "No check fails so far."
        return "The checks could not be run."

    def finish(self, final_message: str, ending: Ending = "completed", *, detail: str = "") -> Envelope:
        """Safe to repeat. It judges again, under the same id, only if the child was sent back or anything differs."""
        text = well_formed(final_message) if isinstance(final_message, str) else ""
        with self._judging:
            state = (text, ending, len(self._calls.events), len(self._notes), len(self._attempts.send_backs))
            if self.envelope is not None and state == self._finished_with:
                return self.envelope
            try:
                known_ending = ending if ending in get_args(Ending) else "error"
                examination = self._examine(text, known_ending, well_formed(detail))
                entry = self._conclude(examination)
                self._note_a_second_chance(examination)
            except Exception as error:
                _log.warning("finish failed", exc_info=True)
                entry = entry_for_a_fault(
                    repr(error), text, self.id, self._publisher.summary_fields(self._attempts.repairs, self._judge)
                )
            self._finished_with = state
            with self._containing_faults("the ledger"):
                self._publish(entry)
            return entry.envelope

    def discard(self) -> None:
        """No child ever started."""
        self._registry.leave(self)

    @property
    def _outermost(self) -> Delegation:
        return self.lineage.served._outermost if self.lineage.served else self

    def _write_brief(self) -> str:
        if not self.enforced:
            return ""
        is_a_child = self._terms.kind == "delegation"
        house_rules = find_house_rules(self._terms, self._registry.house_rules) if is_a_child else ""
        return self._outside.for_the_brief() + write_brief(self._terms, self.lineage.user.lifted, house_rules)

    def _take_up_the_journal(self) -> None:
        """A child that outlived a crash of its host gets back its task and its calls."""
        stored = self._outside.take_up()
        if stored.goal and not self.goal:
            self.goal = stored.goal
            self._terms = terms_from_before_a_crash(self._terms, stored.goal, stored.contracts)
            self._screen.follow(self._terms, self._calls.cwd, self._setup)

    def _enter(self) -> None:
        served = self.lineage.served
        if served and self._calls not in served._calls.nested:
            served._calls.nested.append(self._calls)
        self._registry.enter(self, self._calls, self._peers)

    def _arrive(self, workspace: Workspace) -> None:
        before = self._terms
        self._terms = terms_in(workspace, before, self._calls.cwd)
        if self._terms.layers is not before.layers or self._terms.workspace is not before.workspace:
            self.brief = self._write_brief()
        self._calls.cwd = workspace.cwd
        baseline, self._terms = take_baseline(workspace, self._terms)
        self._setup = set_up_site(workspace, self._terms, self._calls, self.id, baseline, self._peers.copy)
        self._screen.follow(self._terms, self._calls.cwd, self._setup)
        self._copies.arrive(self._setup)

    def _add(self, event: Event) -> None:
        self._calls.add(event)
        self._share(event)

    def _share(self, event: Event) -> None:
        """Given every call made by or beneath an outermost delegation. Only a top-level run keeps them."""

    def _events(self) -> list[Event]:
        return list(self._calls.events)

    def _next_call_index(self) -> int:
        return len(self._calls.events)

    def _pass_up(self, stop: Outcome) -> None:
        """A stop holds for each outer delegation that has the rule, or the user would never be asked."""
        served = self.lineage.served
        while served:
            if any(rule.label == stop.subject for layer in served._terms.layers for rule in layer.contract.stop_when):
                served._screen.blocked.append(stop)
            served = served.lineage.served

    def _examine(
        self, text: str, ending: Ending = "completed", detail: str = "", *, occasion: Occasion = "final"
    ) -> Examination:
        submission = Submission(
            well_formed(text),
            self._events(),
            ending,
            detail,
            notes=[*self._notes, *self._screen.notes, *self._attempts.rejections_after(len(self._calls.events))],
            blocked=self._screen.blocked,
            leads=[*self._screen.challenges.findings, *self._attempts.strays],
            is_lifted=self._screen.is_lifted,
            settings_changed=self._registry.read_settings()[0] != self._terms.settings,
            looks_asked_for=self._attempts.looks_asked_for,
            occasion=occasion,
        )
        examination = examine(self._terms, submission, self._calls, self._setup, self._judge)
        remarks = [Finding(outcome, "host") for outcome in self._remarks_on_history(examination)]
        return examination._replace(findings=[*examination.findings, *remarks])

    def _remarks_on_history(self, examination: Examination) -> Iterator[Outcome]:
        """Yields what follows from this child's own delegations and from its earlier attempts."""
        for nested in self._failed_children():
            reason = f"its own delegation {nested.id} was a {nested.status}: {nested.errors[0]}"
            yield Outcome(Verdict.WARNING, "nested", nested.id, reason)
        if self.lineage.was_rejected and examination.ending == "completed" and examination.facts.did_nothing:
            reason = f"A review asked for changes to {self.lineage.retry_of}, and nothing changed"
            yield Outcome(Verdict.NOT_DONE, "goal.change", "", reason, "Make them, or say why not.")
        yield from self._attempts.remarks_on(examination)

    def _failed_children(self) -> list[Envelope]:
        failures = self.conversation.failures.copy()
        return [failure.envelope for name, failure in failures.items() if name not in self._failed_before]

    def _note_send_back(self, examination: Examination, look: str = "") -> None:
        calls = len(examination.facts.events)
        self._attempts.send_backs.append(SendBack(examination.report.text, examination.findings, calls, look))
        self._note_a_second_chance(examination)

    def _note_a_second_chance(self, examination: Examination) -> None:
        """The child may go on from here, sent back by us or by its parent."""
        self._attempts.remember_harm(examination)
        self._outside.guard_against_repeats()

    def _ask_to_show(self, examination: Examination) -> str | None:
        """Returns the text that sends the child back for the look that the judge named. That happens once."""
        look = look_to_ask_for(examination.outcomes)
        if not look or not self.enforced or self._attempts.looks_asked_for:
            return None
        self._note_send_back(examination, look)
        return show_request(look, self._tried(examination))

    def _tried(self, examination: Examination) -> TriedSoFar:
        was_told_to_steer = self.envelope is not None and self.envelope.next.action == "steer"
        has_had_its_repair = self._attempts.repairs > 0 or self._terms.settings.repair_attempts == 0
        facts, family = examination.facts, self._calls.family()
        has_gaps = any(member.has_gaps or member.overflowed for member in family)
        return TriedSoFar(
            self.id,
            self.goal,
            was_steered=self.lineage.was_steered or was_told_to_steer or has_had_its_repair,
            is_respawn=self.lineage.is_respawn,
            effects=self._outside.effects(facts),
            is_on_record=not has_gaps and len(facts.nested) < len(family),
            work_left=work_left(facts),
            was_stopped=self._was_stopped,
            can_steer=self._registry.can_steer,
            context=self.context,
        )

    def _conclude(self, examination: Examination) -> Entry:
        return conclude(
            examination,
            self._tried(examination),
            self._attempts,
            brief=self.brief,
            summary_fields=self._publisher.summary_fields(self._attempts.repairs, self._judge),
            home=None if self._is_off else self._registry.ledger.home,
            workspace=self._setup.workspace if self._setup else None,
        )

    def _publish(self, entry: Entry) -> None:
        self.envelope = entry.envelope
        self._registry.leave(self)
        if not self._is_off:
            self._copies.seal()
            self._publisher.publish(entry, self.goal, self._terms.settings, self._outermost.id)
            self._outside.close(entry)
        if self.lineage.served and entry.envelope.status != "success":
            self.lineage.served._outside.note_failed_child(self.id, self._calls.events)

    @contextlib.contextmanager
    def _containing_faults(self, step: str, *, loses_evidence: bool = False) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            _log.warning("%s failed", step, exc_info=True)
            self.note_fault(f"{step} raised {error!r}"[:300])
            if loses_evidence:
                self.note_gap()
