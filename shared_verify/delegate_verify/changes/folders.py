"""Watching the folders that git does not: a plain folder, a submodule, a repository inside another."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.git_state import GitState, read_state
from delegate_verify.errors import UndecidableError
from delegate_verify.home import home_folder
from delegate_verify.support import paths
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git
from delegate_verify.workspace.listing import Listing, list_folders

# What tools leave behind when they run, in a project that does not ignore it.
_BY_PRODUCTS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".coverage"}
    | {"node_modules", ".eslintcache", ".gradle", ".DS_Store", ".phpunit.result.cache", ".phpunit.cache"}
)
_NOT_ENTERED = _BY_PRODUCTS | {".git", ".hg", ".svn", ".jj"}
# A line of .gitmodules such as `path = vendor/lib`.
_SUBMODULE_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s])', re.MULTILINE)
DEEPEST = 64
_MOST_TOPS = 30
_MOST_IGNORE_FILES = 20
_MOST_REPOSITORIES = 10


def is_by_product(path: str, root: str) -> bool:
    """True for what tools leave beneath `root` when they run, such as caches, `node_modules` and `.git`."""
    names = path.removeprefix(root).split("/")
    return not _NOT_ENTERED.isdisjoint(names) or any(name.endswith((".pyc", ".egg-info")) for name in names)


def is_too_broad(folder: str, workspace: Workspace) -> bool:
    """True for a folder not to be listed in depth: `/`, a temp folder, the home folder or one above it.

    Many programs write beneath those, and much there is private.
    """
    return folder in ("/", *workspace.temp_folders) or paths.is_within(workspace.home, folder)


def inner_repositories(git: Git, state: GitState) -> list[str]:
    """Returns the folders of the submodules and of the untracked repositories inside a repository.

    Another worktree is somebody else's place of work, and is left out.
    """
    workspace = git.workspace
    candidates = [f"{folder}/.git" for folder in state.untracked_repositories[:_MOST_TOPS]]
    modules, *infos = workspace.stat([paths.join(git.root, ".gitmodules"), *candidates])
    found = [posixpath.dirname(info.real_path) for info in infos if info.kind == "directory"]
    if modules.kind == "file":
        text = workspace.read(modules.real_path, limits.DOCUMENT_BYTES).decode("utf-8", "replace")
        named = [paths.join(git.root, name) for name in _SUBMODULE_PATH.findall(text)]
        found += [info.real_path for info in workspace.stat(named) if info.kind == "directory"]
    return [folder for folder in found if folder != git.root and paths.is_within(folder, git.root)]


class _Round(NamedTuple):
    """Folders that are listed together, to one depth and under one limit on entries."""

    tops: list[str]
    depth: int


class Folders:
    """The folders that git does not watch, with a listing of them from before the child's first call.

    The `named` folders, which the task mentions, are listed even where the limit on entries would leave them out.
    """

    def __init__(self, workspace: Workspace, tops: Sequence[str], named: Iterable[str] = ()) -> None:
        """Lists the `tops`, a home or temp folder only one level deep, and then the `named` folders left out."""
        self._workspace, self.tops = workspace, list(dict.fromkeys(tops))
        self._broad = [top for top in self.tops if is_too_broad(top, workspace)]
        narrow = [top for top in self.tops if top not in self._broad]
        self._rounds = [_Round(self._broad, depth=1), _Round(narrow, DEEPEST)]
        self.before = self._list(self._rounds)
        gaps = self.gaps(self.before)
        self.named = [folder for folder in named if self._needs_its_own_listing(folder, gaps)]
        named_round = _Round(self.named, DEEPEST)
        self._rounds.append(named_round)
        self.before.add(self._list([named_round]))

    def top_of(self, path: str) -> str | None:
        """Returns the folder, of those that are watched by listing and not by git, that holds the path, or None."""
        return next((top for top in self.tops if paths.is_within(path, top)), None)

    def gaps(self, listing: Listing) -> set[str]:
        """Returns the folders that were not listed in full, apart from caches and the like, which never count."""
        return {folder for folder in listing.folders - listing.whole if posixpath.basename(folder) not in _NOT_ENTERED}

    def list_again(self) -> Listing:
        """Returns a listing of the same folders as they are now.

        A home or temp folder is listed only one level deep, so the folders that are new in it are listed as well.
        """
        now = self._list(self._rounds)
        if self._broad:
            new = sorted(gap for gap in self.gaps(now) if self.before.lacks(gap) and not self._is_noise(gap))
            now.add(self._list([_Round(new, DEEPEST)]))
        return now

    def as_before(self, path: str) -> FileInfo | None:
        """Returns what was at the path by the first listing, or None if that does not show it."""
        if path in self.before.folders:
            return FileInfo(path, "directory")
        if path in self.before.files:
            return self.before.files[path]
        return FileInfo(path, "missing") if self.before.lacks(path) else None

    def without_noise(self, changed: Iterable[str], since: float) -> list[str]:
        """Returns the changed paths less caches, ignored files and what a pull wrote in an inner repository."""
        remaining = [path for path in changed if not self._is_noise(path)]
        if not remaining:
            return []
        edited_in_repositories: list[str] = []
        for root in self._roots_holding(remaining)[:_MOST_REPOSITORIES]:
            inside = {path for path in remaining if paths.is_within(path, root)}
            if not inside:
                continue
            edited = self._edited_in(root, since)
            if edited is not None:
                edited_in_repositories += sorted(inside & edited)
                remaining = [path for path in remaining if path not in inside]
        return [*edited_in_repositories, *self.not_ignored(remaining)]

    def _roots_holding(self, changed: list[str]) -> list[str]:
        """Returns the folders in which to ask git about these paths: tops and inner repositories, innermost first."""
        listed = (*self.before.folders, *self.before.files)
        repositories = [path.removesuffix("/.git") for path in listed if path.endswith("/.git")]
        roots = sorted({*self.tops, *repositories}, reverse=True)
        return [root for root in roots if any(paths.is_within(path, root) for path in changed)]

    def _needs_its_own_listing(self, folder: str, gaps: set[str]) -> bool:
        """True if a folder that the task names must be listed apart, since the listing of its top left gaps in it."""
        if folder in self.tops or not self.top_of(folder):
            return False
        if is_too_broad(folder, self._workspace):
            return False
        return any(paths.is_within(gap, folder) or paths.is_within(folder, gap) for gap in gaps)

    def _list(self, rounds: Sequence[_Round]) -> Listing:
        """Returns one listing of each round's folders, to that round's depth, without entering caches."""
        listing = Listing()
        for tops, depth in rounds:
            listing.add(list_folders(self._workspace, tops[:_MOST_TOPS], depth, _NOT_ENTERED))
            listing.folders.update(tops)
        return listing

    def _is_noise(self, path: str) -> bool:
        """True for a cache, a dotfile at the top of a home or temp folder, or one of delegate-verify's own files."""
        folder, name = posixpath.split(path)
        if folder in self._broad and name.startswith("."):
            return True
        return is_by_product(path, self.top_of(path) or "") or paths.is_within(path, str(home_folder()))

    def _edited_in(self, root: str, since: float) -> set[str] | None:
        """Returns the files that are dirty or newly committed in an inner repository. None if git cannot tell."""
        # A repository that the child made or cloned is new as a whole, unless it fills an empty submodule.
        marker = f"{root}/.git"
        existed = marker in self.before.folders or marker in self.before.files
        if not existed and self._workspace.stat([marker])[0].kind != "file":
            return None
        try:
            git = Git.discover(self._workspace, root)
            if git is None or git.root != root or is_too_broad(root, self._workspace):
                return None
            log = git.output("log", "-z", "--format=", "--name-only", "--no-renames", f"--since=@{int(since)} +0000")
            committed = [paths.join(root, name) for name in log.split("\0") if name]
            return {*read_state(git).dirty, *committed}
        except UndecidableError:
            return None

    def not_ignored(self, changed: list[str]) -> list[str]:
        """Returns the paths that no listed `.gitignore` matches."""
        if not changed:
            return []
        files = sorted(path for path in self.before.files if path.endswith("/.gitignore"))
        above = [file for file in files if any(paths.is_within(path, posixpath.dirname(file)) for path in changed)]
        for file in above[:_MOST_IGNORE_FILES]:
            with contextlib.suppress(UndecidableError, ValueError, re.error):
                text = self._workspace.read(file, limits.DOCUMENT_BYTES).decode("utf-8", "replace")
                spec, folder = paths.compile_gitignore(text), posixpath.dirname(file)
                changed = [path for path in changed if not spec.match_file(paths.relative(path, folder) or "")]
        return changed
