"""What the plugin reads from Hermes outside the hooks, in the same way on every version."""

from __future__ import annotations

import math
import sqlite3
import sys
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any

from . import versions
from .effects import Effect
from .shapes import Json, as_object, as_text, dig, first_of

PLUGIN_ID = "delegate-verify"
UNCHECKED = (
    "subagents that another plugin starts",
    "scheduled jobs that only run a script",
    "goals and cards that you complete yourself",
)
"""The work that passes no hook, as `/verify` and `doctor` name it."""
_ADDRESS_PARTS = ("PLATFORM", "CHAT_ID", "THREAD_ID")


def settings() -> Any:
    """Returns our whole block of settings. `ctx.get_config` gives one key at a time, and would hide a misspelt one."""
    return settings_in(versions.config())


def settings_in(configuration: Any) -> Any:
    """Returns our block of settings from a Hermes configuration, or an empty one."""
    return dig(configuration, "plugins", "entries", PLUGIN_ID, "settings") or {}


def secret(name: str) -> str:
    """Returns a secret, such as the judge's key, of the calling profile. The environment's may be another's."""
    return as_text(versions.call("agent.secret_scope", "get_secret", name))


def _session_variable(name: str) -> str:
    """Returns a variable that Hermes keeps for each session, as one process may serve several."""
    return as_text(versions.call("gateway.session_context", "get_session_env", name))


def session_key() -> str:
    """Returns the gateway's key for the chat being served, or nothing outside a gateway."""
    return _session_variable("HERMES_SESSION_KEY")


def chat_address(platform: Any, chat_id: Any, thread_id: Any) -> str:
    """Returns a name for a chat that lasts across its sessions and is the same in every process. Empty for no chat."""
    if not platform or not chat_id:
        return ""
    return f"{str(platform).lower()}:{chat_id}:{thread_id or ''}"


def session_address() -> str:
    """Returns the lasting name of the chat being served, by which `/verify` finds its cron alarms, or else ""."""
    return chat_address(*(_session_variable(f"HERMES_SESSION_{part}") for part in _ADDRESS_PARTS))


def delivery_addresses(job: Json) -> list[str]:
    """Returns each chat that gets this cron job's output, so that `/verify last` there can show the run."""
    if targets := versions.delivery_targets(job):
        return [chat_address(target["platform"], target["chat_id"], target.get("thread_id")) for target in targets]
    # These variables name only the first chat, but they are public.
    return [chat_address(*(_session_variable(f"HERMES_CRON_AUTO_DELIVER_{part}") for part in _ADDRESS_PARTS))]


def cost_of(session_ids: Iterable[str]) -> float | None:
    """Returns what these sessions cost in US dollars, by Hermes's own accounting. None if it has no price for one."""
    with closing(versions.call("hermes_state", "SessionDB", read_only=True)) as database:
        sessions = [as_object(database.get_session(session_id)) for session_id in session_ids]
    # Hermes stores a cost of 0 for a model with no price, and for one that a subscription includes.
    if not all(session.get("cost_status") in ("estimated", "actual") for session in sessions):
        return None
    return sum(float(first_of(session, "actual_cost_usd", "estimated_cost_usd") or 0) for session in sessions)


def session_before_compaction(session_id: str) -> str:
    """Returns the id that a conversation began with, which an earlier process may have seen changed."""
    if dig(versions.config(), "compression", "in_place") is not False:
        return session_id
    with suppress(sqlite3.Error, AttributeError), closing(versions.call("hermes_state", "SessionDB")) as database:
        return str(next(iter(database.get_compression_lineage(session_id)), session_id))
    return session_id


def is_local() -> bool:
    """True if Hermes runs commands on this machine, and not in a sandbox.

    Any doubt counts as remote, which is checked through Hermes's terminal and so is right either way.
    """
    backends = versions.terminal_setting("TERMINAL_ENV"), dig(versions.config(), "terminal", "backend")
    return all(backend in (None, "", "local") for backend in backends)


def iteration_cap(ctx: Any, *, of_a_child: bool) -> float:
    """Returns how many requests an agent may make in a turn, or infinity if no cap is set. No hook tells this."""
    if of_a_child:
        cap = dig(versions.config(), "delegation", "max_iterations")
    else:
        cap_in_the_terminal = getattr(versions.terminal_interface(ctx), "max_turns", None)
        cap = cap_in_the_terminal or dig(versions.config(), "agent", "max_turns")
    if not str(cap).isdecimal():
        return math.inf
    return int(cap) or math.inf


def goal(session_id: str) -> Any:
    """Returns Hermes's record of this session's `/goal`, or None. `hermes -z` has none, so it is spared the look-up."""
    return None if is_one_shot() else versions.call("hermes_cli.goals", "load_goal", session_id)


def pause_goal(ctx: Any, session_id: str, reason: str) -> bool:
    """Pauses the session's goal as `/goal pause` does. Returns True if that worked."""
    # The terminal keeps a copy of its own, and would not see a change to the stored goal.
    manager = getattr(versions.terminal_interface(ctx), "_goal_manager", None)
    if getattr(manager, "session_id", None) != session_id:
        manager = versions.call("hermes_cli.goals", "GoalManager", session_id)
    pause = getattr(manager, "pause", None)
    return bool(pause(reason)) if pause else False


def cron_job(ctx: Any, session_id: str) -> Json:
    """Returns Hermes's record of the job that this session runs, which is empty if that is not known."""
    job_id = versions.cron_job_id(ctx, session_id)
    return as_object(versions.call("cron.jobs", "get_job", job_id)) if job_id else {}


def shell_directory(task_id: str) -> str:
    """Returns where this agent's next command starts. In a chat, a conversation and its children share that."""
    key = versions.shell_key()
    shared_directory = versions.directory(key) if key else ""
    return shared_directory or versions.directory(task_id)


def skill_folder(name: str, category: str) -> str:
    """Returns the folder that a skill is or will be in, so that an edit to it counts as a file write, or else ""."""
    folder = dig(versions.call("tools.skill_manager_tool", "_find_skill", name), "path")
    if not folder:
        folder = versions.call("tools.skill_manager_tool", "_resolve_skill_dir", name, category or None)
    return str(folder) if folder else ""


def registered_tools() -> list[str]:
    """Returns the names of all of Hermes's tools, from which those that a child may have are worked out."""
    registry = getattr(sys.modules.get("tools.registry"), "registry", None)
    return list(registry.get_all_tool_names()) if registry else []


def is_found_by_search(tool: str) -> bool:
    """True if Hermes hides this tool behind tool search, so that an agent can use it though no request lists it."""
    return bool(versions.call("tools.tool_search", "is_deferrable_tool_name", tool))


def declared_effect(tool: str) -> Effect | None:
    """Returns whether an MCP tool reads or acts, by its server's annotations. None for any other tool."""
    if not tool.startswith("mcp_"):
        return None
    servers = getattr(sys.modules.get("tools.mcp_tool"), "_servers", {})
    for server in list(servers.values()):
        for offered in getattr(server, "_tools", []):
            if tool == versions.mcp_tool_name(server.name, offered.name):
                return _effect_of_hints(*versions.mcp_hints(offered))
    return None


def _effect_of_hints(read_only: bool | None, destructive: bool | None) -> Effect | None:
    """Returns the effect that MCP's `readOnlyHint` and `destructiveHint` declare, or None if they declare none."""
    if read_only:
        return "reads"
    return "acts" if read_only is False or destructive else None


def is_reviewing_skills() -> bool:
    """True inside Hermes's background skill review, which our hooks ignore although it has the agent's session id."""
    return bool(versions.call("tools.skill_provenance", "is_background_review"))


def is_one_shot() -> bool:
    """True if this process is `hermes -z`, which takes no slash commands. A gateway that serves one is not."""
    return "-z" in sys.argv or "--oneshot" in sys.argv


def has_live_prompt() -> bool:
    """True if the interactive terminal runs here, so that the user's lines are printed and not added to a reply."""
    if "prompt_toolkit" not in sys.modules:
        return False
    return versions.call("prompt_toolkit.application", "get_app_or_none") is not None


def print_above_prompt(text: str) -> None:
    """Shows text in the interactive terminal without garbling the line on which the user types."""
    versions.call("prompt_toolkit", "print_formatted_text", text)
