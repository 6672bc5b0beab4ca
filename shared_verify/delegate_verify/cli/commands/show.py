"""`show`: why one delegation got its verdict."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.store import Store
from delegate_verify.cli import score_wording, terminal, wording
from delegate_verify.cli.filters import note_gaps
from delegate_verify.cli.parser import PROGRAM
from delegate_verify.cli.terminal import Piece
from delegate_verify.cli.views import print_envelope, print_provisions
from delegate_verify.events import Event
from delegate_verify.ledger.chain import chains, part_played
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.lookup import look_up
from delegate_verify.ledger.scorecard import score_of
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.outcome import Finding
from delegate_verify.support.text import counted, shorten

_STYLES = {"passed": "green", "failed": "red", "short": "yellow", "open": "dim"}
_MOST_LINES = 12
_LONGEST_LINE = 1_000
_MOST_CALLS = 30


class _TreeNode(NamedTuple):
    """A delegation in a tree of nested ones. The outermost has depth 0."""

    depth: int
    summary: Summary


def run(options: Namespace) -> int:
    """Prints one delegation's verdict and evidence, with its retries, its reviews and the delegations nested in it."""
    ledger = Ledger()
    if not ledger.count():
        note_gaps(ledger, found_any=False)
    entry = look_up(ledger, options.id)
    summary = entry.summary
    tree = list(_walk_tree(ledger, _outermost(ledger, summary), depth=0, seen=set()))
    same_conversation = ledger.summaries(Filter(conversation=summary.conversation or None))
    chain = chains(same_conversation).get(summary.id, [])
    if options.json:
        _print_json(entry, tree, chain)
        return 0
    _print_verdict(entry)
    _print_evidence(entry, full=options.full)
    if Records(Store()).has_copies(summary.id):
        terminal.heading("Its own changes")
        terminal.say(f"`{PROGRAM} diff {summary.id}` shows them, and `undo` takes them back.", indent=2)
    if chain:
        _print_chain(chain, summary.id)
    if len(tree) > 1:
        _print_tree(tree, summary.id)
    return 0


def _outermost(ledger: Ledger, summary: Summary) -> Summary:
    """Returns the outermost stored delegation that this one is nested in, or this one if there is none."""
    seen = {summary.id}
    while summary.parent_id and summary.parent_id not in seen:
        parent = ledger.entry(summary.parent_id)
        if parent is None:
            break
        summary = parent.summary
        seen.add(summary.id)
    return summary


def _walk_tree(ledger: Ledger, summary: Summary, depth: int, seen: set[str]) -> Iterator[_TreeNode]:
    """Yields a delegation and all that are nested in it, depth first. `seen` guards against a cycle in the rows."""
    seen.add(summary.id)
    yield _TreeNode(depth, summary)
    children = ledger.summaries(Filter(parent_id=summary.id))
    for child in sorted(children, key=lambda child: child.started_at):
        if child.id not in seen:
            yield from _walk_tree(ledger, child, depth + 1, seen)


def _print_json(entry: Entry, tree: list[_TreeNode], chain: list[Summary]) -> None:
    """Prints a stored delegation as JSON, with its nested delegations (`tree`), retries and reviews (`chain`)."""
    relatives = {
        "tree": [node.summary.model_dump(mode="json") | {"depth": node.depth} for node in tree],
        "chain": [summary.model_dump(mode="json") for summary in chain],
    }
    terminal.print_json(entry.model_dump(mode="json") | relatives)


def _print_chain(chain: list[Summary], shown_id: str) -> None:
    """Prints the attempts at a piece of work and its reviews in order, with the delegation being shown in bold."""
    terminal.heading("Attempts and reviews")
    rows: list[list[Piece]] = []
    for number, summary in enumerate(chain, 1):
        style = "bold" if summary.id == shown_id else ""
        rows.append([f"{number}.", (summary.id, style), terminal.status(summary.standing), part_played(summary)])
    terminal.table(rows)


def _print_tree(tree: list[_TreeNode], shown_id: str) -> None:
    """Prints nested delegations as an indented tree, with the task of the one being shown in bold."""
    terminal.heading("Nested delegations")
    for depth, summary in tree:
        branch = "└ " if depth else ""
        goal = (f"  {shorten(summary.goal, 70)}", "bold" if summary.id == shown_id else "dim")
        terminal.say(f"{branch}{summary.id}  ", terminal.status(summary.standing), goal, indent=2 * max(depth, 1))


def _print_verdict(entry: Entry) -> None:
    """Prints the envelope, and then when and where the delegation ran, what it used and how `stats` scores it."""
    summary = entry.summary
    print_envelope(entry.envelope)
    took = wording.duration(summary.finished_at - summary.started_at)
    details = {
        "finished": f"{datetime.fromtimestamp(summary.finished_at):%Y-%m-%d %H:%M:%S}, after {took}",
        "host": ", ".join(filter(None, [summary.host, summary.model])),
        "project": summary.project,
        "spent": score_wording.spent_by(summary),
        "notes": ", ".join(score_wording.remarks_on(summary)),
        "in stats": score_wording.SCORE_NAMES[score_of(summary)],
    }
    if summary.judge_calls:
        details["judge"] = f"{counted(summary.judge_calls, 'call')}, {summary.judge_tokens:,} tokens"
    terminal.say()
    terminal.table([(label, "dim"), value] for label, value in details.items() if value)


def _print_evidence(entry: Entry, *, full: bool) -> None:
    """Prints a delegation's task, contract, findings, tool calls and reports.

    `full` adds the brief and every call with its output, and shows quoted text whole.
    """
    _print_text("Task", entry.goal, full=full)
    terminal.heading("Contract")
    print_provisions(entry.provisions)
    if full:
        _print_text("Brief", entry.brief, full=True)
    terminal.heading("Checks")
    for finding in wording.worst_first(entry.findings):
        _print_finding(finding, entry.events, full=full)
    if not entry.findings:
        terminal.say("Neither the task nor the report gave anything that could be checked.", indent=2)
    if entry.earlier_findings:
        terminal.heading("Sent back for")
    for finding in wording.worst_first(entry.earlier_findings):
        _print_finding(finding, entry.events, full=full)
    if entry.events:
        terminal.heading("Tool calls")
        _print_calls(entry.events, full=full)
    if entry.first_report:
        _print_text("First report, before it was sent back", entry.first_report, full=full)
    _print_text("Last report" if entry.first_report else "Report", entry.report, full=full)


def _print_finding(finding: Finding, events: list[Event], *, full: bool) -> None:
    """Prints a finding in plain words, and beneath that its citation, its code and the output that it rests on."""
    outcome = finding.outcome
    verdict = (f"{wording.verdict_word(finding):<12}", _STYLES[wording.tone(finding)])
    terminal.table([[verdict, shorten(wording.describe_finding(finding), 8_000)]])
    indent = 16
    if outcome.citation:
        terminal.say(wording.citation(outcome.citation), indent=indent)
    terminal.say((f"{wording.provenance(finding)} [{shorten(outcome.label, 300)}]", "dim"), indent=indent)
    _quote(wording.output_behind(finding, events), full=full, indent=indent, keep_end=True)


def _print_calls(events: list[Event], *, full: bool) -> None:
    """Prints a numbered line for each of the last tool calls. With `full`, it prints every call and its output."""
    left_out = 0 if full else max(len(events) - _MOST_CALLS, 0)
    if left_out:
        terminal.say((f"[{left_out} earlier calls: --full shows them]", "dim"), indent=2)
    for number, event in enumerate(events[left_out:], left_out + 1):
        subject = shorten(wording.subject_of(event), 2_000 if full else 120)
        terminal.say((f"{number:>4}  {event.kind:<9}", "dim"), subject, (f"  {wording.result_of(event)}", "dim"))
        if full:
            _quote(event.output, full=True, indent=15)


def _print_text(title: str, text: str, *, full: bool) -> None:
    """Prints quoted text under a heading, or nothing if the text is blank."""
    if text.strip():
        terminal.heading(title)
        _quote(text, full=full, indent=2)


def _quote(text: str, *, full: bool, indent: int, keep_end: bool = False) -> None:
    """Prints text with a bar before each line, to set it apart from our own. Long text is cut unless `full`."""
    if not text.strip():
        return
    lines = text.strip("\n").replace("\r\n", "\n").split("\n")
    for line in lines if full else _cut_lines(lines, keep_end=keep_end):
        terminal.say(("│ ", "dim"), line, indent=indent)


def _cut_lines(lines: list[str], *, keep_end: bool) -> list[str]:
    """Returns the first few lines, or with `keep_end` the last few, and a note that counts the rest."""
    lines = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines]
    left_out = len(lines) - _MOST_LINES
    # The note takes a line too, so leaving out only one would save nothing.
    if left_out <= 1:
        return lines
    note = f"[{left_out} more lines: --full shows them]"
    return [note, *lines[-_MOST_LINES:]] if keep_end else [*lines[:_MOST_LINES], note]
