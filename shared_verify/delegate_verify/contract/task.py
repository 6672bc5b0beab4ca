"""One task of a parent's call."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from delegate_verify.contract.draft import Item
from delegate_verify.contract.intent import Intent, after_a_steer, read_intent
from delegate_verify.contract.model import Contract
from delegate_verify.contract.review import WorkUnderReview


@dataclass(frozen=True)
class Task:
    """A task for one child. A host gives the first five fields as the parent wrote them, and the core adds the rest."""

    goal: str
    contract: Any = None
    context: str = ""
    arguments: Mapping[str, Any] | None = None
    shared: Any = None
    """A contract for the whole batch, which the task's own adds to."""
    _: KW_ONLY
    contracts: tuple[tuple[str, Contract], ...] = ()
    """Every contract of the call once it is read, each with a name for where it stood."""
    under_review: WorkUnderReview | None = None
    steers: tuple[str, ...] = ()
    """What the parent told the child while it worked."""
    given: tuple[str, ...] = ()
    """What the child was shown outside its own calls."""
    checklist: tuple[Item, ...] = ()

    @property
    def text(self) -> str:
        """The goal, followed by whatever the parent told the child while it worked."""
        return "\n\n".join([self.goal, *self.steers])

    @property
    def background(self) -> str:
        """All that the child was given beside the goal."""
        return "\n\n".join([self.context, *self.given]).strip()

    @property
    def intent(self) -> Intent:
        """What the task plainly asks for."""
        intent = read_intent(self.text)
        return after_a_steer(intent, read_intent(self.steers[-1])) if self.steers else intent
