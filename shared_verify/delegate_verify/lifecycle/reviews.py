"""Review chains: handing a reviewer the work, and recording its verdict against that work."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from delegate_verify.contract.review import WorkUnderReview, findings_in
from delegate_verify.envelope.escalation import RETRY_MARK, retry_brief, risk_of_a_retry
from delegate_verify.envelope.model import Next
from delegate_verify.errors import ContractError, InputError
from delegate_verify.facts.left_behind import Effects
from delegate_verify.facts.outside import outside_calls_among
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.retries import attempts_up_to, events_under
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.text import listed, shorten

_MOST_FILES = 30


def work_under_review(ledger: Ledger, delegation_id: str, tools: Mapping[str, str]) -> WorkUnderReview:
    """Returns what a reviewer is told of a delegation and the attempts before it, or raises `ContractError`."""
    try:
        attempts = attempts_up_to(ledger, delegation_id)
        events = [event for attempt in attempts for event in events_under(ledger, attempt)]
    except InputError as error:
        raise ContractError(f"review_of: {error}") from None
    if not attempts:
        raise ContractError(f"review_of: no finished delegation has the id {shorten(delegation_id, 40)!r}")
    latest, observed = attempts[0], attempts[0].envelope.observed
    kinds = {name: kind for attempt in reversed(attempts) for name, kind in _changes(attempt).items()}
    task = attempts[-1] if latest.goal.startswith(RETRY_MARK) else latest
    return WorkUnderReview(
        delegation_id,
        task.goal,
        latest.summary.status,
        tuple(f"{name}: {line}" for name, line in (observed.lines() if observed else [])),
        tuple(name for name, kind in kinds.items() if kind != "deleted"),
        task.context or "",
        Effects.of(outside_calls_among(events, tools)),
        all(attempt.facts.get("is_complete", True) for attempt in attempts),
    )


def _changes(entry: Entry) -> dict[str, str]:
    """Returns a stored delegation's changed files for its reviewer, each with its kind of change ("" in an old row)."""
    if "changes" not in entry.facts:
        return dict.fromkeys(entry.envelope.result.files_changed[:_MOST_FILES], "")
    return {change["path"]: change["kind"] for change in entry.facts["changes"][:_MOST_FILES]}


def fix_brief(work: WorkUnderReview, review: Entry) -> Next:
    """Returns a whole brief for the child that is to make the changes, unless that could repeat an action."""
    points = "".join(f"\n- {point}" for point in _points(review))
    may_have_acted = bool(work.effects.certain or work.effects.possible)
    if may_have_acted or not work.is_on_record:
        risk = risk_of_a_retry(work.id, work.effects)
        return Next(action="ask_user", message=f"The review asks for changes to {work.id}:{points}\n{risk}")
    done = f"\nAlready there; keep what is right: {listed(work.files)}." if work.files else ""
    task = retry_brief(work.id, work.goal, work.context) + done
    return Next(action="respawn", message=f"{task}\nThe review {review.summary.id} asks for changes:{points}")


def record_the_review(registry: Registry[Any], review: Entry) -> Entry | None:
    """Stores a review's verdict with the work that it is about, and returns that work."""
    try:
        reviewed = registry.ledger.entry(review.summary.review_of or "")
    except LedgerError:
        return None
    if reviewed:
        reviewed = _with_the_verdict(reviewed, review)
        registry.store(reviewed)
    return reviewed


def _with_the_verdict(reviewed: Entry, review: Entry) -> Entry:
    """Returns the reviewed delegation with the review among its findings. A rejection rules out its success."""
    name = review.summary.id
    if review.summary.review_verdict == "approve":
        outcome = Outcome(Verdict.PASSED, "review.approved", name, f"the review {name} approves", evidence="report")
        return reviewed.model_copy(update={"findings": _findings_with(reviewed, outcome)})
    reason = shorten(f"the review {name} asks for changes: {'; '.join(_points(review))}", 700)
    outcome = Outcome(Verdict.UNFINISHED, "review.rejected", name, reason, evidence="report")
    status = "failure" if reviewed.summary.status == "failure" else "partial"
    errors = list(dict.fromkeys([*reviewed.envelope.errors, reason]))
    codes = sorted({*reviewed.summary.codes, outcome.code})
    summary = {"status": status, "confirmed": False, "codes": codes, "error": errors[0]}
    envelope = {"status": status, "errors": errors, "next": review.envelope.next}
    return reviewed.model_copy(
        update={
            "summary": reviewed.summary.model_copy(update=summary),
            "envelope": reviewed.envelope.model_copy(update=envelope),
            "findings": _findings_with(reviewed, outcome),
        }
    )


def _findings_with(entry: Entry, outcome: Outcome) -> list[Finding]:
    """Returns the entry's findings with a review's, in place of any earlier verdict of the same review."""
    others = [finding for finding in entry.findings if finding.outcome.subject != outcome.subject]
    return [*others, Finding(outcome, "contract")]


def _points(review: Entry) -> list[str]:
    """Returns the changes that a review asks for, each as "file:line: text", or else its summary."""
    result = review.envelope.result
    points = []
    for finding in findings_in(result.data):
        parts = [_place(finding), str(finding.get("body", ""))]
        points.append(shorten(": ".join(filter(None, parts)), 500))
    if points:
        return points
    if result.summary.strip():
        return [shorten(result.summary, 1_000)]
    return [f"see {result.full_report or 'the review'}"]


def _place(finding: dict[str, object]) -> str:
    """Returns where a reviewer's finding points, as "file:line"."""
    return ":".join(str(finding[key]) for key in ("file", "line") if finding.get(key))
