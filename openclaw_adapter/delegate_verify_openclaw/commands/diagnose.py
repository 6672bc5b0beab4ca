"""What `doctor` can tell about OpenClaw without starting a gateway."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from delegate_verify import InputError
from delegate_verify.hosts.api import Diagnosis, diagnose_block
from delegate_verify_openclaw.commands.config import DENY, ENTRY, HOOKS, Config
from delegate_verify_openclaw.commands.package import active_folder
from delegate_verify_openclaw.commands.places import PLUGIN_ID, Places, find_program
from delegate_verify_openclaw.commands.plugin_files import LAUNCH, files_in, find_python, is_this_version, launch_of
from delegate_verify_openclaw.commands.program import object_in, plugin_answer_in, run
from delegate_verify_openclaw.commands.versions import REQUEST_HOOK, REQUEST_PERMISSION, knows_request_permission
from delegate_verify_openclaw.guide import UNCHECKED
from delegate_verify_openclaw.tool_calls import as_object

REINSTALL = "Run `delegate-verify install openclaw`, then `openclaw gateway restart`."
_UPGRADE = "Upgrade delegate-verify, if there is a later version."
_INSPECT = ("plugins", "inspect", PLUGIN_ID, "--runtime", "--json")


def diagnose(places: Places) -> Iterator[Diagnosis]:
    """Yields findings about the program, the plugin's files, its Python and OpenClaw's config, and changes nothing."""
    program = find_program()
    program_check = _check_program(program)
    yield program_check
    folder = active_folder(places)
    files = files_in(folder)
    if not files:
        yield Diagnosis("problem", f"The plugin is not in {folder}.", REINSTALL)
        return
    if is_this_version(files):
        yield Diagnosis("ok", f"The plugin is in {folder}.")
    else:
        yield Diagnosis("problem", f"The plugin in {folder} is not this version's.", REINSTALL)
    if folder != places.plugin and places.plugin.exists():
        yield Diagnosis("warning", f"There is a second copy in {places.plugin}, which OpenClaw ignores.", REINSTALL)
    try:
        config = Config.load(places.config)
    except InputError as error:
        yield Diagnosis("problem", str(error), "Mend the file, then run `delegate-verify doctor` again.")
        return
    yield _check_python(launch_of(files), config)
    problems = list(_config_problems(config))
    yield from problems
    if not problems:
        yield Diagnosis("ok", f"It is enabled in {places.config}.")
        if program and program_check.state == "ok":
            yield from _check_loading(program, folder)
    yield from _check_settings(config)
    yield from _check_codex(config)
    for work in UNCHECKED:
        yield Diagnosis("note", f"Not checked: {work}.")


def _check_program(program: str | None) -> Diagnosis:
    """Returns whether `openclaw` is on PATH and runs."""
    if program is None:
        finding = "There is no `openclaw` on PATH, so it cannot be asked whether the plugin loads."
        return Diagnosis("warning", finding, "Add its folder to PATH.")
    version, complaint = run([program, "--version"])
    if complaint:
        return Diagnosis("problem", f"{program} does not run: {complaint}", "Put Node 24.16 or later first on PATH.")
    return Diagnosis("ok", f"{version} is at {program}.")


def _check_loading(program: str, expected: Path) -> Iterator[Diagnosis]:
    """Asks OpenClaw whether it loads the expected copy of the plugin, with its hooks, and yields what it says.

    Only OpenClaw knows all that decides it, such as its `.env` files and who owns the plugin's folder.
    """
    output, complaint = run([program, *_INSPECT])
    answer = object_in(output)
    plugin = as_object(answer.get("plugin"))
    folder = str(plugin.get("rootDir"))
    hooks = {as_object(hook).get("name") for hook in answer.get("typedHooks") or []}
    fix = f"Run `openclaw {' '.join(_INSPECT[:-1])}` and `openclaw plugins doctor` for the cause."
    if plugin.get("status") != "loaded":
        yield Diagnosis("problem", f"OpenClaw does not load the plugin: {_why_not_loaded(answer, complaint)}", fix)
    elif Path(folder).resolve() != expected.resolve():
        fix = "Remove that copy, or run `install` with the OPENCLAW_ variables that your gateway has."
        yield Diagnosis("problem", f"OpenClaw loads another copy of the plugin, from {folder}.", fix)
    elif "before_agent_finalize" not in hooks:
        yield Diagnosis("problem", "OpenClaw loads the plugin without the hooks that verify a result.", fix)
    else:
        yield Diagnosis("ok", "OpenClaw loads the plugin with its hooks.")
        yield from _check_losses(program, has_request_hook=REQUEST_HOOK in hooks)


def _why_not_loaded(answer: dict[str, Any], complaint: str) -> str:
    """Returns the most specific reason that `openclaw plugins inspect` gave, in its answer or its error output."""
    plugin = as_object(answer.get("plugin"))
    for reason in (plugin.get("error"), plugin.get("status"), as_object(answer.get("error")).get("message"), complaint):
        if reason:
            return str(reason)
    return "its answer could not be read"


def _check_losses(program: str, *, has_request_hook: bool) -> Iterator[Diagnosis]:
    """Asks the plugin which of its features do not work on this version of OpenClaw, and yields a warning for each."""
    output, complaint = run([program, "delegate-verify-losses"])
    answer = plugin_answer_in(output) or {"error": complaint or "it gave no answer"}
    if "error" in answer:
        finding = f"OpenClaw does not run the plugin's commands, so its model cannot be asked: {answer['error']}"
        yield Diagnosis("warning", finding, "Set judge_url. The gateway's log says whether anything else is lost.")
        return
    for loss in answer["losses"]:
        yield Diagnosis("warning", loss, _UPGRADE)
    if answer["without_request_hook"] and not has_request_hook:
        grant = f"Run `openclaw config set {'.'.join(HOOKS)}.{REQUEST_PERMISSION} true`, and restart the gateway."
        fix = grant if knows_request_permission(program) else f"Upgrade OpenClaw to a version with {REQUEST_HOOK}."
        yield Diagnosis("warning", answer["without_request_hook"], fix)


def _check_python(launch: dict[str, Any], config: Config) -> Diagnosis:
    """Starts the Python process that the installed plugin would start, and returns whether it answers a ping."""
    if not launch:
        return Diagnosis("problem", f"The plugin's {LAUNCH} is damaged.", REINSTALL)
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}) + "\n"
    python = find_python(str(config.get(*ENTRY, "config", "python") or launch["python"]))
    argv = [python, "-P", "-m", "delegate_verify_openclaw"]
    answer, complaint = run(argv, ping, launch["env"] | os.environ)
    if "pong" in answer:
        return Diagnosis("ok", f"Its Python, {python}, answers.")
    return Diagnosis("problem", f"Its Python, {python}, does not answer: {complaint}", REINSTALL)


def _config_problems(config: Config) -> Iterator[Diagnosis]:
    """Yields each thing in OpenClaw's config that keeps the plugin from running."""
    if config.get("plugins", "enabled") is False:
        yield Diagnosis("problem", "plugins.enabled is false.", f"Set it to true in {config.path}.")
    for refused in config.refused_values():
        yield Diagnosis("problem", f"OpenClaw refuses its config over {refused}", f"Correct it in {config.path}.")
    for path in config.settings_to_turn_on():
        yield Diagnosis("problem", f"{'.'.join(path)} is not true, so nothing is verified.", REINSTALL)
    if config.is_left_out():
        yield Diagnosis("problem", "plugins.allow leaves the plugin out.", REINSTALL)
    if config.lists_plugin(DENY):
        yield Diagnosis("problem", "plugins.deny lists the plugin.", REINSTALL)


def _check_settings(config: Config) -> Iterator[Diagnosis]:
    """Yields findings about the plugin's own settings, and a warning if the user has limited its hooks' time."""
    yield from diagnose_block(config.settings(), f"{'.'.join(ENTRY)}.config in {config.path}")
    if config.get(*HOOKS, "timeoutMs") or config.get(*HOOKS, "timeouts"):
        finding = "The plugin's hooks have a time limit of yours, which can cut a slow check short."
        yield Diagnosis("warning", finding, f"Remove timeoutMs and timeouts from {'.'.join(HOOKS)}.")


def _check_codex(config: Config) -> Iterator[Diagnosis]:
    """Yields a warning if an agent may run on Codex, whose own subagents the plugin never sees."""
    if _may_use_codex(config):
        finding = "An agent may run on Codex, which prefers its own `spawn_agent`. Those subagents are not verified."
        yield Diagnosis("warning", finding, f'Set agentRuntime.id to "openclaw" for that model in {config.path}.')


def _may_use_codex(config: Config) -> bool:
    """True if the config chooses Codex, or leaves OpenClaw free to choose it for a model of OpenAI's."""
    runtimes = set(_runtimes_in(config.values))
    if "codex" in runtimes:
        return True
    if "openclaw" in runtimes or config.get("plugins", "entries", "codex", "enabled") is False:
        return False
    return '"openai/' in json.dumps(config.get("agents"))


def _runtimes_in(value: Any) -> Iterator[str]:
    """Yields every `agentRuntime.id` in a part of the config, at any depth, to learn if an agent runs on Codex."""
    if isinstance(value, dict):
        yield str(as_object(value.get("agentRuntime")).get("id"))
        yield from _runtimes_in(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from _runtimes_in(inner)
