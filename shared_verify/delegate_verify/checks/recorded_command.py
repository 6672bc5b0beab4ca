"""Finds the command of a `command` check among the child's own calls, and reads what that run shows."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from itertools import pairwise

from delegate_verify.changes.edits import is_code
from delegate_verify.checks.context import Context
from delegate_verify.contract.intent import read_intent
from delegate_verify.events import Event
from delegate_verify.leads.tests import is_old_failure
from delegate_verify.runners import ToolRun, read_runs
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.support import paths
from delegate_verify.support.text import listed, shorten

_ONLY_CHANGES_THE_OUTPUT = re.compile(r"-[qv]+|--(?:quiet|verbose|no-header|no-color|(?:tb|color)=\w+)")
_OPTIONS_WITH_A_VALUE = ("--tb", "--color", "--maxfail", "--timeout", "--durations", "--reporter", "-n", "-p", "-W")
# The name of a script that judges the work, such as run_tests.sh or check.py.
_CHECKING_SCRIPT = re.compile(r"(?:run[_-]?)?(?:checks?|tests?|verify|validate|lint|ci)\.")


@dataclass(frozen=True)
class RecordedRun:
    """A run of a required command, as the child's calls show it."""

    index: int
    """The number of the call."""
    position: int
    """Its place among the commands of the line."""
    event: Event
    """The call, with the required command's own exit code, or None if that is hidden."""
    whole_output: bool = True
    is_exit_code_inferred: bool = False
    """True if the real exit code is hidden, and 0 or 1 stands for the result that the runner printed."""


def last_run(context: Context, required: str) -> RecordedRun | None:
    """Returns the child's last run of a required shell line, or None if it never ran all of it.

    The commands of a line may have been run one by one. The run that is returned is then the one that decides: the
    first that did not succeed, or else the earliest, which is the likeliest to be out of date.
    """
    commands = parse(required).commands
    wanted = [command for command in commands if command.argv[0] != "cd"]
    if len(wanted) != 1:
        for index, event in _commands_newest_first(context):
            if event.command.split() == required.split():
                return RecordedRun(index, position=len(commands), event=event)
    runs = []
    for command in wanted:
        run = _last_run_of(context, command)
        if run is None:
            return None
        runs.append(run)
    return min(runs, key=lambda run: (run.event.exit_code == 0, run.index, run.position), default=None)


def last_similar_call(context: Context, required: str) -> Event | None:
    """Returns the last shell call that resembles a required line which never ran, so that the finding can name it.

    Two commands begin alike if they share their program and their first operand, or the required one has none.
    """
    wanted = [_leading_words(command) for command in parse(required).commands if command.argv[0] != "cd"]
    for _, event in _commands_newest_first(context):
        for command in parse(event.command).commands:
            if any(_leading_words(command)[: len(words)] == words for words in wanted):
                return event
    return None


def _leading_words(command: SimpleCommand) -> list[str]:
    """Returns a command's program and first operand, by which two commands count as similar."""
    return [word for word in _plain_words(command) if not word.startswith("-")][:2]


def _commands_newest_first(context: Context) -> list[tuple[int, Event]]:
    """Returns the child's unblocked shell calls with their numbers, newest first, to search for a required run."""
    calls = reversed(list(enumerate(context.events)))
    return [(index, event) for index, event in calls if event.kind == "command" and not event.blocked]


def _last_run_of(context: Context, wanted: SimpleCommand) -> RecordedRun | None:
    """Returns the last sure run of one command in the right folder, while the child's work was not stashed away."""
    for index, event in _commands_newest_first(context):
        script = parse(event.command)
        for position, command in reversed(list(enumerate(script.commands))):
            if not command.certain or not _is_equivalent(command, wanted):
                continue
            if context.facts.history.is_on_other_code((index, position)):
                continue
            if not _is_the_right_folder(context, context.resolve(command.directory or ".", event.cwd), wanted):
                continue
            codes = exit_codes(script, event.exit_code, event.output)
            was_skipped = any(codes.get(earlier) for earlier in command.requires)
            if was_skipped:
                continue
            code = codes[command] if command in codes else _exit_code_from_output(context, index, position)
            lost_output = command.piped_to or command.redirects or event.cut
            event = event.model_copy(update={"exit_code": code})
            return RecordedRun(
                index, position, event, whole_output=not lost_output, is_exit_code_inferred=command not in codes
            )
    return None


def _is_the_right_folder(context: Context, folder: str, wanted: SimpleCommand) -> bool:
    """True if the required command may be run in this folder. Any will do if the record does not say where it began."""
    cwd = context.facts.cwd
    if not cwd:
        return True
    starts = {cwd, context.start or cwd, context.site.root if context.site else cwd}
    return folder in {paths.join(start, wanted.directory or ".") for start in starts}


def _is_equivalent(command: SimpleCommand, wanted: SimpleCommand) -> bool:
    """True if running `command` proves as much as running `wanted`.

    A known runner may differ in options that only change its output. A run of the whole suite may add any options.
    """
    ran, asked = _plain_words(command), _plain_words(wanted)
    if ran == asked:
        return True
    if ran[0] != asked[0]:
        return False
    # Only for a known runner can options be told apart: to grep, -v is no matter of output.
    run = _as_tool_run(command)
    if run is None or _as_tool_run(wanted) is None:
        return False
    left_out = [word for word in asked if word not in ran]
    if not all(map(_only_changes_the_output, left_out)):
        return False
    added = [word for before, word in pairwise(ran) if word not in asked and before not in _OPTIONS_WITH_A_VALUE]
    if run.kind == "tests" and not run.filtered:
        return all(word.startswith("-") for word in added)
    return all(map(_only_changes_the_output, added))


def _as_tool_run(command: SimpleCommand) -> ToolRun | None:
    """Returns how a command reads as a run of tests, a linter or a build, or None if it is no known runner."""
    runs = read_runs([Event(kind="command", command=command.text, exit_code=0)])
    return runs[0] if runs else None


def _only_changes_the_output(option: str) -> bool:
    """True for an option such as `-q`, in which the child's run may differ from the required command."""
    return _ONLY_CHANGES_THE_OUTPUT.fullmatch(option) is not None


def _plain_words(command: SimpleCommand) -> list[str]:
    """Returns a command's words in one spelling, so that two ways of writing it compare as equal.

    That covers `./t.sh` and `bash t.sh`, `npm test` and `npm run test`, and `tests/` and `./tests`.
    """
    name, *rest = command.argv
    starts_with_an_operand = bool(rest) and not rest[0].startswith("-")
    if name in ("sh", "bash") and starts_with_an_operand:
        name = rest.pop(0)
    elif name.endswith(".sh"):
        name = command.program
    elif name in ("npm", "pnpm", "yarn") and rest[:1] == ["run"]:
        rest.pop(0)
    return [posixpath.normpath(word) if "/" in word else word for word in (name, *rest)]


def edited_script(context: Context, required: str) -> str | None:
    """Returns a checking script that the required command runs and that the child edited unasked, or None.

    A pass proves nothing if the child has rewritten the script that gives it.
    """
    modified = {change.path for change in context.changed if change.kind == "modified"}
    for program, *arguments in map(_plain_words, parse(required).commands):
        script = arguments[0] if arguments and program.startswith(("python", "node")) else program
        name = posixpath.basename(script)
        if not _CHECKING_SCRIPT.match(name) or name in context.goal:
            continue
        path = context.locate(script)
        if path in modified:
            return context.show(path)
    return None


def _exit_code_from_output(context: Context, index: int, position: int) -> int | None:
    """Returns 0 or 1 by what a runner printed, for a command whose own exit code is hidden, or None if unclear."""
    results = {run.result for run in context.tool_runs if (run.event, run.position) == (index, position)}
    if results & {"failed", "not_run"}:
        return 1
    return 0 if results == {"passed"} else None


def edit_after(context: Context, run: RecordedRun, when_changed: tuple[str, ...]) -> str:
    """Returns a file that matters to the command and was edited after this run, or "" if the run is up to date.

    A file matters if it matches `when_changed`, or with no such patterns, if it is code or the command names it.
    """
    root = context.site.root if context.site else context.facts.cwd

    def matters(path: str) -> bool:
        if when_changed:
            return paths.matches(when_changed, path, context.start or root, root)
        return is_code(path) or posixpath.basename(path) in run.event.command

    return context.facts.history.edit_after((run.index, run.position), matters)


def old_failures(context: Context, event: Event) -> list[str]:
    """Returns the tests that fail in this run if they are not the child's fault, and otherwise an empty list.

    That needs each to have failed before any edit, and neither the task nor the changed files to be about them.
    """
    tests = context.facts.history.as_rerun(event)
    if tests is None or not context.changed:
        return []
    # The command is required, so work on the very module that fails is not excused.
    stems = {posixpath.basename(change.path).partition(".")[0].lower() for change in context.changed} - {""}
    output = event.output.lower()
    if any(stem in output for stem in stems):
        return []
    intent = read_intent(f"{context.goal}\n\n{context.contract.outcome}".strip())
    return list(tests.run.failures) if is_old_failure(tests, context.facts, intent) else []


def ran_no_tests(event: Event) -> bool:
    """True if the call ran a test runner that found no tests, so that its exit code of 0 proves nothing."""
    return {run.result for run in read_runs([event]) if run.kind == "tests"} == {"empty"}


def ended_before_any_test(event: Event) -> bool:
    """True if the call tried to run tests and the runner never started, as after an unknown option."""
    return {run.result for run in read_runs([event]) if run.kind == "tests"} == {"not_run"}


def summary_of(event: Event) -> str:
    """Returns the end of a message about a run, such as ": 2 failed [test_a, test_b]", or "" if it printed nothing.

    That is the runner's own summary with the failing tests, or else the last line of the output.
    """
    runs = read_runs([event])
    last_line = event.output.strip().rpartition("\n")[2]
    says_nothing_new = ("", f"exit code {event.exit_code}")
    summary = next((run.summary for run in runs if run.summary not in says_nothing_new), last_line)
    if not summary:
        return ""
    failures = [name for run in runs for name in run.failures]
    names = f" [{listed(failures, 3)}]" if failures else ""
    return f": {shorten(summary, 160)}{names}"
