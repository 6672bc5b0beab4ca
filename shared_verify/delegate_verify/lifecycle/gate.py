"""Decides whether the top-level agent may complete a goal or a card, and words the answer for each reader."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.envelope.confirmation import what_is_unconfirmed
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.explanation import what_held
from delegate_verify.envelope.observed import observe
from delegate_verify.envelope.send_back import describe_problems, how_to_mend
from delegate_verify.guard.breaches import STOP
from delegate_verify.lifecycle.examiner import Examiner
from delegate_verify.outcome import Outcome, Verdict, problems_among
from delegate_verify.support.redaction import sure_redactor
from delegate_verify.support.text import counted, listed, quoted, visible, well_formed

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


class Gatekeeper:
    """Answers each completion of one run. `noun` is what the user calls that run, such as "goal" or "card"."""

    def __init__(self, noun: str, examiner: Examiner) -> None:
        self._noun, self._examiner = noun, examiner
        self._calls_at_each_progress_note: list[int] = []
        self._has_told_how_to_approve = False

    def decide(self, examination: Examination) -> Gate:
        """Returns the answer to a completion, with the evidence for the host's judge and the lines for the user."""
        gate = self._allow_or_refuse(examination)
        notices = [gate.notice, self._how_to_approve(examination)]
        lines = "\n".join(f"delegate-verify: {notice}" for notice in notices if notice)
        return gate._replace(notice=visible(sure_redactor()(lines)), evidence=_evidence(examination))

    def _allow_or_refuse(self, examination: Examination) -> Gate:
        """Lets a completion through, refuses it, or leaves it to the user. Only a refusal for a failure costs a try."""
        noun, tries = self._noun, examination.terms.settings.completion_attempts
        problems = problems_among(examination.outcomes)
        codes = {problem.code for problem in problems}
        failing = [problem for problem in problems if _holds_it_open(problem)]
        found = describe_problems(problems, with_fixes=False)
        if STOP in codes:
            notice = f"this {noun} waits for you. `/verify allow {self._examiner.id}` lifts the stop once.\n{found}"
            return Gate(notice=notice, needs_the_user=True)
        if not failing:
            if look := self._examiner.send_back(examination, may_repair=False):
                return Gate(refusal=look)
            return Gate(notice=f"this {noun} could not be checked in full:\n{found}" if problems else "")
        if "admission.failed" in codes:
            return Gate(
                notice=f"the agent has given up on this {noun}, which is not done:\n{found}", needs_the_user=True
            )
        if self._take_as_progress(codes, examination):
            return Gate(refusal=f"delegate-verify: this {noun} is not complete yet. Go on with it:\n{found}")
        if self._examiner.attempts.repairs >= tries:
            notice = f"this {noun} still fails after {counted(tries, 'attempt')}, and is not done:\n{found}"
            return Gate(notice=notice, needs_the_user=True)
        self._examiner.note_send_back(examination)
        return Gate(
            refusal=f"delegate-verify: this {noun} is not complete (attempt {self._examiner.attempts.repairs} of "
            f"{tries}):\n{how_to_mend(failing, self._examiner.effects(examination))}"
            "Put that right, then finish again. If it cannot be done, say so. Do not invent results or weaken checks."
        )

    def _take_as_progress(self, codes: set[str], examination: Examination) -> bool:
        """True, and notes it, if the turn did new work and says that more is left. Such a turn uses up no try."""
        if codes.isdisjoint(("progress", "admission.unfinished")):
            return False
        calls, earlier = len(examination.facts.ran), self._calls_at_each_progress_note
        if calls <= max(earlier, default=0) or len(earlier) >= limits.PROGRESS_NOTES:
            return False
        earlier.append(calls)
        return True

    def _how_to_approve(self, examination: Examination) -> str:
        """Returns, once, how the user can approve the required commands that we could not run ourselves."""
        setup = self._examiner.supervisor.setup
        if setup is None or self._has_told_how_to_approve:
            return ""
        commands = {outcome.subject for outcome in examination.outcomes if outcome.code in _DECIDED_FROM_THE_RECORD}
        unapproved = sorted(command for command in commands if not setup.is_approved(command))
        if not unapproved:
            return ""
        self._has_told_how_to_approve = True
        return (
            f"{listed(map(quoted, unapproved))} was not run here, so the agent's own calls decided. To have it run, "
            "add it to allow_commands in the settings, or run `delegate-verify trust` if a project file holds it."
        )


def _holds_it_open(problem: Outcome) -> bool:
    """True if a problem blocks completion. An undecided one does not, except a command, which the agent can rerun."""
    return problem.verdict is not Verdict.UNDECIDED or problem.code.startswith("command")


def _evidence(examination: Examination) -> str:
    """Returns what the host's own judge is shown: a headline, the problems, the checks that passed and the facts."""
    lines = [f"delegate-verify: {_headline(examination)}"]
    if problems := describe_problems(examination.outcomes, with_fixes=False):
        lines.append(problems)
    if passed := what_held([finding for finding in examination.findings if finding.source]):
        lines.append(f"Passed: {listed(passed)}")
    observed = observe(examination.facts, untraced=[], redact=well_formed)
    lines.append("Observed: " + "; ".join(f"{name}: {line}" for name, line in observed.lines()))
    return str(sure_redactor()("\n".join(lines)))


def _headline(examination: Examination) -> str:
    """Returns the headline for the host's own judge, which must not take what is unverified for checked."""
    outcomes: Sequence[Outcome] = examination.outcomes
    if problems_among(outcomes):
        return "NOT DONE, by the evidence."
    unverified = [outcome for outcome in outcomes if outcome.verdict is Verdict.UNVERIFIED]
    if not unverified and not what_is_unconfirmed(examination.findings):
        return "no check fails."
    names = listed(outcome.subject or outcome.reason for outcome in unverified)
    return f"NOT VERIFIED, so decide for yourself: {names or 'nothing that could be checked shows that it is done'}."
