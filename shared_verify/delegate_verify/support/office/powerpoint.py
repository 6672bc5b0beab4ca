"""Reads a presentation with python-pptx."""

from __future__ import annotations

from typing import Any

from delegate_verify.support.office import markup
from delegate_verify.support.office.archive import open_package
from delegate_verify.support.office.budget import Budget
from delegate_verify.support.office.model import Document, Reading


def read_slides(data: bytes, budget: Budget) -> Reading:
    """Reads the text of a presentation's slides, notes and templates. Slide titles are its headings."""
    with open_package(data, "presentation", budget) as package:
        import pptx  # Third-party, big and rarely needed.

        slides = list(pptx.Presentation(package.stream).slides)
        texts, titles = [], []
        unread = ""
        for number, slide in enumerate(slides, 1):
            title = _placeholder_lines(slide.element, ("title", "ctrTitle"))
            if title:
                titles.append(" ".join(" ".join(title).split()))
            lines = _slide_lines(slide)
            if lines == title and markup.has_picture(slide.element):
                unread = f"slide {number} is a picture"
            if slide.has_notes_slide:
                lines += _placeholder_lines(slide.notes_slide.element, ("body",))
            texts.append(budget.spend("\n".join(lines)))
        texts += [budget.spend("\n".join(_fixed_lines(template))) for template in _templates(slides)]
        return Reading(Document("\n\n".join(filter(None, texts)), titles or None, tables={}), unread)


def _slide_lines(slide: Any) -> list[str]:
    """Returns the lines of text on a slide, including those in its charts and SmartArt."""
    from pptx.oxml import parse_xml

    lines = markup.lines_in(slide.element)
    for part in markup.related_parts(slide.part, markup.GRAPHICS):
        lines += markup.lines_in(parse_xml(part.blob))
    return lines


def _placeholder_lines(root: Any, types: tuple[str, ...]) -> list[str]:
    """Returns the lines of text in the placeholders of these types, such as `title`, under an element."""
    lines = []
    for shape in root.iter("{*}sp"):
        placeholder = shape.find(".//{*}ph")
        if placeholder is not None and placeholder.get("type") in types:
            lines += markup.lines_in(shape)
    return lines


def _templates(slides: list[Any]) -> list[Any]:
    """Returns the layouts and masters that the slides use, each once, since their fixed text shows on slides too."""
    layouts = [layout for slide in slides for layout in markup.related_parts(slide.part, ("slideLayout",))]
    masters = [master for layout in layouts for master in markup.related_parts(layout, ("slideMaster",))]
    templates = [part.slide_layout for part in dict.fromkeys(layouts)]
    return templates + [part.slide_master for part in dict.fromkeys(masters)]


def _fixed_lines(template: Any) -> list[str]:
    """Returns the text that a layout or master shows on its slides. Its placeholders hold only prompts."""
    shapes = [shape for shape in template.shapes if not shape.is_placeholder]
    return [line for shape in shapes for line in markup.lines_in(shape.element)]
