"""One command line: the jobs in it, and which part of its output belongs to each."""

from __future__ import annotations

import logging
import re
from itertools import pairwise
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.events import Event
from delegate_verify.runners.model import Reading, Runner, ToolKind, combined
from delegate_verify.runners.output import View, clean, view, without_echoes
from delegate_verify.runners.recognise import Job, recognise
from delegate_verify.runners.registry import known_runners
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.support.cached import cached_property

_PRINTS_A_FILE = re.compile(r"print\(open\(|\.read_text\(\)\)|log\(.{0,40}readFileSync")
_CHANGES_THE_TREE = ("git", "sed", "cp", "mv", "patch", "perl")


def prints_a_file(command: SimpleCommand) -> bool:
    """Whether a snippet only shows a file, as `cat` would."""
    source = command.text + command.heredoc
    return _PRINTS_A_FILE.search(source) is not None and not re.search("subprocess|system|exec|test", source)


class JobResult(NamedTuple):
    job: Job
    kind: ToolKind
    reading: Reading
    runner: Runner | None = None


def read_with(runner: Runner, output: str) -> list[Reading]:
    try:
        return [reading for reading in runner.read(output) if isinstance(reading, Reading)]
    except Exception as error:
        logging.getLogger("delegate_verify").warning("the reader for %s failed: %r", runner.name, error)
        return [Reading("unclear", f"the reader for {runner.name} failed")]


def as_seen(runner: Runner, reading: Reading, seen: View) -> Reading:
    """A run that reports package by package cannot be judged from some of its lines, unless they show a failure."""
    is_fragile = runner.in_parts or (runner.kind != "tests" and seen == "filtered")
    if not is_fragile or seen == "whole" or reading.result == "failed":
        return reading
    if seen == "end" and reading.result == "passed":
        # These runners end on their failure, if there is one. The counts may be of the last package alone.
        return Reading("passed", reading.summary)
    return Reading("unclear", "only part of the output was shown")


class Line:
    def __init__(self, event: Event) -> None:
        self.event = event
        self.script = parse(event.command)
        called = {"", *(command.argv[0] for command in self.script.commands)}
        commands = (command for command in self.script.commands if command.function in called)
        self.jobs = [job for job in map(recognise, commands) if job][: limits.RUNS_IN_A_LINE]
        self._readings: dict[object, list[Reading]] = {}
        self._views: dict[Job, View] = {}

    @cached_property
    def _shown(self) -> str:
        return clean(self.event.output)

    @cached_property
    def output(self) -> str:
        return without_echoes(self._shown, self.script)

    @cached_property
    def codes(self) -> dict[SimpleCommand, int]:
        return exit_codes(self.script, None if self.event.background else self.event.exit_code, self._shown)

    @cached_property
    def shows_a_file(self) -> bool:
        """Some of the output may be old text, as from `cat results.log`."""
        return any(
            prints_a_file(command)
            or (
                command.argv[0] in ("cat", "tail", "head")
                and not (command.redirects or command.captured)
                and any(not word.lstrip("+").isdigit() and not word.startswith("-") for word in command.argv[1:])
            )
            for command in self.script.commands
        )

    def view(self, job: Job) -> View:
        if job not in self._views:
            self._views[job] = view(job.command, self.script, self.event)
        return self._views[job]

    def has_rival(self, job: Job) -> bool:
        """Whether the output that seems to be a job's could as well be another's."""
        return any(other is not job and not set(other.kinds).isdisjoint(job.kinds) for other in self.jobs)

    def summaries(self) -> dict[Job, list[JobResult]]:
        """What the readers find, for each job."""
        found: dict[Job, list[JobResult]] = {job: [] for job in self.jobs}
        order = {job: position for position, job in enumerate(self.jobs)}
        for users in self._users():
            users.sort(key=lambda user: order[user[0]])
            dealt = self._deal(self._read(users[0][1]), [job for job, _ in users])
            for (job, runner), reading in zip(users, dealt, strict=False):
                if reading:
                    found[job].append(JobResult(job, runner.kind, as_seen(runner, reading, self.view(job)), runner))
        return found

    def _read(self, runner: Runner) -> list[Reading]:
        if runner.read not in self._readings:
            self._readings[runner.read] = read_with(runner, self.output)
        return self._readings[runner.read]

    def _users(self) -> list[list[tuple[Job, Runner]]]:
        """For each reader, the jobs that may have printed what it finds."""
        visible = [job for job in self.jobs if self.view(job) != "hidden"]
        users: dict[tuple[object, ToolKind], list[tuple[Job, Runner]]] = {}
        for job in visible:
            for runner in job.runners:
                users.setdefault((runner.read, runner.kind), []).append((job, runner))
        opaque = [job for job in visible if job.role != "runner"]
        for runner in known_runners() if opaque else ():
            if runner.distinctive and self._read(runner):
                direct = users.setdefault((runner.read, runner.kind), [])
                named = [job for job in opaque if runner.kind in job.kinds or job.catch_all]
                direct += [(job, runner) for job in named or (() if direct else self._unnamed(opaque, runner))]
        return [each for each in users.values() if each]

    def _unnamed(self, jobs: list[Job], runner: Runner) -> list[Job]:
        """The job to credit with output that no name accounts for, unless the text may have come from elsewhere."""
        if tasks := [job for job in jobs if job.role != "script"]:
            return tasks[-1:]
        was_typed = any(reading.summary[:20] in self.event.command for reading in self._read(runner))
        return [] if was_typed or self.shows_a_file else jobs[-1:]

    def _deal(self, readings: list[Reading], jobs: list[Job]) -> list[Reading | None]:
        """One tool's results, for the commands that ran it."""
        if not readings or len(readings) == len(jobs):
            return list(readings)
        if len(jobs) == 1:
            # A suite that tests a test tool prints other summaries before its own.
            is_own = jobs[0].role == "runner" and self.codes.get(jobs[0].command) == 0
            return [readings[-1] if is_own else combined(readings)]
        if len(readings) < len(jobs) and all(job.command.handles for job in jobs[1:]):
            return list(readings)
        whole = combined(readings)
        chained = all(earlier.command in later.command.requires for earlier, later in pairwise(jobs))
        if chained and len(readings) < len(jobs) and whole.result == "failed" and whole.passed is not None:
            return list(readings)
        uncounted = Reading(whole.result, whole.summary, failures=whole.failures)
        suspects = [job for job in jobs if self.codes.get(job.command) != 0]
        if whole.result != "failed":
            return [uncounted for _ in jobs]
        # Which of them failed is unknown. If the tree changed in between, the failure may be history.
        commands = self.script.commands
        between = commands[commands.index(jobs[0].command) : commands.index(jobs[-1].command)]
        if len(suspects) > 1 and any(command.argv[0] in _CHANGES_THE_TREE for command in between):
            uncounted = Reading("unclear", whole.summary)
        return [uncounted if job in suspects else None for job in jobs]
