"""Reads Word, Excel, PowerPoint and PDF files. Each library is imported when its format is first read."""

from __future__ import annotations

from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.support.documents import decode
from delegate_verify.support.office.budget import Budget
from delegate_verify.support.office.excel import read_workbook
from delegate_verify.support.office.model import Document, Reading
from delegate_verify.support.office.pdf import read_pdf
from delegate_verify.support.office.powerpoint import read_slides
from delegate_verify.support.office.word import read_word
from delegate_verify.support.text import shorten

__all__ = ["SUFFIXES", "Document", "Reading", "read", "read_document", "suffix_of", "text_of"]

_READERS = {
    "docx": read_word,
    "xlsx": read_workbook,
    "xlsm": read_workbook,
    "pptx": read_slides,
    "pptm": read_slides,
    "pdf": read_pdf,
}
SUFFIXES: frozenset[str] = frozenset(_READERS)


def suffix_of(path: str) -> str:
    """Returns the file's suffix in lower case and without the dot, or "" if it has none."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def read_document(data: bytes, suffix: str) -> Document:
    """Returns the content of a file whose suffix is one of `SUFFIXES`.

    Raises `InputError` if the file is damaged or is not what its name says, and `UndecidableError` if it may be sound
    but cannot be read here, as a scan cannot. Either message completes "report.docx cannot be opened: ...".
    """
    return read(data, suffix).document


def text_of(data: bytes, path: str) -> str:
    """Returns the text of any file: the words of an Office or PDF document, or else the decoded bytes."""
    suffix = suffix_of(path)
    if suffix in SUFFIXES:
        return read_document(data, suffix).text
    return decode(data)


def read(data: bytes, suffix: str) -> Reading:
    """Reads a document as `read_document` does, and also reports what the extracted text may lack."""
    if not data:
        raise InputError("it is empty")
    budget = Budget()
    try:
        reading = _READERS[suffix](data, budget)
    except (InputError, UndecidableError):
        raise
    except ImportError as error:
        raise UndecidableError(f"a library that reads .{suffix} files is missing ({shorten(str(error))})") from None
    except Exception as error:
        # Libraries also fail on sound files, so only damage that a reader has seen for itself is an InputError.
        budget.check_time()
        raise UndecidableError(f"the reader of .{suffix} files failed on it ({shorten(repr(error))})") from None
    # A library may have caught the budget's error, and carried on without part of the text.
    budget.check_time()
    if reading.unread and not reading.document.text.strip():
        raise UndecidableError(f"it has no text layer: {reading.unread}")
    return reading
