"""Two descriptions of a path: its state, which can be restored, and its stamp, which is cheap to read.

No symlink is followed.
"""

from __future__ import annotations

import hashlib
import os
import posixpath
import stat
import time
from collections.abc import Iterable
from io import BufferedReader
from typing import Literal, NamedTuple

from delegate_verify.changes.call_log import KERNEL_TICK

Kind = Literal["file", "link", "folder", "missing", "unsaved", "in git"]

_LARGEST_FINGERPRINTED = 256 * 1024
_COARSEST_TICK = 2.0


class State(NamedTuple):
    """What is at a path, in enough detail to restore it.

    The kind `unsaved` means that there is no copy, and `in git` that the baseline's commit serves as the copy.
    """

    kind: Kind
    content: str = ""
    """A file's SHA-256, a link's target, or why it is unsaved."""
    mode: int = 0
    size: int = 0


MISSING = State("missing")
UNSEEN_IN_GIT = State("in git", size=-1)
"""A path that was never looked at, and was as in the baseline's commit, which may lack it.

Any other `in git` state has the mode and size that were seen on disk.
"""


def unsaved(reason: str) -> State:
    """Returns the state of a path of which there is no copy, so that undo must leave it, with the reason."""
    return State("unsaved", reason)


class Stamp(NamedTuple):
    """What `lstat` says about a path. Comparing two stamps shows a change without reading the file."""

    kind: Kind
    mode: int = 0
    size: int = 0
    inode: int = 0
    modified_at: float = 0.0
    changed_at: float = 0.0

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        """Returns the stamp for an `lstat` result. A pipe, socket or device gets the kind `unsaved`."""
        kind = _KINDS.get(stat.S_IFMT(status.st_mode), "unsaved")
        mode = 0 if kind == "link" else stat.S_IMODE(status.st_mode)
        return cls(kind, mode, status.st_size, status.st_ino, status.st_mtime, status.st_ctime)

    def is_too_fresh(self) -> bool:
        """True if the file changed so recently that another write could leave the same times.

        Some disks keep only whole seconds.
        """
        tick = _COARSEST_TICK if self.changed_at.is_integer() else KERNEL_TICK
        return time.time() - self.changed_at <= 2 * tick


NO_STAMP = Stamp("missing")
_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: "folder"}


def read_stamps(paths: Iterable[str]) -> dict[str, Stamp]:
    """Returns each path's stamp. A path whose folder is behind a symlink counts as missing."""
    is_real: dict[str, bool] = {}
    stamps = {}
    for path in paths:
        folder = posixpath.dirname(path)
        if folder not in is_real:
            is_real[folder] = os.path.realpath(folder) == folder
        stamps[path] = read_stamp(path) if is_real[folder] else NO_STAMP
    return stamps


def read_stamp(path: str, folder: int | None = None) -> Stamp:
    """Returns the stamp of a path, which is relative to the open descriptor `folder` if that is given."""
    try:
        return Stamp.of(os.lstat(path, dir_fd=folder))
    except (FileNotFoundError, NotADirectoryError):
        return NO_STAMP
    except OSError:
        return Stamp("unsaved")


def open_file(path: str, folder: int | None = None) -> BufferedReader:
    """Opens a regular file. Raises `OSError` for a link, and does not wait on a pipe."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is not a regular file")
    return open(descriptor, "rb")


def read_state(path: str, stamp: Stamp, folder: int | None = None) -> State:
    """Returns a path's state, hashing a file without keeping a copy. Raises `OSError` if it cannot be read."""
    if stamp.kind == "file":
        with open_file(path, folder) as file:
            return State("file", hashlib.file_digest(file, "sha256").hexdigest(), stamp.mode, stamp.size)
    if stamp.kind == "link":
        return State("link", os.readlink(path, dir_fd=folder))
    if stamp.kind == "unsaved":
        return unsaved("it is not a readable file, link or folder")
    return State(stamp.kind, mode=stamp.mode)


def fingerprint(path: str, stamp: Stamp) -> State | None:
    """Returns a path's state for comparing its content, or None if it is a large file or cannot be read."""
    if stamp.kind == "file" and stamp.size > _LARGEST_FINGERPRINTED:
        return None
    try:
        return read_state(path, stamp)
    except OSError:
        return None


def reason_of(error: Exception) -> str:
    """Returns an exception's message for a person to read, without an error number."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) or repr(error)
