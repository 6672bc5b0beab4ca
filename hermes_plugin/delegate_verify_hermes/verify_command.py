"""The `/verify` slash command."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import Any

from . import chat_messages, runtime, versions
from .conversations import ConversationIds
from .core import Core
from .faults import describe, log
from .goals import Goals
from .listener import Listener
from .notices import as_code

_ARGUMENTS = "[last|show ID|rule TEXT|rules [drop N|keep]|draft TEXT|add TEXT|allow ID|wrong ID|undo ID|off|on]"


class VerifyCommand:
    """Works out who typed `/verify` and where, and lets the core answer."""

    def __init__(self, ctx: Any, core: Core, conversations: ConversationIds, goals: Goals, listener: Listener) -> None:
        self._ctx = ctx
        self._core = core
        self._conversations = conversations
        self._goals = goals
        self._listener = listener

    def register(self) -> None:
        """Adds `/verify` to Hermes's slash commands."""
        description = "See and steer the verification of subagents"
        self._ctx.register_command("verify", self.run, description=description, args_hint=_ARGUMENTS)

    def run(self, text: str = "", session_id: str = "", session_key: str = "") -> str | Awaitable[str]:
        """Answers `/verify TEXT`, on a thread if the gateway's event loop calls it: a wait would stall every chat."""
        if chat_messages.dispatched.get() and _is_on_an_event_loop():
            return asyncio.to_thread(self._answer, text, session_id, session_key)
        return self._answer(text, session_id, session_key)

    def _answer(self, text: str, session_id: str, session_key: str) -> str:
        """Returns the core's answer to `/verify TEXT` in the sender's conversation, or why there is none."""
        is_a_chat = self._conversations.is_a_chat()
        try:
            parent = self._conversations.of_command(session_id, session_key)
            if parent is None:
                return "Hermes did not say which chat this is. Send any message, then try again."
            session_id = self._conversations.latest_session(parent)
            self._goals.sync_to_core(parent, session_id)
            is_user = self._listener.note_command(parent, session_id, is_a_chat=is_a_chat)
            message = chat_messages.dispatched.get()
            answer = self._core.verifier_for(parent).chat(
                parent,
                text,
                cwd=self._local_directory(session_id),
                is_owner=self._conversations.is_from_the_owner(session_key),
                is_user=is_user,
                address=message.address if message else runtime.session_address(),
            )
        except Exception as error:
            log.exception("delegate-verify failed in /verify")
            return f"delegate-verify failed ({describe(error)}). Run `delegate-verify doctor`."
        return as_code(answer) if is_a_chat else answer

    def _local_directory(self, session_id: str) -> str | None:
        """Returns the session's working directory, or None if its commands run on another machine."""
        if not runtime.is_local():
            return None
        return versions.directory(session_id) or versions.starting_directory(self._ctx)


def _is_on_an_event_loop() -> bool:
    """True if this thread is running an asyncio loop, which a slow `/verify` must not block."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
