"""The work is committed, nothing of it is left over, and it is pushed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import model_validator

from delegate_verify.changes.site import Site
from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.support.text import listed
from delegate_verify.workspace.git import Git

_WANTED = {
    "committed": ("nothing is committed", "your work is committed"),
    "clean": ("your changes are left uncommitted", "none of your changes is left uncommitted"),
    "pushed": ("nothing is pushed", "your commits are pushed"),
}


class GitCheck(Check):
    type: Literal["git"] = "git"
    committed: bool | None = None
    clean: bool | None = None
    pushed: bool | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self._demands():
            raise ValueError("a git check needs 'committed', 'clean' or 'pushed'")
        return self

    def _demands(self) -> dict[str, bool]:
        return {name: wanted for name in _WANTED if (wanted := getattr(self, name)) is not None}

    def describe(self) -> str:
        return "; ".join(_WANTED[name][wanted] for name, wanted in self._demands().items())

    def evaluate(self, context: Context) -> Iterator[Outcome]:
        if context.site and not context.site.git:
            raise UndecidableError(f"{context.site.root} is not a git repository that can be read")
        readers = {"committed": _committed, "clean": _clean, "pushed": _pushed}
        for name, wanted in self._demands().items():
            holds, seen = readers[name](context, wanted)
            verdict = Verdict.PASSED if holds == wanted else Verdict.SHORT if name == "clean" else Verdict.FAILED
            reason = f"git should show {name}: {str(wanted).lower()}, {'and' if holds == wanted else 'but'} {seen}"
            fix = f"See that {_WANTED[name][wanted]}."
            yield Outcome(verdict, f"git.{name}", "", reason, fix, "workspace" if context.site else "recorded")
            may_hide_leftovers = name == "committed" and holds and self.clean is None
            if may_hide_leftovers and context.site and (left := _uncommitted(context)):
                yield Outcome(Verdict.WARNING, "git.clean", "", f"these are left uncommitted: {left}")


def _committed(context: Context, wanted: bool) -> tuple[bool, str]:
    if not context.site or not context.site.has_baseline:
        return _in_events(context, "commit")
    commits = context.site.changes.commits
    if own := [commit for commit in commits if commit.owner == "child"]:
        hashes, left = listed(commit.hash[:7] for commit in own), _uncommitted(context)
        if wanted and left and not any(commit.paths for commit in own):
            return False, f"{hashes} holds no change, and these are not committed: {left}"
        return True, f"the child made {hashes}"
    if any(commit.owner == "unknown" for commit in commits):
        raise UndecidableError("there is a new commit, but nothing shows that the child made it")
    if wanted and (other := _other_repository(context, context.site)):
        raise UndecidableError(f"the child ran `git commit` in {context.show(other)}, which is another repository")
    return False, "the child made no commit"


def _other_repository(context: Context, site: Site) -> str | None:
    """A submodule, say, whose history is not read."""
    from delegate_verify.shell import git_moves

    folders = dict.fromkeys(
        context.resolve(move.directory, event.cwd)
        for event in context.events
        if event.took_effect and not event.exit_code
        for move in git_moves(event.command)
        if move.action == "commit" and move.directory
    )
    others = (Git.discover(site.workspace, folder) for folder in folders if not context.rules.is_scratch(folder))
    return next((git.root for git in others if git and site.git and git.common_dir != site.git.common_dir), None)


def _uncommitted(context: Context) -> str:
    changes = context.require_site().changes
    return listed(context.show(change.path) for change in changes.own if change.path in changes.now.dirty)


def _clean(context: Context, _: bool) -> tuple[bool, str]:
    changes = context.require_site().changes
    if left := _uncommitted(context):
        return False, f"these are not committed: {left}"
    unclaimed = [one.path for one in changes.others if one.owner == "unknown" and one.path in changes.now.dirty]
    if unclaimed:
        raise UndecidableError(f"nothing shows who left these uncommitted: {listed(map(context.show, unclaimed))}")
    return True, "no change of the child's is left uncommitted"


def _pushed(context: Context, wanted: bool) -> tuple[bool, str]:
    from delegate_verify.changes.pushes import was_pushed

    site = context.site
    if not site or not site.git:
        return _in_events(context, "push")
    own = [commit.hash for commit in site.changes.commits if commit.owner == "child"]
    if not own and not wanted:
        return _in_events(context, "push")
    # The newest come first, and a pushed commit's ancestors are pushed.
    revision = next(iter(own if wanted else reversed(own)), "HEAD")
    pushed = was_pushed(site.git, context.events, revision)
    if pushed is None:
        raise UndecidableError("`git push` ran, but neither a remote-tracking branch nor the record shows how it ended")
    return pushed, f"{revision[:7]} {'was pushed' if pushed else 'is on no remote-tracking branch'}"


def _in_events(context: Context, action: str) -> tuple[bool, str]:
    from delegate_verify.shell import git_moves, parse

    for event in reversed(context.events):
        if event.kind == "command" and not event.blocked and any(m.action == action for m in git_moves(event.command)):
            calls = [one for one in parse(event.command).commands if one.argv[0] == "git" and action in one.argv]
            if event.exit_code == 0 and all(call.decides_exit for call in calls):
                return True, f"`git {action}` succeeded"
            if event.exit_code and calls and calls[-1].is_last:
                return False, f"`git {action}` exited {event.exit_code}"
            raise UndecidableError(f"`git {action}` ran, but the record does not show how it ended")
    if not context.has_every_event:
        raise UndecidableError("the record of the child's calls is not whole")
    return False, f"the child never ran `git {action}`"


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    return [GitCheck]
