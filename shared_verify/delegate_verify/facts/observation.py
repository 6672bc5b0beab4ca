"""The answer to one question about the facts."""

from __future__ import annotations

from typing import NamedTuple

from delegate_verify.facts.record import Record
from delegate_verify.outcome import Evidence, Outcome, Verdict


class Observation(NamedTuple):
    holds: bool | None
    """None when the evidence cannot say."""
    seen: str = ""
    """What was seen instead, as a clause."""
    evidence: Evidence = "recorded"
    event: int | None = None

    def of_claim(self, code: str, subject: str, said: str, fix: str) -> Outcome:
        """Returns the finding on a claim. `said` follows "The report", as in "says that a.py was changed"."""
        if self.holds:
            return Outcome(Verdict.PASSED, code, subject, evidence=self.evidence, event=self.event)
        reason = f"The report {said}, but {self.seen}"
        if self.holds is None:
            return Outcome(Verdict.UNVERIFIED, code, subject, reason, "", self.evidence, self.event)
        return Outcome(Verdict.FAILED, code, subject, reason, fix, self.evidence, self.event)


def absent(record: Record, seen: str, event: int | None = None) -> Observation:
    """Returns that something is not in the record, which counts only if the record is complete."""
    if record.is_complete:
        return Observation(False, seen, event=event)
    return Observation(None, f"{seen} in the record, which is not complete", event=event)
