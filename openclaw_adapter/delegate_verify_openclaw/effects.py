"""Which of OpenClaw's own tools only look, and which change something.

A call that is in no table has no known effect, and the core goes by its name. That includes every MCP tool, because
OpenClaw shows their annotations to no hook.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

Effect = Literal["reads", "acts"]


class _Actions(NamedTuple):
    """The values of a tool's `action` that only read, and those that change something."""

    reading: frozenset[str]
    acting: frozenset[str] = frozenset()


def _names(text: str) -> frozenset[str]:
    """Splits a list of tool or action names at its spaces, which keeps the tables below short."""
    return frozenset(text.split())


# These plan or end the agent's own turn, and show it nothing.
BOOKKEEPING = _names(
    "update_plan progress_card create_goal update_goal suggest_task dismiss_task heartbeat_respond "
    "sessions_yield structured_output"
)
# OpenClaw gives these to no subagent.
PARENT_ONLY = _names("message automations gateway sessions_send conversations_send conversations_turn")
# The tools that a rule may forbid by name. The shell and the file tools are blocked by command and by path.
FORBIDDABLE = _names(
    "web_search x_search web_fetch browser computer nodes image_generate music_generate video_generate tts "
    "github_publish sessions_spawn"
)

_READING = _names(
    "ls find glob grep web_search x_search web_fetch pdf view_image get_goal session_status github_identity_status "
    "agents_list agents_wait conversations_list sessions_list sessions_history sessions_search "
    # A note to itself is no action, whatever the verb.
    "memory_search memory_get memory_recall memory_store memory_forget"
)
_ACTING = _names("conversations_send conversations_turn github_publish tts")

_MEDIA = _Actions(_names("list status"), _names("generate"))
_SCHEDULE = _Actions(_names("status list get runs"), _names("add update remove run wake"))
# A click or a key press may read or act, so it is in neither set.
_BY_ACTION: dict[str, _Actions] = {
    "browser": _Actions(
        _names(
            "doctor status start stop profiles tabs open focus close navigate snapshot screenshot text console "
            "requests errors hover scrollIntoView wait resize"
        ),
    ),
    "computer": _Actions(
        _names(
            "screenshot wait zoom list_apps list_windows get_accessibility_tree get_cursor_position get_window_state "
            "get_browser_state get_recording_state"
        ),
    ),
    "message": _Actions(
        _names("read search reactions permissions list-pins thread-list channel-list channel-info member-info"),
        _names("send broadcast reply thread-reply thread-create poll react edit delete pin unpin"),
    ),
    "automations": _SCHEDULE,
    "cron": _SCHEDULE,
    "gateway": _Actions(_names("config.get config.schema.lookup"), _names("update.run")),
    "nodes": _Actions(_names("status describe pending"), _names("notify approve reject")),
    "process": _Actions(_names("list poll log")),
    "subagents": _Actions(_names("list wait")),
    "skill_workshop": _Actions(_names("list inspect read")),
    "image_generate": _MEDIA,
    "music_generate": _MEDIA,
    "video_generate": _MEDIA,
}
_DEFAULT_ACTIONS = {
    "subagents": "list",
    "image_generate": "generate",
    "music_generate": "generate",
    "video_generate": "generate",
}


def effect_of(tool: str, params: dict[str, Any]) -> Effect | None:
    """Returns whether a call to one of OpenClaw's own tools reads or acts, or None if that is not known."""
    if tool in _READING:
        return "reads"
    if tool in _ACTING:
        return "acts"
    if tool not in _BY_ACTION:
        return None
    action = _action_of(tool, params)
    if action in _BY_ACTION[tool].reading:
        return "reads"
    if action in _BY_ACTION[tool].acting:
        return "acts"
    return None


def _action_of(tool: str, params: dict[str, Any]) -> str:
    """Returns a call's action, which decides if it reads or acts. The browser's `act` names the real one in `kind`."""
    action = params.get("action", _DEFAULT_ACTIONS.get(tool))
    if tool == "browser" and action == "act":
        request = params.get("request")
        fields = request if isinstance(request, dict) else params
        return str(fields.get("kind"))
    return str(action)
