"""Which projects' commands a person has approved."""

from __future__ import annotations

import fcntl
import json
from enum import Enum
from pathlib import Path
from typing import Any

from delegate_verify.contract.project import Project
from delegate_verify.errors import InputError
from delegate_verify.home import home_folder, make_private_folder, write_private
from delegate_verify.support.documents import parse_json, read_text

FORMAT = 1


class Trust(Enum):
    NOT_GIVEN = "not given"
    GIVEN = "given"
    LAPSED = "lapsed"


def trust_file() -> Path:
    return home_folder() / "trust.json"


def command_patterns(project: Project) -> list[str]:
    return [pattern for file in project.files.values() for pattern in file.allow_commands]


def check_commands(project: Project) -> list[str]:
    contracts = [contract for file in project.files.values() for contract in (file, *file.profiles.values())]
    checks = (check.written() for contract in contracts for check in contract.verify if check.type == "command")
    return [str(check["command"]) for check in checks if "command" in check]


def commands_of(project: Project) -> dict[str, list[str]]:
    """Kept apart, because `x *` approved as a check's own shell line is not `x *` approved as a pattern."""
    return {"commands": sorted(set(check_commands(project))), "patterns": sorted(set(command_patterns(project)))}


def trust_in(project: Project) -> Trust:
    """Trust outlives a command that is removed, and lapses when one is added or changed."""
    approved = _read().get(project.identity)
    if not isinstance(approved, dict):
        return Trust.NOT_GIVEN
    covered = all(line in approved.get(kind, ()) for kind, lines in commands_of(project).items() for line in lines)
    return Trust.GIVEN if covered else Trust.LAPSED


def grant(project: Project) -> None:
    _update(project.identity, commands_of(project))


def revoke(project: Project) -> None:
    _update(project.identity, None)


def _read() -> dict[str, Any]:
    path = trust_file()
    if not path.exists():
        return {}
    try:
        stored = parse_json(read_text(path))
    except InputError as error:
        raise InputError(f"{path} cannot be read ({error}); mend it or move it away") from None
    if not isinstance(stored, dict) or stored.get("version") != FORMAT or not isinstance(stored.get("projects"), dict):
        raise InputError(f"{path} is not in format {FORMAT}; it may come from a newer delegate-verify")
    return dict(stored["projects"])


def _update(identity: str, commands: dict[str, list[str]] | None) -> None:
    make_private_folder(home_folder())
    lock_file = home_folder() / "trust.lock"
    lock_file.touch(0o600)
    with lock_file.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        projects = {name: value for name, value in (_read() | {identity: commands}).items() if value is not None}
        write_private(trust_file(), json.dumps({"version": FORMAT, "projects": projects}, indent=2) + "\n")
