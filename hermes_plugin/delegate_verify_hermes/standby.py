"""Tells the user when the package has gone from Hermes's environment, as it does when an update rebuilds that.

`delegate-verify install hermes` copies this file into Hermes's home as a plugin of the same name, so it must stand
alone. Hermes skips an enabled plugin that it cannot find without a word.
"""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

COMMAND_FILE = "reinstall.txt"
# Closing the terminal is not enough where it is only a client of the gateway.
RESTART = "restart Hermes, and its gateway (`hermes gateway restart`) if `hermes gateway status` shows one"


def register(ctx: Any) -> None:
    """Registers the real plugin if Hermes's Python can import it, and otherwise a warning that it is missing."""
    try:
        adapter = import_module("delegate_verify_hermes")
    except ImportError:
        announce_absence(ctx)
    else:
        adapter.register(ctx)


def announce_absence(ctx: Any) -> None:
    """Warns the user that the package is missing, with the command that puts it back."""
    try:
        command = Path(__file__).with_name(COMMAND_FILE).read_text(encoding="utf-8").strip()
    except OSError:
        command = "delegate-verify install hermes"
    announce(
        ctx,
        "delegate-verify is enabled but missing from Hermes's Python environment, so subagents are NOT being verified. "
        f"To put it back, run `{command}`. Then {RESTART}.",
    )


def announce(ctx: Any, warning: str) -> None:
    """Shows a warning on standard error, at the end of the first reply, and as the answer to `/verify`."""
    print(warning, file=sys.stderr)
    unsaid = [warning]

    def add_to_first_reply(response_text: str = "", platform: str = "", **_: Any) -> str | None:
        """Appends the warning to the first reply that the user gets, since nobody reads a gateway's standard error."""
        if not unsaid or platform == "subagent":
            return None
        return f"{response_text}\n\n{unsaid.pop()}"

    ctx.register_hook("transform_llm_output", add_to_first_reply)
    ctx.register_command("verify", lambda _arguments: warning, description="Why subagents are not being verified")
