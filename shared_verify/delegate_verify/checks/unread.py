"""Saying what lay past a limit, so that a part that was never examined does not pass in silence."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify import limits
from delegate_verify.checks.context import Context
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.runners.suite import may_hold_tests
from delegate_verify.support.text import counted, listed


def note_what_was_not_read(context: Context) -> Iterator[Outcome]:
    return (Outcome(Verdict.WARNING, "limit", "", reason) for reason in _past_a_limit(context))


def _past_a_limit(context: Context) -> Iterator[str]:
    if len(context.goal) > limits.GOAL_CHARS:
        yield f"only the first {limits.GOAL_CHARS:,} characters of the task were read for what it requires"
    if long := sum(len(event.command) > limits.COMMAND_CHARS for event in context.events):
        yield f"{counted(long, 'command')} of over {limits.COMMAND_CHARS:,} characters could not be read"
    tests = [change.path for change in context.changed if may_hold_tests(context.show(change.path))]
    if len(tests) > limits.TEST_FILES:
        yield f"only {limits.TEST_FILES} of {len(tests):,} changed test files were examined for tampering"
    infos = context.site.workspace.stat(tests[: limits.TEST_FILES]) if context.site and tests else []
    if large := [context.show(info.real_path) for info in infos if info.size > limits.TEST_FILE_CHARS]:
        yield f"too large to be examined for tampering: {listed(large, 3)}"
