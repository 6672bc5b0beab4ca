"""What differs from the baseline, and whose each change is."""

from __future__ import annotations

import os
import posixpath
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.attribution import Attribution, Owner
from delegate_verify.changes.baseline import Baseline, Snapshot
from delegate_verify.changes.commits import CommitHistory, read_history
from delegate_verify.changes.folders import is_by_product
from delegate_verify.changes.git_state import GitState, read_state
from delegate_verify.support import paths
from delegate_verify.support.documents import decode
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git
from delegate_verify.workspace.listing import Listing

_MOST_REMOTE_OLD_FILES = 500


class Change(NamedTuple):
    path: str
    kind: str
    """`added`, `modified` or `deleted`."""
    owner: Owner = "child"
    size: int = 0
    by_timing: bool = False
    """No call names the path, so the owner is only likely. Never advise undoing such a change."""


class Changes:
    """Collected once, before any check runs a command. With no baseline, HEAD stands in for it."""

    def __init__(
        self, workspace: Workspace, git: Git | None, baseline: Baseline | None, attribution: Attribution
    ) -> None:
        self._workspace, self._git, self._baseline, self._attribution = workspace, git, baseline, attribution
        self.now = read_state(git) if git else GitState()
        self._before = baseline.git if baseline and baseline.git else GitState(self.now.head, self.now.branch)
        history = CommitHistory()
        if git and baseline and baseline.git:
            history = read_history(git, baseline.git, self.now, baseline.clock, attribution)
        self._history = history
        self.commits, self.moves = history.commits, history.moves
        self.branch_now = self.now.branch
        self.deleted_branches = {
            name: tip for name, tip in self._before.branches.items() if name not in self.now.branches
        }
        own_commits = {commit.hash for commit in self.commits if commit.owner == "child"}
        self.pushed_to = [name for name, tip in self.now.remote_branches.items() if tip in own_commits]
        self._snapshots = dict(baseline.files) if baseline else {}
        self._listing = baseline.folders.list_again() if baseline else Listing()
        self._unseen = (
            baseline.folders.gaps(baseline.folders.before) | baseline.folders.gaps(self._listing) if baseline else set()
        )
        self.unreadable_repository = baseline.unreadable_repository if baseline else ""
        self._doubtful = {path for path, condition in self.now.filtered.items() if condition == "doubtful"}
        named = [*attribution.named_by_child, *attribution.hidden_by_child()]
        listed = baseline.changed_in(self._listing) if baseline else []
        fresh = [path for path, _ in self.now.dirty.items() ^ self._before.dirty.items()]
        found = [*named, *history.committed, *self._snapshots, *sorted(fresh), *listed]
        candidates = [path for path in dict.fromkeys(found) if not self._is_by_product(path)]
        self.overflowed = len(candidates) > limits.CHANGED_FILES
        self._changes = self._examine([*candidates[: limits.CHANGED_FILES], *self._old_dirt(set(candidates))])
        self.own = [change for change in self._changes.values() if change.owner == "child"]
        self.others = [change for change in self._changes.values() if change.owner != "child"]

    def differs(self, path: str) -> bool | None:
        """Whether a path differs from the baseline, whoever changed it. None when that cannot be known."""
        if path not in self._changes:
            path = self._workspace.stat([path])[0].real_path
        if path in self._changes or path in self._history.brought_in:
            return True
        if any(paths.is_within(changed, path) for changed in self._changes):
            return True
        if self._baseline is None:
            return True if path in self.now.dirty else None
        info = self._workspace.stat([path])[0]
        snapshot = self._snapshots.get(path)
        if snapshot and snapshot.info.kind != "directory" and info.kind != "directory":
            return False
        if snapshot and (snapshot.info.kind, snapshot.info.mode) != (info.kind, info.mode):
            return True
        if listed := self._baseline.as_listed(path):
            return self._differs_from_the_listing(listed, info)
        is_older = self._baseline.is_older(info) if info.kind == "file" else None
        if info.kind != "missing" and self._as_in_the_index([path]):
            may_be_its_mode = not is_older and info.kind == "file" and self._attribution.may_have_left_no_trace(path)
            return None if may_be_its_mode else False
        if is_older is None or (
            is_older and not self.dirty_before(path) and self._attribution.may_have_left_no_trace(path)
        ):
            return None
        return not is_older

    def owner_of(self, path: str) -> Owner | None:
        """Who changed a path. None if it is not among the changes."""
        change = self._changes.get(path) or self._changes.get(self._workspace.stat([path])[0].real_path)
        return change.owner if change else None

    def unseen_in(self, folder: str) -> list[str]:
        """The folders, at or beneath this one, in which a change that no call names may have been missed."""
        is_listed = folder in self._listing.whole or self._listing.lacks(folder)
        above = [] if is_listed else [one for one in self._unseen if paths.is_within(folder, one)]
        return [folder] if above else sorted(one for one in self._unseen if paths.is_within(one, folder))

    def is_left_by_a_command(self, path: str) -> bool:
        """A log or a cache that one of the child's commands wrote, and that counts as no change."""
        if not paths.is_within(path, self._git.root if self._git else self._workspace.cwd) or path in self._changes:
            return False
        info = self._workspace.stat([path])[0]
        return (
            info.kind == "file" and self._attribution.was_running(info.changed_at) and self.differs(path) is not False
        )

    def lost_to_siblings(self) -> list[str]:
        """Returns the files that the child wrote, and that a sibling's git command has since put back or removed."""
        written = [path for path in self._attribution.named_by_child if self._git and self._is_as_committed(path)]
        infos = zip(written, self._workspace.stat(written) if written else (), strict=True)
        return [path for path, info in infos if self._attribution.was_undone_by_a_sibling(path, info)]

    def reverted(self) -> list[str]:
        """Returns the tracked files whose uncommitted changes from before the child it has made vanish."""
        edited_before = [change.path for change in self.own if self._before.dirty.get(change.path) == "modified"]
        return [path for path in edited_before if self._is_as_committed(path)]

    def _is_as_committed(self, path: str) -> bool:
        history = self._history
        return path not in self.now.dirty and path not in history.committed and path not in history.brought_in

    def dirty_before(self, path: str) -> bool:
        return path in self._before.dirty

    def size_before(self, path: str) -> int:
        if snapshot := self._snapshot(path):
            return snapshot.info.size
        return int(self._in_git_before("-s", path) or 0)

    def text_before(self, path: str) -> str | None:
        """The text that the child's edits started from. None if it was not kept, or there was no such file."""
        if path in self._history.resolved:
            return None  # It had two.
        snapshot = self._snapshot(path)
        if snapshot and snapshot.content is not None and not self.was_replaced_by_git(path):
            return decode(snapshot.content)
        blob = None if path in self.now.filtered else self._in_git_before("blob", path)
        return None if blob is None else decode(os.fsencode(blob))

    def _snapshot(self, path: str) -> Snapshot | None:
        return self._snapshots.get(path) or (self._baseline.as_listed(path) if self._baseline else None)

    def was_replaced_by_git(self, path: str) -> bool:
        """Whether a pull, a merge or a checkout gave the file other people's changes."""
        history = self._history
        came = path in history.brought_in and (path in history.arrived or path not in history.committed)
        return came and not self.dirty_before(path)

    def _in_git_before(self, what: str, path: str) -> str | None:
        inside = paths.relative(path, self._git.root) if self._git else None
        revision = self._before.head
        if self.was_replaced_by_git(path):
            revision = next((f"{one.hash}^" for one in reversed(self.commits) if path in one.paths), self.now.head)
        if not self._git or not inside or not revision or self.dirty_before(path):
            return None
        return self._git.run("cat-file", what, f"{revision}:{inside}")

    def _is_by_product(self, path: str) -> bool:
        is_untracked = self.now.dirty.get(path, self._before.dirty.get(path)) == "untracked"
        is_left_out = is_untracked and not self._attribution.names(path) and path not in self._history.committed
        return is_left_out and self._git is not None and is_by_product(path, self._git.root)

    def _differs_from_the_listing(self, listed: Snapshot, info: FileInfo) -> bool | None:
        if listed.info.kind != info.kind:
            return True
        if info.kind == "directory":
            return None if self.unseen_in(info.real_path) or info.real_path not in self._listing.whole else False
        digest = self._workspace.digests([info.real_path])[0] if _needs_hashing(listed, info) else None
        return _against(listed, info, digest) is not None

    def _old_dirt(self, examined: set[str]) -> list[str]:
        """The files that were dirty all along and have no snapshot. However many there are, they are no change."""
        old = [path for path in self.now.dirty if path not in examined and not self._is_by_product(path)]
        most = limits.CHANGED_FILES if self._workspace.is_local else _MOST_REMOTE_OLD_FILES
        left_out = [path for path in old[most:] if self.dirty_before(path)]
        self._unseen.update(map(posixpath.dirname, left_out))
        return old[:most]

    def _as_in_the_index(self, wanted: list[str]) -> set[str]:
        """Of paths that `git status` does not list, the tracked ones, less those whose edits it is told to overlook."""
        git = self._git
        inside = [name for path in wanted if git and (name := paths.relative(path, git.root))]
        if not git or not inside:
            return set()
        listing = git.run("ls-files", "-z", "-v", "-s", "--", *(f":(literal){name}" for name in inside[:500])) or ""
        entries = [entry.partition("\t") for entry in listing.split("\0") if entry]
        tracked = {paths.join(git.root, name): fields.split() for fields, _, name in entries}
        overlooked = [
            path for path in wanted if path in tracked and (tracked[path][0] == "S" or tracked[path][0].islower())
        ]
        blobs = (git.run("hash-object", "--", *overlooked) or "").split() if overlooked else []
        return tracked.keys() - {
            path for path, blob in zip(overlooked, blobs, strict=False) if blob != tracked[path][2]
        }

    def _examine(self, candidates: list[str]) -> dict[str, Change]:
        unlisted = [path for path in candidates if path not in self._listing.files]
        found = dict(zip(unlisted, self._workspace.stat(unlisted), strict=True)) if unlisted else {}
        infos = {path: found.get(path) or self._listing.files[path] for path in candidates}
        # A listing leaves out symlinks.
        before = {
            path: self._snapshot(path) if info.real_path == path else self._snapshots.get(path)
            for path, info in infos.items()
        }
        rehash = [path for path, info in infos.items() if _needs_hashing(before[path], info)]
        digests = dict(zip(rehash, self._workspace.digests(rehash), strict=True)) if rehash else {}
        seen_by_git = {*self.now.dirty, *self._history.committed, *self._before.dirty}
        unseen = [path for path in infos if path not in seen_by_git and not before[path]]
        unchanged = self._as_in_the_index([path for path in unseen if infos[path].kind == "file"])
        kinds: dict[str, str | None] = {}
        for path, info in infos.items():
            snapshot = before[path]
            if snapshot and path != info.real_path == snapshot.info.real_path and info.real_path in infos:
                continue  # The link is as it was, and what it points at is judged under its own name.
            if path in self._history.committed and not self.dirty_before(path):
                kinds[path] = self._history.committed[path][0]
            elif snapshot and (self.dirty_before(path) or path not in seen_by_git or path in self._doubtful):
                only_checked_out = path in self._history.brought_in and not self.dirty_before(path)
                kinds[path] = None if only_checked_out else _against(snapshot, info, digests.get(path))
                self._note_doubt(path, snapshot, info)
            elif self.dirty_before(path):
                is_gone = info.kind == "missing" and self._before.dirty[path] != "deleted"
                kinds[path] = "deleted" if is_gone else self._by_time(info)
            elif path in self.now.dirty:
                kinds[path] = self.now.dirty[path].replace("untracked", "added")
            elif path not in unchanged or self._baseline is None:
                kinds[path] = self._by_time(info)
        return self._attribute({path: kind for path, kind in kinds.items() if kind}, infos)

    def _note_doubt(self, path: str, snapshot: Snapshot, info: FileInfo) -> None:
        """A later time alone may come from a `touch`, or from a rewrite of the same bytes."""
        was = snapshot.info
        if snapshot.digest is None and (was.kind, was.size, was.mode) == (info.kind, info.size, info.mode):
            self._doubtful.add(path)
        else:
            self._doubtful.discard(path)

    def _by_time(self, info: FileInfo) -> str | None:
        """For a path with no note of how it was."""
        recent = self._baseline is None or not self._baseline.is_older(info)
        return "modified" if info.kind == "file" and recent else None

    def _attribute(self, kinds: dict[str, str], infos: dict[str, FileInfo]) -> dict[str, Change]:
        attribution, baseline = self._attribution, self._baseline
        # These have no time of their own: they are gone, or came with a folder that was moved.
        undated = [
            path
            for path, kind in kinds.items()
            if not attribution.names(path)
            and (infos[path].kind == "missing" or (kind == "added" and baseline and baseline.is_older(infos[path])))
        ]
        folder_times = self._folder_times(undated)
        # A write to a symlink that is itself unchanged went to what it points at.
        named = {path if path in kinds else info.real_path for path, info in infos.items() if attribution.names(path)}
        changes = {}
        for path, kind in kinds.items():
            info = infos[path]
            if path in named:
                changes[path] = Change(path, kind, "child", info.size)
            elif baseline is None:
                changes[path] = Change(path, kind, "unknown", info.size, by_timing=True)
            elif not attribution.is_from_a_rerun(path, info.changed_at):
                owner = self._owner(path, kind, info, folder_times.get(path))
                is_named = info.kind == "missing" and attribution.has_removed(path)
                changes[path] = Change(path, kind, owner, info.size, by_timing=not is_named)
        return changes

    def _owner(self, path: str, kind: str, info: FileInfo, folder_changed_at: float | None) -> Owner:
        if folder_changed_at is None:
            owner = self._attribution.of_file(path, info.changed_at, is_new=kind == "added")
        elif info.kind == "missing":
            owner = self._attribution.of_deletion(path, folder_changed_at)
        else:
            owner = self._attribution.of_arrival(path, folder_changed_at)
        if path in self._history.committed and path not in self.now.dirty:
            author = self._history.committed[path][1]
            if author == "unknown" or (owner == "unknown" and info.kind == "missing"):
                return author if owner != "sibling" else owner
        return "unknown" if owner == "child" and path in self._doubtful else owner

    def _folder_times(self, undated: list[str]) -> dict[str, float]:
        """When the nearest folder that has changed since the baseline last did."""
        above = {path: list(paths.folders_down_to(posixpath.dirname(path), "/")) for path in undated}
        folders = list({folder for chain in above.values() for folder in chain})
        infos = zip(folders, self._workspace.stat(folders) if folders else (), strict=True)
        times = {
            folder: info.changed_at
            for folder, info in infos
            if info.kind == "directory" and not (self._baseline and self._baseline.is_older(info))
        }
        return {
            path: next((times[one] for one in reversed(chain) if one in times), 0.0) for path, chain in above.items()
        }


def _needs_hashing(snapshot: Snapshot | None, info: FileInfo) -> bool:
    return snapshot is not None and snapshot.digest is not None and snapshot.info.size == info.size


def _against(snapshot: Snapshot, info: FileInfo, digest: str | None) -> str | None:
    was, now = snapshot.info, info
    if was.kind == "missing":
        return "added" if now.kind == "file" else None
    if was.kind != "file":
        return None
    if now.kind == "missing":
        return "deleted"
    same = snapshot.digest == digest if snapshot.digest else (was.size, was.changed_at) == (now.size, now.changed_at)
    return None if same and was.mode == now.mode else "modified"
