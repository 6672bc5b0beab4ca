"""Writing the user's rules into a project file or the settings, so that they hold in every conversation."""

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
    """Returns the file that now holds them. Raises `InputError`, and changes nothing, if it cannot be done."""
    project = _project_at(cwd) if cwd else None
    path = Path(project.root, project.file_name(project.root)) if project else settings_file()
    is_new = not path.exists()
    text = "" if is_new else read_text(path)
    if project:
        rules = [_read_from_the_root(rule, project) for rule in rules]
        held: Contract = load_contract(text, str(path), ProjectFile)
        text = edited_yaml(text, lambda document: _add(document, rules, held))
        load_contract(text, str(path), ProjectFile)
    else:
        held = load_settings().contract
        if held != settings.contract:
            raise InputError(f"the host's own settings have a `contract`, which hides that of {path}; add them there")
        text = edited_yaml(text, lambda document: _add(_contract_in(document), rules, held))
    with changing(path):
        replace_text(path, text)
        if project and is_new:
            path.chmod(0o644)
    return path


def _project_at(cwd: str) -> Project | None:
    """A project is a repository, or a folder that has a project file already."""
    project = find_project(LocalWorkspace(cwd))
    if problem := project.unreadable.get(project.root):
        raise InputError(problem)
    if project.git is None and project.root not in project.names:
        return None
    return project


def _read_from_the_root(rule: Rule, project: Project) -> Rule:
    """In the conversation, `db/migrations/` was also read from the parent's folder."""
    folder = posixpath.relpath(project.start, project.root)
    placed = [block.pattern for block in rule.blocks if block.kind == "path" and "/" in block.pattern.rstrip("/")]
    relative = [pattern for pattern in placed if folder != "." and not pattern.startswith(("/", "~"))]
    return rule.blocking([Block("path", posixpath.normpath(f"{folder}/{pattern}")) for pattern in relative])


def _add(document: Any, rules: Sequence[Rule], held: Contract) -> None:
    """Adds to a contract as it was written, in whichever shorthand, all that it does not hold yet."""
    limits = limits_for(list(dict.fromkeys(block for rule in rules for block in rule.blocks)))
    wanted = Contract.model_validate(limits)
    if quotes := [rule.quote for rule in rules if rule.quote not in held.constraints.rules]:
        _add_prose(document, quotes)
    if denied := [pattern for pattern in wanted.boundaries.deny if pattern not in held.boundaries.deny]:
        boundaries = _boundaries_in(document, held)
        if not isinstance(boundaries.get("deny"), list):
            # One string may hold several patterns.
            boundaries["deny"] = list(held.boundaries.deny)
        boundaries["deny"].extend(denied)
    written_stops = zip(limits.get("stop_when", []), wanted.stop_when, strict=True)
    if stops := [written for written, stop in written_stops if stop not in held.stop_when]:
        _extend(document, "stop_when", stops)


def _add_prose(document: Any, sentences: list[str]) -> None:
    if isinstance(document.get("constraints"), dict):
        _extend(document["constraints"], "rules", sentences)
    else:
        _extend(document, "constraints", sentences)


def _contract_in(settings: Any) -> Any:
    settings["contract"] = settings.get("contract") or {}
    return settings["contract"]


def _boundaries_in(document: Any, held: Contract) -> Any:
    """Returns the mapping of boundaries. A shorthand is spelt out, and its sentences join the constraints."""
    written = document.get("boundaries")
    if not isinstance(written, dict):
        if sentences := [entry for entry in as_list(written) if entry in held.constraints.rules]:
            _add_prose(document, sentences)
        # A list that stays as it is keeps its comments.
        allowed = written if isinstance(written, list) and not sentences else list(held.boundaries.allow)
        document["boundaries"] = {"allow": allowed} if allowed else {}
    return document["boundaries"]


def _extend(document: Any, key: str, values: list[Any]) -> None:
    value = document.get(key)
    if isinstance(value, list):
        value.extend(values)
    else:
        document[key] = [value, *values] if value else values
