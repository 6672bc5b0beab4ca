"""Rates and sizes over many delegations, in one pass."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from delegate_verify.ledger.entry import Summary
from delegate_verify.ledger.scorecard import Score, Scorecard, is_false_alarm, score_of

_STATUSES = ("success", "partial", "failure")


@dataclass
class CodeTally:
    """The runs that one kind of finding flagged."""

    code: str
    runs: int = 0
    repaired: int = 0
    false_alarms: int = 0
    example: str = ""
    """The reason given in the newest run that only this kind of finding flagged."""


class Statistics:
    """Running totals over the ledger's summaries, which are added newest first."""

    def __init__(self, summaries: Iterable[Summary] = ()) -> None:
        self.overall = Scorecard()
        self.by_day: defaultdict[date, Counter[Score]] = defaultdict(Counter)
        self.sent_back: Counter[str] = Counter()
        """How the runs that were sent back for a repair ended, by `Summary.standing`."""
        self.retried: Counter[str] = Counter()
        """How the retries of an earlier delegation ended, by `Summary.standing`."""
        self._standings: Counter[str] = Counter()
        self._standings_by_model: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._scorecards: dict[tuple[str, bool], Scorecard] = {}
        self._codes: dict[str, CodeTally] = {}
        self._result_sizes: Counter[int] = Counter()
        self._read_tokens = 0
        self._false_alarms = 0
        self._misses = 0
        self._judge_seconds = 0.0
        self._flagged_by_the_judge = 0
        for summary in summaries:
            self.add(summary)

    def add(self, summary: Summary) -> None:
        """Counts one delegation in every total."""
        self._add_score(summary)
        self._add_findings(summary)
        standing = summary.standing
        self._standings[standing] += 1
        self._standings_by_model[summary.model][standing] += 1
        if summary.repairs:
            self.sent_back[standing] += 1
        if summary.retry_of:
            self.retried[standing] += 1
        if is_false_alarm(summary):
            self._false_alarms += 1
        elif summary.marked_wrong:
            self._misses += 1
        self._result_sizes[summary.result_tokens] += 1
        self._read_tokens += summary.read_tokens
        self._judge_seconds += summary.judge_seconds

    def _add_score(self, summary: Summary) -> None:
        """Counts the run's score overall, for its model and for its day."""
        score = score_of(summary)
        key = (summary.model, summary.kind != "delegation")
        if key not in self._scorecards:
            self._scorecards[key] = Scorecard(*key)
        self._scorecards[key].add(summary, score)
        self.overall.add(summary, score)
        self.by_day[date.fromtimestamp(summary.finished_at)][score] += 1

    def _add_findings(self, summary: Summary) -> None:
        """Counts each kind of finding that flagged the run at any time, also if it was repaired."""
        codes = sorted({*summary.codes, *summary.earlier_codes, *summary.earlier_shortfalls})
        for code in codes:
            tally = self._codes.setdefault(code, CodeTally(code))
            tally.runs += 1
            if code not in summary.codes:
                tally.repaired += 1
            elif is_false_alarm(summary):
                tally.false_alarms += 1
            elif summary.codes == [code] and not tally.example:
                tally.example = summary.error
        if any(code.startswith("judge.") for code in codes):
            self._flagged_by_the_judge += 1

    def scorecards(self) -> list[Scorecard]:
        """Returns each model's scorecard, the most trustworthy first. Unnamed models and top-level runs come last.

        Models are ranked by the low end of their first-try interval, so that a few lucky runs do not win.
        """
        return sorted(
            self._scorecards.values(),
            key=lambda card: (card.is_top_level, not card.model, -card.interval(Score.FIRST_TRY).low, card.model),
        )

    def commonest_codes(self) -> list[CodeTally]:
        """Returns the tally of every finding code, the one that flagged the most runs first."""
        return sorted(self._codes.values(), key=lambda tally: -tally.runs)

    def to_dict(self) -> dict[str, Any]:
        """Returns what `stats --json` prints. A share is from 0 to 1, and null when it is a share of nothing."""
        total = self._standings.total()
        successes = _count_with_status(self._standings, "success")
        returned_tokens = sum(size * count for size, count in self._result_sizes.items())
        return {
            "delegations": total,
            "scorecard": self.overall.to_dict(),
            "scorecards": [
                {"model": card.model, "top_level": card.is_top_level, **card.to_dict()} for card in self.scorecards()
            ],
            "statuses": _shares_by_status(self._standings),
            "confirmed": _share(self._standings["confirmed"], total),
            "unconfirmed": _share(self._standings["unconfirmed"], total),
            "codes": [_code_figures(tally, total) for tally in self.commonest_codes()],
            "models": self._statuses_by_model(),
            "repairs": _success_figures(self.sent_back),
            "retries": _success_figures(self.retried),
            "false_alarms": {**_share(self._false_alarms, total - successes), "of": total - successes},
            "misses": {**_share(self._misses, successes), "of": successes},
            "judge": {
                "calls": self.overall.judge.calls,
                "tokens": self.overall.judge.tokens,
                "seconds": round(self._judge_seconds, 3),
                "flagged": self._flagged_by_the_judge,
            },
            "result_tokens": {
                "mean": _ratio(returned_tokens, total, digits=1),
                "p95": _percentile(self._result_sizes, 95),
            },
            "read_tokens": {
                "mean": _ratio(self._read_tokens, total, digits=1),
                "per_result_token": _ratio(self._read_tokens, returned_tokens, digits=1),
            },
        }

    def _statuses_by_model(self) -> list[dict[str, Any]]:
        """Returns each model's shares of the three statuses, the most used model first."""
        models: list[dict[str, Any]] = [
            {"model": model, "delegations": standings.total(), "statuses": _shares_by_status(standings)}
            for model, standings in self._standings_by_model.items()
        ]
        return sorted(models, key=lambda figures: (-figures["delegations"], figures["model"]))


def _ratio(part: int, whole: int, digits: int = 4) -> float | None:
    return round(part / whole, digits) if whole else None


def _share(count: int, whole: int) -> dict[str, Any]:
    """Returns a count with its share of `whole`, in the form that `stats --json` prints."""
    return {"count": count, "share": _ratio(count, whole)}


def _count_with_status(standings: Counter[str], status: str) -> int:
    """Returns how many runs have a status. A success has the standing "confirmed" or "unconfirmed"."""
    if status == "success":
        return standings["confirmed"] + standings["unconfirmed"]
    return standings[status]


def _shares_by_status(standings: Counter[str]) -> dict[str, Any]:
    """Returns the count and the share of successes, partial results and failures, for `stats --json`."""
    return {status: _share(_count_with_status(standings, status), standings.total()) for status in _STATUSES}


def _success_figures(standings: Counter[str]) -> dict[str, Any]:
    """Returns how many of these runs succeeded, and how many of the successes were confirmed."""
    successes, total = _count_with_status(standings, "success"), standings.total()
    return {**_share(successes, total), "of": total, "confirmed": standings["confirmed"]}


def _code_figures(tally: CodeTally, total: int) -> dict[str, Any]:
    """Returns how often one kind of finding flagged a run, among `total` runs."""
    return {
        "code": tally.code,
        **_share(tally.runs, total),
        "repaired": tally.repaired,
        "false_alarms": tally.false_alarms,
    }


def _percentile(sizes: Counter[int], percent: int) -> int | None:
    """Returns a percentile of the counted sizes by nearest rank, so that it is a size that was seen."""
    rank = math.ceil(sizes.total() * percent / 100)
    seen = 0
    for size in sorted(sizes):
        seen += sizes[size]
        if seen >= rank:
            return size
    return None
