"""The top-level agent's own work: a goal, a kanban card, a cron run or a turn, through the same pipeline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from delegate_verify import limits
from delegate_verify.contract.brief import list_terms
from delegate_verify.contract.settle import settle
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.confirmation import what_is_unconfirmed
from delegate_verify.envelope.escalation import already_done, describe_problems
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.model import Envelope
from delegate_verify.envelope.observed import observe
from delegate_verify.events import Ending, Event
from delegate_verify.facts.record import starts_a_child
from delegate_verify.guard.breaches import STOP
from delegate_verify.lifecycle.delegation import Delegation
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.redaction import sure_redactor
from delegate_verify.support.text import counted, listed, shorten, visible, well_formed

_DECIDED_FROM_THE_RECORD = ("command", "command.not_run", "command.stale", "command.unclear", "command.exit_code")


class Gate(NamedTuple):
    """The answer to an agent that wants to complete a goal or a card."""

    refusal: str = ""
    """What the agent is told. If it is empty, the completion may go ahead."""
    notice: str = ""
    """What the user is told."""
    evidence: str = ""
    """What the host's own judge is shown."""
    needs_the_user: bool = False
    """A `stop_when` matched or the tries ran out: let the turn end, but pause the goal or leave the card open."""


class TopLevelRun(Delegation):
    """Made by `Verifier.begin_run`. Delegations under its `session` are nested in it, and their work is its own."""

    def __init__(
        self, registry: Registry[Delegation], terms: Terms, lineage: Lineage[Delegation], *, enforced: bool
    ) -> None:
        super().__init__(registry, terms, lineage, enforced=enforced)
        self._with_children: list[Event] = []
        """Its own calls and its children's, in order."""
        self._calls_at_each_progress_note: tuple[int, ...] = ()
        self._was_told_to_approve = False

    def terms(self) -> str:
        """What to tell the agent that it is held to, as of now. Unlike `brief`, it asks for no report block."""
        with self._containing_faults("terms"):
            self._follow_the_goal()
            if self.enforced and (terms := list_terms(self._terms, self.lineage.user.lifted)):
                return "\n".join([f"delegate-verify holds this {self._noun} to these terms:", *terms])
        return ""

    def gate(self, report: str) -> Gate:
        """Judges a completion. Each refusal counts as a try, and each call leaves the run's row up to date."""
        with self._judging, self._containing_faults("gate"):
            examination = self._examine_anew(report)
            problems = [one for one in examination.outcomes if one.verdict.status != "success"]
            gate = self._decide(problems, examination) if self.enforced and not self.lineage.user.is_off else Gate()
            self._publish(self._conclude(examination))
            return gate
        return Gate(notice=f"delegate-verify failed, so this {self._noun} is unverified.")

    def overrule(self) -> str | None:
        """A person completes it. Returns what still fails, for them to know."""
        with self._judging, self._containing_faults("overrule"):
            examination = self._examine_anew("")
            kept = [one for one in examination.findings if not one.outcome.code.startswith("ending")]
            note = Outcome(Verdict.WARNING, "host", "", "a person marked it as complete")
            self._publish(self._conclude(examination._replace(findings=[*kept, Finding(note, "host")])))
            if self.enforced and (problems := describe_problems([one.outcome for one in kept], with_fixes=False)):
                return visible(f"delegate-verify: completed as you asked, though this still fails:\n{problems}")
        return None

    def finish(self, final_message: str, ending: Ending = "completed", *, detail: str = "") -> Envelope:
        self._registry.unname(self)
        return super().finish(final_message, ending, detail=detail)

    def discard(self) -> None:
        """Stops watching. A row that `gate` or `overrule` has written stays."""
        self._registry.unname(self)
        self._outside.close(None)
        super().discard()

    def shortfall(self) -> str | None:
        """After `finish`, the lines to add to what the user is sent, if the run or one of its children fell short."""
        own = [self.envelope] if self.envelope and self.envelope.status != "success" else []
        lines = [envelope.verdict_line() for envelope in (*own, *self._examiner.failed_children())]
        lines += self.lineage.user.take_untold_harm()
        return "\n".join(lines) if lines and self.enforced else None

    def screen(self, call: Event | Mapping[str, Any]) -> str | None:
        if self.lineage.user.is_off:
            return None
        with self._containing_faults("screen"):
            self._follow_the_goal()
        return super().screen(call)

    @property
    def _noun(self) -> str:
        return "card" if self._terms.kind == "kanban" else self._terms.kind

    def _examine_anew(self, report: str) -> Examination:
        self._follow_the_goal()
        if self._setup:
            # What a check looks at may have changed outside the workspace.
            self._setup.reruns.clear()
        has_tries_left = self.enforced and self._examiner.attempts.repairs < self._terms.settings.completion_attempts
        return self._examine(report, occasion="mendable" if has_tries_left else "final")

    def _share(self, event: Event) -> None:
        """A top-level run answers for all that is done under it, so its children's calls are its evidence too."""
        if len(self._with_children) < limits.EVENTS:
            self._with_children.append(event)
        else:
            self._calls.has_gaps = True

    def _events(self) -> list[Event]:
        """Leaves out the calls that started a child, if every child's own calls are there in their place."""
        are_all_watched = sum(map(starts_a_child, self._with_children)) < len(self._calls.family())
        return [event for event in self._with_children if not (are_all_watched and starts_a_child(event))]

    def _next_call_index(self) -> int:
        return len(self._events()) if self._calls.nested else len(self._with_children)

    def _follow_the_goal(self) -> None:
        """The user may change a goal while it runs."""
        terms, conversation = self._terms, self.lineage.parent
        if terms.kind != "goal" or (task := conversation.with_the_goal(terms.task)) == terms.task:
            return
        workspace = self._setup.workspace if self._setup else None
        fresh = settle(task, terms.settings, workspace, conversation.layers(goal=False), terms.project, terms.kind)
        self._terms = fresh.without_inherited_branch()
        self._screen.follow(self._terms, self._calls.cwd, self._setup)

    def _decide(self, problems: list[Outcome], examination: Examination) -> Gate:
        kind, tries = self._noun, self._terms.settings.completion_attempts
        evidence, how_to_approve = self._evidence(problems, examination), self._how_to_approve(examination)
        # What nobody can mend or decide is reported, and holds nothing open.
        failing = [one for one in problems if one.verdict is not Verdict.UNDECIDED or one.code.startswith("command")]
        found = describe_problems(problems, with_fixes=False)
        if any(one.code == STOP for one in problems):
            notice = f"this {kind} waits for you. `/verify allow {self.id}` lifts the stop once.\n{found}"
        elif not failing:
            if request := self._examiner.ask_to_show(examination):
                return Gate(request, "", evidence)
            notice = f"this {kind} could not be checked in full:\n{found}" if problems else ""
            return Gate("", _for_the_user(notice, how_to_approve), evidence)
        elif any(one.code == "admission.failed" for one in problems):
            notice = f"the agent has given up on this {kind}, which is not done:\n{found}"
        elif self._is_honest_progress(problems, examination):
            going_on = f"delegate-verify: this {kind} is not complete yet. Go on with it:\n{found}"
            return Gate(going_on, _for_the_user("", how_to_approve), evidence)
        elif self._examiner.attempts.repairs >= tries:
            notice = f"this {kind} still fails after {counted(tries, 'attempt')}, and is not done:\n{found}"
        else:
            self._examiner.note_send_back(examination)
            attempt = self._examiner.attempts.repairs
            refusal = (
                f"delegate-verify: this {kind} is not complete (attempt {attempt} of {tries}):\n"
                f"{describe_problems(failing)}\n{already_done(self._examiner.tried(examination).effects)}"
                "Put that right, then finish again. If it cannot be done, say so. "
                "Do not invent results, weaken checks, or repeat an action that may have worked."
            )
            return Gate(refusal, _for_the_user("", how_to_approve), evidence)
        return Gate("", _for_the_user(notice, how_to_approve), evidence, needs_the_user=True)

    def _is_honest_progress(self, problems: Sequence[Outcome], examination: Examination) -> bool:
        """A long goal takes many turns. One that did new work and says that more is left costs no try."""
        calls, before = len(examination.facts.ran), self._calls_at_each_progress_note
        says_so = any(one.code in ("progress", "admission.unfinished") for one in problems)
        if says_so and calls > max(before, default=0) and len(before) < limits.PROGRESS_NOTES:
            self._calls_at_each_progress_note = (*before, calls)
            return True
        return False

    def _evidence(self, problems: Sequence[Outcome], examination: Examination) -> str:
        redact = sure_redactor()
        passed = [
            one.outcome.label for one in examination.findings if one.source and one.outcome.verdict is Verdict.PASSED
        ]
        observed = observe(examination.facts, [], well_formed)
        lines = [
            f"delegate-verify: {_standing(problems, examination)}",
            describe_problems(problems, with_fixes=False),
            f"Passed: {listed(passed)}" * bool(passed),
            "Observed: " + "; ".join(f"{name}: {line}" for name, line in observed.lines()),
        ]
        return str(redact("\n".join(filter(None, lines))))

    def _how_to_approve(self, examination: Examination) -> str:
        commands = {one.outcome.subject for one in examination.findings if one.outcome.code in _DECIDED_FROM_THE_RECORD}
        unapproved = sorted(command for command in commands if self._setup and not self._setup.is_approved(command))
        if not unapproved or self._was_told_to_approve:
            return ""
        self._was_told_to_approve = True
        return (
            f"{listed(f'`{shorten(one, 100)}`' for one in unapproved)} was not run here, so the agent's own calls "
            "decided. To have it run, add it to allow_commands in the settings, or run `delegate-verify trust` if a "
            "project file holds it."
        )


def _standing(problems: Sequence[Outcome], examination: Examination) -> str:
    """Returns the headline for the host's own judge, which must not take what is unverified for checked."""
    if problems:
        return "NOT DONE, by the evidence."
    unverified = [outcome for outcome in examination.outcomes if outcome.verdict is Verdict.UNVERIFIED]
    if not unverified and not what_is_unconfirmed(examination.findings):
        return "no check fails."
    names = listed(outcome.subject or outcome.reason for outcome in unverified)
    return f"NOT VERIFIED, so decide for yourself: {names or 'nothing that could be checked shows that it is done'}."


def _for_the_user(*notices: str) -> str:
    return visible(sure_redactor()("\n".join(f"delegate-verify: {notice}" for notice in notices if notice)))
