"""The user's messages, held until the core needs them, since loading it would slow a turn that never delegates."""

from __future__ import annotations

from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING

from delegate_verify.hosts.api import Recent, limits

if TYPE_CHECKING:
    from delegate_verify import Verifier

_ROOM_IN_CHARS = 100_000


@dataclass
class _Held:
    earlier: list[str]
    """The messages from before this process started."""
    new: list[str] = field(default_factory=list)


class HeldMessages:
    """The user's messages that the core has not yet been given, by conversation."""

    def __init__(self) -> None:
        self._by_conversation: Recent[_Held] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._lock = Lock()

    def open(self, conversation: str, earlier: list[str]) -> None:
        """Starts to hold a conversation's messages, beginning with those from before this process."""
        self._by_conversation.put(conversation, _Held(earlier))

    def add(self, conversation: str, text: str) -> None:
        """Holds one more message of the user's until the core is loaded and can read it for rules."""
        with self._lock:
            held = self._by_conversation.get(conversation) or _Held([])
            held.new.append(text)
            self._by_conversation.put(conversation, held)

    def is_full(self, conversation: str) -> bool:
        """True if so much is held for this conversation that the core should take it now, to bound memory."""
        held = self._by_conversation.get(conversation)
        return held is not None and sum(map(len, [*held.earlier, *held.new])) > _ROOM_IN_CHARS

    def hand_over(self, conversation: str, verifier: Verifier) -> None:
        """Gives the core all that is held for this conversation, in order, and stops holding it."""
        with self._lock:
            held = self._by_conversation.get(conversation)
            if held is None:
                return
            self._by_conversation.drop(conversation)
            if held.earlier:
                verifier.note_earlier_messages(conversation, held.earlier)
            for text in held.new:
                verifier.note_user_message(conversation, text)
