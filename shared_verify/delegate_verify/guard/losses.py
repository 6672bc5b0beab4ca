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
    """The files with uncommitted changes, each with the digest of its content before the command."""
    history: dict[str, SimpleCommand] = field(default_factory=dict)
    """A description of each commit and stash, with the command that would drop it."""

    def finding(self) -> Outcome | None:
        """Returns the `work.discarded` finding, or None if nothing is lost. Its reason follows the call's name."""
        names = [paths.relative(path, self.root) or path for path in self.files]
        lost = [f"uncommitted changes to {listed(names, 5)}"] if names else []
        lost += self.history
        if not lost:
            return None
        reason = f"discards what may be the work of the user or of another agent: {listed(lost, 4)}"
        return Outcome(Verdict.UNFINISHED, DISCARDED, listed(names or lost), reason)


def foresee_loss(call: Event, setup: SiteSetup) -> Loss:
    """Returns the work of others that the git commands in a call would discard, before the call runs."""
    loss = Loss(setup.root)
    if setup.baseline is None or "git" not in call.command:
        return loss
    commands = [command for command in parse(call.command).commands if command.certain and not command.remote]
    earlier: list[GitCall] = []
    for command in commands:
        git_command = git_call(command)
        if git_command is None:
            continue
        if may_discard(git_command):
            with contextlib.suppress(UndecidableError):
                _Owners(setup, setup.baseline).add_to(loss, call, command, git_command, earlier)
        earlier.append(git_command)
    return loss


def confirm_loss(loss: Loss, event: Event, setup: SiteSetup) -> Loss:
    """Returns the part of a foreseen loss that came true: files that changed, and history whose command succeeded."""
    digests = setup.workspace.digests_by_path(list(loss.files))
    files = {path: digest for path, digest in digests.items() if digest != loss.files[path]}
    if not event.took_effect:
        return Loss(loss.root, files)
    codes = exit_codes(parse(event.command), event.exit_code, event.output)
    failed = {command.text for command, code in codes.items() if code}
    history = {description: command for description, command in loss.history.items() if command.text not in failed}
    return Loss(loss.root, files, history)


class _Owners:
    """Tells the child's work from that of others. In doubt it is another's, since a challenge costs only one call."""

    def __init__(self, setup: SiteSetup, baseline: Baseline) -> None:
        self._workspace, self._root, self._baseline = setup.workspace, setup.root, baseline
        self._attribution = setup.attribution()

    def add_to(
        self, loss: Loss, call: Event, command: SimpleCommand, git_command: GitCall, earlier: Sequence[GitCall]
    ) -> None:
        """Adds to `loss` the files, commits and stashes of others that one git command in the call would discard."""
        directory = paths.expand_home(git_command.directory or ".", self._workspace.home)
        folder = paths.join(self._workspace.cwd, call.cwd, directory)
        git = Git.discover(self._workspace, folder)
        if git is None:
            return
        risk = at_risk(git_command, git, folder, earlier)
        loss.files |= self._workspace.digests_by_path(self._others_files(risk.files, git))
        history = []
        for commit in self._others_commits(risk.commits, git):
            history.append(f'commit {commit.hash[:7]} "{shorten(commit.subject, 50)}"')
        for stash in risk.stashes:
            if self._holds_others_work(stash, git):
                history.append(f'the stash "{shorten(stash.subject, 50)}"')
        if risk.unseen_on:
            history.append(f"any commits that {risk.unseen_on} has gained since the last fetch")
        loss.history |= dict.fromkeys(history, command)

    def _others_files(self, files: Sequence[str], git: Git) -> list[str]:
        """Returns the existing files whose uncommitted content is not known to be the child's alone, less caches."""
        wanted = [path for path in files if not is_by_product(path, git.root)]
        others = []
        for path, info in self._workspace.stat_by_path(wanted).items():
            if info.kind != "file":
                continue
            is_own = not self._baseline.is_older(info) and self._attribution.of_file(path, info.changed_at) == "child"
            if not is_own or self._was_begun_by_others(path, git):
                others.append(path)
        return others[:_MOST_FILES]

    def _was_begun_by_others(self, path: str, git: Git) -> bool:
        """True if a sibling wrote the file, or it already had uncommitted changes before the child's first edit."""
        if self._attribution.is_named_by_a_sibling(path):
            return True
        if self._baseline.git and git.root == self._root:
            return path in self._baseline.git.dirty
        # The baseline has no status of any other repository, only the content of files before their first write.
        before = self._baseline.snapshot_of(path)
        if before is None or before.content is None:
            return False
        return os.fsdecode(before.content) != git.run("cat-file", "blob", f"HEAD:{paths.relative(path, git.root)}")

    def _others_commits(self, commits: Sequence[Commit], git: Git) -> list[Commit]:
        """Returns the commits that the child did not make, or that include edits by others."""
        if not commits:
            return []
        new = self._new_since_the_baseline([commit.hash for commit in commits], git)
        own = [commit for commit in commits if commit.hash in new and self._is_made_by_the_child(commit)]
        return [commit for commit in commits if commit not in own or self._holds_others_edits(commit, git)]

    def _new_since_the_baseline(self, hashes: list[str], git: Git) -> list[str]:
        """Returns the hashes, of these commits and their ancestors, that are new and so may be the child's own."""
        state = self._baseline.git
        if state is None:
            return hashes
        tips = {*filter(None, [state.head]), *state.branches.values(), *state.remote_tips}
        if not tips:
            return hashes
        return git.output("rev-list", "--ignore-missing", *hashes, "--not", *tips).split()

    def _holds_others_edits(self, commit: Commit, git: Git) -> bool:
        """True if a commit includes a file that others had edited, as `git commit -a` does with the user's changes."""
        return any(self._was_begun_by_others(path, git) for path in changed_by(commit, git))

    def _is_made_by_the_child(self, commit: Commit) -> bool:
        """True if the commit was made after the baseline, by a command of the child's."""
        # git keeps whole seconds.
        if commit.made_at < int(self._baseline.clock - self._baseline.slack):
            return False
        owner = self._attribution.of_git_move(commit.made_at, commit.subject, branch="", in_another_worktree=False)
        return owner == "child"

    def _holds_others_work(self, stash: Commit, git: Git) -> bool:
        """True if a stash holds content that is not in the work tree, and is not known to be the child's alone."""
        files = held_by(stash, git)
        # The subject is blanked, or the stash would be matched against `git commit` commands.
        if self._is_made_by_the_child(stash._replace(subject="")) and any(map(self._attribution.child_writes, files)):
            return any(self._was_begun_by_others(path, git) for path in files)
        return bool(files)
