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

_SECONDS_KEPT = 90 * 24 * 3600


class Authorship:
    """It holds no text: only a digest of each of the user's messages, and where in that message the typed words are."""

    def __init__(self, conversation: str) -> None:
        from delegate_verify.hosts.api import home_folder

        self.began_by = ""
        """The first sender, in a conversation that several people share."""
        self._places: dict[str, tuple[int, int]] = {}
        self._conversation = conversation
        self._path = home_folder() / "authors" / f"{self._digest('')}.json"
        with suppress(OSError, ValueError, TypeError):
            self.began_by, self._places = json.loads(self._path.read_bytes())

    @property
    def is_known(self) -> bool:
        return bool(self.began_by or self._places)

    def is_from_the_user(self, message: ChatMessage) -> bool:
        """In a shared conversation the user is any admin, or with no list of admins whoever began it."""
        if not message.is_shared:
            return True
        if not self.began_by:
            self.began_by = message.sender
            self._save()
        if message.is_from_an_admin is not None:
            return message.is_from_an_admin
        return bool(message.sender) and message.sender == self.began_by

    def note(self, stored_text: str, words: str) -> None:
        start = stored_text.rfind(words)
        if start < 0:
            return
        self._places[self._digest(stored_text)] = start, start + len(words)
        self._places = dict(list(self._places.items())[-limits.USER_MESSAGES :])
        self._save()

    def words_in(self, stored_text: str) -> str:
        """Returns what the user typed of a message in the transcript, which is nothing for anybody else's."""
        start, end = self._places.get(self._digest(stored_text), (0, 0))
        return stored_text[start:end]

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
