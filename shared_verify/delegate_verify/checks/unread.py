"""Says what lay past a limit of size, so that a part that was never examined does not pass in silence."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify import limits
from delegate_verify.checks.context import Context
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Unread
from delegate_verify.runners.suite import is_test_file
from delegate_verify.support.text import counted, listed


def note_what_was_not_read(context: Context) -> Iterator[Outcome]:
    """Yields a note for each part of the task, the report, the calls or the files that was too large to examine."""
    for reason in _past_a_limit(context):
        yield Outcome(Verdict.WARNING, "limit", "", reason)
    if len(context.facts.deliverables) > limits.DELIVERABLES:
        reason = f"So many files changed that only {limits.DELIVERABLES} were checked for damage"
        yield Outcome(Verdict.UNVERIFIED, "changes.too_many", "", reason)


def _past_a_limit(context: Context) -> Iterator[str]:
    """Yields a sentence for the task, the report, the commands and the test files, where too long to be read whole."""
    if len(context.goal) > limits.GOAL_CHARS:
        yield f"Only the first {limits.GOAL_CHARS:,} characters of the task were read for what it requires"
    if Unread() in context.claims:
        yield "The report is too long for all that it says to be judged"
    if too_long := sum(len(event.command) > limits.COMMAND_CHARS for event in context.events):
        yield f"{counted(too_long, 'command')} of over {limits.COMMAND_CHARS:,} characters could not be read"
    files = context.facts.deliverables if context.site else []
    if unread := [file.name for file in files if file.text is None and is_test_file(file.name)]:
        yield f"Some test files were too large or too many to be checked for lost tests: {listed(unread, 3)}"
