"""A message as a gateway received it: who sent it, and which of its words they typed."""

from __future__ import annotations

import re
from contextvars import ContextVar
from typing import Any

from . import versions
from .shapes import as_text
from .typed_text import ATTACHED_CONTEXT, INLINED_FILE, Words, own_words

_MENTION = re.compile(r"^\s*(?:<@[^>]+>|@\w+)\s*")
_COMMAND = re.compile(r"^/[\w@-]+(?:\s+|$)")
_BOTS_NAME = re.compile(r"<@[^>]+>|(?i:@\w+bot)\b[,:-]*\s*")
_SPLIT_FROM_CHARS = {"telegram": 4000, "discord": 1900}
"""The platforms that mark a forward, and the length at which Hermes takes a message for the start of a longer one."""


class ChatMessage:
    """Its sender may not yet be authorised, so nothing is looked up or kept unless a turn or a command comes of it."""

    def __init__(self, event: Any, gateway: Any, session_store: Any = None) -> None:
        self.gateway = gateway
        self.has_had_its_turn = False
        self._event, self._session_store = event, session_store
        self._source: Any = getattr(event, "source", None)
        self._original = getattr(event, "raw_message", None)
        # Hermes goes on to write a skill's text into the event.
        self._text = as_text(getattr(event, "text", None))

    def session_id(self) -> str:
        return str(self._session_store.get_or_create_session(self._source).session_id)

    @property
    def sender(self) -> str:
        """Where Telegram's adapter observes a whole group, only Telegram's own message names the sender."""
        sender = _field(self._source, "user_id") or _field(_field(self._original, "from_user"), "id")
        return str(sender or "")

    @property
    def is_shared(self) -> bool:
        """Whether several people write into this message's session."""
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
        """None where the gateway has no list of admins, in which case Hermes would call everybody one."""
        config = getattr(self.gateway, "config", None)
        policy = versions.call("gateway.slash_access", "policy_for_source", config, self._source)
        return bool(policy.is_admin(self.sender)) if policy and policy.enabled else None

    @property
    def has_media(self) -> bool:
        return bool(_field(self._event, "media_urls"))

    @property
    def is_spoken(self) -> bool:
        return not self._text and _field(_field(self._event, "message_type"), "value") == "voice"

    @property
    def is_typed(self) -> bool:
        """False for what a program sent, and for what a person only forwarded."""
        marks = (
            _field(self._event, "internal"),
            _field(self._event, "_heartbeat_session_id"),
            _field(self._source, "is_bot"),
            _field(self._original, "forward_origin"),
            _field(self._original, "message_snapshots") and not _field(self._original, "content"),
        )
        return not any(marks)

    def may_be_behind(self, turn_text: str) -> bool:
        """Whether a turn's message could be this one, from which Hermes takes out only its @references."""
        return as_text(_field(self._event, "text")).strip() in turn_text or ATTACHED_CONTEXT in turn_text

    def words(self) -> Words:
        """Returns the typed text. For a command that starts a turn, such as a skill, that is what follows its name."""
        text = self._text
        # These adapters add files, previews or the thread to the text, with no mark of where each ends.
        if INLINED_FILE in text or self._platform == "slack":
            fields = (as_text(_field(self._original, name)) for name in ("caption", "content", "text"))
            text = _MENTION.sub("", next(filter(None, fields), ""))
        elif self.is_shared and not self._source.user_id:
            text = text.partition(f"|{self.sender}]\n")[2]
        elif self.is_shared and text.startswith("["):
            # /retry sends a stored message again, which may be another member's, and opens with a name.
            return Words("")
        first = text.removesuffix(self._joined_to_the_first(text))
        typed = own_words(_COMMAND.sub("", first))
        return Words(typed, text[len(first) :].rstrip() if first.endswith(typed) else "")

    @property
    def _platform(self) -> str:
        return as_text(_field(_field(self._source, "platform"), "value"))

    def _joined_to_the_first(self, text: str) -> str:
        """Hermes joins messages that arrive together, as a comment and a forward do, under the first one's marks."""
        original = as_text(_field(self._original, "text") or _field(self._original, "content"))
        last_length = _field(self._event, "_last_chunk_len")
        if last_length is None or not 0 < len(original) < _SPLIT_FROM_CHARS.get(self._platform, 0):
            return ""
        line_count = _BOTS_NAME.sub("", original).strip().count("\n") + 1
        first = "\n".join(text.split("\n")[:line_count])
        rest = text[len(first) :]
        # The rest was then added while it waited for a busy agent, as what is typed next is.
        arrived_alone = last_length == len(first) and not rest[-last_length - 1 :].startswith("\n")
        return "" if arrived_alone else rest


dispatched: ContextVar[ChatMessage | None] = ContextVar("dispatched", default=None)
"""The message that this task of the gateway began with."""


def next_in_line(gateway: Any, chat: str) -> ChatMessage | None:
    """Returns the message that came while the agent was busy, for which Hermes will call no hook."""
    for adapter in list(getattr(gateway, "adapters", {}).values()):
        if event := getattr(adapter, "_pending_messages", {}).get(chat):
            return ChatMessage(event, gateway)
    return None


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)
