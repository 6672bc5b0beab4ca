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
    stamps: dict[str, Stamp]
    whole: set[str]
    """The folders of which every entry has a stamp."""


class Scope:
    def __init__(self, workspace: Workspace, git: Git | None, baseline: Baseline) -> None:
        is_of_dotfiles = git is not None and git.root in (workspace.home, "/")
        self.git = None if is_of_dotfiles else git
        self.root = self.git.root if self.git else workspace.cwd
        self.head = baseline.git.head if baseline.git else None
        self.since = baseline.started_at - KERNEL_TICK
        """Whatever has a later change time may have changed since git's state was read."""
        self.is_large = self.git is not None and _index_bytes(self.git) > limits.UNDO_WALKED_INDEX_BYTES
        """A repository that is too large to walk around each script."""
        self._folders = baseline.folders
        self._dirty = baseline.git.dirty if self.git and baseline.git else {}
        self._is_broad = not self.git and is_too_broad(self.root, workspace)
        self._home = os.path.realpath(home_folder())
        self._ignored: set[str] = set()
        self._knows_files_older_than, self._questions = 0.0, 0
        repositories = baseline.git.untracked_repositories if self.git and baseline.git else ()
        self._closed = {*repositories} - {*self._folders.tops}
        if self._is_broad:
            self._closed = self._folders.gaps(self._folders.before)

    def holds(self, path: str) -> bool:
        inside = paths.relative(path, self.root)
        if inside in (None, ".") or paths.is_within(path, self._home):
            return False
        return "/.git/" not in f"/{inside}/".lower()

    def is_noise(self, path: str) -> bool:
        return self.is_housekeeping(path) or is_by_product(path, self.root)

    def is_a_cache(self, folder: str) -> bool:
        return folder != self.root and is_by_product(posixpath.basename(folder), "")

    def why_closed(self, folder: str) -> State | None:
        """Returns the reason, for a folder whose content is not watched."""
        if folder in self._ignored or self.is_a_cache(folder):
            return IGNORED
        return UNWATCHED if folder in self._closed or self.is_housekeeping(folder) else None

    def is_housekeeping(self, path: str) -> bool:
        """True for what is hidden at the top of a home folder. Much of that is private."""
        return self._is_broad and path.startswith(posixpath.join(self.root, "."))

    def dirty_at_first(self) -> list[str]:
        return self._worth_a_look(self._dirty)

    def dirty_since(self, state: GitState | None = None) -> list[str]:
        """Returns the paths that have become dirty, by this state of git's or else by a new one."""
        if self.git is None:
            return []
        dirty = (state or read_state(self.git)).dirty
        return self._worth_a_look({path: kind for path, kind in dirty.items() if path not in self._dirty})

    def with_folders(self, wanted: Iterable[str]) -> list[str]:
        """Returns the paths, and the folders between them and the root."""
        found: dict[str, None] = {}
        for path in wanted:
            while path not in found and len(path) > len(self.root):
                found[path] = None
                path = posixpath.dirname(path)
        return list(found)

    def survey(self) -> Survey:
        """Returns the whole workspace, as far as it is watched."""
        self.learn_what_is_ignored()
        named = [folder for folder in self._folders.named if self.holds(folder)]
        return self.survey_of([self.root, *named])

    def survey_of(self, folders: Sequence[str], *, are_named: bool = False) -> Survey:
        stamps: dict[str, Stamp] = {}

        def visit(path: str, status: os.stat_result) -> None:
            if path[-5:].lower() != "/.git":
                stamps[path] = Stamp.of(status)

        def enters(path: str) -> bool:
            if path in self._ignored or not self.holds(path) or self.is_a_cache(path):
                return False
            return are_named or not (path in self._closed or self.is_noise(path))

        whole = walk([folder for folder in folders if os.path.realpath(folder) == folder], DEEPEST, visit, enters)
        stamps.pop(self._home, None)
        return Survey(stamps, whole)

    def learn_about(self, stamps: Mapping[str, Stamp]) -> None:
        """Finds out which of these files are ignored. After a few questions, git is asked about all at once."""
        files = [path for path, stamp in stamps.items() if stamp.kind == "file"]
        if unknown := [path for path in files if stamps[path].changed_at >= self._knows_files_older_than]:
            self._questions += 1
            self.learn_what_is_ignored(None if self._questions == _MOST_SINGLE_QUESTIONS else unknown)

    def learn_what_is_ignored(self, wanted: Collection[str] | None = None) -> None:
        """Asks git about these paths, or about all. What was ignored once stays so."""
        unknown = [path for path in wanted or () if path not in self._dirty]
        if self.git is None or (wanted is not None and not unknown):
            return
        specs = [f":(literal){path}" for path in unknown] if len(unknown) <= _MOST_PATHSPECS else []
        # The patterns alone settle most cases, with no need to load the index.
        if specs and self.git.run("check-ignore", "--no-index", "--", *unknown) is None:
            return
        # With a path inside an ignored folder, `--directory` makes git fail.
        options = ("--others", "--ignored", "--exclude-standard", *([] if specs else ["--directory"]))
        listing = self.git.run("ls-files", "-z", *options, "--", *specs)
        if listing is None:
            raise UndecidableError("git could not say which files are ignored")
        if not specs:
            self._knows_files_older_than = self.since
        found = {paths.join(self.root, name) for name in listing.split("\0") if name}
        # git also lists a folder that merely holds nothing but ignored files, and then lists those.
        self._ignored |= found - {*self.with_folders(map(posixpath.dirname, found))}

    def ignored_among(self, wanted: Collection[str]) -> set[str]:
        by_git = {path for path in wanted if self._is_beneath(path, self._ignored)}
        unknown_to_git = [path for path in wanted if not self.git or self._folders.top_of(path)]
        return by_git | {*unknown_to_git} - {*self._folders.not_ignored(unknown_to_git)}

    def is_as_in_git(self, path: str, stamp: Stamp) -> bool:
        """True for a file that was clean at the baseline, and has not changed since."""
        return stamp.kind == "file" and stamp.changed_at < self.since and self._was_clean(path)

    def state_if_unseen(self, path: str) -> State:
        """Returns how a path was, if it changed before it was first looked at."""
        if self._was_clean(path):
            return UNSEEN_IN_GIT
        return MISSING if self._folders.top_of(path) and self._folders.before.lacks(path) else UNWATCHED

    def unwatched(self) -> list[str]:
        ignored = {path for path in self._ignored if not self.is_a_cache(path) and os.path.isdir(path)}
        return sorted(self._closed | self._folders.gaps(self._folders.before) | ignored)

    def lost_repositories(self) -> list[str]:
        """Returns the `.git` folders inside the workspace that are no longer where they were."""
        return [path for path in self._folders.before.folders if path.endswith("/.git") and not os.path.lexists(path)]

    def _was_clean(self, path: str) -> bool:
        if self.git is None or path in self._dirty or self._folders.top_of(path):
            return False
        return not self._is_beneath(path, self._closed)

    def _is_beneath(self, path: str, folders: set[str]) -> bool:
        return bool(folders) and not folders.isdisjoint(self.with_folders([path]))

    def _worth_a_look(self, dirty: dict[str, str]) -> list[str]:
        wanted = [path for path, kind in dirty.items() if kind != "untracked" or not self.is_noise(path)]
        return [path for path in wanted if self.holds(path)][: limits.LISTED_FILES]


def _index_bytes(git: Git) -> int:
    try:
        return os.stat(f"{git.common_dir}/index").st_size
    except OSError:
        return 0
