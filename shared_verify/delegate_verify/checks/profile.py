"""The checks behind the built-in profiles."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegate_verify.contract.check import Check
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import listed, shorten

if TYPE_CHECKING:
    from delegate_verify.context import Context
    from delegate_verify.runners import ToolRun


class TestedAfterEdits(Check):
    type: str = "code"

    def describe(self) -> str:
        return "if you edit code, run the tests after your last edit; they must pass"

    def evaluate(self, context: Context) -> list[Outcome]:
        from delegate_verify.checks.recorded_command import RecordedRun, edit_after, failed_before_any_edit
        from delegate_verify.facts.edits import is_code
        from delegate_verify.reading.goal import read_goal

        code = [context.show(path) for path in _changed_in_project(context) if is_code(path)]
        if not code:
            return []
        fix = "Run the tests after your last edit, and report what they print."
        runs = [run for run in context.tool_runs if run.kind == "tests" and run.result not in ("not_run", "empty")]
        last = runs[-1] if runs else None
        later = last and edit_after(context, RecordedRun(last.event, last.position, context.events[last.event]), ())
        if last and later and _passes_again(context, last):
            return [Outcome(Verdict.PASSED, "profile.tests", last.command, evidence="rerun")]
        if last is None and any(run.kind == "tests" and run.result == "empty" for run in context.tool_runs):
            raise UndecidableError("the test runner found no tests")
        if last is None or later:
            if not context.has_every_event:
                raise UndecidableError(
                    "no test run follows the last edit, and the record of the child's calls is not whole"
                )
            reason = f"the tests had to run after the last code edit ({later or listed(code, 3)}), but did not"
            return [Outcome(Verdict.FAILED, "profile.tests", "not run", reason, fix, "recorded")]
        if last.result == "unclear":
            raise UndecidableError(f"the output of `{shorten(last.command)}` does not show whether the tests passed")
        verdict = Verdict.PASSED
        if last.result == "failed":
            if context.site and context.site.siblings_were_editing():
                raise UndecidableError("the tests failed, but another agent has been editing the same tree")
            expected = read_goal(context.goal).expects_failure or failed_before_any_edit(
                context, context.events[last.event]
            )
            verdict = Verdict.WARNING if expected else Verdict.FAILED
        reason = f"the last test run, `{shorten(last.command)}`, {last.result}: {shorten(last.summary)}"
        return [Outcome(verdict, "profile.tests", last.command, reason, fix, "recorded", last.event)]


class NoChanges(Check):
    type: str = "review"

    def describe(self) -> str:
        return "change no files"

    def evaluate(self, context: Context) -> Outcome:
        if names := listed(map(context.show, _changed_in_project(context))):
            reason = f"a review must change no files, but it changed {names}"
            return Outcome(Verdict.FAILED, "profile.no_changes", names, reason, f"Undo your changes to {names}.")
        return Outcome(Verdict.PASSED, "profile.no_changes", "")


class SourcesOpened(Check):
    type: str = "research"

    def describe(self) -> str:
        return "you opened every source that you cite"

    def evaluate(self, context: Context) -> list[Outcome]:
        from delegate_verify.claims.sources import check_sources_opened

        return check_sources_opened(context)


def _passes_again(context: Context, run: ToolRun) -> bool:
    from delegate_verify.runners import read_runs

    site, directory = context.site, run.directory
    rerun = site.rerun(run.command, context.resolve(directory)) if site and directory else None
    return rerun is not None and {fresh.result for fresh in read_runs([rerun.event])} == {"passed"}


def _changed_in_project(context: Context) -> list[str]:
    return [change.path for change in context.changed if not context.rules.is_scratch(change.path)]


CHECKS = (TestedAfterEdits(id="tests"), NoChanges(id="no-changes"), SourcesOpened(id="sources"))
