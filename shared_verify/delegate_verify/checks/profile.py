"""The checks behind the built-in profiles."""

from __future__ import annotations

from dataclasses import replace

from delegate_verify.checks.base import Check
from delegate_verify.checks.constraints.sight import passed_if_seen, undo_advice
from delegate_verify.checks.context import Context
from delegate_verify.checks.scope import changed_outside_scratch
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.history import Standing
from delegate_verify.facts.model import Facts
from delegate_verify.facts.observation import Observation
from delegate_verify.facts.web import bare_url
from delegate_verify.leads.tests import expects_red, is_old_failure
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.report.claims import Cited
from delegate_verify.support.text import listed, quoted, shorten

_RUN_THE_TESTS = "Run the tests after your last edit, and report what they print."


class TestedAfterEdits(Check):
    """The `code` profile: a passing test run follows the last edit of code."""

    type: str = "code"

    def describe(self) -> str:
        return "if you edit code, run the tests after your last edit; they must pass"

    def evaluate(self, context: Context) -> list[Outcome]:
        """Returns whether the tests ran and passed after the last code edit, or nothing if no code was edited."""
        if not context.facts.edited_code:
            return []
        tests = context.facts.history.tests
        if tests is None:
            return [_tests_are_missing(context, edited_file="")]
        if tests.run.result == "empty":
            raise UndecidableError("the test runner found no tests")
        if tests.edited_after:
            return [_tests_are_missing(context, tests.edited_after)]
        if tests.run.result == "not_run":
            return [_tests_never_started(context, tests)]
        evidence: Evidence = "rerun" if tests.is_rerun else "recorded"
        verdict, reason = _verdict_on(tests, context), f"The tests had to pass after the last code edit, and {tests}"
        return [Outcome(verdict, "profile.tests", tests.run.command, reason, _RUN_THE_TESTS, evidence, tests.event)]


def _tests_are_missing(context: Context, edited_file: str) -> Outcome:
    """Returns the failure for edited code that was not tested. `edited_file` is an edit after the last run, or ""."""
    _require_every_call(context)
    names = edited_file or listed(map(context.show, changed_outside_scratch(context)), 3)
    reason = f"The tests had to run after the last code edit ({names}), but did not"
    return Outcome(Verdict.FAILED, "profile.tests", "not run", reason, _RUN_THE_TESTS, "recorded")


def _tests_never_started(context: Context, tests: Standing) -> Outcome:
    """Returns the failure for a test command that ended before any test ran, with its exit code if that is known."""
    _require_every_call(context)
    run = tests.run
    steps = (step for step in context.facts.steps if step.moment == (tests.event, run.position))
    exit_code = next((step.exit_code for step in steps), None)
    ending = f"exited with code {exit_code}" if exit_code else "ended"
    reason = f"{quoted(run.command)} {ending} before any test ran: {shorten(run.summary, 160)}"
    fix = f"Find out why the tests did not start. {_RUN_THE_TESTS}"
    evidence: Evidence = "rerun" if tests.is_rerun else "recorded"
    return Outcome(Verdict.FAILED, "profile.tests", run.command, reason, fix, evidence, tests.event)


def _require_every_call(context: Context) -> None:
    """Raises `UndecidableError` if calls are missing from the record, since the tests may have run in one of them."""
    if not context.has_every_event:
        raise UndecidableError("no test run was seen after the last edit, but not every call was recorded")


def _verdict_on(tests: Standing, context: Context) -> Verdict:
    """Returns the verdict on the last test run. Failures that were asked for, or are older than the work, only warn."""
    if tests.is_green:
        return Verdict.PASSED
    if not tests.is_red:
        raise UndecidableError(f"it is not clear whether the tests pass: {tests}")
    if context.site and context.site.siblings_were_editing():
        raise UndecidableError("the tests failed, but another agent has been editing the same files")
    if expects_red(context.facts, context.intent) or is_old_failure(tests, context.facts, context.intent):
        return Verdict.WARNING
    return Verdict.FAILED


class NoChanges(Check):
    """The review profiles: a reviewer changes no file."""

    type: str = "review"

    def describe(self) -> str:
        return "change no files"

    def evaluate(self, context: Context) -> Outcome:
        """Returns a failure if the child changed any file other than a temporary one."""
        changed = changed_outside_scratch(context)
        if not changed:
            return passed_if_seen(context, "profile.no_changes")
        names = listed(map(context.show, changed))
        reason = f"The reviewer was to change no files, but changed {names}"
        return Outcome(Verdict.FAILED, "profile.no_changes", names, reason, undo_advice(context, changed))


class SourcesOpened(Check):
    """The `research` profile: the child opened every URL that it cites."""

    type: str = "research"

    def describe(self) -> str:
        return "you opened every source that you cite"

    def evaluate(self, context: Context) -> list[Outcome]:
        """Returns a finding for each URL that the report cites, which says whether the child opened it."""
        urls = dict.fromkeys(claim.url for claim in context.claims if isinstance(claim, Cited))
        return [_check_opened(url, context.facts) for url in urls]


def _check_opened(url: str, facts: Facts) -> Outcome:
    """Returns whether the child opened a URL that it cites. One that it only saw in a result is a lesser fault."""

    def finding(observed: Observation) -> Outcome:
        """Returns the finding on the report's citation of the URL, given what the record shows."""
        return observed.of_claim("source.opened", shorten(url), f"cites {url}", "Open it, or stop citing it.")

    if requests := facts.web.requests_for(url):
        # The last request that succeeded, or else the last of all.
        best = max(reversed(requests), key=lambda request: not request.failure)
        return finding(Observation(not best.failure, f"the request for it failed ({best.failure})", event=best.event))
    if facts.web.may_have_opened(url) or not facts.is_complete:
        return finding(Observation(None, "not every page that the subagent opened could be seen"))
    if bare_url(url) in facts.seen.folded:  # All the text that the child was shown, in lower case.
        shown = finding(Observation(False, "the subagent only saw it mentioned, and never opened it"))
        return replace(shown, verdict=Verdict.SHORT)
    return finding(Observation(False, "no tool fetched it or showed it"))


CHECKS = (TestedAfterEdits(id="tests"), NoChanges(id="no-changes"), SourcesOpened(id="sources"))
