"""A message as a gateway received it: who sent it, and which of its words they typed."""

from __future__ import annotations

import re
from contextvars import ContextVar
from typing import Any

from . import runtime, versions
from .shapes import as_text
from .typed_text import ATTACHED_CONTEXT, INLINED_FILE, Words, own_words

# "<@U123> " or "@hermes " at the start of a message.
_MENTION = re.compile(r"^\s*(?:<@[^>]+>|@\w+)\s*")
# "/research " or "/queue@hermes_bot " at the start of a message.
_COMMAND = re.compile(r"^/[\w@-]+(?:\s+|$)")
# "<@123>" or "@hermes_bot: " anywhere, which Hermes takes out of a message.
_BOTS_NAME = re.compile(r"<@[^>]+>|(?i:@\w+bot)\b[,:-]*\s*")
_SPLIT_FROM_CHARS = {"telegram": 4000, "discord": 1900}
"""The platforms that mark a forward, and the length at which Hermes takes a message for the start of a longer one."""


class ChatMessage:
    """One event of the gateway.

    Its sender may not yet be authorised, so nothing is looked up or kept unless a turn or a command comes of it.
    """

    def __init__(self, event: Any, gateway: Any, session_store: Any = None) -> None:
        self.gateway = gateway
        self.has_had_its_turn = False
        self._event = event
        self._session_store = session_store
        self._source: Any = getattr(event, "source", None)
        self._original = getattr(event, "raw_message", None)
        """The message as the platform's own library gave it."""
        # Copied now, because Hermes goes on to write a skill's text into the event.
        self._text = as_text(getattr(event, "text", None))

    def session_id(self) -> str:
        """Returns the id of this message's session, created if need be, so that a `/verify` finds its conversation."""
        return str(self._session_store.get_or_create_session(self._source).session_id)

    @property
    def address(self) -> str:
        """The lasting name of the message's chat, by which `/verify last` finds a cron run that was reported there."""
        return runtime.chat_address(self._platform, _field(self._source, "chat_id"), _field(self._source, "thread_id"))

    @property
    def sender(self) -> str:
        """The sender's id. Where Telegram's adapter observes a whole group, only Telegram's own message has it."""
        sender = _field(self._source, "user_id") or _field(self._original, "from_user", "id")
        return str(sender) if sender else ""

    @property
    def is_shared(self) -> bool:
        """True if several people write into this message's session, so that not every sender counts as the user."""
        if _field(self._source, "chat_type") in (None, "dm"):
            return False
        if not self._source.user_id:
            return True
        config = self.gateway.config
        if self._source.thread_id:
            return not config.thread_sessions_per_user
        return not config.group_sessions_per_user

    @property
    def is_from_an_admin(self) -> bool | None:
        """Whether the sender is on the gateway's list of admins. None with no list, where Hermes calls everyone one."""
        config = getattr(self.gateway, "config", None)
        policy = versions.call("gateway.slash_access", "policy_for_source", config, self._source)
        if policy is None or not policy.enabled:
            return None
        return bool(policy.is_admin(self.sender))

    @property
    def has_media(self) -> bool:
        """True if the message has an attachment. Hermes merges such a queued message with those of other senders."""
        return bool(_field(self._event, "media_urls"))

    @property
    def is_spoken(self) -> bool:
        """True for a voice message with no caption, whose words have to be taken from Hermes's transcription."""
        return not self._text and _field(self._event, "message_type", "value") == "voice"

    @property
    def is_typed(self) -> bool:
        """True if a person wrote the message. False for what a program sent, and for what a person only forwarded."""
        if _field(self._event, "internal") or _field(self._event, "_heartbeat_session_id"):
            return False
        if _field(self._source, "is_bot"):
            return False
        is_telegram_forward = _field(self._original, "forward_origin")
        is_discord_forward = _field(self._original, "message_snapshots") and not _field(self._original, "content")
        return not (is_telegram_forward or is_discord_forward)

    def may_have_started(self, turn_text: str) -> bool:
        """True if this message has not had its turn, and could be the one from which Hermes made this turn's text."""
        if self.has_had_its_turn:
            return False
        # Hermes keeps a message's text whole, except that it takes out the @references that it expands.
        return as_text(_field(self._event, "text")).strip() in turn_text or ATTACHED_CONTEXT in turn_text

    def words(self) -> Words:
        """Returns what the sender typed. For a command that starts a turn, such as a skill, that follows its name."""
        text = self._senders_text()
        first_message = text.removesuffix(self._joined_to_the_first(text))
        typed = own_words(_COMMAND.sub("", first_message))
        joined = text[len(first_message) :].rstrip() if first_message.endswith(typed) else ""
        return Words(typed, joined)

    def _senders_text(self) -> str:
        """Returns the message's text without what the platform's adapter added, or nothing if it may be another's."""
        if INLINED_FILE in self._text or self._platform == "slack":
            # These adapters add files, previews or the thread to the text, with no mark of where each ends.
            return _MENTION.sub("", self._original_text("caption", "content", "text"))
        if not self.is_shared:
            return self._text
        if not self._source.user_id:
            # In a group that it observes, Telegram's adapter opens the text with "[name|id]".
            return self._text.partition(f"|{self.sender}]\n")[2]
        # /retry sends a stored message again, which may be another member's, and opens with "[name]".
        return "" if self._text.startswith("[") else self._text

    def _original_text(self, *names: str) -> str:
        """Returns the first of these fields with text in the platform's raw message, to which Hermes added nothing."""
        return next(filter(None, (as_text(_field(self._original, name)) for name in names)), "")

    @property
    def _platform(self) -> str:
        """The name of the chat app, such as "telegram"."""
        return as_text(_field(self._source, "platform", "value"))

    def _joined_to_the_first(self, text: str) -> str:
        """Returns the end of the text that came from other messages than the first, or nothing.

        Hermes joins messages that arrive together, as a comment and a forward do, and keeps only the first one's marks.
        """
        original = self._original_text("text", "content")
        last_length = _field(self._event, "_last_chunk_len")
        if last_length is None or not 0 < len(original) < _SPLIT_FROM_CHARS.get(self._platform, 0):
            return ""
        line_count = _BOTS_NAME.sub("", original).strip().count("\n") + 1
        first = "\n".join(text.split("\n")[:line_count])
        rest = text[len(first) :]
        # If the first arrived alone, the rest was added while it waited for a busy agent, and so was typed next.
        arrived_alone = last_length == len(first) and not rest[-last_length - 1 :].startswith("\n")
        return "" if arrived_alone else rest


dispatched: ContextVar[ChatMessage | None] = ContextVar("dispatched", default=None)
"""The message that this task of the gateway began with."""


def next_in_line(gateway: Any, chat_key: str) -> ChatMessage | None:
    """Returns the message that came while this chat's agent was busy, for which Hermes will call no hook."""
    for adapter in list(getattr(gateway, "adapters", {}).values()):
        if event := getattr(adapter, "_pending_messages", {}).get(chat_key):
            return ChatMessage(event, gateway)
    return None


def _field(holder: Any, *names: str) -> Any:
    """Follows these names through mappings and objects alike, and returns None if any is missing."""
    for name in names:
        holder = holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)
    return holder
