"""Storing a delegation's verdict, and passing it on to those whom it concerns."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.envelope.escalation import harms_among
from delegate_verify.judge.consult import Judge
from delegate_verify.ledger.entry import Entry
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.lifecycle.reviews import record_the_review
from delegate_verify.support.text import shorten, visible


@dataclass
class Publisher:
    id: str
    kind: RunKind
    enforced: bool
    lineage: Lineage[Any]
    registry: Registry[Any]
    model: str = ""
    tokens: int | None = None
    cost: float | None = None
    _started_at: float = field(default_factory=time.time)
    _keys: list[str] = field(default_factory=list)
    _has_published: bool = False

    def link(self, keys: Iterable[str]) -> None:
        fresh = list(keys)
        self._keys = list(dict.fromkeys([*self._keys, *fresh]))
        if self._has_published:
            self.registry.link(self.id, fresh)

    def add_usage(self, tokens: int, cost: float | None) -> None:
        """Adds to what the child has used. One request with no price leaves the whole cost unknown."""
        is_first = self.tokens is None
        self.tokens = (self.tokens or 0) + tokens
        if is_first:
            self.cost = cost
        elif self.cost is not None and cost is not None:
            self.cost += cost
        else:
            self.cost = None

    def summary_fields(self, repairs: int, judges: Sequence[Judge]) -> dict[str, Any]:
        """Returns the fields of the ledger's summary that an examination does not hold."""
        lineage = self.lineage
        return {
            "started_at": self._started_at,
            "finished_at": time.time(),
            "host": self.registry.host,
            "conversation": lineage.user.id,
            "parent_id": lineage.served.id if lineage.served else None,
            "retry_of": lineage.retry_of,
            "model": self.model,
            "child_tokens": self.tokens,
            "child_cost": self.cost,
            "enforced": self.enforced,
            "kind": self.kind,
            "repairs": repairs,
            "judge_calls": sum(judge.calls for judge in judges),
            "judge_tokens": sum(judge.tokens for judge in judges),
            "judge_seconds": round(sum(judge.seconds for judge in judges), 3),
        }

    def publish(self, entry: Entry, goal: str, settings: Settings, outermost_id: str) -> None:
        self._has_published = True
        if self.enforced and self.kind == "delegation":
            self.lineage.parent.note(entry.envelope, goal, self.lineage.retry_of)
        if self.enforced:
            self._tell_the_user_of_harm(entry)
        if entry.summary.review_verdict and entry.envelope.status == "success":
            self._pass_on_the_review(entry)
        if settings.otlp_endpoint:
            from delegate_verify.ledger.export import export

            export(entry, settings.otlp_endpoint, outermost_id)
        self.registry.store(entry, self._keys, settings.retention_days)

    def _tell_the_user_of_harm(self, entry: Entry) -> None:
        """A success has no line of its own, and that of a failure may be about something else."""
        for harm in harms_among(finding.outcome for finding in entry.findings):
            self.lineage.user.note_harm(f"delegate-verify: {visible(shorten(harm.reason, 300))} [{self.id}]")

    def _pass_on_the_review(self, review: Entry) -> None:
        reviewed = record_the_review(self.registry, review)
        if reviewed is None or review.summary.review_verdict != "changes":
            return
        if author := self.registry.named(reviewed.summary.id):
            author.note_rejection(reviewed.findings[-1].outcome)
        if self.enforced:
            self.lineage.parent.note(reviewed.envelope, reviewed.goal, None)
