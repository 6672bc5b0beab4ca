"""Finds what a document lacks, and raises `UndecidableError` where its text cannot prove that."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

from delegate_verify.errors import UndecidableError
from delegate_verify.support.literal import require_searchable, unmentioned
from delegate_verify.support.office.model import Reading
from delegate_verify.support.text import listed

_FIGURE = re.compile(r"(?<![\w-])-?\d")
# The number before a title: `Chapter 2: `, `3.1 `, `iv) ` or `一、`.
_NUMBERING = re.compile(
    r"^(?:(?:chapter|section|part|appendix) \w{1,4}[.:]? |\d\d?(?:\.\d+)*[.)]? |\d\d?[.)](?!\d)"
    r"|(?:[ivx]+|[a-z])[.)] |[一二三四五六七八九十\d]+、)",
    re.IGNORECASE,
)
# A shorter word turns up by chance once the spaces are gone.
_SHORTEST_BROKEN_WORD = 5


def missing_text(
    reading: Reading, wanted: Sequence[str], search: Callable[[Iterable[str], str], list[str]]
) -> list[str]:
    """Returns the wanted phrases that the document surely lacks, or raises `UndecidableError` if in doubt.

    `search` takes phrases and a text, and returns the phrases that the text lacks.
    """
    text = reading.document.text
    missing = search(wanted, text)
    if missing and reading.has_broken_words:
        missing = search(missing, re.sub(r" ?[-\xad\u2010] ?\n", "", text))
        missing = search(missing, text.replace("\n", ""))
    if not missing:
        return []
    _require_all_read(reading, missing)
    if reading.has_broken_words:
        squeezed = _squeeze(text)
        certain = [piece for piece in missing if len(piece) < _SHORTEST_BROKEN_WORD or _squeeze(piece) not in squeezed]
        doubt = "the spaces in a PDF cannot be told exactly"
    elif reading.has_unread_figures:
        certain = [piece for piece in missing if not _FIGURE.search(piece)]
        doubt = "a number format or a formula may show it"
    else:
        return missing
    if not certain:
        raise UndecidableError(f"{listed(missing)} was not found, but {doubt}")
    return certain


def missing_sections(reading: Reading, wanted: Sequence[str]) -> list[str]:
    """Returns the titles that are in no heading, and are not a line of their own as a bold heading is.

    Raises `UndecidableError` instead if part of the file was not read, or if it marks no headings at all.
    """
    document = reading.document
    headings = " | ".join(document.headings or ())
    # Word numbers headings as it shows them, so their numbers are not in the text.
    missing = [title for title in wanted if unmentioned([_without_number(title)], headings)]
    if not missing:
        return []
    require_searchable(document.text)
    lines = {_bare_title(line) for line in document.text.split("\n")}
    missing = [title for title in missing if _bare_title(title) not in lines]
    if not missing:
        return []
    _require_all_read(reading, missing)
    if document.headings is None:
        raise UndecidableError(f"the file marks no headings, and no line of it is just {listed(missing)}")
    return missing


def _require_all_read(reading: Reading, missing: list[str]) -> None:
    """Raises `UndecidableError` if the missing words could be in a part that was not read, such as a scan."""
    if reading.unread:
        raise UndecidableError(f"{listed(missing)} was not found, but {reading.unread}")


def _without_number(title: str) -> str:
    """Returns `Costs` for `3.1 Costs`, to match a heading that Word numbers itself. A bare number stays as it is."""
    return _NUMBERING.sub("", title).strip() or title


def _bare_title(line: str) -> str:
    """Returns a line in lower case, without its numbering or a closing colon, for comparing titles."""
    title = " ".join(line.split()).casefold().replace("’", "'")
    return _NUMBERING.sub("", title).strip(" :：")


def _squeeze(text: str) -> str:
    """Returns the text in lower case, without spaces and hyphens, which a PDF may put inside words."""
    return re.sub(r"[\s\xad-]", "", text).casefold()
