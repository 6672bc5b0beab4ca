"""All that the plugin reads from Hermes outside the hooks. Each name is looked up, since versions differ."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import Any

from .shapes import Json, as_object, as_text, dig

PLUGIN_ID = "delegate-verify"


def _call(module: str, name: str, *arguments: Any) -> Any:
    try:
        function = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return None
    return function(*arguments)


def config() -> Json:
    """Hermes's own cached copy, which must not be changed."""
    return as_object(_call("hermes_cli.config", "load_config_readonly") or _call("hermes_cli.config", "load_config"))


def settings() -> Any:
    return dig(config(), "plugins", "entries", PLUGIN_ID, "settings") or {}


def session_key() -> str:
    """The gateway's name for the chat being served."""
    return as_text(_call("gateway.session_context", "get_session_env", "HERMES_SESSION_KEY"))


def is_local() -> bool:
    """Any doubt counts as remote, which is checked through Hermes's terminal and so is right either way."""
    backends = os.environ.get("TERMINAL_ENV"), dig(config(), "terminal", "backend")
    return all(backend in (None, "", "local") for backend in backends)


def child_model() -> str:
    """As configured, since `subagent_start` does not say."""
    return as_text(dig(config(), "delegation", "model") or dig(config(), "model", "default"))


def directory(task_id: str) -> str:
    """Where this agent's next command starts, or nothing if it has not moved from the backend's default."""
    if hasattr(sys.modules.get("tools.terminal_tool"), "get_session_cwd"):
        return as_text(_call("tools.terminal_tool", "get_session_cwd", task_id))
    return as_text(getattr(_call("tools.terminal_tool", "get_active_env", task_id), "cwd", None))


def default_local_directory() -> str:
    configured = os.path.expanduser(os.environ.get("TERMINAL_CWD", ""))
    return configured if os.path.isabs(configured) else os.getcwd()


def is_one_shot() -> bool:
    """Whether this is `hermes -z`, which takes no slash commands."""
    return "-z" in sys.argv or "--oneshot" in sys.argv


def has_live_prompt() -> bool:
    """Whether this is the interactive terminal."""
    return "prompt_toolkit" in sys.modules and _call("prompt_toolkit.application", "get_app_or_none") is not None


def print_above_prompt(text: str) -> None:
    _call("prompt_toolkit", "print_formatted_text", text)
