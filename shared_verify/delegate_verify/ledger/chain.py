"""The attempts and reviews that belong to one piece of work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from delegate_verify.ledger.entry import Summary


def chains(summaries: Iterable[Summary]) -> dict[str, list[Summary]]:
    """Returns, for each delegation that is in a chain, the whole chain in the order in which it happened."""
    firsts: dict[str, str] = {}
    members: defaultdict[str, list[Summary]] = defaultdict(list)
    for summary in sorted(summaries, key=lambda one: one.started_at):
        earlier = summary.review_of or summary.retry_of or summary.id
        firsts[summary.id] = firsts.get(earlier, earlier)
        members[firsts[summary.id]].append(summary)
    return {name: members[first] for name, first in firsts.items() if len(members[first]) > 1}


def part_played(summary: Summary) -> str:
    """Says what a delegation did in its chain."""
    if summary.review_of:
        verdict = {"approve": "approves", "changes": "asks for changes to"}.get(summary.review_verdict, "reviews")
        return f"{verdict} {summary.review_of}"
    return f"redoes {summary.retry_of}" if summary.retry_of else "does the work"
