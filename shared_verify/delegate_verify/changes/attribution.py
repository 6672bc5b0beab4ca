"""Decides who made a change. In doubt the owner is unknown, because a false accusation is worse than a miss."""

from __future__ import annotations

import posixpath
import re
import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from delegate_verify.changes.call_log import KERNEL_TICK, CallLog, Span, Timeline
from delegate_verify.changes.edits import edits
from delegate_verify.changes.reach import may_change_any_file, mode_targets
from delegate_verify.shell import git_moves, parse, written_paths
from delegate_verify.shell.git import git_call, hidden_paths
from delegate_verify.support import paths
from delegate_verify.workspace.base import FileInfo, Workspace

Owner = Literal["child", "sibling", "unknown"]

_GIT_TIME_SLACK = 1.0
"""git keeps times in whole seconds."""
_MAY_UNDO_EDITS = ("checkout", "switch", "restore", "reset", "clean", "stash")


class _Party:
    """The calls of one party, and the paths that they name: the child with its own children, or all its siblings."""

    def __init__(self, logs: Sequence[CallLog], workspace: Workspace) -> None:
        """Collects when the party's commands ran and which paths its calls write, to match changes against."""

        def absolute(cwd: str, path: str) -> str:
            """Returns a path as a call wrote it, made absolute from the call's folder and with `~` expanded."""
            return paths.join(workspace.cwd, cwd, paths.expand_home(path, workspace.home))

        self.spans = [span for log in logs for span in log.spans()]
        self.timeline = Timeline(self.spans)
        written, removed, chmodded = [], [], []
        for log in logs:
            for edit in edits([*log.events, *log.calls_under_way()]):
                path = absolute(log.cwd, edit.path)
                written.append(path)
                if edit.deleted:
                    removed.append(path)
        targets = {}
        for span in dict.fromkeys(self.spans):
            given_to_chmod = [absolute(span.cwd, path) for path in mode_targets(span.command)]
            chmodded += given_to_chmod
            targets[span] = given_to_chmod + [absolute(span.cwd, write.path) for write in written_paths(span.command)]
        every_target = [path for of_a_span in targets.values() for path in of_a_span]
        real = _resolve_folders([*written, *every_target], workspace)

        self.named = dict.fromkeys(real[path] for path in written)
        """The paths that a call writes or removes, as an ordered set."""
        self.removed = {real[path] for path in removed}
        self.chmodded = [real[path] for path in chmodded]
        self._targets = {span: [real[path] for path in of_a_span] for span, of_a_span in targets.items()}

    def could_change(self, span: Span, path: str) -> bool:
        """True if a command names the path or a folder above it, or could write anywhere.

        A test run or a checker is taken to change nothing, since people and servers go on writing meanwhile.
        """
        names_the_path = any(paths.is_within(path, target) for target in self._targets[span])
        return names_the_path or may_change_any_file(span.command)

    def has_removed(self, path: str) -> bool:
        """True if a call removes the path, or a folder that holds it."""
        return not self.removed.isdisjoint(paths.folders_down_to(path, "/"))

    def has_written_above(self, path: str) -> bool:
        """True if a call names the path or a folder that holds it, as `mv old new` and `cp -r a b` do."""
        return not self.named.keys().isdisjoint(paths.folders_down_to(path, "/"))


class _Suspects(NamedTuple):
    """The commands that may have made one change."""

    of_child: list[Span]
    of_siblings: list[Span]

    def where(self, keeps: Callable[[Span], bool]) -> _Suspects:
        """Returns the suspects that are left when each party's commands are narrowed to those that pass `keeps`."""
        return _Suspects(list(filter(keeps, self.of_child)), list(filter(keeps, self.of_siblings)))

    def owner(self, *clues: str) -> Owner:
        """Returns who made the change: the only party with a suspect, or else the only one that mentions a clue."""
        if not self.of_child or not self.of_siblings:
            return _sole_party(bool(self.of_child), bool(self.of_siblings))
        for clue in clues:
            by_child = any(_mentions(span, clue) for span in self.of_child)
            by_siblings = any(_mentions(span, clue) for span in self.of_siblings)
            if by_child != by_siblings:
                return _sole_party(by_child, by_siblings)
        return "unknown"


class Attribution:
    """Tells whether the child or a sibling made a change, from the paths that their calls name and when they ran.

    `offset` is the workspace's clock less this process's, and `slack` is how many seconds that may be off.
    """

    def __init__(
        self, child: CallLog, peers: Sequence[CallLog], root: str, workspace: Workspace, offset: float, slack: float
    ) -> None:
        """Sorts the call logs into the child's family, its siblings in this tree, and peers in other worktrees."""
        self._family = child.family()
        siblings = child.siblings_among(peers, root)
        in_this_tree = [*self._family, *siblings]
        self._in_other_worktrees = [
            peer for peer in peers if peer not in in_this_tree and peer.repository == child.repository
        ]
        self._child = _Party(self._family, workspace)
        self._siblings = _Party(siblings, workspace)
        self._reruns = [span for log in in_this_tree for span in log.reruns]
        self._offset, self._slack = offset, slack

    @property
    def named_by_child(self) -> list[str]:
        """The paths that the child's calls write, remove or give to `chmod`."""
        return [*self._child.named, *self._child.chmodded]

    def child_writes(self, path: str) -> bool:
        """True if a call of the child's writes or removes exactly this path."""
        return path in self._child.named

    def is_named_by_a_sibling(self, path: str) -> bool:
        """True if a call of another subagent's writes or removes exactly this path."""
        return path in self._siblings.named

    def was_undone_by_a_sibling(self, path: str, info: FileInfo) -> bool:
        """True if a sibling's git command discarded a file that the child wrote, and that git now shows as clean."""
        if info.kind == "missing":
            return not self._child.has_removed(path) and any(map(_may_undo_edits, self._siblings.spans))
        return self._running_at(info.changed_at, self._slack).where(_may_undo_edits).owner() == "sibling"

    def hidden_by_child(self) -> list[str]:
        """Returns the files that the child hid from git, as with `--assume-unchanged`, so they are compared too."""
        hidden = []
        for log in self._family:
            for event in log.events:
                if not event.blocked:
                    hidden += [paths.join(log.cwd, event.cwd, path) for path in hidden_paths(event.command)]
        return hidden

    def is_from_a_rerun(self, path: str, changed_at: float) -> bool:
        """True if a file that the child did not name changed while delegate-verify itself was running a command."""
        moment = changed_at - self._offset
        return not self.child_writes(path) and any(span.start <= moment <= span.end for span in self._reruns)

    def child_was_running(self, changed_at: float) -> bool:
        """True if any command of the child's that may write, even a test run, was under way at this time."""
        return bool(self._running_at(changed_at, self._slack).of_child)

    def has_removed(self, path: str) -> bool:
        """True if a call of the child's removes the path, or a folder that holds it."""
        return self._child.has_removed(path)

    def may_have_left_no_trace(self, path: str) -> bool:
        """True if the child may have changed the path in a way that neither its change time nor git shows.

        A file keeps its change time when its folder is moved, and git does not show every change of mode.
        """
        return self._child.has_written_above(path) or any("chmod" in span.command for span in self._child.spans)

    def of_file(self, path: str, changed_at: float, *, is_new: bool = False) -> Owner:
        """Returns who changed a file: the party that names it, or else whose command could have done so just then."""
        if owner := self._owner_by_name(path):
            return owner
        name = posixpath.basename(path)

        def could_have_written(party: _Party, span: Span) -> bool:
            if party.could_change(span, path):
                return True
            # A test run may be told where to write its report.
            return is_new and _mentions(span, name)

        running = self._running_at(changed_at, self._slack)
        suspects = _Suspects(
            [span for span in running.of_child if could_have_written(self._child, span)],
            [span for span in running.of_siblings if could_have_written(self._siblings, span)],
        )
        return suspects.owner(name)

    def of_arrival(self, path: str, folder_changed_at: float) -> Owner:
        """Returns who added a path that has an old change time, because it came with a folder that was moved."""
        owner = _sole_party(self._child.has_written_above(path), self._siblings.has_written_above(path))
        if owner != "unknown":
            return owner
        return self.of_file(path, folder_changed_at)

    def of_deletion(self, path: str, folder_changed_at: float) -> Owner:
        """Returns who deleted a path. A deletion leaves no time of its own, only the last change to its folder."""
        if self._child.has_removed(path):
            return "child"
        if self._siblings.has_removed(path):
            return "sibling"
        owner = self.of_file(path, folder_changed_at)
        if self._owner_by_name(path) or owner == "sibling":
            return owner
        latest = folder_changed_at - self._offset + self._slack + KERNEL_TICK

        def could_have_deleted(party: _Party) -> list[Span]:
            return [span for span in party.spans if span.start <= latest and party.could_change(span, path)]

        suspects = _Suspects(could_have_deleted(self._child), could_have_deleted(self._siblings))
        if suspects.of_siblings:
            return suspects.owner(posixpath.basename(path))
        if owner == "child":
            return "child"
        if not suspects.of_child:
            return "unknown"
        # The child's own later write, or a cache that its tests made, may have moved the folder's time on.
        folder = posixpath.dirname(path)
        wrote_in_the_folder = any(posixpath.dirname(named) == folder for named in self._child.named)
        return "child" if wrote_in_the_folder or self.child_was_running(folder_changed_at) else "unknown"

    def of_git_move(self, moved_at: float, subject: str, branch: str, in_another_worktree: bool) -> Owner:
        """Returns who made a commit or moved a branch, by whose git command was running then.

        git keeps whole seconds, so if both parties ran one, the commit's subject and then the branch's name decide.
        """
        slack = self._slack + _GIT_TIME_SLACK
        running = self._running_at(moved_at, slack)
        moment = moved_at - self._offset
        elsewhere = [span for peer in self._in_other_worktrees for span in peer.spans() if span.holds(moment, slack)]
        everywhere = _Suspects(running.of_child, running.of_siblings + elsewhere)
        git_commands = everywhere.where(lambda span: _moves_a_branch(span, is_commit=bool(subject)))
        if git_commands.of_child or git_commands.of_siblings:
            return git_commands.owner(subject, branch)
        if in_another_worktree:
            # A person may be committing in their own worktree while the child runs a script.
            return "unknown"
        return running.where(lambda span: may_change_any_file(span.command)).owner(branch)

    def child_typed_subject(self, subject: str) -> bool:
        """True if a command of the child's commits with this subject, which ties a commit to it when times cannot."""
        return any(_mentions(span, subject) and _moves_a_branch(span, is_commit=True) for span in self._child.spans)

    def _owner_by_name(self, path: str) -> Owner | None:
        """Returns the party whose call writes or removes the path, or None. If both do, that is the child."""
        if path in self._child.named:
            return "child"
        return "sibling" if path in self._siblings.named else None

    def _running_at(self, changed_at: float, slack: float) -> _Suspects:
        """Returns each party's commands that were running at a time on the workspace's clock."""
        moment = min(changed_at - self._offset, time.time())
        return _Suspects(self._child.timeline.at(moment, slack), self._siblings.timeline.at(moment, slack))


def _resolve_folders(wanted: list[str], workspace: Workspace) -> dict[str, str]:
    """Maps each path to the same path with the symlinks in its folder resolved, so that it matches changed files.

    The last name stays as it is, since making a symlink is not writing to what it points at.
    """
    folders = workspace.stat_by_path(list({posixpath.dirname(path) for path in wanted}))
    resolved = {}
    for path in wanted:
        folder, name = posixpath.split(path)
        resolved[path] = posixpath.join(folders[folder].real_path, name)
    return resolved


def _sole_party(is_child: bool, is_sibling: bool) -> Owner:
    """Returns the party that the evidence points at, or `unknown` if it points at both or neither."""
    if is_child == is_sibling:
        return "unknown"
    return "child" if is_child else "sibling"


def _may_undo_edits(span: Span) -> bool:
    """True if the command line runs a git command that can discard uncommitted edits."""
    calls = filter(None, map(git_call, parse(span.command).commands))
    return any(call.subcommand in _MAY_UNDO_EDITS for call in calls)


def _moves_a_branch(span: Span, is_commit: bool) -> bool:
    """True if the command line makes a commit or, unless `is_commit` is set, changes git's refs in any other way."""
    moves = git_moves(span.command)
    if is_commit:
        return any(move.action == "commit" for move in moves)
    return bool(moves)


def _mentions(span: Span, name: str) -> bool:
    """True if the command line holds a file name, branch or commit subject as a whole word, which hints at an owner."""
    if not name or name not in span.command:
        return False
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", span.command) is not None
