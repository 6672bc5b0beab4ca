"""Finds which branches moved since the baseline, which commits were made, and by whom."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from delegate_verify.changes.attribution import Attribution, Owner
from delegate_verify.changes.git_state import GitState
from delegate_verify.workspace.git import Git

_MOST_MOVES = 20
_MOST_COMMITS = 200
_MOST_KNOWN_TIPS = 300
_MOST_REFLOG_ENTRIES = 1_000
_CLOCK_SLACK = 2
# As in `1a2b3c refs/heads/main@{1700000000} commit: Fix the parser`.
_REFLOG_ENTRY = re.compile(r"^(\w+) (\S+)@\{(\d+)\} ?(.*)", re.MULTILINE)
# A reflog message that points a ref at a commit that already existed, such as `reset: moving to HEAD~1`,
# `rebase (abort): ...` or `pull: Fast-forward`.
_MAKES_NO_COMMIT = re.compile(
    r"(?!commit)(?:fetch|clone|reset|checkout|[Bb]ranch|update by push|[^:]*\((?:start|abort|reset)\):"
    r"|.*: (?:[Ff]ast-forward|storing head|forced-update|returning to ))"
)
# A reflog message such as `pull: Fast-forward` or `merge FETCH_HEAD: ...`.
_FETCHES = re.compile(r"fetch|pull|(?!commit).*FETCH_HEAD")
_KINDS = {"A": "added", "D": "deleted"}


class Commit(NamedTuple):
    """A commit that was made in this repository since the baseline."""

    hash: str
    branches: tuple[str, ...]
    """Empty for a commit on a detached HEAD."""
    paths: tuple[str, ...]
    owner: Owner


class Move(NamedTuple):
    """A branch that was created or now points at another commit."""

    branch: str
    """Empty for a detached HEAD."""
    before: str | None
    after: str | None
    owner: Owner


class CommittedChange(NamedTuple):
    kind: str
    """`added`, `modified` or `deleted`."""
    author: Owner


@dataclass
class CommitHistory:
    """What happened to the repository's history since the baseline."""

    moves: list[Move] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    committed: dict[str, CommittedChange] = field(default_factory=dict)
    """The net effect of the new commits on each path."""
    brought_in: set[str] = field(default_factory=set)
    """Every path that differs between the old HEAD and the new, also through a checkout, merge or pull."""
    arrived: set[str] = field(default_factory=set)
    """The paths that commits from elsewhere changed."""
    resolved: set[str] = field(default_factory=set)
    """The paths that a merge made by hand left unlike either side."""


class _LoggedCommit(NamedTuple):
    hash: str
    committed_at: int
    subject: str
    kinds: dict[str, str]
    """How it changed each path."""


class _ReflogEntry(NamedTuple):
    hash: str
    ref: str
    at: int
    message: str

    @property
    def makes_a_commit(self) -> bool:
        """False if the entry only points the ref at an existing commit, as does a rebase with nothing to replay."""
        return not _MAKES_NO_COMMIT.match(self.message) and not self.message.endswith(f" onto {self.hash}")

    @property
    def subject(self) -> str:
        """The commit's subject if the entry comes from `git commit`, and otherwise empty."""
        return self.message.partition(": ")[2] if self.message.startswith("commit") else ""


class _Reflog:
    """Tells a commit that was made in this repository from one that was fetched."""

    def __init__(self, log: str, since: float, attribution: Attribution) -> None:
        """Parses the reflog, and notes which commits were made or merged here after `since`, and any fetch."""
        self._since, self._attribution = since, attribution
        self._entries = [_ReflogEntry(hash_, ref, int(at), text) for hash_, ref, at, text in _REFLOG_ENTRY.findall(log)]
        recent = [entry for entry in self._entries if entry.at >= since]
        self._made_at = {entry.hash: entry.at for entry in recent if entry.makes_a_commit}
        self.merged_by_hand = {entry.hash for entry in recent if entry.message.startswith("commit (merge)")}
        self._has_fetched = any(_FETCHES.match(entry.message) for entry in recent)

    def last(self, branch: str) -> _ReflogEntry | None:
        """Returns the newest entry for a branch, or for HEAD if the name is empty."""
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        return next((entry for entry in self._entries if entry.ref == ref), None)

    def author_of(self, commit: _LoggedCommit, branch: str, in_another_worktree: bool) -> Owner | None:
        """Returns who made a commit here since the baseline, or None if it was fetched or is older."""
        attribution = self._attribution
        if commit.hash in self._made_at:
            return attribution.of_git_move(self._made_at[commit.hash], commit.subject, branch, in_another_worktree)
        if commit.committed_at >= self._since:
            # No entry tells of a commit from a worktree that is gone, or where reflogs are off.
            if self._has_fetched and not attribution.child_typed_subject(commit.subject):
                return None
            return attribution.of_git_move(commit.committed_at, commit.subject, branch, in_another_worktree)
        # A commit with a backdated time gets that time in the reflog too.
        last = self.last(branch)
        if last is None or last.hash != commit.hash or not last.makes_a_commit:
            return None
        return "child" if attribution.child_typed_subject(commit.subject) else "unknown"


def read_history(git: Git, before: GitState, now: GitState, since: float, attribution: Attribution) -> CommitHistory:
    """Returns the branch moves and the commits between two states of a repository, each with its owner."""
    tips = _moved_tips(before, now)
    if not tips and before.head == now.head:
        return CommitHistory()
    calls = [_reflog_call(before, now, tips)]
    for branch, tip in tips.items():
        start = before.branches.get(branch, before.head) or tip
        calls += [_new_commits_call(before, tip), _difference_call(start, tip)]
    entries, *answers = (answer or "" for answer in git.run_all(calls))
    builder = _HistoryBuilder(git, before, _Reflog(entries, since - _CLOCK_SLACK, attribution), attribution)
    for (branch, tip), log, difference in zip(tips.items(), answers[::2], answers[1::2], strict=True):
        builder.add_branch(branch, tip, log, difference)
    return builder.finish(now.head)


class _HistoryBuilder:
    """Builds a `CommitHistory` from git's answers about each branch that moved."""

    def __init__(self, git: Git, before: GitState, reflog: _Reflog, attribution: Attribution) -> None:
        self._git, self._before, self._reflog, self._attribution = git, before, reflog, attribution
        self._history = CommitHistory()
        self._commits: dict[str, Commit] = {}

    def add_branch(self, branch: str, tip: str, log: str, difference: str) -> None:
        """Adds a branch's new commits and its move. A branch that only took in fetched commits has not moved.

        `log` is git's list of the new commits, and `difference` its list of what they change in all.
        """
        old_tip = self._before.branches.get(branch)
        in_another_worktree = branch in self._before.checked_out_elsewhere
        net_kinds = _parse_name_status(self._git, difference) if old_tip or self._before.head else None
        owner, is_only_fetched = None, False
        if last := self._reflog.last(branch):
            owner = self._attribution.of_git_move(last.at, last.subject, branch, in_another_worktree)
            is_only_fetched = _FETCHES.match(last.message) is not None
        for commit in _parse_log(self._git, log, self._reflog.merged_by_hand):
            author = self._reflog.author_of(commit, branch, in_another_worktree)
            if author is None:
                self._history.arrived.update(commit.kinds)
                continue
            is_only_fetched = False
            if owner is None:
                owner = author
            self._add_commit(commit, branch, author)
            if author == "child" or not in_another_worktree:
                self._add_committed_paths(commit, author, net_kinds)
        if not is_only_fetched:
            self._history.moves.append(Move(branch, old_tip, tip, owner or "unknown"))

    def finish(self, head: str | None) -> CommitHistory:
        """Returns the history, with the paths that differ between the baseline's HEAD and this one."""
        self._history.commits = list(self._commits.values())
        old_head = self._before.head
        if old_head and head and old_head != head:
            difference = self._git.output(*_difference_call(old_head, head))
            self._history.brought_in = set(_parse_name_status(self._git, difference))
        return self._history

    def _add_commit(self, logged: _LoggedCommit, branch: str, author: Owner) -> None:
        """Records a commit that was made here. If it is already recorded, adds this branch to it."""
        if logged.hash in self._reflog.merged_by_hand:
            self._history.resolved.update(logged.kinds)
        commit = self._commits.setdefault(logged.hash, Commit(logged.hash, (), tuple(logged.kinds), author))
        if branch:
            self._commits[logged.hash] = commit._replace(branches=(*commit.branches, branch))

    def _add_committed_paths(self, commit: _LoggedCommit, author: Owner, net_kinds: dict[str, str] | None) -> None:
        """Records the paths that a commit changed, less those that the branch's other new commits changed back.

        `net_kinds` is what the branch changed in all. It is None if the repository had no commit to compare with.
        """
        kinds = commit.kinds if net_kinds is None else net_kinds
        for path in commit.kinds:
            if path in kinds:
                self._history.committed.setdefault(path, CommittedChange(kinds[path], author))


def _moved_tips(before: GitState, now: GitState) -> dict[str, str]:
    """Returns the new tip of each branch that moved, up to a limit. A detached HEAD has the empty name."""
    tips = {name: tip for name, tip in now.branches.items() if before.branches.get(name) != tip}
    if now.branch is None and now.head and now.head != before.head:
        tips[""] = now.head
    return dict(list(tips.items())[:_MOST_MOVES])


def _reflog_call(before: GitState, now: GitState, tips: dict[str, str]) -> tuple[str, ...]:
    """Returns the git arguments that print the reflogs of HEAD and of the local and remote branches that moved."""
    fetched_to = [name for name, tip in now.remote_branches.items() if before.remote_branches.get(name) != tip]
    refs = [f"refs/heads/{name}" for name in tips if name]
    refs += [f"refs/remotes/{name}" for name in fetched_to[:_MOST_MOVES]]
    if now.head:
        refs.append("HEAD")
    return ("log", "-g", f"-n{_MOST_REFLOG_ENTRIES}", "--date=unix", "--format=%H %gD %gs", *refs, "--")


def _new_commits_call(before: GitState, tip: str) -> tuple[str, ...]:
    """Returns the git arguments that list the commits under `tip` which the baseline lacked, with their files."""
    known = [*filter(None, [before.head]), *before.branches.values(), *before.remote_tips][:_MOST_KNOWN_TIPS]
    shape = ("-z", "--format=%x01%H %ct %p%x02%s", "--name-status", "-c", "--no-renames", "--root", "--ignore-missing")
    return ("log", *shape, f"-n{_MOST_COMMITS}", tip, "--not", *known, "--")


def _difference_call(old: str, new: str) -> tuple[str, ...]:
    """Returns the git arguments that list the files which differ between two commits."""
    return ("diff-tree", "-r", "-z", "--name-status", "--no-renames", old, new)


def _parse_log(git: Git, log: str, merged_by_hand: set[str]) -> Iterator[_LoggedCommit]:
    """Yields the commits in the output of `_new_commits_call`. A merge that git made by itself is given no files."""
    for record in log.split("\x01")[1:]:
        header, _, statuses = record.partition("\0")
        fields, _, subject = header.strip().partition("\x02")
        if " " not in fields:
            continue
        hash_, committed_at, *parents = fields.split()
        if not committed_at.isdigit():
            continue
        is_automatic_merge = len(parents) > 1 and hash_ not in merged_by_hand
        kinds = {} if is_automatic_merge else _parse_name_status(git, statuses.lstrip("\n\0"))
        yield _LoggedCommit(hash_, int(committed_at), subject, kinds)


def _parse_name_status(git: Git, output: str) -> dict[str, str]:
    """Returns `added`, `modified` or `deleted` by absolute path, from git's `--name-status -z` output."""
    words = output.split("\0")
    pairs = zip(words[::2], words[1::2], strict=False)
    return {f"{git.root.rstrip('/')}/{path}": _KINDS.get(status, "modified") for status, path in pairs if path}
