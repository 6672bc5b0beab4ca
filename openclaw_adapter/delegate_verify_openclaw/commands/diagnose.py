"""What `doctor` can tell about OpenClaw without starting it."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from typing import Any

from delegate_verify import InputError
from delegate_verify.hosts.api import Diagnosis, diagnose_block
from delegate_verify_openclaw.commands.config import DENY, ENTRY, Config
from delegate_verify_openclaw.commands.places import Places, find_program
from delegate_verify_openclaw.commands.plugin_files import LAUNCH, SHIPPED, files_in, launch_of

REINSTALL = "Run `delegate-verify install openclaw`, then `openclaw gateway restart`."
_ANSWER_SECONDS = 60


def diagnose(places: Places) -> Iterator[Diagnosis]:
    yield _program()
    files = files_in(places.plugin)
    if not files:
        yield Diagnosis("problem", f"The plugin is not in {places.plugin}.", REINSTALL)
        return
    if files | {LAUNCH: b""} != files_in(SHIPPED) | {LAUNCH: b""}:
        yield Diagnosis("problem", f"The plugin in {places.plugin} is not this version's.", REINSTALL)
    else:
        yield Diagnosis("ok", f"The plugin is in {places.plugin}.")
    yield _python(launch_of(files))
    try:
        config = Config.load(places.config)
    except InputError as error:
        yield Diagnosis("problem", str(error), "Mend the file, then run `delegate-verify doctor` again.")
        return
    yield from list(_config_problems(config)) or [Diagnosis("ok", f"It is enabled in {places.config}.")]
    yield from _settings(config)


def _run(argv: list[str], text: str = "", env: dict[str, str] | None = None) -> tuple[str, str]:
    """Its output, or else why there is none."""
    try:
        done = subprocess.run(
            argv, input=text, capture_output=True, errors="replace", timeout=_ANSWER_SECONDS, env=env, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    complaint = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
    return ("", complaint) if done.returncode else (done.stdout.strip(), "")


def _program() -> Diagnosis:
    program = find_program()
    if program is None:
        return Diagnosis("warning", "There is no `openclaw` on PATH.", "Add its folder to PATH.")
    version, complaint = _run([program, "--version"])
    if complaint:
        return Diagnosis("problem", f"{program} does not run: {complaint}", "Put Node 24.16 or later first on PATH.")
    return Diagnosis("ok", f"{version} is at {program}.")


def _python(launch: dict[str, Any]) -> Diagnosis:
    if not launch:
        return Diagnosis("problem", f"The plugin's {LAUNCH} is damaged.", REINSTALL)
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}) + "\n"
    argv = [launch["python"], "-P", "-m", "delegate_verify_openclaw"]
    answer, complaint = _run(argv, ping, launch["env"] | os.environ)
    if "pong" in answer:
        return Diagnosis("ok", f"Its Python, {launch['python']}, answers.")
    return Diagnosis("problem", f"Its Python, {launch['python']}, does not answer: {complaint}", REINSTALL)


def _config_problems(config: Config) -> Iterator[Diagnosis]:
    if config.get("plugins", "enabled") is False:
        yield Diagnosis("problem", "plugins.enabled is false.", f"Set it to true in {config.path}.")
    for path in config.switches_off():
        yield Diagnosis("problem", f"{'.'.join(path)} is not true, so nothing is verified.", REINSTALL)
    if config.is_left_out():
        yield Diagnosis("problem", "plugins.allow leaves the plugin out.", REINSTALL)
    if config.lists_plugin(DENY):
        yield Diagnosis("problem", "plugins.deny lists the plugin.", REINSTALL)


def _settings(config: Config) -> Iterator[Diagnosis]:
    yield from diagnose_block(config.get(*ENTRY, "config"), f"{'.'.join(ENTRY)}.config in {config.path}")
    if config.get(*ENTRY, "hooks", "timeoutMs") or config.get(*ENTRY, "hooks", "timeouts"):
        finding = "The plugin's hooks have a time limit of yours, which can cut a slow check short."
        yield Diagnosis("warning", finding, f"Remove timeoutMs and timeouts from {'.'.join(ENTRY)}.hooks.")
