"""A run as the judge sees it: redacted, numbered, and cut fairly to its budget. The same run gives the same text."""

from __future__ import annotations

import difflib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, NamedTuple

from delegate_verify import limits
from delegate_verify.checks.context import Context
from delegate_verify.events import Event
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.judge.excerpts import excerpt, shares, size, telling_words
from delegate_verify.support.formats import is_binary
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import counted, listed, shorten, well_formed

_MOST_ENTRIES = 60
_MOST_FILES = 12
_MOST_LINES_COMPARED = 5_000
_LINE_BREAK = re.compile(r"\s*[\n\r\v\f\x85\u2028\u2029]\s*")
_TASK_WEIGHT, _FILE_WEIGHT = 16, 6


class DigestEntry(NamedTuple):
    """A call, or the last state of a changed file."""

    number: int
    head: str
    body: str
    weight: int
    is_work: bool = False
    """Its body is what the child made, so that a cut may hide a part that was asked for."""


@dataclass(frozen=True)
class Digest:
    text: str
    task: str
    report: str
    entries: dict[int, str]
    cut_work: frozenset[int]
    """The entries that show only part of what the child made."""
    shows_every_call: bool
    shows_the_whole_report: bool


def contract_lines(context: Context) -> dict[str, str]:
    """Returns each sentence of the contract that only a reader can check, with its label."""
    contracts = [layer.contract for layer in context.layers_in_force]
    return {
        **dict.fromkeys(filter(None, [context.contract.contract.outcome]), "Outcome"),
        **{rule: "Rule" for contract in contracts for rule in contract.constraints.rules},
        **{stop.text: "Stop" for contract in contracts for stop in contract.stop_when if stop.text},
    }


def digest_of(context: Context, observed: Sequence[str]) -> Digest:
    """`observed` are the lines that the parent is shown too."""
    redact = redactor()

    def clean(text: str) -> str:
        # Each piece is one line, so that no text can pose as a heading or as another call.
        return re.sub(r"[ \t]+", " ", _LINE_BREAK.sub(" ⏎ ", well_formed(redact(text)).strip()))

    words = telling_words(clean(context.report.text))
    calls = list(_calls(context, words))
    kept = sorted(sorted(calls, key=lambda one: (-one.weight, -one.number))[:_MOST_ENTRIES])
    entries = [*kept, *_files(context)]
    demands = " ⏎ ".join(f"{label}: {text}" for text, label in contract_lines(context).items())
    pieces = [(text, _TASK_WEIGHT) for text in (context.goal, demands, context.report.text)] + [(context.background, 4)]
    pieces += [(text, entry.weight) for entry in entries for text in (entry.head, entry.body)]
    whole = [clean(text) for text, _ in pieces]
    facts = "\n".join(shorten(clean(line), 160) for line in observed)
    gaps = _gaps(calls, {entry.number for entry in kept})
    room = limits.JUDGE_DIGEST_BYTES - size(facts) - size("".join(gaps.values())) - 16 * len(entries) - 400
    given = shares([size(text) for text in whole], [weight for _, weight in pieces], room)
    shown = [excerpt(text, share, words) for text, share in zip(whole, given, strict=True)]
    (goal, demands, report, background), rest = shown[:4], shown[4:]
    lines = {
        entry.number: f"{head} => {body}" if body else head
        for entry, head, body in zip(entries, rest[::2], rest[1::2], strict=True)
    }
    is_cut = [before != after for before, after in zip(whole[5::2], rest[1::2], strict=True)]
    numbered = {number: f"[{number}] {line}" for number, line in lines.items()} | gaps
    caveat = "" if context.facts.is_complete else ", and there may have been others that were not recorded"
    task = "\n".join(filter(None, [goal, demands, background and f"Context: {background}"]))
    sections = {
        "TASK": task,
        "REPORT": report,
        "FACTS, worked out by code": facts,
        f"CALLS, {len(context.events)} in all{caveat}": "\n".join(line for _, line in sorted(numbered.items())),
    }
    return Digest(
        "\n\n".join(f"# {title}\n{text or '(none)'}" for title, text in sections.items()),
        task,
        report,
        lines,
        frozenset(entry.number for entry, cut in zip(entries, is_cut, strict=True) if cut and entry.is_work),
        shows_every_call=len(kept) == len(calls) and context.facts.is_complete,
        shows_the_whole_report=report == whole[2],
    )


def _calls(context: Context, words: Sequence[str]) -> Iterator[DigestEntry]:
    """Failures, actions, the last calls and the last to show each of the report's words weigh most."""
    facts, events, redact = context.facts, context.events, redactor()
    notable = {call.event for call in facts.calls if call.failure or call.effect == "acts"}
    notable |= {index for index, event in enumerate(events) if event.exit_code or not event.took_effect}
    latest = list(enumerate(events))[::-1]
    pointed_at = {next((index for index, event in latest if word in event.output), None) for word in words}
    # In a loop of failures, the last few say what the others would.
    notable = set(sorted(notable)[-_MOST_ENTRIES // 2 :])
    for index, event in enumerate(events):
        weight = 1 + 2 * (index in notable) + 3 * (index in pointed_at) + 3 * (index >= len(events) - 3)
        is_write = event.kind == "write" and event.took_effect
        # With a workspace, the file's last state is shown instead.
        written = "" if facts.site else event.new_text or str(event.args.get("content") or "")
        body = f"{_result(event)} {written if is_write else event.output}"
        yield DigestEntry(index + 1, _head(event, redact), body, weight + 2 * bool(is_write and written), is_write)


def _head(event: Event, redact: Callable[[Any], Any]) -> str:
    name = "delete" if event.deleted else event.tool if event.kind == "other" else event.kind
    subject = event.command or event.path or event.url
    return f"{name} {subject or json.dumps(redact(event.args), ensure_ascii=False, separators=(',', ':'))}"


def _result(event: Event) -> str:
    marks = {
        "BLOCKED": event.blocked,
        "FAILED": event.ok is False and not event.blocked,
        "left running in the background": event.background,
        f"exit {event.exit_code}": event.exit_code is not None,
        f"HTTP {event.status}": event.status is not None,
        "no output recorded": not event.output and event.kind in ("read", "fetch", "other"),
    }
    return " ".join(f"({mark})" for mark, applies in marks.items() if applies)


def _files(context: Context) -> Iterator[DigestEntry]:
    files = context.facts.deliverables if context.site else []
    named_first = sorted(files, key=lambda file: file.name not in f"{context.goal} {context.report.text}")
    for number, file in enumerate(named_first[:_MOST_FILES], len(context.events) + 1):
        what, text = _last_state(file)
        yield DigestEntry(number, f"at the end, {what} {file.name}", text, _FILE_WEIGHT, is_work=True)


def _last_state(file: Deliverable) -> tuple[str, str]:
    if file.text is None or is_binary(file.text):
        return "the file", f"[... {file.change.size} bytes cut ...]"
    # Before the comparison, whose marks would keep a key that spans lines from being recognised.
    before, after = (redactor()(text).splitlines() for text in (file.before or "", file.text))
    if not before or size(file.text) < 1_500 or max(len(before), len(after)) > _MOST_LINES_COMPARED:
        return "the file", file.text or "(empty)"
    return "the diff of", "\n".join(islice(difflib.unified_diff(before, after, lineterm="", n=2), 2, None))


def _gaps(calls: Sequence[DigestEntry], kept: set[int]) -> dict[int, str]:
    """Returns a line for each stretch of calls that is left out, by the number of its first."""
    redact, gaps = redactor(), {}
    for is_kept, group in groupby(calls, key=lambda call: call.number in kept):
        if not is_kept and (left_out := list(group)):
            tools = Counter(shorten(redact(call.head.partition(" ")[0]), 24) for call in left_out)
            names = listed((name for name, _ in tools.most_common()), 2)
            gaps[left_out[0].number] = f"[... {counted(len(left_out), 'call')} cut: {names} ...]"
    return gaps
