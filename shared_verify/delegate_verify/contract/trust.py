"""Stores which of a project's commands a person has approved with `delegate-verify trust`."""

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
    """Returns the path of the file that records which projects' commands the user has approved."""
    return home_folder() / "trust.json"


def command_patterns(project: Project) -> list[str]:
    """Returns the `allow_commands` patterns in all the project's files, which count once the user trusts it."""
    return [pattern for file in project.files.values() for pattern in file.allow_commands]


def check_commands(project: Project) -> list[str]:
    """Lists the shell line of each `command` check in the project's files and profiles, for the user to approve."""
    contracts = [contract for file in project.files.values() for contract in (file, *file.profiles.values())]
    checks = (check.written() for contract in contracts for check in contract.verify if check.type == "command")
    return [str(check["command"]) for check in checks if "command" in check]


def commands_of(project: Project) -> dict[str, list[str]]:
    """Returns all that the user approves by trusting the project: its checks' commands, and its patterns.

    The two are kept apart, because `x *` approved as a check's own shell line is not `x *` approved as a pattern.
    """
    return {"commands": sorted(set(check_commands(project))), "patterns": sorted(set(command_patterns(project)))}


def trust_in(project: Project) -> Trust:
    """Returns whether the user trusts the project. Trust lapses when a command is added or changed, not removed."""
    approved = _read_approvals().get(project.identity)
    if not isinstance(approved, dict):
        return Trust.NOT_GIVEN
    for kind, lines in commands_of(project).items():
        if any(line not in approved.get(kind, ()) for line in lines):
            return Trust.LAPSED
    return Trust.GIVEN


def grant(project: Project) -> None:
    """Stores the user's approval of the project's present commands, so that checks may run them."""
    _store_approval(project.identity, commands_of(project))


def revoke(project: Project) -> None:
    """Removes the user's approval of the project's commands."""
    _store_approval(project.identity, None)


def _read_approvals() -> dict[str, Any]:
    """Returns the approved commands in the trust file, by project. Raises `InputError` if the file is damaged."""
    path = trust_file()
    if not path.exists():
        return {}
    try:
        stored = parse_json(read_text(path))
    except InputError as error:
        raise InputError(f"{path} cannot be read ({error}); mend it or move it away") from None
    is_our_format = isinstance(stored, dict) and stored.get("version") == FORMAT
    if not is_our_format or not isinstance(stored.get("projects"), dict):
        raise InputError(f"{path} is not in format {FORMAT}; it may come from a newer delegate-verify")
    return dict(stored["projects"])


def _store_approval(identity: str, commands: dict[str, list[str]] | None) -> None:
    """Writes a project's approved commands to the trust file under a lock, or removes them if given None."""
    make_private_folder(home_folder())
    lock_file = home_folder() / "trust.lock"
    lock_file.touch(0o600)
    with lock_file.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        projects = _read_approvals()
        if commands is None:
            projects.pop(identity, None)
        else:
            projects[identity] = commands
        write_private(trust_file(), json.dumps({"version": FORMAT, "projects": projects}, indent=2) + "\n")
