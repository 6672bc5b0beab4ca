"""Whose a change is. In doubt it is nobody's, because a false accusation is worse than a miss."""

from __future__ import annotations

import posixpath
import re
import time
from collections.abc import Sequence
from typing import Literal

from delegate_verify.changes.call_log import KERNEL_TICK, CallLog, Span, Timeline
from delegate_verify.changes.edits import edits
from delegate_verify.changes.reach import may_change_any_file, mode_targets
from delegate_verify.shell import git_moves, parse, written_paths
from delegate_verify.shell.git import git_call, hidden_paths
from delegate_verify.support import paths
from delegate_verify.workspace.base import FileInfo, Workspace

Owner = Literal["child", "sibling", "unknown"]

_GIT_TIME_SLACK = 1.0


class _Side:
    """The child with its own children, or all its siblings."""

    def __init__(self, logs: Sequence[CallLog], workspace: Workspace) -> None:
        def placed(cwd: str, path: str) -> str:
            return paths.join(workspace.cwd, cwd, paths.expand_home(path, workspace.home))

        self.spans = [span for log in logs for span in log.spans()]
        self.timeline = Timeline(self.spans)
        written = [
            (placed(log.cwd, edit.path), edit.deleted)
            for log in logs
            for edit in edits([*log.events, *log.calls_under_way()])
        ]
        modes = {span: [placed(span.cwd, path) for path in mode_targets(span.command)] for span in self.spans}
        targets = {
            span: [*modes[span], *(placed(span.cwd, one.path) for one in written_paths(span.command))]
            for span in self.spans
        }
        # Only the folder is resolved: making a symlink is not writing to what it points at.
        every = [*(path for path, _ in written), *(path for some in targets.values() for path in some)]
        folders = list({posixpath.dirname(path) for path in every})
        infos = dict(zip(folders, workspace.stat(folders), strict=True)) if folders else {}

        def real(path: str) -> str:
            return posixpath.join(infos[posixpath.dirname(path)].real_path, posixpath.basename(path))

        self.named = dict.fromkeys(real(path) for path, _ in written)
        self.removed = {real(path) for path, deleted in written if deleted}
        self.given_a_mode = [real(path) for some in modes.values() for path in some]
        self._targets = {span: [real(path) for path in some] for span, some in targets.items()}

    def could_change(self, span: Span, path: str) -> bool:
        """A test run or a checker is taken to change nothing, since people and servers go on writing meanwhile."""
        return any(paths.is_within(path, one) for one in self._targets[span]) or may_change_any_file(span.command)

    def has_removed(self, path: str) -> bool:
        return not self.removed.isdisjoint(paths.folders_down_to(path, "/"))

    def has_written_above(self, path: str) -> bool:
        """Whether a call names a folder that holds the path, as `mv old new` and `cp -r a b` do."""
        return not self.named.keys().isdisjoint(paths.folders_down_to(path, "/"))


class Attribution:
    def __init__(
        self, child: CallLog, peers: Sequence[CallLog], root: str, workspace: Workspace, offset: float, slack: float
    ) -> None:
        family = self._family = child.family()
        siblings = [peer for peer in peers if peer not in family and peer.may_touch(root)]
        self._sharing_only_refs = [
            peer for peer in peers if peer not in (*family, *siblings) and peer.repository == child.repository
        ]
        self._child = _Side(family, workspace)
        self._siblings = _Side(siblings, workspace)
        self._reruns = [span for log in (*family, *siblings) for span in log.reruns]
        self._offset, self._slack = offset, slack

    @property
    def named_by_child(self) -> list[str]:
        return [*self._child.named, *self._child.given_a_mode]

    def names(self, path: str) -> bool:
        return path in self._child.named

    def is_named_by_a_sibling(self, path: str) -> bool:
        return path in self._siblings.named

    def was_undone_by_a_sibling(self, path: str, info: FileInfo) -> bool:
        """For a file that the child wrote, and that git now shows no change to."""
        if info.kind == "missing":
            return not self._child.has_removed(path) and any(map(_may_undo_edits, self._siblings.spans))
        ours, theirs = self._spans_at(info.changed_at, self._slack)
        return any(map(_may_undo_edits, theirs)) and not any(map(_may_undo_edits, ours))

    def hidden_by_child(self) -> list[str]:
        """The files that it told git not to look at."""
        return [
            paths.join(log.cwd, event.cwd, path)
            for log in self._family
            for event in log.events
            if not event.blocked
            for path in hidden_paths(event.command)
        ]

    def is_from_a_rerun(self, path: str, changed_at: float) -> bool:
        moment = changed_at - self._offset
        return not self.names(path) and any(span.start <= moment <= span.end for span in self._reruns)

    def was_running(self, changed_at: float) -> bool:
        """Whether any command of the child's, even a test run, was under way."""
        return bool(self._spans_at(changed_at, self._slack)[0])

    def has_removed(self, path: str) -> bool:
        """Whether a call of the child's removes the path, or a folder that holds it."""
        return self._child.has_removed(path)

    def may_have_left_no_trace(self, path: str) -> bool:
        """A file keeps its change time when its folder is moved, and git does not show every change of mode."""
        return self._child.has_written_above(path) or any("chmod" in span.command for span in self._child.spans)

    def of_file(self, path: str, changed_at: float, *, is_new: bool = False) -> Owner:
        if owner := self._by_name(path):
            return owner
        name = posixpath.basename(path)
        # A test run may be told where to write its report.
        ours, theirs = (
            [span for span in spans if side.could_change(span, path) or (is_new and _mentions(span, name))]
            for side, spans in zip((self._child, self._siblings), self._spans_at(changed_at, self._slack), strict=True)
        )
        return _the_only_one(name, ours, theirs)

    def of_arrival(self, path: str, folder_changed_at: float) -> Owner:
        """For a new path with an old change time, which came with a folder that was moved."""
        ours, theirs = (side.has_written_above(path) for side in (self._child, self._siblings))
        return self.of_file(path, folder_changed_at) if ours == theirs else "child" if ours else "sibling"

    def of_deletion(self, path: str, folder_changed_at: float) -> Owner:
        """A deletion leaves no time of its own, only the time of the last change to its folder."""
        if self._child.has_removed(path) or self._siblings.has_removed(path):
            return "child" if self._child.has_removed(path) else "sibling"
        owner = self.of_file(path, folder_changed_at)
        if self._by_name(path) or owner == "sibling":
            return owner
        latest = folder_changed_at - self._offset + self._slack + KERNEL_TICK
        ours, theirs = (
            [span for span in side.spans if span.start <= latest and side.could_change(span, path)]
            for side in (self._child, self._siblings)
        )
        if theirs:
            return _the_only_one(posixpath.basename(path), ours, theirs)
        # The child's own later write, or a cache that its tests made, may have moved the folder's time on.
        folder = posixpath.dirname(path)
        written_since = any(posixpath.dirname(named) == folder for named in self._child.named)
        is_explained = written_since or self.was_running(folder_changed_at)
        return "child" if owner == "child" or (ours and is_explained) else "unknown"

    def of_git_move(self, moved_at: float, subject: str, branch: str, in_another_worktree: bool) -> Owner:
        """git keeps whole seconds, so among siblings the commit's subject is the better clue."""
        slack = self._slack + _GIT_TIME_SLACK
        ours, theirs = self._spans_at(moved_at, slack)
        moment = moved_at - self._offset
        afar = [span for peer in self._sharing_only_refs for span in peer.spans() if span.holds(moment, slack)]
        our_git, their_git = (
            [span for span in spans if _moves_a_branch(span, is_commit=bool(subject))]
            for spans in (ours, theirs + afar)
        )
        if our_git and their_git:
            owner = _who_mentions(subject, our_git, their_git)
            return _who_mentions(branch, our_git, their_git) if owner == "unknown" else owner
        if our_git or their_git:
            return "child" if our_git else "sibling"
        # A person may be committing in their own worktree while the child runs a script.
        ours, theirs = ([span for span in spans if may_change_any_file(span.command)] for spans in (ours, theirs))
        return "unknown" if in_another_worktree else _the_only_one(branch, ours, theirs)

    def typed_subject(self, subject: str) -> bool:
        """Whether one of the child's commands makes a commit with this subject."""
        return any(_mentions(span, subject) and _moves_a_branch(span, is_commit=True) for span in self._child.spans)

    def _by_name(self, path: str) -> Owner | None:
        if path in self._child.named:
            return "child"
        return "sibling" if path in self._siblings.named else None

    def _spans_at(self, changed_at: float, slack: float) -> tuple[list[Span], list[Span]]:
        moment = min(changed_at - self._offset, time.time())
        return self._child.timeline.at(moment, slack), self._siblings.timeline.at(moment, slack)


def _may_undo_edits(span: Span) -> bool:
    calls = filter(None, map(git_call, parse(span.command).commands))
    return any(call.subcommand in ("checkout", "switch", "restore", "reset", "clean", "stash") for call in calls)


def _moves_a_branch(span: Span, is_commit: bool) -> bool:
    return any(move.action == "commit" or not is_commit for move in git_moves(span.command))


def _the_only_one(name: str, ours: list[Span], theirs: list[Span]) -> Owner:
    if ours and theirs:
        return _who_mentions(name, ours, theirs)
    return "child" if ours else "sibling" if theirs else "unknown"


def _mentions(span: Span, name: str) -> bool:
    return bool(name and name in span.command and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", span.command))


def _who_mentions(name: str, ours: list[Span], theirs: list[Span]) -> Owner:
    we_do, they_do = (any(_mentions(span, name) for span in spans) for spans in (ours, theirs))
    return "unknown" if we_do == they_do else "child" if we_do else "sibling"
