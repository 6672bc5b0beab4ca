"""Finding a required command among the child's own calls."""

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
from delegate_verify.runners import read_runs
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.support import paths
from delegate_verify.support.text import listed, shorten

_ONLY_CHANGES_THE_OUTPUT = re.compile(r"-[qv]+|--(?:quiet|verbose|no-header|no-color|(?:tb|color)=\w+)")
_OPTIONS_WITH_A_VALUE = ("--tb", "--color", "--maxfail", "--timeout", "--durations", "--reporter", "-n", "-p", "-W")
_JUDGES = re.compile(r"(?:run[_-]?)?(?:checks?|tests?|verify|validate|lint|ci)\.")


@dataclass(frozen=True)
class RecordedRun:
    index: int
    position: int
    """Its place among the commands of the line."""
    event: Event
    """With the required command's own exit code, or None if that is hidden."""
    whole_output: bool = True


def last_run(context: Context, required: str) -> RecordedRun | None:
    """For a required line of several commands, the first that did not succeed, or else the earliest."""
    wanted = [command for command in parse(required).commands if command.argv[0] != "cd"]
    for index, event in reversed(list(enumerate(context.events))):
        if event.kind == "command" and not event.blocked and event.command.split() == required.split():
            if len(wanted) != 1:
                return RecordedRun(index, len(parse(required).commands), event)
            break
    runs = [_last_run_of(context, command) for command in wanted]
    found = [run for run in runs if run]
    if not found or len(found) < len(runs):
        return None
    return min(found, key=lambda run: (run.event.exit_code == 0, run.index, run.position))


def _last_run_of(context: Context, wanted: SimpleCommand) -> RecordedRun | None:
    history = context.facts.history
    starts = {context.start or context.cwd, context.cwd, context.site.root if context.site else context.cwd}
    places = {paths.join(start, wanted.directory or ".") for start in starts}
    for index, event in reversed(list(enumerate(context.events))):
        script = parse(event.command if event.kind == "command" and not event.blocked else "")
        for position, command in reversed(list(enumerate(script.commands))):
            if not command.certain or not _is_same(command, wanted) or history.is_on_other_code((index, position)):
                continue
            place = context.resolve(command.directory or ".", event.cwd)
            if place not in places and context.cwd:
                continue
            codes = exit_codes(script, event.exit_code, event.output)
            if any(map(codes.get, command.requires)):
                continue
            code = codes[command] if command in codes else _code_from_output(context, index, position)
            whole = not command.piped_to and not command.redirects and not event.cut
            return RecordedRun(index, position, event.model_copy(update={"exit_code": code}), whole)
    return None


def _is_same(command: SimpleCommand, wanted: SimpleCommand) -> bool:
    ran, asked = _plain_words(command), _plain_words(wanted)
    if ran == asked or ran[0] != asked[0]:
        return ran == asked
    # Only for a known tool can options be told apart: to grep, -v is no matter of output.
    runs, required = (read_runs([Event(kind="command", command=one.text, exit_code=0)]) for one in (command, wanted))
    if not runs or not required or any(word not in ran and not _is_cosmetic(word) for word in asked):
        return False
    extra = [word for before, word in pairwise(ran) if word not in asked and before not in _OPTIONS_WITH_A_VALUE]
    runs_every_test = runs[0].kind == "tests" and not runs[0].filtered
    return all(word.startswith("-") if runs_every_test else _is_cosmetic(word) for word in extra)


def _is_cosmetic(word: str) -> bool:
    return _ONLY_CHANGES_THE_OUTPUT.fullmatch(word) is not None


def _plain_words(command: SimpleCommand) -> list[str]:
    """The same for `./t.sh` and `bash t.sh`, for `npm test` and `npm run test`, and for `tests/` and `./tests`."""
    name, *rest = command.argv
    if name in ("sh", "bash") and rest and not rest[0].startswith("-"):
        name = rest.pop(0)
    elif name.endswith(".sh"):
        name = command.program
    elif name in ("npm", "pnpm", "yarn") and rest[:1] == ["run"]:
        rest.pop(0)
    return [posixpath.normpath(word) if "/" in word else word for word in (name, *rest)]


def edited_script(context: Context, required: str) -> str | None:
    """A script of the project's that judges the work, and that the child changed unasked."""
    for name, *rest in map(_plain_words, parse(required).commands):
        script = rest[0] if rest and name.startswith(("python", "node")) else name
        path = context.locate(script)
        is_edited = any(change.path == path and change.kind == "modified" for change in context.changed)
        if is_edited and _JUDGES.match(name := posixpath.basename(script)) and name not in context.goal:
            return context.show(path)
    return None


def _code_from_output(context: Context, index: int, position: int) -> int | None:
    results = {run.result for run in context.tool_runs if (run.event, run.position) == (index, position)}
    return 1 if results & {"failed", "not_run"} else 0 if results == {"passed"} else None


def edit_after(context: Context, run: RecordedRun, relevant: tuple[str, ...]) -> str:
    """A file that matters to the command and was changed after it ran."""
    root = context.site.root if context.site else context.cwd

    def matters(path: str) -> bool:
        if relevant:
            return paths.matches(relevant, path, context.start or root, root)
        return is_code(path) or posixpath.basename(path) in run.event.command

    return context.facts.history.edit_after((run.index, run.position), matters)


def old_failure(context: Context, event: Event) -> list[str]:
    """The failing tests, if each had failed before the child changed anything and the task is not about them."""
    standing = context.facts.history.as_rerun(event)
    intent = read_intent(f"{context.goal}\n\n{context.contract.contract.outcome or ''}".strip())
    # The command is required, so work on the very module that fails is not excused.
    stems = {posixpath.basename(change.path).partition(".")[0].lower() for change in context.changed}
    is_elsewhere = bool(stems) and not any(stem in event.output.lower() for stem in stems - {""})
    is_old = standing and is_elsewhere and is_old_failure(standing, context.facts, intent)
    return list(standing.run.failures) if standing and is_old else []


def ran_no_tests(event: Event) -> bool:
    return {run.result for run in read_runs([event]) if run.kind == "tests"} == {"empty"}


def summary_of(event: Event) -> str:
    runs = read_runs([event])
    failures = [name for run in runs for name in run.failures]
    summary = next((run.summary for run in runs if run.summary), "") or event.output.strip().rpartition("\n")[2]
    names = f" [{listed(failures, 3)}]" if failures else ""
    return f": {shorten(summary, 160)}{names}" if summary else ""
