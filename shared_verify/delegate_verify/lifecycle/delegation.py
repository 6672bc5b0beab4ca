"""One delegation, from its brief to its envelope. No method lets a fault of this project's reach the host."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from delegate_verify.envelope.escalation import describe_problems
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.screen import Screen
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.models import Model, Models
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.journal import Owner
from delegate_verify.lifecycle.arrival import set_up_site, take_baseline, terms_from_before_a_crash, terms_in
from delegate_verify.lifecycle.conclusion import conclude, entry_for_a_fault
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.copies import Copies
from delegate_verify.lifecycle.drafting import Drafting, TaskDraft
from delegate_verify.lifecycle.examiner import Examiner
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.outside_log import OutsideLog
from delegate_verify.lifecycle.pipeline import Occasion, Submission, unreadable_workspace
from delegate_verify.lifecycle.publishing import Publisher
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Outcome, Verdict, fault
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
        drafting: Drafting | None = None,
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
        self._publisher = Publisher(self.id, terms.kind, enforced, lineage, registry)
        self._was_examined = False
        self._finished_with: object = None
        self._judging = threading.RLock()
        self._models = Models(registry.ask)
        self._tools: Sequence[str] = ()
        self._draft = TaskDraft(drafting, terms) if drafting and not is_off else None
        self._is_briefed = False
        judge = Judge(
            terms.settings.model_copy(update={"judge": "off"}) if is_off else terms.settings,
            self._models,
            lineage.user.judge,
        )
        self._copies: Copies = Copies(self.id, terms.settings, lineage.served._copies if lineage.served else None)
        owner = Owner(id=self.id, conversation=lineage.user.id)
        self._outside = OutsideLog(owner, terms, self._calls, self._screen.challenges, registry)
        self._examiner = Examiner(
            self.id, registry, lineage, self.conversation, self._calls, self._screen, self._outside, judge
        )
        with self._containing_faults("reading earlier attempts"):
            if lineage.served:
                self._screen.challenges.inherit(lineage.served._screen.challenges)
            if lineage.parent is not lineage.user and lineage.served:
                # What the user allows one of them, the child that answers for the work is allowed too.
                self._screen.lifted = lineage.served._screen.lifted
            if not is_off:
                self._outside.look_back(lineage.retry_of)
        self._brief = self._write_brief()

    @property
    def brief(self) -> str:
        """What to tell the child. The first reading starts the draft, and waits up to ten seconds for it."""
        self._await_the_draft()
        return self._brief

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

        It waits for the draft as `brief` does. `session` is the child's own conversation, whose delegations are
        nested in this one.
        """
        with self._containing_faults("attach"):
            self._publisher.model = well_formed(model or self._publisher.model)
            if complete:
                self._await_the_draft()
            else:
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
            self._take_up_the_draft(is_told=False)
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
        """The parent has steered the child with this text, which is now part of the task and outdates its checklist."""
        task = self._terms.task
        steers = (*task.steers, well_formed(str(text)))
        self._terms = replace(self._terms, task=replace(task, steers=steers, checklist=()))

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

    def note_tools(self, names: Iterable[str]) -> None:
        """The child has these tools. The draft needs them, like the parent's model, before `brief` or `attach`."""
        self._tools = sorted({well_formed(str(name)) for name in names})

    def note_usage(self, tokens: int, cost: float | None = None) -> None:
        """Adds to the tokens that the child's model has used, and to their cost in US dollars if that is known."""
        with self._containing_faults("note_usage"):
            self._publisher.add_usage(int(tokens), None if cost is None else float(cost))

    def note_stop(self) -> None:
        """The parent or the user stopped the child on purpose, so no fresh one is advised."""
        self._examiner.was_stopped = True

    def note_warning(self, reason: str) -> None:
        """The host limits what can be done or checked here. The status does not depend on it."""
        self.note(Outcome(Verdict.WARNING, "host", "", well_formed(reason)))

    def note_fault(self, reason: str) -> None:
        """Something went wrong in the adapter. It rules out success."""
        self.note(fault(well_formed(reason)))

    def note_rejection(self, rejection: Outcome) -> None:
        """A review asked for changes. That stands against this child until it works again."""
        self._examiner.attempts.rejection = rejection, len(self._calls.events)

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
            may_repair = self.enforced and self._examiner.attempts.repairs < self._terms.settings.repair_attempts
            # The judge is asked even so: here the children of a batch wait for it side by side.
            if not may_repair and (quick or not self._examiner.judge.is_available):
                return None
            occasion: Occasion = "quick" if quick else "mendable" if may_repair else "final"
            examination = self._examine(final_message, occasion=occasion)
            if may_repair and (request := self._examiner.ask_to_repair(examination)):
                return request
            return self._examiner.ask_to_show(examination) if self.enforced else None
        return None

    def take_back(self) -> None:
        """The text that `review` last gave could not reach the child, so it counts as no attempt."""
        with self._judging:
            del self._examiner.attempts.send_backs[-1:]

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
            state = (text, ending, len(self._calls.events), len(self._notes), len(self._examiner.attempts.send_backs))
            if self.envelope is not None and state == self._finished_with:
                return self.envelope
            try:
                known_ending = ending if ending in get_args(Ending) else "error"
                examination = self._examine(text, known_ending, well_formed(detail))
                entry = self._conclude(examination)
                self._examiner.note_a_second_chance(examination)
            except Exception as error:
                _log.warning("finish failed", exc_info=True)
                entry = entry_for_a_fault(repr(error), text, self.id, self._summary_fields())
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

    def _await_the_draft(self) -> None:
        if self._draft is None or self._is_briefed:
            return
        with self._containing_faults("the draft"):
            self._draft.start(self._models.parent, self._tools, waits=self.enforced)
            has_a_draft = self._take_up_the_draft(is_told=self.enforced)
            # Telling the child of an exception uses it up, since no block may come to do that.
            told = [layer.quote for layer in self._terms.layers if layer.contract.constraints.rules]
            allowed = [rule for rule in told if self._screen.take_permission(rule)]
            if has_a_draft or allowed:
                self._brief = self._write_brief()
        self._is_briefed = True

    def _take_up_the_draft(self, *, is_told: bool) -> bool:
        """Holds the rest of the run to a draft that has come since the last look, and returns whether one has."""
        terms = self._draft.added_to(self._terms, is_told=is_told) if self._draft else None
        if terms:
            self._terms = terms
            self._screen.follow(terms, self._calls.cwd, self._setup)
        return terms is not None

    def _write_brief(self) -> str:
        if not self.enforced:
            return ""
        is_a_child = self._terms.kind == "delegation"
        house_rules = find_house_rules(self._terms, self._registry.house_rules) if is_a_child else ""
        lifted = {*self.lineage.user.lifted, *self._screen.lifted}
        return self._outside.for_the_brief() + write_brief(self._terms, lifted, house_rules)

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
            self._brief = self._write_brief()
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
        notes, request = self._notes, []
        if self._draft:
            # A draft that comes during a ruling must not cause a second one on the same work.
            if not self._was_examined:
                self._take_up_the_draft(is_told=False)
            notes, request = [*notes, *self._draft.notes], self._draft.request
        self._was_examined |= occasion in ("final", "mendable")
        submission = Submission(
            well_formed(text), self._events(), ending, detail, notes, request=request, occasion=occasion
        )
        return self._examiner.examine(self._terms, submission, self._setup)

    def _summary_fields(self) -> dict[str, Any]:
        judges = [self._examiner.judge, *(self._draft.judges if self._draft else ())]
        return self._publisher.summary_fields(self._examiner.attempts.repairs, judges)

    def _conclude(self, examination: Examination) -> Entry:
        return conclude(
            examination,
            self._examiner.tried(examination),
            self._examiner.attempts,
            brief=self._brief,
            summary_fields=self._summary_fields(),
            home=None if self._is_off else self._registry.ledger.home,
            workspace=self._setup.workspace if self._setup else None,
        )

    def _publish(self, entry: Entry) -> None:
        self.envelope = entry.envelope
        self._examiner.was_told_to_steer = entry.envelope.next.action == "steer"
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
