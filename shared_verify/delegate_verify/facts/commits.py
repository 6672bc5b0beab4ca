"""Which refs moved since the baseline, and the commits that were made."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from delegate_verify.facts.attribution import Attribution, Owner
from delegate_verify.facts.git_state import GitState
from delegate_verify.workspace.git import Git

_MOST_MOVES = 20
_MOST_COMMITS = 200
_MOST_KNOWN_TIPS = 300
_REFLOG_ENTRY = re.compile(r"@\{(\d+)\}(?: commit[^:]*: (.*))?")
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
class History:
    moves: list[Move] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    committed: dict[str, tuple[str, Owner]] = field(default_factory=dict)
    """The net effect of the new commits on each path."""
    brought_in: set[str] = field(default_factory=set)
    """Every path that differs between the old HEAD and the new, also through a checkout, merge or pull."""


def read_history(git: Git, before: GitState, now: GitState, since: float, attribution: Attribution) -> History:
    tips = {name: tip for name, tip in now.branches.items() if before.branches.get(name) != tip}
    if now.branch is None and now.head and now.head != before.head:
        tips[""] = now.head
    history = History()
    commits: dict[str, Commit] = {}
    known = [*filter(None, [before.head]), *before.branches.values(), *before.remote_tips][:_MOST_KNOWN_TIPS]
    for branch, tip in list(tips.items())[:_MOST_MOVES]:
        old = before.branches.get(branch)
        log, reflog, difference = git.run_all(
            [
                ("log", "-z", "--format=%x01%H %ct %s", "--name-status", "--no-renames", f"-n{_MOST_COMMITS}", "--root",
                 "--ignore-missing", tip, "--not", *known, "--"),
                ("log", "-g", "-n1", "--date=unix", "--format=%gd %gs", f"refs/heads/{branch}" if branch else "HEAD",
                 "--"),
                _difference(old or before.head or tip, tip),
            ]
        )  # fmt: skip
        elsewhere = branch in before.checked_out_elsewhere
        entry = _REFLOG_ENTRY.search(reflog or "")
        owner = attribution.of_git_move(int(entry[1]), entry[2] or "", branch, elsewhere) if entry else None
        net = _statuses(git, difference) if old or before.head else None
        for hash_, made_at, subject, touched in _commits(git, log):
            is_new = made_at >= since - 2
            # Older commits were fetched. The child's own with a date set back are on no remote.
            if not is_new and (tip in now.remote_tips or git.is_pushed(hash_)):
                break
            author = attribution.of_git_move(made_at, subject, branch, elsewhere) if is_new else owner or "unknown"
            commit = commits.get(hash_) or Commit(hash_, (), tuple(touched), author)
            commits[hash_] = commit._replace(branches=(*commit.branches, branch)) if branch else commit
            owner = owner or author
            for path, kind in touched.items():
                if net is None or path in net:
                    history.committed.setdefault(path, (net[path] if net else kind, author))
        history.moves.append(Move(branch, old, tip, owner or "unknown"))
    history.commits = list(commits.values())
    if before.head and now.head and before.head != now.head:
        history.brought_in = set(_statuses(git, git.run(*_difference(before.head, now.head))))
    return history


def _difference(old: str, new: str) -> tuple[str, ...]:
    return ("diff-tree", "-r", "-z", "--name-status", "--no-renames", old, new)


def _commits(git: Git, log: str | None) -> list[tuple[str, int, str, dict[str, str]]]:
    commits = []
    for record in (log or "").split("\x01")[1:]:
        header, _, statuses = record.partition("\0")
        hash_, made_at, subject = [*header.strip().split(" ", 2), "", ""][:3]
        if made_at.isdigit():
            commits.append((hash_, int(made_at), subject, _statuses(git, statuses.lstrip("\n"))))
    return commits


def _statuses(git: Git, output: str | None) -> dict[str, str]:
    words = (output or "").split("\0")
    pairs = zip(words[::2], words[1::2], strict=False)
    return {f"{git.root.rstrip('/')}/{path}": _KINDS.get(status, "modified") for status, path in pairs if path}
