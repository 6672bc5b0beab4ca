"""What a check type is: a small typed value with one method."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import Field

from delegate_verify.support.fields import Patterns, Word, Written

if TYPE_CHECKING:
    from delegate_verify.checks.context import Context
    from delegate_verify.outcome import Outcome


class Check(Written):
    """A subclass gives `type` a default, which is its name in a contract."""

    type: str
    id: Word | None = Field(None, description="A name by which a call can waive this check.")
    locked: bool = Field(False, description="No call may waive it.")
    when_changed: Patterns = Field((), description="Check only if the child changed a path that matches.")

    @abstractmethod
    def evaluate(self, context: Context) -> Outcome | Iterable[Outcome]:
        """Raise `UndecidableError` when the evidence cannot be reached."""

    def describe(self) -> str:
        """What the child is told will be checked."""
        values = self.model_dump(exclude_defaults=True, exclude={"type", "id", "locked", "when_changed"})
        return f"{self.type}: " + ", ".join(f"{name} {value}" for name, value in values.items())

    def named_paths(self) -> Iterable[str]:
        """Paths whose state is noted before the child starts."""
        return ()

    def written(self) -> dict[str, object]:
        return {"type": self.type} | super().written()
