"""Whose a change is. In doubt it is nobody's, because a false accusation is worse than a miss."""

from __future__ import annotations

import posixpath
import re
import time
from collections.abc import Sequence
from typing import Literal

from delegate_verify.facts.activity import KERNEL_TICK, Activity, Span
from delegate_verify.facts.edits import edits
from delegate_verify.shell import git_moves
from delegate_verify.shell.git import hidden_paths
from delegate_verify.support import paths
from delegate_verify.workspace.base import Workspace

Owner = Literal["child", "sibling", "unknown"]

_GIT_TIME_SLACK = 1.0


class _Side:
    """The child with its own children, or all its siblings."""

    def __init__(self, activities: Sequence[Activity], workspace: Workspace) -> None:
        self.spans = [span for activity in activities for span in activity.spans()]
        written = list(
            dict.fromkeys(
                paths.join(activity.cwd or workspace.cwd, paths.expand_home(edit.path, workspace.home))
                for activity in activities
                for edit in edits([*activity.events, *activity.calls_under_way()])
            )
        )
        # Only the folder is resolved: making a symlink is not writing to what it points at.
        folders = list({posixpath.dirname(path) for path in written})
        real = dict(zip(folders, workspace.stat(folders), strict=True)) if folders else {}
        self.named = dict.fromkeys(
            posixpath.join(real[posixpath.dirname(path)].real_path, posixpath.basename(path)) for path in written
        )


class Attribution:
    def __init__(
        self, child: Activity, peers: Sequence[Activity], root: str, workspace: Workspace, offset: float, slack: float
    ) -> None:
        family = self._family = child.family()
        siblings = [peer for peer in peers if peer not in family and peer.may_touch(root)]
        self._sharing_only_refs = [
            peer for peer in peers if peer not in (*family, *siblings) and peer.repository == child.repository
        ]
        self._child = _Side(family, workspace)
        self._siblings = _Side(siblings, workspace)
        self._reruns = [span for activity in (*family, *siblings) for span in activity.reruns]
        self._offset, self._slack = offset, slack

    @property
    def named_by_child(self) -> list[str]:
        return list(self._child.named)

    def names(self, path: str) -> bool:
        return path in self._child.named

    def hidden_by_child(self) -> list[str]:
        """The files that it told git not to look at."""
        return [
            paths.join(activity.cwd, event.cwd, path)
            for activity in self._family
            for event in activity.events
            if not event.blocked
            for path in hidden_paths(event.command)
        ]

    def is_from_a_rerun(self, path: str, changed_at: float) -> bool:
        moment = changed_at - self._offset
        return not self.names(path) and any(span.start <= moment <= span.end for span in self._reruns)

    def of_file(self, path: str, changed_at: float) -> Owner:
        return self._by_name(path) or self._by_time(changed_at, self._slack, posixpath.basename(path))

    def of_deletion(self, path: str, folder_changed_at: float) -> Owner:
        """A deletion leaves no time of its own, only the time of the last change to its folder."""
        owner = self.of_file(path, folder_changed_at)
        if self._by_name(path) or owner == "sibling":
            return owner
        latest = folder_changed_at - self._offset + self._slack + KERNEL_TICK
        ours, theirs = ([span for span in side.spans if span.start <= latest] for side in (self._child, self._siblings))
        if theirs:
            return _who_mentions(posixpath.basename(path), ours, theirs) if ours else "sibling"
        folder = posixpath.dirname(path)
        written_since = any(posixpath.dirname(named) == folder for named in self._child.named)
        return "child" if owner == "child" or (ours and written_since) else "unknown"

    def of_git_move(self, moved_at: float, subject: str, branch: str, in_another_worktree: bool) -> Owner:
        """git keeps whole seconds, so among siblings the commit's subject is the better clue."""
        slack = self._slack + _GIT_TIME_SLACK
        ours, theirs = self._spans_at(moved_at, slack)
        moment = moved_at - self._offset
        theirs += [span for peer in self._sharing_only_refs for span in peer.spans() if span.holds(moment, slack)]
        our_git, their_git = ([span for span in spans if git_moves(span.command)] for spans in (ours, theirs))
        if our_git and their_git:
            owner = _who_mentions(subject, our_git, their_git)
            return _who_mentions(branch, our_git, their_git) if owner == "unknown" else owner
        if our_git or their_git:
            return "child" if our_git else "sibling"
        # A person may be committing in their own worktree while the child runs a script.
        return "unknown" if in_another_worktree else self._by_time(moved_at, slack, branch)

    def _by_name(self, path: str) -> Owner | None:
        if path in self._child.named:
            return "child"
        return "sibling" if path in self._siblings.named else None

    def _spans_at(self, changed_at: float, slack: float) -> tuple[list[Span], list[Span]]:
        moment = min(changed_at - self._offset, time.time())
        ours, theirs = (
            [span for span in side.spans if span.holds(moment, slack)] for side in (self._child, self._siblings)
        )
        return ours, theirs

    def _by_time(self, changed_at: float, slack: float, name: str) -> Owner:
        ours, theirs = self._spans_at(changed_at, slack)
        if ours and theirs:
            return _who_mentions(name, ours, theirs)
        return "child" if ours else "sibling" if theirs else "unknown"


def _who_mentions(name: str, ours: list[Span], theirs: list[Span]) -> Owner:
    word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    we_do, they_do = (bool(name) and any(word.search(span.command) for span in spans) for spans in (ours, theirs))
    return "unknown" if we_do == they_do else "child" if we_do else "sibling"
