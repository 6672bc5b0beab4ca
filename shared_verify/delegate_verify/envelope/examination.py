"""The result of checking one report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.contract.terms import Terms
from delegate_verify.events import Ending
from delegate_verify.facts.model import Facts
from delegate_verify.outcome import Finding, Outcome
from delegate_verify.report.message import Report


class Examination(NamedTuple):
    """A report with its findings, and the terms and facts that it was held against."""

    terms: Terms
    facts: Facts
    report: Report
    ending: Ending
    findings: list[Finding]
    untraced: Sequence[str] = ()
    """The figures in the report that no tool showed."""

    @property
    def outcomes(self) -> list[Outcome]:
        """What each check, lead and ruling found, without the record of where it came from."""
        return [finding.outcome for finding in self.findings]
