"""The runs in a child's events, with results that came later, from a log or a poll of a background process."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from delegate_verify.events import Event
from delegate_verify.runners.judge import judge
from delegate_verify.runners.line import JobResult, Line, as_seen, read_with
from delegate_verify.runners.model import Reading, Runner, ToolRun, combined
from delegate_verify.runners.output import View, clean, log_file, view_through, viewer_of
from delegate_verify.runners.recognise import TASK_FILTERS, has_any
from delegate_verify.runners.registry import known_runners
from delegate_verify.shell import parse
from delegate_verify.shell.words import locate
from delegate_verify.support.text import shorten

_FAILURES_KEPT = 50
_AWAITED = 8
_EXECUTES = re.compile(r"(?i)exec|python|interpreter|run_?(?:code|tests?|script)")
_JSON_BREAK = re.compile(r'\\[nr]|": ?"|", ?"|"\}')


@dataclass(slots=True)
class _Awaited:
    index: int
    finding: JobResult
    log: str | None
    in_background: bool


def runs_in(events: Sequence[Event]) -> list[ToolRun]:
    runs: list[ToolRun] = []
    awaited: list[_Awaited] = []
    for index, event in enumerate(events):
        if event.blocked:
            continue
        for waiting in awaited[::-1] if event.output else ():
            if reading := _late_result(waiting, event):
                runs[waiting.index] = _with_reading(runs[waiting.index], reading)
                awaited.remove(waiting)
                break
        else:
            runs += _runs_by_a_tool(index, event)
        if event.kind != "command":
            continue
        line = Line(event)
        if awaited:
            rewritten = set(map(log_file, line.script.commands)) - {None}
            awaited = [each for each in awaited if each.log not in rewritten]
        for finding in judge(line):
            command = finding.job.command
            log, in_background = log_file(command), event.background or command.background
            if finding.reading.result == "unclear" and (log or in_background):
                awaited = [*awaited[-_AWAITED:], _Awaited(len(runs), finding, log, in_background)]
            runs.append(_run(index, line, finding))
    return runs


def _run(index: int, line: Line, finding: JobResult) -> ToolRun:
    job, runner = finding.job, finding.runner
    command = job.command
    filters = runner.filters if runner and job.role == "runner" else TASK_FILTERS
    run = ToolRun(
        event=index,
        kind=finding.kind,
        command=command.text,
        directory=command.directory and locate(line.event.cwd or ".", command.directory),
        result="unclear",
        filtered=finding.kind == "tests" and has_any(command.argv, filters),
        runner=runner.name if runner else "task" if job.role == "task" else "script",
        position=line.script.commands.index(command),
    )
    return _with_reading(run, finding.reading)


def _runs_by_a_tool(index: int, event: Event) -> Iterator[ToolRun]:
    """A tool that executes code, or a test tool of the host's, gives no command line: only the output can speak."""
    if event.kind != "other" or not event.output or not _EXECUTES.search(event.tool):
        return
    for runner, reading in _results_in(event.output):
        yield _with_reading(ToolRun(index, runner.kind, event.tool, None, "unclear", runner=runner.name), reading)


def _results_in(text: str) -> list[tuple[Runner, Reading]]:
    output = _tool_output(text)
    found = ((runner, read_with(runner, output)) for runner in known_runners() if runner.distinctive)
    return [(runner, combined(readings)) for runner, readings in found if readings]


def _tool_output(text: str) -> str:
    """Tools often answer with JSON, in which the output is one escaped string."""
    return clean(_JSON_BREAK.sub("\n", text).replace("\\t", "\t") if text.startswith("{") else text)


def _with_reading(run: ToolRun, reading: Reading) -> ToolRun:
    return run._replace(
        result=reading.result,
        passed=reading.passed,
        failed=reading.failed,
        skipped=reading.skipped,
        failures=reading.failures[:_FAILURES_KEPT],
        summary=shorten(reading.summary),
    )


def _late_result(waiting: _Awaited, event: Event) -> Reading | None:
    seen = _sight_of(waiting, event)
    if seen is None:
        return None
    finding, output = waiting.finding, _tool_output(event.output)
    candidates = finding.job.runners or [runner for runner in known_runners() if runner.distinctive]
    # A process that is still running may yet fail in a later package.
    seen = "filtered" if waiting.in_background and event.kind == "command" else seen
    readings = [
        as_seen(runner, reading, seen)
        for runner in candidates
        if runner.kind == finding.kind
        for reading in read_with(runner, output)
    ]
    return combined(readings) if any(reading.result != "unclear" for reading in readings) else None


def _sight_of(waiting: _Awaited, event: Event) -> View | None:
    """How much of the awaited output an event shows, if any."""
    if event.kind == "read":
        return "end" if event.path.rpartition("/")[2] == waiting.log else None
    if event.kind == "other":
        is_poll = any(word in event.tool.lower() for word in ("process", "output", "poll", "wait"))
        return "end" if waiting.in_background and is_poll else None
    if event.kind != "command" or not waiting.log or waiting.log not in event.command:
        return None
    commands = parse(event.command).commands
    viewer = viewer_of(waiting.log, commands)
    if viewer is None or any(log_file(command) == waiting.log for command in commands):
        return None
    return view_through((viewer, *viewer.piped_to), event)
