"""The fields that every entry of a `verify` list has, and the table of check types."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from pydantic import Field

from delegate_verify import plugins
from delegate_verify.support.fields import Patterns, Word, Written


class WrittenCheck(Written):
    """An entry of a `verify` list as it was written. The subclass `Check` adds the method that evaluates it."""

    type: str
    id: Word | None = Field(None, description="A name by which a call can waive this check.")
    locked: bool = Field(False, description="No call may waive it.")
    when_changed: Patterns = Field((), description="Check only if the child changed a path that matches.")

    def describe(self) -> str:
        """Returns the words with which the brief tells the child what will be checked."""
        values = self.model_dump(exclude_defaults=True, exclude={"type", "id", "locked", "when_changed"})
        return f"{self.type}: " + ", ".join(f"{name} {value}" for name, value in values.items())

    def named_paths(self) -> Iterable[str]:
        """Returns the paths whose state must be noted before the child starts, so that a change can be seen."""
        return ()

    def written(self) -> dict[str, object]:
        """Returns the fields that were written, as JSON values, always with the check's type."""
        return {"type": self.type} | super().written()


@cache
def check_types() -> dict[str, type[WrittenCheck]]:
    """Returns each check's class by its `type`. A plugin's class replaces a built-in one of the same name."""
    classes = reversed(plugins.collect("delegate_verify_checks"))
    return {check_class.model_fields["type"].default: check_class for check_class in classes}
