"""The workspace before the child's first tool call."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.facts.activity import KERNEL_TICK
from delegate_verify.facts.git_state import GitState, read_state
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git

_MOST_HASHED_FILES = 2_000
_MOST_HASHED_BYTES = 64 * limits.MIB
_LARGEST_TEXT = 256 * 1024
_MOST_TEXT_BYTES = 4 * limits.MIB


class Snapshot(NamedTuple):
    info: FileInfo
    digest: str | None = None
    """None past the budget for hashing, where size and change time stand in."""
    content: bytes | None = None


class Baseline:
    def __init__(self, workspace: Workspace, git: Git | None, named_paths: Iterable[str] = ()) -> None:
        self._workspace = workspace
        self._hashed_files = self._hashed_bytes = self._text_bytes = 0
        self.files: dict[str, Snapshot] = {}
        self.git: GitState | None = read_state(git) if git else None
        self.remember([*named_paths, *list(self.git.dirty if self.git else ())[: limits.CHANGED_FILES]])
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

    def remember(self, paths: Iterable[str]) -> None:
        fresh = [path for path in dict.fromkeys(paths) if path not in self.files]
        if fresh:
            infos = dict(zip(fresh, self._workspace.stat(fresh), strict=True))
            hashed = [path for path, info in infos.items() if self._can_hash(info)]
            digests = dict(zip(hashed, self._workspace.digests(hashed), strict=True)) if hashed else {}
            for path, info in infos.items():
                self.files[path] = Snapshot(info, digests.get(path), self._content(info) if digests.get(path) else None)

    def remember_if_untouched(self, path: str, info: FileInfo) -> None:
        """Just before the first write to a path, it may still be as it was at the baseline."""
        if path not in self.files and info.size <= _LARGEST_TEXT and self.is_older(info):
            self.remember([path])

    def _can_hash(self, info: FileInfo) -> bool:
        if info.kind != "file" or self._hashed_files >= _MOST_HASHED_FILES:
            return False
        if self._hashed_bytes + info.size > _MOST_HASHED_BYTES:
            return False
        self._hashed_files += 1
        self._hashed_bytes += info.size
        return True

    def _content(self, info: FileInfo) -> bytes | None:
        if not self._workspace.is_local or info.size > _LARGEST_TEXT or self._text_bytes > _MOST_TEXT_BYTES:
            return None
        self._text_bytes += info.size
        return self._workspace.read(info.real_path, _LARGEST_TEXT)
