"""Finds a conversation by its id, and keeps what was set for it in the ledger, so that it outlasts a restart."""

from __future__ import annotations

import contextlib
import threading
import time
from typing import Any

from delegate_verify.contract.goal import Goal
from delegate_verify.contract.model import Contract
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.heard import Heard
from delegate_verify.support.recent import Recent
from delegate_verify.support.redaction import redactor

_MOST_CONVERSATIONS = 500
_GOAL_FIELDS = ("goal", "accepted", "draft")


class Conversations:
    """One host's conversations. The recent ones are held in memory, and the others are read again when needed."""

    def __init__(self, ledger: Ledger, host: str) -> None:
        self._ledger, self._host = ledger, host
        self._recent: Recent[Conversation] = Recent(_MOST_CONVERSATIONS)
        self._lock = threading.Lock()
        self._saving = threading.Lock()
        """Drafts save from threads of their own, and an older state must not overwrite a newer one."""

    def get(self, conversation_id: str | None) -> Conversation:
        """Returns the conversation with that id, or a fresh one that nobody shares if there is no id."""
        if not conversation_id:
            return Conversation("")
        with self._lock:
            conversation = self._recent.get(conversation_id)
            if conversation is None:
                conversation = self._load(conversation_id)
                self._recent.put(conversation_id, conversation)
            return conversation

    def use_permission(self, conversation: Conversation, rule: str) -> bool:
        """Returns whether the user has lifted a stop or a rule, and uses that permission up."""
        if rule not in conversation.lifted and rule not in self._lifted_on_disk(conversation):
            return False
        conversation.lifted = [lifted for lifted in conversation.lifted if lifted != rule]
        self.save(conversation)
        return True

    def reset(self, conversation_id: str) -> None:
        """Drops all that was set for a conversation. Its inbox stays, since a child may report after the reset."""
        conversation = self.get(conversation_id)
        blank = Conversation(conversation_id, heard=Heard(conversation_id))
        if conversation == blank and conversation.heard.is_empty:
            return
        for name in ("is_off", "heard", "sticky", "lifted", "criteria", *_GOAL_FIELDS):
            setattr(conversation, name, getattr(blank, name))
        self.save(conversation)

    def save(self, conversation: Conversation) -> None:
        """Stores what has been set for a conversation, with secrets removed."""
        if not conversation.id:
            return
        with self._saving:
            state: dict[str, Any] = {
                "is_off": conversation.is_off,
                "lifted": conversation.lifted,
                "sticky": [contract.written() for contract in conversation.sticky],
                "criteria": conversation.criteria,
                **conversation.heard.as_state(),
            }
            for name in _GOAL_FIELDS:
                if goal := getattr(conversation, name):
                    state[name] = goal.model_dump(mode="json")
            self._write(conversation.id, redactor()(state))

    def save_what_was_heard(self, conversation: Conversation) -> None:
        """Stores only the user's rules, and leaves the rest as it is, since another process may have lifted a stop."""
        if not conversation.id:
            return
        try:
            with self._saving:
                stored = self._ledger.state(conversation.id)
                self._write(conversation.id, stored | redactor()(conversation.heard.as_state()))
        except (ValueError, TypeError):
            # The ledger cannot be read now, so the whole state waits for it.
            self.save(conversation)

    def _load(self, conversation_id: str) -> Conversation:
        """Returns a conversation with as much of its stored state as can be read."""
        conversation = Conversation(conversation_id, heard=Heard(conversation_id))
        with contextlib.suppress(ValueError, TypeError, KeyError):
            state = self._ledger.state(conversation_id)
            conversation.is_off = bool(state.get("is_off"))
            conversation.heard.load(state)
            conversation.lifted = list(map(str, state.get("lifted", [])))
            conversation.sticky = [Contract.model_validate(written) for written in state.get("sticky", [])]
            conversation.criteria = list(map(str, state.get("criteria", [])))
            for name in _GOAL_FIELDS:
                if state.get(name):
                    setattr(conversation, name, Goal.model_validate(state[name]))
        return conversation

    def _lifted_on_disk(self, conversation: Conversation) -> list[str]:
        """Returns the lifted stops as the ledger has them, since the owner may have lifted one from another process."""
        with contextlib.suppress(ValueError, TypeError):
            return list(self._ledger.state(conversation.id).get("lifted", []))
        return []

    def _write(self, conversation_id: str, state: dict[str, Any]) -> None:
        """Saves a conversation's state in the ledger. A ledger that fails is ignored."""
        with contextlib.suppress(LedgerError):
            self._ledger.save_state(conversation_id, state | {"host": self._host, "saved_at": time.time()})
