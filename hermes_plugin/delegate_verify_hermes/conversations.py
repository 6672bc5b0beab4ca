"""Which conversation a hook or a `/verify` belongs to."""

from __future__ import annotations

import os
from typing import Any

from delegate_verify.hosts.api import Recent, limits

from . import runtime, versions
from .chat_messages import ChatMessage, dispatched

_NOT_STARTED = "not-started"
LOCAL_SURFACES = ("cli", "tui", "desktop", "acp")


class ConversationIds:
    """A conversation is named by the first of its session ids that mattered, since compaction may issue new ones."""

    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._names: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._by_chat: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._sessions: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._active = versions.ActiveSession(ctx)
        self._awaiting_first_turn = ""
        self._is_gateway = False

    def name(self, session_id: str) -> str:
        return self._names.get(session_id) or session_id

    def follow(self, task_id: str, session_id: str) -> None:
        """A turn's task id is the session id that it began with, so a difference shows a new id."""
        if task_id != session_id and (name := self._names.get(task_id)):
            self._names.put(session_id, name)
            self._sessions.put(name, session_id)

    def session(self, name: str) -> str:
        """The conversation's latest session id."""
        return self._sessions.get(name) or name

    def remember(self, session_id: str) -> str:
        name = self._names.get(session_id) or runtime.session_before_compaction(session_id)
        self._names.put(session_id, name)
        return name

    def note_turn(self, session_id: str) -> None:
        if self._awaiting_first_turn:
            self._names.put(session_id, self._awaiting_first_turn)
            self._awaiting_first_turn = ""
        self._active.note_turn(session_id)
        self._sessions.put(self.name(session_id), session_id)
        if chat := runtime.session_key():
            self._by_chat.put(chat, session_id)

    def note_helper(self) -> None:
        """Notes that Hermes has built an agent in which no user types, such as a child or a skill review."""
        self._active.note_helper()

    def note_gateway_message(self, event: Any, gateway: Any, session_store: Any) -> None:
        self._is_gateway = True
        dispatched.set(ChatMessage(event, gateway, session_store))

    def is_a_chat(self) -> bool:
        """Whether the calling session is on a messaging platform."""
        surface = versions.session_surface(self._ctx)
        return surface not in LOCAL_SURFACES if surface else self._is_gateway

    def is_from_the_owner(self, chat: str) -> bool:
        """Whether a command was typed in one of Hermes's own interfaces, or by an admin whom the gateway names."""
        if versions.session_surface(self._ctx) in LOCAL_SURFACES:
            return True
        if message := dispatched.get():
            return bool(message.is_from_an_admin)
        return not (chat or self.is_a_chat())

    def of_command(self, session_id: str, chat: str) -> str | None:
        """Returns a command's conversation, from whatever Hermes told it.

        None if a gateway does not say which it is, since a guess could be a stranger's.
        """
        if session_id:
            return self.remember(session_id)
        if chat or self._is_gateway:
            message = dispatched.get()
            found = message.session_id() if message else self._by_chat.get(chat or runtime.session_key())
            return self.remember(found) if found else None
        if active := self._active.find():
            return self.remember(active)
        self._awaiting_first_turn = self._awaiting_first_turn or f"{_NOT_STARTED}-{os.urandom(6).hex()}"
        return self._awaiting_first_turn
