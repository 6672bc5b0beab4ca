"""Whether a sentence stands behind the words that a phrase matched, and whose deed they describe."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from delegate_verify.reading import phrases
from delegate_verify.reading.sentences import Sentence


def asserted(name: str, sentence: Sentence) -> list[phrases.Found]:
    """The matches of a phrase that the sentence states as fact."""
    return [found for found in phrases.find_all(name, sentence.text) if is_asserted(sentence.text, *found.span)]


def is_asserted(text: str, start: int, end: int) -> bool:
    """False for what is asked, supposed, planned, denied, put in the past or put in another's mouth."""
    if text.endswith(("?", "？")):
        return False
    first, last = stretch("turn", text, start, end)
    clause = max(first, stretch("pause", text, start, end)[0])
    return not (
        phrases.search("frame", text, first, start)
        or phrases.search("hedge", text, clause, start)
        or phrases.search("afterthought", text, end, last)
    )


def is_current(text: str, start: int, end: int) -> bool:
    """For words about trouble, which are often negative: false only if it is supposed, reported or over."""
    first, last = stretch("turn", text, start, end)
    return not (phrases.search("frame", text, first, start) or phrases.search("bygone", text, first, last))


def stretch(boundary: str, text: str, start: int, end: int) -> tuple[int, int]:
    """The span around a match that no boundary of this kind cuts."""
    if not (cuts := _boundaries(boundary, text)):
        return 0, len(text)
    first = max((after for _, after in cuts if after <= start), default=0)
    return first, min((before for before, _ in cuts if before >= end), default=len(text))


@lru_cache(maxsize=16)
def _boundaries(name: str, text: str) -> list[tuple[int, int]]:
    return [found.span for found in phrases.find_all(name, text, most=None)]


def doer_of(found: phrases.Found) -> Literal["own", "unnamed"] | None:
    """Who did what a match describes. None for a third party, as in "the nightly job created ..."."""
    if not phrases.group(found, "verb"):
        return "unnamed"
    text, verb = found.text, found.match.start("verb")
    first = stretch("turn", text, verb, found.end)[0]
    if phrases.search("own_doer", text, first, verb):
        return "own"
    return "unnamed" if phrases.search("no_doer", text, first, verb) else None
