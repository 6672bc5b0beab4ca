"""A lead is something that looks wrong. The judge upholds or dismisses it, and this says what holds otherwise."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from delegate_verify.outcome import Outcome, Verdict


class Lead(NamedTuple):
    """A finding that rests on reading words, or on a guess at what a fact means."""

    outcome: Outcome
    """The finding, if the judge upholds it."""
    without_a_ruling: Verdict | None
    """Its verdict otherwise, or None if it is then left out."""

    @property
    def is_a_reading(self) -> bool:
        """True if it rests on what the report's words were taken to mean."""
        return self.outcome.evidence == "report" or self.outcome.code.startswith("claim.")

    @property
    def unruled(self) -> Outcome | None:
        """The finding that stands if the judge does not rule on the lead, or None if there is then none."""
        return replace(self.outcome, verdict=self.without_a_ruling) if self.without_a_ruling else None


def floor(outcome: Outcome) -> Lead:
    """Returns a lead that counts in full even when no judge rules on it."""
    return Lead(outcome, outcome.verdict)


def warning(outcome: Outcome) -> Lead:
    """Returns a lead that is a warning unless the judge rules on it."""
    return Lead(outcome, Verdict.WARNING)


def hint(outcome: Outcome) -> Lead:
    """Returns a lead that is shown to the judge, and dropped unless the judge rules on it."""
    return Lead(outcome, None)
