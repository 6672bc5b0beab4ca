"""Shows the child's calls to the judge: whole if they fit, and otherwise as an index."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from delegate_verify.events import Event
from delegate_verify.facts.model import Facts
from delegate_verify.facts.steps import INTERPRETERS, Step
from delegate_verify.judge.citations import Source
from delegate_verify.judge.excerpts import Excerpts, as_evidence, shares, size
from delegate_verify.privacy.withholding import safe_call
from delegate_verify.support.text import counted, listed, shorten

_SHORTEST_LINE = 70
_LINE_OVERHEAD = 50
"""The bytes that a line of the index needs for its label and marks."""
_LAST_CALLS = 5
_LEAST_WEIGHT, _USUAL_WEIGHT, _EXTRA_WEIGHT = 1, 2, 4
_PRINTERS = ("echo", "printf")


class Calls:
    """The recorded calls as text with no secrets. Each `room` is a size in bytes."""

    def __init__(self, facts: Facts, excerpts: Excerpts) -> None:
        """Turns each recorded call into a redacted `Source`, which the judge is shown and may cite."""
        self._facts, self._excerpts = facts, excerpts
        steps: dict[int, list[Step]] = {}
        for step in facts.steps:
            steps.setdefault(step.index, []).append(step)
        # What a command wraps, such as one request among several, may fail without the call failing.
        failed = {call.event for call in facts.calls if call.failure and len(steps.get(call.event, ())) <= 1}
        events = (call.model_copy(update={"args": excerpts.redact(call.args)}) for call in map(safe_call, facts.events))
        self.sources = [
            _source(index, event, steps.get(index, []), index in failed, index in facts.ignored)
            for index, event in enumerate(events)
        ]

    def overview(self, room: int, index_room: int) -> tuple[str, bool]:
        """Returns the calls for the prompt: (all in full, True) if they fit in `room`, and else (an index, False)."""
        if sum(size(source.text) + 20 for source in self.sources) <= room:
            return "\n".join(self.whole(index, 0, room) for index in range(len(self.sources))), True
        return self.index(range(len(self.sources)), index_room), False

    def whole(self, index: int, start: int, room: int) -> str:
        """Returns one call's title, and as much of its text from position `start` as fits."""
        shown = self._excerpts.window(self.sources[index].text, start, room)
        return f"{self._title(index)}\n{as_evidence(shown)}"

    def index(self, indexes: Sequence[int], room: int) -> str:
        """Returns a digest of the calls for the judge, a line each. The least telling may be only counted."""
        weights = self._weights(indexes)
        most_lines = room // (_SHORTEST_LINE + _LINE_OVERHEAD)
        kept = sorted(sorted(indexes, key=lambda index: (-weights[index], -index))[:most_lines])
        wants = [size(self.sources[index].text) for index in kept]
        spare = max(room - (_SHORTEST_LINE + _LINE_OVERHEAD) * len(kept), 0)
        extra = dict(zip(kept, shares(wants, [weights[index] for index in kept], spare), strict=True))
        lines = []
        for is_kept, group in groupby(indexes, key=extra.__contains__):
            if is_kept:
                lines += [self._line(index, _SHORTEST_LINE + extra[index]) for index in group]
            else:
                lines.append(self._stretch(list(group)))
        return "\n".join(lines)

    def _weights(self, indexes: Sequence[int]) -> dict[int, int]:
        """Returns each call's claim on the index's room. Actions, last edits and the last calls tell the most."""
        facts = self._facts
        actions = {action.call.event for action in facts.actions}
        last_edits = set({edit.path: edit.event for edit in facts.edits}.values())
        telling, last = actions | last_edits, set(indexes[-_LAST_CALLS:])
        weights = dict.fromkeys(indexes, _USUAL_WEIGHT)
        for index in indexes:
            if index in telling:
                weights[index] += _EXTRA_WEIGHT
            if index in last:
                weights[index] += _EXTRA_WEIGHT
            if index in facts.ignored:
                weights[index] = _LEAST_WEIGHT
        return weights

    def _title(self, index: int) -> str:
        """Returns a call's label with what is known of its result, such as "c3 (FAILED, exit 1)"."""
        event, source = self._facts.events[index], self.sources[index]
        marks = {
            "BLOCKED, never ran": event.blocked,
            "FAILED": source.has_failed and not event.blocked,
            "left running": event.background,
            f"exit {event.exit_code}": event.exit_code is not None,
            f"HTTP {event.status}": event.status is not None,
            "no output recorded": not event.output and event.kind in ("read", "fetch", "other"),
            "cut in the record": event.cut,
        }
        applying = ", ".join(mark for mark, applies in marks.items() if applies)
        return f"{source.label} ({applying})" if applying else source.label

    def _line(self, index: int, room: int) -> str:
        """Returns one line of the index: the call's title, its input and its output, cut to fit."""
        source = self.sources[index]
        input_room, output_room = shares([size(source.given), size(source.output)], [1, 1], room)
        given, output = self._excerpts.line(source.given, input_room), self._excerpts.line(source.output, output_room)
        length = f" [{len(source.text)} characters]" if size(source.text) > room else ""
        return f"{self._title(index)}{length} |{given} => {output}"

    def _stretch(self, indexes: list[int]) -> str:
        """Returns one line for several calls that are left out, such as "c4-c9 |6 calls: read, $"."""
        tools = Counter(_name(self._facts.events[index]) for index in indexes)
        names = self._excerpts.line(listed((name for name, _ in tools.most_common()), 2), 60)
        return f"c{indexes[0] + 1}-c{indexes[-1] + 1} |{counted(len(indexes), 'call')}: {names}"


def _source(index: int, event: Event, steps: list[Step], has_failed: bool, is_a_note: bool) -> Source:
    """Returns a call as a source that a ruling may cite, noting which of its words are only the child's own."""
    given = f"{_name(event)} {event.command or event.path or event.url}".strip()
    if event.args and not (event.command or event.new_text):
        given += f" {json.dumps(event.args, ensure_ascii=False, separators=(',', ':'))}"
    if event.old_text:
        given += f"\nreplacing:\n{event.old_text}\nwith:"
    if event.new_text:
        given += f"\n{event.new_text}"
    # What a command prints without redirecting it, and an interpreter's inline program, are the child's own words.
    printed = [step.source for step in steps if _prints_its_own_words(step)]
    inline = [step.source for step in steps if step.program in INTERPRETERS]
    return Source(
        f"c{index + 1}",
        given,
        event.output,
        event=index,
        has_failed=has_failed or not event.took_effect or bool(event.exit_code),
        own_words=f"{given}\n{event.output}" if is_a_note else "\n".join(printed),
        inline_program="\n".join(inline),
    )


def _prints_its_own_words(step: Step) -> bool:
    """True for a command, such as `echo done`, that prints only what the child typed, and so proves nothing."""
    is_a_printer = step.program in _PRINTERS or (step.program == "cat" and bool(step.command.heredoc))
    return is_a_printer and not step.command.redirects


def _name(event: Event) -> str:
    """Returns the word that opens a call's text: "$" for a command, or else the tool or the kind of call."""
    if event.deleted:
        return "delete"
    if event.command:
        return "$"
    return shorten(event.tool, 80) if event.kind == "other" else event.kind
