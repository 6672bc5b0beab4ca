"""A repository's refs and dirty files at one moment, read from git's porcelain output."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from delegate_verify.changes.filters import Condition, examine_filtered
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.git import Git

_REFS = ("for-each-ref", "--format=%(objectname) %(refname) %(worktreepath)", "refs/heads", "refs/remotes")
_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
_FIELDS_BEFORE_THE_PATH = {"1": 8, "u": 10, "?": 1}
"""By the first letter of a status entry: an ordinary change, a conflict or an untracked path."""


@dataclass(frozen=True)
class GitState:
    """A repository's HEAD, branches and dirty files at one moment."""

    head: str | None = None
    """None before the first commit."""
    branch: str | None = None
    """None on a detached HEAD."""
    dirty: dict[str, str] = field(default_factory=dict)
    """By absolute path: `added`, `modified`, `deleted` or `untracked`."""
    branches: dict[str, str] = field(default_factory=dict)
    remote_branches: dict[str, str] = field(default_factory=dict)
    """The tip of each, by a name such as `origin/main`."""
    checked_out_elsewhere: frozenset[str] = frozenset()
    untracked_repositories: tuple[str, ...] = ()
    filtered: dict[str, Condition] = field(default_factory=dict)
    """The files behind a clean filter that git took for modified. Those that are surely clean are not dirty."""

    @property
    def remote_tips(self) -> set[str]:
        """The hashes of the commits that the remote-tracking branches point at."""
        return set(self.remote_branches.values())


class _Refs(NamedTuple):
    branches: dict[str, str]
    remote_branches: dict[str, str]
    checked_out_elsewhere: set[str]


class _Status:
    """The parsed output of `git status --porcelain=v2 -z`."""

    def __init__(self, output: str, root: str) -> None:
        self.headers: dict[str, str] = {}
        self.dirty: dict[str, str] = {}
        self.untracked_repositories: list[str] = []
        self.modified_on_disk: list[str] = []
        """The files whose content, and not mode, git takes to differ from the index."""
        self.staged: set[str] = set()
        for entry in output.split("\0"):
            if entry.startswith("# "):
                name, _, value = entry[2:].partition(" ")
                self.headers[name] = value
            elif entry[:1] in _FIELDS_BEFORE_THE_PATH:
                self._add(entry, root)

    def _add(self, entry: str, root: str) -> None:
        """Records one changed or untracked path, from an entry such as `? notes.txt` or `1 .M N... <modes> app.py`."""
        form, *fields, name = entry.split(" ", _FIELDS_BEFORE_THE_PATH[entry[0]])
        path = f"{root.rstrip('/')}/{name.rstrip('/')}"
        if path in self.dirty:
            # A file taken out of the index but left on disk is listed twice.
            self.dirty[path] = "modified"
        elif form == "?":
            self.dirty[path] = "untracked"
        elif kind := _kind_of_tracked(fields[0], is_conflict=form == "u"):
            self.dirty[path] = kind
        if name.endswith("/"):
            self.untracked_repositories.append(path)
        elif form == "1":
            # Of the two letters, the first is for the index and the second for the file on disk.
            letters, _submodule, _head_mode, index_mode, disk_mode, *_ = fields
            if not letters.startswith("."):
                self.staged.add(path)
            if letters.endswith("M") and index_mode == disk_mode:
                self.modified_on_disk.append(path)


def read_state(git: Git) -> GitState:
    """Returns the repository's refs and dirty files as they are now. Raises `UndecidableError` if git fails."""
    untracked = "no" if git.is_of_dotfiles else "all"
    filters = git.filters()
    status_output, refs_output = git.run_all([(*_STATUS, f"--untracked-files={untracked}"), _REFS], filters)
    if status_output is None or refs_output is None:
        raise UndecidableError(f"git could not read the repository at {git.root}")
    status, refs = _Status(status_output, git.root), _parse_refs(refs_output, git.root)
    filtered = examine_filtered(git, filters, status.modified_on_disk)
    for path, condition in filtered.items():
        if condition == "clean" and path not in status.staged:
            del status.dirty[path]
    head, branch = status.headers.get("branch.oid"), status.headers.get("branch.head")
    return GitState(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        dirty=status.dirty,
        branches=refs.branches,
        remote_branches=refs.remote_branches,
        checked_out_elsewhere=frozenset(refs.checked_out_elsewhere),
        untracked_repositories=tuple(status.untracked_repositories),
        filtered=filtered,
    )


def is_marked_unwatched(tag: str) -> bool:
    """True if a tag from `git ls-files -v` means skip-worktree or assume-unchanged. git misses edits to such a file."""
    return tag == "S" or tag.islower()


def _parse_refs(output: str, root: str) -> _Refs:
    """Returns the tips of local and of remote branches, and the branches that other worktrees have checked out."""
    refs = _Refs({}, {}, set())
    for line in filter(None, output.split("\n")):
        tip, _, rest = line.partition(" ")
        ref, _, worktree = rest.partition(" ")
        if ref.startswith("refs/heads/"):
            branch = ref.removeprefix("refs/heads/")
            refs.branches[branch] = tip
            if worktree not in ("", root):
                refs.checked_out_elsewhere.add(branch)
        elif not ref.endswith("/HEAD"):
            refs.remote_branches[ref.removeprefix("refs/remotes/")] = tip
    return refs


def _kind_of_tracked(letters: str, *, is_conflict: bool) -> str | None:
    """Returns `added`, `deleted` or `modified` for git's two status letters. None if it was staged and then removed."""
    if letters == "AD":
        return None
    if "A" in letters:
        return "added"
    if "D" in letters and not is_conflict:
        return "deleted"
    return "modified"
