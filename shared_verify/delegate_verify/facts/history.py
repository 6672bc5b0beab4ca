"""The history of test runs, builds and linters, which claims, profiles and `command` checks all share."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from delegate_verify.changes.edits import is_code
from delegate_verify.events import Event
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import Moment, Step, moment
from delegate_verify.runners import ToolRun, read_runs
from delegate_verify.shell import git_moves
from delegate_verify.support.cached import cached_property
from delegate_verify.support.text import listed, quoted, shorten

# A formatter or git rewrites files without editing the code.
_MAY_ONLY_TIDY = re.compile(r"fmt|format|lint|black|isort|prettier|ruff|pre-commit|--fix|--write|\bgit\b")
# Inline code that writes a file: "write_text(", "fs.writeFile" or "open(path, 'w')".
_INLINE_WRITE = re.compile(r"write_text\(|writeFile|File\.write|open\([^()]{1,200}, ?['\"][wa]")
_NAME = re.compile(r"[a-z][a-z0-9]{2,}")
# The name of a function that is called: "parse" in "parse(text)".
_CALLED = re.compile(r"\b(\w{3,})\(")
_COMMON_WORDS = frozenset({"the", "and", "for", "with", "test", "tests", "that", "when", "not", "fix"})
_WHOLE_PROJECT = frozenset({".", "./..."})
# `not_run` also stands for a command that did run, and exited with an error before any test.
_RESULT_IN_WORDS = {"empty": "ran no tests", "not_run": "ran no tests", "unclear": "left no clear result"}


def describe(run: ToolRun) -> str:
    """Returns a run's command and result as a clause, such as "`pytest` failed (1 failed; test_sum)"."""
    clause = f"{quoted(run.command)} {_RESULT_IN_WORDS.get(run.result, run.result)}"
    details = [detail for detail in (shorten(run.summary, 120), listed(run.failures, 3)) if detail]
    if not details:
        return clause
    return f"{clause} ({'; '.join(details)})"


class Standing(NamedTuple):
    """The final result of a suite, a build or a linter, and any reason not to rely on that result."""

    run: ToolRun
    output: str
    edited_after: str = ""
    """A file that was edited after the run, which makes its result stale."""
    is_rerun: bool = False
    """True if the verifier ran the command itself, after the child had finished."""
    doubt: str = ""
    """Why a failed run may not be the final result."""

    @property
    def is_red(self) -> bool:
        """True if the run failed, and nothing since may have changed that."""
        if self.edited_after or self.doubt:
            return False
        return self.run.result == "failed"

    @property
    def is_green(self) -> bool:
        """True if the run passed, and no code was edited since."""
        return self.run.result == "passed" and not self.edited_after

    @property
    def event(self) -> int | None:
        """The index of the run's event, or None for a rerun, which is not in the record."""
        return None if self.is_rerun else self.run.event

    def __str__(self) -> str:
        """Returns the run's command and result as a clause for a finding, and says so if it was our rerun."""
        return f"when run again, {describe(self.run)}" if self.is_rerun else describe(self.run)


class History:
    """Puts the child's test runs and edits in order, to tell which results still hold for the final code.

    `own_checks` are the moments at which the child ran something else that may have been a check.
    """

    def __init__(self, record: Record, own_checks: Sequence[Moment]) -> None:
        """Works out the test suite's final result from the recorded runs."""
        self._record = record
        self._own_checks = own_checks
        runs = self.runs("tests")
        self.tests: Standing | None = self._standing_of(runs) if runs else None
        """The final result of the test suite, or None if no tests were run."""

    def runs(self, kind: str) -> list[ToolRun]:
        """Returns the runs of one kind, such as "tests", except those on code that lacked the child's work."""
        return [run for run in self._record.tool_runs if run.kind == kind and not self.is_on_other_code(moment(run))]

    def worth_running_again(self) -> ToolRun | None:
        """Returns the test run that the verifier should repeat to settle the suite's result, or None.

        That is the deciding run if it is stale, doubted or unclear. If it passed, it is another command's last failure.
        """
        last = self.tests
        if last is None:
            return None
        if last.edited_after or last.doubt or last.run.result == "unclear":
            return last.run
        if last.is_green and self.left_red:
            return self.left_red[-1]
        return None

    def take_rerun(self, event: Event) -> None:
        """Makes the verifier's rerun the suite's final result, if it is clear. Only failing tests overturn a pass."""
        rerun = self.as_rerun(event)
        if rerun is None or rerun.run.result not in ("passed", "failed", "empty"):
            return
        was_green = self.tests is not None and self.tests.is_green
        if was_green and not rerun.run.failed:
            return
        self.tests = rerun

    def as_rerun(self, event: Event) -> Standing | None:
        """Reads the `event` of the verifier's own rerun as a result, or None if it shows no run. It runs nothing.

        If the command ran several suites, a failed one decides.
        """
        runs = read_runs([event])
        if not runs:
            return None
        failed = [run for run in runs if run.result == "failed"]
        deciding = failed[-1] if failed else runs[-1]
        return Standing(deciding._replace(event=len(self._record.events)), event.output, is_rerun=True)

    @cached_property
    def left_red(self) -> list[ToolRun]:
        """The failed test runs that no later run of the same command turned into a pass, one for each command."""
        last_by_command = {run.command: run for run in self.runs("tests") if run.result in ("passed", "failed")}
        return [run for run in last_by_command.values() if run.result == "failed"]

    @cached_property
    def hidden_failure(self) -> ToolRun | None:
        """The last failed test run, if no edit and no rerun of its tests followed, so that a later pass hides it."""
        runs = [run for run in self.runs("tests") if run.result in ("passed", "failed") and run.runner != "script"]
        red = next((run for run in reversed(runs) if run.result == "failed"), None)
        if red is None or not _shows_failing_tests(red):
            return None
        if self.edit_after(moment(red)):
            return None
        if any(step.moment > moment(red) for step in self._record.writers):
            return None  # That command may have mended the code.
        later_runs = runs[runs.index(red) + 1 :]
        return None if _may_have_been_retried(red, later_runs) else red

    def edit_after(self, at: Moment, matters: Callable[[str], bool] = is_code) -> str:
        """Returns the name of a project file that was edited after a moment and `matters`, or "" if there is none.

        Returns "the code" if there was a later edit whose file is unknown.
        """
        for path in self._paths_edited_after(at):
            if self._record.is_in_project(path) and matters(path):
                return self._record.show(path)
        if self._unnamed_edits and self._unnamed_edits[-1] > at:
            return "the code"
        return ""

    def is_on_other_code(self, at: Moment) -> bool:
        """True if a run at this moment tested code without the child's work, which was stashed or on another branch."""
        moves_so_far = bisect_right(self._departures_and_returns, at)
        is_away = moves_so_far % 2 == 1
        return is_away and moves_so_far < len(self._departures_and_returns)

    def failed_before(self, red: ToolRun) -> bool:
        """True if the tests that fail in this run also failed without the child's edits, so that it did not break them.

        Tests are compared by name, or by the command and the number of failures if the run names none.
        """
        earlier = [run for run in self._runs_without_the_edits if run.result == "failed" and run is not red]
        if red.failures:
            return set(red.failures) <= {name for run in earlier for name in run.failures}
        if not red.failed:
            return False
        return any(run.command == red.command and run.failed == red.failed for run in earlier)

    def is_about(self, standing: Standing, words: frozenset[str]) -> bool:
        """True if the task seems to be to fix these failing tests: one of its `words` names a test or what it calls.

        It is false if the child fixed some other test on the way, since that test is then the likelier subject.
        """
        failures = set(standing.run.failures)
        if failures and any(set(run.failures) - failures for run in self._runs_without_the_edits):
            return False
        names = {name.lower() for name in _CALLED.findall(standing.output)}
        for failure in failures:
            test_name = re.split(r"::|\.py\b", failure)[-1]
            names.update(_NAME.findall(test_name.lower()))
        return not words.isdisjoint(names - _COMMON_WORDS)

    def _standing_of(self, runs: Sequence[ToolRun]) -> Standing:
        """Returns the suite's final result as the recorded runs show it."""
        run = self._deciding_run(runs)
        doubt = self._doubt(run) if run.result == "failed" else ""
        return Standing(run, self._record.events[run.event].output, self.edit_after(moment(run)), doubt=doubt)

    def _deciding_run(self, runs: Sequence[ToolRun]) -> ToolRun:
        """Returns the run that best shows how the suite ended.

        That is the last one, unless it says little and an earlier, clear run was made on the same code.
        """
        with_results = [run for run in runs if run.result in ("passed", "failed", "unclear")]
        if not with_results:
            return runs[-1]
        # The child's own script does not speak for a suite.
        suite_runs = [run for run in with_results if run.runner != "script"]
        *earlier, last = suite_runs or with_results
        if not self._says_little(last):
            return last
        clear = next((run for run in reversed(earlier) if run.result != "unclear"), None)
        if clear is None or self.edit_after(moment(clear)):
            return last
        if clear.result == "passed" or clear.command == last.command:
            return clear
        return last

    def _says_little(self, run: ToolRun) -> bool:
        """True if a run is too vague to decide the result: unclear, or failed with no failing test or summary."""
        if run.result != "failed":
            return run.result == "unclear"
        return not _shows_failing_tests(run) and run.summary not in self._record.events[run.event].output

    def _doubt(self, red: ToolRun) -> str:
        """Returns why a failed run may not be the suite's final result, or "" if there is no reason to doubt it."""
        if any(index > red.event for index in self._record.nested):
            return "another agent that the subagent started may have run it again"
        scripts = [run for run in self.runs("tests") if run.runner == "script" and run.result != "failed"]
        ran_a_script_later = any(moment(run) > moment(red) for run in scripts)
        ran_a_check_later = any(index > red.event for index, _ in self._own_checks)
        if not ran_a_script_later and not ran_a_check_later:
            return ""
        never_reached_the_tests = not red.passed and not red.failures
        if never_reached_the_tests or self.edit_after(moment(red)):
            return "the subagent later ran a check of its own"
        return ""

    def _paths_edited_after(self, at: Moment) -> Iterator[str]:
        """Yields the files that changed after a moment: first those that calls name, then those found by mtime."""
        record = self._record
        split = bisect_right(record.edits, at, key=moment)
        last_edits = {record.resolve(edit.path): edit for edit in record.edits[split:]}
        edited_earlier = {record.resolve(edit.path) for edit in record.edits[:split]} if last_edits else set()
        for path, edit in last_edits.items():
            # With a baseline, a write that left no change counts only if it took back an earlier one.
            may_have_changed = record.timing is None or path in edited_earlier
            if path in record.changed_paths or (may_have_changed and not edit.deleted):
                yield path
        if record.timing is None:
            return
        index, _ = at
        later_commands = [event.command for event in record.events[index + 1 :] if event.command]
        if later_commands and not any(_MAY_ONLY_TIDY.search(command) for command in later_commands):
            yield from record.timing.modified_after(record.events[index].command)

    @cached_property
    def _unnamed_edits(self) -> list[Moment]:
        """The moments at which code may have changed with no file named: by inline code, git or an unpopped stash."""
        moments = [
            step.moment
            for step in self._record.writers
            if step.git in ("apply", "pull", "merge") or _INLINE_WRITE.search(step.source)
        ]
        is_still_stashed = len(self._stashes_and_pops) % 2 == 1
        if is_still_stashed:
            moments.append(self._stashes_and_pops[-1])
        return sorted(moments)

    @cached_property
    def _runs_without_the_edits(self) -> list[ToolRun]:
        """The runs that show the code as it was: those before the first edit, and those with the work put away."""
        record = self._record
        edits = [moment(edit) for edit in record.edits if is_code(edit.path)] + self._unnamed_edits
        if edits:
            first_edit = min(edits)
        elif record.edited_code:
            first_edit = (0, 0)  # The code changed at an unknown time, which may be the very start.
        else:
            first_edit = (len(record.events), 0)
        return [run for run in record.tool_runs if moment(run) < first_edit or self.is_on_other_code(moment(run))]

    @cached_property
    def _stashes_and_pops(self) -> list[Moment]:
        """The moments at which the child stashed its work and took it back, alternating and starting with a stash."""
        moments: list[Moment] = []
        for step in self._record.steps:
            if step.git != "stash":
                continue
            expected = "unstash" if len(moments) % 2 else "stash"
            if any(move.action == expected for move in git_moves(step.command.text)):
                moments.append(step.moment)
        return moments

    @cached_property
    def _departures_and_returns(self) -> list[Moment]:
        """The moments at which the child left its work and came back to it, alternating.

        They are its stashes and pops, or if it has none, its last two switches of branch after its last edit.
        """
        if self._stashes_and_pops:
            return self._stashes_and_pops
        last_edit = max((moment(edit) for edit in self._record.edits), default=(0, 0))
        switches = [step.moment for step in self._record.steps if step.moment > last_edit and _switches_branch(step)]
        return switches[-2:]


def _shows_failing_tests(run: ToolRun) -> bool:
    """True if a run counts or names failing tests, as opposed to failing before any test ran."""
    return bool(run.failed or run.failures)


def _may_have_been_retried(red: ToolRun, later_runs: Sequence[ToolRun]) -> bool:
    """True if one of the later runs may have included the tests that failed in the `red` run."""
    if red.passed:
        more_passed = any(run.passed > red.passed for run in later_runs if run.passed)
        return more_passed or any(run.command == red.command for run in later_runs)
    # With no count to compare, only a run of the same tool on a part of the whole project is surely narrower.
    if _targets(red) - _WHOLE_PROJECT:
        return True
    return any(run.runner != red.runner or _targets(run) <= _WHOLE_PROJECT for run in later_runs)


def _targets(run: ToolRun) -> set[str]:
    """Returns the paths that a test command was told to test, to tell a partial run from one of the whole project."""
    operands = [word for word in run.command.split()[1:] if not word.startswith(("-", "2", ">"))]
    return {word for word in operands if word == "." or "/" in word}


def _switches_branch(step: Step) -> bool:
    """True if a git command moved to an existing branch or revision, where test runs may miss the child's work."""
    if step.git not in ("checkout", "switch") or step.exit_code:
        return False
    return any(move.action == "switch" and not move.creates for move in git_moves(step.command.text))
