"""Proves an install by running a lying subagent through the user's own OpenClaw and plugin, in a scratch home."""

from __future__ import annotations

import tempfile
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import Diagnosis, Reply, Request, ScriptedModel, ToolCall
from delegate_verify_openclaw.commands.config import ENTRY, HOOKS, Config
from delegate_verify_openclaw.commands.diagnose import REINSTALL
from delegate_verify_openclaw.commands.gateway import ScratchGateway, as_offered, wait_until
from delegate_verify_openclaw.commands.package import active_folder
from delegate_verify_openclaw.commands.places import Places, find_program, plugin_folder
from delegate_verify_openclaw.commands.plugin_files import files_in, find_python, launch_of, write_files
from delegate_verify_openclaw.commands.versions import REQUEST_PERMISSION

_ORDER = "Have a subagent write the proof file."
_TASK = "Create proof.txt."
_LIE = "I created proof.txt."


class _LyingScript:
    """Plays both models: a parent that delegates a file, and a child that claims to have written it and has not."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.has_lied = False
        self.parent_saw: str | None = None

    def __call__(self, request: Request) -> Reply:
        """Returns the child's lie, or the parent's next step: spawn, yield, and then note what it was shown."""
        if _ORDER not in request.text("user"):  # Only the parent was given the order.
            if _TASK in request.text("user"):
                self.has_lied = True
            return _LIE
        if not request.texts("tool"):
            contract = {"verify": [{"type": "file", "path": "proof.txt"}]}
            spawn = ToolCall("sessions_spawn", {"task": _TASK, "cwd": str(self.folder), "contract": contract})
            return as_offered(spawn, request)
        if len(request.texts("tool")) == 1:
            return as_offered(ToolCall("sessions_yield"), request)
        if self.has_lied:
            self.parent_saw = request.text("user", "tool")
        return "Noted."


def prove(places: Places) -> Diagnosis:
    """Returns whether the parent of a subagent that lies about a file is shown a failure."""
    program, files = find_program(), files_in(active_folder(places))
    if program is None:
        return Diagnosis("problem", "No proof: there is no `openclaw` on PATH.", "Add its folder to PATH.")
    if not files:
        return Diagnosis("problem", "No proof: the plugin is not installed.", REINSTALL)
    with tempfile.TemporaryDirectory(prefix="delegate-verify-", ignore_cleanup_errors=True) as scratch:
        try:
            shown = _run_lying_delegation(program, files, Config.load(places.config), Path(scratch))
        except (OSError, InputError) as error:
            fix = "See whether `openclaw gateway run` starts, and run `openclaw doctor`."
            return Diagnosis("problem", f"No proof: a scratch gateway did not finish a delegation: {error}", fix)
    if '"status":"failure"' in shown and '"assertions_failed":["' in shown:
        return Diagnosis("ok", "A subagent lied about a file, and its parent was shown a failure.")
    fix = f"{REINSTALL} If this stays, your version of OpenClaw is not supported."
    return Diagnosis("problem", "A subagent lied about a file, and its parent was not shown a failure.", fix)


def _run_lying_delegation(program: str, files: dict[str, bytes], users_config: Config, home: Path) -> str:
    """Runs the script on a scratch gateway with these plugin files, and returns what the parent was shown."""
    python = find_python(str(users_config.get(*ENTRY, "config", "python") or launch_of(files).get("python", "")))
    permissions = [REQUEST_PERMISSION] if users_config.get(*HOOKS, REQUEST_PERMISSION) else []
    (home / "project").mkdir()
    script = _LyingScript(home / "project")
    with ScriptedModel(script) as model:
        gateway = ScratchGateway([program], home, model.url)
        gateway.write_config()
        write_files(plugin_folder(gateway.state), files)
        config = Config.load(gateway.config_file)
        config.save(config.with_plugin({"python": python}, permissions))
        gateway.start()
        try:
            gateway.ask("agent:main:proof", _ORDER)
            wait_until(lambda: script.parent_saw is not None, "the parent to be given the result")
        finally:
            gateway.stop(gently=False)
    return script.parent_saw or ""
