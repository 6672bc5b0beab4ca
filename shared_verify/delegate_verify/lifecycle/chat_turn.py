"""What one `/verify` command has to work with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from delegate_verify.contract.settings import Settings
from delegate_verify.errors import InputError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.lookup import LAST, look_up
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.registry import Registry


@dataclass(frozen=True)
class Chat:
    conversation: Conversation
    registry: Registry[Any]
    settings: Settings
    problems: tuple[str, ...]
    cwd: str | None

    @property
    def ledger(self) -> Ledger:
        return self.registry.ledger

    def entry(self, name: str) -> Entry:
        return look_up(self.ledger, name or LAST, self.conversation.id or None)

    def save(self) -> None:
        if not self.conversation.id:
            raise InputError("this conversation has not begun, so nothing can be set for it; send a message first")
        self.registry.conversations.save(self.conversation)
