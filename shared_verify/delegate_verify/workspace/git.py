"""Every git call. None runs what the repository configures, takes a lock or uses the network."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.base import Workspace

BRANCHES = ("for-each-ref", "--format=%(HEAD)%(refname) %(symref)", "refs/heads", "refs/remotes/origin/HEAD")

_CONFIG = (
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "color.ui=false",
    "log.showSignature=false",
    "submodule.recurse=false",
    "status.submoduleSummary=false",
)
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_NO_DIFF_PROGRAMS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
_SAFETY_OPTIONS = {
    **dict.fromkeys(("diff", "diff-files", "diff-index", "diff-tree", "log", "show"), _NO_DIFF_PROGRAMS),
    "status": ("--ignore-submodules=all",),
    "blame": ("--no-textconv",),
}
_READS_THE_WORK_TREE = frozenset({"status", "diff", "diff-files", "diff-index", "blame", "hash-object"})
_LIST_FILTERS = ("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
_USUAL_DEFAULTS = ("main", "master", "trunk")
_REVISION = re.compile(r"[^-\s\0][^\s\0]*")


def current_and_default(answer: str | None) -> tuple[str | None, str | None]:
    """Two branches, from the answer to `BRANCHES`. Neither exists before the first commit."""
    current, default, local = None, None, set()
    for line in filter(None, (answer or "").split("\n")):
        ref, _, target = line[1:].partition(" ")
        if ref.startswith("refs/heads/"):
            local.add(name := ref.removeprefix("refs/heads/"))
            current = name if line[0] == "*" else current
        else:
            default = target.removeprefix("refs/remotes/origin/")
    usual = (name for name in (current, *_USUAL_DEFAULTS) if name in _USUAL_DEFAULTS and name in local)
    return current, default or next(usual, None)


def _filters(workspace: Workspace, cwd: str) -> list[str]:
    keys = (_git(workspace, cwd, [_LIST_FILTERS])[0] or "").split("\0")
    return list({key.rpartition(".")[0].removeprefix("filter.") for key in keys if key})


def _git(
    workspace: Workspace, cwd: str, calls: Sequence[Sequence[str]], filters: Sequence[str] | None = None
) -> list[str | None]:
    config = list(_CONFIG)
    if any(call[0] in _READS_THE_WORK_TREE or "--filters" in call for call in calls):
        # Even `git status` runs clean filters. They are listed each time, since a child can add one.
        for name in (f"filter.{one}" for one in (_filters(workspace, cwd) if filters is None else filters)):
            if "=" in name:
                raise UndecidableError(f"git's {name!r} cannot be switched off, so git was not run")
            config += [f"{name}.clean=", f"{name}.smudge=", f"{name}.process=", f"{name}.required=false"]
    if any(call[0] == "diff" for call in calls):
        config.append("diff.autoRefreshIndex=false")
    options = ["--no-optional-locks", "--no-pager", *(word for setting in config for word in ("-c", setting))]
    safe = [[*options, call[0], *_SAFETY_OPTIONS.get(call[0], ()), *call[1:]] for call in calls]
    results = workspace.run_git(safe, cwd=cwd, env=_ENVIRONMENT)
    for call, result in zip(calls, results, strict=True):
        if result.exit_code is None:
            raise UndecidableError(f"git {call[0]} took over {limits.GIT_SECONDS:g} s")
        if result.cut:
            raise UndecidableError(f"git {call[0]} printed more than can be read")
    return [os.fsdecode(result.stdout) if result.exit_code == 0 else None for result in results]


class Git(NamedTuple):
    workspace: Workspace
    root: str
    common_dir: str
    """The same for all of a repository's worktrees."""

    @classmethod
    def discover(cls, workspace: Workspace, folder: str) -> Git | None:
        return cls.discover_and_run(workspace, folder, ())[0]

    @classmethod
    def discover_and_run(
        cls, workspace: Workspace, folder: str, calls: Sequence[Sequence[str]]
    ) -> tuple[Git | None, list[str | None]]:
        """In one round trip. The calls run in `folder`, which need not be the root."""
        place, *answers = _git(workspace, folder, [("rev-parse", "--show-toplevel", "--git-common-dir"), *calls])
        lines = (place or "").splitlines()
        if len(lines) != 2:
            return None, []
        return cls(workspace, lines[0], os.path.normpath(os.path.join(folder, lines[1]))), answers

    def run(self, *arguments: str) -> str | None:
        """What git printed, or None after a non-zero exit."""
        return self.run_all([arguments])[0]

    def run_all(self, calls: Sequence[Sequence[str]], filters: Sequence[str] | None = None) -> list[str | None]:
        """`filters` saves a call, if they were listed just now."""
        return _git(self.workspace, self.root, calls, filters)

    def filters(self) -> list[str]:
        """The names of the clean and smudge filters that are configured."""
        return _filters(self.workspace, self.root)

    def current_branch(self) -> str | None:
        return (self.run("symbolic-ref", "-q", "HEAD") or "").strip().removeprefix("refs/heads/") or None

    def is_pushed(self, revision: str = "HEAD") -> bool:
        """By the remote-tracking refs, which a push updates."""
        if not _REVISION.fullmatch(revision):
            return False
        return bool(self.run("for-each-ref", "--count=1", f"--contains={revision}", "refs/remotes"))
