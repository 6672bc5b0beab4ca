"""What differs between versions of OpenClaw, for `install` and `doctor`. The plugin's side is plugin/versions.js."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from delegate_verify_openclaw.commands.program import object_in, run
from delegate_verify_openclaw.tool_calls import as_object

PROMPT_PERMISSIONS = ("allowPromptInjection", "allowPromptModification")
"""One permission, under its name in 2026.9 and its later name. It holds unless it is set to false."""

REQUEST_HOOK = "before_model_request"
REQUEST_PERMISSION = "allowModelRequest"
"""The permission that the hook needs. An earlier OpenClaw refuses to start with this key in its config."""

_HOOK_SETTINGS_IN_SCHEMA = (
    *("properties", "plugins", "properties", "entries", "additionalProperties"),
    *("properties", "hooks", "properties"),
)


def knows_request_permission(program: str | None) -> bool:
    """Asks OpenClaw if its config may hold `REQUEST_PERMISSION`. An older one would refuse to start with that key."""
    if program is None:
        return False
    output, _ = run([program, "config", "schema"])
    schema = object_in(output)
    for key in _HOOK_SETTINGS_IN_SCHEMA:
        schema = as_object(schema.get(key))
    return REQUEST_PERMISSION in schema


def uses_postgres(config: Mapping[str, Any]) -> bool:
    """True if OpenClaw keeps stores in PostgreSQL, as it can from 2026.11, where `audit` cannot read its sessions."""
    return as_object(config.get("database")).get("engine") == "postgres"
