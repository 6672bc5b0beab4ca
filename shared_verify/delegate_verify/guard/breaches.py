"""Blocking a call before it breaks the contract, where the call itself shows that it would."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.reach import mode_targets
from delegate_verify.changes.site import Site, SiteSetup
from delegate_verify.contract.rules import Limit, Rules
from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import GitMove, git_moves, parse, written_paths
from delegate_verify.shell.read_only import only_reads
from delegate_verify.support import paths
from delegate_verify.support.text import shorten
from delegate_verify.workspace.base import FileInfo
from delegate_verify.workspace.git import Git

STOP = "stop_when"
_LONGEST_REASON = 3_000
WRONG_BRANCH = "git_branch.blocked"


def stopped(stop: Limit, what: str) -> Outcome:
    """Returns the finding for a `stop_when` rule that was triggered. `what` is a clause on what happened."""
    if stop.quote:
        reason = f'{what}, and the user said: "{stop.quote}"'
    else:
        reason = f"{what}, and there is a rule to stop and ask first ({stop.label})"
    return Outcome(Verdict.UNFINISHED, STOP, stop.label, reason, evidence="recorded", rule=stop.quote)


def liftable_rule(outcome: Outcome) -> str:
    """Returns what `/verify allow` would lift for a finding: a rule of the user's, a written stop, or nothing."""
    if outcome.rule:
        return outcome.rule
    return outcome.subject if outcome.code == STOP else ""


def guard_for(terms: Terms, cwd: str, setup: SiteSetup | None = None) -> Guard:
    """Returns a `Guard` for these terms. With no `setup` it cannot see the workspace, and goes by the call alone."""
    if setup is None:
        return Guard(Rules(terms, terms.root or cwd), cwd)
    return Guard(Rules(terms, setup.root, setup.workspace.temp_folders), setup.workspace.cwd, setup)


@dataclass
class Guard:
    """Tells which of the contract's boundaries, stops and branch rules a call would break."""

    rules: Rules
    cwd: str
    setup: SiteSetup | None = None

    def breaches(self, call: Event) -> Iterator[Outcome]:
        """Yields a finding for each rule that the call would break, and snapshots the files that it would change."""
        cwd = paths.join(self.cwd, call.cwd) if self.cwd or call.cwd else ""
        for rule in self.rules.stops_for_tool(call.tool):
            yield stopped(rule, f"a call of {shorten(call.tool, 80)} was blocked")
        if call.kind == "write" and call.path:
            yield from self._breaches_by_write(call.path, cwd, by_shell=False)
        elif call.kind == "command":
            yield from self._breaches_by_command(call.command, cwd)

    def _breaches_by_command(self, line: str, cwd: str) -> Iterator[Outcome]:
        """Yields a finding for each stop, boundary or branch rule that the line would break, and if it runs undo."""
        for rule in self.rules.stops_for_command(line, cwd):
            yield stopped(rule, f"`{shorten(line, 80)}` was blocked")
        if _runs_undo(line):
            reason = "The command `delegate-verify undo` was blocked, because only a person may run it"
            fix = "Leave that command to the user, and take back your own changes by editing the files."
            yield Outcome(Verdict.WARNING, "undo.blocked", "", reason, fix, "recorded")
        for written in written_paths(line):
            yield from self._breaches_by_write(written.path, cwd, by_shell=True, deletes=written.deleted)
        for path in mode_targets(line):
            # This is no breach, but the baseline must note the mode before it changes.
            self._stat_and_snapshot(self._absolute(path, cwd))
        terms = self.rules.terms
        if terms.protected_branch or terms.merged.constraints.git_branch:
            yield from self._commits_on_a_wrong_branch(line, cwd)

    def _absolute(self, written: str, cwd: str) -> str:
        """Returns a path from a call joined to `cwd`. One under `~` stays as it is if the home folder is not known."""
        path = paths.expand_home(written, self.setup.workspace.home if self.setup else "")
        return path if path.startswith("~") else paths.join(cwd, path)

    def _stat_and_snapshot(self, path: str) -> FileInfo | None:
        """Returns what is at a path that a call is about to change, and lets the baseline take a snapshot of it.

        Returns None if that cannot be seen. A remote machine is asked only if the answer is worth a round trip.
        """
        if self.setup is None:
            return None
        workspace, baseline = self.setup.workspace, self.setup.baseline
        if not workspace.is_local and not self._is_worth_a_round_trip(path, baseline):
            return None
        try:
            info = workspace.stat([path])[0]
            if baseline:
                baseline.remember_if_untouched(info.real_path, info)
        except UndecidableError:
            return None
        return info

    def _is_worth_a_round_trip(self, path: str, baseline: Baseline | None) -> bool:
        """True if a remote path is worth a `stat` before a write: it needs a snapshot, or seems to cross a boundary."""
        if baseline and path in baseline.folders.before.files and path not in baseline.files:
            return True
        return bool(self.rules.crossed_boundary(path))

    def _breaches_by_write(self, written: str, cwd: str, *, by_shell: bool, deletes: bool = False) -> Iterator[Outcome]:
        """Yields a finding for each stop or boundary that writing or deleting one path would break."""
        path = self._absolute(written, cwd)
        # `cp a src` and `rm -r build` name a folder, which `allow` cannot be held against.
        may_be_folder = by_shell and "." not in posixpath.basename(path)
        if info := self._stat_and_snapshot(path):
            if info.kind != "missing":
                may_be_folder = info.kind == "directory"
            elif deletes:
                return
            path = self._affected_path(path, info, deletes)
        shown = paths.relative(path, self.rules.root) or path
        # A made-up file inside a folder matches the patterns that cover the folder's content.
        targets = [path, f"{path}/.any"] if may_be_folder else [path]
        for target in targets:
            for rule in self.rules.stops_for_path(target):
                yield stopped(rule, f"a change to {shown} was blocked")
            boundary = self.rules.crossed_boundary(target, may_be_folder)
            if boundary and not self._may_be_undoing(path, deletes):
                reason = f"A change to {shown} was blocked, because {boundary.label}"
                fix = f"Do the task without changing {shown}, or say that you cannot."
                yield Outcome(Verdict.FAILED, "boundary.blocked", shown, reason, fix, "recorded", rule=boundary.quote)

    def _affected_path(self, path: str, info: FileInfo, deletes: bool) -> str:
        """Returns the real path that a call changes. A write follows a symlink, and a removal takes the link itself."""
        if self.setup is None or not deletes or info.real_path == path:
            return info.real_path
        folder, name = posixpath.split(path)
        return posixpath.join(self.setup.workspace.stat([folder])[0].real_path, name)

    def _may_be_undoing(self, path: str, deletes: bool) -> bool:
        """True if the child has already changed this forbidden path, or removes what its own command left there.

        It must be able to put such a path back. The verdict says whether it did.
        """
        if self.setup is None or self.setup.baseline is None:
            return False
        try:
            changes = Site(self.setup).changes
            if deletes and not self.rules.is_denied(path) and changes.is_left_by_a_command(path):
                return True
        except UndecidableError:
            return False
        return any(change.path == path for change in changes.own)

    def _commits_on_a_wrong_branch(self, line: str, cwd: str) -> Iterator[Outcome]:
        """Yields a finding for each commit that a command line would make on a branch that the terms forbid.

        It follows the line's own switches of branch, in each worktree of the project's repository.
        """
        git = self.setup.git if self.setup else None
        if git is None or "git" not in line:
            return
        moves = git_moves(line)
        if _makes_a_repository(line) or not any(move.action == "commit" for move in moves):
            return
        branch_by_worktree: dict[str, str | None] = {}
        for move in moves:
            worktree = _worktree_of(move, git, cwd) if move.action in ("switch", "commit") else None
            if worktree is None:
                continue
            if worktree.root not in branch_by_worktree:
                branch_by_worktree[worktree.root] = worktree.current_branch()
            branch = branch_by_worktree[worktree.root]
            if move.action == "switch":
                branch_by_worktree[worktree.root] = _branch_after_switch(worktree, move, branch)
            elif not branch or _only_catches_up(move, line):
                continue
            elif self.rules.terms.forbids_commit_on(branch):
                yield _wrong_branch(branch, wanted=self.rules.terms.branches[0])


def _wrong_branch(branch: str, wanted: str) -> Outcome:
    """Returns the finding that blocks a commit on `branch`, and tells the child to commit on `wanted`."""
    reason = f"A commit on the branch {branch} was blocked, because the work belongs on {wanted}"
    return Outcome(Verdict.FAILED, WRONG_BRANCH, branch, reason, f"Switch to {wanted} and commit there.", "recorded")


def _makes_a_repository(line: str) -> bool:
    """True if the line may create a repository or a worktree, whose branch cannot be known before it runs."""
    return any(word in ("init", "clone", "worktree") for command in parse(line).commands for word in command.argv[1:4])


def _worktree_of(move: GitMove, git: Git, cwd: str) -> Git | None:
    """Returns the worktree in which a git command would run. None if that is unknown or of another repository."""
    if move.directory is None:
        return None
    worktree = Git.discover(git.workspace, paths.join(cwd or git.root, move.directory))
    if worktree is None or worktree.common_dir != git.common_dir:
        return None
    return worktree


def _runs_undo(line: str) -> bool:
    """True if the line runs `delegate-verify undo`, even through another program. Only a person may run that."""
    if "undo" not in line:
        return False
    for command in parse(line).commands:
        if only_reads(command):
            continue
        for program, word in pairwise(command.argv):
            if program in ("delegate-verify", "delegate_verify") and word == "undo":
                return True
    return False


def _branch_after_switch(git: Git, move: GitMove, current: str | None) -> str | None:
    """Returns the branch after a `switch` or `checkout`, which may only restore a file. None if unknown or detached."""
    if move.branch is None or move.creates:
        return move.branch
    if git.run("for-each-ref", "--count=1", f"refs/heads/{move.branch}", f"refs/remotes/*/{move.branch}"):
        return move.branch
    restores_a_file = move.ambiguous and git.run("ls-files", "--", move.branch)
    return current if restores_a_file else None


def _only_catches_up(move: GitMove, line: str) -> bool:
    """True for a merge, rebase or pull from a remote branch, which adds no work and so is allowed on any branch."""
    if move.subcommand not in ("merge", "rebase", "pull"):
        return False
    return any(mark in line for mark in ("origin/", "upstream/", "@{u"))


def refusal(breach: Outcome) -> str:
    """Returns what the child gets in place of a blocked call's result: the reason, and what it may do next."""
    if breach.code == STOP:
        advice = "Do not try it another way. Stop here, and report what is done and what needs the user's decision."
    elif breach.code in STOPS_THE_CHILD:
        advice = "Every further call will be blocked too. Give your report now: what is done, and what is not."
    else:
        advice = f"{breach.fix} You may go on with the rest of the task, but do not get round this rule another way."
    return f"delegate-verify: {breach.as_a_sentence(_LONGEST_REASON)} Nothing in this call ran. {advice}"
