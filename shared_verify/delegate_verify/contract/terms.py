"""What a delegation is held to, with every part still tied to where it came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from delegate_verify.contract.check import WrittenCheck
from delegate_verify.contract.draft import THE_USER
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Contract
from delegate_verify.contract.profiles import REVIEWS
from delegate_verify.contract.project import Project
from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.contract.task import Task
from delegate_verify.outcome import Outcome
from delegate_verify.shell.approval import Approvals
from delegate_verify.workspace.base import Workspace

LAST_WINS = ("profile", "outcome", "output_schema", "sentinel", "max_result_tokens", "max_tool_calls", "review_of")


@dataclass(frozen=True)
class Provision:
    """One value of a contract and where it was written, as `explain` and `show` list it."""

    field: str
    value: Any
    source: str


@dataclass(frozen=True)
class Terms:
    """All that a delegation is held to. It is fixed at the start, so that no file that a child edits can change it."""

    task: Task
    settings: Settings
    merged: Contract = field(default_factory=Contract)
    """The values of all layers, merged. Boundaries are not among them, because each layer's hold separately."""
    layers: tuple[Layer, ...] = ()
    checks: tuple[tuple[WrittenCheck, Layer], ...] = ()
    """Every check that was not waived."""
    root: str = ""
    """The project's root."""
    start: str = ""
    """Where relative paths start: the written working directory, or else where the project was entered."""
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
    """Why the project file in a folder could not be read."""
    notes: tuple[Outcome, ...] = ()
    """What was found before the child started: waivers, lapsed trust, a void rule."""
    passed_on: Sequence[Layer] = ()
    """What it inherits from the conversation and from the delegation that it is nested in."""
    project: Project = field(default_factory=Project)
    workspace: Workspace | None = None
    kind: RunKind = "delegation"

    @property
    def outcome(self) -> str:
        """What done means, in prose, or "" if no contract says."""
        return self.merged.outcome or ""

    @property
    def sentinel(self) -> str:
        """The answer that means "nothing to report", or "" if no contract names one."""
        return self.merged.sentinel or ""

    @property
    def max_result_tokens(self) -> int | None:
        """The size above which the child's report is withheld from the parent, if a contract sets one."""
        return self.merged.max_result_tokens

    @property
    def max_tool_calls(self) -> int | None:
        return self.merged.max_tool_calls

    @property
    def working_directory(self) -> str | None:
        """The folder beneath which every change must lie, if a contract names one."""
        return self.merged.constraints.working_directory

    @property
    def has_a_review_profile(self) -> bool:
        """True if the contract makes the child a reviewer, who is to judge work and change nothing."""
        return self.merged.profile in REVIEWS

    def without_inherited_branch(self) -> Terms:
        """Returns terms that no longer hold commits to the parent's git branch. A contract's own branch stays.

        It is for a top-level run, where the user may pick any branch, and a recorded one, whose branch is not known.
        """
        if self.merged.constraints.git_branch:
            return self
        return replace(self, branches=(), protected_branch="")

    def reached_through(self, workspace: Workspace) -> Terms:
        """Returns the same terms, with the project's git commands run through the child's own workspace."""
        if self.project.git is None:
            return self
        git = self.project.git._replace(workspace=workspace)
        return replace(self, project=replace(self.project, git=git))

    @property
    def written_rules(self) -> list[str]:
        """The rules in prose that somebody wrote down.

        Those drafted from the chat are left out, because callers look here for permission, which a draft cannot give.
        """
        layers = [layer for layer in self.layers if not layer.dormant and layer.source != THE_USER]
        return [rule for layer in layers for rule in layer.contract.constraints.rules]

    def forbids_commit_on(self, branch: str) -> bool:
        """True if the branch is not the written one, or, with none written, is the protected default branch."""
        written = self.merged.constraints.git_branch
        return branch != written if written else branch == self.protected_branch

    def provisions(self) -> Iterator[Provision]:
        """Yields each checklist item and each written value that is in force, with where it came from."""
        for item in self.task.checklist:
            yield Provision("checklist", f'{item.what}: "{item.quote}"', item.source)
        for layer in self.layers:
            source = layer.source
            if layer.dormant:
                source += ", for changes beneath it"
            if layer.quote and not layer.contract.constraints.rules:
                source += f': "{layer.quote}"'
            for name, value in self._values_in_force(layer):
                if value != []:
                    yield Provision(name, value, source)

    def _values_in_force(self, layer: Layer) -> Iterator[tuple[str, Any]]:
        """Yields the name and value of each field of a layer that no later layer overrides or waives."""
        contract = layer.contract
        for name in LAST_WINS:
            if self._last_layer_to_set(name) is layer:
                yield name, getattr(contract, name)
        for name, value in contract.constraints.written().items():
            yield f"constraints.{name}", value
        for name, value in contract.boundaries.written().items():
            yield f"boundaries.{name}", value
        for stop in contract.stop_when:
            yield "stop_when", stop.written()
        unwaived = {id(check) for check, _ in self.checks}
        for check in contract.verify:
            if id(check) in unwaived:
                yield "verify", check.written()
        for name, reason in contract.waive.items():
            yield f"waive.{name}", reason

    def _last_layer_to_set(self, name: str) -> Layer | None:
        """Returns the layer whose value of this field wins, or None if no layer that applies sets it."""
        for layer in reversed(self.layers):
            if not layer.dormant and getattr(layer.contract, name) is not None:
                return layer
        return None
