"""Reads a workspace when a child arrives in it, before its first call: its project files and its baseline."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import SiteSetup
from delegate_verify.contract.load import load_contract
from delegate_verify.contract.model import Contract
from delegate_verify.contract.project import PROJECT_FILE_NAMES, Project, read_files
from delegate_verify.contract.settle import settle
from delegate_verify.contract.terms import Terms
from delegate_verify.errors import ContractError, UndecidableError
from delegate_verify.home import RULE_FILES, home_folder
from delegate_verify.support import paths
from delegate_verify.support.redaction import sure_redactor
from delegate_verify.workspace.base import Workspace

_MOST_NAMED_PATHS = 200
_GOAL_CHARS_IN_A_VARIABLE = 8_000


def terms_in(workspace: Workspace, terms: Terms, parents_directory: str) -> Terms:
    """Returns the terms for the child's own workspace, which may be another than its parent's."""
    project = terms.project
    is_same_machine = project.git is None or project.git.workspace.is_local == workspace.is_local
    is_same_place = is_same_machine and workspace.cwd == parents_directory
    if project.root and is_same_place:
        return terms.reached_through(workspace)
    try:
        moved = _settled_again(terms, workspace, project=None)
        with_both_files = moved.project.with_files_of(project)
        return moved if with_both_files is moved.project else _settled_again(terms, workspace, with_both_files)
    except ContractError as error:
        raise UndecidableError(str(error)) from None


def terms_from_before_a_crash(terms: Terms, goal: str, written: Sequence[Mapping[str, Any]]) -> Terms:
    """Returns the terms for a child whose host has forgotten its task. With no baseline, only the limits can hold."""
    source = "this call's contract"
    contracts = tuple((source, load_contract(contract, source, Contract).limits_only()) for contract in written)
    task = replace(terms.task, goal=goal, contracts=contracts)
    return settle(task, terms.settings, terms.workspace, terms.passed_on, terms.project, terms.kind)


def take_baseline(workspace: Workspace, terms: Terms) -> tuple[Baseline, Terms]:
    """Snapshots the workspace before the child starts. Returns that, and the terms with untracked project files."""
    project = terms.project
    baseline = Baseline(workspace, project.git, _named_paths(workspace, terms))
    dirty = baseline.git.dirty if baseline.git else {}
    untracked = {posixpath.dirname(path) for path in dirty if posixpath.basename(path) in PROJECT_FILE_NAMES}
    if untracked - project.files.keys() - project.unreadable.keys():
        terms = _settled_again(terms, workspace, read_files(project, workspace, untracked))
    return baseline, terms


def set_up_site(
    workspace: Workspace,
    terms: Terms,
    log: CallLog,
    delegation_id: str,
    baseline: Baseline | None = None,
    peers: Callable[[], Sequence[CallLog]] = tuple,
) -> SiteSetup:
    """Returns what is needed to look at the workspace later. A recorded run is over, and has no baseline."""
    project = terms.project
    log.cwd = workspace.cwd
    log.repository = project.git.common_dir if project.git else ""
    timeout = terms.settings.command_timeout_seconds
    goal = sure_redactor()(terms.task.goal[:_GOAL_CHARS_IN_A_VARIABLE])
    variables = {"DELEGATE_VERIFY_GOAL": goal, "DELEGATE_VERIFY_ID": delegation_id}
    return SiteSetup(
        workspace, project.root, project.git, log, baseline, peers, terms.approvals, timeout, variables=variables
    )


def _settled_again(terms: Terms, workspace: Workspace, project: Project | None) -> Terms:
    """Returns the same task's terms, worked out anew for another workspace or other project files."""
    return settle(terms.task, terms.settings, workspace, terms.passed_on, project, terms.kind)


def _named_paths(workspace: Workspace, terms: Terms) -> list[str]:
    """Returns the paths that get a snapshot even where git ignores them, and a listing even past its bound."""
    named = [(layer.folder or terms.start, path) for check, layer in terms.checks for path in check.named_paths()]
    named += [("", place) for layer in terms.layers for place in layer.places(layer.forbidden)]
    named += [(terms.start, path) for path in terms.task.intent.paths]
    located = [paths.join(start or workspace.cwd, paths.expand_home(path, workspace.home)) for start, path in named]
    folders = (terms.root, workspace.cwd, *workspace.temp_folders)
    within_reach = [path for path in located if any(paths.is_within(path, folder) for folder in folders)]
    rule_files = [paths.join(folder, name) for folder, name in terms.project.names.items()]
    if workspace.is_local:
        rule_files += [str(home_folder().resolve() / name) for name in RULE_FILES]
    return [*rule_files, *within_reach][:_MOST_NAMED_PATHS]
