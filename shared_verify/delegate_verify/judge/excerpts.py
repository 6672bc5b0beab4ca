"""Sharing a number of bytes among texts, and cutting each to its share."""

from __future__ import annotations

import re
from collections.abc import Sequence

_MARK = " [... {} characters cut ...] "
_AROUND_A_WORD = 70
_TELLING_WORD = re.compile(r"\d[\d,.:/-]*\d|\b[A-Z][\w-]{3,}|\w+[_.@]\w[\w.@-]*|[\u4e00-\u9fff]{3,4}")
_MOST_WORDS = 80


def size(text: str) -> int:
    return len(text.encode())


def shares(wants: Sequence[int], weights: Sequence[int], room: int) -> list[int]:
    """Returns each one's share by weight. What a short text does not need goes to the others."""
    given, weight_left = [0] * len(wants), sum(weights)
    for index in sorted(range(len(wants)), key=lambda index: wants[index] / weights[index]):
        given[index] = min(wants[index], room * weights[index] // weight_left)
        room, weight_left = room - given[index], weight_left - weights[index]
    return given


def telling_words(text: str) -> list[str]:
    """Returns the figures and names by which a report points at a call, the figures first."""
    found = [form for word in _TELLING_WORD.findall(text) for form in (word, word.replace(",", ""))]
    return sorted(dict.fromkeys(found), key=lambda word: not word[0].isdigit())[:_MOST_WORDS]


def excerpt(text: str, room: int, words: Sequence[str] = ()) -> str:
    """Returns both ends of a text and the places where the words stand, in at most `room` bytes. Cuts are marked."""
    length = room * len(text) // max(size(text), 1)
    shown = text
    while size(shown) > room and length > 0:
        shown, length = _cut(text, length, words), length * 7 // 8
    return shown if size(shown) <= room else _MARK.format(len(text)).strip()


def _cut(text: str, length: int, words: Sequence[str]) -> str:
    cost = 2 * _AROUND_A_WORD + len(_MARK)
    spans: list[tuple[int, int]] = []
    for at in (text.find(word, length // 4) for word in words):
        is_new = at >= 0 and not any(start <= at < end for start, end in spans)
        if is_new and (len(spans) + 1) * cost <= length * 0.6:
            spans.append((max(at - _AROUND_A_WORD, 0), at + _AROUND_A_WORD))
    ends = max(length - len(spans) * cost - len(_MARK) - 4, 0)
    shown, position = "", 0
    for start, end in sorted([(0, ends * 2 // 3), *spans, (len(text) - ends // 3, len(text))]):
        gap = text[position:start]
        shown += (_MARK.format(len(gap)) if len(gap) > len(_MARK) else gap) + text[max(start, position) : end]
        position = max(position, end)
    return shown
