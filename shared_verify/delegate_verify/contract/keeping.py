"""Writes the user's rules into a project file or the settings, so that they hold in every conversation."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from delegate_verify.contract.draft import Block, Rule, limits_for
from delegate_verify.contract.load import load_contract
from delegate_verify.contract.model import Contract, ProjectFile
from delegate_verify.contract.project import Project, find_project
from delegate_verify.contract.settings import Settings, load_settings, settings_file
from delegate_verify.errors import InputError
from delegate_verify.support.documents import read_text
from delegate_verify.support.editing import changing, edited_yaml, replace_text
from delegate_verify.support.fields import as_list
from delegate_verify.workspace.local import LocalWorkspace


def keep_rules(rules: Sequence[Rule], cwd: str | None, settings: Settings) -> Path:
    """Adds the rules to the file of the project at `cwd`, or else to the settings, and returns that file's path.

    Raises `InputError`, and changes nothing, if it cannot be done.
    """
    project = _project_at(cwd) if cwd else None
    if project is None:
        return _keep_in_settings(rules, settings)
    return _keep_in_project(rules, project)


def _keep_in_project(rules: Sequence[Rule], project: Project) -> Path:
    """Adds the rules to the project file at the root, which is created if need be, and returns its path."""
    path = Path(project.root, project.file_name(project.root))
    is_new = not path.exists()
    text = "" if is_new else read_text(path)
    rules = [_with_paths_from_the_root(rule, project) for rule in rules]
    existing = load_contract(text, str(path), ProjectFile)
    text = edited_yaml(text, lambda document: _add_rules(document, rules, existing))
    load_contract(text, str(path), ProjectFile)  # An invalid file would refuse every later delegation.
    with changing(path):
        replace_text(path, text)
        if is_new:
            path.chmod(0o644)
    return path


def _keep_in_settings(rules: Sequence[Rule], settings: Settings) -> Path:
    """Adds the rules to the `contract` in the settings file and returns its path, unless the host's would hide it."""
    path = settings_file()
    text = read_text(path) if path.exists() else ""
    existing = load_settings().contract
    if existing != settings.contract:
        raise InputError(f"the host's own settings have a `contract`, which hides that of {path}; add them there")
    text = edited_yaml(text, lambda document: _add_rules(_contract_in(document), rules, existing))
    with changing(path):
        replace_text(path, text)
    return path


def _project_at(cwd: str) -> Project | None:
    """Returns the project whose file can keep the user's rules, or None with no repository and no project file."""
    project = find_project(LocalWorkspace(cwd))
    if problem := project.unreadable.get(project.root):
        raise InputError(problem)
    if project.git is None and project.root not in project.names:
        return None
    return project


def _with_paths_from_the_root(rule: Rule, project: Project) -> Rule:
    """Returns the rule with each relative path also spelt from the project's root.

    A user who works in `api` and says `db/migrations/` may mean `api/db/migrations/`. The conversation's rule covered
    that, and the same words in the root's file would not.
    """
    folder = posixpath.relpath(project.start, project.root)
    if folder == ".":
        return rule
    patterns = [block.pattern for block in rule.blocks if block.kind == "path"]
    # A pattern with no slash inside matches at any depth already.
    relative = [pattern for pattern in patterns if "/" in pattern.rstrip("/") and not pattern.startswith(("/", "~"))]
    return rule.with_blocks([Block("path", posixpath.normpath(f"{folder}/{pattern}")) for pattern in relative])


def _add_rules(document: Any, rules: Sequence[Rule], existing: Contract) -> None:
    """Adds the rules' words, denied paths and stops to a contract's YAML document, leaving out what it has already.

    `existing` is the same contract as it was parsed. The document may use any shorthand.
    """
    limits = limits_for(list(dict.fromkeys(block for rule in rules for block in rule.blocks)))
    wanted = Contract.model_validate(limits)
    if quotes := [rule.quote for rule in rules if rule.quote not in existing.constraints.rules]:
        _add_prose(document, quotes)
    if denied := [pattern for pattern in wanted.boundaries.deny if pattern not in existing.boundaries.deny]:
        boundaries = _boundaries_in(document, existing)
        if not isinstance(boundaries.get("deny"), list):
            # One string may hold several patterns.
            boundaries["deny"] = list(existing.boundaries.deny)
        boundaries["deny"].extend(denied)
    written_stops = zip(limits.get("stop_when", []), wanted.stop_when, strict=True)
    if stops := [written for written, stop in written_stops if stop not in existing.stop_when]:
        _extend(document, "stop_when", stops)


def _add_prose(document: Any, sentences: list[str]) -> None:
    """Adds rules in prose to a contract's YAML document, whether its `constraints` is a mapping or a list."""
    if isinstance(document.get("constraints"), dict):
        _extend(document["constraints"], "rules", sentences)
    else:
        _extend(document, "constraints", sentences)


def _contract_in(settings: Any) -> Any:
    """Returns the `contract` mapping of the settings' YAML document, and adds an empty one if there is none."""
    settings["contract"] = settings.get("contract") or {}
    return settings["contract"]


def _boundaries_in(document: Any, existing: Contract) -> Any:
    """Returns the `boundaries` mapping of a contract's YAML document, after rewriting a shorthand as a mapping.

    The shorthand's patterns become `allow`, and any sentences among them move to `constraints`.
    """
    written = document.get("boundaries")
    if isinstance(written, dict):
        return written
    allowed = list(existing.boundaries.allow)
    if sentences := [entry for entry in as_list(written) if entry in existing.constraints.rules]:
        _add_prose(document, sentences)
    elif isinstance(written, list):
        allowed = written  # The list as it was written keeps its comments.
    document["boundaries"] = {"allow": allowed} if allowed else {}
    return document["boundaries"]


def _extend(document: Any, key: str, values: list[Any]) -> None:
    """Appends values to a key of a YAML mapping, which may hold a list, a single value or nothing."""
    value = document.get(key)
    if isinstance(value, list):
        value.extend(values)
    else:
        document[key] = [value, *values] if value else values
