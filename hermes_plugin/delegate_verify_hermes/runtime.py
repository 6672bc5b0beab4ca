"""All that the plugin reads from Hermes outside the hooks. Each name is looked up, since versions differ."""

from __future__ import annotations

import math
import os
import re
import sys
from importlib import import_module
from typing import Any

from .effects import Effect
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
    return settings_in(config())


def settings_in(configuration: Any) -> Any:
    return dig(configuration, "plugins", "entries", PLUGIN_ID, "settings") or {}


def session_key() -> str:
    """The gateway's name for the chat being served."""
    return as_text(_call("gateway.session_context", "get_session_env", "HERMES_SESSION_KEY"))


def _terminal_setting(name: str) -> str:
    """Later versions keep these for each profile, and not in the environment."""
    value = _call("tools.terminal_scope", "terminal_env", name)
    return os.environ.get(name, "") if value is None else as_text(value)


def is_local() -> bool:
    """Any doubt counts as remote, which is checked through Hermes's terminal and so is right either way."""
    backends = _terminal_setting("TERMINAL_ENV"), dig(config(), "terminal", "backend")
    return all(backend in (None, "", "local") for backend in backends)


def iteration_cap(ctx: Any, *, of_a_child: bool) -> float:
    """How many requests an agent may make in a turn. No hook says."""
    if of_a_child:
        cap = dig(config(), "delegation", "max_iterations")
    else:
        cap = getattr(_terminal_interface(ctx), "max_turns", None) or dig(config(), "agent", "max_turns")
    return int(cap) if str(cap).isdecimal() and int(cap) else math.inf


def goal(session_id: str) -> Any:
    """Hermes's record of this session's `/goal`, or None."""
    return None if is_one_shot() else _call("hermes_cli.goals", "load_goal", session_id)


def pause_goal(ctx: Any, session_id: str, reason: str) -> bool:
    """As `/goal pause` does. The terminal keeps a copy of its own, and would not see a change to the stored one."""
    manager = getattr(_terminal_interface(ctx), "_goal_manager", None)
    if getattr(manager, "session_id", None) != session_id:
        manager = _call("hermes_cli.goals", "GoalManager", session_id)
    pause = getattr(manager, "pause", None)
    return bool(pause and pause(reason))


def cron_prompt(job_id: str) -> str:
    return as_text(dig(_call("cron.jobs", "get_job", job_id), "prompt"))


def _terminal_interface(ctx: Any) -> Any:
    return getattr(getattr(ctx, "_manager", None), "_cli_ref", None)


def directory(task_id: str) -> str:
    """This agent's own directory, or nothing if it has not moved from the backend's default."""
    if hasattr(sys.modules.get("tools.terminal_tool"), "get_session_cwd"):
        return as_text(_call("tools.terminal_tool", "get_session_cwd", task_id))
    return as_text(getattr(_call("tools.terminal_tool", "get_active_env", task_id), "cwd", None))


def shell_directory(task_id: str) -> str:
    """Where this agent's next command starts. In a chat, Hermes keeps that by conversation, for children too."""
    modules = "tools.approval_context", "tools.approval"
    key = next(filter(None, (_call(module, "get_current_session_key", "") for module in modules)), "")
    return (directory(key) if key else "") or directory(task_id)


def skill_folder(name: str, category: str) -> str:
    """Where the skill is, or where it would be created."""
    found = dig(_call("tools.skill_manager_tool", "_find_skill", name), "path")
    return str(found or _call("tools.skill_manager_tool", "_resolve_skill_dir", name, category or None) or "")


def declared_effect(tool: str) -> Effect | None:
    """What an MCP server's annotations say of its tool."""
    servers = getattr(sys.modules.get("tools.mcp_tool"), "_servers", {}) if tool.startswith("mcp_") else {}
    for server in list(servers.values()):
        for offered in getattr(server, "_tools", []):
            if tool == re.sub(r"[^A-Za-z0-9_]", "_", f"mcp__{server.name}__{offered.name}"):
                hints = getattr(offered, "annotations", None)
                read_only = getattr(hints, "readOnlyHint", getattr(hints, "read_only_hint", None))
                return None if read_only is None else "reads" if read_only else "acts"
    return None


def is_reviewing_skills() -> bool:
    """Whether this is the review that Hermes forks after a long turn, which has that agent's session id."""
    return bool(_call("tools.skill_provenance", "is_background_review"))


def default_local_directory() -> str:
    configured = os.path.expanduser(_terminal_setting("TERMINAL_CWD"))
    return configured if os.path.isabs(configured) else os.getcwd()


def is_one_shot() -> bool:
    """Whether this is `hermes -z`, which takes no slash commands."""
    return "-z" in sys.argv or "--oneshot" in sys.argv


def has_live_prompt() -> bool:
    """Whether this is the interactive terminal."""
    return "prompt_toolkit" in sys.modules and _call("prompt_toolkit.application", "get_app_or_none") is not None


def print_above_prompt(text: str) -> None:
    _call("prompt_toolkit", "print_formatted_text", text)
