"""Which refs moved since the baseline, and the commits that were made."""

from __future__ import annotations

import re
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
_REFLOG_ENTRY = re.compile(r"^(\w+) (\S+)@\{(\d+)\} ?(.*)", re.MULTILINE)
# The entries that point a ref at a commit that was there already.
_MAKES_NO_COMMIT = re.compile(
    r"(?!commit)(?:fetch|clone|reset|checkout|[Bb]ranch|update by push|[^:]*\((?:start|abort|reset)\):"
    r"|.*: (?:[Ff]ast-forward|storing head|forced-update|returning to ))"
)
_FETCHES = re.compile(r"fetch|pull|(?!commit).*FETCH_HEAD")
_KINDS = {"A": "added", "D": "deleted"}


class Commit(NamedTuple):
    hash: str
    branches: tuple[str, ...]
    """Empty for a commit on a detached HEAD."""
    paths: tuple[str, ...]
    owner: Owner


class Move(NamedTuple):
    branch: str
    """Empty for a detached HEAD."""
    before: str | None
    after: str | None
    owner: Owner


@dataclass
class CommitHistory:
    moves: list[Move] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    committed: dict[str, tuple[str, Owner]] = field(default_factory=dict)
    """The net effect of the new commits on each path."""
    brought_in: set[str] = field(default_factory=set)
    """Every path that differs between the old HEAD and the new, also through a checkout, merge or pull."""
    arrived: set[str] = field(default_factory=set)
    """The paths that commits from elsewhere changed."""
    resolved: set[str] = field(default_factory=set)
    """The paths that a merge made by hand left unlike either side."""


class _Entry(NamedTuple):
    """A line of a reflog."""

    hash: str
    ref: str
    at: int
    message: str

    @property
    def makes_a_commit(self) -> bool:
        return not _MAKES_NO_COMMIT.match(self.message) and not self.message.endswith(f" onto {self.hash}")

    @property
    def subject(self) -> str:
        return self.message.partition(": ")[2] if self.message.startswith("commit") else ""


class _Reflog:
    """Tells a commit that was made in this repository from one that was fetched."""

    def __init__(self, log: str, since: float, attribution: Attribution) -> None:
        self._since, self._attribution = since, attribution
        self._entries = [_Entry(hash_, ref, int(at), text) for hash_, ref, at, text in _REFLOG_ENTRY.findall(log)]
        recent = [entry for entry in self._entries if entry.at >= since]
        self._made_at = {entry.hash: entry.at for entry in recent if entry.makes_a_commit}
        self.merged_by_hand = {entry.hash for entry in recent if entry.message.startswith("commit (merge)")}
        self._has_fetched = any(_FETCHES.match(entry.message) for entry in recent)

    def last(self, branch: str) -> _Entry | None:
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        return next((entry for entry in self._entries if entry.ref == ref), None)

    def author_of(self, hash_: str, committed_at: int, subject: str, branch: str, elsewhere: bool) -> Owner | None:
        """None for a commit that was made somewhere else."""
        attribution = self._attribution
        if hash_ in self._made_at:
            return attribution.of_git_move(self._made_at[hash_], subject, branch, elsewhere)
        if committed_at >= self._since:
            # No entry tells of a commit from a worktree that is gone, or where reflogs are off.
            is_local = not self._has_fetched or attribution.typed_subject(subject)
            return attribution.of_git_move(committed_at, subject, branch, elsewhere) if is_local else None
        # A date that is set back goes into the reflog too.
        if (last := self.last(branch)) and last.hash == hash_ and last.makes_a_commit:
            return "child" if attribution.typed_subject(subject) else "unknown"
        return None


def read_history(git: Git, before: GitState, now: GitState, since: float, attribution: Attribution) -> CommitHistory:
    tips = {name: tip for name, tip in now.branches.items() if before.branches.get(name) != tip}
    if now.branch is None and now.head and now.head != before.head:
        tips[""] = now.head
    history = CommitHistory()
    commits: dict[str, Commit] = {}
    known = [*filter(None, [before.head]), *before.branches.values(), *before.remote_tips][:_MOST_KNOWN_TIPS]
    moved = list(tips.items())[:_MOST_MOVES]
    if not moved and before.head == now.head:
        return history
    fetched_to = [name for name, tip in now.remote_branches.items() if before.remote_branches.get(name) != tip]
    refs = [f"refs/heads/{name}" for name, _ in moved if name]
    refs += [f"refs/remotes/{name}" for name in fetched_to[:_MOST_MOVES]] + ["HEAD"] * bool(now.head)
    logged = ("log", "-g", f"-n{_MOST_REFLOG_ENTRIES}", "--date=unix", "--format=%H %gD %gs", *refs, "--")
    entries, *answers = git.run_all(
        [logged, *(call for name, tip in moved for call in _questions(before, name, tip, known))]
    )
    reflog = _Reflog(entries or "", since - _CLOCK_SLACK, attribution)
    for (branch, tip), log, difference in zip(moved, answers[::2], answers[1::2], strict=True):
        old = before.branches.get(branch)
        elsewhere = branch in before.checked_out_elsewhere
        last = reflog.last(branch)
        owner = attribution.of_git_move(last.at, last.subject, branch, elsewhere) if last else None
        net = _statuses(git, difference) if old or before.head else None
        is_only_fetched = last is not None and _FETCHES.match(last.message) is not None
        for hash_, committed_at, subject, touched in _commits(git, log, reflog.merged_by_hand):
            author = reflog.author_of(hash_, committed_at, subject, branch, elsewhere)
            if author is None:
                history.arrived.update(touched)
                continue
            is_only_fetched = False
            history.resolved.update(touched if hash_ in reflog.merged_by_hand else ())
            commit = commits.get(hash_) or Commit(hash_, (), tuple(touched), author)
            commits[hash_] = commit._replace(branches=(*commit.branches, branch)) if branch else commit
            owner = owner or author
            for path, kind in touched.items():
                if (net is None or path in net) and (author == "child" or not elsewhere):
                    history.committed.setdefault(path, (net[path] if net else kind, author))
        if not is_only_fetched:
            history.moves.append(Move(branch, old, tip, owner or "unknown"))
    history.commits = list(commits.values())
    if before.head and now.head and before.head != now.head:
        history.brought_in = set(_statuses(git, git.run(*_difference(before.head, now.head))))
    return history


def _questions(before: GitState, branch: str, tip: str, known: list[str]) -> list[tuple[str, ...]]:
    """A branch's new commits, and what they come to."""
    shape = ("-z", "--format=%x01%H %ct %p%x02%s", "--name-status", "-c", "--no-renames", "--root", "--ignore-missing")
    log = ("log", *shape, f"-n{_MOST_COMMITS}", tip, "--not", *known, "--")
    return [log, _difference(before.branches.get(branch) or before.head or tip, tip)]


def _difference(old: str, new: str) -> tuple[str, ...]:
    return ("diff-tree", "-r", "-z", "--name-status", "--no-renames", old, new)


def _commits(git: Git, log: str | None, merged_by_hand: set[str]) -> list[tuple[str, int, str, dict[str, str]]]:
    commits = []
    for record in (log or "").split("\x01")[1:]:
        header, _, statuses = record.partition("\0")
        fields, _, subject = header.strip().partition("\x02")
        hash_, made_at, *parents = fields.split() if " " in fields else ("", "")
        # What git merged by itself is nobody's edit.
        is_automatic = len(parents) > 1 and hash_ not in merged_by_hand
        if made_at.isdigit():
            commits.append(
                (hash_, int(made_at), subject, {} if is_automatic else _statuses(git, statuses.lstrip("\n\0")))
            )
    return commits


def _statuses(git: Git, output: str | None) -> dict[str, str]:
    words = (output or "").split("\0")
    pairs = zip(words[::2], words[1::2], strict=False)
    return {f"{git.root.rstrip('/')}/{path}": _KINDS.get(status, "modified") for status, path in pairs if path}
