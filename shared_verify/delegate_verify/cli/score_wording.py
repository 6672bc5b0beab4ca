"""Words for scorecards and statistics, which `stats` and the HTML report share."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import Any, NamedTuple

from delegate_verify.cli.wording import duration, percent
from delegate_verify.ledger.entry import Summary
from delegate_verify.ledger.lookup import remarks
from delegate_verify.ledger.scorecard import Excuse, Interval, JudgeTally, Score, Scorecard, Spending
from delegate_verify.ledger.statistics import CodeTally, Statistics
from delegate_verify.support.text import counted, shorten

SCORE_NAMES = {
    Score.FIRST_TRY: "confirmed at the first try",
    Score.REPAIRED: "repaired",
    Score.FELL_SHORT: "fell short",
    Score.UNCONFIRMED: "unconfirmed",
    Score.NOT_SCORED: "not scored",
}
DEFINITIONS = {
    "confirmed": "Every requirement was seen to be met.",
    "repaired": "It passed only after it was sent back to fix something, steered or retried.",
    "fell short": "Its verdict is partial or failure, or you marked its success as wrong.",
    "unconfirmed": "No fault was found, or you marked the alarm as false, but nothing shows that the task was done.",
    "95% interval": "Where the model's true rate probably lies. Few runs give a wide interval.",
    "tokens, cost": "All that a model's runs spent, failed ones too, divided by its confirmed results.",
}
_EXCUSES = {
    Excuse.STOPPED: "stopped before the end",
    Excuse.PROVIDER_ERROR: "ended by a host or provider error",
    Excuse.WORK_LOST: "wiped by another subagent",
    Excuse.NOT_CHECKED: "that delegate-verify could not check",
}


def period(days: Collection[date]) -> str:
    """Returns the span of these days, such as "from 2026-03-01 to 2026-03-09"."""
    first, last = min(days), max(days)
    return f"on {first}" if first == last else f"from {first} to {last}"


def model_name(card: Scorecard) -> str:
    """Returns the title of a model's scorecard, which says if the runs are the top-level agent's own."""
    name = shorten(card.model, 100) or "unknown model"
    return f"{name} (top-level runs)" if card.is_top_level else name


def interval(bounds: Interval) -> str:
    """Returns an interval such as "42-60%". It is rounded outwards, so that it never looks narrower than it is."""
    # The inner rounding keeps 0.29 * 100, which is 28.999..., from being floored to 28.
    low, high = math.floor(round(bounds.low * 100, 2)), math.ceil(round(bounds.high * 100, 2))
    return f"{low}-{high}%"


def not_scored(card: Scorecard) -> str:
    """Returns a sentence on how many runs were left out of the shares, and why. Empty if none was."""
    reasons = [f"{count:,} {_EXCUSES[excuse]}" for excuse, count in card.excuses.most_common()]
    return f"Not scored: {', '.join(reasons)}." if reasons else ""


class Spent(NamedTuple):
    """What each confirmed result took, and on how many runs that figure rests."""

    amount: str
    basis: str


def tokens_spent(card: Scorecard) -> Spent:
    """Returns a model's tokens per confirmed result, in words, with the number of runs behind that figure."""
    return _spent(card.tokens, card.runs, lambda tokens: f"{tokens:,.0f}")


def money_spent(card: Scorecard) -> Spent:
    """Returns a model's dollars per confirmed result, in words, with the number of runs behind that figure."""
    return _spent(card.cost, card.runs, _dollars)


def _spent(spending: Spending, all_runs: int, write_amount: Callable[[float], str]) -> Spent:
    """Returns a model's spending for each confirmed result. An amount that is not known is never shown as 0."""
    if not spending.runs:
        return Spent("not known", "the host did not say")
    basis = f"from {spending.runs:,} of {counted(all_runs, 'run')}"
    if spending.per_confirmed is None:
        return Spent("none confirmed", f"{write_amount(spending.total)} spent, {basis}")
    return Spent(write_amount(spending.per_confirmed), basis)


def spent_by(summary: Summary) -> str:
    """Returns the tokens and the cost of one run, as far as the host told them. Empty if it told neither."""
    parts = []
    if summary.child_tokens is not None:
        parts.append(f"{summary.child_tokens:,} tokens")
    if summary.child_cost is not None:
        parts.append(_dollars(summary.child_cost))
    return ", ".join(parts)


def remarks_on(summary: Summary) -> list[str]:
    """Returns the short phrases shown beside a verdict, such as "sent back once" or "steered by the parent"."""
    found = remarks(summary)
    if summary.steers:
        found.append("steered by the parent")
    elif summary.earlier_shortfalls:
        found.append("fell short in an earlier verdict")
    return found


def _dollars(amount: float) -> str:
    """Returns a price with enough digits that a cheap model does not look free."""
    if amount == 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if amount >= 0.0001 else "under $0.0001"


def judge_contribution(judge: JudgeTally) -> str:
    """Returns a sentence on what only the judge found or confirmed, and on the tokens that it used."""
    if not judge.calls:
        return "The judge was not asked."
    found = f"{counted(judge.found_alone, 'shortfall')} that nothing else found"
    if judge.found_alone:
        found += f" ({judge.found_alone_and_repaired:,} then repaired)"
    confirmed = f"{counted(judge.confirmed_alone, 'result')} that nothing else confirmed"
    if judge.confirmed_by_unknown:
        confirmed += f" (not known for {judge.confirmed_by_unknown:,} more)"
    return f"The judge added {found} and {confirmed}, for {judge.tokens:,} tokens."


def code_counts(tally: CodeTally) -> str:
    """Returns a phrase such as "2 repaired, 1 false alarm" for the runs that failed one check, or "" if neither."""
    parts = []
    if tally.repaired:
        parts.append(f"{tally.repaired:,} repaired")
    if tally.false_alarms:
        parts.append(counted(tally.false_alarms, "false alarm"))
    return ", ".join(parts)


def other_figures(statistics: Statistics) -> dict[str, str]:
    """Returns the figures that are not about one model, each as a label and a line. There must be at least one run."""
    figures = statistics.to_dict()
    alarms, misses = figures["false_alarms"], figures["misses"]
    report_size, read = figures["result_tokens"], figures["read_tokens"]
    read_line = f"{read['mean']:,.0f} tokens on average"
    if read["per_result_token"] is not None:
        read_line += f", or {read['per_result_token']:g} for each token reported"
    return {
        "sent back": _how_they_ended(statistics.sent_back),
        "retried": _how_they_ended(statistics.retried),
        "false alarms": _marked_wrong(alarms, "flagged runs"),
        "missed faults": _marked_wrong(misses, "passed runs"),
        "the judge": _judge_usage(figures["judge"]),
        "report size": f"{report_size['mean']:,.0f} tokens on average; 95% are within {report_size['p95']:,}",
        "tool output": read_line,
    }


def _how_they_ended(standings: Counter[str]) -> str:
    """Returns a line for `stats` on runs that were sent back or retried: how many, and with what final verdicts."""
    if not standings:
        return "none"
    short = standings["partial"] + standings["failure"]
    endings = f"{standings['confirmed']:,} confirmed, {standings['unconfirmed']:,} unconfirmed, {short:,} still short"
    return f"{counted(standings.total(), 'run')}: {endings}"


def _marked_wrong(figure: Mapping[str, Any], what: str) -> str:
    """Returns a line for `stats` on how many of the flagged or passed runs the user disputed with `/verify wrong`."""
    if not figure["count"]:
        return "none marked with /verify wrong"
    return f"{figure['count']:,} of {figure['of']:,} {what} ({percent(figure['share'])}), marked with /verify wrong"


def _judge_usage(figures: Mapping[str, Any]) -> str:
    """Returns a line for `stats` with the judge's calls, tokens and time, and the number of runs that it flagged."""
    if not figures["calls"]:
        return "not asked"
    usage = f"{counted(figures['calls'], 'call')}, {figures['tokens']:,} tokens, {duration(figures['seconds'])}"
    return f"{usage}; it flagged {counted(figures['flagged'], 'run')}"
