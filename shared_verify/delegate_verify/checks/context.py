"""What a check is given, whether it is built in or comes from a plugin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from delegate_verify.changes.changes import Change
from delegate_verify.changes.edits import Edit
from delegate_verify.changes.site import Site
from delegate_verify.checks.sentinel import is_sentinel
from delegate_verify.contract.intent import Intent
from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.facts.model import Facts
from delegate_verify.report.claims import Claim
from delegate_verify.report.message import Report
from delegate_verify.runners import ToolRun
from delegate_verify.support import paths


@dataclass
class Context:
    """The task, the child's calls and report, and its workspace, as a check's `evaluate` sees them."""

    contract: Terms
    """The contract after inheritance."""
    facts: Facts
    report: Report
    claims: Sequence[Claim]
    """What the report says."""
    site: Site | None = None
    """The child's workspace as it is now. None for a recorded run or a sandbox that is out of reach."""
    ending: Ending = "completed"
    settings_changed: bool = False
    """True if the settings differ from those under which the delegation began."""
    is_quick: bool = False
    """True if the host cannot wait, so that nothing is run or requested."""
    start: str = ""
    """Where the relative paths of the check being evaluated start, if not where the child started."""

    def require_site(self) -> Site:
        """Returns the child's workspace. Raises `UndecidableError` if it is out of reach."""
        if self.site is None:
            raise UndecidableError("the subagent's workspace cannot be reached from here")
        return self.site

    @property
    def goal(self) -> str:
        """The task, with whatever the parent told the child while it worked."""
        return self.contract.task.text

    @property
    def background(self) -> str:
        """What the parent told the child beside the goal."""
        return self.contract.task.background

    @property
    def intent(self) -> Intent:
        """What the goal asks for."""
        return self.contract.task.intent

    @property
    def settings(self) -> Settings:
        return self.contract.settings

    @property
    def kind(self) -> RunKind:
        """What is being verified: a delegation, a goal, a cron run, a kanban card or a turn."""
        return self.contract.kind

    @property
    def events(self) -> Sequence[Event]:
        """The child's recorded tool calls, in order."""
        return self.facts.events

    def resolve(self, path: str, cwd: str = "") -> str:
        """Returns the absolute form of a path that the child gave, or the path only tidied if no directory is known."""
        return self.facts.resolve(path, cwd)

    def locate(self, path: str) -> str:
        """Returns the absolute form of a path that the contract gave, with a second reading if the first is missing."""
        located = self.resolve(path, self.start)
        if self.site is None or not self.start:
            return located
        if self.site.workspace.stat([located])[0].kind != "missing":
            return located
        # With a working directory of `docs`, people write both `a.md` and `docs/a.md`.
        for other in (self.resolve(path), self.resolve(path, self.site.root)):
            if other != located and paths.is_within(other, self.start):
                return other
        return located

    def show(self, path: str) -> str:
        """Returns a path as the parent would write it, for use in a message."""
        return self.facts.show(path)

    @property
    def has_every_event(self) -> bool:
        """True if every call of the child's was recorded."""
        return self.facts.is_complete

    @property
    def has_report(self) -> bool:
        """True if the child wrote a report. After an error or a timeout, the text is the host's or is unfinished."""
        return bool(self.report.text.strip()) and self.ending in ("completed", "max_iterations")

    @property
    def gave_sentinel(self) -> bool:
        """True if the child gave the contract's answer for "nothing to report"."""
        return is_sentinel(self.report, self.contract.sentinel)

    @property
    def edits(self) -> list[Edit]:
        """The writes that a call names, in order."""
        return self.facts.edits

    @property
    def changed(self) -> list[Change]:
        """The child's changes: as the workspace shows them, or else as its events do."""
        return self.facts.changed

    @property
    def tool_runs(self) -> list[ToolRun]:
        """Every run of tests, a linter, a type checker or a build in the events, in order."""
        return self.facts.tool_runs
