"""The checks behind the built-in profiles."""

from __future__ import annotations

from dataclasses import replace

from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.model import Facts
from delegate_verify.facts.observation import Observation
from delegate_verify.facts.web import bare_url
from delegate_verify.leads.tests import expects_red, is_old_failure
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.report.claims import Cited
from delegate_verify.support.text import listed, shorten


class TestedAfterEdits(Check):
    type: str = "code"

    def describe(self) -> str:
        return "if you edit code, run the tests after your last edit; they must pass"

    def evaluate(self, context: Context) -> list[Outcome]:
        facts = context.facts
        if not facts.edited_code:
            return []
        fix = "Run the tests after your last edit, and report what they print."
        standing = facts.history.tests
        if standing and standing.run.result == "empty":
            raise UndecidableError("the test runner found no tests")
        if standing is None or standing.run.result == "not_run" or standing.edited_after:
            if not facts.is_complete:
                raise UndecidableError("no test run follows the last edit, and the record is not complete")
            code = (standing and standing.edited_after) or listed(map(context.show, _changed_in_project(context)), 3)
            reason = f"the tests had to run after the last code edit ({code}), but did not"
            return [Outcome(Verdict.FAILED, "profile.tests", "not run", reason, fix, "recorded")]
        if not (standing.is_green or standing.is_red):
            raise UndecidableError(f"the record does not show whether the tests pass: {standing}")
        verdict = Verdict.PASSED
        if standing.is_red:
            if context.site and context.site.siblings_were_editing():
                raise UndecidableError("the tests failed, but another agent has been editing the same tree")
            is_expected = expects_red(facts, context.intent) or is_old_failure(standing, facts, context.intent)
            verdict = Verdict.WARNING if is_expected else Verdict.FAILED
        evidence: Evidence = "rerun" if standing.is_rerun else "recorded"
        reason = f"the last test run: {standing}"
        return [Outcome(verdict, "profile.tests", standing.run.command, reason, fix, evidence, standing.event)]


class NoChanges(Check):
    type: str = "review"

    def describe(self) -> str:
        return "change no files"

    def evaluate(self, context: Context) -> Outcome:
        from delegate_verify.checks.constraints.no_changes import check_no_changes

        return check_no_changes(context)


class SourcesOpened(Check):
    type: str = "research"

    def describe(self) -> str:
        return "you opened every source that you cite"

    def evaluate(self, context: Context) -> list[Outcome]:
        urls = dict.fromkeys(claim.url for claim in context.claims if isinstance(claim, Cited))
        return [_opened(url, context.facts) for url in urls]


def _opened(url: str, facts: Facts) -> Outcome:
    def found(observed: Observation) -> Outcome:
        return observed.of_claim("source.opened", shorten(url), f"cites {url}", "Open it, or stop citing it.")

    if requests := facts.web.requests_for(url):
        best = max(reversed(requests), key=lambda request: not request.failure)
        return found(Observation(not best.failure, f"the request for it failed ({best.failure})", event=best.event))
    if facts.web.may_have_opened(url) or not facts.is_complete:
        return found(Observation(None, "the record does not show all that the child opened"))
    if bare_url(url) in facts.seen.folded:
        shown = found(Observation(False, "the child was only shown it, and never opened it"))
        return replace(shown, verdict=Verdict.SHORT)
    return found(Observation(False, "no tool fetched it or showed it"))


def _changed_in_project(context: Context) -> list[str]:
    return [change.path for change in context.changed if not context.rules.is_scratch(change.path)]


CHECKS = (TestedAfterEdits(id="tests"), NoChanges(id="no-changes"), SourcesOpened(id="sources"))
