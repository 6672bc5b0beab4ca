"""The runs in one command line: its output shared among its commands, and weighed against their exit codes."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from delegate_verify import plugins
from delegate_verify.evidence.events import Event
from delegate_verify.evidence.runners import signs
from delegate_verify.evidence.runners.model import Kind, Reading, Runner, combined
from delegate_verify.evidence.runners.output import View, clean, view, without_echoes
from delegate_verify.evidence.runners.recognise import Job, recognise
from delegate_verify.evidence.shell import SimpleCommand, exit_codes, parse

_ALL_KINDS: tuple[Kind, ...] = ("tests", "lint", "types", "build")
# A timeout, or a signal from outside.
_INTERRUPTED = (124, 130, 137, 141, 143)
_NOT_STARTED = (126, 127)


@dataclass(frozen=True, slots=True)
class Finding:
    job: Job
    kind: Kind
    reading: Reading
    runner: Runner | None = None


def read_with(runner: Runner, output: str) -> list[Reading]:
    try:
        return list(runner.read(output))
    except Exception as error:
        logging.getLogger("delegate_verify").warning("the reader for %s failed: %r", runner.name, error)
        return [Reading("unclear", f"the reader for {runner.name} failed")]


def as_seen(runner: Runner | None, reading: Reading, seen: View) -> Reading:
    """A run that reports package by package cannot be judged from some of its lines, unless they show a failure."""
    if runner is None or not runner.in_parts or seen == "whole" or reading.result == "failed":
        return reading
    if seen == "filtered":
        return Reading("unclear", "only part of the output was shown")
    # These runners end on their failure, if there is one. The counts may be of the last package alone.
    return Reading("passed" if reading.result == "passed" or runner.name == "cargo" else "unclear", reading.summary)


class Line:
    def __init__(self, event: Event) -> None:
        self.event = event
        self.script = parse(event.command)
        self.jobs = [job for job in map(recognise, self.script.commands) if job]
        self._readings: dict[object, list[Reading]] = {}
        self._failed: set[SimpleCommand] = set()

    @cached_property
    def _shown(self) -> str:
        return clean(self.event.output)

    @cached_property
    def output(self) -> str:
        return without_echoes(self._shown, self.script)

    @cached_property
    def _codes(self) -> dict[SimpleCommand, int]:
        return exit_codes(self.script, None if self.event.background else self.event.exit_code, self._shown)

    def findings(self) -> list[Finding]:
        if not self.jobs:
            return []
        evidence = self._share_output()
        for job, found in evidence.items():
            # Output of its own shows that it started, and so that what it waited for had succeeded.
            if any(finding.reading.result in ("passed", "failed") for finding in found) and not self._rivals(job):
                self._codes.update(dict.fromkeys(job.command.requires, 0))
        return [finding for job in self.jobs for finding in self._judge(job, evidence[job])]

    def _rivals(self, job: Job) -> bool:
        """Whether the output given to a job could as well be another's."""
        return any(other is not job and (not other.kinds or set(other.kinds) & set(job.kinds)) for other in self.jobs)

    def _read(self, runner: Runner) -> list[Reading]:
        if runner.read not in self._readings:
            self._readings[runner.read] = read_with(runner, self.output)
        return self._readings[runner.read]

    def _share_output(self) -> dict[Job, list[Finding]]:
        evidence: dict[Job, list[Finding]] = {job: [] for job in self.jobs}
        visible = [job for job in self.jobs if self._view(job) != "hidden"]
        users: dict[tuple[object, Kind], list[tuple[Job, Runner]]] = {}
        for job in visible:
            for runner in job.runners:
                users.setdefault((runner.read, runner.kind), []).append((job, runner))
        others = [job for job in visible if job.role != "runner"]
        for runner in plugins.runners() if others else ():
            if runner.distinctive and self._read(runner):
                named = [job for job in others if runner.kind in job.kinds or job.catch_all]
                sharing = users.setdefault((runner.read, runner.kind), [])
                sharing += [(job, runner) for job in named or (() if sharing else self._unnamed(others, runner))]
        order = {job: position for position, job in enumerate(self.jobs)}
        for sharing in filter(None, users.values()):
            sharing.sort(key=lambda pair: order[pair[0]])
            for (job, runner), reading in zip(sharing, self._deal(sharing), strict=False):
                if reading:
                    evidence[job].append(Finding(job, runner.kind, as_seen(runner, reading, self._view(job)), runner))
        return evidence

    def _unnamed(self, jobs: list[Job], runner: Runner) -> list[Job]:
        """The job to credit with output that no name accounts for, unless the line itself holds that text."""
        typed = any(reading.summary[:40] in self.event.command for reading in self._read(runner))
        shows_a_file = any(command.argv[0] == "cat" and command.argv[1:] for command in self.script.commands)
        tasks = [job for job in jobs if job.role != "script"]
        return tasks[-1:] or ([] if typed or shows_a_file or runner.kind != "tests" else jobs[-1:])

    def _deal(self, sharing: list[tuple[Job, Runner]]) -> list[Reading | None]:
        """One tool's results, for the commands that ran it."""
        readings = self._read(sharing[0][1])
        jobs = [job for job, _ in sharing]
        if not readings or len(readings) == len(jobs):
            return list(readings)
        if len(jobs) == 1:
            # A suite that tests a test tool prints other summaries before its own.
            is_own = jobs[0].role == "runner" and self._codes.get(jobs[0].command) == 0
            return [readings[-1] if is_own else combined(readings)]
        whole = combined(readings)
        open_jobs = [job for job in jobs if self._codes.get(job.command) != 0]
        if whole.result != "failed" or len(open_jobs) == 1:
            uncounted = Reading(whole.result, whole.summary, failures=whole.failures)
            return [uncounted if whole.result != "failed" or job in open_jobs else None for job in jobs]
        if len(readings) > 1 and all(job.command.requires for job in jobs[1:]):
            return list(readings)
        # Which of them failed is unknown. If the tree changed in between, the failure may be history.
        commands = self.script.commands
        between = commands[commands.index(jobs[0].command) : commands.index(jobs[-1].command)]
        changed = any(command.argv[0] in ("git", "sed", "cp", "mv", "patch", "perl") for command in between)
        return [Reading("unclear", whole.summary) if changed else whole for _ in jobs]

    def _view(self, job: Job) -> View:
        return view(job.command, self.script, self._shown)

    def _judge(self, job: Job, found: list[Finding]) -> Iterator[Finding]:
        code = self._codes.get(job.command)
        kinds = tuple(dict.fromkeys((*job.kinds, *(finding.kind for finding in found))))
        if not kinds and job.role == "script":
            yield from self._judge_script(job, code)
            return
        blamed = any(finding.reading.result == "failed" for finding in found)
        for kind in dict.fromkeys((*kinds, *(_ALL_KINDS if job.catch_all and not blamed else ()))):
            own = [finding for finding in found if finding.kind == kind]
            if own:
                reading = _weigh(combined([finding.reading for finding in own]), kind, code, job)
            elif kind not in job.kinds:
                reading = Reading("unclear", "the output does not show what the task covers")
            else:
                reading = self._without_summary(job, kind, code, shares_blame=len(kinds) > 1 and job.role == "task")
            if reading.result in ("failed", "not_run"):
                self._failed.add(job.command)
            runner = own[0].runner if own else next((each for each in job.runners if each.kind == kind), None)
            yield Finding(job, kind, reading, runner)

    def _judge_script(self, job: Job, code: int | None) -> Iterator[Finding]:
        if job is not self.jobs[-1] or self._view(job) == "hidden" or self._has_other_speaker(job):
            return
        source = f"{' '.join(job.command.argv[1:])}\n{job.command.heredoc}"
        asserts = "assert" in source
        for reading in signs.own_verdict(self.output, loose=asserts):
            only_prints = reading.summary in source and not asserts and "import" not in source
            if not only_prints:
                yield Finding(job, "tests", _weigh(reading, "tests", code, job))

    def _has_other_speaker(self, job: Job) -> bool:
        shows_text = Counter(command.argv[0] for command in self.script.commands if not command.redirects)["cat"]
        return bool(shows_text) or any(other.role == "runner" and "tests" in other.kinds for other in self.jobs)

    def _without_summary(self, job: Job, kind: Kind, code: int | None, *, shares_blame: bool) -> Reading:
        command = job.command
        if self.event.background or command.background:
            return Reading("unclear", "it was started in the background")
        if code != 0 and (stopped := self._did_not_start(job, code)):
            return stopped
        if code is not None and (code in _INTERRUPTED or code < 0):
            return Reading("unclear", f"it was stopped before its end (exit code {code})")
        if code:
            if kind == "tests" and code == 5 and command.argv[0] in ("pytest", "unittest"):
                return Reading("empty", "exit code 5")
            return Reading("unclear" if shares_blame else "failed", f"exit code {code}")
        if job.role == "runner":
            return Reading("passed", "exit code 0") if code == 0 else self._masked_runner(job, kind)
        return self._task_or_file(job, kind, code, shares_blame=shares_blame)

    def _did_not_start(self, job: Job, code: int | None) -> Reading | None:
        command = job.command
        if any(earlier in self._failed or self._codes.get(earlier) for earlier in command.requires):
            return Reading("not_run", "an earlier command in the line failed")
        if command.handles and self._codes.get(command.handles) == 0:
            return Reading("unclear", "it was only a fallback for a command that succeeded")
        complaint = signs.never_started(command, self.output, is_task=job.role == "task")
        return complaint[0] if complaint else Reading("not_run", f"exit code {code}") if code in _NOT_STARTED else None

    def _masked_runner(self, job: Job, kind: Kind) -> Reading:
        command, seen = job.command, self._view(job)
        runner = next(runner for runner in job.runners if runner.kind == kind)
        drops_errors = any("2" in redirect.streams for redirect in command.redirects)
        finished = self.event.exit_code == 0 and not any(
            self._codes.get(each) is None and not each.rarely_fails for each in command.requires
        )
        if finished and seen == "whole" and not self.output.strip():
            if runner.silent and not drops_errors:
                return Reading("passed", "it printed nothing")
            if runner.name == "pytest" and drops_errors:
                return Reading("not_run", "it printed nothing, and its errors were thrown away")
        if seen != "hidden" and len(self.jobs) == 1:
            if runner.name == "unittest" and self.output.strip() == "OK":
                return Reading("passed", "OK")
            if kind == "tests" and (found := signs.crashed(self.output) if seen != "filtered" else []):
                return found[0]
            if runner.name in ("maven", "gradle") and seen != "filtered" and "BUILD SUCCESS" in self.output:
                return Reading("passed", "BUILD SUCCESS")
        return Reading("unclear", "the exit code was masked, and the output shows no result")

    def _task_or_file(self, job: Job, kind: Kind, code: int | None, *, shares_blame: bool) -> Reading:
        seen = self._view(job)
        output = "" if seen == "hidden" else self.output
        is_alone = not self._rivals(job)
        if idle := signs.does_nothing(output) if is_alone else []:
            return idle[0]
        if code is None and len(self.jobs) == 1 and not shares_blame and (failed := signs.task_failed(output)):
            return failed[0]
        said = signs.own_verdict(output, loose=job.role == "test file") if kind == "tests" and is_alone else []
        if said:
            return said[0]
        if job.role == "task":
            return Reading("passed", "exit code 0") if code == 0 else Reading("unclear", "the exit code was masked")
        if code is None and is_alone and (crash := signs.crashed(output)):
            return crash[0]
        if code == 0 and seen == "whole" and not output.strip():
            return Reading("not_run", "the test file was run as a script and printed nothing")
        return Reading("unclear", "the script printed no verdict")


def _weigh(reading: Reading, kind: Kind, code: int | None, job: Job) -> Reading:
    """Where the output and an unmasked exit code disagree."""
    if code and reading.result == "passed":
        if kind != "tests" and job.role == "runner":
            return Reading("failed", f"exit code {code}")
        return Reading(
            "unclear", f"exit code {code} after: {reading.summary}", reading.passed, reading.failed, reading.skipped
        )
    if code == 0 and reading.result == "unclear" and job.role != "script":
        return Reading("passed", "exit code 0")
    if (
        code == 0
        and reading.result == "failed"
        and kind != "tests"
        and job.command.argv[0] not in ("gofmt", "goimports")
    ):
        return Reading("passed" if job.role == "runner" else "unclear", "exit code 0")
    return reading
