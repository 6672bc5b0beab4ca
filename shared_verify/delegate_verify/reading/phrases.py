"""The wording of claims and goals, loaded from one folder per language."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.reading.mentions import MARKS, marked
from delegate_verify.reading.patterns import Pattern

_TERM = re.compile(r"\{([a-z_]+)\}")


class Found(NamedTuple):
    """A match on the folded text, whose groups are read from the text as it was written."""

    text: str
    match: re.Match[str]

    @property
    def span(self) -> tuple[int, int]:
        return self.match.span()

    @property
    def start(self) -> int:
        return self.match.start()

    @property
    def end(self) -> int:
        return self.match.end()


class Language:
    def __init__(self, folder: Path) -> None:
        import tomllib

        parts = [tomllib.loads(file.read_text(encoding="utf-8")) for file in sorted(folder.glob("*.toml"))]
        document = {key: value for part in parts for key, value in part.items()}
        self.letters = re.compile(document["letters"])
        self.numbers: dict[str, int] = document.get("numbers", {})
        self.cues = {
            name: [word.replace("_", " ") for word in words.split()] for name, words in document.get("cues", {}).items()
        }
        self.terms: dict[str, str] = {**MARKS, "number": "|".join([r"\d{1,6}", *self.numbers])}
        self.terms |= {name: _any_of(value) for name, value in document.get("terms", {}).items()}
        self.phrases: dict[str, str | list[str]] = {
            name: value for part in parts for name, value in part.get("phrases", {}).items()
        }
        self._patterns: dict[str, list[Pattern]] = {}

    def is_cued(self, name: str, text: str) -> bool:
        return name not in self.cues or _holds_any(self.cues[name], text)

    def patterns(self, name: str) -> list[Pattern]:
        if name not in self._patterns:
            sources = self.phrases.get(name, [])
            sources = [sources] if isinstance(sources, str) else sources
            self._patterns[name] = [Pattern(self._expand(_any_of(source))) for source in sources]
        return self._patterns[name]

    def _expand(self, source: str) -> str:
        return _TERM.sub(lambda term: f"(?:{self._expand(self.terms[term[1]])})", source)


def _holds_any(cues: list[str], text: str) -> bool:
    """Looking for a word is far quicker than matching a pattern, and often saves compiling it."""
    for cue in cues:  # noqa: SIM110 (a generator takes three times as long)
        if cue in text:
            return True
    return False


def _any_of(source: str) -> str:
    """Each line of a multi-line pattern is one alternative."""
    return "|".join(line.strip() for line in source.strip().split("\n")) if "\n" in source else source


@cache
def languages() -> tuple[Language, ...]:
    return tuple(Language(file.parent) for file in sorted(Path(__file__).parent.glob("languages/*/words.toml")))


@lru_cache(maxsize=512)
def _fold(text: str) -> tuple[str, list[Language]]:
    """The text in lower case and of the same length, with the languages that it may be in."""
    # The dotted capital I is the one letter that grows in lower case.
    folded = marked(text).replace("\u0130", "i").lower()
    return folded, [language for language in languages() if language.letters.search(folded)]


@lru_cache(maxsize=512)
def is_cued(name: str, text: str) -> bool:
    """For a group of phrases that share their cues."""
    folded, spoken = _fold(text)
    return any(language.is_cued(name, folded) for language in spoken)


def search(name: str, text: str, start: int = 0, end: int | None = None) -> Found | None:
    """A match within a stretch of the text. `^`, `$` and positions are that stretch's."""
    folded, spoken = _fold(text)
    stretch = folded[start:end]
    for language in spoken:
        if language.is_cued(name, stretch):
            for pattern in language.patterns(name):
                if _holds_any(pattern.cues, stretch) and (match := pattern.regex.search(stretch)):
                    return Found(text[start:end], match)
    return None


def find_all(name: str, text: str, most: int | None = limits.MATCHES_IN_A_SENTENCE) -> list[Found]:
    folded, spoken = _fold(text)
    found = []
    for language in spoken:
        if language.is_cued(name, folded):
            for pattern in language.patterns(name):
                if _holds_any(pattern.cues, folded):
                    for match in islice(pattern.regex.finditer(folded), most):
                        found.append(Found(text, match))
    return found


def split(name: str, text: str) -> list[str]:
    """The pieces between a phrase's matches, less the blank ones."""
    parts, position = [], 0
    for start, end in sorted(found.span for found in find_all(name, text, most=None)):
        parts.append(text[position:start])
        position = max(position, end)
    return [part for part in (*parts, text[position:]) if part.strip()]


def group(found: Found | None, name: str) -> str:
    """A named group, which a pattern need not have."""
    return found.text[slice(*found.match.span(name))] if found and name in found.match.re.groupindex else ""


def number(word: str) -> int | None:
    if word.isdecimal():
        return int(word)
    return next((known.numbers[word.lower()] for known in languages() if word.lower() in known.numbers), None)
