"""Collects the text in the XML of Word and PowerPoint, which name paragraphs, runs and tables alike.

The libraries' own `text` leaves out text boxes, content controls and tracked insertions, and repeats merged cells.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

# `Fallback` repeats a text box for older programs, and `pPr` holds tab stops, which are also named `tab`.
_UNSEEN = ("Fallback", "del", "moveFrom", "pPr")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
GRAPHICS = ("chart", "diagramData")
"""The relationships that lead to the words of charts and SmartArt."""


def lines_in(element: Any) -> list[str]:
    """Returns the text under an XML element, as one line for each paragraph, table row and chart label."""
    lines = []
    for block in _outermost(element, ("p", "tr", "v")):
        if _tag(block) == "tr":
            cells = [" ".join(lines_in(cell)).replace("\n", " ") for cell in _outermost(block, ("tc",))]
            lines.append("\t".join(cells).rstrip())
        elif _tag(block) == "v":
            lines.append(block.text or "")
        else:
            lines.append(paragraph_text(block))
            for text_box in _outermost(block, ("txbxContent", "txBody")):
                lines += lines_in(text_box)
    return [line for line in lines if line.strip()]


def paragraphs_in(element: Any) -> Iterator[Any]:
    """Yields every paragraph element, even in tables and text boxes, so that a Word file's headings can be found."""
    for paragraph in _outermost(element, ("p",)):
        yield paragraph
        yield from paragraphs_in(paragraph)


def paragraph_text(paragraph: Any) -> str:
    """Returns a paragraph's text, without that of the text boxes that are anchored in it."""
    pieces = []
    for element in _outermost(paragraph, ("t", "p", *_CHARACTERS)):
        if _tag(element) == "t":
            pieces.append(element.text or "")
        else:
            pieces.append(_CHARACTERS.get(_tag(element), ""))
    return "".join(pieces).replace("\xad", "").strip()


def has_picture(element: Any) -> bool:
    """True if a page or slide holds a picture, which may show words that are not in the extracted text."""
    return any(True for _ in element.iter("{*}blip", "{*}imagedata"))


def related_parts(part: Any, kinds: tuple[str, ...]) -> list[Any]:
    """Returns the parts of the file that `part` refers to by these kinds of relationship, each once."""
    related = [
        relationship.target_part
        for relationship in part.rels.values()
        if relationship.reltype.rpartition("/")[2] in kinds and not relationship.is_external
    ]
    return list(dict.fromkeys(related))


def _outermost(element: Any, names: tuple[str, ...]) -> Iterator[Any]:
    """Yields the descendants with one of these tags, without looking inside them or inside deleted text."""
    for child in element:
        name = _tag(child)
        if name in names:
            yield child
        elif name not in _UNSEEN:
            yield from _outermost(child, names)


def _tag(element: Any) -> str:
    """Returns an element's tag without its namespace. `str` is needed because a comment's tag is a function."""
    return str(element.tag).rpartition("}")[2]
