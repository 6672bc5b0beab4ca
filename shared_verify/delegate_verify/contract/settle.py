"""Finding the project, and settling a task's terms in it."""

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
    """Raises `ContractError`."""
    own = [Layer(source, contract, is_call=True) for source, contract in task.contracts]
    try:
        project = project or (_find(task, settings, [*passed_on, *own], workspace) if workspace else Project())
        terms = resolve(task, settings, project, passed_on, own, workspace)
        terms = _with_patterns_placed(terms, workspace) if workspace else terms
    except UndecidableError as error:
        project = Project(workspace.cwd, workspace.cwd) if workspace else Project()
        terms = resolve(task, settings, project, passed_on, own, None)
        terms = replace(terms, notes=(*terms.notes, fault(f"the project could not be read: {error}")))
    return replace(_with_branches(terms), workspace=workspace, kind=kind)


def _find(task: Task, settings: Settings, layers: list[Layer], workspace: Workspace) -> Project:
    contracts = [settings.contract, *(layer.contract for layer in layers)]
    directories = [directory for one in contracts if (directory := one.constraints.working_directory)]
    named = [path for _, contract in task.contracts for check in contract.verify for path in check.named_paths()]
    served_roots = [layer.root for layer in layers if layer.root]
    return find_project(
        workspace, directories[-1] if directories else "", [*named, task.goal, task.context, *served_roots]
    )


def _with_patterns_placed(terms: Terms, workspace: Workspace) -> Terms:
    """Tells each layer where the parent sits, and which of the paths in its patterns are symlinks."""
    placed = {}
    for layer in terms.layers:
        is_beneath = not layer.folder and paths.is_within(workspace.cwd, layer.root)
        one = replace(layer, start=layer.start or (workspace.cwd if is_beneath else ""))
        patterns = (*one.contract.boundaries.allow, *one.forbidden)
        places = one.places(tuple(pattern.removeprefix("!") for pattern in patterns))[:_MOST_PLACES]
        if places and not one.links:
            real = (info.real_path for info in workspace.stat(places))
            one = replace(one, links=tuple(pair for pair in zip(places, real, strict=True) if pair[0] != pair[1]))
        placed[id(layer)] = one
    checks = tuple((check, placed.get(id(layer), layer)) for check, layer in terms.checks)
    return replace(terms, layers=tuple(placed[id(layer)] for layer in terms.layers), checks=checks)


def _with_branches(terms: Terms) -> Terms:
    task, project = terms.task, terms.project
    if written := terms.contract.constraints.git_branch:
        return replace(terms, branches=(written,))
    if not project.branch:
        return terms
    default = project.default_branch or project.branch
    prose = [task.goal, task.context, terms.contract.outcome or "", *terms.written_rules]
    is_protected = default != project.branch and not any(_sends_work_to(default, text) for text in prose)
    return replace(terms, branches=(project.branch,), protected_branch=default if is_protected else "")


def _sends_work_to(branch: str, text: str) -> bool:
    if not re.search(rf"(?<![A-Za-z]){re.escape(branch)}(?![A-Za-z])", text):
        return False
    goal = read_intent(text)
    return branch in goal.branches or ("any_branch" in goal.asks and not goal.branches)
