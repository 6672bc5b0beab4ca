"""A throwaway OpenClaw gateway on loopback that talks to a scripted model and to nothing else."""

from __future__ import annotations

import json
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

from delegate_verify.hosts.api import CONTEXT_TOKENS, MODEL_NAME, Request, ToolCall
from delegate_verify_openclaw.commands.places import PLUGIN_ID

START_SECONDS = 300
TURN_SECONDS = 180
STOP_SECONDS = 30
_SWITCHES = (
    "NO_AUTO_UPDATE",
    "NO_RESPAWN",
    "DISABLE_BONJOUR",
    "SKIP_CHANNELS",
    "SKIP_CANVAS_HOST",
    "SKIP_GMAIL_WATCHER",
)


def wait_until(condition: Callable[[], object], what: str, seconds: float = TURN_SECONDS) -> None:
    """Polls until the condition holds. After `seconds` it raises a `TimeoutError` that names `what` was awaited."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)


def as_offered(call: ToolCall, request: Request) -> ToolCall:
    """Returns the call as a model has to make it: directly, or through Tool Search's wrapper if the tool is hidden."""
    return call if call.name in request.tools else ToolCall("tool_call", {"id": call.name, "args": call.arguments})


class ScratchGateway:
    """A gateway process for `doctor` and the tests. All of its state is under `home`."""

    def __init__(self, command: Sequence[str], home: Path, model_url: str) -> None:
        self.command = list(command)
        self.home = home
        self.state = home / ".openclaw"
        self.config_file = self.state / "openclaw.json"
        self.log_file = home / "gateway.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.token = secrets.token_hex(16)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        self.config = self._offline_config(model_url)
        self.env = {f"OPENCLAW_{switch}": "1" for switch in _SWITCHES} | {
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": "C.UTF-8",
            "HOME": str(home),
            "OPENCLAW_STATE_DIR": str(self.state),
            "OPENCLAW_EXEC_SHELL_SNAPSHOT": "0",
            "DELEGATE_VERIFY_HOME": str(home / ".delegate-verify"),
            "DO_NOT_TRACK": "1",
        }
        self.state.mkdir(parents=True, exist_ok=True)

    def _offline_config(self, model_url: str) -> dict[str, Any]:
        """Returns a config whose only model is at `model_url`, with updates, discovery and telemetry off."""
        model = {"id": MODEL_NAME, "name": MODEL_NAME, "contextWindow": CONTEXT_TOKENS, "maxTokens": 8_000}
        provider = {"api": "openai-completions", "baseUrl": model_url, "apiKey": "none", "models": [model]}
        agent = {
            "model": {"primary": f"loopback/{MODEL_NAME}"},
            "workspace": str(self.home / "workspace"),
            "heartbeat": {"every": "0m"},
            "skipBootstrap": True,
        }
        return {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": self.token},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
                "controlUi": {"enabled": False},
            },
            "models": {"mode": "replace", "providers": {"loopback": provider}, "catalogRefresh": {"enabled": False}},
            "agents": {"defaults": agent},
            "tools": {"profile": "coding"},
            "plugins": {"allow": [PLUGIN_ID], "slots": {"memory": "none"}},
            "logging": {"file": str(self.home / "openclaw.log")},
            "update": {"checkOnStart": False, "auto": {"enabled": False}},
            "discovery": {"mdns": {"mode": "off"}},
            **{feature: {"enabled": False} for feature in ("telemetry", "browser", "cron")},
        }

    def write_config(self) -> None:
        """Writes the scratch gateway's openclaw.json, which it needs before it is started."""
        self.config_file.write_text(json.dumps(self.config, indent=2))

    def start(self) -> None:
        """Starts the gateway, and waits until it is ready. It is killed if that fails."""
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "gateway", "run"],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(self._is_ready, "the gateway to start", START_SECONDS)
        except BaseException:
            self.stop(gently=False)
            raise

    def _is_ready(self) -> bool:
        """True once the gateway answers its readiness probe. Raises `ChildProcessError` if it has exited."""
        if self.process is None or self.process.poll() is not None:
            raise ChildProcessError(f"the gateway exited: {self.log()[-600:].strip()}")
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", self.port)):
                return False
        try:
            return httpx.get(f"http://127.0.0.1:{self.port}/readyz", trust_env=False).is_success
        except httpx.HTTPError:
            return False

    def stop(self, *, gently: bool = True) -> None:
        """Kills the gateway and every process that it started. With `gently`, it first gets time to shut down."""
        process, self.process = self.process, None
        if process is None or process.poll() is not None:
            return
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        if gently:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        process.wait()

    def log(self) -> str:
        """Returns all that the gateway has printed so far."""
        return self.log_file.read_text(errors="replace")

    def ask(self, session: str, text: str) -> str:
        """Sends a user's message to a session over the HTTP API, and returns the agent's reply."""
        try:
            response = httpx.post(
                f"http://127.0.0.1:{self.port}/v1/chat/completions",
                json={"model": f"openclaw/{session.split(':')[1]}", "messages": [{"role": "user", "content": text}]},
                headers={"authorization": f"Bearer {self.token}", "x-openclaw-session-key": session},
                timeout=TURN_SECONDS,
                trust_env=False,
            )
        except httpx.HTTPError as error:
            raise ConnectionError(f"the gateway did not answer: {error}") from error
        if not response.is_success:
            raise ConnectionError(f"the gateway answered {response.status_code}: {response.text[:300]}")
        return str(response.json()["choices"][0]["message"]["content"])
