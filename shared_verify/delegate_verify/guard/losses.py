"""Noticing a command line that would discard work which is not the child's."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.folders import is_by_product
from delegate_verify.changes.site import SiteSetup
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.guard.discards import Commit, at_risk, changed_by, held_by, may_discard
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.shell.git import GitCall, git_call
from delegate_verify.support import paths
from delegate_verify.support.text import listed, shorten
from delegate_verify.workspace.git import Git

DISCARDED = "work.discarded"
_MOST_FILES = 500


@dataclass
class Loss:
    """Other people's work that one command line puts at risk."""

    root: str = ""
    files: dict[str, str | None] = field(default_factory=dict)
    """Each with the digest of its content."""
    history: dict[str, SimpleCommand] = field(default_factory=dict)
    """Commits and stashes in words, each with the command that would drop it."""

    def finding(self) -> Outcome | None:
        names = [paths.relative(path, self.root) or path for path in self.files]
        lost = [f"uncommitted changes to {listed(names, 5)}"] if names else []
        lost += self.history
        if not lost:
            return None
        reason = f"discards what may be the work of the user or of another agent: {listed(lost, 4)}"
        return Outcome(Verdict.UNFINISHED, DISCARDED, listed(names or lost), reason)


def foresee_loss(call: Event, setup: SiteSetup) -> Loss:
    """Returns what the call would discard, before it runs."""
    loss = Loss(setup.root)
    if setup.baseline is None or "git" not in call.command:
        return loss
    commands = [command for command in parse(call.command).commands if command.certain and not command.remote]
    earlier: list[GitCall] = []
    for command in commands:
        if (git_command := git_call(command)) is None:
            continue
        if may_discard(git_command):
            with contextlib.suppress(UndecidableError):
                _Owners(setup, setup.baseline).add_to(loss, call, command, git_command, earlier)
        earlier.append(git_command)
    return loss


def confirm_loss(loss: Loss, event: Event, setup: SiteSetup) -> Loss:
    """Returns the part of a foreseen loss that came true."""
    files = list(loss.files)
    digests = zip(files, setup.workspace.digests(files) if files else (), strict=True)
    codes = exit_codes(parse(event.command), event.exit_code, event.output)
    failed = {command.text for command, code in codes.items() if code}
    return Loss(
        loss.root,
        {path: digest for path, digest in digests if digest != loss.files[path]},
        {words: command for words, command in loss.history.items() if event.took_effect and command.text not in failed},
    )


class _Owners:
    """Tells the child's work from that of others. In doubt it is another's, since a challenge costs only one call."""

    def __init__(self, setup: SiteSetup, baseline: Baseline) -> None:
        self._workspace, self._root, self._baseline = setup.workspace, setup.root, baseline
        self._attribution = setup.attribution()

    def add_to(
        self, loss: Loss, call: Event, command: SimpleCommand, git_command: GitCall, earlier: Sequence[GitCall]
    ) -> None:
        directory = paths.expand_home(git_command.directory or ".", self._workspace.home)
        folder = paths.join(self._workspace.cwd, call.cwd, directory)
        git = Git.discover(self._workspace, folder)
        if git is None:
            return
        risk = at_risk(git_command, git, folder, earlier)
        files = self._others_files(risk.files, git)
        loss.files |= zip(files, self._workspace.digests(files) if files else (), strict=True)
        history = [
            *(
                f'commit {commit.hash[:7]} "{shorten(commit.subject, 50)}"'
                for commit in self._others(risk.commits, git)
            ),
            *(
                f'the stash "{shorten(stash.subject, 50)}"'
                for stash in risk.stashes
                if self._holds_others_work(stash, git)
            ),
        ]
        if risk.unseen_on:
            history.append(f"any commits that {risk.unseen_on} has gained since the last fetch")
        loss.history |= dict.fromkeys(history, command)

    def _others_files(self, files: Sequence[str], git: Git) -> list[str]:
        wanted = [path for path in files if not is_by_product(path, git.root)]
        infos = self._workspace.stat(wanted) if wanted else []
        others = []
        for path, info in zip(wanted, infos, strict=True):
            if info.kind != "file":
                continue
            is_own = not self._baseline.is_older(info) and self._attribution.of_file(path, info.changed_at) == "child"
            if not is_own or self._was_begun_by_others(path, git):
                others.append(path)
        return others[:_MOST_FILES]

    def _was_begun_by_others(self, path: str, git: Git) -> bool:
        if self._attribution.is_named_by_a_sibling(path):
            return True
        if self._baseline.git and git.root == self._root:
            return path in self._baseline.git.dirty
        # The baseline has no status of any other repository, only the content of files before their first write.
        before = self._baseline.files.get(path) or self._baseline.as_listed(path)
        if before is None or before.content is None:
            return False
        return os.fsdecode(before.content) != git.run("cat-file", "blob", f"HEAD:{paths.relative(path, git.root)}")

    def _others(self, commits: Sequence[Commit], git: Git) -> list[Commit]:
        if not commits:
            return []
        state = self._baseline.git
        tips = {state.head or "", *state.branches.values(), *state.remote_tips} - {""} if state else set()
        hashes = [commit.hash for commit in commits]
        new = (git.run("rev-list", "--ignore-missing", *hashes, "--not", *tips) or "").split() if tips else hashes
        own = [commit for commit in commits if commit.hash in new and self._has_made(commit)]
        return [commit for commit in commits if commit not in own or self._holds_others_edits(commit, git)]

    def _holds_others_edits(self, commit: Commit, git: Git) -> bool:
        """`git commit -a` sweeps up whatever the user had left uncommitted."""
        return any(self._was_begun_by_others(path, git) for path in changed_by(commit, git))

    def _has_made(self, commit: Commit) -> bool:
        # git keeps whole seconds.
        if commit.made_at < int(self._baseline.clock - self._baseline.slack):
            return False
        return self._attribution.of_git_move(commit.made_at, commit.subject, "", in_another_worktree=False) == "child"

    def _holds_others_work(self, stash: Commit, git: Git) -> bool:
        files = held_by(stash, git)
        if self._has_made(stash._replace(subject="")) and any(map(self._attribution.names, files)):
            return any(self._was_begun_by_others(path, git) for path in files)
        return bool(files)
