"""`init`: draft a project file."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from delegate_verify.cli import terminal
from delegate_verify.cli.commands.schema import schema_text
from delegate_verify.cli.commands.trust import offer_trust
from delegate_verify.cli.projects import open_workspace, project_at
from delegate_verify.cli.toolchains import Toolchain, find_toolchains
from delegate_verify.contract.project import PROJECT_FILE
from delegate_verify.errors import InputError
from delegate_verify.support.text import listed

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
# No test or lint command was found. Add yours, then run `delegate-verify trust`.
# verify:
#   - {id: tests, command: make test, when_changed: ["src/**"]}
"""
_ALLOW = "\n# These may be run too, to settle a subagent's claim. A last * admits paths and test ids only.\n"
_MORE = """
# boundaries: {deny: ["prod/**"]}                               # never changed
# stop_when: [{path: "migrations/**"}, {command: "git push *"}]  # ask me first
"""


def run(options: Namespace) -> int:
    folder = Path(open_workspace(options.folder).cwd)
    path = folder / PROJECT_FILE
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and was left as it is. `delegate-verify explain` shows what it does.")
    toolchains = list(find_toolchains(folder))
    checks = _checks(toolchains)
    _create(path, _draft(checks, [pattern for one in toolchains for pattern in one.allowed]))
    with suppress(FileExistsError):
        _create(folder / _SCHEMA_FILE, json.dumps(json.loads(schema_text("contract")), separators=(",", ":")) + "\n")
    terminal.say(f"Wrote {path}, and its schema for editors beside it.")
    if not checks:
        terminal.say("No test or lint command was found, so it has only examples.")
        terminal.note("For a project in a folder beneath this one, run `delegate-verify init FOLDER`.")
    elif options.yes or terminal.can_ask():
        offer_trust(project_at(str(folder)), agreed=options.yes)
    else:
        terminal.say(f"It checks {listed(f'`{command}`' for command, _ in checks.values())}.")
        terminal.note("Read it, then approve its commands with `delegate-verify trust`.")
    return 0


def _create(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(text)


def _checks(toolchains: list[Toolchain]) -> dict[str, tuple[str, tuple[str, ...]]]:
    """By id, each command and the files that call for it. A task runner's target stands for every language."""
    all_sources = tuple(pattern for one in toolchains for pattern in one.sources) or ("*", "!*.md")
    checks: dict[str, tuple[str, tuple[str, ...]]] = {}
    covered: set[str] = set()
    for toolchain in toolchains:
        for kind, command in toolchain.commands.items():
            if kind not in covered:
                name = f"{kind}-{toolchain.name}" if kind in checks else kind
                checks[name] = command, toolchain.sources or all_sources
        if not toolchain.sources:
            covered |= toolchain.commands.keys()
    return checks


def _draft(checks: dict[str, tuple[str, tuple[str, ...]]], allowed: list[str]) -> str:
    # No command that a toolchain gives needs quotes as a YAML block value.
    entries = [
        f"  - id: {name}\n    command: {command}\n    when_changed: {json.dumps(sources)}\n"
        for name, (command, sources) in checks.items()
    ]
    verify = _VERIFY + "".join(entries) if entries else _NO_CHECKS
    allow = f"{_ALLOW}allow_commands: {json.dumps(allowed)}\n" if allowed else ""
    return _OPENING + verify + allow + _MORE
