"""Finds the jobs in one command line, and works out which summaries in its output belong to each job."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.events import Event
from delegate_verify.runners.model import Reading, Runner, ToolKind, combined
from delegate_verify.runners.output import View, clean, view, without_echoes
from delegate_verify.runners.recognise import Job, recognise
from delegate_verify.runners.registry import distinctive_runners
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.support.cached import cached_property

# Code that prints a file, such as `print(open("log").read())` or `console.log(fs.readFileSync("log"))`.
_PRINTS_A_FILE = re.compile(r"print\(open\(|\.read_text\(\)\)|log\(.{0,40}readFileSync")
_RUNS_SOMETHING = re.compile("subprocess|system|exec|test")
_CHANGES_THE_TREE = ("git", "sed", "cp", "mv", "patch", "perl")


class JobResult(NamedTuple):
    """The result of one kind of work that a job did, and the runner whose output showed it."""

    job: Job
    kind: ToolKind
    reading: Reading
    runner: Runner | None = None


class _Source(NamedTuple):
    """A job that may have printed a summary in this runner's format."""

    job: Job
    runner: Runner


def read_with(runner: Runner, output: str) -> list[Reading]:
    """Returns what the runner finds in the output. A plugin's reader that raises gives an `unclear` reading."""
    try:
        return [reading for reading in runner.read(output) if isinstance(reading, Reading)]
    except Exception as error:
        logging.getLogger("delegate_verify").warning("the reader for %s failed: %r", runner.name, error)
        return [Reading("unclear", f"the reader for {runner.name} failed")]


def weaken_if_partial(runner: Runner, reading: Reading, view: View, *, has_exit_code: bool = False) -> Reading:
    """Weakens a reading that was taken from only part of the output, if the unseen part could hold a failure."""
    if view == "whole" or reading.result == "failed":
        return reading
    is_doubtful_pass = reading.result == "passed" and reading.lacks_a_line
    if is_doubtful_pass and not has_exit_code:
        return Reading("unclear", "only part of its summary was shown")
    is_filtered_checker = runner.kind != "tests" and view == "filtered"
    if not runner.in_parts and not is_filtered_checker:
        return reading
    if view == "end" and reading.result == "passed":
        # These runners end on their failure, if there is one. The counts may be of the last package alone.
        return Reading("passed", reading.summary)
    return Reading("unclear", "only part of the output was shown")


def _shows_a_file(command: SimpleCommand) -> bool:
    """True if the command only prints a file, as `cat` or a snippet may, so that a result in its output may be old."""
    source = command.text + command.heredoc
    if _PRINTS_A_FILE.search(source) and not _RUNS_SOMETHING.search(source):
        return True
    name, *words = command.argv
    if name not in ("cat", "tail", "head"):
        return False
    if command.redirects or command.captured:
        return False
    operands = [word for word in words if not word.startswith("-")]
    return any(not word.lstrip("+").isdigit() for word in operands)  # A number is a count of lines.


class Line:
    """One recorded command line, with its jobs, its cleaned output and the exit codes that it reveals."""

    def __init__(self, event: Event) -> None:
        """Parses the call's command line, and finds its jobs: the commands that may test, lint or build."""
        self.event = event
        self.script = parse(event.command)
        # A command in a function's body counts only if the line calls that function. "" stands for no function.
        called = {"", *(command.argv[0] for command in self.script.commands)}
        commands = (command for command in self.script.commands if command.function in called)
        self.jobs = [job for job in map(recognise, commands) if job][: limits.RUNS_IN_A_LINE]
        self._readings_by_reader: dict[object, list[Reading]] = {}
        self._views: dict[Job, View] = {}

    @cached_property
    def _cleaned_output(self) -> str:
        """The output without colours, but still with the line's own echoes, which may reveal exit codes."""
        return clean(self.event.output)

    @cached_property
    def output(self) -> str:
        """The output without colours, and without the text that the line itself echoed."""
        return without_echoes(self._cleaned_output, self.script)

    @cached_property
    def codes(self) -> dict[SimpleCommand, int]:
        """The exit code of each command whose code can be told. That of a background launch says nothing."""
        exit_code = None if self.event.background else self.event.exit_code
        return exit_codes(self.script, exit_code, self._cleaned_output)

    @cached_property
    def shows_a_file(self) -> bool:
        """True if some of the output may be old text from a file, as with `cat results.log`."""
        return any(map(_shows_a_file, self.script.commands))

    def view(self, job: Job) -> View:
        """Returns how much of the job's output got through the line's pipes and redirects."""
        if job not in self._views:
            self._views[job] = view(job.command, self.script, self.event)
        return self._views[job]

    def shares_its_kind(self, job: Job) -> bool:
        """True if another job in the line does the same kind of work, so that their outputs could be confused."""
        return any(set(other.kinds) & set(job.kinds) for other in self.jobs if other is not job)

    def summaries(self) -> dict[Job, list[JobResult]]:
        """Returns, for each job, the tools' summaries in the output that belong to that job."""
        found: dict[Job, list[JobResult]] = {job: [] for job in self.jobs}
        for sources in self._possible_sources():
            jobs = [source.job for source in sources]
            readings = self._share_out(self._read(sources[0].runner), jobs)
            for (job, runner), reading in zip(sources, readings, strict=False):
                if reading:
                    reading = weaken_if_partial(
                        runner, reading, self.view(job), has_exit_code=job.command in self.codes
                    )
                    found[job].append(JobResult(job, runner.kind, reading, runner))
        return found

    def _read(self, runner: Runner) -> list[Reading]:
        """Returns what the runner finds in the line's output. Runners that share a reader share the cached answer."""
        if runner.read not in self._readings_by_reader:
            self._readings_by_reader[runner.read] = read_with(runner, self.output)
        return self._readings_by_reader[runner.read]

    def _possible_sources(self) -> list[list[_Source]]:
        """Returns, for each format of summary, the jobs that may have printed it, in the order of the line."""
        visible = [job for job in self.jobs if self.view(job) != "hidden"]
        by_format: dict[tuple[object, ToolKind], list[_Source]] = {}
        for job in visible:
            for runner in job.runners:
                by_format.setdefault((runner.read, runner.kind), []).append(_Source(job, runner))
        # A task or a script may run any tool.
        indirect = [job for job in visible if job.role != "runner"]
        printed = [runner for runner in distinctive_runners() if self._read(runner)] if indirect else []
        for runner in printed:
            sources = by_format.setdefault((runner.read, runner.kind), [])
            jobs = [job for job in indirect if runner.kind in job.kinds or job.catch_all]
            if not jobs and not sources:
                jobs = self._likeliest_source(indirect, runner)
            sources += [_Source(job, runner) for job in jobs]
        groups = [sources for sources in by_format.values() if sources]
        return [sorted(sources, key=lambda source: self.jobs.index(source.job)) for sources in groups]

    def _likeliest_source(self, jobs: list[Job], runner: Runner) -> list[Job]:
        """Picks the job, if any, to credit with a runner's summary that no job's name accounts for.

        That is the last task, or else the last script, unless the summary may come from a file or the command itself.
        """
        tasks = [job for job in jobs if job.role != "script"]
        if tasks:
            return tasks[-1:]
        was_typed = any(reading.summary[:20] in self.event.command for reading in self._read(runner))
        if was_typed or self.shows_a_file:
            return []
        return jobs[-1:]

    def _share_out(self, readings: list[Reading], jobs: list[Job]) -> Sequence[Reading | None]:
        """Matches one tool's summaries to the jobs that ran the tool, by position. Later jobs may get none.

        If the numbers differ and no skipped job explains it, the summaries are merged. Several jobs then share the
        merged result without its counts, and a failure goes only to those that are not known to have exited 0.
        """
        if len(readings) in (0, len(jobs)):
            return readings
        whole = combined(readings)
        if len(jobs) == 1:
            # A suite that tests a test tool prints other summaries before its own.
            last_is_its_own = jobs[0].role == "runner" and self.codes.get(jobs[0].command) == 0
            return [readings[-1] if last_is_its_own else whole]
        if len(readings) < len(jobs) and _later_jobs_were_skipped(jobs, whole):
            return readings
        uncounted = Reading(whole.result, whole.summary, failures=whole.failures, lacks_a_line=whole.lacks_a_line)
        if whole.result != "failed":
            return [uncounted for _ in jobs]
        # Which job failed is unknown. If files changed in between, the failure may have been mended since.
        suspects = [job for job in jobs if self.codes.get(job.command) != 0]
        if len(suspects) > 1 and self._changes_files_between(jobs[0], jobs[-1]):
            uncounted = Reading("unclear", whole.summary)
        return [uncounted if job in suspects else None for job in jobs]

    def _changes_files_between(self, first: Job, last: Job) -> bool:
        """True if a command such as `git` or `sed` runs between two jobs, and so may have mended a failure."""
        commands = self.script.commands
        between = commands[commands.index(first.command) : commands.index(last.command)]
        return any(command.argv[0] in _CHANGES_THE_TREE for command in between)


def _later_jobs_were_skipped(jobs: list[Job], reading: Reading) -> bool:
    """True if the shell skipped the later jobs, which explains why there are fewer summaries than jobs.

    They are `||` fallbacks, or follow a counted failure by `&&`.
    """
    if all(job.command.runs_if_failed for job in jobs[1:]):
        return True
    is_counted_failure = reading.result == "failed" and reading.passed is not None
    are_chained = all(earlier.command in later.command.requires for earlier, later in pairwise(jobs))
    return is_counted_failure and are_chained
