"""Checks that a reviewer has opened the files that it approves, and those that its findings are about."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.checks.context import Context
from delegate_verify.contract.review import findings_in, verdict_in
from delegate_verify.facts.opened import was_opened
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import listed


def check_review(context: Context) -> Iterator[Outcome]:
    """Yields a finding if a reviewer approves or cites files that it never opened, and a warning if that is unclear."""
    work, payload = context.contract.task.under_review, context.report.payload
    if not work and not context.contract.has_a_review_profile:
        return
    approves = verdict_in(payload) == "approve"
    approved_files = work.files if work and approves else ()
    unopened, doubtful = [], []
    for name in dict.fromkeys([*approved_files, *_cited_files(payload)]):
        opened = was_opened(name, context.facts)
        if opened:
            continue
        # The parent may have pasted a file that it names into the reviewer's context.
        if opened is None or name in context.background:
            doubtful.append(name)
        else:
            unopened.append(name)
    if names := listed(unopened):
        reason = f"The review {'approves' if approves else 'cites'} {names}, which the reviewer never opened"
        fix = f"Read {names}, then give your review again."
        yield Outcome(Verdict.UNFINISHED, "review.unopened", names, reason, fix, "recorded")
    if doubtful:
        reason = f"Nothing shows that the reviewer opened {listed(doubtful)}"
        yield Outcome(Verdict.WARNING, "review.unopened", "", reason, evidence="recorded")


def _cited_files(payload: object) -> list[str]:
    """Returns the files that a reviewer cites by line, and so must have opened. With no line, one may be missing."""
    with_a_line = [finding for finding in findings_in(payload) if finding.get("line")]
    return [finding["file"] for finding in with_a_line if isinstance(finding.get("file"), str)]
