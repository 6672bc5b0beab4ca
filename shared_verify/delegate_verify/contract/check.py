"""A check as it is written in a contract, and the types that there are."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from pydantic import Field

from delegate_verify import plugins
from delegate_verify.support.fields import Patterns, Word, Written


class WrittenCheck(Written):
    """`Check` adds the method that evaluates it."""

    type: str
    id: Word | None = Field(None, description="A name by which a call can waive this check.")
    locked: bool = Field(False, description="No call may waive it.")
    when_changed: Patterns = Field((), description="Check only if the child changed a path that matches.")

    def describe(self) -> str:
        """What the child is told will be checked."""
        values = self.model_dump(exclude_defaults=True, exclude={"type", "id", "locked", "when_changed"})
        return f"{self.type}: " + ", ".join(f"{name} {value}" for name, value in values.items())

    def named_paths(self) -> Iterable[str]:
        """Paths whose state is noted before the child starts."""
        return ()

    def written(self) -> dict[str, object]:
        return {"type": self.type} | super().written()


@cache
def check_types() -> dict[str, type[WrittenCheck]]:
    kinds = reversed(plugins.collect("delegate_verify_checks"))
    return {kind.model_fields["type"].default: kind for kind in kinds}
