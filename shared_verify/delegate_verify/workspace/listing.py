"""The files beneath some folders, nearest first and up to a bound, with a note of what was left out."""

from __future__ import annotations

import os
import posixpath
import stat
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.base import FileInfo, Workspace

# One level at a time, so that what is nearest comes first. No path holds `//`, so that ends an entry.
# GNU, BusyBox and BSD `stat` differ, and only the first has fractions of a second.
_LEVELS = r"""
deepest=$1 left=$2; shift 2
case $(stat -c %.9Z / 2>/dev/null) in
  *[0-9][.,][0-9]*) option=-c format='%d %f %s %.9Z %n//' ;;
  '') option=-f format='%d %Xp %z %c %N//' ;;
  *) option=-c format='%d %f %s %Z %n//' ;;
esac
[ -r . ] && command -v find >/dev/null && stat $option "$format" . || exit
depth=0 level=.
while [ $depth -lt "$deepest" ]; do
  depth=$((depth + 1)) level="$level/*"
  found=$(find . -xdev -maxdepth $depth -path "$level" -exec stat $option "$format" {} + -o \( "$@" \) -prune |
    head -n "$left")
  [ -n "$found" ] && printf '%s\n' "$found" && left=$((left - $(printf '%s\n' "$found" | wc -l)))
  [ "$left" -gt 0 ] || break
  echo 'whole//'
  [ -n "$found" ] || break
done"""


@dataclass
class Listing:
    """By real path. Symlinks are neither listed nor followed, and other disks are not entered."""

    files: dict[str, FileInfo] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    whole: set[str] = field(default_factory=set)
    """The folders of which every entry is listed."""

    def add(self, other: Listing) -> None:
        self.files |= other.files
        self.folders |= other.folders
        self.whole |= other.whole

    def lacks(self, path: str) -> bool:
        """Whether the listing shows that there is nothing at the path."""
        if path in self.files or path in self.folders:
            return False
        while path not in self.folders and path != (parent := posixpath.dirname(path)):
            path = parent
        return path in self.whole


def list_folders(workspace: Workspace, tops: Sequence[str], depth: int, skipped: Collection[str]) -> Listing:
    """The tops share one bound. A folder with a name in `skipped` is listed, but not entered."""
    listing = Listing(folders=set(tops))
    if tops and workspace.is_local:
        _list_here(listing, tops, depth, skipped)
    elif tops:
        names = [word for name in sorted(skipped) for word in ("-o", "-name", name)][1:]
        bounds = [str(depth), str(max(1, limits.REMOTE_LISTED_FILES // len(tops)))]
        programs = [["sh", "-c", f'cd "$0" || exit{_LEVELS}', top, *bounds, *names] for top in tops]
        try:
            answers = workspace.run_all(
                programs, cwd="/", timeout=limits.REMOTE_LISTING_SECONDS, output_limit=limits.GIT_OUTPUT_BYTES
            )
        except UndecidableError:
            return listing
        for top, answer in zip(tops, answers, strict=True):
            _read_levels(listing, top, "" if answer.cut else os.fsdecode(answer.stdout), skipped)
    return listing


def walk(
    tops: Sequence[str], depth: int, visit: Callable[[str, os.stat_result], None], enters: Callable[[str], bool]
) -> set[str]:
    """Visits each entry on this machine, links too, and returns the folders of which it visited every entry."""
    deadline, left = time.monotonic() + limits.LISTING_SECONDS, limits.LISTED_FILES
    waiting: deque[tuple[str, int]] = deque((top, depth) for top in tops)
    whole = set()
    while waiting and left > 0 and time.monotonic() < deadline:
        folder, levels = waiting.popleft()
        # One huge folder must leave room for the others.
        floor = left // 2 if waiting else 0
        try:
            device = os.lstat(folder).st_dev
            with os.scandir(folder) as entries:
                for entry in entries:
                    if left <= floor or time.monotonic() > deadline:
                        break
                    left -= 1
                    if (status := _status(entry)) is None:
                        continue
                    visit(entry.path, status)
                    if stat.S_ISDIR(status.st_mode) and levels > 1 and status.st_dev == device and enters(entry.path):
                        waiting.append((entry.path, levels - 1))
                else:
                    whole.add(folder)
        except OSError:
            continue
    return whole


def _list_here(listing: Listing, tops: Sequence[str], depth: int, skipped: Collection[str]) -> None:
    def visit(path: str, status: os.stat_result) -> None:
        if stat.S_ISREG(status.st_mode):
            listing.files[path] = FileInfo(path, "file", status.st_size, status.st_ctime, stat.S_IMODE(status.st_mode))
        elif stat.S_ISDIR(status.st_mode):
            listing.folders.add(path)

    listing.whole |= walk(tops, depth, visit, lambda path: posixpath.basename(path) not in skipped)


def _status(entry: os.DirEntry[str]) -> os.stat_result | None:
    try:
        return entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return None


def _read_levels(listing: Listing, top: str, output: str, skipped: Collection[str]) -> None:
    entered: list[tuple[str, int]] = []
    whole_levels, top_device = 0, ""
    for entry in output.split("//\n")[:-1]:
        if entry == "whole":
            whole_levels += 1
            continue
        try:
            device, hex_mode, size, changed_at, name = entry.split(" ", 4)
            path, mode = posixpath.normpath(posixpath.join(top, name)), int(hex_mode, 16)
            info = FileInfo(path, "file", int(size), float(changed_at.replace(",", ".")), stat.S_IMODE(mode))
        except ValueError:
            break
        top_device = top_device or device
        if stat.S_ISREG(mode):
            listing.files[path] = info
        elif stat.S_ISDIR(mode):
            listing.folders.add(path)
            if device == top_device and posixpath.basename(name) not in skipped:
                entered.append((path, name.count("/")))
    listing.whole.update(path for path, level in entered if level < whole_levels)
