"""`show`: why one delegation got its verdict."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime

from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.store import Store
from delegate_verify.cli import terminal, wording
from delegate_verify.cli.filters import note_gaps
from delegate_verify.cli.parser import PROGRAM
from delegate_verify.cli.views import print_envelope, print_provisions
from delegate_verify.events import Event
from delegate_verify.ledger.chain import chains, part_played
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.lookup import look_up, remarks
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.outcome import Finding
from delegate_verify.support.text import counted, shorten

_STYLES = {"passed": "green", "failed": "red", "short": "yellow", "open": "dim"}
_MOST_LINES = 12
_MOST_CALLS = 30


def run(options: Namespace) -> int:
    ledger = Ledger()
    if not ledger.count():
        note_gaps(ledger, found_any=False)
    entry = look_up(ledger, options.id)
    family = list(_tree(ledger, _outermost(ledger, entry.summary), 0, set()))
    around = ledger.summaries(Filter(conversation=entry.summary.conversation or None))
    chain = chains(around).get(entry.summary.id, [])
    if options.json:
        tree = [summary.model_dump(mode="json") | {"depth": depth} for depth, summary in family]
        terminal.print_json(
            entry.model_dump(mode="json") | {"tree": tree, "chain": [one.model_dump(mode="json") for one in chain]}
        )
        return 0
    _print_verdict(entry)
    _print_evidence(entry, options.full)
    if Records(Store()).has_copies(entry.summary.id):
        terminal.heading("Its own changes")
        terminal.say(f"`{PROGRAM} diff {entry.summary.id}` shows them, and `undo` takes them back.", indent=2)
    if chain:
        terminal.heading("The chain")
        terminal.table(
            [
                f"{number}.",
                (one.id, "bold" if one.id == entry.summary.id else ""),
                terminal.status(one.standing),
                part_played(one),
            ]
            for number, one in enumerate(chain, 1)
        )
    if len(family) > 1:
        terminal.heading("Nested delegations")
        for depth, one in family:
            goal = (f"  {shorten(one.goal, 70)}", "bold" if one.id == entry.summary.id else "dim")
            terminal.say(
                "└ " if depth else "", f"{one.id}  ", terminal.status(one.standing), goal, indent=2 * depth or 2
            )
    return 0


def _outermost(ledger: Ledger, summary: Summary) -> Summary:
    seen = {summary.id}
    while summary.parent_id and summary.parent_id not in seen and (parent := ledger.entry(summary.parent_id)):
        summary = parent.summary
        seen.add(summary.id)
    return summary


def _tree(ledger: Ledger, summary: Summary, depth: int, seen: set[str]) -> Iterator[tuple[int, Summary]]:
    seen.add(summary.id)
    yield depth, summary
    for nested in sorted(ledger.summaries(Filter(parent_id=summary.id)), key=lambda one: one.started_at):
        if nested.id not in seen:
            yield from _tree(ledger, nested, depth + 1, seen)


def _print_verdict(entry: Entry) -> None:
    summary = entry.summary
    print_envelope(entry.envelope)
    took = wording.duration(summary.finished_at - summary.started_at)
    facts = {
        "finished": f"{datetime.fromtimestamp(summary.finished_at):%Y-%m-%d %H:%M:%S}, after {took}",
        "host": ", ".join(filter(None, [summary.host, summary.model])),
        "project": summary.project,
        "judge": f"{counted(summary.judge_calls, 'call')}, {summary.judge_tokens:,} tokens" * bool(summary.judge_calls),
        "notes": ", ".join(remarks(summary)),
    }
    terminal.say()
    terminal.table([(name, "dim"), value] for name, value in facts.items() if value)


def _print_evidence(entry: Entry, full: bool) -> None:
    _print_text("Task", entry.goal, full)
    terminal.heading("Contract")
    print_provisions(entry.provisions)
    if full:
        _print_text("Brief", entry.brief, full)
    terminal.heading("Checks")
    for finding in wording.worst_first(entry.findings):
        _print_finding(finding, entry.events, full)
    if not entry.findings:
        terminal.say("Neither the task nor the report gave anything that could be checked.", indent=2)
    if entry.earlier_findings:
        terminal.heading("Sent back for")
    for finding in wording.worst_first(entry.earlier_findings):
        _print_finding(finding, entry.events, full)
    if entry.events:
        terminal.heading("Tool calls")
        _print_calls(entry.events, full)
    _print_text("First report, before it was sent back", entry.first_report or "", full)
    _print_text("Last report" if entry.first_report else "Report", entry.report, full)


def _print_finding(finding: Finding, events: list[Event], full: bool) -> None:
    outcome = finding.outcome
    style = _STYLES[wording.tone(outcome.verdict)]
    terminal.say((f"{outcome.verdict.replace('_', ' '):<12}", style), shorten(outcome.label, 300), indent=2)
    if outcome.reason:
        terminal.say(shorten(outcome.reason, 8_000), indent=14)
    if outcome.citation:
        terminal.say(wording.citation(outcome.citation), indent=14)
    terminal.say((wording.provenance(finding), "dim"), indent=14)
    _quote(wording.output_behind(finding, events), full, indent=14, keep_end=True)


def _print_calls(events: list[Event], full: bool) -> None:
    left_out = 0 if full else max(len(events) - _MOST_CALLS, 0)
    if left_out:
        terminal.say((f"[{left_out} earlier calls: --full shows them]", "dim"), indent=2)
    for number, event in enumerate(events[left_out:], left_out + 1):
        what, result = shorten(wording.subject_of(event), 2_000 if full else 120), wording.result_of(event)
        terminal.say((f"{number:>4}  {event.kind:<9}", "dim"), what, (f"  {result}", "dim"))
        if full:
            _quote(event.output, full, indent=15)


def _print_text(title: str, text: str, full: bool) -> None:
    if text.strip():
        terminal.heading(title)
        _quote(text, full, indent=2)


def _quote(text: str, full: bool, *, indent: int, keep_end: bool = False) -> None:
    lines = text.strip("\n").replace("\r\n", "\n").split("\n") if text.strip() else []
    if not full:
        lines = [line if len(line) <= 1_000 else f"{line[:1_000]}…" for line in lines]
    if not full and len(lines) > _MOST_LINES + 1:
        cut = f"[{len(lines) - _MOST_LINES} more lines: --full shows them]"
        lines = [cut, *lines[-_MOST_LINES:]] if keep_end else [*lines[:_MOST_LINES], cut]
    for line in lines:
        terminal.say(("│ ", "dim"), line, indent=indent)
