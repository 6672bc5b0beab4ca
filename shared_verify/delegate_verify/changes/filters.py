"""Files that git stores through a clean filter, as Git LFS and git-crypt do.

No filter is ever run, so git takes such a file for modified whenever it has to look at the content.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from delegate_verify import limits
from delegate_verify.support import paths
from delegate_verify.workspace.base import FileInfo
from delegate_verify.workspace.git import Git

Condition = Literal["clean", "modified", "doubtful"]

_MOST_FILES = 500
_MOST_POINTERS = 20
# One file in `git ls-files -z --debug`: its name, then lines such as `  ctime: 1700000000:123` and `  size: 42`.
_INDEX_ENTRY = re.compile(r"([^\0]+)\0  ctime: (\d+):(\d+)\n(?:  .*\n)*?  size: (\d+).*\n")
# What git stores in place of an LFS file: `version https://git-lfs...`, and then `oid sha256:<digest>`.
_LFS_POINTER = re.compile(r"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\n")


def examine_filtered(git: Git, filters: Sequence[str], modified: Sequence[str]) -> dict[str, Condition]:
    """Of the files that git calls modified, returns those behind a filter, each with whether it really changed.

    That is told without running the filter: by the size and time in the index, and else by the LFS pointer.
    """
    if not filters or not modified:
        return {}
    names = [paths.relative(path, git.root) or path for path in modified[:_MOST_FILES]]
    words = git.output("check-attr", "-z", "filter", "--", *names).split("\0")
    filtered = [name for name, value in zip(words[::3], words[2::3], strict=False) if value in filters]
    if not filtered:
        return {}
    pathspecs = [f":(literal){name}" for name in filtered]
    entries = _INDEX_ENTRY.findall(git.output("ls-files", "-z", "--debug", "--", *pathspecs))
    infos = git.workspace.stat([paths.join(git.root, name) for name, *_ in entries])
    found: dict[str, Condition] = {}
    pointers_read = 0
    for (name, seconds, nanoseconds, size), info in zip(entries, infos, strict=True):
        path = paths.join(git.root, name)
        # The index holds the size and time that the file had when git last saw it, the size in 32 bits.
        if info.size % 2**32 != int(size):
            found[path] = "modified"
        elif _is_same_time(info.changed_at, int(seconds), int(nanoseconds)):
            found[path] = "clean"
        elif pointers_read < _MOST_POINTERS:
            pointers_read += 1
            found[path] = _by_lfs_pointer(git, name, info)
        else:
            found[path] = "doubtful"
    return found


def _is_same_time(changed_at: float, seconds: int, nanoseconds: int) -> bool:
    """True if a file's change time is the one in git's index. Some remote machines give only whole seconds."""
    return changed_at == seconds or abs(changed_at - seconds - nanoseconds / 1e9) < 1e-6


def _by_lfs_pointer(git: Git, name: str, info: FileInfo) -> Condition:
    """Compares a file's SHA-256 with the one in its Git LFS pointer. Returns `doubtful` if that cannot be done."""
    if info.size > limits.FILE_BYTES:
        return "doubtful"
    pointer = _LFS_POINTER.match(git.output("cat-file", "blob", f":{name}"))
    if pointer is None:
        return "doubtful"
    digest = git.workspace.digests([info.real_path])[0]
    if digest is None or len(digest) != len(pointer[1]):
        return "doubtful"  # A remote machine may have only another hash.
    return "clean" if digest == pointer[1] else "modified"
