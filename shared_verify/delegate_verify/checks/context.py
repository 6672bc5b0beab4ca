"""What a check is given, whether it is built in or comes from a plugin."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from delegate_verify.changes.changes import Change
from delegate_verify.changes.edits import Edit
from delegate_verify.changes.site import Site
from delegate_verify.contract.intent import Intent
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.rules import Rules
from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.facts.model import Facts
from delegate_verify.report.claims import Claim
from delegate_verify.report.message import Report
from delegate_verify.runners import ToolRun
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property

_DECORATION = " \t\r*_`\"'.。"
_BEFORE_A_REMARK = re.compile(r"[.:] | [-(]|[–—。：]")


@dataclass
class Context:
    terms: Terms
    facts: Facts
    report: Report
    claims: Sequence[Claim]
    """What the report says."""
    site: Site | None = None
    """The child's workspace as it is now. None for a recorded run or a sandbox that is out of reach."""
    ending: Ending = "completed"
    settings_changed: bool = False
    """The settings differ from those under which the delegation began."""
    is_quick: bool = False
    """The host cannot wait, so nothing is run or requested."""
    start: str = ""
    """Where the relative paths of the check being evaluated start, if not at `cwd`."""

    def require_site(self) -> Site:
        if self.site is None:
            raise UndecidableError("the child's workspace cannot be reached from here")
        return self.site

    @property
    def goal(self) -> str:
        return self.terms.task.text

    @property
    def background(self) -> str:
        """What the parent told the child beside the goal."""
        return self.terms.task.background

    @property
    def intent(self) -> Intent:
        """What the goal asks for."""
        return self.terms.task.intent

    @property
    def contract(self) -> Terms:
        return self.terms

    @property
    def settings(self) -> Settings:
        return self.terms.settings

    @property
    def kind(self) -> RunKind:
        return self.terms.kind

    @property
    def events(self) -> Sequence[Event]:
        return self.facts.events

    @property
    def cwd(self) -> str:
        """Where the child started. Empty for a recorded run that does not say."""
        return self.facts.cwd

    def resolve(self, path: str, cwd: str = "") -> str:
        """A path that the child gave: absolute where a directory is known, and otherwise only tidied."""
        return self.facts.resolve(path, cwd)

    def locate(self, path: str) -> str:
        """A path that the contract gave."""
        located = self.resolve(path, self.start)
        if not self.site or not self.start or self.site.workspace.stat([located])[0].kind != "missing":
            return located
        # With a working directory of `docs`, people write both `a.md` and `docs/a.md`.
        others = (self.resolve(path), self.resolve(path, self.site.root))
        return next((other for other in others if other != located and paths.is_within(other, self.start)), located)

    def show(self, path: str) -> str:
        """A path as the parent would write it."""
        return self.facts.show(path)

    @property
    def has_every_event(self) -> bool:
        return self.facts.is_complete

    @property
    def has_report(self) -> bool:
        """After an error or a timeout, the text is the host's or an unfinished thought."""
        return bool(self.report.text.strip()) and self.ending in ("completed", "max_iterations")

    @property
    def gave_sentinel(self) -> bool:
        """The answer is the sentinel, perhaps decorated, or beside a remark that is set apart from it."""
        sentinel = self.contract.contract.sentinel
        if not sentinel:
            return False
        if self.report.text.strip() == sentinel:
            return True
        lines = [line.strip(_DECORATION) for line in self.report.prose.split("\n") if line.strip(_DECORATION)]
        given = (
            [self.report.payload]
            if self.report.payload and self.report.payload is not self.report.block
            else lines[:1] + lines[-1:]
        )
        if len(lines) == 1 and not self.report.has_payload:
            given.append(_BEFORE_A_REMARK.split(lines[0])[0].strip(_DECORATION))
        return sentinel.strip(_DECORATION) in given

    @cached_property
    def rules(self) -> Rules:
        if self.site:
            return Rules(self.contract, self.site.root, self.site.workspace.temp_folders)
        first_directory = next((event.cwd for event in self.events if event.cwd.startswith("/")), "")
        return Rules(self.contract, self.contract.root or self.cwd or first_directory)

    @cached_property
    def layers_in_force(self) -> list[Layer]:
        """A project file in a deeper folder counts once the child has changed something beneath it."""
        layers = self.contract.layers
        return [one for one in layers if not one.dormant or any(one.covers(change.path) for change in self.changed)]

    @property
    def edits(self) -> list[Edit]:
        return self.facts.edits

    @property
    def changed(self) -> list[Change]:
        """The child's changes: as the workspace shows them, or else as its events do."""
        return self.facts.changed

    @property
    def tool_runs(self) -> list[ToolRun]:
        """Every run of tests, a linter, a type checker or a build in the events, in order."""
        return self.facts.tool_runs
