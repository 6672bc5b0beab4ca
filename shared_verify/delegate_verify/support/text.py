"""Small helpers for text that models wrote."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence


def well_formed(text: str) -> str:
    """Replaces each lone surrogate with U+FFFD. JSON can carry one, but UTF-8, SQLite and terminals cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def count_tokens(text: str) -> int:
    """Estimates how many tokens a model would count in the text, at four bytes of UTF-8 to a token."""
    return math.ceil(len(text.encode("utf-8", "replace")) / 4)


def shorten(text: str, limit: int = 200) -> str:
    """Returns the text as one line of at most `limit` characters, ending in "…" if it was cut."""
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def cut_middle(text: str, limit: int) -> str:
    """Cuts a text down to about `limit` characters. Both ends are kept, since a runner prints its summary last."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"


def was_cut(text: str) -> bool:
    """True if the text holds the mark that `cut_middle` leaves, and so is not whole."""
    return " characters cut ...]" in text


def listed(items: Iterable[object], limit: int = 10) -> str:
    """Joins items with commas for a message, and sums up those past `limit` as "and 3 more"."""
    names = [shorten(str(item), 120) for item in items]
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def quoted(command: str) -> str:
    """Returns a command in backticks, shortened to fit in a message."""
    return f"`{shorten(command, 100)}`"


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, such as "1 file" or "2 files"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def visible(text: str, keep: str = "\n\t\u00a0\u200c\u200d\u202f\u3000") -> str:
    """Escapes unprintable characters, which could move a cursor or hide text, except those in `keep`."""
    unprintable = [character for character in set(text) if not character.isprintable() and character not in keep]
    return text.translate({ord(character): ascii(character)[1:-1] for character in unprintable})


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """Returns how many leading characters or lines two versions share, so that a diff can skip them."""
    for index, (left, right) in enumerate(zip(first, second, strict=False)):
        if left != right:
            return index
    return min(len(first), len(second))
