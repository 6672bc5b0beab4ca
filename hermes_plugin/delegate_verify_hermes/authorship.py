"""Whose the messages of a gateway's conversation are. Hermes's transcript does not say, so it is kept on disk."""

from __future__ import annotations

import hashlib
import json
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from delegate_verify.hosts.api import limits

from .chat_messages import ChatMessage
from .typed_text import Words

_SECONDS_KEPT = 90 * 24 * 3600


class Authorship:
    """It holds no text: only a digest of each of the user's messages, and where in that message the typed words are."""

    def __init__(self, conversation: str) -> None:
        from delegate_verify.hosts.api import home_folder

        self.began_by = ""
        """The first sender, in a conversation that several people share."""
        self._places: dict[str, list[tuple[int, int, int, bool]]] = {}
        self._conversation = conversation
        self._path = home_folder() / "authors" / f"{self._digest('')}.json"
        with suppress(OSError, ValueError, TypeError):
            self.began_by, self._places = json.loads(self._path.read_bytes())

    @property
    def is_known(self) -> bool:
        return bool(self.began_by or self._places)

    def claim(self, message: ChatMessage) -> None:
        """Takes the sender for the one who began a shared conversation, if nobody has."""
        if message.is_shared and not self.began_by:
            self.began_by = message.sender
            self._save()

    def inherit(self, origin: Authorship, copied_texts: list[str]) -> None:
        """Takes what is known of the conversation that this one was branched from."""
        self.began_by = origin.began_by
        for text in copied_texts:
            if places := origin._places.get(origin._digest(text)):
                self._places[self._digest(text)] = places
        if self.is_known:
            self._save()

    def is_from_the_user(self, message: ChatMessage) -> bool:
        """In a shared conversation the user is any admin, or with no list of admins whoever began it."""
        if not message.is_shared:
            return True
        if message.is_from_an_admin is not None:
            return message.is_from_an_admin
        return bool(message.sender) and message.sender == self.began_by

    def note(self, stored_text: str, messages: list[Words]) -> None:
        """Keeps where the user's messages are in one of Hermes's, which holds several if they were steers."""
        places = []
        for typed, joined, is_escaped in messages:
            if (start := stored_text.rfind(typed + joined)) >= 0:
                places.append((start, start + len(typed), start + len(typed + joined), is_escaped))
        if not places:
            return
        self._places[self._digest(stored_text)] = places
        self._places = dict(list(self._places.items())[-limits.USER_MESSAGES :])
        self._save()

    def words_in(self, stored_text: str) -> list[Words]:
        """Returns what the user typed of a message in the transcript, which is nothing for anybody else's."""
        return [
            Words(stored_text[start:middle], stored_text[middle:end], is_escaped)
            for start, middle, end, is_escaped in self._places.get(self._digest(stored_text), [])
        ]

    def _digest(self, text: str) -> str:
        return hashlib.sha256(f"{self._conversation}\0{text}".encode(errors="replace")).hexdigest()[:24]

    def _save(self) -> None:
        from delegate_verify.hosts.api import write_private

        with suppress(OSError):
            write_private(self._path, json.dumps([self.began_by, self._places]))
            _remove_the_idle_once(self._path.parent)


@cache
def _remove_the_idle_once(folder: Path) -> None:
    for path in folder.iterdir():
        if time.time() - path.stat().st_mtime > _SECONDS_KEPT:
            path.unlink()
