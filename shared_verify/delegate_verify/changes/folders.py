"""Watching the folders that git does not: a plain folder, a submodule, a repository inside another."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Iterable, Sequence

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
_SUBMODULE_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s])', re.MULTILINE)
DEEPEST = 64
_MOST_TOPS = 30
_MOST_IGNORE_FILES = 20
_MOST_REPOSITORIES = 10


def is_by_product(path: str, root: str) -> bool:
    names = path.removeprefix(root).split("/")
    return not _NOT_ENTERED.isdisjoint(names) or any(name.endswith((".pyc", ".egg-info")) for name in names)


def is_too_broad(folder: str, workspace: Workspace) -> bool:
    """A home or temp folder, or one above it. Many programs write beneath those, and much there is private."""
    return folder == "/" or folder in workspace.temp_folders or paths.is_within(workspace.home, folder)


def inner_repositories(git: Git, state: GitState) -> list[str]:
    """Submodules, and untracked repositories. Another worktree is someone else's place of work, and is left out."""
    workspace = git.workspace
    candidates = [f"{folder}/.git" for folder in state.untracked_repositories[:_MOST_TOPS]]
    modules, *infos = workspace.stat([paths.join(git.root, ".gitmodules"), *candidates])
    found = [posixpath.dirname(info.real_path) for info in infos if info.kind == "directory"]
    if modules.kind == "file":
        text = workspace.read(modules.real_path, limits.DOCUMENT_BYTES).decode("utf-8", "replace")
        named = [paths.join(git.root, name) for name in _SUBMODULE_PATH.findall(text)]
        found += [info.real_path for info in workspace.stat(named) if info.kind == "directory"]
    return [folder for folder in found if folder != git.root and paths.is_within(folder, git.root)]


class Folders:
    """A listing from before the child's first call. `named` folders are listed even where the bound leaves them out."""

    def __init__(self, workspace: Workspace, tops: Sequence[str], named: Iterable[str] = ()) -> None:
        self._workspace, self.tops = workspace, list(dict.fromkeys(tops))
        self._broad = [top for top in self.tops if is_too_broad(top, workspace)]
        self._rounds = [(self._broad, 1), ([top for top in self.tops if top not in self._broad], DEEPEST)]
        self.before = self._list(self._rounds)
        gaps = self.gaps(self.before)
        self.named = [
            folder
            for folder in named
            if folder not in self.tops
            and self.top_of(folder)
            and not is_too_broad(folder, workspace)
            and any(paths.is_within(gap, folder) or paths.is_within(folder, gap) for gap in gaps)
        ]
        self._rounds.append((self.named, DEEPEST))
        self.before.add(self._list(self._rounds[-1:]))

    def top_of(self, path: str) -> str | None:
        return next((top for top in self.tops if paths.is_within(path, top)), None)

    def gaps(self, listing: Listing) -> set[str]:
        """The folders that were not listed in full, apart from those that never count."""
        return {folder for folder in listing.folders - listing.whole if posixpath.basename(folder) not in _NOT_ENTERED}

    def list_again(self) -> Listing:
        now = self._list(self._rounds)
        if self._broad:
            new = sorted(one for one in self.gaps(now) if self.before.lacks(one) and not self._is_noise(one))
            now.add(self._list([(new, DEEPEST)]))
        return now

    def as_before(self, path: str) -> FileInfo | None:
        """None where the listing does not show how the path was."""
        if path in self.before.folders:
            return FileInfo(path, "directory")
        return self.before.files.get(path) or (FileInfo(path, "missing") if self.before.lacks(path) else None)

    def that_count(self, changed: Iterable[str], since: float) -> list[str]:
        """Leaves out caches, what is ignored, and what a pull or a checkout wrote in an inner repository."""
        kept = [path for path in changed if not self._is_noise(path)]
        known = (*self.before.folders, *self.before.files) if kept else ()
        roots = {*self.tops, *(path.removesuffix("/.git") for path in known if path.endswith("/.git"))}
        inner = [root for root in sorted(roots, reverse=True) if any(paths.is_within(path, root) for path in kept)]
        by_git: list[str] = []
        for root in inner[:_MOST_REPOSITORIES]:
            inside = {path for path in kept if paths.is_within(path, root)}
            if inside and (edited := self._edited_in(root, since)) is not None:
                by_git += sorted(inside & edited)
                kept = [path for path in kept if path not in inside]
        return [*by_git, *self.not_ignored(kept)]

    def _list(self, rounds: Sequence[tuple[list[str], int]]) -> Listing:
        listing = Listing()
        for tops, depth in rounds:
            listing.add(list_folders(self._workspace, tops[:_MOST_TOPS], depth, _NOT_ENTERED))
            listing.folders.update(tops)
        return listing

    def _is_noise(self, path: str) -> bool:
        top = self.top_of(path) or ""
        is_housekeeping = posixpath.dirname(path) in self._broad and posixpath.basename(path).startswith(".")
        return is_housekeeping or is_by_product(path, top) or paths.is_within(path, str(home_folder()))

    def _edited_in(self, root: str, since: float) -> set[str] | None:
        """What is dirty or newly committed in a repository. None if git cannot read one there."""
        # A repository that the child made or cloned is new as a whole, unless it fills an empty submodule.
        marker = f"{root}/.git"
        existed = marker in self.before.folders or marker in self.before.files
        if not existed and self._workspace.stat([marker])[0].kind != "file":
            return None
        with contextlib.suppress(UndecidableError):
            git = Git.discover(self._workspace, root)
            if git and git.root == root and not is_too_broad(root, self._workspace):
                log = git.run("log", "-z", "--format=", "--name-only", "--no-renames", f"--since=@{int(since)} +0000")
                return {*read_state(git).dirty, *(paths.join(root, name) for name in (log or "").split("\0") if name)}
        return None

    def not_ignored(self, changed: list[str]) -> list[str]:
        """Returns the paths that no listed `.gitignore` matches."""
        files = sorted(path for path in self.before.files if path.endswith("/.gitignore")) if changed else []
        above = [one for one in files if any(paths.is_within(path, posixpath.dirname(one)) for path in changed)]
        for file in above[:_MOST_IGNORE_FILES]:
            with contextlib.suppress(UndecidableError, ValueError, re.error):
                text = self._workspace.read(file, limits.DOCUMENT_BYTES).decode("utf-8", "replace")
                spec, folder = paths.compile_gitignore(text), posixpath.dirname(file)
                changed = [path for path in changed if not spec.match_file(paths.relative(path, folder) or "")]
        return changed
