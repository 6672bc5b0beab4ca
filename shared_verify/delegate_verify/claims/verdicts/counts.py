"""Whether as many tests passed as the report says."""

from __future__ import annotations

import re
from collections.abc import Sequence

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.record import Record, is_cut
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.outcome import Outcome
from delegate_verify.runners import ToolRun
from delegate_verify.support.text import counted


def check_count(claim: Claim, record: Record, runs: Sequence[ToolRun]) -> Outcome | None:
    """None when the count is possible. A smaller one may mean the new tests, and a larger one several runs together."""
    latest = list({(run.command, run.directory): run for run in runs if run.result != "not_run"}.values())
    seen = sum((run.passed or 0) + (run.skipped or 0) for run in latest)
    if claim.number is None or claim.number <= seen:
        return None
    said = f"The report says that {counted(claim.number, 'test')} passed"
    ruling = Ruling("claim.test_count", str(claim.number), said, "Give the number that the runner printed.")
    outputs = [record.context.events[run.event].output for run in latest]
    # Subtests, assertions and test files are counted too, and a runner prints those beside its total.
    printed = re.compile(rf"(?<![\d.:]){claim.number}(?![\d.:%])")
    if any(run.passed is None for run in latest) or any(is_cut(text) or printed.search(text) for text in outputs):
        return None
    last = latest[-1]
    shown = f"{quoted(last.command)} passed {seen}" if len(latest) == 1 else f"all the runs together passed {seen}"
    if claim.number <= sum(text.count("\n") for text in outputs if "PASS" in text) or not claim.firm:
        return ruling.unverified(shown, event=last.event)
    return ruling.baseless(shown, is_whole=record.is_whole and not record.timeline.trials, event=last.event)
