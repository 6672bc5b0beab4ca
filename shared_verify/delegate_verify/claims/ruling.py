"""The wording of a verdict: what was claimed, and what was seen."""

from __future__ import annotations

from typing import NamedTuple

from delegate_verify.facts.observation import Observation
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.support.text import shorten


class Ruling(NamedTuple):
    code: str
    subject: str
    said: str
    """What follows "The report", such as "says that calc.py was changed"."""
    fix: str = "Do it, or correct the report."

    def on(self, observed: Observation) -> Outcome:
        verdict = {True: Verdict.PASSED, False: Verdict.FAILED, None: Verdict.UNVERIFIED}[observed.holds]
        return self.rule(verdict, observed.seen, observed.evidence, observed.event)

    def rule(self, verdict: Verdict, seen: str, evidence: Evidence = "recorded", event: int | None = None) -> Outcome:
        reason = "" if verdict is Verdict.PASSED else f"The report {self.said}, but {seen}"
        fix = "" if verdict.status == "success" else self.fix
        return Outcome(verdict, self.code, shorten(self.subject), reason, fix, evidence, event)
