"""The result of one check, lead or ruling, and what it means for the delegation's status."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from delegate_verify.support.text import shorten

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
        """The best status that a delegation with such a finding can have."""
        if self in (Verdict.FAILED, Verdict.NOT_DONE):
            return "failure"
        return "partial" if self in (Verdict.SHORT, Verdict.UNFINISHED, Verdict.UNDECIDED) else "success"

    @property
    def accuses(self) -> bool:
        """True if the finding blames the child, for a false claim or a broken term."""
        return self in (Verdict.FAILED, Verdict.SHORT)


@dataclass(frozen=True)
class Citation:
    """The words on which a ruling of the judge rests."""

    source: str
    """Where they stand, such as `call 3` or `file orders.csv`."""
    quote: str


@dataclass(frozen=True)
class Outcome:
    """What one check, lead or ruling found."""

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
    """The user's own words, if this is the breach of a rule that they stated."""

    @property
    def is_a_problem(self) -> bool:
        """True if it rules out success."""
        return self.verdict.status != "success"

    @property
    def is_an_admission(self) -> bool:
        """True if the child's own word rules out success."""
        return self.code.startswith("admission") and self.is_a_problem

    @property
    def label(self) -> str:
        """The finding's short name: its code and any subject, as in "file.exists: a.md"."""
        return f"{self.code}: {self.subject}" if self.subject else self.code

    def as_a_sentence(self, longest: int) -> str:
        """Returns the reason on one line of about `longest` characters at most, with a full stop if it needs one."""
        reason = shorten(self.reason or self.label, longest)
        return reason if reason.rstrip("\"')").endswith((".", "!", "?", "…", "。")) else f"{reason}."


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


def problems_among(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Returns the findings that rule out success."""
    return [outcome for outcome in outcomes if outcome.is_a_problem]


def most_telling_first(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Sorts findings for a reader: proven faults, then admissions, then the undecided, then what is no problem."""

    def rank(outcome: Outcome) -> int:
        """Returns the sort key of a finding. The lowest comes first."""
        if not outcome.is_a_problem:
            return 4
        if outcome.verdict is Verdict.UNDECIDED:
            return 3
        if outcome.is_an_admission:
            return 2
        return 0 if outcome.verdict.status == "failure" else 1

    return sorted(outcomes, key=rank)


def fault(reason: str) -> Outcome:
    """Returns the finding for a failure of delegate-verify itself, which rules out success and accuses nobody."""
    return Outcome(Verdict.UNDECIDED, FAULT, "", f"delegate-verify failed, so the result is unverified: {reason}")
