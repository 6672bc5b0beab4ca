"""`stats`: how delegations have gone."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from delegate_verify.cli import terminal
from delegate_verify.cli.filters import note_gaps, read_filter
from delegate_verify.cli.terminal import Piece
from delegate_verify.cli.views import status_rows
from delegate_verify.cli.wording import judge_usage, percent
from delegate_verify.ledger.statistics import STATUSES, Statistics
from delegate_verify.ledger.store import Ledger
from delegate_verify.support.text import counted, shorten


def run(options: Namespace) -> int:
    ledger = Ledger()
    statistics = Statistics(ledger.summaries(read_filter(options)))
    if options.json:
        terminal.print_json(statistics.to_dict())
    elif statistics.statuses:
        first, last = min(statistics.by_day), max(statistics.by_day)
        days = f"on {first}" if first == last else f"from {first} to {last}"
        terminal.say((counted(statistics.statuses.total(), "delegation"), "bold"), f" {days}")
        terminal.table(status_rows(statistics.statuses, statistics.confirmed), numbers=(1, 2))
        _print_figures(statistics.to_dict())
    note_gaps(ledger, found_any=bool(statistics.statuses))
    return 0


def _header(*names: str) -> list[Piece]:
    return [(name, "dim") for name in names]


def _out_of(figure: dict[str, Any], what: str) -> str:
    return f"{figure['count']:,} of {figure['of']:,} {what} ({percent(figure['share'])})" if figure["of"] else "none"


def _print_figures(figures: dict[str, Any]) -> None:
    if figures["codes"]:
        terminal.heading("Findings")
        codes = [
            [
                one["code"],
                f"{one['count']:,}",
                percent(one["share"]),
                f"{one['repaired']:,}",
                f"{one['false_alarms']:,}",
            ]
            for one in figures["codes"]
        ]
        terminal.table(
            [_header("code", "delegations", "share", "repaired", "false alarms"), *codes], numbers=(1, 2, 3, 4)
        )
    terminal.heading("Models")
    models = [
        [
            shorten(one["model"], 60) or "(not known)",
            f"{one['delegations']:,}",
            *(percent(one["statuses"][status]["share"]) for status in STATUSES),
        ]
        for one in figures["models"]
    ]
    terminal.table([_header("model", "delegations", *STATUSES), *models], numbers=(1, 2, 3, 4))
    terminal.heading("Repairs and false alarms")
    terminal.table(
        [
            ["sent back", _out_of(figures["repairs"], "then succeeded")],
            ["delegated again", _out_of(figures["retries"], "then succeeded")],
            ["false alarms", _out_of(figures["false_alarms"], "non-successes, by /verify wrong")],
            ["misses", _out_of(figures["misses"], "successes, by /verify wrong")],
        ]
    )
    if figures["judge"]["calls"]:
        terminal.heading("The judge")
        terminal.say(judge_usage(figures["judge"]), indent=2)
    result, read = figures["result_tokens"], figures["read_tokens"]
    ratio = "" if read["per_result_token"] is None else f", or {read['per_result_token']:g} for each one returned"
    terminal.heading("Tokens")
    terminal.table(
        [
            ["returned", f"{result['mean']:,.0f} on average, {result['p95']:,} at the 95th percentile"],
            ["read", f"{read['mean']:,.0f} on average{ratio}"],
        ]
    )
