"""At the verdict: which changes can be taken back, and why the others cannot."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from delegate_verify.changes.site import SiteSetup
from delegate_verify.changes.undo.copier import Copier
from delegate_verify.changes.undo.from_git import copy_from_git
from delegate_verify.changes.undo.records import NOT_THE_CHILDS, Left, Record, Step
from delegate_verify.changes.undo.scope import IGNORED, UNWATCHED, Scope
from delegate_verify.changes.undo.states import MISSING, UNSEEN_IN_GIT, State, read_state, reason_of, unsaved
from delegate_verify.changes.undo.store import Store
from delegate_verify.changes.undo.tracker import Tracker
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths
from delegate_verify.support.text import listed

_SHARED = "somebody else changed it after the child did"
_SIBLING = "another subagent wrote it too"
_AMID_SIBLINGS = "it changed while another subagent was writing too"
_FROM_GIT = "a pull, a merge or a checkout changed it"
_MOVED_IN = "it may be all that is left of something that has no copy"
_UNSEEN = "no call of the child's was seen to leave it as it is"
_REPOSITORY = "it was moved or removed, and a repository's history is never copied"
_OUTSIDE = "it is outside the workspace's files"


class Sealing:
    def __init__(self, scope: Scope, tracker: Tracker, copier: Copier, store: Store, setup: SiteSetup) -> None:
        self._scope, self._tracker, self._copier, self._store = scope, tracker, copier, store
        self._setup, self._changes = setup, setup.latest_changes
        self._own = {change.path for change in self._changes.own} if self._changes else set()
        self._left: dict[str, str] = {}

    def record(self, delegation_id: str, faults: Sequence[str]) -> Record:
        tracker = self._tracker
        wanted = [path for path in tracker.changed if not self._is_a_by_product(path)]
        self._left = dict(self._not_its_alone(wanted))
        before = self._states_before([path for path in wanted if path not in self._left])
        self._left |= {path: state.content for path, state in before.items() if state.kind == "unsaved"}
        self._left |= dict.fromkeys(self._moved_in(before), _MOVED_IN)
        self._left |= dict.fromkeys(self._made_of_what_is_lost(before), _MOVED_IN)
        after = self._copier.copy(
            {path: tracker.seen[path] for path in before if path not in self._left}, are_named=True
        )
        self._left |= {path: state.content for path, state in after.items() if state.kind == "unsaved"}
        steps = [
            Step(self._shown(path), before[path], after[path], tracker.changed[path])
            for path in sorted(after)
            if path not in self._left and before[path] != after[path]
        ]
        left = [Left(self._shown(path), reason) for path, reason in sorted((self._of_others() | self._left).items())]
        return Record(delegation_id, self._scope.root, steps, left, list(self._notes(faults)))

    def _shown(self, path: str) -> str:
        return paths.relative(path, self._scope.root) or path

    def _is_a_by_product(self, path: str) -> bool:
        is_new = self._tracker.before[path] in (MISSING, UNSEEN_IN_GIT)
        return is_new and path not in self._own and self._tracker.changed[path] and self._scope.is_noise(path)

    def _not_its_alone(self, wanted: list[str]) -> Iterator[tuple[str, str]]:
        tracker, changes = self._tracker, self._changes
        siblings = self._setup.siblings()
        attribution = self._setup.attribution() if siblings else None
        have_siblings_written = any(sibling.was_writing(self._scope.since) for sibling in siblings)
        for path in wanted:
            is_a_folder = "folder" in (tracker.seen[path].kind, tracker.before[path].kind)
            if path in tracker.shared:
                yield path, _SHARED
            elif attribution and attribution.is_named_by_a_sibling(path):
                yield path, _SIBLING
            elif have_siblings_written and tracker.changed[path] and path not in self._own and not is_a_folder:
                yield path, _AMID_SIBLINGS
            elif changes and changes.was_replaced_by_git(path):
                yield path, _FROM_GIT

    def _states_before(self, wanted: list[str]) -> dict[str, State]:
        scope, tracker = self._scope, self._tracker
        before = {path: tracker.before[path] for path in wanted}
        new = [path for path in wanted if before[path] in (MISSING, UNSEEN_IN_GIT) and tracker.has_seen_a_file(path)]
        dirty = self._changes.now.dirty if self._changes else {}
        scope.learn_what_is_ignored([path for path in new if path not in dirty])
        before |= dict.fromkeys(scope.ignored_among(new), IGNORED)
        for path in wanted:
            is_a_folder = "folder" in (before[path].kind, tracker.seen[path].kind)
            if is_a_folder and path not in tracker.whole and (reason := scope.why_closed(path)):
                before[path] = reason
        in_git = {path: state for path, state in before.items() if state.kind == "in git"}
        if not scope.git or not in_git:
            return before
        try:
            found = copy_from_git(scope.git, scope.head, self._store, in_git, tracker.seen)
        except (UndecidableError, OSError) as error:
            return before | dict.fromkeys(in_git, unsaved(reason_of(error)))
        # A file that was ignored until now looks new to git.
        if any(path.endswith("/.gitignore") for path in tracker.changed):
            found |= {path: UNWATCHED for path, state in found.items() if state == MISSING and path in new}
        return before | found

    def _moved_in(self, before: dict[str, State]) -> Iterator[str]:
        """Yields the files that are older than the child's work, and whose content might be nowhere after an undo."""
        restored = {state.content for state in before.values() if state.kind == "file"}
        for path, (stamp, on_arrival) in self._tracker.arrivals.items():
            origins = self._tracker.originals.get((stamp.size, stamp.modified_at), set())
            has_an_origin = any(origin not in self._left for origin in origins)
            if has_an_origin or path not in before or path in self._left:
                continue
            if (on_arrival.content if on_arrival else self._content_now(path)) not in restored:
                yield path

    def _made_of_what_is_lost(self, before: dict[str, State]) -> list[str]:
        """Returns the files that a command made from something which is gone and has no copy, such as an archive."""
        tracker, gone = self._tracker, self._gone_from_outside()
        gone += [
            path for path, state in before.items() if state.kind == "unsaved" and tracker.seen[path].kind == "missing"
        ]
        around = {folder for path in gone for folder in paths.folders_down_to(path, self._scope.root)} | set(gone)

        def is_lost(source: str) -> bool:
            return source in around or any(paths.is_within(source, path) for path in gone)

        files = [path for path in before if path not in self._left and tracker.has_seen_a_file(path)] if gone else []
        return [path for path in files if any(map(is_lost, tracker.sources[path]))]

    def _gone_from_outside(self) -> list[str]:
        """A path that two calls name is taken for the child's own scratch file."""
        named = Counter(path for window in self._tracker.windows for path in window.targets)
        outside = (path for path, times in named.items() if times == 1 and not paths.is_within(path, self._scope.root))
        return [path for path in outside if not os.path.lexists(path)]

    def _content_now(self, path: str) -> str | None:
        try:
            return read_state(path, self._tracker.seen[path]).content
        except OSError:
            return None

    def _of_others(self) -> dict[str, str]:
        """Returns the changes that were not seen to be the child's, or that lie out of reach."""
        scope, tracker, changes = self._scope, self._tracker, self._changes
        found = {change.path for change in changes.others} if changes else set()
        found |= {path for path in tracker.others if tracker.before[path].kind in ("file", "link", "missing")}
        found = {path for path in found if scope.holds(path) and not scope.is_noise(path)}
        left = dict.fromkeys(found - tracker.changed.keys(), NOT_THE_CHILDS)
        left |= dict.fromkeys(scope.lost_repositories(), _REPOSITORY)
        for path in self._own - tracker.changed.keys():
            real_path = os.path.realpath(path)
            if not scope.holds(real_path):
                left[real_path] = _OUTSIDE
            elif real_path == path:
                left[path] = _UNSEEN
        return left

    def _notes(self, faults: Sequence[str]) -> Iterator[str]:
        changes, scope = self._changes, self._scope
        commits = [commit.hash[:7] for commit in changes.commits if commit.owner == "child"] if changes else []
        if commits:
            yield f"Its commits stay, and HEAD and the index still hold what they changed: {listed(commits)}."
        elif changes and scope.git and changes.now.head != scope.head:
            yield f"HEAD has moved from {(scope.head or 'no commit')[:7]}, and stays where it is."
        if changes and changes.deleted_branches:
            branches = [f"{name} (at {tip[:7]})" for name, tip in changes.deleted_branches.items()]
            yield f"Deleted branches are not brought back: {listed(branches)}."
        if scope.git and self._has_run_git():
            yield "It ran git. The index, branches and stashes stay as they are, and `git status` shows what is staged."
        if any(window.is_script for window in self._tracker.windows) and (folders := scope.unwatched()):
            yield f"It ran a script, and these folders were not watched: {listed(map(self._shown, folders))}."
        for fault in faults:
            yield f"Saving met a fault, so changes may be missing here: {fault}."

    def _has_run_git(self) -> bool:
        spans = (span for log in self._setup.log.family() for span in log.spans())
        return any("git" in span.command.split() for span in spans)
