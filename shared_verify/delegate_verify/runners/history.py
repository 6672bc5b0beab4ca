"""Lists the runs in a child's tool calls, including results that came later, from a log or a background process."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from delegate_verify.events import Event
from delegate_verify.runners.line import JobResult, Line, read_with, weaken_if_partial
from delegate_verify.runners.model import Reading, ToolRun, combined
from delegate_verify.runners.output import View, clean, log_file, view_through, viewer_of
from delegate_verify.runners.recognise import TASK_FILTERS, has_option
from delegate_verify.runners.registry import distinctive_runners
from delegate_verify.runners.results import job_results
from delegate_verify.shell import parse
from delegate_verify.shell.words import locate
from delegate_verify.support.text import shorten

_FAILURES_KEPT = 50
_EARLIER_PENDING_RUNS_KEPT = 8
# The name of a tool that runs code, such as `execute_code` or `run_tests`.
_CODE_TOOL = re.compile(r"(?i)exec|python|interpreter|run_?(?:code|tests?|script)")
# Where a line of output starts or ends inside JSON: an escaped line break, or the edge of a string value.
_JSON_BREAK = re.compile(r'\\[nr]|": ?"|", ?"|"\}')


@dataclass(slots=True)
class _PendingRun:
    """A run whose result is not known yet, because it wrote to a log or went on in the background."""

    index: int
    """Its position in the list of runs."""
    result: JobResult
    log: str | None
    in_background: bool


def runs_in(events: Sequence[Event]) -> list[ToolRun]:
    """Returns the runs of tests, checkers and builds in order, each with its result even if a later call showed it."""
    runs: list[ToolRun] = []
    pending: list[_PendingRun] = []
    for index, event in enumerate(events):
        if event.blocked:
            continue
        if not _settle_pending_run(event, pending, runs):
            runs += _runs_of_code_tool(index, event)
        if event.kind != "command":
            continue
        line = Line(event)
        if pending:
            overwritten_logs = set(map(log_file, line.script.commands)) - {None}
            pending = [run for run in pending if run.log not in overwritten_logs]
        for result in job_results(line):
            log = log_file(result.job.command)
            in_background = event.background or result.job.command.background
            may_report_later = log or in_background
            if result.reading.result == "unclear" and may_report_later:
                pending = pending[-_EARLIER_PENDING_RUNS_KEPT:]
                pending.append(_PendingRun(len(runs), result, log, in_background))
            runs.append(_tool_run(index, line, result))
    return runs


def _settle_pending_run(event: Event, pending: list[_PendingRun], runs: list[ToolRun]) -> bool:
    """If the call shows a pending run's result, stores it in `runs`, drops the run from `pending` and returns True."""
    if not event.output:
        return False
    for run in reversed(pending):
        if reading := _late_reading(run, event):
            runs[run.index] = _with_reading(runs[run.index], reading)
            pending.remove(run)
            return True
    return False


def _tool_run(index: int, line: Line, result: JobResult) -> ToolRun:
    """Builds the `ToolRun` for the result of one job, in the command line of the event at `index`."""
    job, runner = result.job, result.runner
    command = job.command
    filters = runner.filters if runner and job.role == "runner" else TASK_FILTERS
    name_without_runner = "task" if job.role == "task" else "script"
    directory = None if command.directory is None else locate(line.event.cwd or ".", command.directory)
    run = ToolRun(
        event=index,
        kind=result.kind,
        command=command.text,
        directory=directory,
        result="unclear",
        filtered=result.kind == "tests" and has_option(command.argv, filters),
        runner=runner.name if runner else name_without_runner,
        position=line.script.commands.index(command),
    )
    return _with_reading(run, result.reading)


def _runs_of_code_tool(index: int, event: Event) -> Iterator[ToolRun]:
    """Yields the runs in the output of a tool that executes code or tests, and has no command line."""
    if event.kind != "other" or not _CODE_TOOL.search(event.tool):
        return
    output = _tool_output(event.output)
    if not output:
        return
    for runner in distinctive_runners():
        if readings := read_with(runner, output):
            run = ToolRun(index, runner.kind, command=event.tool, directory=None, result="unclear", runner=runner.name)
            yield _with_reading(run, combined(readings))


def _tool_output(text: str) -> str:
    """Returns a tool call's answer as clean lines in which to find test results. JSON's escaped lines are split."""
    if text.startswith("{"):
        text = _JSON_BREAK.sub("\n", text).replace("\\t", "\t")
    return clean(text)


def _with_reading(run: ToolRun, reading: Reading) -> ToolRun:
    """Returns a copy of the run with the result, counts and summary of the reading."""
    return run._replace(
        result=reading.result,
        passed=reading.passed,
        failed=reading.failed,
        skipped=reading.skipped,
        failures=reading.failures[:_FAILURES_KEPT],
        summary=shorten(reading.summary),
    )


def _late_reading(run: _PendingRun, event: Event) -> Reading | None:
    """Returns the result of a pending run if this later call shows it, as `tail test.log` would, and otherwise None."""
    view = _view_of_pending_run(run, event)
    if view is None:
        return None
    if run.in_background and event.kind == "command":
        view = "filtered"  # A process that is still running may yet fail in a later package.
    output = _tool_output(event.output)
    readings = []
    for runner in run.result.job.runners or distinctive_runners():
        if runner.kind == run.result.kind:
            readings += [weaken_if_partial(runner, reading, view) for reading in read_with(runner, output)]
    if all(reading.result == "unclear" for reading in readings):
        return None
    return combined(readings)


def _view_of_pending_run(run: _PendingRun, event: Event) -> View | None:
    """Returns how much of a pending run's output a later call shows, or None if the call is about something else."""
    if event.kind == "read":
        return "end" if event.path.rpartition("/")[2] == run.log else None
    if event.kind == "other":
        is_poll = any(word in event.tool.lower() for word in ("process", "output", "poll", "wait"))
        return "end" if run.in_background and is_poll else None
    if event.kind != "command":
        return None
    if not run.log or run.log not in event.command:
        return None
    commands = parse(event.command).commands
    if any(log_file(command) == run.log for command in commands):
        return None  # The line writes the log anew, so what it shows belongs to another run.
    viewer = viewer_of(run.log, commands)
    return view_through((viewer, *viewer.piped_to), event) if viewer else None
