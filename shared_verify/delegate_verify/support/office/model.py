"""The values that the readers of Office and PDF files return."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Document(NamedTuple):
    """The content of a Word, Excel, PowerPoint or PDF file."""

    text: str
    """All that a reader would see, in order. A table has one row a line, with tabs between its cells."""
    headings: list[str] | None
    """Styled headings, slide titles, sheet names or the PDF's outline. None if the file marks no headings."""
    tables: dict[str, list[list[str]]]
    """Each sheet's values, header included, without empty rows and columns. Only a workbook has any."""


class Sheet(NamedTuple):
    """One sheet of a workbook."""

    name: str
    is_hidden: bool
    rows: list[list[str | None]]
    """Every row has the same width. None stands for a formula that was saved without its value."""


class Reading(NamedTuple):
    """A document, and the ways in which its text may differ from what a person sees."""

    document: Document
    unread: str = ""
    """Names a part that may show words which are not in the text, such as a scanned page."""
    has_unread_figures: bool = False
    """True if a number format or a formula without its value may show figures that are not in the text."""
    has_broken_words: bool = False
    """True if line ends and spaces may fall inside words, as in a PDF."""
    sheets: Sequence[Sheet] = ()
