"""All that differs between versions of Hermes. No other module asks what a version has."""

from __future__ import annotations

import os
import re
import sys
from importlib import import_module
from typing import Any

from .shapes import Json, as_list, as_object, as_text

OLDEST = "0.18.2"
RUN_MODULE = "--run-module"
"""The option by which a launcher from Hermes's package manager, new since 0.19, runs a module in its environment."""

_RENAMED_TOOLS = {"cronjob": "cronjob_manage", "process": "process_manage", "todo": "todo_list"}
_CONTROL_ACTIONS = ("list", "steer", "stop")
# The header that a later gateway puts before each steer: a line of its own, then JSON that names the sender.
_ORIGIN = re.compile(r"Gateway message origin \(JSON data[^\n]*\n(\{[^\n]*)\n[^\n]*\n\n")
_NEXT_CORRECTION = "[Additional user correction]\n"
_CRON_SESSION = re.compile(r"cron_(.+)_\d{8}_\d{6}")


def call(module: str, name: str, *arguments: Any, **keywords: Any) -> Any:
    """Calls a function of Hermes. Returns None if this version lacks it."""
    try:
        function = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return None
    return function(*arguments, **keywords)


def _call_if_present(ctx: Any, method: str) -> Any:
    """Calls a method of the plugin's context that only later versions have. Returns None without it."""
    return getattr(ctx, method)() if hasattr(ctx, method) else None


def is_too_old(version: str) -> bool:
    """True if this Hermes version is older than the oldest supported. A checkout that says 0.0.0 is let through."""
    numbers = _version_numbers(version)
    return any(numbers) and numbers < _version_numbers(OLDEST)


def _version_numbers(version: str) -> tuple[int, ...]:
    """Returns a version's first three numbers, such as (0, 18, 2), for comparing it with the oldest supported."""
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def is_managed_launcher(script: str) -> bool:
    """True if this launcher script is from Hermes's package manager, which picks an environment only as it runs."""
    return script.startswith("#!") and RUN_MODULE in script


# Settings


def config() -> Json:
    """Returns Hermes's configuration. It may be Hermes's own cached copy, so it must not be changed."""
    return as_object(call("hermes_cli.config", "load_config_readonly") or call("hermes_cli.config", "load_config"))


def terminal_setting(name: str) -> str:
    """Returns a setting such as TERMINAL_ENV. Later versions keep it for each profile, and not in the environment."""
    value = call("tools.terminal_scope", "terminal_env", name)
    return os.environ.get(name, "") if value is None else as_text(value)


# Sessions. From 0.23 the terminal and `-z` are clients of one gateway, so the process says nothing of a session.


def terminal_interface(ctx: Any) -> Any:
    """Returns the interactive terminal if it runs in this process, or else None."""
    return getattr(getattr(ctx, "_manager", None), "_cli_ref", None)


def session_surface(ctx: Any) -> str:
    """Returns the calling session's client or chat platform, or nothing if Hermes does not say."""
    return as_text(_call_if_present(ctx, "session_surface"))


def starting_directory(ctx: Any) -> str:
    """Returns the folder on this machine in which the calling session's commands start."""
    # For a terminal in this process Hermes names the process's folder, even where the commands start in another.
    of_the_session = "" if terminal_interface(ctx) else as_text(_call_if_present(ctx, "session_cwd"))
    folder = os.path.expanduser(of_the_session or terminal_setting("TERMINAL_CWD"))
    return folder if os.path.isabs(folder) else os.getcwd()


def directory(task_id: str) -> str:
    """Returns the working directory of this agent's terminal, or nothing while it is the backend's default."""
    if hasattr(sys.modules.get("tools.terminal_tool"), "get_session_cwd"):
        return as_text(call("tools.terminal_tool", "get_session_cwd", task_id))
    return as_text(getattr(call("tools.terminal_tool", "get_active_env", task_id), "cwd", None))


def shell_key() -> str:
    """Returns the key under which a chat keeps one shell directory for a conversation and its children."""
    function = "get_current_session_key"
    return as_text(call("tools.approval_context", function, "") or call("tools.approval", function, ""))


def cron_job_id(ctx: Any, session_id: str) -> str:
    """Returns the job that this session runs. On 0.19 only the session's id tells."""
    if execution := _call_if_present(ctx, "current_cron_execution"):
        return as_text(execution.job_id)
    session = _CRON_SESSION.fullmatch(session_id)
    return session[1] if session else ""


def delivery_targets(job: Json) -> list[Json]:
    """Returns the platform, chat and thread of each place that gets a cron job's output. Empty if that is hidden."""
    module = "cron.scheduler_delivery" if "cron.scheduler_delivery" in sys.modules else "cron.scheduler"
    return as_list(call(module, "_resolve_delivery_targets", job))


class ActiveSession:
    """Tracks the session that the user types in outside a gateway, since older versions do not tell a command."""

    def __init__(self, ctx: Any) -> None:
        """Starts from the session id now in the environment, so that only a later change counts as a switch."""
        self._ctx = ctx
        self._latest = ""
        self._exported = _exported_session()

    def note_turn(self, session_id: str) -> None:
        """Notes that the user's latest turn is in this session."""
        self._latest = session_id
        self.ignore_exported_session()

    def ignore_exported_session(self) -> None:
        """Notes the session id now in the environment, so that it is not later taken for the user's switch.

        Hermes exports the id of every agent that it builds, also of a child or a skill review.
        """
        self._exported = _exported_session()

    def find(self) -> str:
        """Returns the id of the session that the user is in, or nothing before the first turn."""
        if terminal := terminal_interface(self._ctx):
            return as_text(terminal.session_id)
        exported = _exported_session()
        was_switched_by_the_user = exported != self._exported
        return exported if was_switched_by_the_user else self._latest


def _exported_session() -> str:
    """Returns the id of the agent that Hermes built last, which it puts in the environment."""
    return os.environ.get("HERMES_SESSION_ID", "")


# Messages that are typed during a turn


def running_agent(ctx: Any, gateway: Any, chat_key: str, session_id: str) -> Any:
    """Returns Hermes's object for the agent now running, from which its unread steers are read, or None."""
    if hasattr(sys.modules.get("agent.subagent_lifecycle"), "get_active_subagent_parent"):
        return call("agent.subagent_lifecycle", "get_active_subagent_parent")
    if gateway:
        return getattr(gateway, "_running_agents", {}).get(chat_key)
    if terminal := terminal_interface(ctx):
        return getattr(terminal, "agent", None)
    windows = list(getattr(sys.modules.get("tui_gateway.server"), "_sessions", {}).values())
    agents = (window.get("agent") for window in windows)
    return next((agent for agent in agents if getattr(agent, "session_id", None) == session_id), None)


def waiting_interjections(agent: Any) -> str:
    """Returns the text that people have typed during this turn and that the agent has yet to read, as by `/steer`."""
    waiting = (as_text(getattr(agent, name, None)) for name in ("_pending_steer", "_pending_redirect"))
    return "\n".join(filter(None, waiting))


def split_interjections(text: str) -> list[tuple[str, str]]:
    """Splits the waiting steers into the sender and the text of each. Only a later gateway names the sender."""
    text = text.replace(_NEXT_CORRECTION, "")
    if not _ORIGIN.match(text):
        return [("", text)]
    parts = _ORIGIN.split(text)
    senders = (as_text(as_object(origin).get("user_id")) for origin in parts[1::2])
    return list(zip(senders, parts[2::2], strict=True))


# Tools


def original_name(tool: str) -> str:
    """Returns the name that a tool has on Hermes 0.19, by which our tables know it, if a later version renamed it."""
    return next((old for old, new in _RENAMED_TOOLS.items() if new == tool), tool)


def names_of(tool: str) -> list[str]:
    """Returns a tool's name on Hermes 0.19, and its new name if a later version renamed it."""
    return [tool, _RENAMED_TOOLS[tool]] if tool in _RENAMED_TOOLS else [tool]


def mcp_tool_name(server: str, tool: str) -> str:
    """Returns Hermes's name for an MCP server's tool, by which a call is matched to that tool's annotations."""
    module = "tools.mcp_tool_schema" if "tools.mcp_tool_schema" in sys.modules else "tools.mcp_tool"
    return as_text(call(module, "mcp_prefixed_tool_name", server, tool))


def mcp_hints(tool: Any) -> tuple[bool | None, bool | None]:
    """Returns whether a server calls its tool read-only, and whether destructive. MCP's library renamed both."""
    hints = getattr(tool, "annotations", None)
    if hints is None:
        return None, None
    if hasattr(hints, "read_only_hint"):
        return hints.read_only_hint, hints.destructive_hint
    return hints.readOnlyHint, hints.destructiveHint


def skill_operations(args: Any) -> list[Json]:
    """Returns the operations of a `skill_manage` call. Later versions take a list of them."""
    return [as_object(operation) for operation in as_list(as_object(args).get("operations")) or [args]]


def deferred_calls(args: Json) -> list[Any]:
    """Returns the real calls inside tool search's wrapper tool, `tool_call`. Later versions take a list of them."""
    return as_list(args.get("calls")) or [args]


def controls_children(args: Json) -> bool:
    """True if this `delegate_task` call only lists, steers or stops children, and so begins no delegation."""
    return args.get("action") in _CONTROL_ACTIONS


def takes_one_task(parameters: Json) -> bool:
    """True if `delegate_task`'s schema has a task's fields at its top level, so that `contract` goes there too."""
    return "goal" in parameters


def background_units(dispatched: Json) -> list[Json]:
    """Returns the messages in which a call's results will come: one on 0.19, and maybe several later."""
    if units := as_list(dispatched.get("units")):
        return [as_object(unit) for unit in units]
    if as_list(dispatched.get("inline_results")):
        # Hermes had to run every unit but the first inline. It then lists none, and gives the call's id for that one's.
        return [{"delegation_id": f"{dispatched.get('delegation_id')}-1"}]
    return [dispatched]
