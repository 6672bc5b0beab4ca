"""Everything that is read when a delegation begins, so that nothing a child edits can change it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from delegate_verify.contract.inherit import resolve
from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.load import Assignment
from delegate_verify.contract.project import Project, find_project
from delegate_verify.contract.resolved import Layer, Resolved
from delegate_verify.contract.settings import Settings
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import fault
from delegate_verify.support import paths
from delegate_verify.workspace.base import Workspace

_MOST_PLACES = 200


class Terms(NamedTuple):
    assignment: Assignment
    settings: Settings
    passed_on: Sequence[Layer]
    project: Project
    resolved: Resolved
    workspace: Workspace | None = None

    def without_inherited_branch(self) -> Terms:
        if self.resolved.contract.constraints.git_branch:
            return self
        return self._replace(resolved=replace(self.resolved, branches=(), protected_branch=""))

    def reached_through(self, workspace: Workspace) -> Terms:
        """The same project, with git run through the child's own workspace."""
        git = self.project.git and self.project.git._replace(workspace=workspace)
        return self._replace(project=replace(self.project, git=git))


def settle(
    assignment: Assignment,
    settings: Settings,
    workspace: Workspace | None,
    passed_on: Sequence[Layer] = (),
    project: Project | None = None,
) -> Terms:
    """Raises `ContractError`."""
    own = [Layer(source, contract, is_call=True) for source, contract in assignment.contracts]
    try:
        project = project or (_find(assignment, settings, [*passed_on, *own], workspace) if workspace else Project())
        resolved = resolve(settings, project, passed_on, own, workspace)
        resolved = _with_patterns_placed(resolved, workspace) if workspace else resolved
    except UndecidableError as error:
        project = Project(workspace.cwd, workspace.cwd) if workspace else Project()
        resolved = resolve(settings, project, passed_on, own, None)
        resolved = replace(resolved, notes=(*resolved.notes, fault(f"the project could not be read: {error}")))
    resolved = replace(resolved, under_review=assignment.under_review)
    return Terms(assignment, settings, passed_on, project, _with_branches(assignment, project, resolved), workspace)


def _find(assignment: Assignment, settings: Settings, layers: list[Layer], workspace: Workspace) -> Project:
    contracts = [settings.contract, *(layer.contract for layer in layers)]
    directories = [directory for one in contracts if (directory := one.constraints.working_directory)]
    named = [path for _, contract in assignment.contracts for check in contract.verify for path in check.named_paths()]
    served_roots = [layer.root for layer in layers if layer.root]
    return find_project(
        workspace, directories[-1] if directories else "", [*named, assignment.goal, assignment.context, *served_roots]
    )


def _with_patterns_placed(resolved: Resolved, workspace: Workspace) -> Resolved:
    """Tells each layer where the parent sits, and which of the paths in its patterns are symlinks."""
    placed = {}
    for layer in resolved.layers:
        is_beneath = not layer.folder and paths.is_within(workspace.cwd, layer.root)
        one = replace(layer, start=layer.start or (workspace.cwd if is_beneath else ""))
        patterns = (*one.contract.boundaries.allow, *one.forbidden)
        places = one.places(tuple(pattern.removeprefix("!") for pattern in patterns))[:_MOST_PLACES]
        if places and not one.links:
            real = (info.real_path for info in workspace.stat(places))
            one = replace(one, links=tuple(pair for pair in zip(places, real, strict=True) if pair[0] != pair[1]))
        placed[id(layer)] = one
    checks = tuple((check, placed.get(id(layer), layer)) for check, layer in resolved.checks)
    return replace(resolved, layers=tuple(placed[id(layer)] for layer in resolved.layers), checks=checks)


def _with_branches(assignment: Assignment, project: Project, resolved: Resolved) -> Resolved:
    if written := resolved.contract.constraints.git_branch:
        return replace(resolved, branches=(written,))
    if not project.branch:
        return resolved
    default = project.default_branch or project.branch
    prose = [assignment.goal, assignment.context, resolved.contract.outcome or "", *resolved.contract.constraints.rules]
    is_protected = default != project.branch and not any(_sends_work_to(default, text) for text in prose)
    return replace(resolved, branches=(project.branch,), protected_branch=default if is_protected else "")


def _sends_work_to(branch: str, text: str) -> bool:
    if not re.search(rf"(?<![A-Za-z]){re.escape(branch)}(?![A-Za-z])", text):
        return False
    goal = read_intent(text)
    return branch in goal.branches or ("any_branch" in goal.asks and not goal.branches)
