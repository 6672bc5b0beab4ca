"""Everything that a check or a claim may look at."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from delegate_verify.contract.resolved import Resolved
from delegate_verify.errors import UndecidableError
from delegate_verify.evidence.events import Ending, Event
from delegate_verify.evidence.report import Report
from delegate_verify.settings import Settings

if TYPE_CHECKING:
    from delegate_verify.evidence.runners import ToolRun
    from delegate_verify.evidence.site import Site


@dataclass
class Context:
    goal: str
    report: Report
    events: Sequence[Event] = ()
    ending: Ending = "completed"
    complete: bool = True
    """False when the child may have done things that the events omit, so that missing evidence proves nothing."""
    cwd: str = ""
    """Where the child started. Empty for a recorded run that does not say."""
    background: str = ""
    """What the parent told the child beside the goal."""
    contract: Resolved = field(default_factory=Resolved)
    settings: Settings = field(default_factory=Settings)
    site: Site | None = None
    """The child's workspace as it is now. None for a recorded run or a sandbox that is out of reach."""

    def require_site(self) -> Site:
        if self.site is None:
            raise UndecidableError("the child's workspace cannot be reached from here")
        return self.site

    def resolve(self, path: str, cwd: str = "") -> str:
        """Absolute where a directory is known, and otherwise only tidied."""
        if self.site and self.site.workspace.home and (path == "~" or path.startswith("~/")):
            path = self.site.workspace.home + path[1:]
        return posixpath.normpath(posixpath.join(self.cwd, cwd, path))

    def show(self, path: str) -> str:
        """A path as the parent would write it."""
        for base in (self.site.root if self.site else "", self.cwd):
            if base and path.startswith(base.rstrip("/") + "/"):
                return path[len(base.rstrip("/")) + 1 :]
        return path

    @cached_property
    def tool_runs(self) -> list[ToolRun]:
        """Every run of tests, a linter, a type checker or a build in the events, in order."""
        from delegate_verify.evidence.runners import read_runs

        return read_runs(self.events)
