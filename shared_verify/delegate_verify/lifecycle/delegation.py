"""One delegation as a host drives it, from its brief to its envelope. No fault of ours reaches the host from here."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from delegate_verify.checks.answer import tokens_in
from delegate_verify.contract.brief import write_brief
from delegate_verify.contract.house_rules import find_house_rules
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.build import new_id
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Envelope
from delegate_verify.envelope.send_back import describe_problems
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.facts.model import Facts
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.models import Model, Models
from delegate_verify.ledger.entry import Entry
from delegate_verify.lifecycle.arrival import set_up_site, take_baseline, terms_from_before_a_crash, terms_in
from delegate_verify.lifecycle.conclusion import conclude, entry_for_a_fault
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.drafting import Drafting, TaskDraft
from delegate_verify.lifecycle.examiner import Examiner
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.pipeline import Occasion, Submission, unreadable_workspace
from delegate_verify.lifecycle.publishing import Publisher
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.lifecycle.supervisor import RunSupervisor, Supervisor
from delegate_verify.outcome import Outcome, Verdict, fault
from delegate_verify.report.message import read_report
from delegate_verify.support.text import well_formed
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.local import LocalWorkspace

_log = logging.getLogger("delegate_verify")
_MOST_NOTES = 100


class Delegation:
    """One task handed to one child. `Verifier.begin` makes it.

    A host gives the child the `brief`, calls `attach`, passes each call through `screen` and `record`, offers each
    report to `review`, and ends with `finish`. The supervisor, the examiner and the publisher do the work.
    """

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
        self.id, self.enforced, self.lineage = new_id(), enforced, lineage
        self.goal, self.context = terms.task.goal, terms.task.context
        self.envelope: Envelope | None = None
        self.is_due_back = False
        """True after `finish` if `review` of the same report would send the child back."""
        self._registry, self._terms, self._is_off = registry, terms, is_off
        self._notes: list[Outcome] = []
        self._tools: Sequence[str] = ()
        self._models = Models(registry.ask)
        self._finished_with: object = None
        self._judging = threading.RLock()

        self._supervisor: Supervisor
        if terms.kind == "delegation":
            self.conversation = Conversation("")
            """The conversation in which this agent delegates in turn."""
            outer = lineage.outer._supervisor if lineage.outer else None
            self._supervisor = Supervisor(self.id, terms, lineage.user, registry, outer, enforced=enforced)
        else:
            self.conversation = lineage.user
            self._supervisor = RunSupervisor(self.id, terms, lineage.user, registry, enforced=enforced)
        settings = terms.settings.model_copy(update={"judge": "off"}) if is_off else terms.settings
        judge = Judge(settings, self._models, health=lineage.user.judge)
        self._examiner = Examiner(self.id, registry, lineage, self.conversation, self._supervisor, judge)
        self._publisher = Publisher(self.id, terms.kind, enforced, lineage, registry)
        self._draft = TaskDraft(drafting, terms) if drafting and not is_off else None

        with self._containing_faults("reading earlier attempts"):
            self._supervisor.inherit_from_outer(parent_is_a_child=lineage.parent is not lineage.user)
            if not is_off:
                self._supervisor.outside.load_earlier_attempts(lineage.retry_of)
        self._brief = self._write_brief()

    @property
    def brief(self) -> str:
        """The text to give the child. The first reading starts the draft, and waits up to ten seconds for it."""
        self._await_the_draft()
        return self._brief

    @property
    def held_to(self) -> Terms:
        """The terms that the child is now held to: its task, contracts and settings."""
        return self._terms

    def attach(
        self,
        workspace: Workspace | str | os.PathLike[str] | None,
        *,
        session: str | None = None,
        model: str = "",
        complete: bool = True,
    ) -> None:
        """Takes the baseline of the child's workspace, before its first call. With None, the calls alone decide.

        It waits for the draft as `brief` does. `session` is the child's own conversation, whose delegations are
        nested in this one. `complete` is False for a child that was already at work, as after a crash of the host.
        """
        with self._containing_faults("attach"):
            self._publisher.model = well_formed(model or self._publisher.model)
            if complete:
                self._await_the_draft()
            else:
                self.note_gap()
            if session:
                self._name_the_session(session, was_at_work=not complete)
            self._start_work()
            if workspace is None or self._is_off or self._supervisor.setup:
                return
            try:
                self._arrive(workspace if isinstance(workspace, Workspace) else LocalWorkspace(workspace))
            except UndecidableError as error:
                self.note(unreadable_workspace(error))

    def link(self, *keys: str) -> None:
        """Lets `Verifier.find` return this delegation's envelope for a host's own ids."""
        with self._containing_faults("link"):
            self._publisher.link(well_formed(key) for key in keys if key)

    def screen(self, call: Event | Mapping[str, Any]) -> str | None:
        """Returns a reason to block this call, or None. It also starts the call's clock, so give it every call."""
        with self._containing_faults("screen"):
            if self._is_off:
                return None
            event = Event.model_validate(call)
            if self._draft:
                self._follow(self._draft.if_it_came_late(self._terms))
            return self._supervisor.before(event)
        return None

    def record(self, event: Event | Mapping[str, Any]) -> None:
        """Records one finished tool call."""
        with self._containing_faults("record", loses_evidence=True):
            event = Event.model_validate(event)
            if self._is_off or self._supervisor.screen.has_refused(event):
                return
            self._supervisor.after(event)
            if self.envelope:
                # The parent has steered a child that had finished.
                self._start_work()

    def advice(self) -> str | None:
        """Returns a note to add to the result of the call just recorded, if the child keeps repeating a failure."""
        return self._supervisor.screen.advice()

    def note_gap(self) -> None:
        """Notes that the host has not shown every call, so that missing evidence proves nothing."""
        self._supervisor.note_gap()

    def amend(self, text: str) -> None:
        """Adds the parent's steering message to the task, and drops the checklist, which it outdates."""
        task = self._terms.task
        steers = (*task.steers, well_formed(str(text)))
        self._terms = replace(self._terms, task=replace(task, steers=steers, checklist=()))

    def note_given(self, text: str) -> None:
        """Notes text that the child was shown outside its own calls, such as its parent's conversation."""
        task = self._terms.task
        self._terms = replace(self._terms, task=replace(task, given=(*task.given, well_formed(str(text)))))

    def note_model(self, role: Literal["parent", "child"], model: Model) -> None:
        """Notes the model that the parent or the child runs on. A top-level agent is its own run's parent."""
        does_the_work = role == "child" or self._terms.kind != "delegation"
        if does_the_work and model.name:
            # After a fallback, the row names the model that gave the report.
            self._publisher.model = well_formed(model.name)
        if role == "parent":
            self._models.parent = model
            return
        self._models.note_child(model)
        # A top-level run's judge is shown its children's calls too.
        if self._outermost._terms.kind != "delegation":
            self._outermost._models.note_child(model)

    def note_tools(self, names: Iterable[str]) -> None:
        """Notes the child's tools. The draft needs them, like the parent's model, before `brief` or `attach`."""
        self._tools = sorted({well_formed(str(name)) for name in names})

    def note_turn(self) -> None:
        """Notes that the child's model was asked again. Only then can a repeated call answer a challenge."""
        self._supervisor.screen.challenges.note_turn()

    def note_usage(self, tokens: int, cost: float | None = None) -> None:
        """Adds to the tokens that the child's model has used, and to their cost in US dollars if that is known."""
        with self._containing_faults("note_usage"):
            self._publisher.add_usage(int(tokens), None if cost is None else float(cost))

    def note_stop(self) -> None:
        """Notes that the parent or the user stopped the child on purpose, so that no fresh one is advised."""
        self._examiner.was_stopped = True

    def note_warning(self, reason: str) -> None:
        """Adds a warning that the host limits what can be done or checked here. The status does not depend on it."""
        self.note(Outcome(Verdict.WARNING, "host", "", well_formed(reason)))

    def note_fault(self, reason: str) -> None:
        """Notes that something went wrong in the adapter, which rules out success."""
        self.note(fault(well_formed(reason)))

    def note_rejection(self, rejection: Outcome) -> None:
        """Notes that a review asked for changes. That stands against this child until it works again."""
        self._examiner.attempts.rejection = rejection, len(self._supervisor.calls.events)

    def note(self, outcome: Outcome) -> None:
        """Adds a finding that was made outside the checks."""
        if outcome not in self._notes and len(self._notes) < _MOST_NOTES:
            self._notes.append(outcome)

    def will_withhold(self, final_message: str) -> bool:
        """True if the report is over the contract's budget, and so must not reach the parent by any path."""
        budget = self._terms.merged.max_result_tokens
        if not self.enforced or budget is None:
            return False
        return tokens_in(read_report(final_message)) > budget

    def review(self, final_message: str, *, quick: bool = False) -> str | None:
        """Checks a report, and returns text that sends the child back or None. `quick` runs and asks nothing."""
        with self._judging, self._containing_faults("review"):
            occasion: Occasion
            if self._has_a_repair_left:
                occasion = "quick" if quick else "mendable"
            elif quick or not self._examiner.judge.is_available:
                return None
            else:
                # The judge may want a look, and asking it here lets the children of a batch wait side by side.
                occasion = "final"
            examination = self._examine(final_message, occasion=occasion)
            if not self.enforced:
                return None
            return self._examiner.send_back(examination, may_repair=self._has_a_repair_left)
        return None

    def take_back(self) -> None:
        """Notes that the text which `review` last gave could not reach the child, so that it counts as no attempt."""
        with self._judging:
            del self._examiner.attempts.send_backs[-1:]

    def self_check(self, draft: str = "") -> str:
        """Returns what the checks say now, for a child that asks before it finishes. It counts as no attempt."""
        with self._judging, self._containing_faults("self_check"):
            outcomes = self._examine(draft, occasion="self_check").outcomes
            if not draft.strip():
                outcomes = [outcome for outcome in outcomes if not _is_about_the_report(outcome)]
            return describe_problems(outcomes) or "No check fails so far."
        return "The checks could not be run."

    def finish(self, final_message: str, ending: Ending = "completed", *, detail: str = "") -> Envelope:
        """Gives the verdict and stores it. A repeat judges again, under the same id, only if anything has changed."""
        text = well_formed(final_message) if isinstance(final_message, str) else ""
        with self._judging:
            calls, send_backs = self._supervisor.calls.events, self._examiner.attempts.send_backs
            state = (text, ending, len(calls), len(self._notes), len(send_backs))
            if self.envelope is not None and state == self._finished_with:
                return self.envelope
            try:
                known_ending = ending if ending in get_args(Ending) else "error"
                examination = self._examine(text, known_ending, well_formed(detail))
                entry, facts = self._conclude(examination), examination.facts
                self._examiner.prepare_for_another_attempt(examination)
                self.is_due_back = self._would_send_back(examination)
            except Exception as error:
                _log.warning("finish failed", exc_info=True)
                entry, facts = entry_for_a_fault(repr(error), text, self.id, self._summary_fields()), None
                self.is_due_back = False
            self._finished_with = state
            with self._containing_faults("the ledger"):
                self._publish(entry, facts)
            return entry.envelope

    def discard(self) -> None:
        """Drops a delegation whose child never started."""
        self._registry.leave(self)

    @property
    def _outermost(self) -> Delegation:
        """The delegation or top-level run at the top of the nesting, which is this one if it is not nested."""
        return self.lineage.outer._outermost if self.lineage.outer else self

    @property
    def _has_a_repair_left(self) -> bool:
        """True if the child may still be sent back to mend its work, under the `repair_attempts` setting."""
        return self.enforced and self._examiner.attempts.repairs < self._terms.settings.repair_attempts

    def _would_send_back(self, examination: Examination) -> bool:
        """True if `review` would send the child back over this report. It counts as no attempt."""
        if not self.enforced or examination.ending != "completed":
            return False
        return self._examiner.has_reason_to_send_back(examination, may_repair=self._has_a_repair_left)

    def _follow(self, terms: Terms | None) -> None:
        """Holds the rest of the run to new terms, if there are any."""
        if terms:
            self._terms = terms
            self._supervisor.follow(terms)

    def _await_the_draft(self) -> None:
        """Has a model draft the checklist and rules, waits, and rewrites the brief. Only the first call does so."""
        if self._draft is None or self._draft.was_awaited:
            return
        with self._containing_faults("the draft"):
            self._draft.start(self._models.parent, self._tools, waits=self.enforced)
            drafted_terms = self._draft.merge_once_into(self._terms, is_told=self.enforced)
            self._follow(drafted_terms)
            # Telling the child of an exception uses it up, since no block may come to do that.
            told = [layer.quote for layer in self._terms.layers if layer.contract.constraints.rules]
            allowed = [rule for rule in told if self._supervisor.screen.take_permission(rule)]
            if drafted_terms or allowed:
                self._brief = self._write_brief()
        self._draft.was_awaited = True

    def _write_brief(self) -> str:
        """Returns the child's brief: what earlier attempts already did, and the terms. It is empty if only observed."""
        if not self.enforced:
            return ""
        is_a_child = self._terms.kind == "delegation"
        house_rules = find_house_rules(self._terms, self._registry.house_rules) if is_a_child else ""
        lifted = {*self.lineage.user.lifted, *self._supervisor.screen.lifted}
        return self._supervisor.outside.for_the_brief() + write_brief(self._terms, lifted, house_rules)

    def _name_the_session(self, session: str, *, was_at_work: bool) -> None:
        """Ties the host's session to this delegation. A child that outlived a crash gets back its task and calls."""
        self._registry.name(self, session)
        if self._terms.kind != "delegation":
            return
        self._supervisor.outside.note_session(well_formed(session))
        if not was_at_work:
            return
        stored = self._supervisor.outside.recover_after_a_crash()
        if stored.goal and not self.goal:
            self.goal = stored.goal
            self._follow(terms_from_before_a_crash(self._terms, stored.goal, stored.contracts))

    def _start_work(self) -> None:
        """Makes the child known to the delegation that it is nested in, and to those at work beside it."""
        self._supervisor.join_outer_log()
        self._registry.enter(self, self._supervisor.calls, self._supervisor.peers)

    def _arrive(self, workspace: Workspace) -> None:
        """Settles the terms for the child's own workspace, and takes the baseline there."""
        calls, before = self._supervisor.calls, self._terms
        self._terms = terms_in(workspace, before, calls.cwd)
        if self._terms.layers is not before.layers or self._terms.workspace is not before.workspace:
            self._brief = self._write_brief()
        calls.cwd = workspace.cwd
        baseline, self._terms = take_baseline(workspace, self._terms)
        setup = set_up_site(workspace, self._terms, calls, self.id, baseline, self._supervisor.peers.copy)
        self._supervisor.arrive(setup, self._terms)

    def _examine(
        self, text: str, ending: Ending = "completed", detail: str = "", *, occasion: Occasion = "final"
    ) -> Examination:
        """Runs the checks and the judge on a report, with all that the draft and the host have added."""
        submission = Submission(
            well_formed(text), self._supervisor.events(), ending, detail, self._notes, occasion=occasion
        )
        if self._draft:
            self._follow(self._draft.for_an_examination(self._terms, judge_may_rule=occasion in ("final", "mendable")))
            submission = submission._replace(notes=[*self._notes, *self._draft.notes], request=self._draft.request)
        return self._examiner.examine(self._terms, submission)

    def _summary_fields(self) -> dict[str, Any]:
        """Returns the ledger row's bookkeeping, such as times, repairs and what the judge and the draft cost."""
        judges = [self._examiner.judge, *(self._draft.judges if self._draft else ())]
        return self._publisher.summary_fields(self._examiner.attempts.repairs, judges)

    def _conclude(self, examination: Examination) -> Entry:
        """Returns the ledger's entry for an examined report, with its envelope."""
        setup = self._supervisor.setup
        return conclude(
            examination,
            self._examiner.tried(examination),
            self._examiner.attempts,
            brief=self._brief,
            summary_fields=self._summary_fields(),
            home=None if self._is_off else self._registry.ledger.home,
            workspace=setup.workspace if setup else None,
        )

    def _publish(self, entry: Entry, facts: Facts | None) -> None:
        """Makes a verdict final: seals the copies for undo, stores it, and tells those whom it concerns.

        The `facts` are for the user's receipt. With None there is none.
        """
        self.envelope = entry.envelope
        self._examiner.was_told_to_steer = entry.envelope.next.action == "steer"
        self._registry.leave(self)
        if not self._is_off:
            self._supervisor.copies.seal()
            self._publisher.tell(entry, facts, self.goal, self._terms.settings, self._models.parent)
            self._publisher.store(entry, self._terms.settings, trace_root_id=self._outermost.id)
            self._supervisor.outside.close(entry)  # Deletes the journal that was kept in case of a crash.
        if entry.envelope.status != "success":
            self._supervisor.note_shortfall(self.id)

    @contextlib.contextmanager
    def _containing_faults(self, step: str, *, loses_evidence: bool = False) -> Iterator[None]:
        """Turns any exception in the block into a finding that rules out success, so that the host never sees it."""
        try:
            yield
        except Exception as error:
            _log.warning("%s failed", step, exc_info=True)
            self.note_fault(f"{step} raised {error!r}"[:300])
            if loses_evidence:
                self.note_gap()


def _is_about_the_report(outcome: Outcome) -> bool:
    """True for a finding on the report's text, which a self-check made before there is a report leaves out."""
    return outcome.evidence == "report" or outcome.code == "ending.empty"
