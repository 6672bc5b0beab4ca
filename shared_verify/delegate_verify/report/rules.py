"""The prose rules: rows of data, one file for each language, and the modifiers that say how a match is meant."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.report.mentions import MARKS, marked
from delegate_verify.support.cached import cached_property

_TERM = re.compile(r"\{([a-z_]+)\}")
_COMMENT = re.compile(r" {2,}# .*")
_SPACED_BAR = re.compile(r"(?:^| )\| ")


@dataclass(frozen=True)
class Rule:
    category: str
    id: str
    trigger: str
    example: str
    counterexample: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        # With ASCII classes, `\b` also falls between a Latin word and a Chinese one.
        return re.compile(self.trigger, re.ASCII)


class Hit(NamedTuple):
    """A match on the text in lower case, whose groups are read from the text as it was written."""

    id: str
    text: str
    match: re.Match[str]

    @property
    def start(self) -> int:
        return self.match.start()

    @property
    def end(self) -> int:
        return self.match.end()

    def has(self, name: str) -> bool:
        return self.match.groupdict().get(name) is not None

    def group(self, name: str) -> str:
        return self.text[slice(*self.match.span(name))] if self.has(name) else ""


class Language:
    def __init__(self, file: Path) -> None:
        import tomllib

        document = tomllib.loads(file.read_text(encoding="utf-8"))
        self.letters = re.compile(document["letters"])
        numbers = enumerate(document["numbers"].split(), 1)
        self.numbers = {word: value for value, words in numbers for word in words.split("|")}
        self._terms = {**MARKS, "number": "|".join([r"\d{1,6}", *self.numbers]), **document["terms"]}
        self.rules = {
            category: [
                Rule(category, name, self._expand(row["pattern"]), row["example"], row["counterexample"])
                for name, row in rows.items()
            ]
            for category, rows in document.items()
            if isinstance(rows, dict) and category != "terms"
        }

    def _expand(self, trigger: str) -> str:
        """Returns a pattern as one line, with its terms filled in."""
        lines = (_COMMENT.sub("", line).strip() for line in trigger.split("\n"))
        joined = "".join(_SPACED_BAR.sub("|", line) for line in lines) if "\n" in trigger else _COMMENT.sub("", trigger)
        return _TERM.sub(lambda term: f"(?:{self._expand(self._terms[term[1]])})", joined)


@cache
def languages() -> tuple[Language, ...]:
    return tuple(map(Language, sorted(Path(__file__).with_name("languages").glob("*.toml"))))


@lru_cache(maxsize=512)
def fold(text: str) -> tuple[str, list[Language]]:
    """Returns the text in lower case and of the same length, with the languages that it may be in."""
    # The dotted capital I is the one letter that grows in lower case.
    folded = marked(text).replace("\u0130", "i").lower()
    return folded, [language for language in languages() if language.letters.search(folded)]


def find(category: str, text: str, most: int | None = limits.MATCHES_IN_A_SENTENCE) -> list[Hit]:
    """Returns the matches of every rule in a category, in the order of the rows."""
    folded, spoken = fold(text)
    rules = (rule for language in spoken for rule in language.rules.get(category, ()))
    return [Hit(rule.id, text, match) for rule in rules for match in islice(rule.pattern.finditer(folded), most)]


def first(category: str, text: str, start: int = 0, end: int | None = None) -> Hit | None:
    """Returns the first rule's match within a stretch of the text. `^`, `$` and positions are that stretch's."""
    folded, spoken = fold(text)
    for language in spoken:
        for rule in language.rules.get(category, ()):
            if match := rule.pattern.search(folded[start:end]):
                return Hit(rule.id, text[start:end], match)
    return None


def split(category: str, text: str) -> list[str]:
    """Returns the pieces between a category's matches, without the blank ones."""
    parts, position = [], 0
    for start, end in sorted(hit.match.span() for hit in find(category, text, most=None)):
        parts.append(text[position:start])
        position = max(position, end)
    return [part for part in (*parts, text[position:]) if part.strip()]


def number(word: str) -> int | None:
    if word.isdecimal():
        return int(word)
    return next((known.numbers[word.lower()] for known in languages() if word.lower() in known.numbers), None)


def stated(category: str, text: str) -> list[Hit]:
    """Returns the matches that the sentence states as fact."""
    return [hit for hit in find(category, text) if is_stated(text, hit.start, hit.end)]


def is_stated(text: str, start: int, end: int) -> bool:
    """False for what is asked, supposed, planned, denied, put in the past or put in another's mouth."""
    # A match may begin with the comma or the "and" that opens its clause.
    start += len(text[start:end]) - len(re.sub(r"^(?:[:|,] | - |and )", "", text[start:end]))
    turn_start, turn_end = reach("turn", text, start, end)
    clause_start = max(turn_start, reach("pause", text, start, end)[0])
    return not (
        text.endswith(("?", "？"))
        or first("frame", text, turn_start, start)
        or first("hedge", text, clause_start, start)
        or first("afterthought", text, end, turn_end)
    )


def is_current(hit: Hit) -> bool:
    """For words about trouble, which are often negative: false only if it is asked, supposed, reported or over."""
    start, end = reach("turn", hit.text, hit.end, hit.end)
    is_framed = hit.text.endswith(("?", "？")) or first("frame", hit.text, start, max(start, hit.start))
    return not (is_framed or first("past", hit.text, start, end))


def reach(boundary: str, text: str, start: int, end: int) -> tuple[int, int]:
    """Returns the span around a match that no boundary of this category cuts."""
    cuts = _boundaries(boundary, text)
    before = max((after for _, after in cuts if after <= start), default=0)
    return before, min((at for at, _ in cuts if at >= end), default=len(text))


@lru_cache(maxsize=16)
def _boundaries(category: str, text: str) -> list[tuple[int, int]]:
    return [hit.match.span() for hit in find(category, text, most=None)]
