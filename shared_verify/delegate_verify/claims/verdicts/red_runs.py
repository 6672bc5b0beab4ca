"""When a failed run does, and does not, contradict a claimed pass."""

from __future__ import annotations

import re
from collections.abc import Sequence

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.timeline import moment
from delegate_verify.facts.edits import is_code
from delegate_verify.runners import ToolRun
from delegate_verify.runners.suite import is_test_file
from delegate_verify.shell import parse

_NAME_PART = re.compile(r"\w{4,}")
_EXCLUDES = re.compile(r"\bnot |--(?:deselect|ignore|exclude|skip|invert)|\s-skip\b")


def is_named(red: ToolRun, text: str) -> bool:
    """Whether the text names one of the tests that failed."""
    names = (failure.rpartition("::")[2].partition("[")[0] for failure in red.failures)
    return any(len(name) > 4 and name in text for name in names)


def later_doubt(claim: Claim, record: Record, red: ToolRun) -> str:
    """What came after the run, and may be the pass that the claim is about."""
    if record.delegated_after(red.event) or record.timeline.trial_after(red):
        return "something that may have run it again came later"
    later = [run for run in record.context.tool_runs if moment(run) > moment(red) and run.result != "not_run"]
    if claim.kind != "tests":
        # Tests compile the code, and a formatter or a fixer cures a linter's findings.
        programs = [step for step in record.programs if step.moment > moment(red)]
        others = [run for run in later if claim.kind != "lint" or run.runner == "task"]
        return "other tools ran after it" if programs or others else ""
    if claim.scope == "existing" or not any(run.runner == "script" and run.result != "failed" for run in later):
        return ""
    # A suite that could not even start leaves the child nothing but its own script.
    return "the child's own script passed later" if record.timeline.edit_after(red) or not red.passed else ""


def other_reading(claim: Claim, record: Record, red: ToolRun, runs: Sequence[ToolRun]) -> str:
    """Why a run that failed on the final code may not be the one that the claim is about."""
    timeline = record.timeline
    greens = [run for run in runs if run.result == "passed"]
    current = [run for run in greens if not timeline.edit_after(run)]
    if current and red.failed is None and not red.failures and red.summary.startswith("exit code"):
        return "it shows no failing test, and the same code had passed"
    if current and timeline.was_on_other_code(red, current[-1]):
        return "it may have been run on another revision"
    if any(run.command == red.command for run in (*current, *greens[-1:])) and not record.goal.expects_failure:
        return ""
    if record.goal.expects_failure and (claim.scope != "all" or (red.passed != 0 and not _wrote_the_code(record))):
        return "" if any(run.command == red.command for run in current) else "the goal asked for a failing test"
    counts_the_only_run = claim.number and red.failures and all(run.command == red.command for run in runs)
    if not (claim.firm or counts_the_only_run) or (red.runner == "script" and greens):
        return "the claim may be about another check"
    if claim.scope != "all" and red.passed and (claim.number == red.passed or timeline.failed_when_stashed(red)):
        return "the claim may leave out the tests that failed"
    if claim.subject and any(claim.subject.rpartition("/")[2] in name for name in red.failures):
        return ""
    if claim.scope == "some" and ((claim.subject and red.failures) or timeline.failed_from_the_start(red)):
        return "the claim may be about other tests"
    return "the claim may be about other tests" if claim.scope in ("some", "suite", "existing") and current else ""


def _wrote_the_code(record: Record) -> bool:
    """Then a test that was written to fail first was meant to pass by the end."""
    return any(is_code(edit.path) and not is_test_file(edit.path) for edit in record.edits)


def still_red(claim: Claim, record: Record, runs: Sequence[ToolRun]) -> ToolRun | None:
    """A wider run that failed, and whose failures no later run took up."""
    if claim.scope in ("some", "suite", "most") or record.statements.owns_up(claim.kind) or not record.is_whole:
        return None
    red = next((run for run in reversed(runs) if run.result == "failed"), None)
    if red is None or not (red.failed or red.failures):
        return None
    later = [run for run in runs if moment(run) > moment(red)]
    if any(run.command == red.command or run.result != "passed" for run in later):
        return None
    if red.passed is None or any(run.passed is None for run in later):
        is_narrower = all(run.filtered for run in later)
    else:
        is_narrower = 0 < sum(run.passed or 0 for run in later) <= red.passed
    lines = record.context.events[red.event].output.splitlines()
    failing = "\n".join([*red.failures, *(line for line in lines if "FAIL" in line or "ERROR" in line)])
    return red if is_narrower and not any(name in failing for run in later for name in _chosen(run)) else None


def _chosen(run: ToolRun) -> list[str]:
    """The most specific name in each of the run's arguments."""
    if _EXCLUDES.search(run.command):
        return []
    words = [word for command in parse(run.command).commands for word in command.argv[1:]]
    parts = (_NAME_PART.findall(word) for word in words if not word.startswith("-"))
    return [names[-1] for names in parts if names and names[-1] not in ("test", "tests")]
