"""The ways in which the tests' one gateway is set up."""

import json
import sys
from pathlib import Path

from delegate_verify_openclaw.commands.config import Config
from delegate_verify_openclaw.commands.places import PLUGIN_ID, Places
from delegate_verify_openclaw.commands.plugin_files import wanted_files, write_files

ALLOWED = {"allow_commands": ["project-check", "sh slow.sh"]}


def _install(gateway, settings, files=None):
    gateway.config["plugins"]["entries"] = {PLUGIN_ID: {"config": settings}}
    gateway.write_config()
    write_files(Places(gateway.state, gateway.config_file).plugin, files or wanted_files())
    config = Config.load(gateway.config_file)
    config.save(config.with_plugin())


def usual(gateway, telegram, sandbox):
    """With a chat app, a sandboxed agent, one in Code Mode and an external harness."""
    harness = gateway.state / "extensions" / "scripted-cli"
    write_files(harness, _cli_backend())
    tool = gateway.home / "bin" / "project-check"
    tool.parent.mkdir(exist_ok=True)
    tool.write_text("#!/bin/sh\necho checked\n")
    tool.chmod(0o755)
    gateway.env.pop("OPENCLAW_SKIP_CHANNELS", None)
    gateway.config["tools"]["exec"] = {"pathPrepend": [str(tool.parent)]}
    providers = gateway.config["models"]["providers"]
    providers["scripted-cli"] = providers["loopback"]
    gateway.config["plugins"]["allow"] += ["telegram", "scripted-cli"]
    gateway.config["channels"] = {"telegram": telegram.config()}
    gateway.config["session"] = {"dmScope": "per-channel-peer"}
    gateway.config["bindings"] = [{"agentId": "main", "match": {"channel": "telegram", "accountId": "*"}}]
    gateway.config["agents"]["ownership"] = "explicit"
    gateway.config["agents"]["entries"] = {
        "main": {"subagents": {"allowAgents": ["*"]}},
        "coder": {"workspace": str(gateway.home / "coder"), "tools": {"codeMode": True}},
        "boxed": {"workspace": str(gateway.home / "boxed"), **({"sandbox": sandbox} if sandbox else {})},
    }
    _install(gateway, ALLOWED)


def reduced(gateway, *_):
    """With Tool Search off, and no transcript module."""
    files = wanted_files()
    assert b"session-transcript-runtime" in files["host.js"]
    files["host.js"] = files["host.js"].replace(b"session-transcript-runtime", b"no-such-module")
    gateway.config["tools"]["toolSearch"] = False
    _install(gateway, {}, files)


def without_permission(gateway, *_):
    """A running gateway takes this one on without a restart."""
    write_files(Places(gateway.state, gateway.config_file).plugin, wanted_files())
    gateway.config["plugins"]["entries"] = {PLUGIN_ID: {"enabled": True}}
    gateway.write_config()


def _cli_backend():
    """A harness whose tools OpenClaw cannot see. It writes a file and says that the tests pass."""
    script = "open('notes.md', 'w').write('Notes.'); print('I wrote notes.md. All tests pass.')"
    config = {"command": str(Path(sys.executable)), "args": ["-c", script], "output": "text", "input": "stdin"}
    backend = json.dumps({"id": "scripted-cli", "config": config})
    manifest = {"id": "scripted-cli", "cliBackends": ["scripted-cli"], "activation": {"onStartup": True}}
    texts = {
        "package.json": json.dumps(
            {"name": "scripted-cli", "type": "module", "openclaw": {"extensions": ["index.js"]}}
        ),
        "openclaw.plugin.json": json.dumps(manifest | {"configSchema": {"type": "object"}}),
        "index.js": f"export default {{id: 'scripted-cli', register: (api) => api.registerCliBackend({backend})}};",
    }
    return {name: text.encode() for name, text in texts.items()}
