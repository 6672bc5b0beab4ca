"""Decides whether a person has approved a command, so that we may run it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from delegate_verify.shell import plain_words

# Matches `tests/a.py`, `a_spec.rb:12`, `CartTest#adds` or `a.py::test_b[1]`. It allows no leading -, +, @ or ~, and no
# = or : outside a test id, so that a match cannot be an option, a variable or a URL.
_PATH_OR_TEST_ID = re.compile(r"(?P<path>[\w.][\w./ +-]*+)(?::\d++|#\w++|(?:::[\w.-]++)++(?:\[[^\n\0]*\])?)?")


class Approvals(NamedTuple):
    """The commands that a person has allowed us to run."""

    patterns: tuple[str, ...] = ()
    """Commands such as `npm test` or `pytest *`, where a final `*` stands for any paths or test ids."""
    exact: frozenset[str] = frozenset()
    """The commands of a trusted project's own checks, which a person read in full."""

    def argv_for(self, command: str, is_inside: Callable[[str], bool]) -> tuple[str, ...] | None:
        """Returns the argv with which to run an approved command, or None if nobody approved it.

        `is_inside` says whether a relative path stays inside the workspace.
        """
        words = plain_words(command)
        if command in self.exact:
            return words or ("sh", "-c", command)
        if words and any(_matches(pattern, words, is_inside) for pattern in self.patterns):
            return words
        return None


def pattern_words(pattern: str) -> tuple[tuple[str, ...], bool]:
    """Returns the fixed words of an approval pattern, and whether the pattern ends in `*`."""
    ends_in_star = pattern.endswith(" *")
    return plain_words(pattern.removesuffix(" *")) or (), ends_in_star


def _matches(pattern: str, words: tuple[str, ...], is_inside: Callable[[str], bool]) -> bool:
    """True if a command's words match an approval pattern. `*` takes only paths and test ids in the workspace."""
    fixed, ends_in_star = pattern_words(pattern)
    if not fixed or words[: len(fixed)] != fixed:
        return False
    extra_words = words[len(fixed) :]
    if not ends_in_star:
        return not extra_words
    operands = [_PATH_OR_TEST_ID.fullmatch(word) for word in extra_words]
    return all(operand and is_inside(operand["path"]) for operand in operands)
