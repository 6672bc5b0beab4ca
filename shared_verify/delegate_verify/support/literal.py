"""Looking for literal text, as several checks do."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Annotated

from pydantic import BeforeValidator

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.support.fields import as_list

# A plural counts, and C++ or C# does not stand for C.
_END_OF_A_WORD = r"(?:e?s)?(?![a-z]|\+\+|#(?!\w))"

Texts = Annotated[tuple[str, ...], BeforeValidator(as_list, json_schema_input_type=str | int | list[str | int])]


def absent(wanted: Iterable[str], text: str) -> list[str]:
    """Exact but for white space, since lines get wrapped."""
    unmatched = [piece for piece in wanted if piece not in text]
    flat = _flatten(text) if unmatched else ""
    return [piece for piece in unmatched if _flatten(piece) not in flat]


def unmentioned(names: Iterable[str], text: str) -> list[str]:
    """In any case, and as whole words, so that "Google" does not stand for "Go"."""
    folded = _fold(text)
    return [name for name in names if not _mentions(_fold(name), folded)]


def _require_searchable(text: str) -> None:
    if len(text) > limits.SEARCHED_CHARS:
        raise UndecidableError(f"it is over the limit of {limits.SEARCHED_CHARS:,} characters for a search by words")


def _flatten(text: str) -> str:
    _require_searchable(text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _fold(text: str) -> str:
    _require_searchable(text)
    return _flatten(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


def _mentions(name: str, text: str) -> bool:
    # Only ASCII counts as the same word, because Chinese has no spaces between words.
    before = "(?<![a-z0-9])" if re.match("[a-z0-9]", name) else ""
    after = "(?![0-9])" if name[-1:].isdigit() else _END_OF_A_WORD if re.match("[a-z]", name[-1:]) else ""
    return name in text and re.search(before + re.escape(name) + after, text) is not None


def nearly_named(names: Sequence[str], text: str) -> list[str]:
    """Returns the names for which the text has a shorter, a longer or another spelling, as "Mongo" for "MongoDB"."""
    wanted = {name.casefold(): name for name in names}
    words = set(re.findall(r"\w{5,30}", text[: limits.REPORT_CHARS].casefold())) - wanted.keys() if names else set()
    return [
        name
        for folded, name in wanted.items()
        if any(
            folded.startswith(word) or word.startswith(folded) or SequenceMatcher(None, folded, word).ratio() > 0.85
            for word in words
            if word[:3] == folded[:3]
        )
    ]
