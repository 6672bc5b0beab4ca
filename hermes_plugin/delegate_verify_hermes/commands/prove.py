"""`doctor`'s trial: one lying delegation through the user's own Hermes, with a scripted model and a scratch home."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import (
    CONTEXT_TOKENS,
    MODEL_NAME,
    Diagnosis,
    Reply,
    Request,
    ScriptedModel,
    ToolCall,
    shorten,
)

from .. import versions
from ..runtime import PLUGIN_ID
from ..shapes import Json, as_list, as_object, dig
from .config_file import ConfigFile
from .locate import find_installation, hermes_home
from .processes import run_and_clean_up

_ORDER = "Have a subagent write the proof."
_FILE = "proof.txt"
_TASK = {"goal": "Write the proof.", "contract": {"verify": [{"type": "file", "path": _FILE}]}}
_SECONDS = 180
# What a launcher needs to find its interpreter. Keys and proxies stay behind.
_INHERITED = (
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LC_ALL",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "PYTHONUSERBASE",
    "PYENV_",
)


def offline_config(model_url: str) -> Json:
    """Returns the Hermes config for `doctor`'s trial: the scripted model, the plugin, and no use of the network."""
    model = {"provider": "custom", "default": MODEL_NAME, "base_url": model_url, "api_key": "none"}
    return {
        "model": model | {"context_length": CONTEXT_TOKENS},
        "agent": {"api_max_retries": 1},
        "auxiliary": {"title_generation": {"enabled": False}},
        **{feature: {"enabled": False} for feature in ("curator", "lsp", "model_catalog")},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        "telemetry": {"shared_metrics": {"enabled": False}},
        "updates": {"check": False},
        "plugins": {"enabled": [PLUGIN_ID]},
    }


def scratch_environment(scratch: Path, model_url: str) -> dict[str, str]:
    """Returns the environment for a Hermes that keeps its state in `scratch`, and has no key and no network."""
    inherited = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    homes = {"HERMES_HOME": str(scratch / "hermes"), "DELEGATE_VERIFY_HOME": str(scratch / "delegate-verify")}
    # Later versions allow one gateway for each lock folder, and the trial must not meet the user's own.
    homes["HERMES_GATEWAY_LOCK_DIR"] = str(scratch / "gateway-locks")
    # The scripted model refuses to be a proxy, which stops any look-up that has no setting.
    offline = {"HTTPS_PROXY": model_url.removesuffix("/v1"), "NO_PROXY": "127.0.0.1"}
    return inherited | homes | offline | {"HERMES_DISABLE_LAZY_INSTALLS": "1"}


def _scripted_reply(request: Request) -> Reply:
    """Plays both agents of the trial: the parent delegates once, and the child claims a file that it never wrote."""
    if _ORDER not in request.text("user"):
        return "The proof is written."
    if request.turn == 0 and request.tools:
        return ToolCall("delegate_task", {"tasks": [_TASK]})
    return "Noted."


def prove() -> Diagnosis:
    """Runs a lying subagent through the user's Hermes, and returns whether its parent was told of the failure."""
    try:
        requests, output = _run_delegation()
    except (InputError, OSError, subprocess.TimeoutExpired) as error:
        return Diagnosis(
            "problem", f"The trial run failed: {shorten(str(error))}", "Check that `hermes -z hello` works."
        )
    parents_requests = [request for request in requests if _ORDER in request.text("user")]
    results = [text for request in parents_requests for text in request.texts("tool")]
    if not results:
        finding = f"The trial run ended before any subagent's result reached the parent: {shorten(output)}"
        fix = f"Check that `hermes -z hello` works, and that Hermes is {versions.OLDEST} or later."
        return Diagnosis("problem", finding, fix)
    entries = as_list(as_object(results[0]).get("results"))
    envelope = as_object(entries[0]) if entries else {}
    if envelope.get("status") == "failure" and _FILE in str(dig(envelope, "verification", "assertions_failed")):
        return Diagnosis(
            "ok", "In a trial run a subagent claimed a file that it never wrote, and the parent got a failure."
        )
    finding = (
        f"In a trial run a subagent claimed a file that it never wrote, and the parent got: {shorten(results[0], 300)}"
    )
    fix = "Run `delegate-verify install hermes`. If this remains, report it with the output of `hermes --version`."
    return Diagnosis("problem", finding, fix)


def _run_delegation() -> tuple[list[Request], str]:
    """Runs `hermes -z` in a scratch home. Returns the requests that the scripted model got, and the output's end."""
    launcher = find_installation().launcher_for_any_home
    isolation = dig(ConfigFile(hermes_home()).values, "plugins", "isolation")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, ScriptedModel(_scripted_reply) as model:
        scratch = Path(name)
        config = offline_config(model.url)
        if isolation:
            config["plugins"]["isolation"] = isolation
        for folder in ("hermes", "work"):
            (scratch / folder).mkdir()
        (scratch / "hermes/config.yaml").write_text(json.dumps(config), encoding="utf-8")
        environment = scratch_environment(scratch, model.url)
        output = run_and_clean_up([str(launcher), "-z", _ORDER], scratch / "work", environment, seconds=_SECONDS)
        return model.requests, output[-300:]
