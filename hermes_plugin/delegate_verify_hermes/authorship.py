"""Which messages of a gateway's conversation are the user's. Hermes's transcript does not say, so we store it."""

from __future__ import annotations

import hashlib
import json
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from delegate_verify.hosts import api
from delegate_verify.hosts.api import limits

from .chat_messages import ChatMessage
from .typed_text import Words

_SECONDS_KEPT = 90 * 24 * 3600


class _Span(NamedTuple):
    """Where the parts of a `Words` lie in a stored message."""

    start: int
    end_of_typed: int
    end_of_joined: int
    is_escaped: bool


class Authorship:
    """One conversation's record. It holds no text: only a digest of each message, and where the user's words are."""

    def __init__(self, conversation: str) -> None:
        """Loads this conversation's record from disk, or starts an empty one if that cannot be read."""
        self.began_by = ""
        """The first sender, in a conversation that several people share."""
        self._spans_by_digest: dict[str, list[_Span]] = {}
        self._conversation = conversation
        self._path = api.home_folder() / "authors" / f"{self._digest('')}.json"
        with suppress(OSError, ValueError, TypeError):
            self.began_by, self._spans_by_digest = json.loads(self._path.read_bytes())

    @property
    def is_known(self) -> bool:
        """True if anything is recorded about who writes here, in which case the transcript alone is not trusted."""
        return bool(self.began_by or self._spans_by_digest)

    def claim(self, message: ChatMessage) -> None:
        """Records the first sender in a shared chat, who then counts as the user if the gateway lists no admins."""
        if message.is_shared and not self.began_by:
            self.began_by = message.sender
            self._save()

    def inherit(self, origin: Authorship, copied_texts: list[str]) -> None:
        """Copies the first sender, and the authorship of the copied messages, from the origin of a `/branch`."""
        self.began_by = origin.began_by
        for text in copied_texts:
            if spans := origin._spans_by_digest.get(origin._digest(text)):
                self._spans_by_digest[self._digest(text)] = spans
        if self.is_known:
            self._save()

    def is_from_the_user(self, message: ChatMessage) -> bool:
        """True if the sender may make rules. In a shared chat that is an admin, or with no admins whoever began it."""
        if not message.is_shared:
            return True
        if message.is_from_an_admin is not None:
            return message.is_from_an_admin
        return bool(message.sender) and message.sender == self.began_by

    def note(self, stored_text: str, messages: list[Words]) -> None:
        """Stores where the user's words are in a message of the transcript, which holds several if they were steers."""
        spans = []
        for typed, joined, is_escaped in messages:
            start = stored_text.rfind(typed + joined)
            if start >= 0:
                spans.append(_Span(start, start + len(typed), start + len(typed + joined), is_escaped))
        if not spans:
            return
        self._spans_by_digest[self._digest(stored_text)] = spans
        self._spans_by_digest = dict(list(self._spans_by_digest.items())[-limits.USER_MESSAGES :])
        self._save()

    def words_in(self, stored_text: str) -> list[Words]:
        """Returns what the user typed of a message in the transcript, which is nothing for anybody else's."""
        return [
            Words(stored_text[start:end_of_typed], stored_text[end_of_typed:end_of_joined], is_escaped)
            for start, end_of_typed, end_of_joined, is_escaped in self._spans_by_digest.get(
                self._digest(stored_text), []
            )
        ]

    def _digest(self, text: str) -> str:
        """Returns a short hash of a message, salted with the conversation, so that no text has to be stored."""
        return hashlib.sha256(f"{self._conversation}\0{text}".encode(errors="replace")).hexdigest()[:24]

    def _save(self) -> None:
        """Writes the record to disk if it can. Without it, a restart only forgets the user's earlier messages."""
        with suppress(OSError):
            api.write_private(self._path, json.dumps([self.began_by, self._spans_by_digest]))
            _delete_idle_records(self._path.parent)


@cache
def _delete_idle_records(folder: Path) -> None:
    """Deletes the records of conversations that have long been idle. The cache makes it run once in a process."""
    for path in folder.iterdir():
        if time.time() - path.stat().st_mtime > _SECONDS_KEPT:
            path.unlink()
