"""How far a model can be trusted: each run gets exactly one score, and a scorecard adds them up.

Where a run could be read in two ways, it gets the less flattering score.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from delegate_verify.codes import Policy, has_policy
from delegate_verify.ledger.entry import Summary

_Z_FOR_95_PERCENT = 1.96
_SET_UP_FAULTS = frozenset({"fault", "settings", "contract.invalid", "project_file", "workspace"})
"""Findings about delegate-verify or its configuration. They rule out success, but are not the model's doing."""


class Score(StrEnum):
    FIRST_TRY = "first_try"
    """Confirmed, with no help."""
    REPAIRED = "repaired"
    """A success, confirmed or not, that needed a send-back, a steer or a retry."""
    FELL_SHORT = "fell_short"
    UNCONFIRMED = "unconfirmed"
    """No fault was found, and nothing shows that the task was done."""
    NOT_SCORED = "not_scored"
    """The run says nothing about the model, so it is left out of the shares."""


SCORED = (Score.FIRST_TRY, Score.REPAIRED, Score.FELL_SHORT, Score.UNCONFIRMED)


class Excuse(StrEnum):
    """Why a run did not succeed, if that is not the model's doing."""

    STOPPED = "stopped"
    PROVIDER_ERROR = "provider_error"
    WORK_LOST = "work_lost"
    NOT_CHECKED = "not_checked"


def score_of(summary: Summary) -> Score:
    """Returns the one score that a run earns for its model."""
    if summary.marked_wrong:
        # The user's word can overturn a verdict, but only evidence confirms a result.
        return Score.FELL_SHORT if summary.status == "success" else Score.UNCONFIRMED
    if summary.status != "success":
        return Score.NOT_SCORED if excuse_for(summary) else Score.FELL_SHORT
    if _needed_help(summary):
        return Score.REPAIRED
    return Score.FIRST_TRY if summary.confirmed else Score.UNCONFIRMED


def _needed_help(summary: Summary) -> bool:
    """True if the run was sent back for a repair, steered, retried, or judged again after falling short.

    Being sent back only to take a look is not help, and `repairs` does not count it.
    """
    was_corrected = summary.repairs > 0 or summary.steers > 0
    follows_a_shortfall = summary.retry_of is not None or bool(summary.earlier_shortfalls)
    return was_corrected or follows_a_shortfall


def excuse_for(summary: Summary) -> Excuse | None:
    """Returns why a run that did not succeed says nothing about its model, or None if the model is to blame."""
    if summary.repairs or shortfalls_of(summary):
        return None
    if interruption := _interruption_of(summary):
        return interruption
    return Excuse.NOT_CHECKED if summary.codes else None


def _interruption_of(summary: Summary) -> Excuse | None:
    """Returns what kept the subagent from finishing, if it came from outside. A timeout is the model's own."""
    if summary.ending == "interrupted":
        return Excuse.STOPPED
    if summary.ending == "error":
        return Excuse.PROVIDER_ERROR
    return Excuse.WORK_LOST if "work.lost" in summary.codes else None


def shortfalls_of(summary: Summary) -> set[str]:
    """Returns the codes of the findings that count against the model, those that it later repaired included."""
    codes = set(summary.codes)
    if _interruption_of(summary):
        # A subagent that was cut off is not blamed for missing work. A false claim or a breach still counts.
        codes = {code for code in codes if not _is_about_missing_work(code)}
    if summary.repairs:
        codes.update(summary.earlier_codes)
    codes.update(summary.earlier_shortfalls)
    return codes - _SET_UP_FAULTS


def _is_about_missing_work(code: str) -> bool:
    """True if a finding with this code says that work is missing, and not that something false or harmful was done."""
    return code in ("judge.unmet", "work.lost") or has_policy(code, Policy.LEFT_UNDONE)


def is_false_alarm(summary: Summary) -> bool:
    """True if the run was flagged, and the user marked that verdict as wrong."""
    return summary.marked_wrong and summary.status != "success"


class Interval(NamedTuple):
    low: float
    high: float


def wilson_interval(count: int, total: int) -> Interval:
    """Returns the 95% Wilson score interval for a rate that was seen `count` times in `total` runs."""
    if total == 0:
        return Interval(0.0, 1.0)
    z = _Z_FOR_95_PERCENT
    centre = (count + z**2 / 2) / (total + z**2)
    margin = z * math.sqrt(count * (total - count) / total + z**2 / 4) / (total + z**2)
    return Interval(round(max(centre - margin, 0.0), 4), round(min(centre + margin, 1.0), 4))


@dataclass
class Spending:
    """Tokens or US dollars, added up over the runs for which the host gave a figure."""

    total: float = 0
    runs: int = 0
    confirmed: int = 0
    """How many of those runs ended in a confirmed result."""

    def add(self, amount: float | None, *, is_confirmed: bool) -> None:
        """Counts what one run spent. A run with no figure is left out, and not taken to be free."""
        if amount is None:
            return
        self.total += amount
        self.runs += 1
        self.confirmed += is_confirmed

    @property
    def per_confirmed(self) -> float | None:
        """All the spending, that of failed runs too, for each confirmed result. None if there is no such result."""
        return self.total / self.confirmed if self.confirmed else None

    def to_dict(self) -> dict[str, Any]:
        """Returns the figures for `stats --json`, with null for an amount that is not known."""
        per_confirmed = self.per_confirmed
        return {
            "runs": self.runs,
            "confirmed": self.confirmed,
            "total": round(self.total, 6) if self.runs else None,
            "per_confirmed": None if per_confirmed is None else round(per_confirmed, 6),
        }


@dataclass
class JudgeTally:
    """What the judge used, and what it added to the checks that need no model."""

    calls: int = 0
    tokens: int = 0
    found_alone: int = 0
    """The runs in which only the judge found a shortfall."""
    found_alone_and_repaired: int = 0
    confirmed_alone: int = 0
    """The results that would be unconfirmed without the judge."""
    confirmed_by_unknown: int = 0
    """The confirmed results in older rows, which do not say whether the judge was needed."""

    def add(self, summary: Summary, score: Score) -> None:
        """Counts the judge's part in one run. It gets no credit for a verdict that the user marked as wrong."""
        self.calls += summary.judge_calls
        self.tokens += summary.judge_tokens
        if summary.marked_wrong:
            return
        finders = {code.partition(".")[0] for code in shortfalls_of(summary)}
        if finders == {"judge"}:
            self.found_alone += 1
            self.found_alone_and_repaired += score is Score.REPAIRED
        if summary.confirmed_by_judge_alone:
            self.confirmed_alone += 1
        elif summary.confirmed_by_judge_alone is None and summary.judge_calls:
            self.confirmed_by_unknown += summary.confirmed


@dataclass
class Scorecard:
    """The scores and the spending of one model's runs, or of all runs together."""

    model: str = ""
    is_top_level: bool = False
    """True for goals, cards, cron runs and turns. They include their subagents' work, so they are scored apart."""
    scores: Counter[Score] = field(default_factory=Counter)
    excuses: Counter[Excuse] = field(default_factory=Counter)
    repaired_and_confirmed: int = 0
    tokens: Spending = field(default_factory=Spending)
    cost: Spending = field(default_factory=Spending)
    judge: JudgeTally = field(default_factory=JudgeTally)

    def add(self, summary: Summary, score: Score) -> None:
        """Counts one run with its score. What a run spent counts even if the run is not scored."""
        self.scores[score] += 1
        excuse = excuse_for(summary) if score is Score.NOT_SCORED else None
        if excuse:
            self.excuses[excuse] += 1
        if score is Score.REPAIRED:
            self.repaired_and_confirmed += summary.confirmed
        is_confirmed = summary.confirmed and not summary.marked_wrong
        self.tokens.add(summary.child_tokens, is_confirmed=is_confirmed)
        self.cost.add(summary.child_cost, is_confirmed=is_confirmed)
        self.judge.add(summary, score)

    @property
    def runs(self) -> int:
        """The number of all runs counted, scored or not."""
        return self.scores.total()

    @property
    def scored(self) -> int:
        """The number of runs that say something about the model. Every share is a share of these."""
        return self.runs - self.scores[Score.NOT_SCORED]

    def share(self, score: Score) -> float | None:
        """Returns the share of the scored runs that got this score, or None if no run was scored."""
        return round(self.scores[score] / self.scored, 4) if self.scored else None

    def interval(self, score: Score) -> Interval:
        """Returns the 95% interval of the share of runs that get this score."""
        return wilson_interval(self.scores[score], self.scored)

    def to_dict(self) -> dict[str, Any]:
        """Returns the scorecard as `stats --json` prints it."""
        figures: dict[str, Any] = {"runs": self.runs, "scored": self.scored}
        for score in SCORED:
            interval = list(self.interval(score)) if self.scored else None
            figures[score.value] = {"count": self.scores[score], "share": self.share(score), "interval": interval}
        figures["repaired"]["confirmed"] = self.repaired_and_confirmed
        return figures | {
            "not_scored": {excuse.value: self.excuses[excuse] for excuse in Excuse},
            "tokens": self.tokens.to_dict(),
            "cost": self.cost.to_dict(),
            "judge": dict(vars(self.judge)),
        }
