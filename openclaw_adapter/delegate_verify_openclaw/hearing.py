"""Giving the core each of the user's messages once. The plugin sends all that a conversation's transcript holds."""

from __future__ import annotations

import threading

from delegate_verify import Verifier
from delegate_verify.hosts.api import Recent

_MOST_CONVERSATIONS = 500


class Hearing:
    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._given: Recent[set[str]] = Recent(_MOST_CONVERSATIONS)
        self._lock = threading.Lock()

    def hear(self, conversation: str, messages: list[tuple[str, str]]) -> None:
        """Takes each message's id and text, oldest first."""
        with self._lock:
            ids = {id for id, _ in messages}
            given = self._given.get(conversation)
            # A process before this one may have read any of them, and only the core knows which.
            earlier = ids if given is None else given
            self._verifier.note_earlier_messages(conversation, [text for id, text in messages if id in earlier])
            for id, text in messages:
                if id not in earlier:
                    self._verifier.note_user_message(conversation, text)
            self._given.put(conversation, ids)
