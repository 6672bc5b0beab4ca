"""`init`: writes a first project file, with a code project's own checks or with examples for errands."""

from __future__ import annotations

import json
import os
import re
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from delegate_verify.cli import terminal
from delegate_verify.cli.commands.trust import offer_trust
from delegate_verify.cli.projects import open_workspace, project_at
from delegate_verify.cli.starter import ERRANDS, SCHEMA_FILE, DraftCheck, draft_checks, file_for_code
from delegate_verify.cli.tools import missing_tool
from delegate_verify.contract.project import PROJECT_FILE, PROJECT_FILE_NAMES
from delegate_verify.contract.settings import read_settings, settings_file
from delegate_verify.contract.toolchains import Toolchain, find_toolchains
from delegate_verify.errors import InputError
from delegate_verify.schemas import project_file_schema
from delegate_verify.support.text import listed
from delegate_verify.workspace.base import Workspace

# What a shell, make and uv print for a program that is not there.
_NOT_FOUND = re.compile(r"(?i)command not found|: not found$|Error 127|Failed to spawn", re.MULTILINE)
_CANNOT_BE_STARTED = (126, 127)


def run(options: Namespace) -> int:
    """Writes a starter project file: checks for a code project, or else example rules. It never overwrites one."""
    workspace = open_workspace(options.folder)
    folder = Path(workspace.cwd)
    for name in PROJECT_FILE_NAMES:
        if os.path.lexists(folder / name):
            advice = "`delegate-verify explain` shows what it does."
            raise InputError(f"{folder / name} exists already, and was left as it is. {advice}")
    if toolchains := list(find_toolchains(folder)):
        _init_for_code(workspace, toolchains, agreed=options.yes)
    else:
        _init_for_errands(folder)
    return 0


def _init_for_errands(folder: Path) -> None:
    """Writes the examples for errands, all switched off, and tells the user the other ways to give a rule."""
    _create_project_file(folder, ERRANDS)
    terminal.say(
        "It has examples for errands: asking you before a mail or a payment, folders to leave alone, "
        "rules in your own words, and what a file must hold. None is on until you remove the # before it."
    )
    terminal.say(
        "They hold only while your agent's working directory is this folder or beneath it. "
        f"Rules for every folder go under `contract:` in {settings_file()}."
    )
    settings, _ = read_settings()
    if settings.drafts:
        terminal.say("Saying a rule in the chat works too, and `/verify rules keep` makes it last.")
    else:
        terminal.say("Saying a rule in the chat works too, once the judge and drafting settings are on.")
    terminal.note("For a code project in a folder beneath this one, run `delegate-verify init FOLDER`.")


def _init_for_code(workspace: Workspace, toolchains: list[Toolchain], *, agreed: bool) -> None:
    """Writes the project's own commands as checks, and tries each once if the user approves them.

    A check that would fail honest work is commented out. `agreed` means that `--yes` was given.
    """
    folder = Path(workspace.cwd)
    checks = draft_checks(toolchains)
    for check in checks:
        if program := missing_tool(check.command, folder):
            check.problem = f"{program} is not installed"
    patterns = [pattern for toolchain in toolchains for pattern in toolchain.allowed]
    allowed = [pattern for pattern in patterns if not missing_tool(pattern, folder)]
    _create_project_file(folder, file_for_code(checks, allowed))
    if not checks:
        terminal.say("No test or lint command was found, so it has only examples.")
        terminal.note("For a project in a folder beneath this one, run `delegate-verify init FOLDER`.")
    usable = [check for check in checks if not check.problem]
    # The commands are the repository's own code, so they are tried only once they are approved.
    if usable and _ask_for_approval(usable, folder, agreed=agreed):
        for check in usable:
            check.problem = _try_check(check, workspace)
        (folder / PROJECT_FILE).write_text(file_for_code(checks, allowed), encoding="utf-8")
    for check in checks:
        if check.problem:
            terminal.say(f"`{check.command}` is commented out: {check.problem}.")


def _ask_for_approval(checks: list[DraftCheck], folder: Path, *, agreed: bool) -> bool:
    """Returns True if the user approves the checks' commands. With nobody to ask, it says how to do that later."""
    if agreed or terminal.can_ask():
        return offer_trust(project_at(str(folder)), agreed=agreed)
    terminal.say(f"It checks {listed(f'`{check.command}`' for check in checks)}.")
    terminal.note("None was run. Read it, then approve its commands with `delegate-verify trust`.")
    return False


def _try_check(check: DraftCheck, workspace: Workspace) -> str:
    """Runs a check's command once, and returns why it would fail honest work, or "" if it can be kept.

    Failing tests are kept, since mending them is often the task.
    """
    settings, _ = read_settings()
    timeout = settings.command_timeout_seconds
    with terminal.progress(f"Trying {check.command}"):
        done = workspace.run_approved(["sh", "-c", check.command], cwd=workspace.cwd, timeout=timeout)
    if done.exit_code is None:
        return f"it did not end within {timeout:g} s, which is the setting command_timeout_seconds"
    if done.exit_code == 0:
        terminal.say(f"`{check.command}` passes.")
        return ""
    if done.exit_code in _CANNOT_BE_STARTED or _NOT_FOUND.search(done.text):
        return "a program that it needs is not installed"
    if not check.id.startswith("tests"):
        return f"it fails already, with exit code {done.exit_code}"
    terminal.say(f"`{check.command}` fails today, and is kept.")
    return ""


def _create_project_file(folder: Path, text: str) -> None:
    """Writes the project file, and beside it the JSON Schema for editors unless that is there already."""
    with (folder / PROJECT_FILE).open("x", encoding="utf-8") as file:
        file.write(text)
    with suppress(FileExistsError), (folder / SCHEMA_FILE).open("x", encoding="utf-8") as file:
        file.write(json.dumps(project_file_schema(), separators=(",", ":")) + "\n")
    terminal.say(f"Wrote {folder / PROJECT_FILE}, and its schema for editors beside it.")
