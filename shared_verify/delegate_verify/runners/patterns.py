"""What the built-in readers share. Patterns match from the start of a line, and compile on first use."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from delegate_verify.runners.model import Reading, RunResult

NUMBER = "([0-9]{1,9})"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # A literal first character makes the search several times faster than `^` does.
    return re.compile(rf"\n[ \t]*+(?:{pattern})[^\n]*+", re.MULTILINE)


def lines(pattern: str, output: str) -> list[re.Match[str]]:
    """Each match runs from the line break before its line to the end of it."""
    return [*_compiled(pattern).finditer(f"\n{output}")] if output else []


def named(pattern: str, output: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(match[1].strip() for match in lines(pattern, output)))


def tally(text: str) -> Counter[str]:
    """`2 passed, 1 failed` as numbers by word."""
    return Counter({word: int(number) for number, word in re.findall(rf"\b{NUMBER} ([a-z]++)", text)})


def labelled(text: str) -> Counter[str]:
    """`Passed: 2, Failed: 1` or `failures=1` as numbers by lower-case label."""
    pairs = re.findall(rf"\b([a-z]++(?: [a-z]++)?)[:=] *+{NUMBER}", text.lower())
    return Counter({label: int(number) for label, number in pairs})


def sign(result: RunResult, pattern: str, output: str, failures: tuple[str, ...] = ()) -> list[Reading]:
    """The last line that shows a result without counts, if there is one."""
    return [Reading(result, match[0].strip(), failures=failures) for match in lines(pattern, output)[-1:]]


def sections(pattern: str, output: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each summary line, with the output since the one before."""
    start = 0
    for match in lines(pattern, output):
        yield match, match.string[start : match.start()]
        start = match.end()


def by_signs(*, failed: str, passed: str = "(?!)") -> Callable[[str], list[Reading]]:
    """A reader for a tool that has no counts."""
    return lambda output: sign("failed", failed, output) or sign("passed", passed, output)
