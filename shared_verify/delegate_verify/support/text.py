"""Small helpers for text that models wrote."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def well_formed(text: str) -> str:
    """JSON can carry a lone surrogate, which UTF-8, SQLite and terminals cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def count_tokens(text: str) -> int:
    return -(-len(text.encode("utf-8", "replace")) // 4)


def shorten(text: str, limit: int = 200) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def cut_middle(text: str, limit: int) -> str:
    """Keeps both ends, since a runner prints its summary last."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"


def was_cut(text: str) -> bool:
    """Whether `cut_middle` shortened this text."""
    return " characters cut ...]" in text


def listed(items: Iterable[object], limit: int = 10) -> str:
    names = [shorten(str(item), 120) for item in items]
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def quoted(command: str) -> str:
    return f"`{shorten(command, 100)}`"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def visible(text: str, keep: str = "\n\t\u00a0\u200c\u200d\u202f\u3000") -> str:
    """Escapes what could move a cursor, hide text or reverse it. `keep` is what ordinary prose needs."""
    hidden = [character for character in set(text) if not character.isprintable() and character not in keep]
    return text.translate({ord(character): ascii(character)[1:-1] for character in hidden}) if hidden else text


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """Returns how many characters of two texts, or lines of two lists, are the same at the start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))
