"""Finding a required command among the child's own calls."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass

from delegate_verify.context import Context
from delegate_verify.evidence.edits import is_code
from delegate_verify.evidence.events import Event
from delegate_verify.evidence.runners import read_runs
from delegate_verify.evidence.shell import SimpleCommand, exit_codes, parse
from delegate_verify.support import paths
from delegate_verify.support.text import listed, shorten

_ONLY_CHANGES_THE_OUTPUT = re.compile(r"-[qv]+|--(?:quiet|verbose|no-header|no-color|(?:tb|color)=\w+)")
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
    if command.argv[0] != wanted.argv[0]:
        return False
    if command.argv == wanted.argv:
        return True
    ran, asked = (
        [word for word in one.argv if not _ONLY_CHANGES_THE_OUTPUT.fullmatch(word)] for one in (command, wanted)
    )
    # To grep, -v is no matter of output.
    return ran == asked and bool(read_runs([Event(kind="command", command=wanted.text, exit_code=0)]))


def _code_from_output(context: Context, index: int, position: int) -> int | None:
    results = {run.result for run in context.tool_runs if (run.event, run.position) == (index, position)}
    return 1 if results & {"failed", "not_run"} else 0 if results == {"passed"} else None


def edit_after(context: Context, run: RecordedRun, relevant: tuple[str, ...]) -> str | None:
    """A file that matters to the command and was changed after it ran."""
    root = context.site.root if context.site else context.cwd
    still_changed = {change.path for change in context.changed}
    for edit in context.edits:
        path = context.resolve(edit.path)
        if (edit.event, edit.position) <= (run.index, run.position) or (root and not paths.is_within(path, root)):
            continue
        if edit.deleted and path not in still_changed:
            continue
        if relevant:
            if paths.matches(relevant, path, context.start or root, root):
                return context.show(path)
        elif is_code(path) or posixpath.basename(path) in run.event.command:
            return context.show(path)
    return None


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
        or _ASKS_FOR_GREEN.search(context.goal)
        or not names.isdisjoint(
            set(_WORD.findall(context.goal.lower())) - {"the", "and", "for", "with", "test", "tests"}
        )
    )
    return failures if earlier.issuperset(failures) and not is_about_them else []


def summary_of(event: Event) -> str:
    runs = read_runs([event])
    failures = [name for run in runs for name in run.failures]
    summary = next((run.summary for run in runs if run.summary), "") or event.output.strip().rpartition("\n")[2]
    names = f" [{listed(failures, 3)}]" if failures else ""
    return f": {shorten(summary, 160)}{names}" if summary else ""
