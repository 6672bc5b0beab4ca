"""The answer to one question about the facts."""

from __future__ import annotations

from typing import NamedTuple

from delegate_verify.facts.record import Record
from delegate_verify.outcome import Evidence, Outcome, Verdict


class Observation(NamedTuple):
    """Whether the evidence bears out a statement, such as "a.py was changed", and what it shows instead."""

    holds: bool | None
    """None when the evidence cannot say."""
    seen: str = ""
    """What was seen instead, as a clause."""
    evidence: Evidence = "recorded"
    event: int | None = None

    def of_claim(self, code: str, subject: str, said: str, fix: str) -> Outcome:
        """Returns a passed, failed or unverified finding for the report's claim that this observation tested.

        `said` completes "The report ...", as in "says that a.py was changed".
        """
        if self.holds:
            return Outcome(Verdict.PASSED, code, subject, evidence=self.evidence, event=self.event)
        reason = f"The report {said}, but {self.seen}"
        if self.holds is None:
            return Outcome(Verdict.UNVERIFIED, code, subject, reason, "", self.evidence, self.event)
        return Outcome(Verdict.FAILED, code, subject, reason, fix, self.evidence, self.event)


def absent(record: Record, seen: str, event: int | None = None) -> Observation:
    """Returns the observation that no call did something: a refutation if the record is complete, else unknown."""
    if record.is_complete:
        return Observation(False, seen, event=event)
    return Observation(None, f"{seen} in the record, which is not complete", event=event)
