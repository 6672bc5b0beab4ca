"""Blocking a call before it breaks the contract, where the call itself shows that it would."""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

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
WRONG_BRANCH = "git_branch.blocked"
_TO_WIND_DOWN = {
    STOP: "Stop here, and report what is done and what needs the user's decision.",
    **dict.fromkeys(STOPS_THE_CHILD, "Make no more calls. Give your report now: what is done, and what is not."),
}


def stopped(stop: Limit, what: str) -> Outcome:
    reason = f'{what}, and the user said: "{stop.quote}"' if stop.quote else f"stop_when {stop.label} matched: {what}"
    return Outcome(Verdict.UNFINISHED, STOP, stop.label, reason, evidence="recorded", rule=stop.quote)


def liftable_rule(outcome: Outcome) -> str:
    """Returns what `/verify allow` lifts for this finding: a rule of the user's, a written stop, or nothing."""
    return outcome.rule or (outcome.subject if outcome.code == STOP else "")


def guard_for(terms: Terms, cwd: str, setup: SiteSetup | None = None) -> Guard:
    if setup is None:
        return Guard(Rules(terms, terms.root or cwd), cwd)
    return Guard(Rules(terms, setup.root, setup.workspace.temp_folders), setup.workspace.cwd, setup)


@dataclass
class Guard:
    rules: Rules
    cwd: str
    setup: SiteSetup | None = None

    def breaches(self, call: Event) -> Iterator[Outcome]:
        """Yields what the call would count as."""
        cwd = paths.join(self.cwd, call.cwd) if self.cwd or call.cwd else ""
        for rule in self.rules.stops_for_tool(call.tool):
            yield stopped(rule, f"a call of {shorten(call.tool, 80)} was blocked")
        if call.kind == "write" and call.path:
            yield from self._write(call.path, cwd, by_shell=False)
        elif call.kind == "command":
            for rule in self.rules.stops_for_command(call.command, cwd):
                yield stopped(rule, f"`{shorten(call.command, 80)}` was blocked")
            if _runs_undo(call.command):
                reason = "`delegate-verify undo` was blocked, because only a person undoes"
                yield Outcome(Verdict.WARNING, "undo.blocked", "", reason, "Leave that to the user.", "recorded")
            for written in written_paths(call.command):
                yield from self._write(written.path, cwd, by_shell=True, deletes=written.deleted)
            for path in mode_targets(call.command):
                self._look_at(self._placed(path, cwd))
            terms = self.rules.terms
            if (terms.protected_branch or terms.contract.constraints.git_branch) and "git" in call.command:
                yield from self._commits(call.command, cwd)

    def _placed(self, written: str, cwd: str) -> str:
        path = paths.expand_home(written, self.setup.workspace.home if self.setup else "")
        return path if path.startswith("~") else paths.join(cwd, path)

    def _look_at(self, path: str) -> FileInfo | None:
        """The path as it is now, which the baseline notes too. A remote machine is asked only where that matters."""
        if self.setup is None:
            return None
        workspace, baseline = self.setup.workspace, self.setup.baseline
        lacks_its_text = baseline and path in baseline.folders.before.files and path not in baseline.files
        if not workspace.is_local and not lacks_its_text and not self.rules.crossed_boundary(path):
            return None
        with contextlib.suppress(UndecidableError):
            info = workspace.stat([path])[0]
            if baseline:
                baseline.remember_if_untouched(info.real_path, info)
            return info
        return None

    def _write(self, written: str, cwd: str, by_shell: bool, deletes: bool = False) -> Iterator[Outcome]:
        path = self._placed(written, cwd)
        # `cp a src` and `rm -r build` name a folder, which `allow` cannot be held against.
        may_be_folder = by_shell and "." not in posixpath.basename(path)
        if self.setup and (info := self._look_at(path)):
            if deletes and info.kind == "missing":
                return
            may_be_folder = info.kind == "directory" or (may_be_folder and info.kind == "missing")
            if deletes and info.real_path != path:
                # Removing a symlink leaves what it points at.
                folder, name = posixpath.split(path)
                path = posixpath.join(self.setup.workspace.stat([folder])[0].real_path, name)
            else:
                path = info.real_path
        shown = paths.relative(path, self.rules.root) or path
        for target in (path, f"{path}/.any") if may_be_folder else (path,):
            yield from (stopped(rule, f"a write to {shown} was blocked") for rule in self.rules.stops_for_path(target))
            boundary = self.rules.crossed_boundary(target, may_be_folder)
            if boundary and not self._may_be_undoing(path, deletes):
                reason = f"a write to {shown} was blocked, because {boundary.label}"
                fix = f"Do the task without changing {shown}, or say that you cannot."
                yield Outcome(Verdict.FAILED, "boundary.blocked", shown, reason, fix, "recorded", rule=boundary.quote)

    def _may_be_undoing(self, path: str, deletes: bool) -> bool:
        """A child that has already changed the path must be able to put it back. The verdict says whether it did."""
        setup = self.setup
        if setup is None or setup.baseline is None:
            return False
        with contextlib.suppress(UndecidableError):
            changes = Site(setup).changes
            tidies_up = deletes and not self.rules.is_denied(path) and changes.is_left_by_a_command(path)
            return tidies_up or any(change.path == path for change in changes.own)
        return False

    def _commits(self, line: str, cwd: str) -> Iterator[Outcome]:
        moves = git_moves(line)
        git = self.setup.git if self.setup else None
        makes_a_repository = any({"init", "clone", "worktree"} & set(one.argv[1:4]) for one in parse(line).commands)
        if not git or makes_a_repository or not any(move.action == "commit" for move in moves):
            return
        terms = self.rules.terms
        current: dict[str, str | None] = {}
        for move in (move for move in moves if move.action in ("switch", "commit") and move.directory is not None):
            place = Git.discover(git.workspace, paths.join(cwd or git.root, move.directory or "."))
            if place is None or place.common_dir != git.common_dir:
                continue
            if place.root not in current:
                current[place.root] = place.current_branch()
            if move.action == "switch":
                current[place.root] = _after_switch(place, move, current[place.root])
            elif (
                (branch := current[place.root]) and terms.forbids_commit_on(branch) and not _only_catches_up(move, line)
            ):
                wanted = terms.branches[0]
                reason = f"a commit on {branch} was blocked, because the work belongs on {wanted}"
                yield Outcome(
                    Verdict.FAILED, WRONG_BRANCH, branch, reason, f"Switch to {wanted} and commit there.", "recorded"
                )


def _runs_undo(line: str) -> bool:
    commands = parse(line).commands if "undo" in line else ()
    pairs = (pair for command in commands if not only_reads(command) for pair in pairwise(command.argv))
    return any(program in ("delegate-verify", "delegate_verify") and word == "undo" for program, word in pairs)


def _after_switch(git: Git, move: GitMove, current: str | None) -> str | None:
    """None when the line does not show it, or for a detached HEAD."""
    if move.branch is None or move.creates:
        return move.branch
    if git.run("for-each-ref", "--count=1", f"refs/heads/{move.branch}", f"refs/remotes/*/{move.branch}"):
        return move.branch
    restores_a_file = move.ambiguous and git.run("ls-files", "--", move.branch)
    return current if restores_a_file else None


def _only_catches_up(move: GitMove, line: str) -> bool:
    return move.subcommand in ("merge", "rebase", "pull") and any(
        mark in line for mark in ("origin/", "upstream/", "@{u")
    )


def refusal(breach: Outcome) -> str:
    """What the child is told in place of the call's result."""
    advice = _TO_WIND_DOWN.get(breach.code, breach.fix)
    return f"delegate-verify: {breach.reason}. Nothing in this call ran. {advice} Do not work around it."
