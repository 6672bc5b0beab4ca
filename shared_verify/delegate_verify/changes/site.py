"""A child's workspace at the moment of judging."""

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
    event: Event
    """Its exit code is None after a timeout."""
    amid_sibling_edits: bool = False
    seconds: float = 0.0


class Timing(NamedTuple):
    """When each command line last ended, and when each file that the child modified last changed."""

    ended_at: dict[str, float]
    changed_at: dict[str, float]

    def modified_after(self, line: str) -> list[str]:
        """Returns the child's edits to existing files since it last ran this line, also those that no call names."""
        end = self.ended_at.get(line)
        return [path for path, changed_at in self.changed_at.items() if end is not None and changed_at > end]


@dataclass
class SiteSetup:
    """What stays the same each time one child is judged."""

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
    """As collected when the child was last judged."""

    def siblings(self) -> list[CallLog]:
        family = self.log.family()
        return [peer for peer in self.peers() if peer not in family and peer.may_touch(self.root)]

    def attribution(self) -> Attribution:
        """Returns who may have changed what, by the calls made so far."""
        offset, slack = (self.baseline.clock_offset, self.baseline.slack) if self.baseline else (0.0, 0.0)
        return Attribution(self.log, self.peers(), self.root, self.workspace, offset, slack)

    def is_approved(self, command: str, cwd: str = "") -> bool:
        return self.argv_for(command, paths.join(self.workspace.cwd, cwd)) is not None

    def argv_for(self, command: str, cwd: str) -> tuple[str, ...] | None:
        return self.approvals.argv_for(command, lambda path: self.is_inside(paths.join(cwd, path)))

    def is_inside(self, path: str) -> bool:
        real_path = self.workspace.stat([path])[0].real_path
        return paths.is_within(real_path, self.root) or paths.is_within(real_path, self.workspace.cwd)


class Site:
    def __init__(self, setup: SiteSetup, *, may_run: bool = True) -> None:
        self._setup, self._may_run = setup, may_run
        self.workspace, self.root, self.git = setup.workspace, setup.root, setup.git
        self.is_running_a_command = False
        self.seconds_reused = 0.0
        """The time that commands took when the child was judged before, whose results were used again here."""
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
            sum(len(member.spans()) + _writes(member) for member in setup.log.family()),
            self.changes.now.head,
            frozenset((*self.changes.own, *self.changes.others)),
        )

    def rerun(self, command: str, cwd: str = "") -> Rerun | None:
        """Run an approved command, once for each state of the tree. None if it is not approved or cannot start."""
        cwd = paths.join(self.workspace.cwd, cwd)
        key = (command, cwd, self._tree_state)
        if earlier := self._earlier_reruns.pop(key, None):
            self.seconds_reused += earlier.seconds
        if key not in self._setup.reruns and self._may_run:
            argv = self._setup.argv_for(command, cwd)
            self._setup.reruns[key] = self._run(command, argv, cwd) if argv and self._setup.is_inside(cwd) else None
        return self._setup.reruns.get(key)

    def is_approved(self, command: str, cwd: str = "") -> bool:
        return self._setup.is_approved(command, cwd)

    def _with_variables(self, argv: Sequence[str]) -> list[str]:
        """`env` sets them, since that works in every kind of workspace."""
        names = sorted(paths.relative(change.path, self.root) or change.path for change in self.changes.own)
        changed = "\n".join(names)
        if len(changed) > _LONGEST_VARIABLE:
            changed = changed[:_LONGEST_VARIABLE].rpartition("\n")[0] + "\n..."
        variables = self._setup.variables | {"DELEGATE_VERIFY_CHANGED": changed}
        return ["env", *(f"{name}={value}".replace("\0", "") for name, value in variables.items()), *argv]

    def _run(self, command: str, argv: Sequence[str], cwd: str) -> Rerun | None:
        setup = self._setup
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
        amid_edits = self.siblings_were_editing() or any(one.was_writing(start) for one in self._setup.siblings())
        return Rerun(event, amid_edits, time.time() - start)

    def timing(self) -> Timing | None:
        """Returns None with no baseline, which sets the workspace's clock against ours."""
        baseline = self._setup.baseline
        if baseline is None:
            return None
        ended_at = {span.command: span.end for span in self._setup.log.spans()}
        modified = [change.path for change in self.changes.own if change.kind == "modified"]
        infos = self.workspace.stat(modified) if modified and ended_at else []
        lag = baseline.clock_offset + baseline.slack
        return Timing(ended_at, {path: info.changed_at - lag for path, info in zip(modified, infos, strict=False)})

    def siblings_were_editing(self) -> bool:
        """If so, a red result may be no fault of this child's."""
        edited = any(is_code(change.path) and paths.is_within(change.path, self.root) for change in self.changes.others)
        return edited and bool(self._setup.siblings())


def _writes(log: CallLog) -> int:
    return sum(event.kind == "write" for event in log.events)
