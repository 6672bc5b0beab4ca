"""What one assertion came to, and what that means for the status."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

Status = Literal["success", "partial", "failure"]
Evidence = Literal["workspace", "rerun", "recorded", "report"]
Origin = Literal["contract", "claims", "host"]

FAULT = "fault"


class Verdict(StrEnum):
    PASSED = "passed"
    WARNING = "warning"
    UNVERIFIED = "unverified"
    """The evidence cannot say, and the status does not depend on it."""
    UNDECIDED = "undecided"
    """The evidence cannot say, and success needed it."""
    UNFINISHED = "unfinished"
    """Part of the work is left, and the child did not say otherwise."""
    NOT_DONE = "not_done"
    """None of the work is done, and the child did not say otherwise."""
    SHORT = "short"
    """Real work, but less than was asked or claimed."""
    FAILED = "failed"

    @property
    def status(self) -> Status:
        if self in (Verdict.FAILED, Verdict.NOT_DONE):
            return "failure"
        return "partial" if self in (Verdict.SHORT, Verdict.UNFINISHED, Verdict.UNDECIDED) else "success"

    @property
    def accuses(self) -> bool:
        return self in (Verdict.FAILED, Verdict.SHORT)


@dataclass(frozen=True)
class Citation:
    """The words on which a ruling of the judge rests."""

    source: str
    """Where they stand, such as `call 3` or `file orders.csv`."""
    quote: str


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    code: str
    """Stable and dotted, such as `file.sections`. The `checks` setting matches it or a prefix of it."""
    subject: str
    """The path, command or URL that was judged."""
    reason: str = ""
    """The thing, what was wanted and what was seen, as one sentence that stands alone."""
    fix: str = ""
    """What the child should do about it."""
    evidence: Evidence = "workspace"
    event: int | None = None
    """The index of the event that decided it."""
    output: str = ""
    citation: Citation | None = None
    rule: str = ""
    """For the breach of a rule of the user's: their words."""

    @property
    def is_an_admission(self) -> bool:
        """True if the child's own word rules out success."""
        return self.code.startswith("admission") and self.verdict.status != "success"

    @property
    def label(self) -> str:
        return f"{self.code}: {self.subject}" if self.subject else self.code


@dataclass(frozen=True)
class Finding:
    """An outcome, with where its check came from and how long it took."""

    outcome: Outcome
    origin: Origin
    source: str = ""
    seconds: float = 0.0
    locked: bool = False
    is_for_this_task: bool = False
    """True if the call's own contract wrote the check, and not a project, a profile or the settings."""


def fault(reason: str) -> Outcome:
    return Outcome(Verdict.UNDECIDED, FAULT, "", f"delegate-verify failed, so the result is unverified: {reason}")
