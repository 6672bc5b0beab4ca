"""Scores over time, in few enough bars to read."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from delegate_verify.ledger.scorecard import Score

_MOST_BARS = 62
_FEWEST_BARS = 7
_WEEK = 7


class Bar(NamedTuple):
    first_day: date
    counts: Counter[Score]


@dataclass(frozen=True)
class Trend:
    days_per_bar: int
    bars: list[Bar]
    """A bar with no delegation is kept, so that time runs evenly."""

    @property
    def top(self) -> int:
        """The top of the chart's scale. It is even, so that the middle grid line has a whole number."""
        tallest = max(bar.counts.total() for bar in self.bars)
        return tallest + tallest % 2


def trend_of(by_day: Mapping[date, Counter[Score]]) -> Trend:
    """Returns the bars of the HTML report's chart of scores over time: one a day, or one for each week or more."""
    last_day = max(by_day)
    days = (last_day - min(by_day)).days + 1
    days_per_bar = 1 if days <= _MOST_BARS else _WEEK * math.ceil(days / (_WEEK * _MOST_BARS))
    bar_count = max(math.ceil(days / days_per_bar), _FEWEST_BARS)
    first_day = last_day - timedelta(days=days_per_bar * bar_count - 1)
    bars = [Bar(first_day + timedelta(days=days_per_bar * index), Counter()) for index in range(bar_count)]
    for day, counts in by_day.items():
        bars[(day - first_day).days // days_per_bar].counts.update(counts)
    return Trend(days_per_bar, bars)
