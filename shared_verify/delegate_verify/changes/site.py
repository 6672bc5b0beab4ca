"""A child's workspace at the moment when it is judged: its changes, its files, and commands that we run again."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from delegate_verify.changes.attribution import Attribution
from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.call_log import KERNEL_TICK, CallLog, Span
from delegate_verify.changes.changes import Changes
from delegate_verify.changes.edits import is_code
from delegate_verify.changes.files import Files
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.shell.approval import Approvals
from delegate_verify.support import paths
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.git import Git

COULD_NOT_START = (126, 127)
"""The shell's exit codes for a program that cannot be run, or is not there."""
_LONGEST_VARIABLE = 20_000


class Rerun(NamedTuple):
    """The result of a command that delegate-verify itself ran in the workspace."""

    event: Event
    """The run as a call. Its exit code is None after a timeout."""
    amid_sibling_edits: bool = False
    seconds: float = 0.0


class Timing(NamedTuple):
    """When each command line last ended, and when each file that the child modified last changed."""

    ended_at: dict[str, float]
    changed_at: dict[str, float]

    def modified_after(self, line: str) -> list[str]:
        """Returns the files that the child modified after it last ran this line, and which that run did not test."""
        if line not in self.ended_at:
            return []
        return [path for path, changed_at in self.changed_at.items() if changed_at > self.ended_at[line]]


@dataclass
class SiteSetup:
    """A child's workspace, baseline and call log, which stay the same each time that the child is judged."""

    workspace: Workspace
    root: str
    git: Git | None
    log: CallLog
    baseline: Baseline | None = None
    peers: Callable[[], Sequence[CallLog]] = tuple
    approvals: Approvals = field(default_factory=Approvals)
    timeout: float = 120
    reruns: dict[object, Rerun | None] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    """What an approved command finds in its environment, beside the changed files."""
    latest_changes: Changes | None = None
    """The changes that were collected when the child was last judged."""

    def siblings(self) -> list[CallLog]:
        """Returns the call logs of the other children that may be working on this project."""
        return self.log.siblings_among(self.peers(), self.root)

    def attribution(self) -> Attribution:
        """Returns an `Attribution` that knows the calls which the child and its siblings have made so far."""
        offset, slack = (self.baseline.clock_offset, self.baseline.slack) if self.baseline else (0.0, 0.0)
        return Attribution(self.log, self.peers(), self.root, self.workspace, offset, slack)

    def is_approved(self, command: str, cwd: str = "") -> bool:
        """True if the user has approved this command for delegate-verify itself to run in `cwd`."""
        return self.argv_for(command, paths.join(self.workspace.cwd, cwd)) is not None

    def argv_for(self, command: str, cwd: str) -> tuple[str, ...] | None:
        """Returns the arguments to run for a command in `cwd` if the user has approved it, and otherwise None."""
        return self.approvals.argv_for(command, lambda path: self.is_inside(paths.join(cwd, path)))

    def is_inside(self, path: str) -> bool:
        """True if the real path is in the project or the child's folder, to which the commands we run are confined."""
        real_path = self.workspace.stat([path])[0].real_path
        return paths.is_within(real_path, self.root) or paths.is_within(real_path, self.workspace.cwd)


class Site:
    """The workspace as it is when a child is judged. With `may_run` off, no command is run in it."""

    def __init__(self, setup: SiteSetup, *, may_run: bool = True) -> None:
        """Collects the changes as they are now, stores them on `setup` too, and sets which files checks may read."""
        self._setup, self._may_run = setup, may_run
        self.workspace, self.root, self.git = setup.workspace, setup.root, setup.git
        self.is_running_a_command = False
        self.seconds_reused = 0.0
        """The running time of the commands whose results were reused from when the child was judged before."""
        self._earlier_reruns = dict(setup.reruns)
        baseline = setup.baseline
        self.has_baseline = baseline is not None
        self.changes = setup.latest_changes = Changes(self.workspace, self.git, baseline, setup.attribution())
        self.lost_to_siblings = self.changes.lost_to_siblings() if setup.siblings() else []
        """The files in which a sibling has discarded this child's work."""
        # Without a baseline nothing shows that a write in the record really happened.
        written = [change.path for change in self.changes.own] if baseline else []
        listed = baseline.folders.before.files if baseline else ()
        self.files = Files(self.workspace, self.git, (self.root, self.workspace.cwd), written, listed)
        self._tree_state = (
            sum(map(_count_calls_that_may_write, setup.log.family())),
            self.changes.now.head,
            frozenset((*self.changes.own, *self.changes.others)),
        )
        """Part of the key for cached reruns. It differs whenever the files may differ."""

    def rerun(self, command: str, cwd: str = "") -> Rerun | None:
        """Runs an approved command and returns its result, which is cached until the files change.

        Returns None if the command is not approved or cannot start, or if `may_run` is off and nothing is cached.
        """
        cwd = paths.join(self.workspace.cwd, cwd)
        key = (command, cwd, self._tree_state)
        if earlier := self._earlier_reruns.pop(key, None):
            self.seconds_reused += earlier.seconds
        if key not in self._setup.reruns and self._may_run:
            self._setup.reruns[key] = self._run_if_approved(command, cwd)
        return self._setup.reruns.get(key)

    def is_approved(self, command: str, cwd: str = "") -> bool:
        """True if the user has approved this command for delegate-verify itself to run in `cwd`."""
        return self._setup.is_approved(command, cwd)

    def _with_variables(self, argv: Sequence[str]) -> list[str]:
        """Returns the command behind an `env` that sets our variables, among them the list of the child's changes.

        `env` works in every kind of workspace.
        """
        names = sorted(paths.relative(change.path, self.root) or change.path for change in self.changes.own)
        changed = "\n".join(names)
        if len(changed) > _LONGEST_VARIABLE:
            changed = changed[:_LONGEST_VARIABLE].rpartition("\n")[0] + "\n..."
        variables = self._setup.variables | {"DELEGATE_VERIFY_CHANGED": changed}
        return ["env", *(f"{name}={value}".replace("\0", "") for name, value in variables.items()), *argv]

    def _run_if_approved(self, command: str, cwd: str) -> Rerun | None:
        """Runs a command if it is approved and `cwd` is in the project. Returns None if it did not start.

        The time of the run is logged, so that the files which it writes are not blamed on a child.
        """
        setup = self._setup
        argv = setup.argv_for(command, cwd)
        if not argv or not setup.is_inside(cwd):
            return None
        start = time.time()
        self.is_running_a_command = True
        # File times lag the clock, and what the command writes must not look older than its start.
        time.sleep(KERNEL_TICK)
        try:
            done = self.workspace.run_approved(self._with_variables(argv), cwd=cwd, timeout=setup.timeout)
        except UndecidableError:
            return None
        finally:
            self.is_running_a_command = False
            setup.log.reruns.append(Span(start, time.time()))
        if done.exit_code in COULD_NOT_START:
            return None
        event = Event(kind="command", command=command, cwd=cwd, exit_code=done.exit_code, output=done.text)
        amid_edits = self.siblings_were_editing() or any(sibling.was_writing(start) for sibling in setup.siblings())
        return Rerun(event, amid_edits, time.time() - start)

    def timing(self) -> Timing | None:
        """Returns when the child's commands ended and when its modified files changed, both on this process's clock.

        Returns None with no baseline, since the baseline measures how far the workspace's clock is from ours.
        """
        baseline = self._setup.baseline
        if baseline is None:
            return None
        ended_at = {span.command: span.end for span in self._setup.log.spans()}
        if not ended_at:
            return Timing({}, {})
        infos = self.workspace.stat_by_path([change.path for change in self.changes.own if change.kind == "modified"])
        lag = baseline.clock_offset + baseline.slack
        return Timing(ended_at, {path: info.changed_at - lag for path, info in infos.items()})

    def siblings_were_editing(self) -> bool:
        """True if the child has siblings and somebody else changed code, so a failing test may not be its fault."""
        edited = any(is_code(change.path) and paths.is_within(change.path, self.root) for change in self.changes.others)
        return edited and bool(self._setup.siblings())


def _count_calls_that_may_write(log: CallLog) -> int:
    """Returns a count that grows with each call that may change files, so that cached reruns go stale."""
    return len(log.spans()) + sum(event.kind == "write" for event in log.events)
