"""Works out which conversation a hook or a `/verify` belongs to."""

from __future__ import annotations

import os
from typing import Any

from delegate_verify.hosts.api import Recent, limits

from . import runtime, versions
from .chat_messages import ChatMessage, dispatched

LOCAL_SURFACES = ("cli", "tui", "desktop", "acp")


class ConversationIds:
    """Gives each conversation a name that lasts: its first session id that mattered, as compaction issues new ones."""

    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._name_by_session: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._session_by_name: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._session_by_chat: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._active = versions.ActiveSession(ctx)
        self._name_before_first_turn = ""
        """The name made up for a `/verify` that was typed before any session existed."""
        self._is_gateway = False

    def name(self, session_id: str) -> str:
        """Returns the name of this session's conversation, which is the id itself if no other is known."""
        return self._name_by_session.get(session_id) or session_id

    def latest_session(self, name: str) -> str:
        """Returns the session id that this conversation has now, since compaction may have replaced its first."""
        return self._session_by_name.get(name) or name

    def follow(self, earlier_id: str, session_id: str) -> None:
        """Keeps a conversation's name across a compaction: the new session id gets the earlier id's, if it has one."""
        if earlier_id == session_id:
            return
        if name := self._name_by_session.get(earlier_id):
            self._name_by_session.put(session_id, name)
            self._session_by_name.put(name, session_id)

    def remember(self, session_id: str) -> str:
        """Returns the name of this session's conversation, and keeps it so that later session ids can be followed."""
        name = self._name_by_session.get(session_id) or runtime.session_before_compaction(session_id)
        self._name_by_session.put(session_id, name)
        return name

    def note_turn(self, session_id: str) -> None:
        """Notes that a user's turn begins in this session, so that an earlier or later `/verify` is matched to it."""
        if self._name_before_first_turn:
            self._name_by_session.put(session_id, self._name_before_first_turn)
            self._name_before_first_turn = ""
        self._active.note_turn(session_id)
        self._session_by_name.put(self.name(session_id), session_id)
        if chat_key := runtime.session_key():
            self._session_by_chat.put(chat_key, session_id)

    def ignore_exported_session(self) -> None:
        """Keeps the session of a child or a skill review, just built, from being taken for the user's by `/verify`."""
        self._active.ignore_exported_session()

    def note_gateway_message(self, event: Any, gateway: Any, session_store: Any) -> None:
        """Keeps the message that this task of the gateway is handling, for the turn or command that comes of it."""
        self._is_gateway = True
        dispatched.set(ChatMessage(event, gateway, session_store))

    def is_a_chat(self) -> bool:
        """True if the calling session is on a messaging platform, and not in a terminal, desktop app or editor."""
        surface = versions.session_surface(self._ctx)
        return surface not in LOCAL_SURFACES if surface else self._is_gateway

    def is_from_the_owner(self, chat_key: str) -> bool:
        """True if `/verify` has the owner's rights: it was typed in a local interface, or by a gateway's admin."""
        if versions.session_surface(self._ctx) in LOCAL_SURFACES:
            return True
        if message := dispatched.get():
            return bool(message.is_from_an_admin)
        return not (chat_key or self.is_a_chat())

    def of_command(self, session_id: str, chat_key: str) -> str | None:
        """Returns the name of a slash command's conversation, from whatever Hermes told the command.

        None if a gateway does not say which it is, since a guess could be a stranger's.
        """
        if session_id:
            return self.remember(session_id)
        if chat_key or self._is_gateway:
            message = dispatched.get()
            found = message.session_id() if message else self._session_by_chat.get(chat_key or runtime.session_key())
            return self.remember(found) if found else None
        if active := self._active.find():
            return self.remember(active)
        if not self._name_before_first_turn:
            self._name_before_first_turn = f"not-started-{os.urandom(6).hex()}"
        return self._name_before_first_turn
