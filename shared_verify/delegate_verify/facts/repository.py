"""Checks commits, branches and pushes against the repository, or else against the child's git commands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.changes.commits import Commit
from delegate_verify.changes.pushes import was_pushed
from delegate_verify.changes.site import Site
from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.observation import Observation
from delegate_verify.facts.record import Record
from delegate_verify.facts.seen import Seen
from delegate_verify.facts.steps import Step
from delegate_verify.shell import git_moves
from delegate_verify.support.text import quoted, shorten

_COMMITTING = ("commit", "merge", "cherry-pick", "revert", "rebase", "am")
# What git prints after a commit: "[main 1a2b3c4]".
_COMMIT_MADE = re.compile(r"^\[\S{1,200}(?: \(root-commit\))? [0-9a-f]{7,40}\]", re.MULTILINE)
# What git prints after a push: " * [new branch]" or "   1a2b3c4..5d6e7f8".
_PUSH_MADE = re.compile(r"^ [ *+] ?(?:\[new \w+\]|[0-9a-f]+\.\.)", re.MULTILINE)
# The line with which git refuses a commit or a push: "nothing to commit" or " ! [rejected]".
_REFUSED = re.compile(
    r"^(?:nothing (?:added )?to commit|no changes added|fatal:|Aborting commit"
    r"| ! \[|error: (?:failed to push|src ref)).*",
    re.MULTILINE,
)
_OTHER_CLIENTS = ("gh", "glab", "hg", "jj", "svn", "gt", "cz")
_MOST_COMMITS = 20


class GitFacts(NamedTuple):
    """What the workspace's own repository shows."""

    commits: Sequence[Commit]
    """The new commits, whoever made them."""
    branches: frozenset[str]
    has_pushed: bool
    is_all_pushed: bool
    other_repositories: frozenset[str]
    """The folders in which the child used git, and which have a repository of their own."""
    reverted: Sequence[str]
    """The files whose earlier uncommitted changes are gone."""


def read_git(record: Record, site: Site | None) -> GitFacts | None:
    """Returns what the workspace's git repository shows, or None if there is none to look at."""
    if site is None or site.git is None:
        return None
    changes = site.changes
    remote_branches = [name.partition("/")[2] for name in changes.now.remote_branches]
    return GitFacts(
        commits=changes.commits,
        branches=frozenset([*changes.now.branches, *remote_branches]),
        has_pushed=bool(changes.pushed_to),
        is_all_pushed=_is_all_pushed(record, site),
        other_repositories=_other_repositories(record, site),
        reverted=changes.reverted(),
    )


def _is_all_pushed(record: Record, site: Site) -> bool:
    """True if a remote holds every new commit, or holds HEAD if the child made no commit and changed no file."""
    git, changes = site.git, site.changes
    tried_to_push = any(step.git == "push" for step in record.steps)
    may_have_a_remote = changes.now.remote_branches or tried_to_push
    if git is None or not may_have_a_remote:
        return False
    if changes.commits:
        return all(was_pushed(git, record.events, commit.hash) for commit in changes.commits[:_MOST_COMMITS])
    if site.has_baseline and changes.own:
        return False
    return changes.now.head in changes.now.remote_tips or bool(was_pushed(git, record.events, "HEAD"))


def _other_repositories(record: Record, site: Site) -> frozenset[str]:
    """Returns the folders, other than the root, in which the child used git and which have their own repository."""
    used = {_folder_of(step, record) for step in record.steps if step.git}
    folders = sorted(used - {"", site.root})
    if not folders:
        return frozenset()
    infos = site.workspace.stat([f"{folder}/.git" for folder in folders])
    return frozenset(folder for folder, info in zip(folders, infos, strict=True) if info.kind != "missing")


class Repository:
    """Tests a report's claims about git. `git` is None if the workspace's repository cannot be seen."""

    def __init__(self, record: Record, calls: Sequence[ClassifiedCall], seen: Seen, git: GitFacts | None) -> None:
        """Keeps the evidence, and the names of the tools that may have acted and so may have used git unseen."""
        self.git = git
        self._record = record
        self._seen = seen
        self._acting_tools = [call.name for call in calls if call.is_tool and call.may_have_acted]

    def committed(self) -> Observation:
        """Returns whether the child made a commit, by the repository if it was watched and otherwise by the calls."""
        attempts = self._git_steps(*_COMMITTING)
        if self.git and self._record.timing:
            has_commits = any(commit.owner != "sibling" for commit in self.git.commits)
            if has_commits or not self._may_use_another_repository(attempts, self.git):
                return Observation(has_commits, "git shows no new commit by the subagent", "workspace")
        if not attempts:
            return self._refuted_or_unknown("no commit was made")
        for step in reversed(attempts):
            if step.exit_code == 0 or _COMMIT_MADE.search(step.event.output):
                return Observation(True, event=step.index)
        if all(_refusal(step) for step in attempts):
            return self._refuted_or_unknown(_refusal(attempts[-1]))
        return Observation(None, "the record does not show whether a commit was made")

    def has_commit(self, name: str) -> Observation:
        """Returns whether a commit hash in the report is real: a new commit has it, or a call showed it."""
        if self.git and any(commit.hash.startswith(name) for commit in self.git.commits):
            return Observation(True, evidence="workspace")
        if name[:7] in self._seen.text:
            return Observation(True)
        committed_silently = self.git is None and any(not step.event.output for step in self._git_steps("commit"))
        if committed_silently or not self._seen.is_whole:
            return Observation(None, "the record does not show that hash")
        return Observation(False, "no new commit has that hash, and no call showed it")

    def has_branch(self, name: str) -> Observation:
        """Returns whether a branch exists, by the repository or else by a successful git command that names it."""
        if self.git:
            return Observation(name in self.git.branches, "git has no such branch", "workspace")
        if any(name in step.command.argv and not step.exit_code for step in self._record.steps if step.git):
            return Observation(True)
        return self._refuted_or_unknown("no command created it")

    def pushed(self) -> Observation:
        """Returns whether the child's work reached a remote, by the repository and the child's last `git push`."""
        pushes = self._git_steps("push")
        if pushes and _refusal(pushes[-1]):
            return _after_a_refused_push(pushes)
        if self.git and self.git.is_all_pushed:
            return Observation(True, evidence="workspace")
        if not pushes:
            return self._refuted_or_unknown("nothing was pushed")
        last = pushes[-1]
        if any(step.moment > last.moment and step.exit_code == 0 for step in self._git_steps("commit")):
            return self._refuted_or_unknown("a commit was made after the last push")
        # A push to a bare URL leaves no trace in git, so a push that was seen to work is believed.
        worked = last.exit_code == 0 or _PUSH_MADE.search(last.event.output)
        sent_nothing = "Everything up-to-date" in last.event.output and len(pushes) == 1
        is_in_doubt = sent_nothing or not worked
        if is_in_doubt and self.git and not self._may_use_another_repository(pushes, self.git):
            return Observation(False, "no remote branch holds the work", "workspace", last.index)
        holds = True if worked else None
        return Observation(holds, f"{quoted(last.command.text)} left no clear result", event=last.index)

    def _refuted_or_unknown(self, seen: str) -> Observation:
        """Refutes a claim for the reason `seen`, or gives "unknown" if a script, tool or lost call may bear it out."""
        if self._acting_tools or not self._record.is_complete:
            return Observation(None, seen)
        if any(step.is_script or step.program in _OTHER_CLIENTS for step in self._record.writers):
            return Observation(None, seen)
        return Observation(False, seen)

    def _git_steps(self, *subcommands: str) -> list[Step]:
        """Returns the child's recorded git commands that have one of these subcommands, such as "push", in order."""
        return [step for step in self._record.steps if step.git in subcommands]

    def _may_use_another_repository(self, attempts: list[Step], git: GitFacts) -> bool:
        """True if the child may have committed or pushed in a repository other than the workspace's own."""
        record = self._record
        for step in attempts:
            folder = _folder_of(step, record)
            if not folder or not record.is_in_project(folder) or folder in git.other_repositories:
                return True
        if any(step.git in ("clone", "init", "submodule") or step.program in _OTHER_CLIENTS for step in record.steps):
            return True
        return any("git" in name.lower() for name in self._acting_tools)


def _after_a_refused_push(pushes: Sequence[Step]) -> Observation:
    """Returns that the work was not pushed, as the last push was refused, or "unknown" if a different push worked."""
    last = pushes[-1]
    last_moves = git_moves(last.command.text)
    another_worked = any(not _refusal(push) and git_moves(push.command.text) != last_moves for push in pushes)
    return Observation(None if another_worked else False, _refusal(last), event=last.index)


def _folder_of(step: Step, record: Record) -> str:
    """Returns the folder in which a git command worked, or "" if that is unknown or on another machine."""
    if step.command.remote or step.command.directory is None:
        return ""
    folder = next((move.directory for move in git_moves(step.command.text)), ".")
    if folder is None:
        return ""
    return record.resolve(folder, record.resolve(step.command.directory, step.event.cwd))


def _refusal(step: Step) -> str:
    """Returns a clause saying that a git command failed, with any reason that git gave, or "" if it did not."""
    if step.exit_code == 0:
        return ""
    failed = f"{quoted(step.command.text)} failed"
    if line := _REFUSED.search(step.event.output):
        return f"{failed} ({shorten(line[0], 120)})"
    return failed if step.exit_code else ""
