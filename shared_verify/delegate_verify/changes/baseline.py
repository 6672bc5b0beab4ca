"""The workspace before the child's first tool call."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable, Mapping, Sequence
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
    info: FileInfo
    digest: str | None = None
    """None past the budget for hashing, where size and change time stand in."""
    content: bytes | None = None


class Baseline:
    """git's state where there is one, a listing where git does not look, and a snapshot of each named or dirty file."""

    def __init__(self, workspace: Workspace, git: Git | None, named_paths: Sequence[str] = ()) -> None:
        self._workspace = workspace
        self.started_at = time.time()
        self._hashed_files = self._hashed_bytes = self._text_bytes = self._remote_texts = 0
        self.files: dict[str, Snapshot] = {}
        self.git: GitState | None = read_state(git) if git else None
        self.unreadable_repository = "" if git else _repository_around(workspace)
        tops = inner_repositories(git, self.git) if git and self.git else []
        if git is None or git.root in (workspace.home, "/"):
            tops.insert(0, workspace.cwd)
        self._remember([*named_paths, *_worth_a_snapshot(git, self.git)])
        named = [self.files[path].info for path in named_paths]
        folders = [info.real_path for info in named if info.kind == "directory"]
        self.folders = Folders(workspace, tops, folders)
        self._listed = self._snapshots(self._small_files(folders)) if git is None else {}
        for path in named_paths:
            self._fetch_text(path)
        asked_at = time.time()
        self.clock = workspace.now()
        answered_at = time.time()
        self.clock_offset = 0.0 if workspace.is_local else self.clock - (asked_at + answered_at) / 2
        """Add it to this process's time to get the workspace's."""
        self.slack = 0.0 if workspace.is_local else 1 + (answered_at - asked_at) / 2
        """How far off that may be. A remote machine may give whole seconds."""

    def is_older(self, info: FileInfo) -> bool | None:
        """Whether a file was last changed before the baseline. None when it is too close to tell."""
        if info.changed_at > self.clock + self.slack:
            return False
        return True if info.changed_at < self.clock - self.slack - KERNEL_TICK else None

    def as_listed(self, path: str) -> Snapshot | None:
        """How a real path was by the listing. None if the listing does not cover it."""
        info = self.folders.as_before(path)
        return self._listed.get(path) or (Snapshot(info) if info else None)

    def changed_in(self, now: Listing) -> list[str]:
        """The paths that seem to differ between the baseline's listing and a later one."""
        before = self.folders.before
        changed = [path for path, info in now.files.items() if self._may_differ(info)]
        gone = [path for path in before.files if now.lacks(path)]
        unlisted = [top for top in self.folders.tops if top in before.whole and top not in now.whole]
        for info in self._workspace.stat(unlisted) if unlisted else ():
            if info.kind == "missing" and info.real_path == self._workspace.cwd:
                raise UndecidableError(f"{info.real_path} is gone")
            if info.kind == "missing":
                gone += [path for path in before.files if paths.is_within(path, info.real_path)]
        return self.folders.that_count([*changed, *gone], self.clock)

    def remember_if_untouched(self, path: str, info: FileInfo) -> None:
        """Just before the first write to a path, it may still be as it was at the baseline."""
        listed = self.as_listed(path)
        is_untouched = listed.info == info if listed and listed.info.kind != "directory" else self.is_older(info)
        if path not in self.files and info.size <= _LARGEST_TEXT and is_untouched:
            self.files |= {path: listed} if listed and listed.digest else self._snapshots({path: info})
            self._fetch_text(path)

    def _may_differ(self, now: FileInfo) -> bool:
        before = self.as_listed(now.real_path)
        if before is None:
            return self.is_older(now) is False
        # A second write within one tick of the clock leaves the same time.
        return before.info != now or (before.digest is not None and not self.is_older(now))

    def _remember(self, wanted: Iterable[str]) -> None:
        if fresh := list(dict.fromkeys(wanted)):
            self.files |= self._snapshots(dict(zip(fresh, self._workspace.stat(fresh), strict=True)))

    def _small_files(self, named_folders: list[str]) -> dict[str, FileInfo]:
        """In a small folder, content is cheap to keep. It tells an edit from a rewrite of the same bytes."""
        files = self.folders.before.files
        for folder in [self._workspace.cwd, *named_folders]:
            inside = {path: info for path, info in files.items() if paths.is_within(path, folder)}
            if 0 < len(inside) <= _SMALL_FOLDER_FILES and not is_too_broad(folder, self._workspace):
                return {path: info for path, info in inside.items() if info.size <= _LARGEST_TEXT}
        return {}

    def _snapshots(self, infos: Mapping[str, FileInfo]) -> dict[str, Snapshot]:
        hashed = [path for path, info in infos.items() if self._can_hash(info)]
        digests = dict(zip(hashed, self._workspace.digests(hashed), strict=True)) if hashed else {}
        keeps_text = self._workspace.is_local
        return {
            path: Snapshot(info, digests.get(path), self._content(info) if keeps_text and digests.get(path) else None)
            for path, info in infos.items()
        }

    def _fetch_text(self, path: str) -> None:
        """Each file costs a round trip on a remote machine, so this is for a few whose earlier text git lacks."""
        snapshot = self.files[path]
        is_needed = snapshot.digest and snapshot.content is None and self.folders.top_of(path)
        if is_needed and self._remote_texts < _MOST_REMOTE_TEXTS:
            self._remote_texts += not self._workspace.is_local
            self.files[path] = snapshot._replace(content=self._content(snapshot.info, is_named=True))

    def _can_hash(self, info: FileInfo) -> bool:
        if info.kind != "file" or self._hashed_files >= _MOST_HASHED_FILES:
            return False
        if self._hashed_bytes + info.size > _MOST_HASHED_BYTES:
            return False
        self._hashed_files += 1
        self._hashed_bytes += info.size
        return True

    def _content(self, info: FileInfo, *, is_named: bool = False) -> bytes | None:
        if info.size > _LARGEST_TEXT or self._text_bytes > _MOST_TEXT_BYTES * (2 if is_named else 1):
            return None
        self._text_bytes += info.size
        with contextlib.suppress(UndecidableError):
            return self._workspace.read(info.real_path, _LARGEST_TEXT)
        return None


def _worth_a_snapshot(git: Git | None, state: GitState | None) -> list[str]:
    """Edits to tracked files come first. For the dirty files past the limit, the change time alone decides."""
    dirty = state.dirty if state else {}
    kept = [path for path, kind in dirty.items() if git and (kind != "untracked" or not is_by_product(path, git.root))]
    return sorted(kept, key=lambda path: dirty[path] == "untracked")[: _MOST_HASHED_FILES - _SMALL_FOLDER_FILES]


def _repository_around(workspace: Workspace) -> str:
    """The root of a repository that git did not find: it refuses one that another user owns, and may be missing."""
    folders = list(paths.folders_down_to(workspace.cwd, "/"))[::-1]
    infos = workspace.stat([paths.join(folder, ".git", "HEAD") for folder in folders])
    return next((folder for folder, info in zip(folders, infos, strict=True) if info.kind == "file"), "")
