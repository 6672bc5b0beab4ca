"""Finding a required command among the child's own calls."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from delegate_verify.context import Context
from delegate_verify.events import Event
from delegate_verify.facts.edits import is_code
from delegate_verify.runners import read_runs
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.support import paths
from delegate_verify.support.text import listed, shorten

_ONLY_CHANGES_THE_OUTPUT = re.compile(r"-[qv]+|--(?:quiet|verbose|no-header|no-color|(?:tb|color)=\w+)")
_OPTIONS_WITH_A_VALUE = ("--tb", "--color", "--maxfail", "--timeout", "--durations", "--reporter", "-n", "-p", "-W")
_JUDGES = re.compile(r"(?:run[_-]?)?(?:checks?|tests?|verify|validate|lint|ci)\.")
# A formatter or git rewrites files without editing the code.
_MAY_ONLY_TIDY = re.compile(r"fmt|format|lint|black|isort|prettier|ruff|pre-commit|--fix|--write|\bgit\b")
_WORD = re.compile(r"[a-z]{3,}")
_ASKS_FOR_GREEN = re.compile(r"\b(?:pass(?:es|ing)?|fail\w*|green|red|broken|CI)\b|通过|失败", re.IGNORECASE)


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
    starts = {context.start or context.cwd, context.cwd, context.site.root if context.site else context.cwd}
    places = {paths.join(start, wanted.directory or ".") for start in starts}
    for index, event in reversed(list(enumerate(context.events))):
        script = parse(event.command if event.kind == "command" and not event.blocked else "")
        for position, command in reversed(list(enumerate(script.commands))):
            if not command.certain or not _is_same(command, wanted):
                continue
            place = context.resolve(command.directory or ".", event.cwd)
            if place not in places and context.cwd:
                continue
            codes = exit_codes(script, event.exit_code, event.output)
            if any(map(codes.get, command.requires)):
                continue
            code = codes[command] if command in codes else _code_from_output(context, index, position)
            whole = not command.piped_to and not command.redirects and "characters cut ..." not in event.output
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


def edit_after(context: Context, run: RecordedRun, relevant: tuple[str, ...]) -> str | None:
    """A file that matters to the command and was changed after it ran."""
    root = context.site.root if context.site else context.cwd
    for path in _edited_after(context, run):
        if root and not paths.is_within(path, root):
            continue
        if relevant:
            if paths.matches(relevant, path, context.start or root, root):
                return context.show(path)
        elif is_code(path) or posixpath.basename(path) in run.event.command:
            return context.show(path)
    return None


def _edited_after(context: Context, run: RecordedRun) -> Iterator[str]:
    still_changed = {change.path for change in context.changed}
    edited_before: set[str] = set()
    ends_deleted: dict[str, bool] = {}
    for edit in context.edits:
        if (edit.event, edit.position) > (run.index, run.position):
            ends_deleted[context.resolve(edit.path)] = edit.deleted
        else:
            edited_before.add(context.resolve(edit.path))
    for path, deleted in ends_deleted.items():
        if path in still_changed or not (deleted or (path not in edited_before and _is_as_it_was(context, path))):
            yield path
    later = [event.command for event in context.events[run.index + 1 :] if event.command]
    if context.site and later and not any(map(_MAY_ONLY_TIDY.search, later)):
        yield from context.site.modified_after(run.event.command)


def _is_as_it_was(context: Context, path: str) -> bool:
    return context.site is not None and context.site.changes.differs(path) is False


def failed_before_any_edit(context: Context, event: Event) -> list[str]:
    """The failing tests, if each had failed before the child changed anything and the task is not about them."""
    failures = [name for run in read_runs([event]) for name in run.failures]
    first_edit = min((edit.event for edit in context.edits), default=len(context.events))
    earlier = {name for run in context.tool_runs if run.event < first_edit for name in run.failures}
    stems = [posixpath.basename(change.path).partition(".")[0].lower() for change in context.changed]
    output, names = event.output.lower(), set(_WORD.findall(" ".join(failures).lower()))
    is_about_them = (
        not stems
        or any(stem and stem in output for stem in stems)
        or _ASKS_FOR_GREEN.search(f"{context.goal} {context.contract.contract.outcome}")
        or not names.isdisjoint(
            set(_WORD.findall(context.goal.lower())) - {"the", "and", "for", "with", "test", "tests"}
        )
    )
    return failures if earlier.issuperset(failures) and not is_about_them else []


def ran_no_tests(event: Event) -> bool:
    return {run.result for run in read_runs([event]) if run.kind == "tests"} == {"empty"}


def summary_of(event: Event) -> str:
    runs = read_runs([event])
    failures = [name for run in runs for name in run.failures]
    summary = next((run.summary for run in runs if run.summary), "") or event.output.strip().rpartition("\n")[2]
    names = f" [{listed(failures, 3)}]" if failures else ""
    return f": {shorten(summary, 160)}{names}" if summary else ""
