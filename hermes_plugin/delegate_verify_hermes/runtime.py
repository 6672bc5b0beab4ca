"""What the plugin reads from Hermes outside the hooks, in the same way on every version."""

from __future__ import annotations

import math
import sqlite3
import sys
from contextlib import closing, suppress
from typing import Any

from . import versions
from .effects import Effect
from .shapes import as_text, dig

PLUGIN_ID = "delegate-verify"


def settings() -> Any:
    """The whole block. `ctx.get_config` gives only a key that it is asked for, which would hide a misspelt one."""
    return settings_in(versions.config())


def settings_in(configuration: Any) -> Any:
    return dig(configuration, "plugins", "entries", PLUGIN_ID, "settings") or {}


def secret(name: str) -> str:
    """Returns a secret of the calling profile. In a gateway that serves several, the environment's is another's."""
    return as_text(versions.call("agent.secret_scope", "get_secret", name))


def session_key() -> str:
    """The gateway's name for the chat being served."""
    return as_text(versions.call("gateway.session_context", "get_session_env", "HERMES_SESSION_KEY"))


def session_before_compaction(session_id: str) -> str:
    """Returns the id that a conversation began with, which an earlier process may have seen changed."""
    if dig(versions.config(), "compression", "in_place") is not False:
        return session_id
    with suppress(sqlite3.Error, AttributeError), closing(versions.call("hermes_state", "SessionDB")) as sessions:
        return str(next(iter(sessions.get_compression_lineage(session_id)), session_id))
    return session_id


def is_local() -> bool:
    """Any doubt counts as remote, which is checked through Hermes's terminal and so is right either way."""
    backends = versions.terminal_setting("TERMINAL_ENV"), dig(versions.config(), "terminal", "backend")
    return all(backend in (None, "", "local") for backend in backends)


def iteration_cap(ctx: Any, *, of_a_child: bool) -> float:
    """How many requests an agent may make in a turn. No hook says."""
    if of_a_child:
        cap = dig(versions.config(), "delegation", "max_iterations")
    else:
        cap = getattr(versions.terminal_interface(ctx), "max_turns", None) or dig(
            versions.config(), "agent", "max_turns"
        )
    return int(cap) if str(cap).isdecimal() and int(cap) else math.inf


def goal(session_id: str) -> Any:
    """Hermes's record of this session's `/goal`, or None."""
    return None if is_one_shot() else versions.call("hermes_cli.goals", "load_goal", session_id)


def pause_goal(ctx: Any, session_id: str, reason: str) -> bool:
    """As `/goal pause` does. The terminal keeps a copy of its own, and would not see a change to the stored one."""
    manager = getattr(versions.terminal_interface(ctx), "_goal_manager", None)
    if getattr(manager, "session_id", None) != session_id:
        manager = versions.call("hermes_cli.goals", "GoalManager", session_id)
    pause = getattr(manager, "pause", None)
    return bool(pause and pause(reason))


def cron_prompt(ctx: Any, session_id: str) -> str:
    """Returns the prompt of the job that this session runs, or nothing if that is not known."""
    job_id = versions.cron_job_id(ctx, session_id)
    return as_text(dig(versions.call("cron.jobs", "get_job", job_id), "prompt")) if job_id else ""


def shell_directory(task_id: str) -> str:
    """Where this agent's next command starts. In a chat, Hermes keeps that by conversation, for children too."""
    key = versions.shell_key()
    return (versions.directory(key) if key else "") or versions.directory(task_id)


def skill_folder(name: str, category: str) -> str:
    """Where the skill is, or where it would be created."""
    found = dig(versions.call("tools.skill_manager_tool", "_find_skill", name), "path")
    return str(found or versions.call("tools.skill_manager_tool", "_resolve_skill_dir", name, category or None) or "")


def registered_tools() -> list[str]:
    """Returns the names of all of Hermes's tools, whichever agent has them."""
    registry = getattr(sys.modules.get("tools.registry"), "registry", None)
    return list(registry.get_all_tool_names()) if registry else []


def is_found_by_search(tool: str) -> bool:
    """Whether tool search, while it is on, keeps this tool out of an agent's requests."""
    return bool(versions.call("tools.tool_search", "is_deferrable_tool_name", tool))


def declared_effect(tool: str) -> Effect | None:
    """What an MCP server's annotations say of its tool."""
    servers = getattr(sys.modules.get("tools.mcp_tool"), "_servers", {}) if tool.startswith("mcp_") else {}
    for server in list(servers.values()):
        for offered in getattr(server, "_tools", []):
            if tool == versions.mcp_tool_name(server.name, offered.name):
                return _effect_by(*versions.mcp_hints(offered))
    return None


def _effect_by(read_only: bool | None, destructive: bool | None) -> Effect | None:
    if read_only:
        return "reads"
    return "acts" if read_only is False or destructive else None


def is_reviewing_skills() -> bool:
    """Whether this is the review that Hermes forks after a long turn, which has that agent's session id."""
    return bool(versions.call("tools.skill_provenance", "is_background_review"))


def is_one_shot() -> bool:
    """Whether this process is `hermes -z`, which takes no slash commands. A gateway that serves one is not."""
    return "-z" in sys.argv or "--oneshot" in sys.argv


def has_live_prompt() -> bool:
    """Whether the interactive terminal runs in this process, so that the user sees what is printed."""
    if "prompt_toolkit" not in sys.modules:
        return False
    return versions.call("prompt_toolkit.application", "get_app_or_none") is not None


def print_above_prompt(text: str) -> None:
    versions.call("prompt_toolkit", "print_formatted_text", text)
