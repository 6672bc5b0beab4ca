"""The files that the child left changed, with their text before and after."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from dataclasses import dataclass

from delegate_verify import limits
from delegate_verify.changes.changes import Change
from delegate_verify.changes.site import Site
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.facts.record import Record
from delegate_verify.support import office, paths
from delegate_verify.support.cached import cached_property
from delegate_verify.support.formats import is_binary, records_in, table

_TABLES = ("csv", "tsv", "json", "jsonl", "ndjson")
_CONFLICT = re.compile(r"^CONFLICT \(.*Merge conflict in (.+)", re.MULTILINE)


@dataclass(frozen=True)
class Deliverable:
    name: str
    change: Change
    text: str | None = None
    """None if it cannot be read, or is too large."""
    before: str | None = None
    """Empty for a new file, and None if unknown."""
    problem: str = ""
    """Why a Word, Excel, PowerPoint or PDF file cannot be opened."""

    @property
    def suffix(self) -> str:
        return office.suffix_of(self.change.path)

    @property
    def is_a_document(self) -> bool:
        return self.suffix in office.SUFFIXES

    @cached_property
    def records(self) -> int | None:
        """How many records it holds, if it is a table or a list."""
        if self.text is not None and self.suffix in _TABLES:
            with contextlib.suppress(InputError, UndecidableError):
                return records_in(self.text, self.suffix)
        return None

    @property
    def may_lack_a_header(self) -> bool:
        """True for a CSV file unless a column of figures has a word above it."""
        if self.suffix not in ("csv", "tsv") or self.records is None:
            return False
        header, rows = table(self.text or "")
        columns = zip(header, next(rows, []), strict=False)
        return not any(_has_a_digit(cell) and not _has_a_digit(title) for title, cell in columns)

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


def read_deliverables(record: Record, site: Site | None) -> list[Deliverable]:
    """Returns those in the project first. Past the limits, a file is listed without its text."""
    changes = [change for change in record.changed if change.kind != "deleted"]
    if site:
        # A merge commit lists no files of its own, and the child answers for those that it had to resolve.
        merges = (step.event.output for step in record.steps if step.git)
        resolved = {paths.join(record.root, name) for output in merges for name in _CONFLICT.findall(output)}
        changes += [Change(path, "modified") for path in sorted(resolved - record.changed_paths)]
    changes.sort(key=lambda change: not record.is_in_project(change.path))
    if site is None:
        written = _whole_writes(record)
        return [Deliverable(record.show(change.path), change, written.get(change.path)) for change in changes]
    files: list[Deliverable] = []
    bytes_left = limits.DELIVERABLE_BYTES_IN_ALL
    for change in changes:
        is_read = len(files) < limits.DELIVERABLES and change.size <= min(limits.DELIVERABLE_BYTES, bytes_left)
        name = record.show(change.path)
        files.append(_read(name, change, site) if is_read else Deliverable(name, change))
        bytes_left -= change.size if is_read else 0
    return files


def _read(name: str, change: Change, site: Site) -> Deliverable:
    before = "" if change.kind == "added" else None
    try:
        text = office.text_of(site.files.data(change.path), change.path) if change.size else ""
        if before is None and office.suffix_of(name) not in office.SUFFIXES:
            before = site.changes.text_before(change.path)
    except InputError as error:
        return Deliverable(name, change, problem=str(error))
    except UndecidableError:
        return Deliverable(name, change, before=before)
    return Deliverable(name, change, text, before)


def _whole_writes(record: Record) -> dict[str, str | None]:
    """Returns the text of each file that one write put there whole, and that no later program may have replaced."""
    written: dict[str, str | None] = {}
    for edit in record.edits:
        event, path = record.events[edit.event], record.resolve(edit.path)
        is_whole = event.kind == "write" and not event.old_text and not event.cut and path not in written
        is_last = not record.programs or record.programs[-1].index < edit.event
        text = event.new_text or str(event.args.get("content") or "")
        written[path] = text if text and is_whole and is_last else None
    return written


def _has_a_digit(cell: str) -> bool:
    return any(character.isdigit() for character in cell)


def _lines(text: str | None) -> Counter[str]:
    return Counter(line for line in (text or "").split("\n") if line.strip())
