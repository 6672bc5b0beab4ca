"""The changes since the baseline, each with its owner, and the questions that checks ask about them."""

from __future__ import annotations

import os
import posixpath
from typing import NamedTuple

from delegate_verify.changes.attribution import Attribution, Owner
from delegate_verify.changes.baseline import Baseline, Snapshot
from delegate_verify.changes.comparison import Comparison, kind_of_change, needs_hashing
from delegate_verify.support import paths
from delegate_verify.support.documents import decode
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git


class Change(NamedTuple):
    """One file that differs from the baseline."""

    path: str
    kind: str
    """`added`, `modified` or `deleted`."""
    owner: Owner = "child"
    size: int = 0
    by_timing: bool = False
    """No call names the path, so the owner is only likely. Never advise undoing such a change."""


class Changes:
    """The files, commits and branches that changed while a child worked, and who changed each.

    They are collected once, before any check runs a command.
    """

    def __init__(
        self, workspace: Workspace, git: Git | None, baseline: Baseline | None, attribution: Attribution
    ) -> None:
        """Compares the workspace with the baseline, and splits the changes into the child's `own` and `others`."""
        self._workspace, self._git, self._baseline, self._attribution = workspace, git, baseline, attribution
        self._comparison = comparison = Comparison(workspace, git, baseline, attribution)
        self._before, self.now, self._history = comparison.before, comparison.now, comparison.history
        self.overflowed = comparison.overflowed
        self.unreadable_repository = baseline.unreadable_repository if baseline else ""

        self.commits, self.moves = self._history.commits, self._history.moves
        self.branch_now = self.now.branch
        self.deleted_branches = {
            name: tip for name, tip in self._before.branches.items() if name not in self.now.branches
        }
        own_commits = {commit.hash for commit in self.commits if commit.owner == "child"}
        self.pushed_to = [name for name, tip in self.now.remote_branches.items() if tip in own_commits]

        self._changes = self._assign_owners()
        self.own = [change for change in self._changes.values() if change.owner == "child"]
        self.others = [change for change in self._changes.values() if change.owner != "child"]

    def differs(self, path: str) -> bool | None:
        """True if a file or folder differs from the baseline, whoever changed it. None if that cannot be known."""
        if path not in self._changes:
            path = self._workspace.stat([path])[0].real_path
        if path in self._changes or path in self._history.brought_in:
            return True
        if any(paths.is_within(changed, path) for changed in self._changes):
            return True
        if self._baseline is None:
            return True if path in self.now.dirty else None
        info = self._workspace.stat([path])[0]
        if snapshot := self._comparison.snapshots.get(path):
            if "directory" not in (snapshot.info.kind, info.kind):
                return False  # It was compared with its snapshot, and is not among the changes.
            if (snapshot.info.kind, snapshot.info.mode) != (info.kind, info.mode):
                return True
        if listed := self._baseline.as_listed(path):
            return self._differs_from_the_listing(listed, info)
        return self._differs_by_index_or_time(path, info, self._baseline)

    def owner_of(self, path: str) -> Owner | None:
        """Returns who changed a path, or None if it is not among the changes."""
        if path not in self._changes:
            path = self._workspace.stat([path])[0].real_path
        change = self._changes.get(path)
        return change.owner if change else None

    def unseen_in(self, folder: str) -> list[str]:
        """Returns the folders, at or beneath this one, in which a change that no call names may have been missed."""
        listing, unseen = self._comparison.listing, self._comparison.unseen
        is_listed = folder in listing.whole or listing.lacks(folder)
        if not is_listed and any(paths.is_within(folder, gap) for gap in unseen):
            return [folder]
        return sorted(gap for gap in unseen if paths.is_within(gap, folder))

    def is_left_by_a_command(self, path: str) -> bool:
        """True for a by-product, such as a log, that is not among the changes and that the child's command wrote."""
        root = self._git.root if self._git else self._workspace.cwd
        if path in self._changes or not paths.is_within(path, root):
            return False
        info = self._workspace.stat([path])[0]
        if info.kind != "file" or not self._attribution.child_was_running(info.changed_at):
            return False
        return self.differs(path) is not False

    def lost_to_siblings(self) -> list[str]:
        """Returns the files that the child wrote, and that a sibling's git command has since put back or removed."""
        if self._git is None:
            return []
        written = [path for path in self._attribution.named_by_child if self._is_as_committed(path)]
        infos = self._workspace.stat_by_path(written)
        return [path for path in written if self._attribution.was_undone_by_a_sibling(path, infos[path])]

    def reverted(self) -> list[str]:
        """Returns the tracked files that had uncommitted changes at the baseline, which the child has discarded."""
        edited_before = [change.path for change in self.own if self._before.dirty.get(change.path) == "modified"]
        return [path for path in edited_before if self._is_as_committed(path)]

    def dirty_before(self, path: str) -> bool:
        """True if `git status` listed the path at the baseline."""
        return self._comparison.dirty_before(path)

    def size_before(self, path: str) -> int:
        """Returns the file's size in bytes before the child's edits, to excuse one that was too large. 0 if unknown."""
        if snapshot := self._comparison.snapshot_of(path):
            return snapshot.info.size
        return int(self._cat_file_before("-s", path) or 0)

    def text_before(self, path: str) -> str | None:
        """Returns the text that the child's edits started from. None if it was not kept, or there was no such file."""
        if path in self._history.resolved:
            return None  # A merge has two earlier texts.
        snapshot = self._comparison.snapshot_of(path)
        kept = snapshot.content if snapshot else None
        if kept is not None and not self.was_replaced_by_git(path):
            return decode(kept)
        if path in self.now.filtered:
            return None
        blob = self._cat_file_before("blob", path)
        return None if blob is None else decode(os.fsencode(blob))

    def was_replaced_by_git(self, path: str) -> bool:
        """True if a pull, a merge or a checkout gave the file other people's changes."""
        history = self._history
        if path not in history.brought_in or self.dirty_before(path):
            return False
        return path in history.arrived or path not in history.committed

    def _is_as_committed(self, path: str) -> bool:
        """True if the path is clean now, and no commit or checkout since the baseline has touched it."""
        if path in self.now.dirty:
            return False
        return path not in self._history.committed and path not in self._history.brought_in

    def _cat_file_before(self, option: str, path: str) -> str | None:
        """Returns `git cat-file OPTION` for the file as it was before the child's edits. None if git lacks that."""
        if self._git is None or self.dirty_before(path):
            return None
        name = paths.relative(path, self._git.root)
        revision = self._revision_before(path)
        if not name or not revision:
            return None
        return self._git.run("cat-file", option, f"{revision}:{name}")

    def _revision_before(self, path: str) -> str | None:
        """Returns the commit that the child's edits to a file started from.

        That is the baseline's HEAD, unless a pull, a merge or a checkout replaced the file meanwhile.
        """
        if not self.was_replaced_by_git(path):
            return self._before.head
        for commit in reversed(self.commits):
            if path in commit.paths:
                return f"{commit.hash}^"
        return self.now.head

    def _differs_from_the_listing(self, listed: Snapshot, info: FileInfo) -> bool | None:
        """True if a path differs from the baseline's listing. None for a folder that was not listed in full."""
        if listed.info.kind != info.kind:
            return True
        path = info.real_path
        if info.kind == "directory":
            if self.unseen_in(path) or path not in self._comparison.listing.whole:
                return None
            return False
        digest = self._workspace.digests([path])[0] if needs_hashing(listed, info) else None
        return kind_of_change(listed, info, digest) is not None

    def _differs_by_index_or_time(self, path: str, info: FileInfo, baseline: Baseline) -> bool | None:
        """True if a path that the baseline does not describe has changed, by git's index or else by its change time.

        Returns None if neither can tell, as after a `chmod` or the move of a folder.
        """
        if info.kind == "missing":
            return None
        matches_the_index = bool(self._comparison.matching_the_index([path]))
        if info.kind != "file":
            return False if matches_the_index else None
        is_older = baseline.is_older(info)
        may_be_hidden = self._attribution.may_have_left_no_trace(path)
        if matches_the_index:
            return None if may_be_hidden and not is_older else False
        if is_older is None:
            return None
        if not is_older:
            return True
        return None if may_be_hidden and not self.dirty_before(path) else False

    def _assign_owners(self) -> dict[str, Change]:
        """Returns each difference from the baseline with its owner, less those that our own reruns made."""
        attribution, kinds, infos = self._attribution, self._comparison.kinds, self._comparison.infos
        undated = [path for path in kinds if not attribution.child_writes(path) and self._has_no_time_of_its_own(path)]
        folder_times = self._folder_times(undated)
        # A write to a symlink that is itself unchanged went to what it points at.
        named = {
            path if path in kinds else info.real_path for path, info in infos.items() if attribution.child_writes(path)
        }
        changes = {}
        for path, kind in kinds.items():
            info = infos[path]
            if path in named:
                changes[path] = Change(path, kind, "child", info.size)
            elif self._baseline is None:
                changes[path] = Change(path, kind, "unknown", info.size, by_timing=True)
            elif not attribution.is_from_a_rerun(path, info.changed_at):
                owner = self._likely_owner(path, kind, info, folder_times.get(path))
                is_removed_by_a_call = info.kind == "missing" and attribution.has_removed(path)
                changes[path] = Change(path, kind, owner, info.size, by_timing=not is_removed_by_a_call)
        return changes

    def _has_no_time_of_its_own(self, path: str) -> bool:
        """True if a changed path is gone, or is new with an old change time because its folder was moved."""
        info = self._comparison.infos[path]
        if info.kind == "missing":
            return True
        return self._comparison.kinds[path] == "added" and self._is_older_than_the_baseline(info)

    def _is_older_than_the_baseline(self, info: FileInfo) -> bool:
        """True only if the path was surely last changed before the child began. False in doubt or with no baseline."""
        return self._baseline is not None and self._baseline.is_older(info) is True

    def _likely_owner(self, path: str, kind: str, info: FileInfo, folder_changed_at: float | None) -> Owner:
        """Returns who probably changed a path that no call of the child's names, by its time and by who committed it.

        `folder_changed_at` stands in for the time of a path that has none of its own.
        """
        if folder_changed_at is None:
            owner = self._attribution.of_file(path, info.changed_at, is_new=kind == "added")
        elif info.kind == "missing":
            owner = self._attribution.of_deletion(path, folder_changed_at)
        else:
            owner = self._attribution.of_arrival(path, folder_changed_at)
        committed = self._history.committed.get(path)
        if committed and path not in self.now.dirty:
            if committed.author == "unknown":
                return "sibling" if owner == "sibling" else "unknown"
            if owner == "unknown" and info.kind == "missing":
                return committed.author
        if owner == "child" and path in self._comparison.doubtful:
            return "unknown"
        return owner

    def _folder_times(self, undated: list[str]) -> dict[str, float]:
        """Returns a stand-in time for each deleted or moved path: that of its nearest changed folder, or else 0."""
        ancestors = {path: list(paths.folders_down_to(posixpath.dirname(path), "/")) for path in undated}
        folders = {folder for chain in ancestors.values() for folder in chain}
        changed_at = {
            folder: info.changed_at
            for folder, info in self._workspace.stat_by_path(list(folders)).items()
            if info.kind == "directory" and not self._is_older_than_the_baseline(info)
        }
        times = {}
        for path, chain in ancestors.items():
            changed = [folder for folder in chain if folder in changed_at]
            times[path] = changed_at[changed[-1]] if changed else 0.0
        return times
