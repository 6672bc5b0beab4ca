"""Where the child wrote: boundaries, the working directory, and the files that hold its own rules."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from delegate_verify.checks.constraints.sight import (
    may_have_written_unnamed,
    note_unwatched_folders,
    passed_if_seen,
    undo_advice,
)
from delegate_verify.checks.context import Context
from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.project import PROJECT_FILE_NAMES
from delegate_verify.contract.rules import Limit
from delegate_verify.home import RULE_FILES, home_folder
from delegate_verify.outcome import Outcome, Verdict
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
    crossed: dict[Limit, list[str]] = defaultdict(list)
    for change in context.changed:
        if boundary := context.rules.crossed_boundary(change.path):
            crossed[boundary].append(change.path)
    for boundary, changed in crossed.items():
        names = listed(map(context.show, changed))
        reason = f"{names} changed, but {boundary.label}"
        yield Outcome(Verdict.FAILED, "boundary", names, reason, undo_advice(context, changed), rule=boundary.quote)
    # With no baseline, a dirty file may be older than the child.
    is_recent = context.site is not None and (context.site.has_baseline or may_have_written_unnamed(context))
    unclaimed = [path for path in _of_unknown_author(context) if is_recent and context.rules.crossed_boundary(path)]
    if denied := listed(context.show(path) for path in unclaimed if _is_denied_in_writing(context, path)):
        reason = f"{denied} must not change but did, and nothing shows whether this child or someone else changed it"
        yield Outcome(Verdict.UNDECIDED, "boundary.unattributed", denied, reason)
    if unplaced := [change.path for change in context.changed if not context.rules.can_place(change.path)]:
        reason = f"the project's root is unknown, so {listed(unplaced, 3)} was not held against the boundaries"
        yield Outcome(Verdict.UNDECIDED, "boundary", "", reason)
    elif not crossed and not unclaimed:
        yield passed_if_seen(context, "boundary", folders=_guarded_folders(context))


def _of_unknown_author(context: Context) -> list[str]:
    return [change.path for change in context.site.changes.others if change.owner == "unknown"] if context.site else []


def _is_denied_in_writing(context: Context, path: str) -> bool:
    """A user who says "leave that folder alone" is often at work in it, so there such a change is only a warning."""
    boundary = context.rules.crossed_boundary(path, may_be_folder=True)
    return boundary is not None and not boundary.quote


def _guarded_folders(context: Context) -> list[str]:
    """Where a change could cross a boundary. That is anywhere, unless each pattern denies a fixed place."""
    folders = []
    for layer in context.contract.layers:
        boundaries = layer.contract.boundaries
        if boundaries.allow or not all("/" in pattern.rstrip("/") for pattern in boundaries.deny):
            return ["/"]
        folders += [dict(layer.links).get(place, place) for place in layer.places(boundaries.deny)]
    return folders


def check_working_directory(context: Context) -> Iterator[Outcome]:
    written = context.contract.contract.constraints.working_directory
    changed = [change.path for change in context.changed if not context.rules.is_scratch(change.path)]
    if written:
        folder = paths.join(context.rules.root, written)
        placed = [paths.join(context.rules.root, path) for path in changed]
        comparable = [path for path in placed if path.startswith("/") == folder.startswith("/")]
        if outside := listed(context.show(path) for path in comparable if not paths.is_within(path, folder)):
            reason = f"{outside} was written outside the working directory {written}"
            strays = [path for path in comparable if not paths.is_within(path, folder)]
            fix = undo_advice(context, strays, "Move {} into " + f"{written}.")
            yield Outcome(Verdict.FAILED, "working_directory", outside, reason, fix)
        elif len(comparable) < len(placed):
            yield Outcome(
                Verdict.UNDECIDED, "working_directory", written, "the record does not say where the child worked"
            )
        else:
            yield passed_if_seen(context, "working_directory", written)
    elif context.cwd.startswith("/") and not all(paths.is_within(path, context.cwd) for path in changed):
        home = (context.cwd, context.terms.start)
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
            yield Outcome(Verdict.FAILED, "rules_edited", name, reason, undo_advice(context, [path], "Restore {}."))


def _holds_rules(context: Context, path: str) -> bool:
    folder, name = posixpath.split(path)
    if name in PROJECT_FILE_NAMES:
        return not context.rules.is_scratch(path)
    if name in RULE_FILES and folder == str(home_folder().resolve()):
        return True
    return context.settings_changed and _is_the_hosts_configuration(context, path)


def _is_the_hosts_configuration(context: Context, path: str) -> bool:
    """The core knows that file only by what it holds."""
    site = context.site
    if site is None or paths.is_within(path, site.root) or not path.endswith((".yaml", ".json")):
        return False
    return site.files.stat(path).kind == "file" and "delegate-verify" in site.files.text(path)


def note_changes_by_others(context: Context) -> Iterator[Outcome]:
    if context.site is None:
        return
    changes = context.site.changes
    if changes.overflowed:
        yield Outcome(Verdict.UNDECIDED, "changes.too_many", "", "too many files changed for all to be examined")
    if root := changes.unreadable_repository:
        reason = f"git cannot read the repository at {root}, so it was examined as a plain folder, without its commits"
        yield Outcome(Verdict.UNVERIFIED, "workspace", "", reason)
    if lost := listed(map(context.show, context.site.lost_to_siblings)):
        reason = f"another agent discarded this child's changes to {lost}"
        yield Outcome(Verdict.UNFINISHED, "work.lost", lost, reason, f"Make your changes to {lost} again.")
    yield from note_unwatched_folders(context)
    unclaimed = [path for path in _of_unknown_author(context) if not _is_denied_in_writing(context, path)]
    # Those that cross a boundary come first, so that a cut list still names them.
    unclaimed.sort(key=lambda path: context.rules.crossed_boundary(path) is None)
    if names := listed(map(context.show, unclaimed), 5):
        reason = f"{names} changed meanwhile, but nothing shows that this child did it"
        yield Outcome(Verdict.WARNING, "changes.unattributed", names, reason)
