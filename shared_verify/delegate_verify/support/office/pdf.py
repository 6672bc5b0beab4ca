"""Reads a PDF with pypdf."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from delegate_verify import limits
from delegate_verify.errors import InputError, UndecidableError, require_within
from delegate_verify.support.office.budget import Budget, TimedStream
from delegate_verify.support.office.model import Document, Reading
from delegate_verify.support.text import shorten, well_formed

_STREAM_LIMITS = (
    "array_based_stream_maximum_output_length",
    "brotli_maximum_output_length",
    "lzw_maximum_output_length",
    "run_length_maximum_output_length",
    "zlib_maximum_output_length",
)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# A picture, or a curve, of which letters are made once they are turned into outlines.
_DRAWING_OPERATORS = (b"Do", b"INLINE IMAGE", b"c")
# A scanned page may still have a stamp or a page number as text.
_LONGEST_STAMP = 100
# What comes out of a font that does not say which letters its glyphs are.
_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]|/[a-z]{0,3}\d+(?=/)")
_MOST_UNMAPPED_SHARE = 0.05
_NO_OUTPUT = logging.NullHandler()


def read_pdf(data: bytes, budget: Budget) -> Reading:
    """Reads the text and outline of a PDF, with limits on how much pypdf may decompress."""
    _require_whole(data)
    # pypdf logs each flaw that it works around.
    logger = logging.getLogger("pypdf")
    logger.addHandler(_NO_OUTPUT)
    logger.propagate = False
    import pypdf  # Third-party, big and rarely needed.

    stream_limits: dict[str, Any] = dict.fromkeys(_STREAM_LIMITS, limits.PDF_STREAM_BYTES)
    try:
        with pypdf.apply_configuration(jbig2dec_binary=None, **stream_limits):
            return _read_pages(pypdf.PdfReader(TimedStream(data, budget)), budget)
    except pypdf.errors.FileNotDecryptedError:
        raise UndecidableError("it is password-protected") from None
    except pypdf.errors.LimitReachedError as error:
        raise UndecidableError(f"it is over a limit for reading PDF ({shorten(str(error))})") from None


def _require_whole(data: bytes) -> None:
    """Raises `InputError` if the bytes lack the start, the body or the end of a PDF."""
    if b"%PDF-" not in data:
        raise InputError("it is not a PDF, which would start with %PDF-")
    _, last_object, ending = data.rpartition(b"endobj")
    if not last_object:
        raise InputError("it starts like a PDF, but has no pages")
    if b"startxref" not in ending and b"%%EOF" not in ending:
        raise InputError("it is cut short")


def _read_pages(reader: Any, budget: Budget) -> Reading:
    """Collects the text of an open PDF, and notes a page whose words may be missing from it, such as a scan."""
    require_within(len(reader.pages), limits.PDF_PAGES, "pages")
    texts = []
    unread = ""
    for number, page in enumerate(reader.pages, 1):
        text, has_drawing = _page_text(page, budget)
        if has_drawing and len(text) < _LONGEST_STAMP:
            unread = f"page {number} may be a scan"
        elif len(_UNMAPPED.findall(text)) > _MOST_UNMAPPED_SHARE * len(text):
            unread = f"page {number} has a font whose letters cannot be told"
        texts.append(budget.spend("\n".join([text, *_form_and_annotation_texts(page)]).strip()))
    headings = [budget.spend(well_formed(title)) for title in _outline_titles(reader.outline)]
    text = well_formed("\n\n".join(filter(None, texts))).translate(_LIGATURES)
    return Reading(Document(text, headings or None, tables={}), unread, has_broken_words=True)


def _page_text(page: Any, budget: Budget) -> tuple[str, bool]:
    """Returns a page's text, and whether the page also draws something that could be words."""
    has_drawing = False

    def visit(operator: bytes, *_: object) -> None:
        """Notes whether an operator on the page draws a picture or a curve, and stops pypdf once the time is up."""
        nonlocal has_drawing
        budget.check_time()
        has_drawing |= operator in _DRAWING_OPERATORS

    text = page.extract_text(visitor_operand_before=visit)
    return text.strip(), has_drawing


def _form_and_annotation_texts(page: Any) -> Iterator[str]:
    """Yields the values of a page's form fields and text annotations, which `extract_text` leaves out."""
    for reference in page.annotations or ():
        annotation = reference.get_object()
        if not isinstance(annotation, dict):
            continue
        field = annotation
        if "/V" not in annotation and "/Parent" in annotation:
            field = annotation["/Parent"]
        key = "/Contents" if annotation.get("/Subtype") == "/FreeText" else "/V"
        if key in field and isinstance(field[key], str):
            yield field[key]


def _outline_titles(outline: list[Any]) -> Iterator[str]:
    """Yields the titles of a PDF's bookmarks, at every depth."""
    for entry in outline:
        if isinstance(entry, list):
            yield from _outline_titles(entry)
        elif entry.title:
            yield str(entry.title).strip()
