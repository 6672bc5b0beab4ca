"""The files that the child left changed, with their text before and after."""

from __future__ import annotations

import contextlib
import difflib
import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from delegate_verify import limits
from delegate_verify.changes.changes import Change
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.support.documents import parse_json
from delegate_verify.support.formats import is_binary, records_in
from delegate_verify.support.values import leaves

if TYPE_CHECKING:
    from delegate_verify.facts.record import Facts

_TABLES = ("csv", "tsv", "json", "jsonl", "ndjson")
_CONFLICT = re.compile(r"^CONFLICT \(.*Merge conflict in (.+)", re.MULTILINE)
_MOST_LINES_COMPARED = 5_000


@dataclass(frozen=True)
class Deliverable:
    facts: Facts
    change: Change
    written: str | None = None
    """What the last write put in the whole file, where the record shows that."""

    @property
    def name(self) -> str:
        return self.facts.show(self.change.path)

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.change.path)[1][1:].lower()

    @cached_property
    def text(self) -> str | None:
        """None if it cannot be read, or is too large."""
        site = self.facts.site
        if site is None:
            return self.written
        with contextlib.suppress(UndecidableError):
            return site.files.text(self.change.path) if self.change.size <= limits.DELIVERABLE_BYTES else None
        return None

    @cached_property
    def before(self) -> str | None:
        """Empty for a new file, and None if unknown."""
        site = self.facts.site
        return "" if self.change.kind == "added" else site.changes.text_before(self.change.path) if site else None

    @cached_property
    def records(self) -> int | None:
        """How many records it holds, if it is a table or a list."""
        return count_records(self.text, self.suffix)

    @cached_property
    def added(self) -> Counter[str]:
        """The lines that are new. If the earlier text is unknown, all are."""
        return _lines(self.text) - _lines(self.before)

    @cached_property
    def removed(self) -> Counter[str]:
        return _lines(self.before) - _lines(self.text)

    @property
    def is_compared(self) -> bool:
        return self.text is not None and self.before is not None and not is_binary(self.text)

    @cached_property
    def touched_lines(self) -> set[int] | None:
        """The indexes of the earlier lines that were changed, or that have something new next to them."""
        before, after = (self.before or "").split("\n"), (self.text or "").split("\n")
        if not self.is_compared or max(len(before), len(after)) > _MOST_LINES_COMPARED:
            return None
        steps = difflib.SequenceMatcher(None, before, after).get_opcodes()
        spans = (range(start, end) or (start - 1, start) for tag, start, end, _, _ in steps if tag != "equal")
        return {index for span in spans for index in span}


def read_deliverables(facts: Facts) -> list[Deliverable]:
    """Returns those outside the temp folder first. With no workspace, a file that a later call names is unknown."""
    written: dict[str, str] = {}
    for edit in () if facts.site else facts.edits:
        event, path = facts.events[edit.event], facts.resolve(edit.path)
        # A write that comes in pieces may append, and a later program may have replaced the file.
        is_whole = event.kind == "write" and not event.old_text and path not in written
        is_last = not facts.programs or facts.programs[-1].index < edit.event
        text = event.new_text or str(event.args.get("content") or "")
        written[path] = text if is_whole and is_last and "characters cut ..." not in text else ""
    kept = [change for change in facts.changed if change.kind != "deleted"]
    # A merge commit lists no files of its own, and the child answers for those that it had to resolve.
    merges = (step.event.output for step in facts.steps if step.git and facts.site)
    resolved = {paths.join(facts.root, name) for output in merges for name in _CONFLICT.findall(output)}
    kept += [Change(path, "modified") for path in sorted(resolved - facts.changed_paths)]
    kept.sort(key=lambda change: not facts.is_in_project(change.path))
    return [Deliverable(facts, change, written.get(change.path) or None) for change in kept]


def count_records(text: str | None, suffix: str) -> int | None:
    with contextlib.suppress(InputError, UndecidableError):
        return records_in(text, suffix) if text is not None and suffix in _TABLES else None
    return None


def count_entries(text: str | None, suffix: str) -> int | None:
    """Returns the number of records, or of the values in a JSON object such as a file of translations."""
    with contextlib.suppress(InputError):
        value = parse_json(text) if text and suffix == "json" else None
        if isinstance(value, dict) and not any(isinstance(inner, list) for inner in value.values()):
            return sum(1 for _ in leaves(value))
    return count_records(text, suffix)


def _lines(text: str | None) -> Counter[str]:
    return Counter(line for line in (text or "").split("\n") if line.strip())
