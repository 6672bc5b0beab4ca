"""The wording of a verdict: what was claimed, and what was seen."""

from __future__ import annotations

from typing import NamedTuple

from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.support.text import shorten


class Ruling(NamedTuple):
    code: str
    subject: str
    said: str
    """A clause, such as "The report says that calc.py was changed"."""
    fix: str

    def holds(self, evidence: Evidence = "recorded", event: int | None = None) -> Outcome:
        return Outcome(Verdict.PASSED, self.code, shorten(self.subject), evidence=evidence, event=event)

    def fails(self, seen: str, evidence: Evidence = "recorded", event: int | None = None) -> Outcome:
        return self.rule(Verdict.FAILED, seen, evidence, event)

    def unverified(self, seen: str, evidence: Evidence = "recorded", event: int | None = None) -> Outcome:
        return self.rule(Verdict.UNVERIFIED, seen, evidence, event)

    def baseless(self, seen: str, *, is_whole: bool, event: int | None = None) -> Outcome:
        """Missing evidence counts only in a record that is whole."""
        if is_whole:
            return self.fails(seen, event=event)
        return self.unverified(f"{seen} in the record, which is not complete", event=event)

    def rule(self, verdict: Verdict, seen: str, evidence: Evidence = "recorded", event: int | None = None) -> Outcome:
        fix = "" if verdict.status == "success" else self.fix
        return Outcome(verdict, self.code, shorten(self.subject), f"{self.said}, but {seen}", fix, evidence, event)


def quoted(command: str) -> str:
    return f"`{shorten(command, 100)}`"
