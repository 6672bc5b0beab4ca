"""Lists the files beneath some folders, shallowest first and up to a limit, noting which folders are complete."""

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
_LIST_SCRIPT = r"""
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
    """Files and folders by real path. Symlinks are neither listed nor followed, and other disks are not entered."""

    files: dict[str, FileInfo] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    whole: set[str] = field(default_factory=set)
    """The folders of which every entry is listed."""

    def add(self, other: Listing) -> None:
        """Merges another listing into this one."""
        self.files |= other.files
        self.folders |= other.folders
        self.whole |= other.whole

    def lacks(self, path: str) -> bool:
        """True if the listing proves that nothing is at the path: its nearest listed folder was listed in full."""
        if path in self.files or path in self.folders:
            return False
        while path not in self.folders:
            parent = posixpath.dirname(path)
            if parent == path:
                break
            path = parent
        return path in self.whole


def list_folders(workspace: Workspace, tops: Sequence[str], depth: int, skipped: Collection[str]) -> Listing:
    """Returns a listing of the `tops`, `depth` levels deep. They share one limit on the number of entries.

    A folder whose name is in `skipped` is listed, but not entered.
    """
    listing = Listing(folders=set(tops))
    if not tops:
        return listing
    if workspace.is_local:
        _list_locally(listing, tops, depth, skipped)
    else:
        _list_remotely(workspace, listing, tops, depth, skipped)
    return listing


def walk(
    tops: Sequence[str], depth: int, visit: Callable[[str, os.stat_result], None], enters: Callable[[str], bool]
) -> set[str]:
    """Calls `visit` for each local entry beneath the `tops`, breadth first, within limits on time and entries.

    Symlinks are visited and not followed. `enters` says whether to descend into a folder. Returns the folders of which
    every entry was visited.
    """
    deadline = time.monotonic() + limits.LISTING_SECONDS
    entries_left = limits.LISTED_FILES
    waiting: deque[tuple[str, int]] = deque((top, depth) for top in tops)
    whole = set()
    while waiting and entries_left > 0 and time.monotonic() < deadline:
        folder, levels = waiting.popleft()
        # One huge folder must leave room for the others.
        reserved = entries_left // 2 if waiting else 0
        try:
            device = os.lstat(folder).st_dev
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entries_left <= reserved or time.monotonic() > deadline:
                        break
                    entries_left -= 1
                    status = _lstat_if_present(entry)
                    if status is None:
                        continue
                    visit(entry.path, status)
                    is_a_folder_on_this_disk = stat.S_ISDIR(status.st_mode) and status.st_dev == device
                    if is_a_folder_on_this_disk and levels > 1 and enters(entry.path):
                        waiting.append((entry.path, levels - 1))
                else:
                    whole.add(folder)
        except OSError:
            continue
    return whole


def _list_locally(listing: Listing, tops: Sequence[str], depth: int, skipped: Collection[str]) -> None:
    """Adds the regular files and the folders beneath the `tops` on this machine to the listing."""

    def visit(path: str, status: os.stat_result) -> None:
        """Adds one entry to the listing if it is a regular file or a folder. A symlink is left out."""
        if stat.S_ISREG(status.st_mode):
            listing.files[path] = FileInfo(path, "file", status.st_size, status.st_ctime, stat.S_IMODE(status.st_mode))
        elif stat.S_ISDIR(status.st_mode):
            listing.folders.add(path)

    listing.whole |= walk(tops, depth, visit, lambda path: posixpath.basename(path) not in skipped)


def _lstat_if_present(entry: os.DirEntry[str]) -> os.stat_result | None:
    """Returns a folder entry's `lstat`, or None if it was deleted while the folder was being listed."""
    try:
        return entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return None


def _list_remotely(
    workspace: Workspace, listing: Listing, tops: Sequence[str], depth: int, skipped: Collection[str]
) -> None:
    """Adds what is beneath the `tops` on a remote machine to the listing. Adds nothing if the machine fails."""
    name_tests: list[str] = []
    for name in sorted(skipped):
        if name_tests:
            name_tests.append("-o")
        name_tests += ["-name", name]
    entries_for_each = max(1, limits.REMOTE_LISTED_FILES // len(tops))
    script = f'cd "$0" || exit{_LIST_SCRIPT}'
    programs = [["sh", "-c", script, top, str(depth), str(entries_for_each), *name_tests] for top in tops]
    try:
        answers = workspace.run_all(
            programs, cwd="/", timeout=limits.REMOTE_LISTING_SECONDS, output_limit=limits.GIT_OUTPUT_BYTES
        )
    except UndecidableError:
        return
    for top, answer in zip(tops, answers, strict=True):
        if not answer.cut:
            _parse_remote_listing(listing, top, os.fsdecode(answer.stdout), skipped)


def _parse_remote_listing(listing: Listing, top: str, output: str, skipped: Collection[str]) -> None:
    """Adds the entries that `_LIST_SCRIPT` printed for one top folder to the listing.

    The script prints one `stat` line for each entry, and the word `whole` after each level that it listed in full.
    """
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
