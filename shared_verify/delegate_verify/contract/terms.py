"""Everything that is read when a delegation begins, so that nothing a child edits can change it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from delegate_verify.contract.inherit import resolve
from delegate_verify.contract.load import Call
from delegate_verify.contract.project import Project, find_project
from delegate_verify.contract.resolved import Layer, Resolved
from delegate_verify.contract.settings import Settings
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import fault
from delegate_verify.reading.intent import read_intent
from delegate_verify.workspace.base import Workspace


class Terms(NamedTuple):
    call: Call
    settings: Settings
    passed_on: Sequence[Layer]
    project: Project
    resolved: Resolved

    def without_inherited_branch(self) -> Terms:
        if self.resolved.contract.constraints.git_branch:
            return self
        return self._replace(resolved=replace(self.resolved, branches=()))

    def reached_through(self, workspace: Workspace) -> Terms:
        """The same project, with git run through the child's own workspace."""
        git = self.project.git and self.project.git._replace(workspace=workspace)
        return self._replace(project=replace(self.project, git=git))


def settle(
    call: Call,
    settings: Settings,
    workspace: Workspace | None,
    passed_on: Sequence[Layer] = (),
    project: Project | None = None,
) -> Terms:
    """Raises `ContractError`."""
    own = [Layer(source, contract, is_call=True) for source, contract in call.contracts]
    try:
        project = project or (_find(call, settings, [*passed_on, *own], workspace) if workspace else Project())
        resolved = resolve(settings, project, passed_on, own, workspace)
    except UndecidableError as error:
        project = Project(workspace.cwd, workspace.cwd) if workspace else Project()
        resolved = resolve(settings, project, passed_on, own, None)
        resolved = replace(resolved, notes=(*resolved.notes, fault(f"the project could not be read: {error}")))
    return Terms(call, settings, passed_on, project, replace(resolved, branches=_branches(call, project, resolved)))


def _find(call: Call, settings: Settings, layers: list[Layer], workspace: Workspace) -> Project:
    contracts = [settings.contract, *(layer.contract for layer in layers)]
    directories = [directory for one in contracts if (directory := one.constraints.working_directory)]
    named = [path for _, contract in call.contracts for check in contract.verify for path in check.named_paths()]
    served_roots = [layer.root for layer in layers if layer.root]
    return find_project(
        workspace, directories[-1] if directories else "", [*named, call.goal, call.context, *served_roots]
    )


def _branches(call: Call, project: Project, resolved: Resolved) -> tuple[str, ...]:
    if written := resolved.contract.constraints.git_branch:
        return (written,)
    if not project.branch:
        return ()
    prose = [call.goal, call.context, resolved.contract.outcome or "", *resolved.contract.constraints.rules]
    goals = [read_intent(text) for text in prose if text]
    if any("any_branch" in goal.asks and not goal.branches for goal in goals):
        return ()
    return tuple(dict.fromkeys([*(name for goal in goals for name in goal.branches), project.branch]))
