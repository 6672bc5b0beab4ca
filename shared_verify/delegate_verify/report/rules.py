"""Loads the prose rules, which are data with one file for each language, and matches them against sentences."""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.report.mentions import MARKS, marked
from delegate_verify.support.cached import cached_property

# In a rule's pattern: a term such as "{path}", a trailing comment, and a bar with spaces around it.
_TERM = re.compile(r"\{([a-z_]+)\}")
_COMMENT = re.compile(r" {2,}# .*")
_SPACED_BAR = re.compile(r"(?:^| )\| ")
# What may stand before the first word of a clause: ", " or "and ".
_CLAUSE_OPENER = re.compile(r"[:|,] | - |and ")
_QUESTION_MARKS = ("?", "？")


@dataclass(frozen=True)
class Rule:
    """One pattern (`trigger`) of a language file, with a sentence that it must match and one that it must not."""

    category: str
    id: str
    trigger: str
    example: str
    counterexample: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """The rule's `trigger` as a compiled regular expression."""
        # With ASCII classes, `\b` also falls between a Latin word and a Chinese one.
        return re.compile(self.trigger, re.ASCII)


class Hit(NamedTuple):
    """A rule's match in a sentence. `match` was made on the lower-case text, and `text` is as it was written."""

    id: str
    text: str
    match: re.Match[str]

    @property
    def start(self) -> int:
        """The index in `text` at which the rule's match starts."""
        return self.match.start()

    @property
    def end(self) -> int:
        """The index in `text` just after the rule's match."""
        return self.match.end()

    def has(self, name: str) -> bool:
        """True if the rule has a group of this name, and it took part in the match."""
        return self.match.groupdict().get(name) is not None

    def group(self, name: str) -> str:
        """Returns the text of a named group as it was written, or "" if the group did not match."""
        if not self.has(name):
            return ""
        return self.text[self.match.start(name) : self.match.end(name)]


class Span(NamedTuple):
    start: int
    end: int


class Language:
    """The rules and number words of one language, read from its TOML file. en.toml explains the format."""

    def __init__(self, file: Path) -> None:
        """Reads a language's TOML file into its number words, and its rules by category."""
        document = tomllib.loads(file.read_text(encoding="utf-8"))
        self.letters = re.compile(document["letters"])
        """Matches somewhere in any text that may be in this language."""
        self.numbers: dict[str, int] = {}
        for value, spellings in enumerate(document["numbers"].split(), 1):
            self.numbers.update(dict.fromkeys(spellings.split("|"), value))
        self._terms = {**MARKS, "number": "|".join([r"\d{1,6}", *self.numbers]), **document["terms"]}
        self.rules: dict[str, list[Rule]] = {}
        for category, rows in document.items():
            if isinstance(rows, dict) and category != "terms":
                self.rules[category] = [
                    Rule(category, name, self._expand(row["pattern"]), row["example"], row["counterexample"])
                    for name, row in rows.items()
                ]

    def _expand(self, pattern: str) -> str:
        """Returns a pattern from the file as a plain regular expression: on one line, with each {term} filled in."""
        pattern = _COMMENT.sub("", pattern)
        if "\n" in pattern:
            pattern = "".join(_SPACED_BAR.sub("|", line.strip()) for line in pattern.split("\n"))
        return _TERM.sub(lambda term: f"(?:{self._expand(self._terms[term[1]])})", pattern)


@cache
def languages() -> tuple[Language, ...]:
    """Returns every language in the `languages` folder. The files are read once."""
    files = sorted(Path(__file__).with_name("languages").glob("*.toml"))
    return tuple(Language(file) for file in files)


# Cached, since every category of rules is tried on each sentence.
@lru_cache(maxsize=512)
def fold(text: str) -> tuple[str, list[Language]]:
    """Returns a masked text as the rules see it, in lower case and of the same length, and its possible languages."""
    # The dotted capital I is the one letter that grows in lower case.
    folded = marked(text).replace("\u0130", "i").lower()
    return folded, [language for language in languages() if language.letters.search(folded)]


def find(category: str, text: str, most: int | None = limits.MATCHES_IN_A_SENTENCE) -> list[Hit]:
    """Returns the matches in a text of every prose rule in a category, rule by rule and up to `most` for each."""
    folded, possible_languages = fold(text)
    hits = []
    for language in possible_languages:
        for rule in language.rules.get(category, ()):
            hits += [Hit(rule.id, text, match) for match in islice(rule.pattern.finditer(folded), most)]
    return hits


def first(category: str, text: str, start: int = 0, end: int | None = None) -> Hit | None:
    """Returns the match of the first rule in a category that matches `text[start:end]`, or None.

    `^`, `$` and the hit's positions refer to that slice.
    """
    folded, possible_languages = fold(text)
    for language in possible_languages:
        for rule in language.rules.get(category, ()):
            if match := rule.pattern.search(folded[start:end]):
                return Hit(rule.id, text[start:end], match)
    return None


def split(category: str, text: str) -> list[str]:
    """Splits a text at the matches of a category of rules, and returns the pieces that are not blank."""
    parts = []
    position = 0
    for boundary in sorted(_boundaries(category, text)):
        parts.append(text[position : boundary.start])
        position = max(position, boundary.end)
    parts.append(text[position:])
    return [part for part in parts if part.strip()]


def number(word: str) -> int | None:
    """Returns the value of a number in digits or in a word of any known language, such as "three", or None."""
    if word.isdecimal():
        return int(word)
    for language in languages():
        if word.lower() in language.numbers:
            return language.numbers[word.lower()]
    return None


def stated(category: str, text: str) -> list[Hit]:
    """Returns the matches of a category of rules that the sentence states as fact."""
    return [hit for hit in find(category, text) if is_stated(text, hit.start, hit.end)]


def is_stated(text: str, start: int, end: int) -> bool:
    """True if a sentence states the words at `text[start:end]` as fact.

    It is false if they are asked, supposed, planned, denied, put in the past or put in someone else's mouth.
    """
    if text.endswith(_QUESTION_MARKS):
        return False
    # A match may begin with the comma or the "and" that opens its clause.
    if opener := _CLAUSE_OPENER.match(text, start, end):
        start = opener.end()
    # A word such as "if" governs all that follows up to a turn such as "but". A "not" governs only its own clause.
    passage = reach("turn", text, start, end)
    clause_start = max(passage.start, reach("pause", text, start, end).start)
    if first("frame", text, passage.start, start) or first("hedge", text, clause_start, start):
        return False
    return not first("afterthought", text, end, passage.end)


def current(category: str, text: str) -> list[Hit]:
    """Returns the matches of a category of rules about trouble, where the sentence says that the trouble lasts."""
    return [hit for hit in find(category, text) if is_current(hit)]


def is_current(hit: Hit) -> bool:
    """True unless the trouble that a hit describes is asked about, supposed, reported by someone else or over.

    Unlike `is_stated`, it lets a negation pass, since trouble is often put as "did not work".
    """
    if hit.text.endswith(_QUESTION_MARKS):
        return False
    passage = reach("turn", hit.text, hit.end, hit.end)
    if first("frame", hit.text, passage.start, max(passage.start, hit.start)):
        return False
    return not first("past", hit.text, passage.start, passage.end)


def reach(boundary: str, text: str, start: int, end: int) -> Span:
    """Widens `text[start:end]` to the nearest match of the `boundary` category on each side, such as to its clause."""
    boundaries = _boundaries(boundary, text)
    return Span(
        start=max((span.end for span in boundaries if span.end <= start), default=0),
        end=min((span.start for span in boundaries if span.start >= end), default=len(text)),
    )


# Cached, since a long sentence may have many hits, and each asks for the same boundaries.
@lru_cache(maxsize=16)
def _boundaries(category: str, text: str) -> list[Span]:
    """Returns where a category of rules, such as the one for commas, matches: the places that divide a sentence."""
    return [Span(hit.start, hit.end) for hit in find(category, text, most=None)]
