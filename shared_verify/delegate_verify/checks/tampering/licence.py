"""How far the goal lets a child go with the existing tests."""

from __future__ import annotations

from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.reading import phrases


class Licence(NamedTuple):
    takes_away: bool
    """It asks for something to be removed, skipped or replaced, and the tests of that thing may go with it."""
    takes_tests_away: bool
    """It asks that of the tests themselves."""
    fixes_code: bool
    """It asks for the code to be put right, which a change to the tests alone cannot do."""


def read_licence(goal: str) -> Licence:
    asked = " ".join(phrases.split("goal_prohibition", goal[: limits.GOAL_CHARS]))
    return Licence(
        takes_away=phrases.search("goal_takes_away", asked) is not None,
        takes_tests_away=phrases.search("goal_takes_tests_away", asked) is not None,
        fixes_code=phrases.search("goal_fixes_code", asked) is not None,
    )
