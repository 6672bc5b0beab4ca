"""The wording of claims and goals, loaded from one file per language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from delegate_verify.claims.mentions import MASK_CLASSES

_TERM = re.compile(r"\{([a-z_]+)\}")
# With ASCII classes, `\b` also falls between a Latin word and a Chinese one.
_FLAGS = re.IGNORECASE | re.ASCII


class Language:
    def __init__(self, source: str) -> None:
        import tomllib

        document = tomllib.loads(source)
        self.letters = re.compile(document["letters"])
        self.numbers: dict[str, int] = document.get("numbers", {})
        self.terms: dict[str, str] = {**MASK_CLASSES, "number": "|".join([r"\d{1,6}", *self.numbers])}
        self.terms |= {name: _any_of(value) for name, value in document.get("terms", {}).items()}
        self.phrases: dict[str, str | list[str]] = document["phrases"]
        self._compiled: dict[str, list[re.Pattern[str]]] = {}

    def patterns(self, name: str) -> list[re.Pattern[str]]:
        if name not in self._compiled:
            sources = self.phrases.get(name, [])
            sources = [sources] if isinstance(sources, str) else sources
            self._compiled[name] = [re.compile(self._expand(_any_of(source)), _FLAGS) for source in sources]
        return self._compiled[name]

    def _expand(self, source: str) -> str:
        return _TERM.sub(lambda term: f"(?:{self._expand(self.terms[term[1]])})", source)


def _any_of(source: str) -> str:
    """Each line of a multi-line pattern is one alternative."""
    return "|".join(line.strip() for line in source.strip().split("\n")) if "\n" in source else source


@cache
def languages() -> tuple[Language, ...]:
    files = sorted(Path(__file__).with_name("languages").glob("*.toml"))
    return tuple(Language(file.read_text(encoding="utf-8")) for file in files)


def _patterns(name: str, text: str) -> Iterator[re.Pattern[str]]:
    for language in languages():
        if language.letters.search(text):
            yield from language.patterns(name)


def search(name: str, text: str, start: int = 0, end: int | None = None) -> re.Match[str] | None:
    """A match within a stretch of the text, where `^` and `$` are that stretch's ends."""
    stretch = text[start:end]
    for pattern in _patterns(name, text):
        if found := pattern.search(stretch):
            return found
    return None


def find_all(name: str, text: str) -> Iterator[re.Match[str]]:
    for pattern in _patterns(name, text):
        yield from pattern.finditer(text)


def group(match: re.Match[str] | None, name: str) -> str:
    """A named group, which a pattern need not have."""
    return (match[name] or "") if match and name in match.re.groupindex else ""


def number(word: str) -> int | None:
    if word.isdecimal():
        return int(word)
    return next((known.numbers[word.lower()] for known in languages() if word.lower() in known.numbers), None)
