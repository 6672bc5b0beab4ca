"""A reviewer has opened what it approves, and the files that its findings are about."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.checks.context import Context
from delegate_verify.contract.profiles import REVIEWS
from delegate_verify.contract.review import findings_in, verdict_in
from delegate_verify.facts.opened import was_opened
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import listed


def check_review(context: Context) -> Iterator[Outcome]:
    work, payload = context.terms.task.under_review, context.report.payload
    if not work and context.contract.contract.profile not in REVIEWS:
        return
    approves = verdict_in(payload) == "approve"
    # A finding with no line may be about a file that should exist and does not.
    cited = [one["file"] for one in findings_in(payload) if isinstance(one.get("file"), str) and one.get("line")]
    due = dict.fromkeys([*(work.files if work and approves else ()), *cited])
    opened = {name: was_opened(name, context.facts) for name in due if name not in context.background}
    opened |= {name: was_opened(name, context.facts) or None for name in due if name not in opened}
    if unopened := listed(name for name, was in opened.items() if was is False):
        reason = f"The review {'approves' if approves else 'cites'} {unopened}, which the child never opened"
        fix = f"Read {unopened}, then give your review again."
        yield Outcome(Verdict.UNFINISHED, "review.unopened", unopened, reason, fix, "recorded")
    if doubtful := [name for name, was in opened.items() if was is None]:
        reason = f"the record does not show that the reviewer opened {listed(doubtful)}"
        yield Outcome(Verdict.WARNING, "review.unopened", "", reason, evidence="recorded")
