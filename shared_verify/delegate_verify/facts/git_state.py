"""A repository's refs and dirty files at one moment, read from git's porcelain output."""

from __future__ import annotations

from dataclasses import dataclass, field

from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.git import Git

_REFS = ("for-each-ref", "--format=%(objectname) %(refname) %(worktreepath)", "refs/heads", "refs/remotes")
_FIELDS_BEFORE_THE_PATH = {"1": 8, "u": 10, "?": 1}


@dataclass(frozen=True)
class GitState:
    head: str | None = None
    """None before the first commit."""
    branch: str | None = None
    """None on a detached HEAD."""
    dirty: dict[str, str] = field(default_factory=dict)
    """By absolute path: `added`, `modified`, `deleted` or `untracked`."""
    branches: dict[str, str] = field(default_factory=dict)
    remote_branches: dict[str, str] = field(default_factory=dict)
    """By names such as `origin/main`."""
    checked_out_elsewhere: frozenset[str] = frozenset()

    @property
    def remote_tips(self) -> set[str]:
        return set(self.remote_branches.values())


def read_state(git: Git) -> GitState:
    # Listing everything untracked in a repository of dotfiles would walk the whole home folder.
    untracked = "no" if git.root in (git.workspace.home, "/") else "all"
    options = (
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
        "--no-renames",
        f"--untracked-files={untracked}",
    )
    status, refs = git.run_all([("status", *options), _REFS])
    if status is None or refs is None:
        raise UndecidableError(f"git could not read the repository at {git.root}")
    headers: dict[str, str] = {}
    dirty: dict[str, str] = {}
    for entry in status.split("\0"):
        if entry.startswith("# "):
            name, _, value = entry[2:].partition(" ")
            headers[name] = value
        elif before := _FIELDS_BEFORE_THE_PATH.get(entry[:1]):
            fields = entry.split(" ", before)
            path = f"{git.root.rstrip('/')}/{fields[-1].rstrip('/')}"
            # A file taken out of the index but left on disk is listed twice.
            if kind := "modified" if path in dirty else _kind(fields):
                dirty[path] = kind
    branches, remote_branches, elsewhere = {}, {}, set()
    for line in filter(None, refs.split("\n")):
        tip, name, worktree = [*line.split(" ", 2), "", ""][:3]
        if name.startswith("refs/heads/"):
            branches[name.removeprefix("refs/heads/")] = tip
            if worktree not in ("", git.root):
                elsewhere.add(name.removeprefix("refs/heads/"))
        elif not name.endswith("/HEAD"):
            remote_branches[name.removeprefix("refs/remotes/")] = tip
    head, branch = headers.get("branch.oid"), headers.get("branch.head")
    return GitState(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        dirty=dirty,
        branches=branches,
        remote_branches=remote_branches,
        checked_out_elsewhere=frozenset(elsewhere),
    )


def _kind(fields: list[str]) -> str | None:
    if fields[0] == "?":
        return "untracked"
    if fields[1] == "AD":
        return None
    return "added" if "A" in fields[1] else "deleted" if "D" in fields[1] and fields[0] == "1" else "modified"
