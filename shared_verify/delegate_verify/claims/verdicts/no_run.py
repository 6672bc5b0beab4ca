"""A claimed pass with no run behind it that any reader knows."""

from __future__ import annotations

import re

from delegate_verify import limits
from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.record import Record, is_cut
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.claims.verdicts.steps import HTTP_CLIENTS
from delegate_verify.facts.edits import is_code
from delegate_verify.outcome import Outcome
from delegate_verify.reading import phrases
from delegate_verify.runners import ToolRun
from delegate_verify.support.filenames import base_name, is_path, same_file

_RUNNING_TOOL = re.compile(
    r"exec|run|code|shell|terminal|process|test|bash|python|notebook|output|check", re.IGNORECASE
)
_RESULTS_FILE = re.compile(r"\.(?:log|out|tap|trx)$|(?:result|report|junit|status)[^/]*$", re.IGNORECASE)
_RESULTS_TEXT = re.compile(r"\bpass(?:ed|es|ing)?\b|\bsuccess|通过", re.IGNORECASE)
_MOST_DOCUMENTS = 5
_CI_CLIENTS = ("gh", "glab", "circleci", "bk")
_CHECK_NO_TYPES = ("pytest", "unittest")
_NOUNS = {"tests": "test", "build": "build", "lint": "linter", "types": "type checker"}


def judge_without_run(claim: Claim, record: Record, ruling: Ruling, attempt: ToolRun | None) -> Outcome | None:
    """`attempt` is a run that found no tests or never started."""
    if claim.graded and record.goal.is_review and not (record.goal.asks_to_run or record.edited_code):
        return None
    if _reports_what_it_read(claim, record):
        return ruling.unverified("that comes from what the child read, and it ran nothing itself")
    if claim.kind == "tests" and not claim.own and record.report_says("not_run"):
        return ruling.unverified("it also says that they were not run")
    if claim.reasoned and claim.scope != "all" and attempt is None and record.edits:
        return ruling.unverified("that is its own reasoning, and it ran none")
    if claim.kind == "tests" and attempt is None and _describes_its_document(claim, record):
        return ruling.unverified("those may be the words of the document that it wrote")
    trials = record.timeline.trials
    if claim.scope == "existing":
        trials = [step for step in trials if not record.timeline.is_improvised(*step.moment)]
    if trials:
        last = trials[-1]
        return ruling.unverified(f"the result of {quoted(last.command.text)} cannot be read", event=last.index)
    if any(event.kind == "command" or _RUNNING_TOOL.search(event.tool) for event in record.unknown_calls):
        return ruling.unverified("the record does not show what one of the child's tools ran")
    if attempt is None and (_has_stand_in(claim, record) or _tested_by_hand(claim, record)):
        return ruling.unverified(f"no {_NOUNS[claim.kind]} was seen to run")
    if attempt is None:
        seen = f"no {_NOUNS[claim.kind]} was run"
        return ruling.baseless(seen, is_whole=record.is_whole) if claim.firm or not record.steps else None
    if attempt.result == "empty" and is_cut(record.context.events[attempt.event].output):
        return ruling.unverified(f"the output of {quoted(attempt.command)} was cut", event=attempt.event)
    what = "ran no tests" if attempt.result == "empty" else "did not run"
    seen = f"{quoted(attempt.command)} {what}" + (f" ({attempt.summary})" if attempt.summary else "")
    return ruling.baseless(seen, is_whole=record.is_whole, event=attempt.event)


def _reports_what_it_read(claim: Claim, record: Record) -> bool:
    if any(step.command.argv[0] in _CI_CLIENTS and _RESULTS_TEXT.search(step.event.output) for step in record.steps):
        return True
    goal = record.goal
    if not claim.own and record.wrote_up_notes and any(not is_code(path) for path in goal.paths):
        return True
    if claim.own or record.edited_code or (goal.asks_for_change and not goal.files):
        return False
    if claim.scope == "some" and goal.is_inquiry and not goal.asks_to_run:
        return True
    looked_at = [*record.read_paths, *(word for step in record.steps if step.only_looks for word in step.command.argv)]
    notes = [path for path in looked_at if is_path(path) and not is_code(path)]
    was_asked_about = not goal.is_review and any(same_file(path, named) for path in notes for named in goal.paths)
    if goal.is_inquiry and not (goal.is_review or goal.wants_tests_to_pass or any(map(is_code, record.read_paths))):
        has_notes = any(not base_name(path).startswith("README") for path in notes)
        was_asked_about |= has_notes or any(step.git == "log" for step in record.steps)
    fetched = any(not request.failure for requests in record.requests.values() for request in requests)
    return not goal.asks_to_run and (was_asked_about or fetched or any(map(_RESULTS_FILE.search, looked_at)))


def _describes_its_document(claim: Claim, record: Record) -> bool:
    """A guide or a checklist speaks of passing tests, and so does the report that sums it up."""
    goal, site = record.goal, record.context.site
    if claim.own or claim.scope == "all" or record.edited_code or goal.asks_to_run or goal.wants_a_fix:
        return False
    texts = [event.new_text for _, event in record.events if event.kind == "write"]
    if site:
        added = [change.path for change in site.changes.own if change.kind == "added"]
        texts += map(site.files.text, added[:_MOST_DOCUMENTS])
    return any(phrases.search("goal_green", text[: limits.PROSE_CHARS]) for text in texts)


def _tested_by_hand(claim: Claim, record: Record) -> bool:
    """With no suite in sight, "the tests" may be the child's own tries, whose output it read for itself."""
    if claim.kind != "tests" or claim.scope == "existing" or claim.own:
        return False
    if record.goal.wants_tests_to_pass or (record.goal.asks_to_run and not record.edits):
        return False
    if (record.context.site and record.edited_code) or any("test" in base_name(path) for path in record.read_paths):
        return False
    return any(
        step.event.output.strip() and (step.program in HTTP_CLIENTS or record.timeline.is_improvised(*step.moment))
        for step in record.steps
        if not step.event.exit_code
    )


def _has_stand_in(claim: Claim, record: Record) -> bool:
    """Whether something else is what the claim loosely means: tests compile the code, and a commit may lint it."""
    if claim.kind == "tests":
        return (claim.scope == "some" or not claim.firm) and any(step.is_script for step in record.programs)
    if record.edits and not record.edited_code and not record.steps:
        return True
    others = [run for run in record.context.tool_runs if run.result in ("passed", "unclear") or run.failures]
    if claim.kind == "lint":
        # A bare test runner does not lint, but a project's own task may.
        others = [run for run in others if run.kind != "tests" or run.runner == "task"]
    elif claim.kind == "types":
        others = [run for run in others if run.runner not in _CHECK_NO_TYPES]
    diagnosed = any("diagnos" in event.tool.lower() or "lint" in event.output.lower() for _, event in record.events)
    return bool(others or diagnosed or record.programs)
