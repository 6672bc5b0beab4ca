"""Where a delegation stands among the others: whose it is, what it is nested in, and what it retries."""

from __future__ import annotations

from typing import Generic, NamedTuple

from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.registry import Member


class Lineage(NamedTuple, Generic[Member]):
    parent: Conversation
    """The conversation of the agent that delegates."""
    user: Conversation
    """The user's conversation. It is the same as `parent`, unless the parent is itself a child."""
    outer: Member | None = None
    """The delegation that this one is nested in."""
    retry_of: str | None = None
    was_steered: bool = False
    is_respawn: bool = False
    was_rejected: bool = False
    """True if it redoes work in which a review asked for changes."""
