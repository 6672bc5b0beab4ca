"""One delegation, from its brief to its envelope. No method lets a fault of this project's reach the host."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, get_args

from delegate_verify.checks.answer import outside_effects, tokens_in, work_left
from delegate_verify.checks.constraints.stops import STOP
from delegate_verify.checks.levels import level_of
from delegate_verify.contract.brief import write_brief
from delegate_verify.contract.house_rules import find_house_rules
from delegate_verify.contract.terms import settle
from delegate_verify.envelope.build import Texts, build_envelope, fault_envelope
from delegate_verify.envelope.escalation import TriedSoFar, describe_problems, note_padded_counts, repair_request
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import ContractError, UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.guard.breaches import refusal
from delegate_verify.guard.drift import LOOP, Drift
from delegate_verify.judge.consult import Judge
from delegate_verify.ledger.compose import compose
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.reports import full_text, store_report
from delegate_verify.lifecycle.registry import LiveWatch, Registry
from delegate_verify.lifecycle.watch import Judgement, unreadable_workspace
from delegate_verify.outcome import Finding, Outcome, Verdict, fault
from delegate_verify.report.message import read_report
from delegate_verify.support import paths
from delegate_verify.support.redaction import sure_redactor
from delegate_verify.support.text import well_formed
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.local import LocalWorkspace

_log = logging.getLogger("delegate_verify")


class Delegation:
    """Made by `Verifier.begin`."""

    def __init__(self, registry: Registry, watch: LiveWatch) -> None:
        terms = watch.terms
        self.id, self.enforced = watch.id, watch.enforced
        self.goal, self.context = terms.assignment.goal, terms.assignment.context
        self.envelope: Envelope | None = None
        self._registry, self._watch, self._lineage = registry, watch, watch.lineage
        self._blocked_ids: set[str] = set()
        self._lifted: set[str] = set()
        self._first_attempt: tuple[str, list[Outcome], int] | None = None
        self._repairs = 0
        self._was_stopped = False
        self._model = ""
        self._started_at = time.time()
        self._finished_with: object = None
        self._judging = threading.RLock()
        self._model_judge = Judge(terms.settings, registry.ask)
        self._drift = Drift(terms.resolved.contract.max_tool_calls)
        self._failed_before = set(watch.conversation.failures)
        self.brief = self._write_brief() if watch.enforced else ""

    def _write_brief(self) -> str:
        terms = self._watch.terms
        house_rules = find_house_rules(terms, self._registry.house_rules) if self._watch.kind == "delegation" else ""
        return write_brief(terms.resolved, self._lineage.user.lifted, house_rules)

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
            self._model = well_formed(model or self._model)
            if not complete:
                self.note_gap()
            if session:
                self._registry.name(self._watch, session)
            self._registry.enter(self._watch)
            if workspace is None or self._watch.is_off or self._watch.setup:
                return
            workspace = workspace if isinstance(workspace, Workspace) else LocalWorkspace(workspace)
            try:
                self._settle_in(workspace)
                self._watch.enter(workspace, self._watch.peers.copy)
            except UndecidableError as error:
                self._watch.notes.append(unreadable_workspace(error))

    def _settle_in(self, workspace: Workspace) -> None:
        """The child may work somewhere else than its parent."""
        terms = self._watch.terms
        project = terms.project
        same_machine = project.git is None or project.git.workspace.is_local == workspace.is_local
        if project.root and same_machine and workspace.cwd == self._watch.activity.cwd:
            self._watch.terms = terms.reached_through(workspace)
            return
        try:
            moved = settle(terms.assignment, terms.settings, workspace, terms.passed_on)
            if (whole := moved.project.with_files_of(project)) is not moved.project:
                moved = settle(terms.assignment, terms.settings, workspace, terms.passed_on, whole)
            self._watch.terms = moved
        except ContractError as error:
            raise UndecidableError(str(error)) from None
        if self.enforced:
            self.brief = self._write_brief()

    def link(self, *keys: str) -> None:
        """Let `Verifier.find` give this delegation's envelope for a host's own ids."""
        with self._containing_faults("link"):
            fresh = [well_formed(key) for key in keys if key]
            self._watch.keys = list(dict.fromkeys([*self._watch.keys, *fresh]))
            if self.envelope and not self._watch.is_off:
                self._registry.link(self._watch, fresh)

    def screen(self, call: Event | Mapping[str, Any]) -> str | None:
        """A reason to block this call, or None. It also starts the call's clock, so give it every call."""
        with self._containing_faults("screen"):
            if self._watch.is_off:
                return None
            event = Event.model_validate(call)
            breach = self._stop_for_drift(event)
            with contextlib.suppress(UndecidableError):
                breach = breach or self._watch.guard.breach(event, self._blocks)
            if breach is None:
                self._watch.activity.begin(event)
                return None
            self._watch.add(event.model_copy(update={"blocked": True, "ok": False}), breach)
            self._blocked_ids.add(event.id)
            if breach.code == STOP:
                self._pass_up(breach)
            return refusal(breach)
        return None

    def _stop_for_drift(self, call: Event) -> Outcome | None:
        """The top-level agent has a person to stop it. A stop that may not block is only put on record."""
        stop = self._drift.before(call) if self._watch.kind == "delegation" else None
        if stop and not self._blocks(stop):
            if stop.code == LOOP and not self.enforced:
                self._note(replace(stop, verdict=Verdict.WARNING, reason=f"{stop.subject} kept failing the same way"))
            return None
        return stop

    def advice(self) -> str | None:
        """After `record`: a note to add to that call's result, for a child that keeps repeating a failure."""
        note = self._drift.take_note()
        is_on = self.enforced and not level_of(LOOP, self._watch.terms.settings.checks, {})
        return sure_redactor()(note) if note and is_on and self._watch.kind == "delegation" else None

    def _pass_up(self, stop: Outcome) -> None:
        """A stop holds for each outer delegation that has the rule, or the user would never be asked."""
        served = self._lineage.served
        while served:
            layers = served.terms.resolved.layers
            if any(one.label == stop.subject for layer in layers for one in layer.contract.stop_when):
                served.blocked.append(stop)
            served = served.lineage.served

    def _blocks(self, breach: Outcome) -> bool:
        turned_down = level_of(breach.code, self._watch.terms.settings.checks, {})
        return self.enforced and not turned_down and not self._is_lifted(breach)

    def _is_lifted(self, outcome: Outcome) -> bool:
        user = self._lineage.user
        if outcome.code == STOP and outcome.subject in user.lifted and outcome.subject not in self._lifted:
            user.lifted.remove(outcome.subject)
            self._lifted.add(outcome.subject)
            self._registry.conversations.save(user)
        return outcome.code == STOP and outcome.subject in self._lifted

    def record(self, event: Event | Mapping[str, Any]) -> None:
        """One finished tool call."""
        with self._containing_faults("record", loses_evidence=True):
            event = Event.model_validate(event)
            if not self._watch.is_off and not (event.id and event.id in self._blocked_ids):
                self._watch.add(event)
                self._drift.after(event)
                if (outer := self._watch.outermost) is not self._watch:
                    outer.share(event.model_copy(update={"cwd": paths.join(self._watch.activity.cwd, event.cwd)}))
                if self.envelope:
                    self._registry.enter(self._watch)

    def note_gap(self) -> None:
        """The host has not shown every call, so missing evidence proves nothing."""
        self._watch.complete = False
        if self._watch.outermost.kind != "delegation":
            self._watch.outermost.complete = False

    def amend(self, text: str) -> None:
        """The parent has steered the child with this text, which is now part of the task."""
        self._watch.steers.append(well_formed(str(text)))

    def note_given(self, text: str) -> None:
        """The child was shown this outside its own calls, as when it starts from its parent's conversation."""
        self._watch.given.append(well_formed(str(text)))

    def note_stop(self) -> None:
        """The parent or the user stopped the child on purpose, so no fresh one is advised."""
        self._was_stopped = True

    def note_warning(self, reason: str) -> None:
        """The host limits what can be done or checked here. The status does not depend on it."""
        self._note(Outcome(Verdict.WARNING, "host", "", well_formed(reason)))

    def note_fault(self, reason: str) -> None:
        """Something went wrong in the adapter. It rules out success."""
        self._note(fault(well_formed(reason)))

    def _note(self, outcome: Outcome) -> None:
        if outcome not in self._watch.notes[-20:] and len(self._watch.notes) < 100:
            self._watch.notes.append(outcome)

    def will_withhold(self, final_message: str) -> bool:
        """Whether the text is over the budget, and so must not reach the parent by any path."""
        budget = self._watch.terms.resolved.contract.max_result_tokens
        return self.enforced and budget is not None and tokens_in(read_report(final_message)) > budget

    def review(self, final_message: str, *, quick: bool = False) -> str | None:
        """Text that sends the child back, or None. `quick` runs no command and asks no model."""
        with self._judging, self._containing_faults("review"):
            settings = self._watch.terms.settings
            may_send_back = self.enforced and self._repairs < settings.repair_attempts
            # The judge is asked even so: here the children of a batch wait for it side by side.
            if not may_send_back and (settings.judge == "off" or self._watch.is_off or quick):
                return None
            judgement = self._judge(final_message, "completed", rules_alone=quick, quick=quick)
            request = repair_request(judgement.outcomes, self._tried_so_far(judgement)) if may_send_back else None
            if request:
                self._repairs += 1
                context = judgement.context
                self._first_attempt = self._first_attempt or (
                    context.report.text,
                    judgement.outcomes,
                    len(context.events),
                )
            return request
        return None

    def take_back(self) -> None:
        """The text that `review` last gave could not reach the child, so it counts as no attempt."""
        with self._judging:
            self._repairs = max(self._repairs - 1, 0)
            self._first_attempt = self._first_attempt if self._repairs else None

    def self_check(self, draft: str = "") -> str:
        """What the checks say now, for a child that asks before it finishes. It counts as no attempt."""
        with self._judging, self._containing_faults("self_check"):
            outcomes = self._judge(draft, "completed", rules_alone=True).outcomes
            known = [
                one for one in outcomes if draft.strip() or not (one.evidence == "report" or one.code == "ending.empty")
            ]
            return describe_problems(known) or "No check fails so far."
        return "The checks could not be run."

    def finish(self, final_message: str, ending: Ending = "completed", *, detail: str = "") -> Envelope:
        """Safe to repeat. It judges again, under the same id, only if the child was sent back or anything differs."""
        text = well_formed(final_message) if isinstance(final_message, str) else ""
        with self._judging:
            state = (text, ending, len(self._watch.activity.events), len(self._watch.notes), self._repairs)
            if self.envelope is None or state != self._finished_with:
                try:
                    known_ending = ending if ending in get_args(Ending) else "error"
                    entry = self._conclude(self._judge(text, known_ending, well_formed(detail)), text)
                except Exception as error:
                    _log.warning("finish failed", exc_info=True)
                    entry = self._entry_for_a_fault(repr(error), text)
                self._finished_with, self.envelope = state, entry.envelope
                with self._containing_faults("the ledger"):
                    self._registry.publish(self._watch, entry)
            return self.envelope

    def discard(self) -> None:
        """No child ever started."""
        self._registry.leave(self._watch)

    def _judge(
        self, text: str, ending: Ending, detail: str = "", *, rules_alone: bool = False, quick: bool = False
    ) -> Judgement:
        changed = self._registry.read_settings()[0] != self._watch.terms.settings
        judge = None if rules_alone or self._watch.is_off else self._model_judge
        judgement = self._watch.judge(
            well_formed(text), ending, detail=detail, settings_changed=changed, judge=judge, quick=quick
        )
        findings = [finding for finding in judgement.findings if not self._is_lifted(finding.outcome)]
        warnings = [
            Outcome(
                Verdict.WARNING, "nested", one.id, f"its own delegation {one.id} was a {one.status}: {one.errors[0]}"
            )
            for one in self._failed_children()
        ]
        if self._lineage.was_rejected and ending == "completed" and judgement.context.facts.did_nothing:
            reason = f"A review asked for changes to {self._lineage.retry_of}, and nothing changed"
            warnings.append(Outcome(Verdict.NOT_DONE, "goal.change", "", reason, "Make them, or say why not."))
        if self._first_attempt:
            _, earlier, event_count = self._first_attempt
            warnings += note_padded_counts(earlier, judgement.outcomes, judgement.context.events[event_count:])
        return Judgement(judgement.context, [*findings, *(Finding(outcome, "host") for outcome in warnings)])

    def _failed_children(self) -> list[Envelope]:
        failures = self._watch.conversation.failures.copy()
        return [failure.envelope for name, failure in failures.items() if name not in self._failed_before]

    def _tried_so_far(self, judgement: Judgement) -> TriedSoFar:
        attempts = self._watch.terms.settings.repair_attempts
        told_to_steer = self.envelope is not None and self.envelope.next.action == "steer"
        steered = self._lineage.was_steered or told_to_steer or self._repairs > 0 or attempts == 0
        context = judgement.context
        nested = [event for member in self._watch.activity.family()[1:] for event in member.events]
        effects = outside_effects(context, nested)
        return TriedSoFar(
            self.id,
            self.goal,
            steered,
            self._lineage.is_respawn,
            effects,
            work_left(context),
            self._was_stopped,
            self._registry.can_steer,
            self.context,
        )

    def _record(self, judgement: Judgement, text: str) -> None:
        """Gives a run that may go on its verdict so far."""
        entry = self._conclude(judgement, well_formed(text))
        self.envelope = entry.envelope
        self._registry.publish(self._watch, entry)

    def _conclude(self, judgement: Judgement, text: str) -> Entry:
        first = self._first_attempt[0] if self._first_attempt else None

        def store(whole: str) -> str | None:
            return None if self._watch.is_off else store_report(self._registry.ledger.home, self.id, whole)

        def path_for_the_parent() -> str | None:
            setup, whole = self._watch.setup, full_text(text, first)
            with contextlib.suppress(UndecidableError):
                if setup and not setup.workspace.is_local:
                    return setup.workspace.store(f"{self.id}.md", whole)
            return store(whole)

        store(full_text(text, first, for_the_parent=False))
        context, findings = judgement.context, judgement.findings
        envelope = build_envelope(context, findings, self._tried_so_far(judgement), Texts(first, path_for_the_parent))
        assignment = self._watch.terms.assignment
        entry = compose(
            context, findings, envelope, assignment=assignment, brief=self.brief, first_report=first, **self._facts()
        )
        if assignment.under_review and entry.summary.review_verdict == "changes" and envelope.status == "success":
            from delegate_verify.lifecycle.reviews import fix_brief

            entry.envelope = envelope.model_copy(update={"next": fix_brief(assignment.under_review, entry)})
        return entry

    def _entry_for_a_fault(self, reason: str, text: str) -> Entry:
        envelope = fault_envelope(reason, text, self.id)
        summary = Summary(
            id=self.id, status=envelope.status, codes=["fault"], error=envelope.errors[0], **self._facts()
        )
        return Entry(summary=summary, envelope=envelope, report=envelope.result.summary)

    def _facts(self) -> dict[str, Any]:
        lineage = self._lineage
        return {
            "started_at": self._started_at,
            "finished_at": time.time(),
            "host": self._registry.host,
            "conversation": lineage.user.id,
            "parent_id": lineage.served.id if lineage.served else None,
            "retry_of": lineage.retry_of,
            "model": self._model,
            "enforced": self.enforced,
            "kind": self._watch.kind,
            "repairs": self._repairs,
            "judge_calls": self._model_judge.calls,
            "judge_tokens": self._model_judge.tokens,
            "judge_seconds": round(self._model_judge.seconds, 3),
        }

    @contextlib.contextmanager
    def _containing_faults(self, step: str, *, loses_evidence: bool = False) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            _log.warning("%s failed", step, exc_info=True)
            self.note_fault(f"{step} raised {error!r}"[:300])
            if loses_evidence:
                self.note_gap()
