"""Rates and sizes over many delegations, in one pass."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Any

from delegate_verify.ledger.entry import Summary

STATUSES = ("success", "partial", "failure")


class Statistics:
    def __init__(self, summaries: Iterable[Summary] = ()) -> None:
        self.statuses: Counter[str] = Counter()
        self.confirmed = 0
        self.linked: list[Summary] = []
        """The retries and reviews, and what they follow. That is seen later, since the newest comes first."""
        self._followed: set[str | None] = set()
        self.by_model: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.by_day: defaultdict[date, Counter[str]] = defaultdict(Counter)
        self._codes: Counter[str] = Counter()
        self._codes_repaired: Counter[str] = Counter()
        self._codes_marked_wrong: Counter[str] = Counter()
        self._sent_back: Counter[str] = Counter()
        self._retried: Counter[str] = Counter()
        self._result_sizes: Counter[int] = Counter()
        self._read_tokens = 0
        self._marked_wrong = 0
        self._missed = 0
        self._judge: Counter[str] = Counter()
        for summary in summaries:
            self.add(summary)

    def add(self, summary: Summary) -> None:
        status = summary.status
        self.statuses[status] += 1
        self.confirmed += summary.confirmed
        if summary.review_of or summary.retry_of or summary.id in self._followed:
            self.linked.append(summary)
            self._followed |= {summary.review_of, summary.retry_of}
        self.by_model[summary.model][status] += 1
        self.by_day[date.fromtimestamp(summary.finished_at)][status] += 1
        codes = sorted({*summary.codes, *summary.earlier_codes})
        self._codes.update(codes)
        self._codes_repaired.update(code for code in codes if code not in summary.codes)
        self._sent_back[status] += summary.repairs > 0
        self._retried[status] += summary.retry_of is not None
        self._result_sizes[summary.result_tokens] += 1
        self._read_tokens += summary.read_tokens
        self._judge.update(
            calls=summary.judge_calls,
            tokens=summary.judge_tokens,
            milliseconds=round(summary.judge_seconds * 1000),
            findings=any(code.startswith("judge.") for code in codes),
        )
        self._missed += summary.marked_wrong and status == "success"
        if summary.marked_wrong and status != "success":
            self._marked_wrong += 1
            self._codes_marked_wrong.update(summary.codes)

    def to_dict(self) -> dict[str, Any]:
        """What `stats --json` prints. A share is from 0 to 1, and null when it is a share of nothing."""
        total = self.statuses.total()
        alarms = total - self.statuses["success"]
        returned = sum(size * count for size, count in self._result_sizes.items())
        models = sorted(self.by_model.items(), key=lambda item: (-item[1].total(), item[0]))
        return {
            "delegations": total,
            "statuses": _shares(self.statuses),
            "confirmed": _share(self.confirmed, total),
            "unconfirmed": _share(self.statuses["success"] - self.confirmed, total),
            "codes": [
                {
                    "code": code,
                    **_share(count, total),
                    "repaired": self._codes_repaired[code],
                    "false_alarms": self._codes_marked_wrong[code],
                }
                for code, count in self._codes.most_common()
            ],
            "models": [{"model": name, "delegations": one.total(), "statuses": _shares(one)} for name, one in models],
            "repairs": _successes(self._sent_back),
            "retries": _successes(self._retried),
            "false_alarms": {**_share(self._marked_wrong, alarms), "of": alarms},
            "misses": {**_share(self._missed, total - alarms), "of": total - alarms},
            "judge": {
                "calls": self._judge["calls"],
                "tokens": self._judge["tokens"],
                "seconds": self._judge["milliseconds"] / 1000,
                "flagged": int(self._judge["findings"]),
            },
            "result_tokens": {"mean": _ratio(returned, total, 1), "p95": _percentile(self._result_sizes, 95)},
            "read_tokens": {
                "mean": _ratio(self._read_tokens, total, 1),
                "per_result_token": _ratio(self._read_tokens, returned, 1),
            },
        }


def _ratio(part: int, whole: int, digits: int = 4) -> float | None:
    return round(part / whole, digits) if whole else None


def _share(count: int, whole: int) -> dict[str, Any]:
    return {"count": count, "share": _ratio(count, whole)}


def _shares(statuses: Counter[str]) -> dict[str, Any]:
    return {status: _share(statuses[status], statuses.total()) for status in STATUSES}


def _successes(statuses: Counter[str]) -> dict[str, Any]:
    return {**_share(statuses["success"], statuses.total()), "of": statuses.total()}


def _percentile(sizes: Counter[int], percent: int) -> int | None:
    """By nearest rank, so that it is a size that was seen."""
    rank = math.ceil(sizes.total() * percent / 100)
    for size in sorted(sizes):
        rank -= sizes[size]
        if rank <= 0:
            return size
    return None
