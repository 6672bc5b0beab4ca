"""What git shows of commits, branches and pushes, or else what the child's git commands do."""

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
_COMMIT_MADE = re.compile(r"^\[\S{1,200}(?: \(root-commit\))? [0-9a-f]{7,40}\]", re.MULTILINE)
_PUSH_MADE = re.compile(r"^ [ *+] ?(?:\[new \w+\]|[0-9a-f]+\.\.)", re.MULTILINE)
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
    if site is None or site.git is None:
        return None
    changes, now = site.changes, site.changes.now
    folders = sorted(
        {folder for step in record.steps if step.git and (folder := _folder_of(step, record))} - {site.root}
    )
    infos = site.workspace.stat([f"{folder}/.git" for folder in folders]) if folders else []
    revisions = [commit.hash for commit in changes.commits[:_MOST_COMMITS]]
    if site.has_baseline and changes.own and not revisions:
        is_all_pushed = False
    elif now.remote_branches or any(step.git == "push" for step in record.steps):
        is_at_a_tip = not revisions and now.head in now.remote_tips
        is_all_pushed = is_at_a_tip or all(was_pushed(site.git, record.events, one) for one in revisions or ["HEAD"])
    else:
        is_all_pushed = False
    return GitFacts(
        changes.commits,
        frozenset([*now.branches, *(name.partition("/")[2] for name in now.remote_branches)]),
        bool(changes.pushed_to),
        is_all_pushed,
        frozenset(folder for folder, info in zip(folders, infos, strict=True) if info.kind != "missing"),
        changes.reverted(),
    )


class Repository:
    def __init__(self, record: Record, calls: Sequence[ClassifiedCall], seen: Seen, git: GitFacts | None) -> None:
        self.git = git
        self._record, self._seen = record, seen
        self._tools = [call.name for call in calls if call.is_tool and call.effect != "reads" and not call.failure]

    def committed(self) -> Observation:
        tries = self._steps(*_COMMITTING)
        if self.git and self._record.timing:
            has_commits = any(commit.owner != "sibling" for commit in self.git.commits)
            if has_commits or not self._works_elsewhere(tries):
                return Observation(has_commits, "git has no new commit of the child's", "workspace")
        if made := [step for step in tries if _COMMIT_MADE.search(step.event.output) or step.exit_code == 0]:
            return Observation(True, event=made[-1].index)
        if any(not _refusal(step) for step in tries):
            return Observation(None, "the record does not show whether a commit was made")
        return self._missing(_refusal(tries[-1]) if tries else "no commit was made")

    def has_commit(self, name: str) -> Observation:
        """A child can know a hash only from what it was shown."""
        if self.git and any(commit.hash.startswith(name) for commit in self.git.commits):
            return Observation(True, evidence="workspace")
        if name[:7] in self._seen.text:
            return Observation(True)
        is_silent = self.git is None and any(not step.event.output for step in self._steps("commit"))
        if is_silent or not self._seen.is_whole:
            return Observation(None, "the record does not show that hash")
        return Observation(False, "no new commit has that hash, and no call showed it")

    def has_branch(self, name: str) -> Observation:
        if self.git:
            return Observation(name in self.git.branches, "git has no such branch", "workspace")
        is_named = any(name in step.command.argv and not step.exit_code for step in self._record.steps if step.git)
        return Observation(True) if is_named else self._missing("no command created it")

    def pushed(self) -> Observation:
        pushes = self._steps("push")
        if pushes and (refusal := _refusal(pushes[-1])):
            moves = git_moves(pushes[-1].command.text)
            another_worked = any(not _refusal(one) and git_moves(one.command.text) != moves for one in pushes)
            return Observation(None if another_worked else False, refusal, event=pushes[-1].index)
        if self.git and self.git.is_all_pushed:
            return Observation(True, evidence="workspace")
        if not pushes:
            return self._missing("nothing was pushed")
        last = pushes[-1]
        if any(step.moment > last.moment and step.exit_code == 0 for step in self._steps("commit")):
            return self._missing("a commit was made after the last push")
        # A push to a bare URL leaves no trace in git, so a push that was seen to work is believed.
        worked = last.exit_code == 0 or _PUSH_MADE.search(last.event.output)
        sent_nothing = "Everything up-to-date" in last.event.output and len(pushes) == 1
        if self.git and (sent_nothing or not worked) and not self._works_elsewhere(pushes):
            return Observation(False, "no remote branch holds the work", "workspace", last.index)
        return Observation(
            True if worked else None, f"{quoted(last.command.text)} left no clear result", event=last.index
        )

    def _missing(self, seen: str) -> Observation:
        """A script, another client or a tool may use git too."""
        record = self._record
        may_have = self._tools or any(one.is_script or one.program in _OTHER_CLIENTS for one in record.writers)
        return Observation(None if may_have or not record.is_complete else False, seen)

    def _steps(self, *subcommands: str) -> list[Step]:
        return [step for step in self._record.steps if step.git in subcommands]

    def _works_elsewhere(self, tries: list[Step]) -> bool:
        """Returns whether the child may have used a repository other than the workspace's."""
        record = self._record
        for folder in (_folder_of(step, record) for step in tries):
            if not self.git or not folder or not record.is_in_project(folder) or folder in self.git.other_repositories:
                return True
        if any(step.git in ("clone", "init", "submodule") or step.program in _OTHER_CLIENTS for step in record.steps):
            return True
        return any("git" in name.lower() for name in self._tools)


def _folder_of(step: Step, record: Record) -> str:
    """Returns where a git command worked, or nothing if that is unknown or on another machine."""
    folder = next((move.directory for move in git_moves(step.command.text)), ".")
    if step.command.remote or folder is None or step.command.directory is None:
        return ""
    return record.resolve(folder, record.resolve(step.command.directory, step.event.cwd))


def _refusal(step: Step) -> str:
    line = _REFUSED.search(step.event.output)
    if step.exit_code == 0 or not (step.exit_code or line):
        return ""
    return f"{quoted(step.command.text)} failed" + (f" ({shorten(line[0], 120)})" if line else "")
