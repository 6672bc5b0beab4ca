"""The times that a child was sent back."""

from __future__ import annotations

from typing import NamedTuple

from delegate_verify.outcome import Finding


class SendBack(NamedTuple):
    """A report that was not let through."""

    report: str
    findings: list[Finding]
    calls: int
    """The number of calls made before it."""
    look: str = ""
    """What the child was asked to show. Empty if it was sent back for a repair."""


class Attempts:
    def __init__(self) -> None:
        self.send_backs: list[SendBack] = []

    @property
    def repairs(self) -> int:
        return sum(not send_back.look for send_back in self.send_backs)

    @property
    def first(self) -> SendBack | None:
        return self.send_backs[0] if self.send_backs else None

    @property
    def looks_asked_for(self) -> list[str]:
        return [send_back.look for send_back in self.send_backs if send_back.look]

    def earlier_findings(self) -> list[Finding]:
        """Returns what the child was sent back for."""
        findings = [finding for send_back in self.send_backs for finding in send_back.findings]
        return [
            finding
            for finding in findings
            if finding.outcome.verdict.status != "success" or finding.outcome.code == "judge.show"
        ]
