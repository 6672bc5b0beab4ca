"""Parses numbers as people and tools write them, with either a point or a comma for decimals."""

from __future__ import annotations

import re

NUMBER = re.compile(r"[0-9]{1,15}(?:[.,][0-9]{1,20}){0,5}")
_ENGLISH = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_CONTINENTAL = re.compile(r"[0-9]+(?:\.[0-9]{3})*(?:,[0-9]+)?")


def readings(written: str) -> list[tuple[float, float]]:
    """Returns each value that a number such as `1,234` can stand for, with its precision (0.01 for `3.14`)."""
    forms = []
    if _ENGLISH.fullmatch(written):
        forms.append(written.replace(",", ""))
    if _CONTINENTAL.fullmatch(written):
        forms.append(written.replace(".", "").replace(",", "."))
    return [(float(form), 10.0 ** -len(form.partition(".")[2])) for form in dict.fromkeys(forms)]


def values_of(written: str) -> list[float]:
    """Returns every value that `12,500` may hold, as one number or as CSV cells, to match a report's figures with."""
    return [value for part in {written, *written.split(",")} for value, _ in readings(part)]
