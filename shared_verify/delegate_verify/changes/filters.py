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
_INDEX_ENTRY = re.compile(r"([^\0]+)\0  ctime: (\d+):(\d+)\n(?:  .*\n)*?  size: (\d+).*\n")
_LFS_POINTER = re.compile(r"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\n")


def examine_filtered(git: Git, filters: Sequence[str], modified: Sequence[str]) -> dict[str, Condition]:
    """Of the files that git calls modified, those behind one of the filters, each with what can be told without it."""
    if not filters or not modified:
        return {}
    names = [paths.relative(path, git.root) or path for path in modified[:_MOST_FILES]]
    words = (git.run("check-attr", "-z", "filter", "--", *names) or "").split("\0")
    filtered = [name for name, value in zip(words[::3], words[2::3], strict=False) if value in filters]
    if not filtered:
        return {}
    entries = _INDEX_ENTRY.findall(
        git.run("ls-files", "-z", "--debug", "--", *(f":(literal){n}" for n in filtered)) or ""
    )
    infos = git.workspace.stat([paths.join(git.root, name) for name, *_ in entries])
    found: dict[str, Condition] = {}
    pointers_left = _MOST_POINTERS
    for (name, seconds, nanoseconds, size), info in zip(entries, infos, strict=True):
        path = paths.join(git.root, name)
        # The index holds the size and time that the file had when git last saw it, the size in 32 bits.
        # Some remote machines give whole seconds.
        if info.size % 2**32 != int(size):
            found[path] = "modified"
        elif info.changed_at == int(seconds) or abs(info.changed_at - int(seconds) - int(nanoseconds) / 1e9) < 1e-6:
            found[path] = "clean"
        else:
            found[path] = _by_lfs_pointer(git, name, info) if (pointers_left := pointers_left - 1) >= 0 else "doubtful"
    return found


def _by_lfs_pointer(git: Git, name: str, info: FileInfo) -> Condition:
    if info.size > limits.FILE_BYTES or not (
        pointer := _LFS_POINTER.match(git.run("cat-file", "blob", f":{name}") or "")
    ):
        return "doubtful"
    digest = git.workspace.digests([info.real_path])[0] or ""
    return "doubtful" if len(digest) != len(pointer[1]) else "clean" if digest == pointer[1] else "modified"
