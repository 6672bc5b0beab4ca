"""Checks where the child wrote: the boundaries, the working directory, and the files that hold its own rules."""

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
from delegate_verify.checks.scope import changed_outside_scratch, rules_for
from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.project import PROJECT_FILE_NAMES
from delegate_verify.contract.rules import Limit, Rules
from delegate_verify.home import RULE_FILES, home_folder
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support import paths
from delegate_verify.support.text import listed

# "Set up delegate-verify for this project."
_ASKS_TO_CONFIGURE = re.compile(
    r"(?:^|[.;\n] *|\band |\bplease )(?:set up|configure|add|create|update|change|edit|write)\b.{0,80}delegate-verify"
    r"|(?<!不要)(?:配置|修改|更新).{0,20}delegate-verify",
    re.IGNORECASE,
)


def check_boundaries(context: Context) -> Iterator[Outcome]:
    """Yields a failure for each boundary that the child's changes cross, or else whether all were surely kept."""
    if not any(layer.contract.boundaries.model_fields_set for layer in context.contract.layers):
        return
    rules = rules_for(context)
    crossed: dict[Limit, list[str]] = defaultdict(list)
    for change in context.changed:
        if boundary := rules.crossed_boundary(change.path):
            crossed[boundary].append(change.path)
    for boundary, changed in crossed.items():
        names = listed(map(context.show, changed))
        reason = f"{names} changed, but {boundary.label}"
        yield Outcome(Verdict.FAILED, "boundary", names, reason, undo_advice(context, changed), rule=boundary.quote)
    unclaimed = _crossings_of_unknown_author(context, rules)
    if denied := listed(context.show(path) for path in unclaimed if _is_denied_in_writing(rules, path)):
        reason = f"{denied} must not change but did, and nothing shows whether the subagent or someone else did that"
        yield Outcome(Verdict.UNDECIDED, "boundary.unattributed", denied, reason)
    if unplaced := [change.path for change in context.changed if not rules.can_place(change.path)]:
        reason = f"The project's folder is unknown, so it is not clear whether {listed(unplaced, 3)} was off limits"
        yield Outcome(Verdict.UNDECIDED, "boundary", "", reason)
    elif not crossed and not unclaimed:
        yield passed_if_seen(context, "boundary", folders=_guarded_folders(context))


def _crossings_of_unknown_author(context: Context, rules: Rules) -> list[str]:
    """Returns the off-limits paths that changed while the child worked, with nothing to show who changed them."""
    if context.site is None:
        return []
    # With no baseline, a dirty file may be older than the child.
    if not context.site.has_baseline and not may_have_written_unnamed(context):
        return []
    return [path for path in changed_by_unknown_author(context) if rules.crossed_boundary(path)]


def changed_by_unknown_author(context: Context) -> list[str]:
    """Returns the paths that changed while the child worked, with nothing to show who changed them."""
    if context.site is None:
        return []
    return [change.path for change in context.site.changes.others if change.owner == "unknown"]


def _is_denied_in_writing(rules: Rules, path: str) -> bool:
    """True if a written contract denies the path, and not merely a rule that the user gave in the chat.

    A user who says "leave that folder alone" is often at work in it, so a change there may well be their own.
    """
    boundary = rules.crossed_boundary(path, may_be_folder=True)
    return boundary is not None and not boundary.quote


def _guarded_folders(context: Context) -> list[str]:
    """Returns the folders that must have been watched for the boundaries to pass: the denied places, or else `/`."""
    folders = []
    for layer in context.contract.layers:
        boundaries = layer.contract.boundaries
        if boundaries.allow or not all("/" in pattern.rstrip("/") for pattern in boundaries.deny):
            return ["/"]
        folders += [dict(layer.links).get(place, place) for place in layer.places(boundaries.deny)]
    return folders


def check_working_directory(context: Context) -> Iterator[Outcome]:
    """Yields whether the changes lie in the contract's working directory. With none, a stray write only warns."""
    changed = changed_outside_scratch(context)
    if written := context.contract.working_directory:
        yield _check_written_directory(context, changed, written)
    else:
        yield from _warn_of_stray_writes(context, changed)


def _check_written_directory(context: Context, changed: list[str], written: str) -> Outcome:
    """Returns whether every changed path lies beneath the working directory that the contract names."""
    root = rules_for(context).root
    folder = paths.join(root, written)
    placed = [paths.join(root, path) for path in changed]
    # With no known root, an absolute path cannot be compared with a relative one.
    comparable = [path for path in placed if path.startswith("/") == folder.startswith("/")]
    if strays := [path for path in comparable if not paths.is_within(path, folder)]:
        names = listed(map(context.show, strays))
        reason = f"{names} was written outside the working directory {written}"
        fix = undo_advice(context, strays, f"Move {{}} into {written}.")
        return Outcome(Verdict.FAILED, "working_directory", names, reason, fix)
    if len(comparable) < len(placed):
        reason = "It is not known in which folder the subagent worked"
        return Outcome(Verdict.UNDECIDED, "working_directory", written, reason)
    return passed_if_seen(context, "working_directory", written)


def _warn_of_stray_writes(context: Context, changed: list[str]) -> Iterator[Outcome]:
    """Yields a warning if the child wrote outside the parent's directory, in a place that the task does not name."""
    cwd = context.facts.cwd
    outside = [path for path in changed if not paths.is_within(path, cwd)]
    if not outside or not cwd.startswith("/"):
        return
    named = read_intent(f"{context.goal}\n{context.background}".strip()).paths
    expected = [context.contract.start, *map(context.resolve, named)]
    strays = [path for path in outside if not any(paths.is_within(path, folder) for folder in expected)]
    if names := listed(map(context.show, strays), 5):
        reason = f"{names} was written outside the folder where the work started, {cwd}"
        yield Outcome(Verdict.WARNING, "working_directory.inherited", names, reason)


def check_rules_untouched(context: Context) -> Iterator[Outcome]:
    """Yields a failure for each file of delegate-verify's own rules that the child changed without being asked."""
    for path in (change.path for change in context.changed if _holds_rules(context, change.path)):
        if not context.intent.lets_change(path) and not _ASKS_TO_CONFIGURE.search(context.goal):
            name = context.show(path)
            reason = f"{name} holds the rules for this task, and the subagent changed it without being asked"
            yield Outcome(Verdict.FAILED, "rules_edited", name, reason, undo_advice(context, [path], "Restore {}."))


def _holds_rules(context: Context, path: str) -> bool:
    """True if changing this file would change the child's own rules: a project file, or our or the host's settings."""
    folder, name = posixpath.split(path)
    if name in PROJECT_FILE_NAMES:
        return not rules_for(context).is_scratch(path)
    if name in RULE_FILES and folder == str(home_folder().resolve()):
        return True
    return context.settings_changed and _is_the_hosts_configuration(context, path)


def _is_the_hosts_configuration(context: Context, path: str) -> bool:
    """True for a YAML or JSON file outside the project that mentions delegate-verify.

    The core knows no host's paths, so it can tell the host's configuration only by what the file holds.
    """
    site = context.site
    if site is None or paths.is_within(path, site.root):
        return False
    if not path.endswith((".yaml", ".json")):
        return False
    return site.files.stat(path).kind == "file" and "delegate-verify" in site.files.text(path)


def note_changes_by_others(context: Context) -> Iterator[Outcome]:
    """Yields findings for changes of unknown author, work that a sibling discarded, and gaps in what was watched."""
    if context.site is None:
        return
    changes = context.site.changes
    if changes.overflowed:
        yield Outcome(Verdict.UNDECIDED, "changes.too_many", "", "Too many files changed for all to be examined")
    if root := changes.unreadable_repository:
        reason = f"Git cannot read the repository at {root}, so it was examined as a plain folder, without its commits"
        yield Outcome(Verdict.UNVERIFIED, "workspace", "", reason)
    if lost := listed(map(context.show, context.site.lost_to_siblings)):
        reason = f"Another agent discarded the subagent's changes to {lost}"
        yield Outcome(Verdict.UNFINISHED, "work.lost", lost, reason, f"Make your changes to {lost} again.")
    yield from note_unwatched_folders(context)
    rules = rules_for(context)
    unclaimed = [path for path in changed_by_unknown_author(context) if not _is_denied_in_writing(rules, path)]
    # Those that cross a boundary come first, so that a cut list still names them.
    unclaimed.sort(key=lambda path: rules.crossed_boundary(path) is None)
    if names := listed(map(context.show, unclaimed), 5):
        reason = f"{names} changed meanwhile, but nothing shows that the subagent did it"
        yield Outcome(Verdict.WARNING, "changes.unattributed", names, reason)
