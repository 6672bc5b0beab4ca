"""What a parent and a user are told about how checking works on OpenClaw."""

import json

from delegate_verify.hosts.api import ARGUMENT_SCHEMA, PARENT_GUIDE

GUIDE = (
    f"{PARENT_GUIDE} Only children of `sessions_spawn` are verified. They never get `message`, `automations`, "
    "`sessions_send` or `gateway`, so do those steps yourself. "
    "`sessions_spawn` also takes an optional `contract` argument, which its own schema does not list: "
    + json.dumps(ARGUMENT_SCHEMA, separators=(",", ":"))
)

UNCHECKED = ("subagents that Codex starts itself", "sessions that other OpenClaw plugins run")
"""The work that OpenClaw never shows to the plugin, as `/verify` and `doctor` name it."""
