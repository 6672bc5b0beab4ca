"""What git shows of commits, branches and pushes, or else what the child's git commands do."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from delegate_verify.changes.pushes import was_pushed
from delegate_verify.facts.observation import Observation
from delegate_verify.facts.steps import Step
from delegate_verify.shell import git_moves
from delegate_verify.support.text import listed, quoted, shorten

if TYPE_CHECKING:
    from delegate_verify.facts.record import Facts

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


class Repository:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        site = facts.site
        self._site = site if site and site.git else None

    def committed(self, branch: str = "") -> Observation:
        site, tries = self._site, self._steps(*_COMMITTING)
        if site and site.has_baseline:
            commits = [commit for commit in site.changes.commits if commit.owner != "sibling"]
            branches = {name for commit in commits for name in commit.branches}
            if branch and branches and branch not in branches and self._is_branch(branch):
                return Observation(False, f"the new commits are on {listed(sorted(branches))}", "workspace")
            if commits or not self._works_elsewhere(tries):
                return Observation(bool(commits), "git has no new commit of the child's", "workspace")
        if made := [step for step in tries if _COMMIT_MADE.search(step.event.output) or step.exit_code == 0]:
            return Observation(True, event=made[-1].index)
        if any(not _refusal(step) for step in tries):
            return Observation(None, "the record does not show whether a commit was made")
        return self._missing(_refusal(tries[-1]) if tries else "no commit was made")

    def has_commit(self, name: str) -> Observation:
        facts, site = self._facts, self._site
        if site and site.git and site.git.run("cat-file", "-e", f"{name}^{{commit}}") is not None:
            return Observation(True, evidence="workspace")
        if any(name.startswith(one[: len(name)]) for one in re.findall(rf"\b{name[:7]}[0-9a-f]*", facts.seen.text)):
            return Observation(True)
        if site and not self._works_elsewhere(self._steps(*_COMMITTING)):
            return Observation(False, "git has no such commit", "workspace")
        is_silent = any(not (step.exit_code or step.event.output) for step in self._steps("commit"))
        return Observation(
            False if facts.seen.is_whole and not is_silent else None, "no recorded output shows that hash"
        )

    def has_branch(self, name: str) -> Observation:
        if self._is_branch(name):
            return Observation(True, evidence="workspace")
        naming = (step for step in self._facts.steps if name in step.command.argv)
        if made := next((step for step in naming if not (step.only_looks or step.exit_code)), None):
            return Observation(None if self._site else True, "it is no longer there", event=made.index)
        if self._site and not self._works_elsewhere([]):
            return Observation(False, "git has no such branch", "workspace")
        return self._missing("no command created it")

    def pushed(self) -> Observation:
        pushes = self._steps("push")
        if pushes and (refusal := _refusal(pushes[-1])):
            moves = git_moves(pushes[-1].command.text)
            another_worked = any(not _refusal(one) and git_moves(one.command.text) != moves for one in pushes)
            return Observation(None if another_worked else False, refusal, event=pushes[-1].index)
        if self._is_all_pushed():
            return Observation(True, evidence="workspace")
        if not pushes:
            return self._missing("nothing was pushed")
        last = pushes[-1]
        if any(step.moment > last.moment and step.exit_code == 0 for step in self._steps("commit")):
            return self._missing("a commit was made after the last push")
        # A push to a bare URL leaves no trace in git, so a push that was seen to work is believed.
        worked = last.exit_code == 0 or _PUSH_MADE.search(last.event.output)
        sent_nothing = "Everything up-to-date" in last.event.output and len(pushes) == 1
        if self._site and (sent_nothing or not worked) and not self._works_elsewhere(pushes):
            return Observation(False, "no remote branch holds the work", "workspace", last.index)
        return Observation(
            True if worked else None, f"{quoted(last.command.text)} left no clear result", event=last.index
        )

    def ran(self, subcommand: str) -> Observation:
        """For a merge, a rebase or a tag. One that stopped at a conflict may have been finished by a later step."""
        tries = self._steps(subcommand, "pull")
        if not tries:
            return self._missing(f"`git {subcommand}` was never run")
        last = tries[-1]
        is_finished = not last.exit_code or any(step.moment > last.moment for step in self._steps(*_COMMITTING))
        return Observation(is_finished, _refusal(last), event=last.index)

    def _missing(self, seen: str) -> Observation:
        """A script, another client or a tool may use git too."""
        facts = self._facts
        may_have = facts.opaque_calls or any(one.is_script or one.program in _OTHER_CLIENTS for one in facts.writers)
        return Observation(None if may_have or not facts.is_complete else False, seen)

    def _steps(self, *subcommands: str) -> list[Step]:
        return [step for step in self._facts.steps if step.git in subcommands]

    def _is_branch(self, name: str) -> bool:
        site, refs = self._site, (f"refs/heads/{name}", f"refs/remotes/{name}", f"refs/remotes/*/{name}")
        return bool(site and site.git and (name == site.changes.branch_now or site.git.run("for-each-ref", *refs)))

    def _is_all_pushed(self) -> bool:
        site = self._site
        if site is None or site.git is None:
            return False
        revisions = [commit.hash for commit in site.changes.commits[:_MOST_COMMITS]]
        is_uncommitted = site.has_baseline and site.changes.own and not revisions
        git, events = site.git, self._facts.events
        return not is_uncommitted and all(was_pushed(git, events, one) for one in revisions or ["HEAD"])

    def _works_elsewhere(self, tries: list[Step]) -> bool:
        """Whether the child may have used a repository other than the workspace's."""
        facts, site = self._facts, self._site
        for step in tries:
            folder = next((move.directory for move in git_moves(step.command.text)), ".")
            if site is None or step.command.remote or folder is None or step.command.directory is None:
                return True
            place = facts.resolve(folder, facts.resolve(step.command.directory, step.event.cwd))
            if not facts.is_in_project(place) or (
                place != site.root and site.files.stat(f"{place}/.git").kind != "missing"
            ):
                return True
        elsewhere = any(
            one.git in ("clone", "init", "submodule") or one.program in _OTHER_CLIENTS for one in facts.steps
        )
        return elsewhere or any("git" in call.name.lower() for call in facts.opaque_calls)


def _refusal(step: Step) -> str:
    line = _REFUSED.search(step.event.output)
    if step.exit_code == 0 or not (step.exit_code or line):
        return ""
    return f"{quoted(step.command.text)} failed" + (f" ({shorten(line[0], 120)})" if line else "")
