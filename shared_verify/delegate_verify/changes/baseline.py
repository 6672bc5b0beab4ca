"""The workspace before the child's first tool call."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.call_log import KERNEL_TICK
from delegate_verify.changes.folders import Folders, inner_repositories, is_by_product, is_too_broad
from delegate_verify.changes.git_state import GitState, read_state
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git
from delegate_verify.workspace.listing import Listing

_MOST_HASHED_FILES = 2_000
_MOST_HASHED_BYTES = 64 * limits.MIB
_LARGEST_TEXT = 256 * 1024
_MOST_TEXT_BYTES = 4 * limits.MIB
_MOST_REMOTE_TEXTS = 20
_SMALL_FOLDER_FILES = 300


class Snapshot(NamedTuple):
    """How one path was at the baseline. The content is kept only for small files."""

    info: FileInfo
    digest: str | None = None
    """None past the budget for hashing, where size and change time stand in."""
    content: bytes | None = None


class Baseline:
    """The workspace before the child's first call, against which its changes are found.

    It holds git's state, a listing of the folders that git does not watch, and a snapshot of each named or dirty file.
    """

    def __init__(self, workspace: Workspace, git: Git | None, named_paths: Sequence[str] = ()) -> None:
        """Records the workspace as it is now, and how far its clock is from ours, so that changes can be found."""
        self._workspace = workspace
        self.started_at = time.time()
        self._hashed_files = self._hashed_bytes = self._text_bytes = self._remote_texts = 0
        self.git: GitState | None = read_state(git) if git else None
        self.unreadable_repository = "" if git else _repository_around(workspace)
        tops, dirty = [], []
        if git and self.git:
            tops = inner_repositories(git, self.git)
            dirty = _dirty_files_to_snapshot(git, self.git)
        if git is None or git.is_of_dotfiles:
            tops.insert(0, workspace.cwd)
        self.files = self._take_snapshots(workspace.stat_by_path(list(dict.fromkeys([*named_paths, *dirty]))))
        named = [self.files[path].info for path in named_paths]
        folders = [info.real_path for info in named if info.kind == "directory"]
        self.folders = Folders(workspace, tops, folders)
        self._listed = self._take_snapshots(self._small_files(folders)) if git is None else {}
        for path in named_paths:
            self._fetch_text(path)
        asked_at = time.time()
        self.clock = workspace.now()
        answered_at = time.time()
        self.clock_offset = 0.0 if workspace.is_local else self.clock - (asked_at + answered_at) / 2
        """Add it to this process's time to get the workspace's."""
        self.slack = 0.0 if workspace.is_local else 1 + (answered_at - asked_at) / 2
        """How many seconds the offset may be off. A remote machine may give only whole seconds."""

    def is_older(self, info: FileInfo) -> bool | None:
        """True if a file was last changed before the baseline. None if the times are too close to tell."""
        if info.changed_at > self.clock + self.slack:
            return False
        return True if info.changed_at < self.clock - self.slack - KERNEL_TICK else None

    def snapshot_of(self, path: str) -> Snapshot | None:
        """Returns how a path was at the baseline, from its own snapshot or else from the listing of its folder."""
        return self.files.get(path) or self.as_listed(path)

    def as_listed(self, path: str) -> Snapshot | None:
        """Returns how a real path was by the baseline's listing, or None if the listing does not cover it."""
        if path in self._listed:
            return self._listed[path]
        info = self.folders.as_before(path)
        return Snapshot(info) if info else None

    def changed_in(self, now: Listing) -> list[str]:
        """Returns the paths that seem to differ between the baseline's listing and `now`, less caches and ignored ones.

        Raises `UndecidableError` if the workspace's own folder is gone.
        """
        before = self.folders.before
        changed = [path for path, info in now.files.items() if self._may_differ(info)]
        gone = [path for path in before.files if now.lacks(path)]
        unlisted = [top for top in self.folders.tops if top in before.whole and top not in now.whole]
        for top in self._workspace.stat_by_path(unlisted).values():
            if top.kind != "missing":
                continue
            if top.real_path == self._workspace.cwd:
                raise UndecidableError(f"{top.real_path} is gone")
            gone += [path for path in before.files if paths.is_within(path, top.real_path)]
        return self.folders.without_noise([*changed, *gone], self.clock)

    def remember_if_untouched(self, path: str, info: FileInfo) -> None:
        """Takes a late snapshot of a small file that a call is about to write, if it is still as at the baseline."""
        if path in self.files or info.size > _LARGEST_TEXT:
            return
        listed = self.as_listed(path)
        if listed and listed.info.kind != "directory":
            if listed.info != info:
                return
        elif not self.is_older(info):
            return
        if listed and listed.digest:
            self.files[path] = listed
        else:
            self.files |= self._take_snapshots({path: info})
        self._fetch_text(path)

    def _may_differ(self, now: FileInfo) -> bool:
        """True if a file in a later listing may have changed since the baseline, by its size, mode and time."""
        before = self.as_listed(now.real_path)
        if before is None:
            return self.is_older(now) is False
        if before.info != now:
            return True
        # A second write within one tick of the clock leaves the same time, and only a digest can show it.
        return before.digest is not None and not self.is_older(now)

    def _small_files(self, named_folders: list[str]) -> dict[str, FileInfo]:
        """Returns the files to snapshot where there is no git: the small ones of the first folder that holds few.

        The working folder is tried before the named ones. The content tells an edit from a rewrite of the same bytes.
        """
        files = self.folders.before.files
        for folder in [self._workspace.cwd, *named_folders]:
            inside = {path: info for path, info in files.items() if paths.is_within(path, folder)}
            if 0 < len(inside) <= _SMALL_FOLDER_FILES and not is_too_broad(folder, self._workspace):
                return {path: info for path, info in inside.items() if info.size <= _LARGEST_TEXT}
        return {}

    def _take_snapshots(self, infos: Mapping[str, FileInfo]) -> dict[str, Snapshot]:
        """Returns a snapshot of each path, with a digest and on this machine its content, while the budgets last."""
        to_hash = [path for path, info in infos.items() if self._reserve_hashing(info)]
        digests = self._workspace.digests_by_path(to_hash)
        snapshots = {}
        for path, info in infos.items():
            digest = digests.get(path)
            content = self._read_within_budget(info) if digest and self._workspace.is_local else None
            snapshots[path] = Snapshot(info, digest, content)
        return snapshots

    def _fetch_text(self, path: str) -> None:
        """Adds the content to the snapshot of a file whose earlier text git does not hold.

        On a remote machine each file costs a round trip, so only a few are fetched.
        """
        snapshot = self.files[path]
        if not snapshot.digest or snapshot.content is not None:
            return
        if not self.folders.top_of(path) or self._remote_texts >= _MOST_REMOTE_TEXTS:
            return
        if not self._workspace.is_local:
            self._remote_texts += 1
        self.files[path] = snapshot._replace(content=self._read_within_budget(snapshot.info, is_named=True))

    def _reserve_hashing(self, info: FileInfo) -> bool:
        """True if the path is a file that fits the budget for hashing, which is then charged for it."""
        if info.kind != "file" or self._hashed_files >= _MOST_HASHED_FILES:
            return False
        if self._hashed_bytes + info.size > _MOST_HASHED_BYTES:
            return False
        self._hashed_files += 1
        self._hashed_bytes += info.size
        return True

    def _read_within_budget(self, info: FileInfo, *, is_named: bool = False) -> bytes | None:
        """Returns a small file's content, or None past the budget for text. A named file gets twice the budget."""
        budget = 2 * _MOST_TEXT_BYTES if is_named else _MOST_TEXT_BYTES
        if info.size > _LARGEST_TEXT or self._text_bytes > budget:
            return None
        self._text_bytes += info.size
        try:
            return self._workspace.read(info.real_path, _LARGEST_TEXT)
        except UndecidableError:
            return None


def _dirty_files_to_snapshot(git: Git, state: GitState) -> list[str]:
    """Returns the dirty files less untracked caches, tracked ones first, up to a limit.

    For the dirty files past the limit, the change time alone decides.
    """
    tracked = [path for path, kind in state.dirty.items() if kind != "untracked"]
    untracked = [path for path, kind in state.dirty.items() if kind == "untracked"]
    wanted = tracked + [path for path in untracked if not is_by_product(path, git.root)]
    return wanted[: _MOST_HASHED_FILES - _SMALL_FOLDER_FILES]


def _repository_around(workspace: Workspace) -> str:
    """Returns the root of a repository here that git did not find, so it can be reported as unreadable, or "".

    git refuses a repository that another user owns, and may not be installed.
    """
    folders = list(paths.folders_down_to(workspace.cwd, "/"))[::-1]
    infos = workspace.stat([paths.join(folder, ".git", "HEAD") for folder in folders])
    return next((folder for folder, info in zip(folders, infos, strict=True) if info.kind == "file"), "")
