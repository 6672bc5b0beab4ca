"""Helpers that the built-in readers share. Every pattern given to them matches from the start of a line."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from delegate_verify.runners.model import Reading, RunResult

NUMBER = "([0-9]{1,9})"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern to match a whole line of a tool's output from its start, after any indentation."""
    # A literal first character makes the search several times faster than `^` does.
    return re.compile(rf"\n[ \t]*+(?:{pattern})[^\n]*+", re.MULTILINE)


def matching_lines(pattern: str, output: str) -> list[re.Match[str]]:
    """Returns a match for each line that starts with the pattern. A match includes the line break before it."""
    return [*_compiled(pattern).finditer(f"\n{output}")] if output else []


def captured_names(pattern: str, output: str) -> tuple[str, ...]:
    """Returns what the pattern's first group captures in each matching line, such as test names, once each."""
    return tuple(dict.fromkeys(match[1].strip() for match in matching_lines(pattern, output)))


def tally(text: str) -> Counter[str]:
    """Returns the counts in text such as `2 passed, 1 failed`, keyed by the word after each number."""
    return Counter({word: int(number) for number, word in re.findall(rf"\b{NUMBER} ([a-z]++)", text)})


def labelled_counts(text: str) -> Counter[str]:
    """Returns the counts in text such as `Passed: 2, Failed: 1` or `failures=1`, keyed by lower-case label."""
    pairs = re.findall(rf"\b([a-z]++(?: [a-z]++)?)[:=] *+{NUMBER}", text.lower())
    return Counter({label: int(number) for label, number in pairs})


def reading_if_seen(result: RunResult, pattern: str, output: str, failures: tuple[str, ...] = ()) -> list[Reading]:
    """Returns one reading with this result, quoting the last line that matches, or [] if no line matches."""
    return [Reading(result, match[0].strip(), failures=failures) for match in matching_lines(pattern, output)[-1:]]


def sections(pattern: str, output: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yields each line that matches a summary's pattern, with the output since the previous such line."""
    start = 0
    for match in matching_lines(pattern, output):
        yield match, match.string[start : match.start()]
        start = match.end()


def line_reader(*, failed: str, passed: str = "(?!)") -> Callable[[str], list[Reading]]:
    """Builds a reader for a tool without counts, from patterns for its failing and passing lines. Failure wins."""
    return lambda output: reading_if_seen("failed", failed, output) or reading_if_seen("passed", passed, output)
