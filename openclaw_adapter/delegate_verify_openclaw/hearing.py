"""Gives the core each of the user's messages once. The plugin sends all that a conversation's transcript holds."""

from __future__ import annotations

import threading

from delegate_verify import Verifier
from delegate_verify.hosts.api import Recent

_MOST_CONVERSATIONS = 500


class Hearing:
    """Remembers which of each conversation's messages the core has been given."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._given_ids: Recent[set[str]] = Recent(_MOST_CONVERSATIONS)
        self._lock = threading.Lock()

    def hear(self, conversation: str, messages: list[tuple[str, str]]) -> None:
        """Gives the core the user's new messages, to read for rules. Each message is an id and a text, oldest first."""
        with self._lock:
            all_ids = {message_id for message_id, _ in messages}
            old_ids = self._given_ids.get(conversation)
            if old_ids is None:
                # An earlier process may have read any of them, and only the core knows which.
                old_ids = all_ids
            old_texts = [text for message_id, text in messages if message_id in old_ids]
            self._verifier.note_earlier_messages(conversation, old_texts)
            for message_id, text in messages:
                if message_id not in old_ids:
                    self._verifier.note_user_message(conversation, text)
            self._given_ids.put(conversation, all_ids)
