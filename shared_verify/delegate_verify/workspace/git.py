"""Runs git safely: no call runs a program that the repository configures, takes a lock or uses the network."""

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
# One word that git cannot take for an option, such as `HEAD~2` or `feature/login`.
_REVISION = re.compile(r"[^-\s\0][^\s\0]*")


def current_and_default(answer: str | None) -> tuple[str | None, str | None]:
    """Returns the current branch and the default branch, from git's answer to `BRANCHES`.

    The default is the one that `origin/HEAD` points at, or else a local branch with a usual name such as `main`.
    Before the first commit, both are None.
    """
    current, default, local = None, None, set()
    for line in filter(None, (answer or "").split("\n")):
        ref, _, target = line[1:].partition(" ")
        if ref.startswith("refs/heads/"):
            name = ref.removeprefix("refs/heads/")
            local.add(name)
            if line.startswith("*"):
                current = name
        else:
            default = target.removeprefix("refs/remotes/origin/")
    if default:
        return current, default
    if current in _USUAL_DEFAULTS:
        return current, current
    return current, next((name for name in _USUAL_DEFAULTS if name in local), None)


def _configured_filters(workspace: Workspace, cwd: str) -> list[str]:
    """Returns the names of the filters in git's configuration, such as `lfs` for the key `filter.lfs.clean`."""
    keys = (_run_safely(workspace, cwd, [_LIST_FILTERS])[0] or "").split("\0")
    return list({key.rpartition(".")[0].removeprefix("filter.") for key in keys if key})


def _run_safely(
    workspace: Workspace, cwd: str, calls: Sequence[Sequence[str]], filters: Sequence[str] | None = None
) -> list[str | None]:
    """Runs git calls with hooks, filters and diff programs switched off.

    Returns each call's output, or None where it exited non-zero. Raises `UndecidableError` after a timeout, or if an
    output is too long.
    """
    config = list(_CONFIG)
    if any(call[0] in _READS_THE_WORK_TREE or "--filters" in call for call in calls):
        # Even `git status` runs clean filters. They are listed each time, since a child can add one.
        if filters is None:
            filters = _configured_filters(workspace, cwd)
        for name in filters:
            config += _settings_that_disable(f"filter.{name}")
    if any(call[0] == "diff" for call in calls):
        config.append("diff.autoRefreshIndex=false")
    options = ["--no-optional-locks", "--no-pager"]
    for setting in config:
        options += ["-c", setting]
    safe_calls = [[*options, name, *_SAFETY_OPTIONS.get(name, ()), *arguments] for name, *arguments in calls]
    results = workspace.run_git(safe_calls, cwd=cwd, env=_ENVIRONMENT)
    for call, result in zip(calls, results, strict=True):
        if result.exit_code is None:
            raise UndecidableError(f"git {call[0]} took over {limits.GIT_SECONDS:g} s")
        if result.cut:
            raise UndecidableError(f"git {call[0]} printed more than can be read")
    return [os.fsdecode(result.stdout) if result.exit_code == 0 else None for result in results]


def _settings_that_disable(section: str) -> list[str]:
    """Returns the `-c` settings that switch off one filter. git cannot be given a key that holds `=`."""
    if "=" in section:
        raise UndecidableError(f"git's {section!r} cannot be switched off, so git was not run")
    return [f"{section}.clean=", f"{section}.smudge=", f"{section}.process=", f"{section}.required=false"]


class Git(NamedTuple):
    """A repository in a workspace, and the way to run read-only git commands in it."""

    workspace: Workspace
    root: str
    common_dir: str
    """The `.git` folder that all of the repository's worktrees share."""

    @classmethod
    def discover(cls, workspace: Workspace, folder: str) -> Git | None:
        """Returns the repository that holds the folder, or None if there is none."""
        return cls.discover_and_run(workspace, folder, ())[0]

    @classmethod
    def discover_and_run(
        cls, workspace: Workspace, folder: str, calls: Sequence[Sequence[str]]
    ) -> tuple[Git | None, list[str | None]]:
        """Returns the repository that holds the folder, and the output of `calls` run there, in one round trip."""
        locate = ("rev-parse", "--show-toplevel", "--git-common-dir")
        location, *answers = _run_safely(workspace, folder, [locate, *calls])
        lines = (location or "").splitlines()
        if len(lines) != 2:
            return None, []
        root, common_dir = lines
        return cls(workspace, root, os.path.normpath(os.path.join(folder, common_dir))), answers

    @property
    def is_of_dotfiles(self) -> bool:
        """True if the root is the home folder or `/`, where listing every untracked file would take far too long."""
        return self.root in (self.workspace.home, "/")

    def run(self, *arguments: str) -> str | None:
        """Returns what git printed, or None after a non-zero exit."""
        return self.run_all([arguments])[0]

    def output(self, *arguments: str) -> str:
        """Returns what git printed, or an empty string after a non-zero exit."""
        return self.run(*arguments) or ""

    def run_all(self, calls: Sequence[Sequence[str]], filters: Sequence[str] | None = None) -> list[str | None]:
        """Runs several git calls in one round trip. Pass `filters` if they were listed just now, to save a call."""
        return _run_safely(self.workspace, self.root, calls, filters)

    def filters(self) -> list[str]:
        """Returns the names of the clean and smudge filters that are configured."""
        return _configured_filters(self.workspace, self.root)

    def current_branch(self) -> str | None:
        """Returns the branch that is checked out, or None on a detached HEAD."""
        return self.output("symbolic-ref", "-q", "HEAD").strip().removeprefix("refs/heads/") or None

    def is_pushed(self, revision: str = "HEAD") -> bool:
        """True if a remote-tracking branch contains the revision. A push updates those branches."""
        if not _REVISION.fullmatch(revision):
            return False
        return bool(self.run("for-each-ref", "--count=1", f"--contains={revision}", "refs/remotes"))
