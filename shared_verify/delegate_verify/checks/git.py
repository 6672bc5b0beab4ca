"""The `git` check: the work is committed, nothing of it is left over, and it is pushed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from delegate_verify.changes.pushes import was_pushed
from delegate_verify.changes.site import Site
from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.checks.scope import rules_for
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.shell import git_moves, parse
from delegate_verify.support.text import listed
from delegate_verify.workspace.git import Git


class _Demand(NamedTuple):
    """One value of a field of the check, in words for the brief, for the user and for a child that missed it."""

    in_the_brief: str
    in_a_reason: str
    fix: str


_DEMANDS = {
    ("committed", True): _Demand("your work is committed", "the work had to be committed", "Commit your work."),
    ("committed", False): _Demand(
        "nothing is committed",
        "nothing was to be committed",
        "Turn your own commits back into uncommitted changes, and lose no work.",
    ),
    ("clean", True): _Demand(
        "none of your changes is left uncommitted", "every change had to be committed", "Commit your changes."
    ),
    ("clean", False): _Demand(
        "your changes are left uncommitted", "the changes had to stay uncommitted", "Leave your changes uncommitted."
    ),
    ("pushed", True): _Demand("your commits are pushed", "the commits had to be pushed", "Push your commits."),
    ("pushed", False): _Demand(
        "nothing is pushed", "nothing was to be pushed", "Leave the remote as it is, and report what you pushed."
    ),
}


class _State(NamedTuple):
    """Whether the work is committed, clean or pushed, and a clause that says what shows it."""

    holds: bool
    seen: str


class GitCheck(Check):
    type: Literal["git"] = "git"
    committed: bool | None = None
    clean: bool | None = None
    pushed: bool | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        """Refuses a `git` check in which none of the three fields is set."""
        if not self._demands():
            raise ValueError("a git check needs 'committed', 'clean' or 'pushed'")
        return self

    def _demands(self) -> dict[str, bool]:
        """Returns the wanted value of each of the three fields that was written."""
        fields = {"committed": self.committed, "clean": self.clean, "pushed": self.pushed}
        return {name: wanted for name, wanted in fields.items() if wanted is not None}

    def describe(self) -> str:
        """Returns the demands for the child's brief, such as "your work is committed; nothing is pushed"."""
        return "; ".join(_DEMANDS[name, wanted].in_the_brief for name, wanted in self._demands().items())

    def evaluate(self, context: Context) -> Iterator[Outcome]:
        """Yields whether git shows the work as committed, clean and pushed, for each of those that the check sets."""
        if context.site and not context.site.git:
            raise UndecidableError(f"{context.site.root} is not a git repository that can be read")
        if self.committed is not None:
            state = _is_committed(context, self.committed)
            yield self._outcome(context, "committed", state, Verdict.FAILED)
            if state.holds and self.clean is None:
                yield from _warn_of_leftovers(context)
        if self.clean is not None:
            yield self._outcome(context, "clean", _is_clean(context), Verdict.SHORT)
        if self.pushed is not None:
            yield self._outcome(context, "pushed", _is_pushed(context, self.pushed), Verdict.FAILED)

    def _outcome(self, context: Context, field: str, state: _State, verdict_if_unmet: Verdict) -> Outcome:
        """Returns the finding for one field of the check, given the state that git shows."""
        wanted = self._demands()[field]
        is_met = state.holds == wanted
        demand = _DEMANDS[field, wanted]
        reason = f"{demand.in_a_reason.capitalize()}, {'and' if is_met else 'but'} {state.seen}"
        verdict = Verdict.PASSED if is_met else verdict_if_unmet
        return Outcome(verdict, f"git.{field}", "", reason, demand.fix, "workspace" if context.site else "recorded")


def _is_committed(context: Context, wanted: bool) -> _State:
    """Returns whether the child made a commit. If one is `wanted`, an empty one beside uncommitted work is none."""
    site = context.site
    if site is None or not site.has_baseline:
        return _state_in_the_record(context, "commit")
    if own := [commit for commit in site.changes.commits if commit.owner == "child"]:
        hashes, leftovers = listed(commit.hash[:7] for commit in own), _uncommitted_files(context)
        are_empty = not any(commit.paths for commit in own)
        if wanted and are_empty and leftovers:
            return _State(False, f"{hashes} holds no change, and these are not committed: {leftovers}")
        return _State(True, f"the subagent committed {hashes}")
    if any(commit.owner == "unknown" for commit in site.changes.commits):
        raise UndecidableError("there is a new commit, but nothing shows that the subagent made it")
    other = _other_repository_committed_in(context, site) if wanted else None
    if other:
        raise UndecidableError(f"the subagent ran `git commit` in {context.show(other)}, which is another repository")
    return _State(False, "the subagent made no commit")


def _other_repository_committed_in(context: Context, site: Site) -> str | None:
    """Returns the root of another repository in which the child ran `git commit`, which leaves the check undecided."""
    if site.git is None:
        return None
    folders = []
    for event in context.events:
        if event.took_effect and not event.exit_code:
            commits = [move for move in git_moves(event.command) if move.action == "commit"]
            folders += [context.resolve(move.directory, event.cwd) for move in commits if move.directory]
    rules = rules_for(context)
    for folder in dict.fromkeys(folders):
        git = None if rules.is_scratch(folder) else Git.discover(site.workspace, folder)
        if git and git.common_dir != site.git.common_dir:
            return git.root
    return None


def _uncommitted_files(context: Context) -> str:
    """Returns the names of the files that the child changed and did not commit, as a list in words."""
    changes = context.require_site().changes
    return listed(context.show(change.path) for change in changes.own if change.path in changes.now.dirty)


def _warn_of_leftovers(context: Context) -> Iterator[Outcome]:
    """Yields a warning if the child committed only part of its work, which a passing `committed` would hide."""
    if context.site is None:
        return
    if leftovers := _uncommitted_files(context):
        reason = f"The subagent made a commit, but left {leftovers} uncommitted"
        yield Outcome(Verdict.WARNING, "git.clean", "", reason)


def _is_clean(context: Context) -> _State:
    """Returns whether every change of the child's is committed. Others' uncommitted changes do not count."""
    changes = context.require_site().changes
    if leftovers := _uncommitted_files(context):
        return _State(False, f"these are not committed: {leftovers}")
    of_unknown_author = [change.path for change in changes.others if change.owner == "unknown"]
    if names := listed(context.show(path) for path in of_unknown_author if path in changes.now.dirty):
        raise UndecidableError(f"nothing shows who left these uncommitted: {names}")
    return _State(True, "the subagent left nothing uncommitted")


def _is_pushed(context: Context, wanted: bool) -> _State:
    """Returns whether the child's commits (or else HEAD) are all pushed or, if no push is `wanted`, whether any is."""
    site = context.site
    if site is None or site.git is None:
        return _state_in_the_record(context, "push")
    own = [commit.hash for commit in site.changes.commits if commit.owner == "child"]
    if own:
        # The newest comes first, and a pushed commit's ancestors are pushed.
        revision = own[0] if wanted else own[-1]
    elif wanted:
        revision = "HEAD"
    else:
        return _state_in_the_record(context, "push")
    pushed = was_pushed(site.git, context.events, revision)
    if pushed is None:
        raise UndecidableError("`git push` ran, but neither a remote-tracking branch nor the record shows how it ended")
    return _State(pushed, f"{revision[:7]} {'was pushed' if pushed else 'was not seen on any remote'}")


def _state_in_the_record(context: Context, action: str) -> _State:
    """Returns whether the child's last `git commit` or `git push` succeeded, going by its recorded calls alone."""
    for event in reversed(context.events):
        if event.kind != "command" or event.blocked:
            continue
        if not any(move.action == action for move in git_moves(event.command)):
            continue
        commands = parse(event.command).commands
        git_commands = [command for command in commands if command.argv[0] == "git" and action in command.argv]
        if event.exit_code == 0 and all(command.decides_exit for command in git_commands):
            return _State(True, f"`git {action}` succeeded")
        ends_the_line = bool(git_commands) and git_commands[-1].is_last
        if event.exit_code and ends_the_line:
            return _State(False, f"`git {action}` exited with code {event.exit_code}")
        raise UndecidableError(f"`git {action}` ran, but the record does not show how it ended")
    if not context.has_every_event:
        raise UndecidableError("not all the subagent's calls were recorded")
    return _State(False, f"the subagent never ran `git {action}`")


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    """Registers `git` as a type of check that a contract's `verify` list may use."""
    return [GitCheck]
