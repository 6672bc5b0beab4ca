"""The work that a `review_of` contract hands to a reviewer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from delegate_verify.facts.left_behind import Effects
from delegate_verify.support.text import listed, shorten

VERDICTS = ("approve", "changes")


class WorkUnderReview(NamedTuple):
    """An earlier delegation, as much of it as its reviewer needs to know."""

    id: str
    goal: str
    status: str
    observed: tuple[str, ...]
    files: tuple[str, ...]
    """The files that it added or modified."""
    context: str = ""
    effects: Effects = Effects()
    is_on_record: bool = True
    """True if every call of it was recorded."""

    def lines(self) -> Iterator[str]:
        """Yields the lines of the reviewer's brief that describe the work."""
        yield f"## The work under review, {self.id}"
        yield f"Its task: {shorten(self.goal, 4_000)}"
        if self.context:
            yield f"Its context: {shorten(self.context, 4_000)}"
        yield f"Its status by the evidence: {self.status}. Observed: {'; '.join(self.observed) or 'nothing'}"
        if self.files:
            yield f"Open each changed file, or its diff, before you approve: {listed(self.files, 30)}"


def verdict_in(payload: Any) -> str:
    """Returns "approve" or "changes" from a reviewer's JSON answer, or "" if it gives no verdict."""
    verdict = payload.get("verdict") if isinstance(payload, dict) else None
    return str(verdict) if verdict in VERDICTS else ""


def findings_in(payload: Any) -> list[dict[str, Any]]:
    """Returns the findings in a reviewer's JSON answer, which is a list of them or an object that holds one."""
    findings = payload.get("findings") if isinstance(payload, dict) else payload
    if not isinstance(findings, list):
        return []
    return [finding for finding in findings if isinstance(finding, dict)]
