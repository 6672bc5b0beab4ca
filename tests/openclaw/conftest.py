import copy
import getpass
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from delegate_verify.home import write_private
from delegate_verify.hosts.scripted_model import ScriptedModel
from delegate_verify.judge.health import ANNOUNCED
from delegate_verify_openclaw.commands.gateway import ScratchGateway, wait_until
from tests.openclaw import setups
from tests.openclaw.stage import Stage
from tests.openclaw.telegram import Telegram

NODE_BIN = Path(__file__).parents[2] / "openclaw_adapter" / "node_modules" / ".bin"


@pytest.fixture(scope="session")
def node_path():
    if not (NODE_BIN / "openclaw").exists():
        pytest.fail("OpenClaw is not installed: run `make node-tools`")
    return f"{NODE_BIN}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def telegram():
    with Telegram() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    """Yields the settings for OpenClaw's SSH sandbox on a loopback sshd, or None where there is no sshd."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if sshd is None:
        yield None
        return
    folder = tmp_path_factory.mktemp("sshd")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    log = folder / "log"
    with subprocess.Popen([sshd, "-D", "-E", log, "-f", folder / "config"]) as server:
        try:
            wait_until(lambda: log.exists() and "listening" in log.read_text(), "sshd")
            ssh = {
                "target": f"{getpass.getuser()}@127.0.0.1:{port}",
                "workspaceRoot": str(folder / "root"),
                "identityFile": str(folder / "user"),
                "knownHostsFile": str(folder / "known"),
            }
            yield {"mode": "all", "backend": "ssh", "workspaceAccess": "rw", "ssh": ssh}
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def set_up(tmp_path_factory, node_path, telegram, sandbox):
    """Yields a function that returns the stage with its gateway running in one of `setups`, or stopped for None.

    Each worker has one. The tests on the usual set-up and those on the others are two groups, which run side by side.
    """
    stage, current = Stage(), None
    with ScriptedModel(stage) as model:
        stage.model = model
        gateway = stage.gateway = ScratchGateway([str(NODE_BIN / "openclaw")], tmp_path_factory.mktemp("oc"), model.url)
        gateway.env["PATH"] = node_path
        # Or else whichever test came first would have the judge's announcement in its chat.
        write_private(gateway.home / ".delegate-verify" / ANNOUNCED, "")
        pristine = (gateway.config, gateway.env)

        def switch(setup):
            nonlocal current
            if setup is current and gateway.process:
                return stage
            current = setup
            if setup is not setups.without_permission:
                gateway.stop()
            if setup:
                logged = len(gateway.log()) if gateway.process else 0
                gateway.config, gateway.env = copy.deepcopy(pristine)
                setup(gateway, telegram, sandbox)
                if gateway.process and not setups.has_reloaded(gateway, logged):
                    gateway.stop()
                if not gateway.process:
                    gateway.start()
            return stage

        try:
            yield switch
        finally:
            gateway.stop(gently=False)


@pytest.fixture
def stage(set_up):
    return set_up(setups.usual)


@pytest.fixture
def imitating(set_up):
    """Returns the stage on a gateway that can be made to look like another version."""
    return set_up(setups.imitating)


@pytest.fixture
def settings(stage):
    """Yields a function that sets the whole of config.yaml, for one test."""
    file = stage.gateway.home / ".delegate-verify" / "config.yaml"
    file.write_text("{}")
    yield lambda **values: file.write_text(json.dumps(values))
    changed = json.loads(file.read_text())
    file.unlink()
    # OpenClaw settles a turn's tools before the plugin can look at the settings.
    if changed.keys() & {"mode", "scope"}:
        stage.start("Noted.")


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path / "repo"
    folder.mkdir()
    (folder / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    identity = "-c user.name=dev -c user.email=dev@example.test"
    script = f"git init -qb main && git add -A && git {identity} commit -qm start"
    subprocess.run(script, shell=True, cwd=folder, check=True)
    return folder
