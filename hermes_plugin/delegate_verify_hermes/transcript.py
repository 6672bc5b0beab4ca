"""Reads the messages in the user's role that Hermes has stored of a conversation."""

from __future__ import annotations

from contextlib import closing
from typing import Any

from . import runtime, versions
from .shapes import Json, as_object, dig, first_of, text_of

_TYPED_KINDS = (None, "skill_invocation", "steer")


def stored_texts(session_id: str) -> list[str]:
    """Returns the text of the conversation's stored messages in the user's role, oldest first.

    Those that compaction has summarised are included, and those that were taken back are not.
    """
    database = versions.call("hermes_state", "SessionDB")
    if database is None:
        return []
    texts: list[str] = []
    compacted: set[str] = set()
    with closing(database):
        for session in database.get_compression_lineage(session_id):
            for row in database.get_messages(session, include_inactive=True):
                text = _user_text(row)
                # Compaction stores the first and the last messages again, and a copy could bring back a lifted rule.
                if not text or text in compacted:
                    continue
                texts.append(text)
                if row.get("compacted") or session != session_id:
                    compacted.add(text)
    return texts


def texts_in(history: list[Any]) -> list[str]:
    """Returns the text of each message in the user's role, from the history that Hermes gave a turn."""
    return [_user_text({"active": True, **message}) for message in history if dig(message, "role") == "user"]


def origins(session_id: str) -> list[str]:
    """Returns the conversation that `/branch` copied this one from, then that one's origin, and so on."""
    database = versions.call("hermes_state", "SessionDB")
    if database is None:
        return []
    chain = [session_id]
    with closing(database):
        while origin := as_object(dig(database.get_session(chain[-1]), "model_config")).get("_branched_from"):
            name = runtime.session_before_compaction(origin)
            if name in chain:
                break
            chain.append(name)
    return chain[1:]


def is_marked_as_hermess_own(message: Any) -> bool:
    """True if Hermes marked a user-role message as one that nobody sent to the agent, so it can make no rule."""
    if dig(message, "display_kind") not in _TYPED_KINDS:
        return True
    return bool(first_of(message, "_compressed_summary", "observed"))


def _user_text(row: Json) -> str:
    """Returns a stored message's text, or nothing if it is in another role, is Hermes's own, or was taken back."""
    if row["role"] != "user" or is_marked_as_hermess_own(row):
        return ""
    was_taken_back = not first_of(row, "active", "compacted")
    if was_taken_back:
        return ""
    text = text_of(row["content"]).strip()
    if row.get("display_kind") == "steer":
        # Its first and last lines are Hermes's markers.
        return "\n".join(text.split("\n")[1:-1])
    return text
