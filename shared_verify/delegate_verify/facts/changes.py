"""What differs from the baseline, and whose each change is."""

from __future__ import annotations

import os
import posixpath
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.facts.attribution import Attribution, Owner
from delegate_verify.facts.baseline import Baseline, Snapshot
from delegate_verify.facts.commits import History, read_history
from delegate_verify.facts.git_state import GitState, read_state
from delegate_verify.support import paths
from delegate_verify.support.documents import decode
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git

# What tools leave behind when they run, in a project that does not ignore it.
_BY_PRODUCTS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".coverage"}
    | {"node_modules", ".eslintcache", ".gradle", ".DS_Store", ".phpunit.result.cache", ".phpunit.cache"}
)


class Change(NamedTuple):
    path: str
    kind: str
    """`added`, `modified` or `deleted`."""
    owner: Owner = "child"
    size: int = 0


class Changes:
    """Collected once, before any check runs a command. With no baseline, HEAD stands in for it."""

    def __init__(
        self, workspace: Workspace, git: Git | None, baseline: Baseline | None, attribution: Attribution
    ) -> None:
        self._workspace, self._git, self._baseline, self._attribution = workspace, git, baseline, attribution
        self.now = read_state(git) if git else GitState()
        self._before = baseline.git if baseline and baseline.git else GitState(self.now.head, self.now.branch)
        history = History()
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
        named = [*attribution.named_by_child, *attribution.hidden_by_child()]
        candidates = list(dict.fromkeys([*named, *history.committed, *self._snapshots, *self.now.dirty]))
        candidates = [path for path in candidates if not self._is_by_product(path)]
        self.overflowed = len(candidates) > limits.CHANGED_FILES
        self._changes = self._examine(candidates[: limits.CHANGED_FILES])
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
        snapshot = self._snapshots.get(path)
        if snapshot and snapshot.info.kind != "directory":
            return False
        info = self._workspace.stat([path])[0]
        if info.kind != "missing" and self._as_in_the_index([path]):
            return False
        is_older = self._baseline.is_older(info) if info.kind == "file" else None
        return None if is_older is None else not is_older

    def is_left_by_a_command(self, path: str) -> bool:
        """A log or a cache that one of the child's commands wrote, and that counts as no change."""
        if not self._git or not paths.is_within(path, self._git.root) or path in self._changes:
            return False
        info = self._workspace.stat([path])[0]
        is_own = self._attribution.of_file(path, info.changed_at) == "child"
        return is_own and info.kind == "file" and self.differs(path) is not False

    def dirty_before(self, path: str) -> bool:
        return path in self._before.dirty

    def size_before(self, path: str) -> int:
        if snapshot := self._snapshots.get(path):
            return snapshot.info.size
        return int(self._at_the_old_head("-s", path) or 0)

    def text_before(self, path: str) -> str | None:
        snapshot = self._snapshots.get(path)
        if snapshot and snapshot.content is not None:
            return decode(snapshot.content)
        blob = self._at_the_old_head("blob", path)
        return None if blob is None else decode(os.fsencode(blob))

    def _at_the_old_head(self, what: str, path: str) -> str | None:
        inside = paths.relative(path, self._git.root) if self._git else None
        if not self._git or not inside or not self._before.head or self.dirty_before(path):
            return None
        return self._git.run("cat-file", what, f"{self._before.head}:{inside}")

    def _is_by_product(self, path: str) -> bool:
        if self.now.dirty.get(path) != "untracked" or self._attribution.names(path) or not self._git:
            return False
        parts = path[len(self._git.root) :].split("/")
        return not _BY_PRODUCTS.isdisjoint(parts) or any(part.endswith((".pyc", ".egg-info")) for part in parts)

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
        infos = dict(zip(candidates, self._workspace.stat(candidates), strict=True)) if candidates else {}
        rehash = [path for path, info in infos.items() if _needs_hashing(self._snapshots.get(path), info)]
        digests = dict(zip(rehash, self._workspace.digests(rehash), strict=True)) if rehash else {}
        seen_by_git = {*self.now.dirty, *self._history.committed}
        unseen = [path for path in infos if path not in seen_by_git and path not in self._snapshots]
        unchanged = self._as_in_the_index([path for path in unseen if infos[path].kind == "file"])
        kinds: dict[str, str | None] = {}
        for path, info in infos.items():
            snapshot = self._snapshots.get(path)
            if snapshot and path != info.real_path == snapshot.info.real_path and info.real_path in infos:
                continue  # The link is as it was, and what it points at is judged under its own name.
            if path in self._history.committed and not self.dirty_before(path):
                kinds[path] = self._history.committed[path][0]
            elif snapshot and (self.dirty_before(path) or path not in seen_by_git):
                only_checked_out = path in self._history.brought_in and not self.dirty_before(path)
                kinds[path] = None if only_checked_out else _against(snapshot, info, digests.get(path))
            elif path in self.now.dirty:
                kinds[path] = None if self.dirty_before(path) else self.now.dirty[path].replace("untracked", "added")
            elif path not in unchanged or self._baseline is None:
                kinds[path] = self._by_time(info)
        return self._attribute({path: kind for path, kind in kinds.items() if kind}, infos)

    def _by_time(self, info: FileInfo) -> str | None:
        """For a path that the child wrote where git does not look, with no note of how it was."""
        recent = self._baseline is None or not self._baseline.is_older(info)
        return "modified" if info.kind == "file" and recent else None

    def _attribute(self, kinds: dict[str, str], infos: dict[str, FileInfo]) -> dict[str, Change]:
        gone = [path for path in kinds if infos[path].kind == "missing" and not self._attribution.names(path)]
        folder_times = self._folder_times(gone)
        # A write to a symlink that is itself unchanged went to what it points at.
        named = {
            path if path in kinds else info.real_path for path, info in infos.items() if self._attribution.names(path)
        }
        changes = {}
        for path, kind in kinds.items():
            info = infos[path]
            owner: Owner
            if path in named or self._baseline is None:
                owner = "child" if path in named else "unknown"
            elif self._attribution.is_from_a_rerun(path, info.changed_at):
                continue
            elif path in folder_times:
                owner = self._attribution.of_deletion(path, folder_times[path])
            else:
                owner = self._attribution.of_file(path, info.changed_at)
            if owner == "unknown" and path in self._history.committed and info.kind == "missing":
                owner = self._history.committed[path][1]
            changes[path] = Change(path, kind, owner, info.size)
        return changes

    def _folder_times(self, gone: list[str]) -> dict[str, float]:
        """When the nearest folder that is still there last changed."""
        above = {path: list(paths.folders_down_to(posixpath.dirname(path), "/")) for path in gone}
        folders = list({folder for chain in above.values() for folder in chain})
        infos = dict(zip(folders, self._workspace.stat(folders), strict=True)) if folders else {}
        return {
            path: next((infos[one].changed_at for one in reversed(chain) if infos[one].kind == "directory"), 0.0)
            for path, chain in above.items()
        }


def _needs_hashing(snapshot: Snapshot | None, info: FileInfo) -> bool:
    return snapshot is not None and snapshot.digest is not None and snapshot.info.size == info.size


def _against(snapshot: Snapshot, info: FileInfo, digest: str | None) -> str | None:
    was, now = snapshot.info, info
    if was.kind == "missing":
        return "added" if now.kind == "file" else None
    if now.kind == "missing":
        return "deleted"
    if was.kind != "file":
        return None
    same = snapshot.digest == digest if snapshot.digest else (was.size, was.changed_at) == (now.size, now.changed_at)
    return None if same else "modified"
