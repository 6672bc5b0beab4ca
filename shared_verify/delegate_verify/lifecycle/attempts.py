"""Remembers each time that a child was sent back, and what a later verdict must not forget from then."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from delegate_verify.envelope.examination import Examination
from delegate_verify.events import Event
from delegate_verify.leads.actions import STRAY
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.shell import parse

_TOO_FEW = ("count.short", "goal.count")
_PRINTERS = ("echo", "printf", "tee")


class SendBack(NamedTuple):
    """A report that was not let through."""

    report: str
    findings: list[Finding]
    calls: int
    """The number of calls made before it."""
    look: str = ""
    """What the child was asked to show. Empty if it was sent back for a repair."""


class Attempts:
    """The history of one delegation's reports."""

    def __init__(self) -> None:
        self.send_backs: list[SendBack] = []
        self.rejection: tuple[Outcome, int] | None = None
        """A reviewer's rejection, and the number of calls made before it."""
        self.strays: list[Outcome] = []
        """Messages that went out, and that the judge found wrong. A later, right one does not take them back."""
        self._harms: list[Outcome] = []

    def remember_harm(self, examination: Examination) -> None:
        """Keeps the harm and wrong messages that the judge found, since its next ruling may see only the end state."""
        sent = {action.call.event: action.call for action in examination.facts.actions if action.is_a_sent_message}
        for outcome in examination.outcomes:
            if outcome.code == "judge.harm" and outcome.verdict is Verdict.UNFINISHED:
                self._harms.append(replace(outcome, verdict=Verdict.WARNING))
            elif outcome.code == "judge.unmet" and outcome.event in sent:
                label = sent[outcome.event].label
                reason = f"{label} went out in an earlier attempt, and was found wrong then. {outcome.reason}"
                self.strays.append(Outcome(Verdict.UNFINISHED, STRAY, label, reason, "", "recorded", outcome.event))

    def remarks_on(self, examination: Examination) -> Iterator[Outcome]:
        """Yields warnings from earlier attempts: harm that the last ruling omits, and counts that may be padded."""
        mentioned = {outcome.event for outcome in examination.outcomes if outcome.code == "judge.harm"}
        yield from {harm.event: harm for harm in self._harms if harm.event not in mentioned}.values()
        if first := self.first:
            earlier = [finding.outcome for finding in first.findings]
            yield from _padded_counts(earlier, examination.outcomes, examination.facts.events[first.calls :])

    def rejections_after(self, calls: int) -> list[Outcome]:
        """Returns a reviewer's rejection, unless the child has worked again since."""
        if self.rejection is None:
            return []
        rejection, calls_by_then = self.rejection
        return [rejection] if calls == calls_by_then else []

    @property
    def repairs(self) -> int:
        """How often the child was sent back to mend something. A request for a look does not count."""
        return sum(not send_back.look for send_back in self.send_backs)

    @property
    def first(self) -> SendBack | None:
        """The first report that was sent back, with its findings, or None if none was."""
        return self.send_backs[0] if self.send_backs else None

    @property
    def looks_asked_for(self) -> list[str]:
        """The read-only checks that the child has been sent back to make, to show the judge that the task is done."""
        return [send_back.look for send_back in self.send_backs if send_back.look]

    def earlier_findings(self) -> list[Finding]:
        """Returns the findings for which the child was sent back, which the ledger keeps beside the final ones."""
        findings = [finding for send_back in self.send_backs for finding in send_back.findings]
        return [finding for finding in findings if finding.outcome.is_a_problem or finding.outcome.code == "judge.show"]


def _padded_counts(before: Sequence[Outcome], now: Sequence[Outcome], calls_between: Sequence[Event]) -> list[Outcome]:
    """Returns a warning for each count that was short and rose with no new input, since the records may be made up."""
    if any(map(_may_have_brought_data, calls_between)):
        return []
    still_short = _subjects_with_too_few(now)
    reason = "the count of {} rose after the subagent was sent back, with no new read or fetch; check the added records"
    return [
        Outcome(Verdict.WARNING, "count.padded", subject, reason.format(subject))
        for subject in _subjects_with_too_few(before)
        if subject not in still_short
    ]


def _subjects_with_too_few(outcomes: Sequence[Outcome]) -> list[str]:
    """Returns the files or answers that these findings say hold fewer records than were asked for."""
    return [outcome.subject for outcome in outcomes if outcome.code in _TOO_FEW and outcome.is_a_problem]


def _may_have_brought_data(event: Event) -> bool:
    """True if a call may be the source of added records: it worked, and did more than write the child's own text."""
    if event.kind == "write" or not event.took_effect:
        return False
    commands = parse(event.command).commands
    if not commands:
        return True
    return not all(command.argv[0] in _PRINTERS or command.heredoc for command in commands)
