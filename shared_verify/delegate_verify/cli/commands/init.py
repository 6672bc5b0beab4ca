"""`init`: draft a project file."""

from __future__ import annotations

import json
import os
import re
import textwrap
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from delegate_verify.cli import terminal
from delegate_verify.cli.commands.trust import offer_trust
from delegate_verify.cli.projects import open_workspace, project_at
from delegate_verify.cli.tools import missing_tool
from delegate_verify.contract.project import PROJECT_FILE, PROJECT_FILE_NAMES
from delegate_verify.contract.settings import read_settings
from delegate_verify.contract.toolchains import Toolchain, find_toolchains
from delegate_verify.errors import InputError
from delegate_verify.schemas import project_file_schema
from delegate_verify.support.text import listed
from delegate_verify.workspace.base import Workspace

_SCHEMA_FILE = ".delegate-verify.schema.json"
_OPENING = f"""\
# yaml-language-server: $schema={_SCHEMA_FILE}
# Every delegation that works here starts from this contract. `delegate-verify explain` shows the result.
"""
_VERIFY = """
# Each must pass once a subagent has changed a matching file, so take out any that fails today.
# After `delegate-verify trust` they are run for it. Until then it is told to run them itself.
verify:
"""
_NO_CHECKS = """
# No test or lint command was found that works here. Add yours, then run `delegate-verify trust`.
# verify:
#   - {id: tests, command: make test, when_changed: ["src/**"]}
"""
_ALLOW = "\n# These may be run too, to settle a subagent's claim. A last * admits paths and test ids only.\n"
_MORE = """
# boundaries: {deny: ["prod/**"]}                               # never changed
# stop_when: [{path: "migrations/**"}, {command: "git push *"}]  # ask me first
"""
# What a shell, make and uv print for a program that is not there.
_NOT_FOUND = re.compile(r"(?i)command not found|: not found$|Error 127|Failed to spawn", re.MULTILINE)

Checks = dict[str, tuple[str, tuple[str, ...]]]


def run(options: Namespace) -> int:
    workspace = open_workspace(options.folder)
    folder = Path(workspace.cwd)
    for path in (folder / name for name in PROJECT_FILE_NAMES):
        if os.path.lexists(path):
            advice = "`delegate-verify explain` shows what it does."
            raise InputError(f"{path} exists already, and was left as it is. {advice}")
    path, toolchains = folder / PROJECT_FILE, list(find_toolchains(folder))
    checks = _checks(toolchains)
    allowed = [pattern for one in toolchains for pattern in one.allowed if not missing_tool(pattern, folder)]
    tools = {name: missing_tool(command, folder) for name, (command, _) in checks.items()}
    left_out = {name: f"{tool} is not installed" for name, tool in tools.items() if tool}
    _create(path, _draft(checks, left_out, allowed))
    with suppress(FileExistsError):
        _create(folder / _SCHEMA_FILE, json.dumps(project_file_schema(), separators=(",", ":")) + "\n")
    terminal.say(f"Wrote {path}, and its schema for editors beside it.")
    usable = {name: command for name, (command, _) in checks.items() if name not in left_out}
    if not checks:
        terminal.say("No test or lint command was found, so it has only examples.")
        terminal.note("For a project in a folder beneath this one, run `delegate-verify init FOLDER`.")
    elif usable and not (options.yes or terminal.can_ask()):
        terminal.say(f"It checks {listed(f'`{command}`' for command in usable.values())}.")
        terminal.note("None was run. Read it, then approve its commands with `delegate-verify trust`.")
    # The commands are the repository's own code, so they are tried only once they are approved.
    elif usable and offer_trust(project_at(str(folder)), agreed=options.yes):
        left_out |= {name: fault for name, command in usable.items() if (fault := _try(name, command, workspace))}
        path.write_text(_draft(checks, left_out, allowed), encoding="utf-8")
    for name, fault in left_out.items():
        terminal.say(f"`{checks[name][0]}` is commented out: {fault}.")
    return 0


def _try(name: str, command: str, workspace: Workspace) -> str | None:
    """Why this check would fail honest work, if it would. Red tests are kept, since mending them is often the task."""
    timeout = read_settings()[0].command_timeout_seconds
    with terminal.progress(f"Trying {command}"):
        done = workspace.run_approved(["sh", "-c", command], cwd=workspace.cwd, timeout=timeout)
    if done.exit_code is None:
        return f"it did not end within {timeout:g} s, which is the setting command_timeout_seconds"
    if done.exit_code in (126, 127) or (done.exit_code and _NOT_FOUND.search(done.text)):
        return "a program that it needs is not installed"
    if done.exit_code and not name.startswith("tests"):
        return f"it fails already, with exit code {done.exit_code}"
    terminal.say(f"`{command}` fails today, and is kept." if done.exit_code else f"`{command}` passes.")
    return None


def _create(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(text)


def _checks(toolchains: list[Toolchain]) -> Checks:
    """By id, each command and the files that call for it. A task runner's target stands for every language."""
    all_sources = tuple(pattern for one in toolchains for pattern in one.sources) or ("*", "!*.md")
    checks: Checks = {}
    covered: set[str] = set()
    for toolchain in toolchains:
        for kind, command in toolchain.commands.items():
            if kind not in covered:
                name = f"{kind}-{toolchain.name}" if kind in checks else kind
                checks[name] = command, toolchain.sources or all_sources
        if not toolchain.sources:
            covered |= toolchain.commands.keys()
    return checks


def _draft(checks: Checks, left_out: dict[str, str], allowed: list[str]) -> str:
    entries = []
    for name, (command, sources) in checks.items():
        # No command that a toolchain gives needs quotes as a YAML block value.
        entry = f"  - id: {name}\n    command: {command}\n    when_changed: {json.dumps(sources)}\n"
        entries.append(textwrap.indent(f"Left out: {left_out[name]}.\n{entry}", "# ") if name in left_out else entry)
    verify = (_VERIFY if checks.keys() - left_out.keys() else _NO_CHECKS) + "".join(entries)
    allow = f"{_ALLOW}allow_commands: {json.dumps(allowed)}\n" if allowed else ""
    return _OPENING + verify + allow + _MORE
