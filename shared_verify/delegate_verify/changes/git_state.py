"""A repository's refs and dirty files at one moment, read from git's porcelain output."""

from __future__ import annotations

from dataclasses import dataclass, field

from delegate_verify.changes.filters import Condition, examine_filtered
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
    untracked_repositories: tuple[str, ...] = ()
    filtered: dict[str, Condition] = field(default_factory=dict)
    """The files behind a clean filter that git took for modified. Those that are surely clean are not dirty."""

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
    filters = git.filters()
    status, refs = git.run_all([("status", *options), _REFS], filters)
    if status is None or refs is None:
        raise UndecidableError(f"git could not read the repository at {git.root}")
    headers: dict[str, str] = {}
    dirty: dict[str, str] = {}
    is_unstaged_only: dict[str, bool] = {}
    repositories = []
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
            if entry.endswith("/"):
                repositories.append(path)
            elif fields[0] == "1" and fields[1][1] == "M" and fields[4] == fields[5]:
                is_unstaged_only[path] = fields[1][0] == "."
    filtered = examine_filtered(git, filters, list(is_unstaged_only))
    for path, condition in filtered.items():
        if condition == "clean" and is_unstaged_only[path]:
            del dirty[path]
    branches, remote_branches, elsewhere = _read_refs(refs, git.root)
    head, branch = headers.get("branch.oid"), headers.get("branch.head")
    return GitState(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        dirty=dirty,
        branches=branches,
        remote_branches=remote_branches,
        checked_out_elsewhere=frozenset(elsewhere),
        untracked_repositories=tuple(repositories),
        filtered=filtered,
    )


def _read_refs(refs: str, root: str) -> tuple[dict[str, str], dict[str, str], set[str]]:
    """The tips of local and of remote branches, and the branches that other worktrees have checked out."""
    branches, remote_branches, elsewhere = {}, {}, set()
    for line in filter(None, refs.split("\n")):
        tip, name, worktree = [*line.split(" ", 2), "", ""][:3]
        if name.startswith("refs/heads/"):
            branches[name.removeprefix("refs/heads/")] = tip
            if worktree not in ("", root):
                elsewhere.add(name.removeprefix("refs/heads/"))
        elif not name.endswith("/HEAD"):
            remote_branches[name.removeprefix("refs/remotes/")] = tip
    return branches, remote_branches, elsewhere


def _kind(fields: list[str]) -> str | None:
    if fields[0] == "?":
        return "untracked"
    if fields[1] == "AD":
        return None
    return "added" if "A" in fields[1] else "deleted" if "D" in fields[1] and fields[0] == "1" else "modified"
