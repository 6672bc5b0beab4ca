"""Picks the user's own messages out of all that reaches an agent in the user's role, and gives them to the core."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from delegate_verify.hosts import api
from delegate_verify.hosts.api import Recent, limits

from . import chat_messages, runtime, transcript, versions
from .authorship import Authorship
from .cards import card_id
from .chat_messages import ChatMessage
from .conversations import LOCAL_SURFACES
from .core import Core, settings_mention
from .faults import containing_faults
from .own_work import Turn
from .typed_text import Words, own_words

_PLATFORMS_WITH_NO_USER = ("cron", "curator", "homeassistant", "msgraph_webhook", "webhook")
_PLATFORMS_WITH_ONE_USER = (*LOCAL_SURFACES, "api_server", "")
_ID_FROM_OPENING_WORDS = re.compile(r"api-[0-9a-f]{16}")
"""The API server's id for a chat whose client gives none. Chats that open with the same words get the same one."""


@dataclass
class _Conversation:
    """What the listener remembers of one conversation between hooks."""

    name: str
    authorship: Authorship
    is_a_chat: bool
    session_id: str = ""
    platform: str = ""
    chat_key: str = ""
    """The gateway's key for this conversation."""
    user: str = ""
    """The sender of the user's latest message."""
    next_in_line: ChatMessage | None = None
    """The message that was waiting for the agent when its last turn ended."""
    interjected: str = ""
    """The steers that were waiting to be put into the running turn, at the last look."""

    @property
    def tracks_authors(self) -> bool:
        """True if others than the user may have written here, so that the transcript alone cannot be trusted."""
        return self.is_a_chat or self.authorship.is_known


class Listener:
    """Follows each conversation's turns, steers and commands for what the user said."""

    def __init__(self, ctx: Any, core: Core) -> None:
        self._ctx = ctx
        self._core = core
        self._by_name: Recent[_Conversation] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._by_task: Recent[_Conversation] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._gateway: Any = None

    def start_turn(self, turn: Turn) -> None:
        """Passes on what the user typed of this turn's message, which the core reads for the user's rules."""
        if turn.platform in _PLATFORMS_WITH_NO_USER or card_id():
            return
        conversation = self._conversation_of(turn)
        conversation.platform = turn.platform
        conversation.session_id = turn.session_id
        conversation.chat_key = runtime.session_key()
        self._by_task.put(turn.task_id, conversation)

        text = turn.text.strip()
        words = self._words_in_a_chat(conversation, text) if conversation.is_a_chat else Words(own_words(text))
        # A steer that the last turn never read comes again as a message.
        is_already_noted = text == conversation.interjected
        conversation.interjected = ""
        is_from_hermes = any(map(transcript.is_marked_as_hermess_own, turn.history[-1:]))
        if not (is_already_noted or is_from_hermes):
            self._note(conversation, text, [words])

    def _conversation_of(self, turn: Turn) -> _Conversation:
        """Returns the turn's conversation, opened afresh if this process has not seen it or a new chat took its id."""
        is_first_turn = len(turn.history) == 1
        if is_first_turn and _ID_FROM_OPENING_WORDS.fullmatch(turn.session_id):
            self._core.verifier.end_conversation(turn.conversation)
            self._by_name.drop(turn.conversation)
        if conversation := self._by_name.get(turn.conversation):
            return conversation
        is_a_chat = turn.platform not in _PLATFORMS_WITH_ONE_USER
        return self._open(turn.conversation, _texts_before(turn), is_a_chat=is_a_chat)

    def note_interjections(self, task_id: str) -> None:
        """Notes what the user has typed during the running turn, such as a `/steer`.

        It is read from the agent's own queue, since a tool's result could imitate the marker that a steer later gets.
        """
        conversation = self._by_task.get(task_id)
        if conversation is None:
            return
        agent = versions.running_agent(self._ctx, self._gateway, conversation.chat_key, conversation.session_id)
        waiting = versions.waiting_interjections(agent)
        new_text = waiting.removeprefix(conversation.interjected).strip()
        conversation.interjected = waiting
        if not new_text:
            return
        messages = []
        for sender, text in versions.split_interjections(new_text):
            is_from_the_user = bool(sender) and sender == conversation.user
            if conversation.authorship.began_by and not is_from_the_user:
                # After another member's header, one that names the user could be part of that member's text.
                break
            messages.append(Words(own_words(text)))
        self._note(conversation, new_text, messages)

    def end_turn(self, task_id: str) -> None:
        """Keeps the chat message that is waiting for the agent, since no hook will say who sent it."""
        if conversation := self._by_task.get(task_id):
            self._by_task.drop(task_id)
            conversation.next_in_line = chat_messages.next_in_line(self._gateway, conversation.chat_key)

    def note_command(self, name: str, session_id: str, *, is_a_chat: bool) -> Callable[[], bool]:
        """Notes a `/verify` in a conversation, and reads its transcript if no turn has yet.

        Returns the function with which the core asks whether the sender may set something there.
        """
        conversation = self._by_name.get(name) or self._open(name, _stored_texts(session_id), is_a_chat=is_a_chat)
        message = chat_messages.dispatched.get()
        if message:
            # So that a later turn is not taken to have come from this command.
            message.has_had_its_turn = True
        return partial(_admit_sender, conversation.authorship, message, is_a_chat=is_a_chat)

    def _open(self, name: str, stored_texts: list[str], *, is_a_chat: bool) -> _Conversation:
        """Starts to follow a conversation, and holds for the core what the user typed of its stored messages."""
        authorship = Authorship(name)
        conversation = _Conversation(name, authorship, is_a_chat)
        may_be_a_branch = is_a_chat or bool(stored_texts)
        if may_be_a_branch and not authorship.is_known:
            _inherit_from_origin(authorship, name, stored_texts)
        if conversation.tracks_authors:
            earlier = [words.for_the_core() for text in stored_texts for words in authorship.words_in(text)]
        else:
            earlier = list(filter(None, map(own_words, stored_texts)))
        self._core.held_messages.open(name, earlier)
        self._by_name.put(name, conversation)
        return conversation

    def _words_in_a_chat(self, conversation: _Conversation, text: str) -> Words:
        """Returns what the user typed of a turn's text in a gateway chat, which is nothing if somebody else sent it."""
        authorship = conversation.authorship
        message = self._message_behind_the_turn(conversation, text)
        if message is None:
            # With no sender known, only a plain message in a private chat is surely the user's.
            if authorship.began_by or text.startswith("["):
                return Words("")
            return Words(own_words(text))
        if not message.is_typed:
            return Words("")
        authorship.claim(message)
        if not authorship.is_from_the_user(message):
            return Words("")
        conversation.user = message.sender
        if message.is_spoken and not message.is_shared:
            # A voice message has its words only once Hermes has transcribed it.
            return Words(own_words(text))
        return message.words()

    def _message_behind_the_turn(self, conversation: _Conversation, text: str) -> ChatMessage | None:
        """Returns the chat message that started the turn with this text, or None if that is not known.

        It is the dispatched one, unless the turn follows another at once in that one's task. Then it is the queued one.
        """
        queued, conversation.next_in_line = conversation.next_in_line, None
        dispatched = chat_messages.dispatched.get()
        if dispatched and dispatched.may_have_started(text):
            dispatched.has_had_its_turn = True
            self._gateway = dispatched.gateway
            return dispatched
        if queued is None or not queued.may_have_started(text):
            return None
        # Hermes merges what waits with an attachment into one message, whoever sent the parts.
        if queued.is_shared and queued.has_media:
            return None
        return queued

    def _note(self, conversation: _Conversation, stored_text: str, messages: list[Words]) -> None:
        """Passes the user's words to the core, or holds them until it loads. In a chat, their place is stored too."""
        messages = [words._replace(is_escaped=conversation.platform == "slack") for words in messages if words.typed]
        if not messages or _is_the_judge_off():
            return
        if conversation.tracks_authors:
            conversation.authorship.note(stored_text, messages)
        held = self._core.held_messages
        for words in messages:
            held.add(conversation.name, words.for_the_core())
        if self._core.loaded_verifier or held.is_full(conversation.name):
            held.hand_over(conversation.name, self._core.verifier)


def _admit_sender(authorship: Authorship, message: ChatMessage | None, *, is_a_chat: bool) -> bool:
    """True if a command's sender is the user. In a shared chat that nobody has begun, the sender becomes the user."""
    if message is None:
        is_shared = is_a_chat and authorship.began_by
        return not is_shared
    authorship.claim(message)
    return authorship.is_from_the_user(message)


def _inherit_from_origin(authorship: Authorship, conversation: str, copied_texts: list[str]) -> None:
    """If `/branch` made this conversation, copies who wrote what from the nearest origin for which that is known."""
    with containing_faults("finding what a conversation was branched from"):
        for origin in map(Authorship, transcript.origins(conversation)):
            if origin.is_known:
                authorship.inherit(origin, copied_texts)
                return


def _texts_before(turn: Turn) -> list[str]:
    """Returns the conversation's messages in the user's role from before this turn, oldest first."""
    if len(turn.history) <= 1:
        return []
    if _ID_FROM_OPENING_WORDS.fullmatch(turn.session_id):
        # What is stored under this id may be other chats' too.
        return transcript.texts_in(turn.history[:-1])
    stored = _stored_texts(turn.session_id)
    # This turn's message may be stored already.
    return stored[:-1] if stored[-1:] == [turn.text.strip()] else stored


def _stored_texts(session_id: str) -> list[str]:
    """Returns the transcript's messages in the user's role, or none if it cannot be read or no model would use them."""
    if not _is_the_judge_off():
        with containing_faults("reading the conversation's earlier messages"):
            return transcript.stored_texts(session_id)
    return []


def _is_the_judge_off() -> bool:
    """True under `judge: off`, where no model reads the user's messages. A text search spares a slow parse."""
    # Hermes reads a bare `off` as false.
    if not settings_mention("judge") or not any(map(settings_mention, ("off", "False", "false"))):
        return False
    settings, _problems = api.read_settings(runtime.settings())
    return settings.judge == "off"
