"""Numbers as people and tools write them."""

from __future__ import annotations

import re

NUMBER = re.compile(r"[0-9]{1,15}(?:[.,][0-9]{1,20}){0,5}")
_ENGLISH = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_CONTINENTAL = re.compile(r"[0-9]+(?:\.[0-9]{3})*(?:,[0-9]+)?")


def readings(written: str) -> list[tuple[float, float]]:
    """Returns each value that `1,234.5` or `1.234,5` can stand for, with the size of its last place."""
    forms = [written.replace(",", "")] if _ENGLISH.fullmatch(written) else []
    forms += [written.replace(".", "").replace(",", ".")] if _CONTINENTAL.fullmatch(written) else []
    return [(float(form), 10.0 ** -len(form.partition(".")[2])) for form in dict.fromkeys(forms)]


def values_of(written: str) -> list[float]:
    """Returns every value that it may hold, also as a row of CSV."""
    return [value for part in {written, *written.split(",")} for value, _ in readings(part)]
