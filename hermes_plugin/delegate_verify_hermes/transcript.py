"""The messages in the user's role that Hermes has stored of a conversation."""

from __future__ import annotations

from contextlib import closing
from typing import Any

from . import runtime, versions
from .shapes import Json, as_object, dig
from .typed_text import text_of

_TYPED_KINDS = (None, "skill_invocation", "steer")


def stored_texts(session_id: str) -> list[str]:
    """Returns them oldest first, with those that compaction has summarised and without those that were taken back."""
    sessions = versions.call("hermes_state", "SessionDB")
    if sessions is None:
        return []
    texts: list[str] = []
    compacted: set[str] = set()
    with closing(sessions):
        for session in sessions.get_compression_lineage(session_id):
            for row in sessions.get_messages(session, include_inactive=True):
                text = _text_in(row)
                # Compaction stores the first and the last messages again, and a copy could bring back a lifted rule.
                if not text or text in compacted:
                    continue
                texts.append(text)
                if row.get("compacted") or session != session_id:
                    compacted.add(text)
    return texts


def texts_in(history: list[Any]) -> list[str]:
    """Returns those of the history that a turn was given."""
    in_the_users_role = (message for message in history if dig(message, "role") == "user")
    return [_text_in({"active": True, **message}) for message in in_the_users_role]


def origins(session_id: str) -> list[str]:
    """Returns the conversation that `/branch` copied this one from, then that one's origin, and so on."""
    sessions = versions.call("hermes_state", "SessionDB")
    if sessions is None:
        return []
    line = [session_id]
    with closing(sessions):
        while origin := as_object(dig(sessions.get_session(line[-1]), "model_config")).get("_branched_from"):
            name = runtime.session_before_compaction(origin)
            if name in line:
                break
            line.append(name)
    return line[1:]


def is_marked_as_hermess_own(message: Any) -> bool:
    """Whether Hermes says that nobody addressed this message to the agent. 0.19 marks few."""
    if dig(message, "display_kind") not in _TYPED_KINDS:
        return True
    return bool(dig(message, "_compressed_summary") or dig(message, "observed"))


def _text_in(row: Json) -> str:
    was_taken_back = not (row.get("active") or row.get("compacted"))
    if row["role"] != "user" or was_taken_back or is_marked_as_hermess_own(row):
        return ""
    text = text_of(row["content"]).strip()
    if row.get("display_kind") == "steer":
        # Its first and last lines are Hermes's markers.
        return "\n".join(text.split("\n")[1:-1])
    return text
