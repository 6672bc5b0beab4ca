"""Which paths undo looks after, and which of them git can restore."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.call_log import KERNEL_TICK
from delegate_verify.changes.folders import DEEPEST, is_by_product, is_too_broad
from delegate_verify.changes.git_state import GitState, read_state
from delegate_verify.changes.undo.states import MISSING, UNSEEN_IN_GIT, Stamp, State, unsaved
from delegate_verify.errors import UndecidableError
from delegate_verify.home import home_folder
from delegate_verify.support import paths
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.git import Git
from delegate_verify.workspace.listing import walk

IGNORED = unsaved("ignored files are never copied")
UNWATCHED = unsaved("it was not copied before it changed")

_MOST_PATHSPECS = 200
_MOST_SINGLE_QUESTIONS = 10


class Survey(NamedTuple):
    """The result of one scan: a stamp for each path that was looked at."""

    stamps: dict[str, Stamp]
    whole: set[str]
    """The folders of which every entry has a stamp."""


class Scope:
    """The part of a local workspace that undo covers, and what git knows about it."""

    def __init__(self, workspace: Workspace, git: Git | None, baseline: Baseline) -> None:
        """Works out from the baseline the root that undo covers, what was dirty, and which folders scans skip."""
        self.git = None if git is None or git.is_of_dotfiles else git
        self.root = self.git.root if self.git else workspace.cwd
        self.head = baseline.git.head if baseline.git else None
        self.since = baseline.started_at - KERNEL_TICK
        """Whatever has a later change time may have changed since git's state was read."""
        self.is_large = self.git is not None and _index_bytes(self.git) > limits.UNDO_WALKED_INDEX_BYTES
        """True for a repository that is too large to scan before and after each script."""
        self._folders = baseline.folders
        self._is_broad = not self.git and is_too_broad(self.root, workspace)
        self._our_home = os.path.realpath(home_folder())
        self._dirty: dict[str, str] = {}
        self._not_entered: set[str] = set()
        """The folders that a scan of the whole workspace skips."""
        if self.git and baseline.git:
            self._dirty = baseline.git.dirty
            self._not_entered = set(baseline.git.untracked_repositories) - set(self._folders.tops)
        if self._is_broad:
            self._not_entered = self._folders.gaps(self._folders.before)
        self._ignored: set[str] = set()
        self._ignored_known_until = 0.0
        """Any ignored file with an earlier change time is already in `_ignored`."""
        self._questions = 0

    def covers(self, path: str) -> bool:
        """True if the path is beneath the root, and neither in a `.git` folder nor in delegate-verify's own home."""
        inside = paths.relative(path, self.root)
        if inside in (None, ".") or paths.is_within(path, self._our_home):
            return False
        return "/.git/" not in f"/{inside}/".lower()

    def is_noise(self, path: str) -> bool:
        """True for a path that undo need not watch: a cache, installed dependencies, or a dotfile in a home folder."""
        return self.is_housekeeping(path) or is_by_product(path, self.root)

    def is_a_cache(self, folder: str) -> bool:
        """True if the folder's own name is that of a cache, such as `__pycache__` or `node_modules`."""
        return folder != self.root and is_by_product(posixpath.basename(folder), root="")

    def state_if_unwatched(self, folder: str) -> State | None:
        """Returns an `unsaved` state with the reason if the folder's content is not watched, and otherwise None."""
        if folder in self._ignored or self.is_a_cache(folder):
            return IGNORED
        if folder in self._not_entered or self.is_housekeeping(folder):
            return UNWATCHED
        return None

    def is_housekeeping(self, path: str) -> bool:
        """True for a dotfile or dot folder at the top of a home or temp folder. Much of that is private."""
        return self._is_broad and path.startswith(posixpath.join(self.root, "."))

    def dirty_at_first(self) -> list[str]:
        """Returns the files that were dirty at the baseline, which git could not restore."""
        return self._worth_scanning(self._dirty)

    def dirty_since(self, state: GitState | None = None) -> list[str]:
        """Returns the paths that have become dirty since the baseline, by `state` or else by a new `git status`."""
        if self.git is None:
            return []
        if state is None:
            state = read_state(self.git)
        return self._worth_scanning({path: kind for path, kind in state.dirty.items() if path not in self._dirty})

    def with_folders(self, wanted: Iterable[str]) -> list[str]:
        """Returns the paths, and the folders between them and the root."""
        found: dict[str, None] = {}
        for path in wanted:
            while path not in found and len(path) > len(self.root):
                found[path] = None
                path = posixpath.dirname(path)
        return list(found)

    def survey(self) -> Survey:
        """Scans the whole workspace, apart from the folders that are ignored or not watched."""
        self._learn_all_that_is_ignored()
        named = [folder for folder in self._folders.named if self.covers(folder)]
        return self.survey_of([self.root, *named])

    def survey_of(self, folders: Sequence[str], *, are_named: bool = False) -> Survey:
        """Returns the stamps of everything beneath the folders, without entering ignored folders or caches.

        If a call names the folders (`are_named`), subfolders that are normally not watched are entered too.
        """
        stamps: dict[str, Stamp] = {}

        def visit(path: str, status: os.stat_result) -> None:
            """Keeps the stamp of each entry that the walk finds, except a `.git`, which undo never touches."""
            if not path.lower().endswith("/.git"):
                stamps[path] = Stamp.of(status)

        def enters(path: str) -> bool:
            """True if the scan should descend into this folder."""
            if path in self._ignored or not self.covers(path) or self.is_a_cache(path):
                return False
            if are_named:
                return True
            return path not in self._not_entered and not self.is_noise(path)

        whole = walk([folder for folder in folders if os.path.realpath(folder) == folder], DEEPEST, visit, enters)
        stamps.pop(self._our_home, None)
        return Survey(stamps, whole)

    def learn_whether_ignored(self, stamps: Mapping[str, Stamp]) -> None:
        """Remembers which of these files git ignores, so that they are not copied. The tenth query fetches them all."""
        files = [path for path, stamp in stamps.items() if stamp.kind == "file"]
        unknown = [path for path in files if stamps[path].changed_at >= self._ignored_known_until]
        if not unknown:
            return
        self._questions += 1
        if self._questions == _MOST_SINGLE_QUESTIONS:
            self._learn_all_that_is_ignored()
        else:
            self.learn_what_is_ignored(unknown)

    def learn_what_is_ignored(self, wanted: Collection[str]) -> None:
        """Asks git which of these paths it ignores, and remembers them. What was ignored once stays so."""
        unknown = [path for path in wanted if path not in self._dirty]
        if self.git is None or not unknown:
            return
        if len(unknown) > _MOST_PATHSPECS:
            self._learn_all_that_is_ignored()
        # The patterns alone settle most cases, with no need to load the index.
        elif self.git.run("check-ignore", "--no-index", "--", *unknown) is not None:
            # With a path inside an ignored folder, `--directory` would make git fail.
            self._remember_ignored(self.git, "--", *(f":(literal){path}" for path in unknown))

    def _learn_all_that_is_ignored(self) -> None:
        """Asks git for every ignored file and folder, and remembers them."""
        if self.git:
            self._remember_ignored(self.git, "--directory", "--")
            self._ignored_known_until = self.since

    def _remember_ignored(self, git: Git, *arguments: str) -> None:
        """Remembers the paths that `git ls-files --ignored` lists with these arguments."""
        listing = git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", *arguments)
        if listing is None:
            raise UndecidableError("git could not say which files are ignored")
        found = {paths.join(self.root, name) for name in listing.split("\0") if name}
        # git also lists a folder that merely holds nothing but ignored files, and then lists those.
        self._ignored |= found - set(self.with_folders(map(posixpath.dirname, found)))

    def ignored_among(self, wanted: Collection[str]) -> set[str]:
        """Returns the paths that are ignored: by what git said, or by `.gitignore` files where git does not look."""
        by_git = {path for path in wanted if self._is_beneath(path, self._ignored)}
        unknown_to_git = [path for path in wanted if not self.git or self._folders.top_of(path)]
        by_ignore_files = set(unknown_to_git) - set(self._folders.not_ignored(unknown_to_git))
        return by_git | by_ignore_files

    def is_as_in_git(self, path: str, stamp: Stamp) -> bool:
        """True for a file that needs no copy, since it was clean at the baseline and has not changed since."""
        return stamp.kind == "file" and stamp.changed_at < self.since and self._was_clean(path)

    def state_if_unseen(self, path: str) -> State:
        """Returns the earlier state of a path that changed before its first scan, as far as the baseline shows it."""
        if self._was_clean(path):
            return UNSEEN_IN_GIT
        if self._folders.top_of(path) and self._folders.before.lacks(path):
            return MISSING
        return UNWATCHED

    def unwatched(self) -> list[str]:
        """Returns the folders, less caches, in which undo would miss a script's changes, so the user can be warned."""
        ignored = {path for path in self._ignored if not self.is_a_cache(path) and os.path.isdir(path)}
        return sorted(self._not_entered | self._folders.gaps(self._folders.before) | ignored)

    def lost_repositories(self) -> list[str]:
        """Returns the inner `.git` folders that have been moved or deleted, to report that undo cannot restore them."""
        return [path for path in self._folders.before.folders if path.endswith("/.git") and not os.path.lexists(path)]

    def _was_clean(self, path: str) -> bool:
        """True if the baseline's commit shows how the path was: git covers it, and `git status` did not list it."""
        if self.git is None or path in self._dirty:
            return False
        return not self._folders.top_of(path) and not self._is_beneath(path, self._not_entered)

    def _is_beneath(self, path: str, folders: set[str]) -> bool:
        """True if the path, or a folder between it and the root, is among `folders`."""
        return bool(folders) and not folders.isdisjoint(self.with_folders([path]))

    def _worth_scanning(self, dirty: dict[str, str]) -> list[str]:
        """Returns the dirty paths that undo covers, less untracked caches, up to a limit."""
        wanted = [path for path, kind in dirty.items() if kind != "untracked" or not self.is_noise(path)]
        return [path for path in wanted if self.covers(path)][: limits.LISTED_FILES]


def _index_bytes(git: Git) -> int:
    """Returns the size of git's index file, as a cheap measure of the repository's size. 0 if there is none."""
    try:
        return os.stat(f"{git.common_dir}/index").st_size
    except OSError:
        return 0
