"""Finds the files that differ from the baseline, whoever changed them."""

from __future__ import annotations

import posixpath
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.attribution import Attribution
from delegate_verify.changes.baseline import Baseline, Snapshot
from delegate_verify.changes.commits import CommitHistory, read_history
from delegate_verify.changes.folders import is_by_product
from delegate_verify.changes.git_state import GitState, is_marked_unwatched, read_state
from delegate_verify.support import paths
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git
from delegate_verify.workspace.listing import Listing

_MOST_REMOTE_OLD_FILES = 500
_MOST_PATHSPECS = 500


class _IndexEntry(NamedTuple):
    """The fields that `git ls-files -v -s` prints before a file's name."""

    tag: str
    mode: str
    blob: str
    stage: str


class Comparison:
    """The workspace as it is now, compared with the baseline. With no baseline, HEAD stands in for it."""

    def __init__(
        self, workspace: Workspace, git: Git | None, baseline: Baseline | None, attribution: Attribution
    ) -> None:
        """Reads the workspace and git as they are now, and works out which paths differ from the baseline, and how."""
        self._workspace, self._git, self._baseline, self._attribution = workspace, git, baseline, attribution
        self.now = read_state(git) if git else GitState()
        self.before = GitState(self.now.head, self.now.branch)
        self.history = CommitHistory()
        if baseline and baseline.git:
            self.before = baseline.git
            if git:
                self.history = read_history(git, baseline.git, self.now, baseline.clock, attribution)

        self.snapshots: dict[str, Snapshot] = {}
        self.listing = Listing()
        self.unseen: set[str] = set()
        """The folders in which a change may have been missed."""
        if baseline:
            self.snapshots = dict(baseline.files)
            self.listing = baseline.folders.list_again()
            self.unseen = baseline.folders.gaps(baseline.folders.before) | baseline.folders.gaps(self.listing)
        self.doubtful = {path for path, condition in self.now.filtered.items() if condition == "doubtful"}
        """The files that seem changed, but whose content may be the same."""

        candidates = self._candidates()
        self.overflowed = len(candidates) > limits.CHANGED_FILES
        self.infos = self._stat([*candidates[: limits.CHANGED_FILES], *self._dirty_all_along(set(candidates))])
        """What is now at each path that was examined."""
        self.kinds = self._find_kinds()
        """`added`, `modified` or `deleted`, for each path that differs."""

    def dirty_before(self, path: str) -> bool:
        """True if `git status` listed the path at the baseline."""
        return path in self.before.dirty

    def snapshot_of(self, path: str) -> Snapshot | None:
        """Returns how a path was at the baseline, from its own snapshot or else from the listing of its folder."""
        if path in self.snapshots:
            return self.snapshots[path]
        return self._baseline.as_listed(path) if self._baseline else None

    def matching_the_index(self, wanted: list[str]) -> set[str]:
        """Of paths that `git status` does not list, returns the tracked ones whose content is as in the index.

        `git status` misses edits to files marked skip-worktree or assume-unchanged, so those are hashed.
        """
        git = self._git
        if git is None:
            return set()
        relative_names = filter(None, (paths.relative(path, git.root) for path in wanted))
        pathspecs = [f":(literal){name}" for name in relative_names][:_MOST_PATHSPECS]
        if not pathspecs:
            return set()
        tracked = {}
        for line in filter(None, git.output("ls-files", "-z", "-v", "-s", "--", *pathspecs).split("\0")):
            fields, _, name = line.partition("\t")
            tracked[paths.join(git.root, name)] = _IndexEntry(*fields.split())
        unwatched = [path for path in wanted if path in tracked and is_marked_unwatched(tracked[path].tag)]
        blobs = git.output("hash-object", "--", *unwatched).split() if unwatched else []
        edited = {path for path, blob in zip(unwatched, blobs, strict=False) if blob != tracked[path].blob}
        return tracked.keys() - edited

    def _candidates(self) -> list[str]:
        """Returns the paths that may have changed. Those that the child's calls name come first, in case of a cut."""
        named = [*self._attribution.named_by_child, *self._attribution.hidden_by_child()]
        listed = self._baseline.changed_in(self.listing) if self._baseline else []
        with_a_new_status = sorted(path for path, _ in self.now.dirty.items() ^ self.before.dirty.items())
        found = [*named, *self.history.committed, *self.snapshots, *with_a_new_status, *listed]
        return [path for path in dict.fromkeys(found) if not self._is_by_product(path)]

    def _dirty_all_along(self, candidates: set[str]) -> list[str]:
        """Returns the dirty files that are not candidates, up to a limit. The folders of the rest count as unseen.

        These were dirty at the baseline too and have no snapshot, so their number alone is no overflow.
        """
        dirty = [path for path in self.now.dirty if path not in candidates and not self._is_by_product(path)]
        most = limits.CHANGED_FILES if self._workspace.is_local else _MOST_REMOTE_OLD_FILES
        self.unseen.update(posixpath.dirname(path) for path in dirty[most:] if self.dirty_before(path))
        return dirty[:most]

    def _is_by_product(self, path: str) -> bool:
        """True for an untracked cache or build product that the child neither named nor committed."""
        status = self.now.dirty.get(path, self.before.dirty.get(path))
        if self._git is None or status != "untracked":
            return False
        if self._attribution.child_writes(path) or path in self.history.committed:
            return False
        return is_by_product(path, self._git.root)

    def _stat(self, wanted: list[str]) -> dict[str, FileInfo]:
        """Returns what is at each path, asking the workspace only about those that the new listing lacks."""
        listed = self.listing.files
        unlisted = self._workspace.stat_by_path([path for path in wanted if path not in listed])
        return {path: listed[path] if path in listed else unlisted[path] for path in wanted}

    def _find_kinds(self) -> dict[str, str]:
        """Returns `added`, `modified` or `deleted` for each examined path that differs from the baseline."""
        snapshots = {}
        for path, info in self.infos.items():
            # A listing leaves out symlinks, so only a snapshot of its own can show how one was.
            snapshots[path] = self.snapshot_of(path) if info.real_path == path else self.snapshots.get(path)
        to_hash = [path for path, info in self.infos.items() if needs_hashing(snapshots[path], info)]
        digests = self._workspace.digests_by_path(to_hash)
        unknown = [path for path in self.infos if not snapshots[path] and not self._is_reported_by_git(path)]
        clean = self.matching_the_index([path for path in unknown if self.infos[path].kind == "file"])
        kinds = {}
        for path in self.infos:
            if self._is_unchanged_link(path, snapshots[path]):
                continue
            kind = self._kind_of(path, snapshots[path], digests.get(path), is_clean=path in clean)
            if kind:
                kinds[path] = kind
        return kinds

    def _is_reported_by_git(self, path: str) -> bool:
        """True if the path is dirty, was dirty or is in a new commit, so it needs no check against the index."""
        return path in self.now.dirty or path in self.history.committed or path in self.before.dirty

    def _is_unchanged_link(self, path: str, snapshot: Snapshot | None) -> bool:
        """True for a symlink that points where it did, at a target examined itself, so that no edit counts twice."""
        target = self.infos[path].real_path
        if snapshot is None or target == path:
            return False
        return target == snapshot.info.real_path and target in self.infos

    def _kind_of(self, path: str, snapshot: Snapshot | None, digest: str | None, *, is_clean: bool) -> str | None:
        """Returns how one path changed, or None if it did not. `is_clean` says that it matches git's index."""
        info = self.infos[path]
        if self.dirty_before(path):
            if snapshot:
                self._note_doubt(path, snapshot)
                return kind_of_change(snapshot, info, digest)
            if info.kind == "missing" and self.before.dirty[path] != "deleted":
                return "deleted"
            return self._kind_by_time(info)
        if path in self.history.committed:
            return self.history.committed[path].kind
        can_trust_git_status = path in self.now.dirty and path not in self.doubtful
        if snapshot and not can_trust_git_status:
            self._note_doubt(path, snapshot)
            # What a checkout or a pull wrote is nobody's change.
            return None if path in self.history.brought_in else kind_of_change(snapshot, info, digest)
        if path in self.now.dirty:
            return self.now.dirty[path].replace("untracked", "added")
        if is_clean and self._baseline:
            return None
        return self._kind_by_time(info)

    def _note_doubt(self, path: str, snapshot: Snapshot) -> None:
        """Marks a path as doubtful if only its time can show a change, and otherwise clears the mark.

        A later time alone may come from a `touch`, or from a rewrite of the same bytes.
        """
        was, now = snapshot.info, self.infos[path]
        if snapshot.digest is None and (was.kind, was.size, was.mode) == (now.kind, now.size, now.mode):
            self.doubtful.add(path)
        else:
            self.doubtful.discard(path)

    def _kind_by_time(self, info: FileInfo) -> str | None:
        """Returns `modified` for a file that has no snapshot, unless its change time is from before the baseline."""
        if info.kind != "file":
            return None
        if self._baseline and self._baseline.is_older(info):
            return None
        return "modified"


def needs_hashing(snapshot: Snapshot | None, info: FileInfo) -> bool:
    """True if the file must be hashed to tell whether it changed: its size is the same, and there is an old digest."""
    if snapshot is None or snapshot.digest is None:
        return False
    return snapshot.info.size == info.size


def kind_of_change(snapshot: Snapshot, now: FileInfo, digest: str | None) -> str | None:
    """Returns `added`, `modified` or `deleted` for a file against its snapshot, or None if it is unchanged."""
    was = snapshot.info
    if was.kind == "missing":
        return "added" if now.kind == "file" else None
    if was.kind != "file":
        return None
    if now.kind == "missing":
        return "deleted"
    if was.mode != now.mode:
        return "modified"
    if snapshot.digest:
        return None if snapshot.digest == digest else "modified"
    return None if (was.size, was.changed_at) == (now.size, now.changed_at) else "modified"
