"""Chains: a piece of work together with its retries and reviews."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from delegate_verify.ledger.entry import Summary

_REVIEW_VERBS = {"approve": "approves", "changes": "asks for changes to"}


def chains(summaries: Iterable[Summary]) -> dict[str, list[Summary]]:
    """Returns, for the id of each delegation that is in a chain, the whole chain in the order in which it happened."""
    first_id_of: dict[str, str] = {}
    members: defaultdict[str, list[Summary]] = defaultdict(list)
    for summary in sorted(summaries, key=lambda summary: summary.started_at):
        earlier_id = _follows(summary) or summary.id
        first_id = first_id_of.get(earlier_id, earlier_id)
        first_id_of[summary.id] = first_id
        members[first_id].append(summary)
    return {member_id: members[first_id] for member_id, first_id in first_id_of.items() if len(members[first_id]) > 1}


class ChainMembers:
    """Picks out the summaries that `chains` needs, so that a large ledger is not held in memory."""

    def __init__(self) -> None:
        self.summaries: list[Summary] = []
        self._followed_ids: set[str] = set()

    def offer(self, summary: Summary) -> None:
        """Keeps a retry, a review, or a delegation that one of those follows. Offer the newest first."""
        if earlier_id := _follows(summary):
            self._followed_ids.add(earlier_id)
            self.summaries.append(summary)
        elif summary.id in self._followed_ids:
            self.summaries.append(summary)


def _follows(summary: Summary) -> str | None:
    """Returns the id of the delegation that this one reviews or retries."""
    return summary.review_of or summary.retry_of


def part_played(summary: Summary) -> str:
    """Returns what a delegation did in its chain, such as "redoes dv_7k2m"."""
    if summary.review_of:
        return f"{_REVIEW_VERBS.get(summary.review_verdict, 'reviews')} {summary.review_of}"
    if summary.retry_of:
        return f"redoes {summary.retry_of}"
    return "does the work"
