"""`stats`: how far each model can be trusted, and what goes wrong most often."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence

from delegate_verify.cli import score_wording, terminal
from delegate_verify.cli.filters import note_gaps, read_filter
from delegate_verify.cli.terminal import Piece
from delegate_verify.cli.wording import meaning_of, percent
from delegate_verify.ledger.scorecard import SCORED, Score, Scorecard
from delegate_verify.ledger.statistics import CodeTally, Statistics
from delegate_verify.ledger.store import Ledger
from delegate_verify.support.text import counted, shorten

_COLUMNS = 80
_STYLES = {Score.FIRST_TRY: "green", Score.REPAIRED: "yellow", Score.FELL_SHORT: "red", Score.UNCONFIRMED: "cyan"}


def run(options: Namespace) -> int:
    """Prints the statistics of the delegations that match the filters, as text or as JSON."""
    ledger = Ledger()
    statistics = Statistics(ledger.summaries(read_filter(options)))
    found_any = statistics.overall.runs > 0
    if options.json:
        terminal.print_json(statistics.to_dict())
    elif found_any:
        _print_statistics(statistics)
    note_gaps(ledger, found_any=found_any)
    return 0


def _print_statistics(statistics: Statistics) -> None:
    """Prints the overall scores, each model's scorecard, the commonest faults and the remaining figures."""
    overall, cards = statistics.overall, statistics.scorecards()
    terminal.say((counted(overall.runs, "delegation"), "bold"), f" {score_wording.period(statistics.by_day)}")
    # With one model, its scorecard would repeat the overall scores.
    if len(cards) > 1:
        _print_scores(overall)
        _print_sentence(score_wording.not_scored(overall))
    for card in cards:
        _print_scorecard(card)
    if tallies := statistics.commonest_codes():
        terminal.heading("Checks that failed most often, with their codes for the `checks` setting")
        _print_table([(f"{tally.runs:,}", "bold"), _describe_code(tally)] for tally in tallies)
    terminal.heading("All runs")
    _print_labelled(score_wording.other_figures(statistics))
    terminal.heading("How to read this")
    _print_labelled(score_wording.DEFINITIONS)


def _print_scorecard(card: Scorecard) -> None:
    """Prints one model's scores, what it spent, and what the judge added."""
    terminal.say()
    terminal.say((score_wording.model_name(card), "bold"), f": {counted(card.runs, 'run')}", columns=_COLUMNS)
    _print_scores(card)
    tokens, money = score_wording.tokens_spent(card), score_wording.money_spent(card)
    _print_labelled(
        {
            "tokens per confirmed result": f"{tokens.amount} ({tokens.basis})",
            "cost per confirmed result": f"{money.amount} ({money.basis})",
        }
    )
    _print_sentence(score_wording.not_scored(card))
    _print_sentence(score_wording.judge_contribution(card.judge))


def _print_scores(card: Scorecard) -> None:
    """Prints a row for each score, with its count, its share and the interval of that share."""
    if not card.scored:
        return
    rows: list[list[Piece]] = [["", ("runs", "dim"), ("share", "dim"), ("95% interval", "dim"), ""]]
    for score in SCORED:
        count, remark = card.scores[score], ""
        if score is Score.REPAIRED and count:
            remark = f"{card.repaired_and_confirmed:,} of them confirmed"
        name = (score_wording.SCORE_NAMES[score], _STYLES[score])
        interval = score_wording.interval(card.interval(score))
        rows.append([name, f"{count:,}", percent(card.share(score)), interval, remark])
    _print_table(rows, numbers=(1, 2, 3))


def _describe_code(tally: CodeTally) -> str:
    """Returns what a kind of finding is about, an example of it, and its code, each on a line."""
    lines = [meaning_of(tally.code)]
    if tally.example:
        lines.append(f"Latest: {shorten(tally.example, 130)}")
    lines.append(", ".join(filter(None, [tally.code, score_wording.code_counts(tally)])))
    return "\n".join(lines)


def _print_sentence(sentence: str) -> None:
    """Prints an indented remark in the statistics, or nothing if it is empty."""
    if sentence:
        terminal.say(sentence, indent=2, columns=_COLUMNS)


def _print_labelled(lines: Mapping[str, str]) -> None:
    """Prints each line beside its label."""
    _print_table([(label, "dim"), line] for label, line in lines.items())


def _print_table(rows: Iterable[Sequence[Piece]], numbers: Sequence[int] = ()) -> None:
    """Prints a table within 80 columns, also into a pipe or a file."""
    terminal.table(rows, numbers=numbers, columns=_COLUMNS)
