"""Reads a Word document with python-docx."""

from __future__ import annotations

import re
from typing import Any

from delegate_verify.support.office import markup
from delegate_verify.support.office.archive import open_package
from delegate_verify.support.office.budget import Budget
from delegate_verify.support.office.model import Document, Reading

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BODY_TEXT_LEVEL = "9"
# Word translates a built-in style's id, and stores its name in English.
_HEADING_NAME = re.compile(r"heading ?\d", re.IGNORECASE)
_DEEPEST_INHERITANCE = 20


def read_word(data: bytes, budget: Budget) -> Reading:
    """Reads the text of a Word file, with its headers, charts, notes and footers, and finds its headings."""
    with open_package(data, "document", budget) as package:
        import docx  # Third-party, big and rarely needed.
        from docx.oxml import parse_xml

        document = docx.Document(package.stream)
        body = document.element
        before = markup.related_parts(document.part, ("header",))
        after = markup.related_parts(document.part, (*markup.GRAPHICS, "footnotes", "endnotes", "footer"))
        roots = [*(parse_xml(part.blob) for part in before), body, *(parse_xml(part.blob) for part in after)]
        text = "\n".join(budget.spend(line) for root in roots for line in markup.lines_in(root))
        headings = _headings(body, document.styles.element)
        unread = ""
        if body.find(f".//{_W}altChunk") is not None:
            unread = "part of it is embedded in another format"
        elif markup.has_picture(body) and not markup.lines_in(body):
            unread = "its pages hold only pictures"
        return Reading(Document(text, headings, tables={}), unread)


def _headings(body: Any, styles_root: Any) -> list[str] | None:
    """Returns the title and the headings, or None if no heading is marked, since they may then be merely bold."""
    styles = {style.get(f"{_W}styleId", ""): style for style in styles_root.iter(f"{_W}style")}
    heading_styles = {style_id for style_id in styles if _is_heading_style(style_id, styles)}
    title_styles = {style_id for style_id, style in styles.items() if _property(style, "name").lower() == "title"}
    found = []
    has_headings = False
    for paragraph in markup.paragraphs_in(body):
        style_id = _property(paragraph, "pPr", "pStyle")
        level = _property(paragraph, "pPr", "outlineLvl")
        is_heading = level != _BODY_TEXT_LEVEL if level else style_id in heading_styles
        if not is_heading and style_id not in title_styles:
            continue
        if text := markup.paragraph_text(paragraph):
            found.append(" ".join(text.split()))
            has_headings |= is_heading
    return found if has_headings else None


def _is_heading_style(style_id: str, styles: dict[str, Any]) -> bool:
    """True if the style, or one that it is based on, is named as a heading or has an outline level."""
    for _ in range(_DEEPEST_INHERITANCE):
        style = styles.get(style_id)
        if style is None:
            return False
        if _HEADING_NAME.fullmatch(_property(style, "name")):
            return True
        if level := _property(style, "pPr", "outlineLvl"):
            return level != _BODY_TEXT_LEVEL
        style_id = _property(style, "basedOn")
    return False


def _property(element: Any, *path: str) -> str:
    """Returns a Word style's or paragraph's setting, the `w:val` at this path of tags, or "" if it has none."""
    found = element.find("/".join(_W + name for name in path))
    return "" if found is None else str(found.get(f"{_W}val", ""))
