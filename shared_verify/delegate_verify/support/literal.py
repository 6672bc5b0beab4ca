"""Searches text for literal phrases and names, as several checks do."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Annotated

from pydantic import BeforeValidator

from delegate_verify import limits
from delegate_verify.errors import UndecidableError, require_within
from delegate_verify.support.documents import encoding_remark
from delegate_verify.support.fields import as_list
from delegate_verify.support.text import listed

# A plural counts, and C++ or C# does not stand for C.
_END_OF_A_WORD = r"(?:e?s)?(?![a-z]|\+\+|#(?!\w))"

Texts = Annotated[tuple[str, ...], BeforeValidator(as_list, json_schema_input_type=str | int | list[str | int])]


def absent(wanted: Iterable[str], text: str) -> list[str]:
    """Returns the phrases that the text lacks. Matching is exact but for white space, since lines get wrapped."""
    unmatched = [phrase for phrase in wanted if phrase not in text]
    if not unmatched:
        return []
    flat = _flatten(text)
    return [phrase for phrase in unmatched if _flatten(phrase) not in flat]


def unmentioned(names: Iterable[str], text: str) -> list[str]:
    """Returns the names that the text lacks. Case is ignored, and only whole words count: "Google" is not "Go"."""
    folded = _fold(text)
    return [name for name in names if not _mentions(_fold(name), folded)]


def surely_missing(missing: list[str], data: bytes) -> list[str]:
    """Returns those phrases, of the ones not found in a file's decoded text, that the file's bytes surely lack.

    A guessed encoding may have garbled all but ASCII. Raises `UndecidableError` if that leaves every phrase in doubt.
    """
    in_ascii = [phrase for phrase in missing if phrase.isascii()]
    remark = "" if in_ascii == missing else encoding_remark(data, "the file")
    if not remark:
        return missing
    if not in_ascii:
        raise UndecidableError(f"{listed(missing)} was not found, but {remark}")
    return in_ascii


def require_searchable(text: str) -> None:
    """Raises `UndecidableError` if the text is too long to normalise and search."""
    require_within(len(text), limits.SEARCHED_CHARS, "characters for a search by words")


def _flatten(text: str) -> str:
    """Returns the text with its accents composed, and one space for each run of white space."""
    require_searchable(text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _fold(text: str) -> str:
    """Returns the text without differences of case, character width, apostrophes or white space."""
    require_searchable(text)
    return _flatten(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


def _mentions(name: str, text: str) -> bool:
    """True if the name stands in the text as a whole word. Both must be case-folded already."""
    if name not in text:
        return False
    # Only an ASCII neighbour makes it part of a longer word, because Chinese has no spaces between words.
    pattern = re.escape(name)
    if re.match("[a-z0-9]", name):
        pattern = f"(?<![a-z0-9]){pattern}"
    if name[-1:].isdigit():
        pattern += "(?![0-9])"
    elif re.match("[a-z]", name[-1:]):
        pattern += _END_OF_A_WORD
    return re.search(pattern, text) is not None


def nearly_named(names: Sequence[str], text: str) -> list[str]:
    """Returns the names that the text may mention in another spelling, as "Mongo" for "MongoDB".

    A deliverable that lacks only such names gets just a warning.
    """
    if not names:
        return []
    by_folded = {name.casefold(): name for name in names}
    words = set(re.findall(r"\w{5,30}", text[: limits.REPORT_CHARS].casefold())) - by_folded.keys()
    return [name for folded, name in by_folded.items() if any(_are_variants(folded, word) for word in words)]


def _are_variants(name: str, word: str) -> bool:
    """True if a word may be another spelling of a name: they start alike, and one extends or resembles the other."""
    if name[:3] != word[:3]:
        return False
    if name.startswith(word) or word.startswith(name):
        return True
    return SequenceMatcher(None, name, word).ratio() > 0.85
