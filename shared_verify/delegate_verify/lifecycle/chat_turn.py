"""What one `/verify` command has to work with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from delegate_verify.contract.settings import Settings
from delegate_verify.errors import InputError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.lookup import LAST, look_up_in_chat
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.registry import Registry


class Sender(NamedTuple):
    """Who typed the command, and where."""

    is_owner: bool
    """True if the host says that the sender is its owner."""
    is_user: Callable[[], bool]
    """Returns False for a member of a shared chat other than the person whom the agent works for."""
    cwd: str | None
    address: str
    """The host's lasting name for this chat, to which alarms about cron runs may have been sent."""


@dataclass(frozen=True)
class Chat:
    """The conversation, the settings and the sender of one command."""

    conversation: Conversation
    registry: Registry[Any]
    settings: Settings
    problems: tuple[str, ...]
    """What is wrong with the settings."""
    sender: Sender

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
        """The store of past verdicts, which the `/verify` commands read."""
        return self.registry.ledger

    @property
    def own_rows(self) -> Filter:
        """The filter for this conversation's delegations. With no id, it selects this host's that have none either."""
        return Filter(conversation=self.conversation.id, host=None if self.conversation.id else self.registry.host)

    def entry(self, name: str, *, with_alarms: bool = False) -> Entry:
        """Returns the ledger's entry with that id, or the last if `name` is empty, if the sender may reach it.

        `with_alarms` also reaches the cron runs whose alarms came to this chat. That is only for reading them.
        """
        address = self.sender.address if with_alarms else ""
        return look_up_in_chat(self.ledger, name or LAST, self.own_rows, address, is_owner=self.sender.is_owner)

    def require_the_user(self) -> None:
        """Raises `InputError` if the sender is only another member of a shared chat."""
        if not self.sender.is_user():
            raise InputError("only the person whom the agent works for in this chat can make or lift a rule, or undo")

    def save(self) -> None:
        """Stores what the command has set. Raises `InputError` if the conversation has no id to store it under."""
        if not self.conversation.id:
            raise InputError("this conversation has not begun, so nothing can be set for it; send a message first")
        self.registry.conversations.save(self.conversation)
