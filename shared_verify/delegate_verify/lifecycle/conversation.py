"""What is remembered of a parent's conversation from one delegation to the next."""

from __future__ import annotations

import contextlib
import threading
from dataclasses import dataclass, field
from typing import Any, Literal

from delegate_verify.contract.model import Contract
from delegate_verify.contract.resolved import Layer
from delegate_verify.envelope.model import Envelope, Result
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.store import Ledger
from delegate_verify.support.recent import Recent
from delegate_verify.support.redaction import redactor

_MOST_CONVERSATIONS = 500
_MOST_FAILURES = 50


@dataclass
class Failure:
    """A non-success that no later delegation has made good."""

    envelope: Envelope
    """Without its result."""
    goal_hash: int
    told: set[str] = field(default_factory=set)


@dataclass
class Conversation:
    id: str
    is_off: bool = False
    rules: list[str] = field(default_factory=list)
    """From `/verify rule`."""
    sticky: list[Contract] = field(default_factory=list)
    lifted: list[str] = field(default_factory=list)
    """`stop_when` rules that the user has lifted for the next call that meets them."""
    failures: dict[str, Failure] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    def layers(self) -> list[Layer]:
        layers = [Layer("an earlier call's sticky contract", contract) for contract in self.sticky]
        if self.rules:
            layers.append(Layer("/verify rule", Contract.model_validate({"constraints": self.rules})))
        return layers

    def note(self, envelope: Envelope, goal: str, retry_of: str | None) -> None:
        with self._lock:
            # The retry's own verdict now stands for the task.
            self.failures.pop(retry_of or "", None)
            earlier = self.failures.get(envelope.id)
            if envelope.status == "success":
                self.failures.pop(envelope.id, None)
            elif earlier is None or earlier.envelope.errors != envelope.errors:
                self.failures[envelope.id] = Failure(envelope.model_copy(update={"result": Result()}), hash(goal))
            while len(self.failures) > _MOST_FAILURES:
                del self.failures[next(iter(self.failures))]

    def take_untold(self, listener: Literal["parent", "user"]) -> list[Envelope]:
        with self._lock:
            due = [failure for failure in self.failures.values() if listener not in failure.told]
            for failure in due:
                failure.told.add(listener)
        return [failure.envelope for failure in due]


class Conversations:
    """What the user or a sticky call has set is also kept in the ledger, for a resumed session."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._recent: Recent[Conversation] = Recent(_MOST_CONVERSATIONS)
        self._lock = threading.Lock()

    def get(self, conversation_id: str | None) -> Conversation:
        if not conversation_id:
            return Conversation("")
        with self._lock:
            if (conversation := self._recent.get(conversation_id)) is None:
                conversation = Conversation(conversation_id)
                with contextlib.suppress(ValueError, TypeError):
                    state = self._ledger.state(conversation_id)
                    conversation.is_off = bool(state.get("is_off"))
                    conversation.rules = list(map(str, state.get("rules", [])))
                    conversation.lifted = list(map(str, state.get("lifted", [])))
                    conversation.sticky = [Contract.model_validate(one) for one in state.get("sticky", [])]
                self._recent.put(conversation_id, conversation)
            return conversation

    def save(self, conversation: Conversation) -> None:
        state: dict[str, Any] = {
            "is_off": conversation.is_off,
            "rules": conversation.rules,
            "lifted": conversation.lifted,
        }
        state["sticky"] = [contract.written() for contract in conversation.sticky]
        if conversation.id:
            with contextlib.suppress(LedgerError):
                self._ledger.save_state(conversation.id, redactor()(state))
