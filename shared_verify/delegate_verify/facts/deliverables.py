"""Reads the files that the child left changed, with their text before and after."""

from __future__ import annotations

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
# What git prints: "CONFLICT (content): Merge conflict in src/app.py".
_CONFLICT = re.compile(r"^CONFLICT \(.*Merge conflict in (.+)", re.MULTILINE)


@dataclass(frozen=True)
class Deliverable:
    """A file that the child created or changed."""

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
        """The file's extension without the dot, such as "csv"."""
        return office.suffix_of(self.change.path)

    @property
    def is_a_document(self) -> bool:
        """True for a Word, Excel, PowerPoint or PDF file, whose `text` is extracted and is not its raw content."""
        return self.suffix in office.SUFFIXES

    @cached_property
    def records(self) -> int | None:
        """The number of rows or items in a CSV, TSV or JSON file. None for any other file, or a broken one."""
        if self.text is None or self.suffix not in _TABLES:
            return None
        try:
            return records_in(self.text, self.suffix)
        except (InputError, UndecidableError):
            return None

    @property
    def may_lack_a_header(self) -> bool:
        """True if a CSV or TSV file's first row may be data, so that its count of records may be one too low.

        A cell with no digit above a cell with one shows that the row is a header.
        """
        if self.suffix not in ("csv", "tsv") or self.records is None:
            return False
        header, rows = table(self.text or "")
        columns = zip(header, next(rows, []), strict=False)
        return not any(_has_a_digit(cell) and not _has_a_digit(title) for title, cell in columns)

    @cached_property
    def added(self) -> Counter[str]:
        """The lines that the child added to the file, with their counts. All, if the earlier text is unknown."""
        return _lines(self.text) - _lines(self.before)

    @cached_property
    def removed(self) -> Counter[str]:
        """The lines that the file had before the child's change and has no longer, with their counts."""
        return _lines(self.before) - _lines(self.text)

    @property
    def is_compared(self) -> bool:
        """True if both versions are known as text, so that `added` and `removed` are exact."""
        if self.text is None or self.before is None:
            return False
        return not is_binary(self.text)


def read_deliverables(record: Record, site: Site | None) -> list[Deliverable]:
    """Returns the files that the child created or changed, those inside the project first.

    Once the limits on number and size are reached, a file is listed without its text.
    """
    changes = [change for change in record.changed if change.kind != "deleted"]
    if site:
        # A merge commit lists no files of its own, and the child answers for those that it had to resolve.
        changes += [Change(path, "modified") for path in sorted(_conflicted_paths(record) - record.changed_paths)]
    changes.sort(key=lambda change: not record.is_in_project(change.path))
    if site is None:
        texts = _texts_from_the_calls(record)
        return [Deliverable(record.show(change.path), change, text=texts.get(change.path)) for change in changes]
    files: list[Deliverable] = []
    bytes_left = limits.DELIVERABLE_BYTES_IN_ALL
    for change in changes:
        name = record.show(change.path)
        if len(files) < limits.DELIVERABLES and change.size <= min(limits.DELIVERABLE_BYTES, bytes_left):
            files.append(_read(name, change, site))
            bytes_left -= change.size
        else:
            files.append(Deliverable(name, change))
    return files


def _conflicted_paths(record: Record) -> set[str]:
    """Returns the absolute paths of the files in which the child's git commands reported a merge conflict."""
    outputs = (step.event.output for step in record.steps if step.git)
    return {paths.join(record.root, name) for output in outputs for name in _CONFLICT.findall(output)}


def _read(name: str, change: Change, site: Site) -> Deliverable:
    """Reads a changed file's present and earlier text from the workspace. What cannot be read is left as None."""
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


def _texts_from_the_calls(record: Record) -> dict[str, str]:
    """Returns the final text of the files, by path, where the calls alone show it. It is for an unseen workspace.

    That takes a file that was written once, whole, and after the last program that could have replaced it.
    """
    edit_counts = Counter(record.resolve(edit.path) for edit in record.edits)
    last_program = record.programs[-1].index if record.programs else -1
    texts = {}
    for edit in record.edits:
        event = record.events[edit.event]
        path = record.resolve(edit.path)
        if edit_counts[path] > 1 or edit.event <= last_program:
            continue
        if event.kind != "write" or event.old_text or event.cut:
            continue
        if text := event.new_text or event.args.get("content"):
            texts[path] = str(text)
    return texts


def _has_a_digit(cell: str) -> bool:
    """True if a table's cell holds a digit, which helps to tell a row of data from a header."""
    return any(character.isdigit() for character in cell)


def _lines(text: str | None) -> Counter[str]:
    """Counts each line of a text that is not blank, so that two versions of a file can be subtracted."""
    if text is None:
        return Counter()
    return Counter(line for line in text.split("\n") if line.strip())
