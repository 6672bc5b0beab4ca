"""Finds the project that a task works in, and fixes the task's terms there before the child starts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from delegate_verify.contract.inherit import resolve
from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.project import Project, find_project
from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.contract.task import Task
from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import fault
from delegate_verify.support import paths
from delegate_verify.workspace.base import Workspace

_MOST_PLACES = 200


def settle(
    task: Task,
    settings: Settings,
    workspace: Workspace | None,
    passed_on: Sequence[Layer] = (),
    project: Project | None = None,
    kind: RunKind = "delegation",
) -> Terms:
    """Returns all that a task is held to, from the settings, the project's files, `passed_on` and its own contracts.

    Raises `ContractError` if those are invalid or conflict. If the workspace cannot be reached, the terms leave the
    project's files out and carry a note that rules out success.
    """
    own = [Layer(source, contract, is_call=True) for source, contract in task.contracts]
    try:
        if project is None:
            project = _find_project(task, settings, [*passed_on, *own], workspace) if workspace else Project()
        terms = resolve(task, settings, project, passed_on, own, workspace)
        if workspace:
            terms = _with_layers_placed(terms, workspace)
    except UndecidableError as error:
        project = Project(workspace.cwd, workspace.cwd) if workspace else Project()
        terms = resolve(task, settings, project, passed_on, own, None)
        terms = replace(terms, notes=(*terms.notes, fault(f"the project could not be read: {error}")))
    return replace(_with_branches(terms), workspace=workspace, kind=kind)


def _find_project(task: Task, settings: Settings, layers: list[Layer], workspace: Workspace) -> Project:
    """Returns the task's project, going by the last written working directory and by the paths that the task names."""
    working_directory = settings.contract.constraints.working_directory
    for layer in layers:
        working_directory = layer.contract.constraints.working_directory or working_directory
    checks = [check for _, contract in task.contracts for check in contract.verify]
    checked_paths = [path for check in checks for path in check.named_paths()]
    outer_roots = [layer.root for layer in layers if layer.root]
    return find_project(workspace, working_directory or "", [*checked_paths, task.goal, task.context, *outer_roots])


def _with_layers_placed(terms: Terms, workspace: Workspace) -> Terms:
    """Returns the terms with the parent's folder and symlinks noted in each layer, in the list of checks as well."""
    placed = {id(layer): _placed(layer, workspace) for layer in terms.layers}
    checks = tuple((check, placed.get(id(layer), layer)) for check, layer in terms.checks)
    return replace(terms, layers=tuple(placed[id(layer)] for layer in terms.layers), checks=checks)


def _placed(layer: Layer, workspace: Workspace) -> Layer:
    """Returns the layer with the parent's folder and the symlinks in its patterns noted, for matching paths later.

    A layer that an outer delegation passed on keeps what was noted then.
    """
    is_read_from_the_parent = not layer.folder and paths.is_within(workspace.cwd, layer.root)
    if is_read_from_the_parent and not layer.start:
        layer = replace(layer, start=workspace.cwd)
    patterns = (*layer.contract.boundaries.allow, *layer.forbidden)
    places = layer.places(tuple(pattern.removeprefix("!") for pattern in patterns))[:_MOST_PLACES]
    if layer.links or not places:
        return layer
    targets = [info.real_path for info in workspace.stat(places)]
    links = tuple((place, target) for place, target in zip(places, targets, strict=True) if place != target)
    return replace(layer, links=links)


def _with_branches(terms: Terms) -> Terms:
    """Returns the terms with the branch where commits are expected: the written one, or else the parent's.

    If the parent is off the default branch and nothing sends the work there, the default branch is protected.
    """
    task, project = terms.task, terms.project
    if written := terms.merged.constraints.git_branch:
        return replace(terms, branches=(written,))
    if not project.branch:
        return terms
    default = project.default_branch or project.branch
    prose = [task.goal, task.context, terms.outcome, *terms.written_rules]
    is_protected = default != project.branch and not any(_sends_work_to(default, text) for text in prose)
    return replace(terms, branches=(project.branch,), protected_branch=default if is_protected else "")


def _sends_work_to(branch: str, text: str) -> bool:
    """True if a task's text asks to commit, merge or push to this git branch, which is then not protected."""
    if not re.search(rf"(?<![A-Za-z]){re.escape(branch)}(?![A-Za-z])", text):
        return False
    intent = read_intent(text)
    if intent.branches:
        return branch in intent.branches
    return "any_branch" in intent.asks
