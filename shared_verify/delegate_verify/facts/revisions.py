"""Reads the test files that the child changed, before and after."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.site import Site
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import UNDOING
from delegate_verify.outcome import Evidence
from delegate_verify.runners.suite import may_hold_tests


class Revision(NamedTuple):
    """The text of a test file, or of the edited part of it, before and after the child changed it."""

    name: str
    before: str | None
    """Empty for a new file, and None if unknown."""
    after: str | None
    """None if it was deleted."""
    evidence: Evidence = "workspace"
    event: int | None = None


def read_revisions(record: Record, site: Site | None, deliverables: Sequence[Deliverable]) -> list[Revision]:
    """Returns the changed and deleted test files, from the workspace if it can be seen and otherwise from the calls."""
    if site is None:
        return list(_from_the_calls(record))[: limits.DELIVERABLES]
    revisions = [
        Revision(file.name, file.before, file.text)
        for file in deliverables
        if may_hold_tests(file.name) and file.text is not None
    ]
    deleted = [change.path for change in record.changed if change.kind == "deleted"]
    deleted_tests = [path for path in deleted if may_hold_tests(record.show(path))]
    for path in deleted_tests[: limits.DELIVERABLES]:
        with contextlib.suppress(UndecidableError):
            revisions.append(Revision(record.show(path), site.changes.text_before(path), after=None))
    return revisions


def _from_the_calls(record: Record) -> Iterator[Revision]:
    """Yields the changes to test files that the calls alone show: a deletion, a single edit, or a whole new text.

    It yields nothing if git may have taken edits back, and skips a file whose several edits may cancel each other.
    """
    if any(step.git in UNDOING for step in record.steps):
        return
    indexes_by_path: dict[str, list[int]] = {}
    for edit in record.edits:
        indexes_by_path.setdefault(record.resolve(edit.path), []).append(edit.event)
    deleted = {change.path for change in record.changed if change.kind == "deleted"}
    moved_a_file = any("mv" in (step.program, step.git) for step in record.steps)
    for path, indexes in indexes_by_path.items():
        name = record.show(path)
        if not may_hold_tests(name) or not record.is_in_project(path):
            continue
        events = [record.events[index] for index in indexes]
        if path in deleted and not moved_a_file:
            yield Revision(name, before=None, after=None, evidence="recorded", event=indexes[-1])
        elif len(events) == 1 or not any(event.old_text for event in events):
            yield Revision(name, events[-1].old_text, events[-1].new_text, "recorded", indexes[-1])
