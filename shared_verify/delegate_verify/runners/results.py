"""Decides how each job in a command line ended.

A tool's own summary is weighed against its exit code. Where there is no summary, weaker signs in the output decide.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from delegate_verify.runners import signs
from delegate_verify.runners.line import JobResult, Line, read_with
from delegate_verify.runners.model import Reading, Runner, ToolKind, combined
from delegate_verify.runners.patterns import reading_if_seen
from delegate_verify.runners.recognise import Job
from delegate_verify.runners.registry import distinctive_runners

_ALL_KINDS: tuple[ToolKind, ...] = ("tests", "lint", "types", "build")
# The exit codes of a timeout, or of a signal from outside.
_INTERRUPTED = (124, 130, 137, 141, 143)
# The shell's exit codes for a program that is not executable, or not found.
_NOT_STARTED = (126, 127)
_EXIT_ZERO = Reading("passed", "exit code 0")
_NO_EVIDENCE = Reading("unclear", "its exit code is not known, and its output shows no result")


def job_results(line: Line) -> list[JobResult]:
    """Returns a result for each kind of work (tests, lint, types, build) that each job in the line did."""
    return _ResultReader(line).results() if line.jobs else []


class _ResultReader:
    """Goes through a line's jobs in order, since one job's failure can mean that a later job never started."""

    def __init__(self, line: Line) -> None:
        """Starts from the exit codes that the line reveals, and the commands that those show to have failed."""
        self.line = line
        self.codes = dict(line.codes)  # A copy, since `results` adds the exit codes that it infers.
        self.failed = {command for command, code in self.codes.items() if code}

    def results(self) -> list[JobResult]:
        """Returns the results of all the line's jobs, leaving out a fallback after `||` that was never needed."""
        summaries = self.line.summaries()
        for job, found in summaries.items():
            # A summary that is surely this job's shows that it started, so the commands before its `&&` succeeded.
            if found and job.kinds and not self.line.shares_its_kind(job):
                self.codes |= dict.fromkeys(job.command.requires, 0)
        results = []
        passed = {command for command, code in self.codes.items() if code == 0}
        for job, found in summaries.items():
            if not found and job.command.runs_if_failed in passed:
                continue
            is_a_check = job.kinds or job.catch_all or found
            for result in self._check_results(job, found) if is_a_check else self._script_results(job):
                results.append(result)
                if result.reading.result == "passed":
                    passed.add(job.command)
                elif result.reading.result in ("failed", "not_run") and self._code(job) != 0:
                    self.failed.add(job.command)
        return results

    def _code(self, job: Job) -> int | None:
        """Returns the job's exit code, or None if the line masks it, as a pipe does."""
        return self.codes.get(job.command)

    def _check_results(self, job: Job, summaries: list[JobResult]) -> Iterator[JobResult]:
        """Yields a result for each kind of work that the job's name promises or that its `summaries` show."""
        a_step_failed = job.role != "runner" and any(summary.reading.result == "failed" for summary in summaries)
        kinds = [*job.kinds, *(summary.kind for summary in summaries)]
        if job.catch_all and not a_step_failed:
            kinds += _ALL_KINDS
        for kind in dict.fromkeys(kinds):
            own = [summary for summary in summaries if summary.kind == kind]
            if own:
                reading = combined([summary.reading for summary in own])
                yield JobResult(job, kind, _weigh_exit_code(reading, kind, self._code(job), job), own[0].runner)
                continue
            runner = next((runner for runner in job.runners if runner.kind == kind), None)
            if kind not in job.kinds:
                reading = self._unfinished(job) or Reading("unclear", "the output does not show what the task covers")
            elif a_step_failed:
                reading = Reading("unclear", "another step of the task failed")
            else:
                reading = self._unfinished(job) or self._without_summary(job, kind, runner)
            yield JobResult(job, kind, reading, runner)

    def _script_results(self, job: Job) -> Iterator[JobResult]:
        """Yields a test result for an unknown program, but only if it prints a verdict or is a snippet that asserts."""
        line, code = self.line, self._code(job)
        if line.shows_a_file or line.view(job) == "hidden":
            return
        if any("tests" in other.kinds for other in line.jobs):
            return  # A verdict in the output is more likely to be that job's.
        source = f"{' '.join(job.command.argv[1:])}\n{job.command.heredoc}"
        asserts = "assert " in source or "assert(" in source
        verdicts = signs.own_verdict(line.output) if job is line.jobs[-1] else []
        assertions_held = asserts and code == 0
        if assertions_held and not verdicts:
            no_verdict = Reading("unclear", "its assertions held, and it gave no verdict")
            verdicts = signs.loose_pass(line.output) or [no_verdict]
        may_test_something = asserts or "import" in source
        for verdict in verdicts:
            if verdict.summary in source and not may_test_something:
                continue  # The snippet only prints these words.
            yield JobResult(job, "tests", _weigh_exit_code(verdict, "tests", code, job) if code else verdict)

    def _unfinished(self, job: Job) -> Reading | None:
        """Returns `not_run` if the job never started, `unclear` if it was stopped or put in the background, or None."""
        command, code = job.command, self._code(job)
        if self.line.event.background or command.background:
            return Reading("unclear", "it was started in the background")
        if code == 0:
            return None
        if not self.failed.isdisjoint(command.requires):
            return Reading("not_run", "an earlier command in the line failed")
        if complaints := signs.never_started(command, self.line.output, is_task=job.role == "task"):
            return complaints[0]
        if code is None:
            return None
        if code in _NOT_STARTED:
            return Reading("not_run", f"exit code {code}")
        if code in _INTERRUPTED or code < 0:
            return Reading("unclear", f"it was stopped before its end (exit code {code})")
        return None

    def _without_summary(self, job: Job, kind: ToolKind, runner: Runner | None) -> Reading:
        """Returns the result of a finished job with no known summary, from its exit code and looser signs."""
        line, code = self.line, self._code(job)
        output_is_its_own = line.view(job) != "hidden" and not line.shares_its_kind(job)
        output = line.output if output_is_its_own else ""
        if code and runner and code == runner.empty_exit_code:
            return Reading("empty", f"exit code {code}")
        idle_scripts = signs.does_nothing(output) if job.role == "task" else []
        if idle_scripts:
            return idle_scripts[0]
        verdicts = self._plain_verdicts(job, output) if kind == "tests" and output else []
        if verdicts and _stands_against_exit_code(verdicts[0], code):
            return verdicts[0]
        if code:
            another_step_may_have_failed = len(job.kinds) > 1 and job.role == "task"
            return Reading("unclear" if another_step_may_have_failed else "failed", f"exit code {code}")
        if job.role == "test file":
            return verdicts[0] if verdicts else self._test_file_without_verdict(job, output)
        if code == 0:
            return _EXIT_ZERO
        return self._without_exit_code(job, kind, runner, output if len(line.jobs) == 1 else "")

    def _plain_verdicts(self, job: Job, output: str) -> list[Reading]:
        """Returns a test job's verdict from plain words in its output, or from a summary in another runner's format."""
        may_have_failed = self._code(job) != 0
        is_lone_runner = job.role == "runner" and len(self.line.jobs) == 1
        if is_lone_runner and may_have_failed:
            failures = _failures_in_another_format(job, output)
            if failures:
                return failures
        verdicts = signs.bare_counts(output) or signs.own_verdict(output)
        if job.role == "runner" or self.line.view(job) == "filtered":
            # A runner's output holds whatever its tests print, so only a verdict with counts is believed.
            verdicts = [verdict for verdict in verdicts if verdict.passed is not None]
        if not verdicts and may_have_failed:
            return signs.loose_fail(output)
        return verdicts

    def _test_file_without_verdict(self, job: Job, output: str) -> Reading:
        """Returns the result of a test file that ran as a script, with no clear verdict and no failing exit code."""
        code = self._code(job)
        passes = signs.loose_pass(output)
        if passes and not signs.loose_fail(output):
            return passes[0]
        crashes = signs.crashed(output)
        if crashes and code is None:
            return crashes[0]
        errors_would_show = code == 0 or not _redirects_stderr(job)
        if errors_would_show and self._printed_nothing(job):
            return Reading("not_run", "the test file was run as a script and printed nothing")
        return Reading("unclear", "the script printed no verdict")

    def _without_exit_code(self, job: Job, kind: ToolKind, runner: Runner | None, output: str) -> Reading:
        """Returns the result of a job with neither a summary nor an exit code, from its silence or its last words."""
        if runner is None:
            failures = signs.task_failed(output) if len(job.kinds) == 1 else []
            return failures[0] if failures else _NO_EVIDENCE
        if self._printed_nothing(job):
            if runner.silent and not _redirects_stderr(job):
                return Reading("passed", "it printed nothing")
            if runner.always_prints and _redirects_stderr(job):
                return Reading("not_run", "it printed nothing, and its errors were thrown away")
        if kind != "tests" or self.line.view(job) == "filtered":
            return _NO_EVIDENCE
        passes = reading_if_seen("passed", runner.pass_line, output) if runner.pass_line else []
        readings = passes or signs.crashed(output)
        return readings[0] if readings else _NO_EVIDENCE

    def _printed_nothing(self, job: Job) -> bool:
        """True if the job surely ran to its end and printed nothing, so that its silence can be read as a result."""
        command = job.command
        if self.line.output.strip() or self.line.view(job) != "whole":
            return False
        if command.runs_if_failed:
            return False  # A fallback after `||` may not have run.
        if not all(self.codes.get(earlier) == 0 or earlier.rarely_fails for earlier in command.requires):
            return False
        return self.line.event.exit_code == 0 or self._code(job) == 0


def _redirects_stderr(job: Job) -> bool:
    """True if the job's errors are sent to a file or thrown away, so that its silence does not show success."""
    return any("2" in redirect.streams for redirect in job.command.redirects)


def _failures_in_another_format(job: Job, output: str) -> list[Reading]:
    """Returns test failures that are printed in another runner's format, as a swapped reporter or a shim may do."""
    for runner in distinctive_runners():
        if runner.kind != "tests" or runner in job.runners:
            continue
        failures = [reading for reading in read_with(runner, output) if reading.result == "failed"]
        if failures:
            return failures
    return []


def _stands_against_exit_code(verdict: Reading, code: int | None) -> bool:
    """True if a printed verdict can be believed: it counts failures, or no known exit code contradicts it."""
    if code is None or verdict.failed:
        return True
    says_failed = verdict.result == "failed"
    return says_failed == (code != 0)


def _weigh_exit_code(reading: Reading, kind: ToolKind, code: int | None, job: Job) -> Reading:
    """Returns the result that a job's output shows, corrected where the job's exit code disagrees with it."""
    if code is None:
        return reading
    is_checker = kind != "tests" and job.role == "runner"
    if code != 0:
        if reading.result != "passed":
            return reading
        # Tests can pass in a run that fails, as on a coverage threshold.
        return replace(reading, result="failed" if is_checker else "unclear", summary=f"exit code {code}")
    if reading.result == "unclear":
        return _EXIT_ZERO
    if reading.result != "failed" or kind == "tests":
        return reading
    if "-l" in job.command.argv:
        return reading  # A lister such as `gofmt -l` exits 0 whatever it finds.
    # A checker that reports problems and exits 0 has found only what the project tolerates.
    return _EXIT_ZERO if is_checker else replace(reading, result="unclear")
