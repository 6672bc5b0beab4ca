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
    """Calls that are not to be made twice. Most are never asked about, so they are sorted only on demand."""

    events: Sequence[Event]
    tools: Mapping[str, str]
    """The `tools` setting."""
    when: str
    """As in "in dv_ynpddjbz"."""
    is_same_task: bool = True
    """If not, only the very same call counts as a repeat."""

    def repeated_by(self, new: Likeness) -> Iterator[Outcome]:
        for outside, old in self._likenesses:
            is_a_repeat = new.repeats(old) if self.is_same_task else new.is_identical(old)
            if is_a_repeat:
                yield _finding(outside, self.when)

    @cached_property
    def _likenesses(self) -> list[tuple[OutsideCall, Likeness]]:
        calls = outside_calls_among(self.events, self.tools)
        # Pushing again sends nothing twice.
        return [(outside, Likeness(outside)) for outside in calls if not (outside.step and outside.step.git)]


def find_repeat(event: Event, attempts: Sequence[Earlier]) -> Outcome | None:
    """Returns the finding that a call earns if it repeats an earlier one. Its reason follows the call's name."""
    if not attempts:
        return None
    calls = [Likeness(outside) for outside in outside_calls_among([event], attempts[0].tools)]
    findings = [finding for call in calls for earlier in attempts for finding in earlier.repeated_by(call)]
    return min(findings, key=lambda finding: finding.code != REPEATED, default=None)


def _finding(first: OutsideCall, when: str) -> Outcome:
    is_an_action = first.is_certain or first.event.kind != "command"
    how_it_went = "was made" if first.is_certain else "may have acted"
    reason = f"repeats {first.label}, which {how_it_went} {when}"
    return Outcome(Verdict.UNFINISHED, REPEATED if is_an_action else RUN_AGAIN, first.label, reason, "", "recorded")
