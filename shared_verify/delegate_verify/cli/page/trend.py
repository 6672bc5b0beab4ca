"""Verdicts over time, in few enough bars to read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

_MOST_BARS = 62
_FEWEST_BARS = 7


@dataclass(frozen=True)
class Trend:
    days_per_bar: int
    bars: list[tuple[date, Counter[str]]]
    """Each with its first day. A bar with no delegation is kept, so that time runs evenly."""

    @property
    def top(self) -> int:
        """Even, so that the middle grid line has a whole number."""
        tallest = max(counts.total() for _, counts in self.bars)
        return tallest + tallest % 2


def trend_of(by_day: Mapping[date, Counter[str]]) -> Trend:
    last = max(by_day)
    days = (last - min(by_day)).days + 1
    step = 1 if days <= _MOST_BARS else 7 * -(-days // (7 * _MOST_BARS))
    bars: list[Counter[str]] = [Counter() for _ in range(max(-(-days // step), _FEWEST_BARS))]
    first = last - timedelta(step * len(bars) - 1)
    for day, counts in by_day.items():
        bars[(day - first).days // step].update(counts)
    return Trend(step, [(first + timedelta(step * index), counts) for index, counts in enumerate(bars)])
