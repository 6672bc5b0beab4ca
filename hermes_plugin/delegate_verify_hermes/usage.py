"""Counts the tokens that a subagent's model uses, and finds what they cost."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import runtime
from .faults import containing_faults
from .shapes import dig

if TYPE_CHECKING:
    from delegate_verify import Delegation


@dataclass
class Usage:
    """What one child has used, also after a send-back. The judge's and the draft's calls are not counted."""

    tokens: int = 0
    session_ids: set[str] = field(default_factory=set)
    """The sessions to which Hermes books the cost. Compaction may begin a new one."""

    def add(self, session_id: str, usage: Any) -> None:
        """Adds one response's input, cached and output tokens, from the `usage` that `post_api_request` gives."""
        tokens = dig(usage, "total_tokens")
        if isinstance(tokens, int):
            self.tokens += tokens
            self.session_ids.add(session_id)

    def report_to(self, delegation: Delegation) -> None:
        """Gives the core the tokens counted so far and their cost, once. Nothing is given if the provider gave none."""
        if not self.tokens:
            return
        cost = None
        with containing_faults("reading a subagent's cost"):
            cost = runtime.cost_of(self.session_ids)
        delegation.note_usage(self.tokens, cost)
        self.tokens = 0
