"""Which of Hermes's own tools only look, and which change something outside the machine."""

from __future__ import annotations

from typing import Literal

from .shapes import Json, as_text
from .versions import original_name

Effect = Literal["reads", "acts"]

# The agent's own notes and questions do nothing in the world.
_BOOKKEEPING = "todo memory clarify skill_view skills_list tool_search tool_describe kanban_heartbeat"
_LOOK_UPS = """
    web_search web_extract x_search search_files session_search vision_analyze video_analyze read_terminal
    browser_navigate browser_back browser_snapshot browser_scroll browser_vision browser_get_images
    feishu_doc_read feishu_drive_list_comments feishu_drive_list_comment_replies
    ha_get_state ha_list_entities ha_list_services kanban_show kanban_list kanban_attachments project_list
    spotify_search spotify_albums yb_query_group_info yb_query_group_members yb_search_sticker
"""
_ACTIONS = """
    feishu_drive_add_comment feishu_drive_reply_comment ha_call_service yb_send_dm yb_send_sticker
    kanban_create kanban_comment kanban_link kanban_attach kanban_attach_url
    kanban_block kanban_unblock kanban_complete kanban_request_review kanban_request_changes
"""
_READING_TOOLS = frozenset(f"{_BOOKKEEPING} {_LOOK_UPS}".split())
_ACTING_TOOLS = frozenset(_ACTIONS.split())

# For each tool, the values of its `action` that read, then those that act. A click may do either, so it is in neither.
_BY_ACTION = {
    "computer_use": ("capture list_apps list_windows scroll wait", ""),
    "cronjob": ("list", "create update pause resume remove run"),
    "discord": ("search_members fetch_messages", "create_thread"),
    "discord_admin": (
        "list_guilds server_info list_channels channel_info list_roles member_info list_pins",
        "pin_message unpin_message delete_message add_role remove_role",
    ),
    "process": ("list poll log wait", ""),
    "spotify_devices": ("list", "transfer"),
    "spotify_library": ("list", "save remove"),
    "spotify_playback": (
        "get_state get_currently_playing recently_played",
        "play pause next previous seek set_repeat set_shuffle set_volume",
    ),
    "spotify_playlists": ("list get", "create add_items remove_items update_details"),
    "spotify_queue": ("get", "add"),
}


def effect_of(tool: str, args: Json) -> Effect | None:
    """Returns whether a call of one of Hermes's own tools only reads or acts outside. None if that cannot be told."""
    tool = original_name(tool)
    reading, acting = _BY_ACTION.get(tool, ("", ""))
    action = as_text(args.get("action")).strip().lower()
    if tool in _READING_TOOLS or action in reading.split():
        return "reads"
    if tool == "browser_console" and not args.get("expression"):
        return "reads"
    if tool in _ACTING_TOOLS or action in acting.split():
        return "acts"
    return None
