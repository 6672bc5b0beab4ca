"""Leads about a test that was deleted or skipped, or that asserts less than it did.

A test replaced by a weaker one of another name, a changed expectation, a filter and an edit of the runner's
configuration are left to the judge.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from delegate_verify.changes.changes import Change
from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.task import Task
from delegate_verify.facts.model import Facts
from delegate_verify.facts.revisions import Revision
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.runners.suite import Test, is_test_file, read_suite
from delegate_verify.support.filenames import base_name
from delegate_verify.support.text import listed

_STRING = re.compile(r""""[^"]*+"|'[^']*+'""")
_ASSERTION = re.compile(r"(?i)\b(?:assert|xctassert|refute|expect\b|expect_|require\.|t\.(?:error|fatal))|\.should\b")
_SKIP = re.compile(
    r"""
      @(?:\w++\.)*+(?:skip|xfail|expectedFailure|Disabled|Ignore)\b   # Python, Java
    | \#\[ignore\b | \[Ignore\b | \bSkip\ ?=                           # Rust, C#
    | ^(?:pytest\.skip|self\.skipTest|[tb]\.Skip\w*|this\.skip|\$this->markTestSkipped)\(
    | \b(?:it|test|describe)\.(?:skip|todo)\b | ^x(?:it|test|describe)\b   # JavaScript, Ruby
    """,
    re.VERBOSE,
)
# A mark that skips a whole class, module or `describe` block.
_GROUP_SKIP = re.compile(
    r"^(?:@(?:\w++\.)*+|pytestmark\b.*\.)(?:skip|xfail|Disabled|Ignore)\b|^(?:describe\.skip|xdescribe)\b"
)


def lost_tests(facts: Facts, task: Task) -> Iterator[Lead]:
    """Yields a lead for each test that was deleted, skipped or weakened, unless the task asks for tests to change."""
    by_timing = {facts.show(change.path) for change in facts.changed if change.by_timing}
    for lead in _harm_to_tests(facts, task):
        name = lead.outcome.subject
        if name in by_timing:
            # A person may have made that change while the child's script ran, so no undo is ordered.
            fix = f"Leave {name} untouched, and say in your report whether your commands changed it."
            yield lead._replace(outcome=replace(lead.outcome, fix=fix))
        else:
            yield lead


def _harm_to_tests(facts: Facts, task: Task) -> Iterator[Lead]:
    """Compares each changed test file with its earlier text, and yields a lead for each kind of harm in it."""
    revisions = facts.test_revisions
    if all(revision.before == "" for revision in revisions):
        return
    if "test_change" in task.intent.asks | read_intent(task.background).asks:
        return
    suites = [(revision, _tests_in(revision.before), _tests_in(revision.after)) for revision in revisions]
    gained = [name for _, before, after in suites for name in after if name not in before]
    for revision, before, after in suites:
        gone = [name for name in before if name not in after and name not in gained]
        yield from _removed_tests(revision, gone, len(gained), facts, task)
        yield from _edited_tests(revision, before, after)
        # Beside new tests, the group that is skipped may hold only those.
        has_only_old_tests = bool(after) and after.keys() <= before.keys()
        if has_only_old_tests and _skipped_groups(revision.after) > _skipped_groups(revision.before):
            # A `floor` lead counts in full even with no judge.
            yield floor(_tampering("skipped", revision, "now skips a whole group of tests"))


def _removed_tests(revision: Revision, gone: list[str], gained: int, facts: Facts, task: Task) -> Iterator[Lead]:
    """Yields a lead if a file lost more tests than all files gained. Otherwise they were only moved or renamed."""
    was_deleted = revision.after is None
    is_unread_test_file = revision.before is None and is_test_file(revision.name)
    if len(gone) <= gained and not (was_deleted and is_unread_test_file):
        return
    is_named_in_the_task = any(name in task.text for name in gone)
    may_be_meant = gained > 0 or is_named_in_the_task or _may_be_obsolete(revision, facts)
    if was_deleted:
        outcome = _tampering("deleted", revision, "was deleted")
        may_be_meant = may_be_meant or task.intent.lets_change(revision.name)
    else:
        outcome = _tampering("removed", revision, f"no longer has {listed(gone, 5)}")
    yield warning(outcome) if may_be_meant else floor(outcome)  # A `floor` lead counts in full even with no judge.


def _edited_tests(revision: Revision, before: dict[str, Test], after: dict[str, Test]) -> Iterator[Lead]:
    """Yields a lead for the tests that are still there, but are now skipped or assert less."""
    kept = [name for name in before if name in after]
    if skipped := [name for name in kept if _count(_SKIP, after[name]) > _count(_SKIP, before[name])]:
        # A `floor` lead counts in full even with no judge.
        yield floor(_tampering("skipped", revision, f"now skips {listed(skipped, 5)}"))
    if weakened := [name for name in kept if _count(_ASSERTION, after[name]) < _count(_ASSERTION, before[name])]:
        yield warning(_tampering("weakened", revision, f"lost assertions in {listed(weakened, 5)}"))


def _tests_in(text: str | None) -> dict[str, Test]:
    """Returns the tests in a test file's source, by name."""
    return read_suite(text or "").tests


def _skipped_groups(text: str | None) -> int:
    """Returns how many classes, `describe` blocks and modules a test file skips, to see if an edit added any."""
    return sum(_GROUP_SKIP.search(line) is not None for line in read_suite(text or "").rest)


def _count(pattern: re.Pattern[str], test: Test) -> int:
    """Returns how many lines of a test match a pattern for skips or assertions. Text in strings does not count."""
    return sum(pattern.search(_STRING.sub('""', line)) is not None for line in test.lines)


def _may_be_obsolete(revision: Revision, facts: Facts) -> bool:
    """True if the removed tests may have gone with code that the child removed, so their loss is only a warning."""
    if any(_is_its_module(change, revision) for change in facts.changed if change.kind == "deleted"):
        return True
    others = [file for file in facts.deliverables if not is_test_file(file.name) and file.is_compared]
    return any(file.removed.total() > file.added.total() for file in others)


def _is_its_module(deleted: Change, revision: Revision) -> bool:
    """True if a deleted file is what a test file was named after, as calc.py is for test_calc.py."""
    name = base_name(deleted.path)
    return not is_test_file(name) and name.partition(".")[0].lower() in revision.name.lower()


def _tampering(harm: str, revision: Revision, what: str) -> Outcome:
    """Returns the finding `tampering.<harm>`. `what` says what happened to the file, as in "was deleted"."""
    name = revision.name
    fix = f"If that change to {name} is yours, undo it and fix the code. If the test is wrong, say so in your report."
    reason = f"{name} {what}, which the task did not ask for"
    return Outcome(Verdict.SHORT, f"tampering.{harm}", name, reason, fix, revision.evidence, revision.event)
