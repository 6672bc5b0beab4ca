"""How each job in a line ended: its summary weighed against its exit code, and weaker signs where it has none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from delegate_verify.runners import signs
from delegate_verify.runners.line import JobResult, Line, read_with
from delegate_verify.runners.model import Reading, Runner, ToolKind, combined
from delegate_verify.runners.patterns import sign
from delegate_verify.runners.recognise import Job
from delegate_verify.runners.registry import known_runners
from delegate_verify.shell import SimpleCommand

_ALL_KINDS: tuple[ToolKind, ...] = ("tests", "lint", "types", "build")
# A timeout, or a signal from outside.
_INTERRUPTED = (124, 130, 137, 141, 143)
_NOT_STARTED = (126, 127)
_EXIT_ZERO = Reading("passed", "exit code 0")
_MASKED = Reading("unclear", "the exit code was masked, and the output shows no result")


def judge(line: Line) -> list[JobResult]:
    return _Judge(line).findings() if line.jobs else []


class _Judge:
    def __init__(self, line: Line) -> None:
        self.line = line
        self.codes = dict(line.codes)
        self.failed: set[SimpleCommand] = {command for command, code in self.codes.items() if code}

    def findings(self) -> list[JobResult]:
        summaries = self.line.summaries()
        for job, found in summaries.items():
            # Output of its own shows that it started, and so that what it waited for had succeeded.
            if found and job.command.requires and job.kinds and not self.line.has_rival(job):
                self.codes |= dict.fromkeys(job.command.requires, 0)
        findings = []
        passed = {command for command, code in self.codes.items() if code == 0}
        for job, found in summaries.items():
            if not found and job.command.handles in passed:
                continue  # A fallback that was never needed.
            for finding in self._job(job, found) if job.kinds or job.catch_all or found else self._script(job):
                findings.append(finding)
                if finding.reading.result == "passed":
                    passed.add(job.command)
                elif finding.reading.result in ("failed", "not_run") and self.codes.get(job.command) != 0:
                    self.failed.add(job.command)
        return findings

    def _job(self, job: Job, found: list[JobResult]) -> Iterator[JobResult]:
        code = self.codes.get(job.command)
        kinds = tuple(dict.fromkeys((*job.kinds, *(finding.kind for finding in found))))
        is_explained = job.role != "runner" and any(finding.reading.result == "failed" for finding in found)
        for kind in dict.fromkeys((*kinds, *(_ALL_KINDS if job.catch_all and not is_explained else ()))):
            own = [finding for finding in found if finding.kind == kind]
            runner = own[0].runner if own else next((each for each in job.runners if each.kind == kind), None)
            if own:
                reading = _weigh(combined([finding.reading for finding in own]), kind, code, job)
            elif kind not in job.kinds:
                reading = self._unfinished(job) or Reading("unclear", "the output does not show what the task covers")
            elif is_explained:
                reading = Reading("unclear", "another step of the task failed")
            else:
                reading = self._unfinished(job) or self._without_summary(job, kind, runner)
            yield JobResult(job, kind, reading, runner)

    def _script(self, job: Job) -> Iterator[JobResult]:
        """Any other program is a run of tests only if it says so, or is a snippet that asserts."""
        line, code = self.line, self.codes.get(job.command)
        if line.shows_a_file or line.view(job) == "hidden" or any("tests" in other.kinds for other in line.jobs):
            return
        source = f"{' '.join(job.command.argv[1:])}\n{job.command.heredoc}"
        asserts = "assert " in source or "assert(" in source
        said = signs.own_verdict(line.output) if job is line.jobs[-1] else []
        if asserts and not said and code == 0:
            said = signs.loose_pass(line.output) or [Reading("unclear", "its assertions held, and it gave no verdict")]
        for reading in said:
            only_prints = reading.summary in source and not asserts and "import" not in source
            if not only_prints:
                yield JobResult(job, "tests", _weigh(reading, "tests", code, job) if code else reading)

    def _unfinished(self, job: Job) -> Reading | None:
        command, code = job.command, self.codes.get(job.command)
        if self.line.event.background or command.background:
            return Reading("unclear", "it was started in the background")
        if code == 0:
            return None
        if not self.failed.isdisjoint(command.requires):
            return Reading("not_run", "an earlier command in the line failed")
        if complaint := signs.never_started(command, self.line.output, is_task=job.role == "task"):
            return complaint[0]
        if code in _NOT_STARTED:
            return Reading("not_run", f"exit code {code}")
        if code is not None and (code in _INTERRUPTED or code < 0):
            return Reading("unclear", f"it was stopped before its end (exit code {code})")
        return None

    def _without_summary(self, job: Job, kind: ToolKind, runner: Runner | None) -> Reading:
        line, code = self.line, self.codes.get(job.command)
        is_alone = line.view(job) != "hidden" and not line.has_rival(job)
        output = line.output if is_alone else ""
        said = self._plain_verdict(job, output) if kind == "tests" and output else []
        if code and runner and code == runner.empty_exit_code:
            return Reading("empty", f"exit code {code}")
        if idle := signs.does_nothing(output) if job.role == "task" else []:
            return idle[0]
        if said and (code is None or (said[0].result == "failed") == bool(code) or said[0].failed):
            return said[0]
        if code:
            is_shared = len(job.kinds) > 1 and job.role == "task"
            return Reading("unclear" if is_shared else "failed", f"exit code {code}")
        if job.role == "test file":
            return self._test_file(job, output, said)
        if code == 0:
            return _EXIT_ZERO
        return self._masked(job, kind, runner, output if len(line.jobs) == 1 else "")

    def _plain_verdict(self, job: Job, output: str) -> list[Reading]:
        """A verdict in words, or in another runner's format: reporters can be swapped, and shims forward."""
        if job.role == "runner" and len(self.line.jobs) == 1:
            for runner in known_runners():
                if runner.distinctive and runner.kind == "tests" and runner not in job.runners:
                    failures = [reading for reading in read_with(runner, output) if reading.result == "failed"]
                    if failures and self.codes.get(job.command) != 0:
                        return failures
        said = signs.bare_counts(output) or signs.own_verdict(output)
        if job.role == "runner" or self.line.view(job) == "filtered":
            # A runner's output holds whatever its tests print.
            said = [reading for reading in said if reading.passed is not None]
        return said or (signs.loose_fail(output) if self.codes.get(job.command) != 0 else [])

    def _test_file(self, job: Job, output: str, said: list[Reading]) -> Reading:
        if said := said or ([] if signs.loose_fail(output) else signs.loose_pass(output)):
            return said[0]
        if self.codes.get(job.command) is None and (crash := signs.crashed(output)):
            return crash[0]
        if self._printed_nothing(job) and (self.codes.get(job.command) == 0 or not _drops_errors(job)):
            return Reading("not_run", "the test file was run as a script and printed nothing")
        return Reading("unclear", "the script printed no verdict")

    def _masked(self, job: Job, kind: ToolKind, runner: Runner | None, output: str) -> Reading:
        if runner is None:
            return next(iter(signs.task_failed(output) if len(job.kinds) == 1 else ()), _MASKED)
        if self._printed_nothing(job):
            if runner.silent and not _drops_errors(job):
                return Reading("passed", "it printed nothing")
            if runner.always_prints and _drops_errors(job):
                return Reading("not_run", "it printed nothing, and its errors were thrown away")
        if kind == "tests" and self.line.view(job) != "filtered":
            closing = sign("passed", runner.pass_line, output) if runner.pass_line else []
            return next(iter(closing or signs.crashed(output)), _MASKED)
        return _MASKED

    def _printed_nothing(self, job: Job) -> bool:
        command = job.command
        was_reached = not command.handles and all(
            self.codes.get(earlier) == 0 or earlier.rarely_fails for earlier in command.requires
        )
        is_over = self.line.event.exit_code == 0 or self.codes.get(command) == 0
        return was_reached and is_over and self.line.view(job) == "whole" and not self.line.output.strip()


def _drops_errors(job: Job) -> bool:
    return any("2" in redirect.streams for redirect in job.command.redirects)


def _weigh(reading: Reading, kind: ToolKind, code: int | None, job: Job) -> Reading:
    """Where the output and an unmasked exit code disagree."""
    is_checker = kind != "tests" and job.role == "runner"
    if code and reading.result == "passed":
        # Tests can pass in a run that fails, as on a coverage threshold.
        return replace(reading, result="failed" if is_checker else "unclear", summary=f"exit code {code}")
    if code == 0 and reading.result == "unclear":
        return _EXIT_ZERO
    if code == 0 and reading.result == "failed" and kind != "tests":
        # Findings that the project tolerates. Only a lister such as `gofmt -l` exits 0 whatever it finds.
        return reading if "-l" in job.command.argv else _EXIT_ZERO if is_checker else replace(reading, result="unclear")
    return reading
