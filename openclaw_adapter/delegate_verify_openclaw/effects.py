"""Which of OpenClaw's own tools only look, and which change something.

A call that is in no table has no known effect, and the core goes by its name. That includes every MCP tool, because
OpenClaw shows their annotations to no hook.
"""

from __future__ import annotations

from typing import Any, Literal

Effect = Literal["reads", "acts"]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They plan or end the agent's own turn, and show it nothing.
BOOKKEEPING = _names(
    "update_plan progress_card create_goal update_goal suggest_task dismiss_task heartbeat_respond "
    "sessions_yield structured_output"
)
PARENT_ONLY = _names("message automations gateway sessions_send conversations_send conversations_turn")
# Those that a rule may forbid by name. The shell and the file tools are blocked by command and by path.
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

_MEDIA = (_names("list status"), _names("generate"))
_SCHEDULE = (_names("status list get runs"), _names("add update remove run wake"))
# The values of `action` that read, and those that act. A click or a key may do either, so it is in neither.
_BY_ACTION: dict[str, tuple[frozenset[str], frozenset[str]]] = {
    "browser": (
        _names(
            "doctor status start stop profiles tabs open focus close navigate snapshot screenshot text console "
            "requests errors hover scrollIntoView wait resize"
        ),
        frozenset(),
    ),
    "computer": (
        _names(
            "screenshot wait zoom list_apps list_windows get_accessibility_tree get_cursor_position get_window_state "
            "get_browser_state get_recording_state"
        ),
        frozenset(),
    ),
    "message": (
        _names("read search reactions permissions list-pins thread-list channel-list channel-info member-info"),
        _names("send broadcast reply thread-reply thread-create poll react edit delete pin unpin"),
    ),
    "automations": _SCHEDULE,
    "cron": _SCHEDULE,
    "gateway": (_names("config.get config.schema.lookup"), _names("update.run")),
    "nodes": (_names("status describe pending"), _names("notify approve reject")),
    "process": (_names("list poll log"), frozenset()),
    "subagents": (_names("list wait"), frozenset()),
    "skill_workshop": (_names("list inspect read"), frozenset()),
    "image_generate": _MEDIA,
    "music_generate": _MEDIA,
    "video_generate": _MEDIA,
}
_DEFAULT_ACTIONS = {"subagents": "list"} | {tool: "generate" for tool, row in _BY_ACTION.items() if row is _MEDIA}


def effect_of(tool: str, params: dict[str, Any]) -> Effect | None:
    if tool not in _BY_ACTION:
        return "reads" if tool in _READING else "acts" if tool in _ACTING else None
    action = params.get("action", _DEFAULT_ACTIONS.get(tool))
    if (tool, action) == ("browser", "act"):
        request = params.get("request")
        action = (request if isinstance(request, dict) else params).get("kind")
    reading, acting = _BY_ACTION[tool]
    return "reads" if str(action) in reading else "acts" if str(action) in acting else None
