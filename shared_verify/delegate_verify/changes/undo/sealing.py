"""Builds the undo record at the verdict: which changes can be taken back, and why the others cannot."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from delegate_verify.changes.changes import Changes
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

_SHARED = "somebody else changed it after the subagent did"
_SIBLING = "another subagent wrote it too"
_AMID_SIBLINGS = "it changed while another subagent was writing too"
_FROM_GIT = "a pull, a merge or a checkout changed it"
_MOVED_IN = "it may be the only copy of something that was moved or deleted"
_UNSEEN = "the subagent was not seen making its latest change"
_REPOSITORY = "it was moved or removed, and a repository's history is never copied"
_OUTSIDE = "it is outside the workspace's files"


class Sealing:
    """Turns what the tracker saw into a `Record`, leaving out every change whose undoing could lose work."""

    def __init__(self, scope: Scope, tracker: Tracker, copier: Copier, store: Store, setup: SiteSetup) -> None:
        self._scope, self._tracker, self._copier, self._store = scope, tracker, copier, store
        self._setup, self._changes = setup, setup.latest_changes
        self._own = {change.path for change in self._changes.own} if self._changes else set()
        self._left: dict[str, str] = {}
        """The child's changes that undo must leave in place, each with the reason."""

    def record(self, delegation_id: str, faults: Sequence[str]) -> Record:
        """Returns the undo record. Copies the changed files as they are now, so that an undo can itself be undone."""
        tracker = self._tracker
        changed = [path for path in tracker.changed if not self._is_a_by_product(path)]
        self._left = self._shared_with_others(changed)
        before = self._states_before([path for path in changed if path not in self._left])
        self._leave_unsaved(before)
        self._left |= dict.fromkeys(self._moved_in_without_a_copy(before), _MOVED_IN)
        self._left |= dict.fromkeys(self._made_from_what_is_lost(before), _MOVED_IN)
        undoable = {path: tracker.seen[path] for path in before if path not in self._left}
        after = self._copier.copy(undoable, are_named=True)
        self._leave_unsaved(after)
        steps = [
            Step(self._relative(path), before[path], after[path], tracker.is_known_only_by_timing(path))
            for path in sorted(after)
            if path not in self._left and before[path] != after[path]
        ]
        reasons = self._changes_not_seen_as_the_childs() | self._left
        left = [Left(self._relative(path), reason) for path, reason in sorted(reasons.items())]
        return Record(delegation_id, self._scope.root, steps, left, list(self._notes(faults)))

    def _leave_unsaved(self, states: dict[str, State]) -> None:
        """Marks the paths that have no copy as left in place, with the reason that their state gives."""
        self._left |= {path: state.content for path, state in states.items() if state.kind == "unsaved"}

    def _relative(self, path: str) -> str:
        return paths.relative(path, self._scope.root) or path

    def _is_a_by_product(self, path: str) -> bool:
        """True for a new cache or the like that a script left behind, which is kept out of the undo record."""
        if not self._may_be_new(path) or path in self._own:
            return False
        return self._tracker.is_known_only_by_timing(path) and self._scope.is_noise(path)

    def _may_be_new(self, path: str) -> bool:
        """True if the path did not exist before the child changed it, or no scan saw whether it did."""
        return self._tracker.before[path] in (MISSING, UNSEEN_IN_GIT)

    def _is_or_was_a_folder(self, path: str) -> bool:
        return "folder" in (self._tracker.seen[path].kind, self._tracker.before[path].kind)

    def _shared_with_others(self, changed: list[str]) -> dict[str, str]:
        """Returns the changed paths that may also hold somebody else's work, each with the reason."""
        siblings = self._setup.siblings()
        attribution = self._setup.attribution() if siblings else None
        have_siblings_written = any(sibling.was_writing(self._scope.since) for sibling in siblings)
        reasons = {}
        for path in changed:
            if path in self._tracker.shared:
                reasons[path] = _SHARED
            elif attribution and attribution.is_named_by_a_sibling(path):
                reasons[path] = _SIBLING
            elif have_siblings_written and self._has_a_doubtful_owner(path):
                reasons[path] = _AMID_SIBLINGS
            elif self._changes and self._changes.was_replaced_by_git(path):
                reasons[path] = _FROM_GIT
        return reasons

    def _has_a_doubtful_owner(self, path: str) -> bool:
        """True for a file that only timing ties to the child, and that the verdict did not count as the child's."""
        if path in self._own or self._is_or_was_a_folder(path):
            return False
        return self._tracker.is_known_only_by_timing(path)

    def _states_before(self, changed: list[str]) -> dict[str, State]:
        """Returns how each path was before the child changed it, copying out of git what only git holds.

        An ignored file, and a folder whose content was not watched, get an `unsaved` state.
        """
        scope, tracker = self._scope, self._tracker
        before = {path: tracker.before[path] for path in changed}
        new_files = [path for path in changed if self._may_be_new(path) and tracker.has_seen_a_file(path)]
        dirty = self._changes.now.dirty if self._changes else {}
        scope.learn_what_is_ignored([path for path in new_files if path not in dirty])
        before |= dict.fromkeys(scope.ignored_among(new_files), IGNORED)
        for path in changed:
            if self._is_or_was_a_folder(path) and path not in tracker.whole:
                before[path] = scope.state_if_unwatched(path) or before[path]
        in_git = {path: state for path, state in before.items() if state.kind == "in git"}
        if not scope.git or not in_git:
            return before
        try:
            found = copy_from_git(scope.git, scope.head, self._store, in_git, tracker.seen)
        except (UndecidableError, OSError) as error:
            return before | dict.fromkeys(in_git, unsaved(reason_of(error)))
        # A file that was ignored until now looks new to git.
        if any(path.endswith("/.gitignore") for path in tracker.changed):
            found |= {path: UNWATCHED for path in new_files if found.get(path) == MISSING}
        return before | found

    def _moved_in_without_a_copy(self, before: dict[str, State]) -> Iterator[str]:
        """Yields the old files that the child moved to a new path, and whose content an undo would not put back.

        Undoing the move would delete the only copy of such a file.
        """
        restored = {state.content for state in before.values() if state.kind == "file"}
        for path, arrival in self._tracker.arrivals.items():
            if path not in before or path in self._left:
                continue
            if any(origin not in self._left for origin in self._tracker.origins_of(arrival.stamp)):
                continue
            digest = arrival.state.content if arrival.state else self._digest_now(path)
            if digest not in restored:
                yield path

    def _made_from_what_is_lost(self, before: dict[str, State]) -> list[str]:
        """Returns the files that undo must keep, since their source is gone and has no copy, as with an archive."""
        tracker = self._tracker
        gone = self._gone_from_outside()
        for path, state in before.items():
            if state.kind == "unsaved" and tracker.seen[path].kind == "missing":
                gone.append(path)
        if not gone:
            return []
        gone_or_above = set(gone)
        for path in gone:
            gone_or_above.update(paths.folders_down_to(path, self._scope.root))

        def is_lost(source: str) -> bool:
            """True if the source is gone with no copy, or is a folder above or a path beneath something that is."""
            return source in gone_or_above or any(paths.is_within(source, path) for path in gone)

        files = [path for path in before if path not in self._left and tracker.has_seen_a_file(path)]
        return [path for path in files if any(map(is_lost, tracker.sources[path]))]

    def _gone_from_outside(self) -> list[str]:
        """Returns the vanished outside paths that one call named: the child may have moved their only copy in.

        A path that two calls name is taken for the child's own scratch file.
        """
        named = Counter(path for window in self._tracker.windows for path in window.targets)
        outside = (path for path, times in named.items() if times == 1 and not paths.is_within(path, self._scope.root))
        return [path for path in outside if not os.path.lexists(path)]

    def _digest_now(self, path: str) -> str | None:
        """Returns the SHA-256 of the file as it is now, or None if it cannot be read."""
        try:
            return read_state(path, self._tracker.seen[path]).content
        except OSError:
            return None

    def _changes_not_seen_as_the_childs(self) -> dict[str, str]:
        """Returns the changed paths that the tracker did not see the child change, each with why undo leaves it.

        These are other people's changes, lost inner repositories, and the child's changes that were out of sight.
        """
        scope, tracker = self._scope, self._tracker
        of_others = {path for path in tracker.others if tracker.before[path].kind in ("file", "link", "missing")}
        if self._changes:
            of_others.update(change.path for change in self._changes.others)
        reasons = {}
        for path in of_others - tracker.changed.keys():
            if scope.covers(path) and not scope.is_noise(path):
                reasons[path] = NOT_THE_CHILDS
        reasons |= dict.fromkeys(scope.lost_repositories(), _REPOSITORY)
        for path in self._own - tracker.changed.keys():
            real_path = os.path.realpath(path)
            if not scope.covers(real_path):
                reasons[real_path] = _OUTSIDE
            elif real_path == path:
                reasons[path] = _UNSEEN
        return reasons

    def _notes(self, faults: Sequence[str]) -> Iterator[str]:
        """Yields a sentence for each thing besides files that undo cannot take back, or may have missed."""
        if self._changes:
            yield from self._notes_on_history(self._changes)
        if self._scope.git and self._has_run_git():
            yield "The subagent ran git. Undo leaves the index, branches and stashes alone, so check `git status`."
        if any(window.is_script for window in self._tracker.windows):
            folders = [self._relative(folder) for folder in self._scope.unwatched()]
            if folders:
                yield f"The subagent ran a script, and these folders were not watched: {listed(folders)}."
        for fault in faults:
            yield f"An error occurred while copies were saved, so this list may be incomplete: {fault}."

    def _notes_on_history(self, changes: Changes) -> Iterator[str]:
        """Yields sentences on the commits, the move of HEAD and the deleted branches, all of which undo leaves."""
        scope = self._scope
        commits = [commit.hash[:7] for commit in changes.commits if commit.owner == "child"]
        if commits:
            yield f"Undo does not remove the subagent's commits, so git still holds their changes: {listed(commits)}."
        elif scope.git and changes.now.head != scope.head:
            yield f"HEAD has moved from {(scope.head or 'no commit')[:7]}, and stays where it is."
        if changes.deleted_branches:
            branches = [f"{name} (at {tip[:7]})" for name, tip in changes.deleted_branches.items()]
            yield f"Deleted branches are not brought back: {listed(branches)}."

    def _has_run_git(self) -> bool:
        """True if a command of the child's that may write has the word `git`, so undo warns that git's state stays."""
        spans = (span for log in self._setup.log.family() for span in log.spans())
        return any("git" in span.command.split() for span in spans)
