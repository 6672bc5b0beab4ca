"""Stores a delegation's verdict, and passes it on to the parent's conversation and the user's."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.envelope.model import Result
from delegate_verify.facts.model import Facts
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.models import Model
from delegate_verify.ledger.entry import Entry
from delegate_verify.lifecycle.inbox import Shortfall
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.notices import harm_lines, shortfall_line, success_line
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.lifecycle.reviews import record_the_review


@dataclass
class Publisher:
    """Publishes the verdicts of one delegation, and keeps what its row in the ledger needs until then."""

    id: str
    kind: RunKind
    enforced: bool
    lineage: Lineage[Any]
    registry: Registry[Any]
    model: str = ""
    line: str = ""
    """The user's line for the last verdict, if that was no success."""
    _tokens: int | None = None
    _cost: float | None = 0.0
    _started_at: float = field(default_factory=time.time)
    _host_ids: list[str] = field(default_factory=list)
    _is_stored: bool = False

    def link(self, keys: Iterable[str]) -> None:
        """Makes the verdict findable by a host's own ids: at once if it is stored, and otherwise when it is."""
        fresh = list(keys)
        self._host_ids = list(dict.fromkeys([*self._host_ids, *fresh]))
        if self._is_stored:
            self.registry.link(self.id, fresh)

    def add_usage(self, tokens: int, cost: float | None) -> None:
        """Adds to what the child has used. One request with no price leaves the whole cost unknown."""
        self._tokens = (self._tokens or 0) + tokens
        if cost is None or self._cost is None:
            self._cost = None
        else:
            self._cost += cost

    def summary_fields(self, repairs: int, judges: Sequence[Judge]) -> dict[str, Any]:
        """Returns the fields of the ledger's summary that an examination does not hold."""
        lineage = self.lineage
        return {
            "started_at": self._started_at,
            "finished_at": time.time(),
            "host": self.registry.host,
            "conversation": lineage.user.id,
            "parent_id": lineage.outer.id if lineage.outer else None,
            "retry_of": lineage.retry_of,
            "model": self.model,
            "child_tokens": self._tokens,
            "child_cost": None if self._tokens is None else self._cost,
            "enforced": self.enforced,
            "kind": self.kind,
            "repairs": repairs,
            "judge_calls": sum(judge.calls for judge in judges),
            "judge_tokens": sum(judge.tokens for judge in judges),
            "judge_seconds": round(sum(judge.seconds for judge in judges), 3),
        }

    def tell(self, entry: Entry, facts: Facts | None, goal: str, settings: Settings, model: Model | None) -> None:
        """Queues what the parent and the user are to hear of a verdict. `model` is the parent's."""
        is_a_success = entry.envelope.status == "success"
        if self.enforced:
            self.line = "" if is_a_success else shortfall_line(entry)
            self._queue_for_the_user(entry, facts if is_a_success else None, settings)
        if self.enforced and self.kind == "delegation":
            # This verdict now stands for the task, in place of any earlier one.
            self.lineage.parent.inbox.drop_shortfall(self.lineage.retry_of or "")
            if is_a_success:
                self.lineage.parent.inbox.drop_shortfall(self.id)
            else:
                self._queue_shortfall(entry, goal, self.line, model)
        if entry.summary.review_verdict and is_a_success:
            self._pass_on_the_review(entry, model)

    def store(self, entry: Entry, settings: Settings, *, trace_root_id: str) -> None:
        """Saves a verdict in the ledger, and sends it to any OpenTelemetry collector in `trace_root_id`'s trace."""
        self._is_stored = True
        if settings.otlp_endpoint:
            # The exporter is an optional dependency.
            from delegate_verify.ledger.export import export

            export(entry, settings.otlp_endpoint, trace_root_id)
        self.registry.store(entry, self._host_ids, settings.retention_days)

    def _queue_for_the_user(self, entry: Entry, facts_of_a_success: Facts | None, settings: Settings) -> None:
        """Queues the lines about harm and any receipt, which reach the user however deep the delegation is nested."""
        inbox = self.lineage.user.inbox
        for key, line in harm_lines(entry).items():
            inbox.add_warning(key, line)
        receipt = ""
        # The user watches a goal, a card or a turn, and its gate has lines of its own.
        if facts_of_a_success and self.kind in ("delegation", "cron"):
            is_always_wanted = settings.notices == "all" and self.kind == "delegation"
            receipt = success_line(entry, facts_of_a_success, is_always_wanted=is_always_wanted)
        inbox.set_receipt(entry.summary.id, receipt)

    def _queue_shortfall(self, entry: Entry, goal: str, line: str, model: Model | None) -> None:
        """Puts a verdict that was no success in the parent's inbox, to remind the parent and to tell the user."""
        envelope = entry.envelope.model_copy(update={"result": Result()})
        shortfall = Shortfall(envelope, entry.summary.goal, hash(goal), line, model)
        self.lineage.parent.inbox.add_shortfall(shortfall)

    def _pass_on_the_review(self, review: Entry, model: Model | None) -> None:
        """Stores a reviewer's verdict with the work that it is about. A rejection makes that work a shortfall."""
        reviewed = record_the_review(self.registry, review)
        if reviewed is None or review.summary.review_verdict != "changes":
            return
        if author := self.registry.named(reviewed.summary.id):
            author.note_rejection(reviewed.findings[-1].outcome)
        if self.enforced:
            self.lineage.user.inbox.set_receipt(reviewed.summary.id, "")
            self._queue_shortfall(reviewed, reviewed.goal, shortfall_line(reviewed), model)
