"""The one history of test runs, builds and linters, which claims, profiles and `command` checks all use."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from delegate_verify.changes.edits import is_code
from delegate_verify.events import Event
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import Moment
from delegate_verify.runners import ToolRun, read_runs
from delegate_verify.shell import git_moves
from delegate_verify.support.cached import cached_property
from delegate_verify.support.text import listed, quoted, shorten

# A formatter or git rewrites files without editing the code.
_MAY_ONLY_TIDY = re.compile(r"fmt|format|lint|black|isort|prettier|ruff|pre-commit|--fix|--write|\bgit\b")
_INLINE_WRITE = re.compile(r"write_text\(|writeFile|File\.write|open\([^()]{1,200}, ?['\"][wa]")
_NAME = re.compile(r"[a-z][a-z0-9]{2,}")
_CALLED = re.compile(r"\b(\w{3,})\(")
_COMMON_WORDS = frozenset({"the", "and", "for", "with", "test", "tests", "that", "when", "not", "fix"})


def moment(run: ToolRun) -> Moment:
    return run.event, run.position


def describe(run: ToolRun) -> str:
    """Returns a run's command and result, as a clause."""
    verb = {"empty": "ran no tests", "not_run": "did not run", "unclear": "left no clear result"}.get(run.result)
    details = "; ".join(filter(None, [shorten(run.summary, 120), listed(run.failures, 3)]))
    return f"{quoted(run.command)} {verb or run.result}" + (f" ({details})" if details else "")


def _targets(run: ToolRun) -> list[str]:
    return [word for word in run.command.split()[1:] if word == "." or ("/" in word and word[0] not in "-2>")]


class Standing(NamedTuple):
    """How a suite, a build or a linter stands at the end."""

    run: ToolRun
    output: str
    edited_after: str = ""
    """A file that was edited after the run, which makes its result stale."""
    is_rerun: bool = False
    doubt: str = ""
    """Why a run that failed may not be the last word."""

    @property
    def is_red(self) -> bool:
        return self.run.result == "failed" and not (self.edited_after or self.doubt)

    @property
    def is_green(self) -> bool:
        return self.run.result == "passed" and not self.edited_after

    @property
    def event(self) -> int | None:
        return None if self.is_rerun else self.run.event

    def __str__(self) -> str:
        return f"when run again, {describe(self.run)}" if self.is_rerun else describe(self.run)


class History:
    """`own_checks` are the moments at which the child ran something else that may have been a check."""

    def __init__(self, record: Record, own_checks: Sequence[Moment]) -> None:
        self._record, self._own_checks = record, own_checks
        runs = self.runs("tests")
        self.tests: Standing | None = self._recorded(runs) if runs else None
        """How the suite stands at the end."""

    def runs(self, kind: str) -> list[ToolRun]:
        """Returns the runs on the child's own code, without those on a stash or another revision."""
        return [run for run in self._record.tool_runs if run.kind == kind and not self.is_on_other_code(moment(run))]

    def worth_running_again(self) -> ToolRun | None:
        """Returns the run whose result is stale or unclear, or one that was left red before a narrower pass."""
        last = self.tests
        if last is None:
            return None
        if last.edited_after or last.doubt or last.run.result == "unclear":
            return last.run
        return self.left_red[-1] if last.is_green and self.left_red else None

    def take_rerun(self, event: Event) -> None:
        """Lets a new run of that command decide. Only failing tests overturn a pass."""
        fresh = self.as_rerun(event)
        if fresh is None or fresh.run.result not in ("passed", "failed", "empty"):
            return
        if self.tests and self.tests.is_green and not fresh.run.failed:
            return
        self.tests = fresh

    @cached_property
    def left_red(self) -> list[ToolRun]:
        """The test commands whose own last run failed."""
        last = {run.command: run for run in self.runs("tests") if run.result in ("passed", "failed")}
        return [run for run in last.values() if run.result == "failed"]

    @cached_property
    def hidden_failure(self) -> ToolRun | None:
        """A suite that failed on the final code, after which only other tests were run."""
        runs = [run for run in self.runs("tests") if run.result in ("passed", "failed") and run.runner != "script"]
        red = next((run for run in reversed(runs) if run.result == "failed"), None)
        if red is None or not (red.failed or red.failures) or self.edit_after(moment(red)):
            return None
        later = runs[runs.index(red) + 1 :]
        if red.passed:
            was_retried = any(run.command == red.command or (run.passed or 0) > red.passed for run in later)
        else:
            # With no count to compare, only a run of the same tool on some other part is surely narrower.
            parts = [set(_targets(run)) for run in later if run.runner == red.runner]
            is_whole = set(_targets(red)) <= {".", "./..."}
            was_retried = not (is_whole and len(parts) == len(later) and all(part - {".", "./..."} for part in parts))
        is_mended = any(step.moment > moment(red) for step in self._record.writers)
        return None if was_retried or is_mended else red

    def edit_after(self, at: Moment, matters: Callable[[str], bool] = is_code) -> str:
        """Returns a file of the project that was edited after that moment, if there is one that matters."""
        record = self._record
        edited = (path for path in self._edited_after(at) if record.is_in_project(path) and matters(path))
        if path := next(edited, None):
            return record.show(path)
        return "the code" if self._unnamed_edits and self._unnamed_edits[-1] > at else ""

    def is_on_other_code(self, at: Moment) -> bool:
        """Whether the child had put its work away, and later took it up again."""
        turns = bisect_right(self._turns, at)
        return turns % 2 == 1 and turns < len(self._turns)

    def failed_before(self, red: ToolRun) -> bool:
        """Whether the same tests failed before the first edit, or on other code, and none was cured since."""
        before = [run for run in self._untouched_runs if run.result == "failed" and run is not red]
        if red.failures:
            return set(red.failures) <= {name for run in before for name in run.failures}
        return bool(red.failed) and any((run.command, run.failed) == (red.command, red.failed) for run in before)

    def is_about(self, standing: Standing, words: frozenset[str]) -> bool:
        """Whether one of these words names a failing test or what it calls, and no test was cured on the way."""
        failures = standing.run.failures
        if failures and any(set(run.failures) - set(failures) for run in self._untouched_runs):
            return False
        tests = " ".join(re.split(r"::|\.py\b", failure)[-1] for failure in failures)
        names = {*_NAME.findall(tests.lower()), *map(str.lower, _CALLED.findall(standing.output))}
        return not words.isdisjoint(names - _COMMON_WORDS)

    def _recorded(self, runs: Sequence[ToolRun]) -> Standing:
        run = self._deciding(runs)
        doubt = self._doubt(run) if run.result == "failed" else ""
        return Standing(run, self._record.events[run.event].output, self.edit_after(moment(run)), doubt=doubt)

    def _deciding(self, runs: Sequence[ToolRun]) -> ToolRun:
        telling = [run for run in runs if run.result in ("passed", "failed", "unclear")] or [runs[-1]]
        # The child's own script does not speak for a suite.
        *earlier, last = [run for run in telling if run.runner != "script"] or telling
        is_shown = last.failed or last.failures or last.summary in self._record.events[last.event].output
        says_little = last.result == "unclear" or (last.result == "failed" and not is_shown)
        clear = next((run for run in reversed(earlier) if run.result != "unclear"), None) if says_little else None
        if clear is None or self.edit_after(moment(clear)):
            return last
        return clear if clear.result == "passed" or clear.command == last.command else last

    def _doubt(self, red: ToolRun) -> str:
        """Returns why a run that failed may not be the last word."""
        record = self._record
        if any(index > red.event for index in record.nested):
            return "a child of its own may have run it again"
        later = [at for at in self._own_checks if at[0] > red.event]
        later += [moment(run) for run in self.runs("tests") if run.runner == "script" and run.result != "failed"]
        if not any(at > moment(red) for at in later):
            return ""
        never_reached_the_tests = not red.passed and not red.failures
        return "a check of the child's own ran later" if never_reached_the_tests or self.edit_after(moment(red)) else ""

    def as_rerun(self, event: Event) -> Standing | None:
        """Returns the result of a command that was run here, after the child's last call."""
        runs = [run._replace(event=len(self._record.events)) for run in read_runs([event])]
        failed = [run for run in runs if run.result == "failed"]
        return Standing((failed or runs)[-1], event.output, is_rerun=True) if runs else None

    def _edited_after(self, at: Moment) -> Iterator[str]:
        record, timing = self._record, self._record.timing
        split = bisect_right(record.edits, at, key=lambda edit: (edit.event, edit.position))
        before = {record.resolve(edit.path) for edit in record.edits[:split]} if record.edits[split:] else set()
        ends_deleted = {record.resolve(edit.path): edit.deleted for edit in record.edits[split:]}
        for path, is_deleted in ends_deleted.items():
            # With a baseline, a write that left no change counts only if it took back an earlier one.
            may_have_changed = not is_deleted and (path in before or timing is None)
            if path in record.changed_paths or may_have_changed:
                yield path
        later = [event.command for event in record.events[at[0] + 1 :] if event.command]
        if timing and later and not any(map(_MAY_ONLY_TIDY.search, later)):
            yield from timing.modified_after(record.events[at[0]].command)

    @cached_property
    def _unnamed_edits(self) -> list[Moment]:
        """Where the code changed with no file being named: by a snippet, by git, or by a stash that stayed."""
        steps = self._record.writers
        found = [
            one.moment for one in steps if one.git in ("apply", "pull", "merge") or _INLINE_WRITE.search(one.source)
        ]
        return sorted([*found, *(self._stashes[-1:] if len(self._stashes) % 2 else [])])

    @cached_property
    def _untouched_runs(self) -> list[ToolRun]:
        record = self._record
        edits = ((edit.event, edit.position) for edit in record.edits if is_code(edit.path))
        first = min([*edits, *self._unnamed_edits[:1]], default=None)
        if first is None:
            # Code that changed by some other way did so at an unknown time.
            first = (0, 0) if record.edited_code else (len(record.events), 0)
        return [run for run in record.tool_runs if moment(run) < first or self.is_on_other_code(moment(run))]

    @cached_property
    def _stashes(self) -> list[Moment]:
        turns: list[Moment] = []
        for step in (step for step in self._record.steps if step.git == "stash"):
            if any(move.action == ("unstash" if len(turns) % 2 else "stash") for move in git_moves(step.command.text)):
                turns.append(step.moment)
        return turns

    @cached_property
    def _turns(self) -> list[Moment]:
        """Where the child left its work and came back, in turn: by a stash, or by two checkouts after its last edit."""
        record = self._record
        last_edit = max(((edit.event, edit.position) for edit in record.edits), default=(0, 0))
        switches = [
            step.moment
            for step in record.steps
            if step.git in ("checkout", "switch") and step.moment > last_edit and not step.exit_code
            if any(move.action == "switch" and not move.creates for move in git_moves(step.command.text))
        ]
        return self._stashes or switches[-2:]
