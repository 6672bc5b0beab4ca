"""An edit to a file, and what it did to the tests."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from delegate_verify.outcome import Evidence

Harm = Literal["deleted", "removed", "skipped", "focused", "weakened", "expectation", "config"]


@dataclass(slots=True)
class Revision:
    path: str
    """As the parent would write it."""
    before: str | None
    """Empty for a new file, and None when unknown. From events, only the parts that were edited."""
    after: str | None
    """None when the file is gone."""
    evidence: Evidence = "workspace"
    event: int | None = None


class Weakening(NamedTuple):
    revision: Revision
    harm: Harm
    what: str
    """Completes a sentence that starts with the path."""
    tests: tuple[str, ...] = ()
    doubtful: bool = False
    """Honest work often looks like this, so it counts only against a test that was seen to fail."""
