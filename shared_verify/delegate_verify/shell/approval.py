"""Whether a person approved a command."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from delegate_verify.shell import plain_words

# No leading -, +, @ or ~, and no = or : outside a test id, so that it cannot be an option, a variable or a URL.
_PATH_OR_TEST_ID = re.compile(r"(?P<path>[\w.][\w./ +-]*+)(?::\d++|#\w++|(?:::[\w.-]++)++(?:\[[^\n\0]*\])?)?")


class Approvals(NamedTuple):
    patterns: tuple[str, ...] = ()
    exact: frozenset[str] = frozenset()
    """The commands of a trusted project's own checks, which a person read in full."""

    def argv_for(self, command: str, is_inside: Callable[[str], bool]) -> tuple[str, ...] | None:
        """How to run the command, or None if nobody approved it. `is_inside` places a relative path."""
        if not self.patterns and not self.exact:
            return None
        words = plain_words(command)
        if command in self.exact:
            return words or ("sh", "-c", command)
        if words and any(_admits(pattern, words, is_inside) for pattern in self.patterns):
            return words
        return None


def pattern_words(pattern: str) -> tuple[tuple[str, ...], bool]:
    """A pattern's fixed words, and whether it ends in `*`."""
    is_open = pattern.endswith(" *")
    return plain_words(pattern.removesuffix(" *")) or (), is_open


def _admits(pattern: str, words: tuple[str, ...], is_inside: Callable[[str], bool]) -> bool:
    fixed, is_open = pattern_words(pattern)
    rest = words[len(fixed) :]
    if not fixed or words[: len(fixed)] != fixed or (rest and not is_open):
        return False
    operands = [_PATH_OR_TEST_ID.fullmatch(word) for word in rest]
    return all(operand and is_inside(operand["path"]) for operand in operands)
