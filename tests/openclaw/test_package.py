"""The package that `make openclaw-package` builds, installed by OpenClaw's own command."""

import json
import os
import re
import sys

import json5
import pytest

from delegate_verify.hosts.scripted_model import ScriptedModel, ToolCall
from delegate_verify_openclaw.commands.gateway import ScratchGateway
from delegate_verify_openclaw.commands.plugin_files import files_in, shipped_files
from delegate_verify_openclaw.host import OpenClaw
from tests.openclaw.conftest import NODE_BIN
from tests.openclaw.stage import NEEDS_NOTES, YIELD, Stage
from tests.sources import ROOT, output_of, released

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw-other")]
SOURCE_FOLDERS = ("shared_verify", "hermes_plugin", "openclaw_adapter")


@pytest.fixture
def own_stage(set_up, node_path, tmp_path, monkeypatch):
    """With a gateway of its own, not yet started, on which this process's commands act."""
    set_up(None)
    stage = Stage()
    with ScriptedModel(stage) as model:
        gateway = stage.gateway = ScratchGateway([str(NODE_BIN / "openclaw")], tmp_path / "home", model.url)
        gateway.env["PATH"] = node_path
        for name, value in gateway.env.items():
            monkeypatch.setenv(name, value)
        try:
            yield stage
        finally:
            gateway.stop(gently=False)


def test_the_package_replaces_the_first_release_works_and_is_uninstalled(own_stage, repo, tmp_path):
    gateway, host = own_stage.gateway, OpenClaw()
    folder, settings = (
        gateway.state / "extensions/delegate-verify",
        {"allow_commands": "pytest", "scope": "delegations"},
    )
    gateway.config["plugins"]["entries"] = {"delegate-verify": {"config": settings}}
    gateway.write_config()
    first = released(tmp_path / "first")
    env = os.environ | {"PYTHONPATH": os.pathsep.join(str(first / name) for name in SOURCE_FOLDERS)}
    output_of(sys.executable, "-m", "delegate_verify", "install", "openclaw", "--yes", env=env, cwd=tmp_path)
    assert not (folder / "skills").exists()
    list(host.install(lambda _: True))
    assert files_in(folder).keys() == shipped_files().keys()

    output_of("make", "openclaw-package", f"DIST={tmp_path}", cwd=ROOT)
    output_of("openclaw", "plugins", "install", tmp_path / "delegate-verify.tgz", "--force", "--accept-capabilities")
    list(host.install(lambda _: True))
    assert files_in(folder) == shipped_files() | {"LICENSE": (ROOT / "LICENSE").read_bytes()}

    def read_the_listed_skill(request):
        (path,) = re.findall(r"<location>([^<]*delegate-well[^<]*)", request.text("system"))
        return ToolCall("read", {"path": path})

    # A setting from config.yaml must not be overridden by a default that OpenClaw fills in.
    (home := gateway.home / ".delegate-verify").mkdir(exist_ok=True)
    (home / "config.yaml").write_text("repair_attempts: 0")
    gateway.start()
    child = own_stage.agent("I created notes.md.")
    parent = own_stage.start(read_the_listed_skill, child.spawn(cwd=repo, contract=NEEDS_NOTES), YIELD, "Noted.")
    [envelope] = parent.wait_for_envelopes()
    assert (envelope["status"], len(child.requests)) == ("failure", 1)
    assert "settings" not in json.dumps(envelope)
    assert "# Delegate well" in parent.saw()
    gateway.stop(gently=False)

    assert any("Uninstalled the package" in line for line in list(host.uninstall(lambda _: True)))
    assert not folder.exists()
    entry = json5.loads(gateway.config_file.read_text())["plugins"]["entries"]["delegate-verify"]
    assert entry == {"config": settings | {"home": str(home)}}
