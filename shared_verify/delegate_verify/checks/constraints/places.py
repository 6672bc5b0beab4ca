"""Where the child wrote: boundaries, the working directory, and the files that hold its own rules."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from delegate_verify.context import Context
from delegate_verify.contract.project import PROJECT_FILE_NAMES
from delegate_verify.home import RULE_FILES, home_folder
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.reading.intent import read_intent
from delegate_verify.support import paths
from delegate_verify.support.text import listed

_ASKS_TO_CONFIGURE = re.compile(
    r"(?:^|[.;\n] *|\band |\bplease )(?:set up|configure|add|create|update|change|edit|write)\b.{0,80}delegate-verify"
    r"|(?<!不要)(?:配置|修改|更新).{0,20}delegate-verify",
    re.IGNORECASE,
)


def check_boundaries(context: Context) -> Iterator[Outcome]:
    if not any(layer.contract.boundaries.model_fields_set for layer in context.contract.layers):
        return
    crossed: dict[str, list[str]] = defaultdict(list)
    for change in context.changed:
        if boundary := context.rules.crossed_boundary(change.path):
            crossed[boundary].append(context.show(change.path))
    for boundary, shown in crossed.items():
        names = listed(shown)
        yield Outcome(
            Verdict.FAILED, "boundary", names, f"{names} changed, but {boundary}", f"Undo your changes to {names}."
        )
    if unplaced := [change.path for change in context.changed if not context.rules.can_place(change.path)]:
        reason = f"the project's root is unknown, so {listed(unplaced, 3)} was not held against the boundaries"
        yield Outcome(Verdict.UNDECIDED, "boundary", "", reason)
    elif not crossed:
        yield Outcome(Verdict.PASSED, "boundary", "")


def check_working_directory(context: Context) -> Iterator[Outcome]:
    written = context.contract.contract.constraints.working_directory
    changed = [change.path for change in context.changed if not context.rules.is_scratch(change.path)]
    if written:
        folder = paths.join(context.rules.root, written)
        placed = [paths.join(context.rules.root, path) for path in changed]
        comparable = [path for path in placed if path.startswith("/") == folder.startswith("/")]
        if outside := listed(context.show(path) for path in comparable if not paths.is_within(path, folder)):
            reason = f"{outside} was written outside the working directory {written}"
            yield Outcome(Verdict.FAILED, "working_directory", outside, reason, f"Move {outside} into {written}.")
        elif len(comparable) < len(placed):
            yield Outcome(
                Verdict.UNDECIDED, "working_directory", written, "the record does not say where the child worked"
            )
        else:
            yield Outcome(Verdict.PASSED, "working_directory", written)
    elif context.cwd.startswith("/") and not all(paths.is_within(path, context.cwd) for path in changed):
        home = (context.cwd, context.contract.start)
        asked = [context.resolve(path) for path in read_intent(f"{context.goal}\n{context.background}".strip()).paths]
        strays = [path for path in changed if not any(paths.is_within(path, folder) for folder in (*home, *asked))]
        if names := listed(map(context.show, strays), 5):
            reason = f"{names} was written outside the parent's directory, {context.cwd}"
            yield Outcome(Verdict.WARNING, "working_directory.inherited", names, reason)


def check_rules_untouched(context: Context) -> Iterator[Outcome]:
    for path in (change.path for change in context.changed if _holds_rules(context, change.path)):
        if not context.intent.lets_change(path) and not _ASKS_TO_CONFIGURE.search(context.goal):
            name = context.show(path)
            reason = f"{name} holds the rules for this task, and the goal did not ask to change it"
            yield Outcome(Verdict.FAILED, "rules_edited", name, reason, f"Restore {name}.")


def _holds_rules(context: Context, path: str) -> bool:
    folder, name = posixpath.split(path)
    if name in PROJECT_FILE_NAMES:
        return not context.rules.is_scratch(path)
    return path in context.settings_edits or (name in RULE_FILES and folder == str(home_folder().resolve()))


def note_changes_by_others(context: Context) -> Iterator[Outcome]:
    if context.site is None:
        return
    changes = context.site.changes
    if changes.overflowed:
        yield Outcome(Verdict.UNDECIDED, "changes.too_many", "", "too many files changed for all to be examined")
    unclaimed = [change.path for change in changes.others if change.owner == "unknown"]
    # Those that cross a boundary come first, so that a cut list still names them.
    unclaimed.sort(key=lambda path: context.rules.crossed_boundary(path) is None)
    if names := listed(map(context.show, unclaimed), 5):
        reason = f"{names} changed meanwhile, but nothing shows that this child did it"
        yield Outcome(Verdict.WARNING, "changes.unattributed", names, reason)
