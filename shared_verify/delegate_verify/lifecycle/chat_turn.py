"""What one `/verify` command has to work with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from delegate_verify.contract.settings import Settings
from delegate_verify.errors import InputError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.lookup import LAST, look_up_in_chat
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.registry import Registry


@dataclass(frozen=True)
class Chat:
    conversation: Conversation
    registry: Registry[Any]
    settings: Settings
    problems: tuple[str, ...]
    cwd: str | None
    is_owner: bool
    """The host says that the sender is its owner."""
    is_user: bool
    """False for another member of a shared chat."""

    @property
    def state(self) -> str:
        """A sentence that says whether delegations are checked here."""
        if self.conversation.is_off:
            return (
                "delegate-verify is off in this conversation: nothing is checked or recorded. /verify on turns it on."
            )
        if self.settings.mode == "observe":
            return "delegate-verify is observing: it records verdicts, and changes nothing that a model sees."
        return "delegate-verify is on."

    @property
    def ledger(self) -> Ledger:
        return self.registry.ledger

    @property
    def own_rows(self) -> Filter:
        """Selects this conversation's delegations. With no id, those that this host began with none."""
        return Filter(conversation=self.conversation.id, host=None if self.conversation.id else self.registry.host)

    def entry(self, name: str) -> Entry:
        """Returns the delegation that the sender names, if it is theirs to reach. Raises `InputError` otherwise."""
        return look_up_in_chat(self.ledger, name or LAST, self.own_rows, is_owner=self.is_owner)

    def require_the_user(self) -> None:
        if not self.is_user:
            raise InputError("only the person whom the agent works for in this chat can make or lift a rule")

    def save(self) -> None:
        if not self.conversation.id:
            raise InputError("this conversation has not begun, so nothing can be set for it; send a message first")
        self.registry.conversations.save(self.conversation)
