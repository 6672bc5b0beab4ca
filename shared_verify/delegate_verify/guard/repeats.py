"""Noticing an outside action that repeats one from before a send-back, or from an earlier attempt."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from delegate_verify.events import Event
from delegate_verify.facts.outside import OutsideCall, outside_calls_among
from delegate_verify.facts.sameness import Likeness
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.cached import cached_property

REPEATED, RUN_AGAIN = "action.repeated", "action.run_again"


@dataclass
class Earlier:
    """Calls from an earlier round or attempt, whose outside actions must not be made twice."""

    events: Sequence[Event]
    tools: Mapping[str, str]
    """The `tools` setting."""
    when: str
    """The occasion on which the calls were made, as in "in dv_ynpddjbz"."""
    is_same_task: bool = True
    """If not, only the very same call counts as a repeat."""

    def repeated_by(self, new: Likeness) -> Iterator[Outcome]:
        """Yields a finding for each of these calls that the new call would repeat."""
        for outside, old in self._likenesses:
            is_a_repeat = new.repeats(old) if self.is_same_task else new.is_identical(old)
            if is_a_repeat:
                yield _finding(outside, self.when)

    @cached_property
    def _likenesses(self) -> list[tuple[OutsideCall, Likeness]]:
        """The outside actions among the calls, each in a form for comparing. Most are never asked for."""
        likenesses = []
        for outside in outside_calls_among(self.events, self.tools):
            if outside.step and outside.step.git:
                continue  # Pushing again sends nothing twice.
            likenesses.append((outside, Likeness(outside)))
        return likenesses


def find_repeat(event: Event, attempts: Sequence[Earlier]) -> Outcome | None:
    """Returns a finding if the call repeats an outside action of an earlier attempt. A sure action comes first.

    The finding's reason has no subject, so that the caller can put the call's name before it.
    """
    if not attempts:
        return None
    findings: list[Outcome] = []
    for outside in outside_calls_among([event], attempts[0].tools):
        likeness = Likeness(outside)
        for earlier in attempts:
            findings += earlier.repeated_by(likeness)
    return min(findings, key=lambda finding: finding.code != REPEATED, default=None)


def _finding(first: OutsideCall, when: str) -> Outcome:
    """Returns the finding for a repeat of `first`. A command that is not known to act gets the milder code."""
    is_an_action = first.is_certain or first.event.kind != "command"
    code = REPEATED if is_an_action else RUN_AGAIN
    how_it_went = "was already done" if first.is_certain else "may already have taken effect"
    reason = f"repeats {first.label}, which {how_it_went} {when}"
    return Outcome(Verdict.UNFINISHED, code, first.label, reason, evidence="recorded")
