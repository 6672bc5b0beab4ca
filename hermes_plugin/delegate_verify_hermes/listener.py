"""Picks the user's own messages out of all that reaches an agent in the user's role."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from delegate_verify.hosts.api import Recent, limits

from . import chat_messages, runtime, transcript, versions
from .authorship import Authorship
from .batches import Batches, settings_may_say
from .cards import card_id
from .chat_messages import ChatMessage
from .conversations import LOCAL_SURFACES
from .own_work import Turn
from .typed_text import Words, own_words
from .verdict import log

_NOBODY_TYPES = ("cron", "curator", "homeassistant", "msgraph_webhook", "webhook")
_ONE_PERSON_TYPES = (*LOCAL_SURFACES, "api_server", "")
_NAMED_AFTER_ITS_OPENING = re.compile(r"api-[0-9a-f]{16}")
"""The API server's id for a chat whose client gives none. Chats that open with the same words get the same one."""


@dataclass
class _Conversation:
    name: str
    authorship: Authorship
    is_a_chat: bool
    session_id: str = ""
    platform: str = ""
    chat: str = ""
    """The gateway's key for it."""
    user: str = ""
    """The sender of the user's latest message."""
    next_in_line: ChatMessage | None = None
    interjected: str = ""
    """What was waiting to be put into the running turn, at the last look."""


class Listener:
    def __init__(self, ctx: Any, batches: Batches) -> None:
        self._ctx, self._batches = ctx, batches
        self._by_name: Recent[_Conversation] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._by_task: Recent[_Conversation] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._gateway: Any = None

    def start_turn(self, turn: Turn) -> None:
        if turn.platform in _NOBODY_TYPES or card_id():
            return
        text = turn.text.strip()
        if len(turn.history) == 1 and _NAMED_AFTER_ITS_OPENING.fullmatch(turn.session_id):
            self._batches.verifier.end_conversation(turn.conversation)
            self._by_name.drop(turn.conversation)
        conversation = self._by_name.get(turn.conversation) or self._open(
            turn.conversation, _texts_before(turn), is_a_chat=turn.platform not in _ONE_PERSON_TYPES
        )
        conversation.platform = turn.platform
        conversation.session_id, conversation.chat = turn.session_id, runtime.session_key()
        self._by_task.put(turn.task_id, conversation)

        words = self._words_in_a_chat(conversation, text) if conversation.is_a_chat else Words(own_words(text))
        was_interjected = text == conversation.interjected
        conversation.interjected = ""
        if not (was_interjected or any(map(transcript.is_marked_as_hermess_own, turn.history[-1:]))):
            self._note(conversation, text, [words])

    def note_interjections(self, task_id: str) -> None:
        """Takes what was typed during the turn from the agent, since a tool's result could imitate its marker."""
        conversation = self._by_task.get(task_id)
        if conversation is None:
            return
        agent = versions.running_agent(self._ctx, self._gateway, conversation.chat, conversation.session_id)
        waiting = versions.waiting_interjections(agent)
        new = waiting.removeprefix(conversation.interjected).strip()
        conversation.interjected = waiting
        if not new:
            return
        steers = versions.split_interjections(new)
        if conversation.authorship.began_by:
            # After another member's header, one that names the user could be part of that member's text.
            steers = list(takewhile(lambda steer: steer[0] and steer[0] == conversation.user, steers))
        self._note(conversation, new, [Words(own_words(text)) for _, text in steers])

    def end_turn(self, task_id: str) -> None:
        if conversation := self._by_task.get(task_id):
            self._by_task.drop(task_id)
            conversation.next_in_line = chat_messages.next_in_line(self._gateway, conversation.chat)

    def admit_command(self, name: str, session_id: str, *, is_a_chat: bool, may_claim: bool) -> bool:
        """Takes in the transcript, if no turn has yet, and returns whether the command is the user's."""
        conversation = self._by_name.get(name) or self._open(name, _stored_texts(session_id), is_a_chat=is_a_chat)
        if message := chat_messages.dispatched.get():
            message.has_had_its_turn = True
            if may_claim:
                conversation.authorship.claim(message)
            return conversation.authorship.is_from_the_user(message)
        return not (is_a_chat and conversation.authorship.began_by)

    def _open(self, name: str, stored_texts: list[str], *, is_a_chat: bool) -> _Conversation:
        authorship = Authorship(name)
        if not authorship.is_known and (is_a_chat or stored_texts):
            origins = map(Authorship, _read(transcript.origins, name))
            if origin := next((origin for origin in origins if origin.is_known), None):
                authorship.inherit(origin, stored_texts)
        if is_a_chat or authorship.is_known:
            earlier = [words.for_the_core() for text in stored_texts for words in authorship.words_in(text)]
        else:
            earlier = list(filter(None, map(own_words, stored_texts)))
        self._batches.held.open(name, earlier)
        conversation = _Conversation(name, authorship, is_a_chat)
        self._by_name.put(name, conversation)
        return conversation

    def _words_in_a_chat(self, conversation: _Conversation, text: str) -> Words:
        message = self._message_behind_the_turn(conversation, text)
        if message is None:
            is_plainly_the_users = not (conversation.authorship.began_by or text.startswith("["))
            return Words(own_words(text) if is_plainly_the_users else "")
        if not message.is_typed:
            return Words("")
        conversation.authorship.claim(message)
        if not conversation.authorship.is_from_the_user(message):
            return Words("")
        conversation.user = message.sender
        # A voice message has its words only once Hermes has transcribed it.
        return Words(own_words(text)) if message.is_spoken and not message.is_shared else message.words()

    def _message_behind_the_turn(self, conversation: _Conversation, text: str) -> ChatMessage | None:
        """A turn that follows another at once runs in that one's task, and so sees that one's message."""
        queued, conversation.next_in_line = conversation.next_in_line, None
        message = chat_messages.dispatched.get()
        if message and not message.has_had_its_turn and message.may_be_behind(text):
            message.has_had_its_turn, self._gateway = True, message.gateway
            return message
        if queued is None or not queued.may_be_behind(text):
            return None
        # Hermes merges what waits with an attachment into one message, whoever sent the parts.
        return None if queued.is_shared and queued.has_media else queued

    def _note(self, conversation: _Conversation, stored_text: str, messages: list[Words]) -> None:
        messages = [words._replace(is_escaped=conversation.platform == "slack") for words in messages if words.typed]
        if not messages or _is_the_judge_off():
            return
        if conversation.is_a_chat or conversation.authorship.is_known:
            conversation.authorship.note(stored_text, messages)
        for words in messages:
            self._batches.held.add(conversation.name, words.for_the_core())
        if self._batches.loaded_verifier or self._batches.held.is_full(conversation.name):
            self._batches.verifier_for(conversation.name)


def _texts_before(turn: Turn) -> list[str]:
    if len(turn.history) <= 1:
        return []
    if _NAMED_AFTER_ITS_OPENING.fullmatch(turn.session_id):
        # What is stored under this id may be other chats' too.
        return transcript.texts_in(turn.history[:-1])
    stored = _stored_texts(turn.session_id)
    # This turn's message may be stored already.
    return stored[:-1] if stored[-1:] == [turn.text.strip()] else stored


def _stored_texts(session_id: str) -> list[str]:
    return [] if _is_the_judge_off() else _read(transcript.stored_texts, session_id)


def _read(from_the_store: Callable[[str], list[str]], session_id: str) -> list[str]:
    try:
        return from_the_store(session_id)
    except Exception:
        log.exception("delegate-verify cannot read the conversation's earlier messages")
        return []


def _is_the_judge_off() -> bool:
    """Hermes reads a bare `off` as false."""
    if not (settings_may_say("judge") and any(map(settings_may_say, ("off", "False", "false")))):
        return False
    from delegate_verify.hosts.api import read_settings

    return read_settings(runtime.settings())[0].judge == "off"
