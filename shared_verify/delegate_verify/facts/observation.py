"""The answer to one question about the facts."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from delegate_verify.outcome import Evidence

if TYPE_CHECKING:
    from delegate_verify.facts.record import Facts


class Observation(NamedTuple):
    holds: bool | None
    """None when the evidence cannot say."""
    seen: str = ""
    """What was seen instead, as a clause."""
    evidence: Evidence = "recorded"
    event: int | None = None


def absent(facts: Facts, seen: str, event: int | None = None) -> Observation:
    """Returns that something is not in the record, which counts only if the record is complete."""
    if facts.is_complete:
        return Observation(False, seen, event=event)
    return Observation(None, f"{seen} in the record, which is not complete", event=event)
