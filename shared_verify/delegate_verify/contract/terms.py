"""What a delegation is held to, with every part still tied to where it came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from delegate_verify.contract.check import WrittenCheck
from delegate_verify.contract.draft import THE_USER
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Contract
from delegate_verify.contract.project import Project
from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.contract.task import Task
from delegate_verify.outcome import Outcome
from delegate_verify.shell.approval import Approvals
from delegate_verify.workspace.base import Workspace

LAST_WINS = ("profile", "outcome", "output_schema", "sentinel", "max_result_tokens", "max_tool_calls", "review_of")


@dataclass(frozen=True)
class Provision:
    """One written value and its source."""

    field: str
    value: Any
    source: str


@dataclass(frozen=True)
class Terms:
    """Read when a delegation begins, so that nothing that a child edits can change it."""

    task: Task
    settings: Settings
    contract: Contract = field(default_factory=Contract)
    """The merged values. Boundaries are not among them, because each layer's hold separately."""
    layers: tuple[Layer, ...] = ()
    checks: tuple[tuple[WrittenCheck, Layer], ...] = ()
    """Every check that was not waived."""
    root: str = ""
    start: str = ""
    cwd: str = ""
    """The parent's directory, which a written working directory may lie outside of."""
    branches: tuple[str, ...] = ()
    """Where commits are expected: the written branch, or else the parent's."""
    protected_branch: str = ""
    """With no written branch: the default branch, if the parent is on another. It must get no commit."""
    is_loose: bool = False
    """True under `profile: loose`, or a profile that starts from it."""
    approvals: Approvals = field(default_factory=Approvals)
    unreadable: dict[str, str] = field(default_factory=dict)
    notes: tuple[Outcome, ...] = ()
    """What was found before the child started: waivers, lapsed trust, a void rule."""
    passed_on: Sequence[Layer] = ()
    """What it inherits from the conversation and from the delegation that it is nested in."""
    project: Project = field(default_factory=Project)
    workspace: Workspace | None = None
    kind: RunKind = "delegation"

    def without_inherited_branch(self) -> Terms:
        if self.contract.constraints.git_branch:
            return self
        return replace(self, branches=(), protected_branch="")

    def reached_through(self, workspace: Workspace) -> Terms:
        """The same project, with git run through the child's own workspace."""
        git = self.project.git and self.project.git._replace(workspace=workspace)
        return replace(self, project=replace(self.project, git=git))

    @property
    def asks_for_block(self) -> bool:
        return self.contract.output_schema is None and not self.is_loose

    @property
    def written_rules(self) -> list[str]:
        """The rules in prose that somebody wrote down. One that was picked up can never permit anything."""
        layers = [layer for layer in self.layers if not layer.dormant and layer.source != THE_USER]
        return [rule for layer in layers for rule in layer.contract.constraints.rules]

    def forbids_commit_on(self, branch: str) -> bool:
        written = self.contract.constraints.git_branch
        return branch != written if written else branch == self.protected_branch

    def provisions(self) -> Iterator[Provision]:
        in_force = {id(check) for check, _ in self.checks}
        awake = [layer for layer in self.layers if not layer.dormant]
        winners = {name: layer for layer in awake for name in LAST_WINS if getattr(layer.contract, name) is not None}
        for item in self.task.checklist:
            yield Provision("checklist", f'{item.what}: "{item.quote}"', item.source)
        for layer in self.layers:
            contract = layer.contract
            source = f"{layer.source}, for changes beneath it" if layer.dormant else layer.source
            if layer.quote and not contract.constraints.rules:
                source = f'{source}: "{layer.quote}"'
            values: list[tuple[str, Any]] = [
                *((name, getattr(contract, name)) for name, winner in winners.items() if winner is layer),
                *((f"constraints.{name}", value) for name, value in contract.constraints.written().items()),
                *((f"boundaries.{name}", value) for name, value in contract.boundaries.written().items()),
                *(("stop_when", stop.written()) for stop in contract.stop_when),
                *(("verify", check.written()) for check in contract.verify if id(check) in in_force),
                *((f"waive.{name}", reason) for name, reason in contract.waive.items()),
            ]
            yield from (Provision(name, value, source) for name, value in values if value != [])
