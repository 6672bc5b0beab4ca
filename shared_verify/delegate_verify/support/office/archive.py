"""Unpacks the zip archive of a Word, Excel or PowerPoint file within limits, and recognises damage."""

from __future__ import annotations

import contextlib
import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers import expat

from delegate_verify import limits
from delegate_verify.errors import InputError, UndecidableError, require_within
from delegate_verify.support.office.budget import Budget, TimedStream
from delegate_verify.support.text import shorten

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_FLAG = 1
# The bytes that may come before an XML file's first `<`: byte order marks, zeros and white space.
_BEFORE_XML = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"
_HEAD_BYTES = 1024
_STRICT_NAMESPACE = "{http://purl.oclc.org/ooxml/"
_KINDS = {"document": "a Word document", "workbook": "an Excel workbook", "presentation": "a PowerPoint presentation"}


class Package(NamedTuple):
    """An Office file that has been unpacked and found to be within the limits."""

    stream: TimedStream
    """A copy of the archive for a library to read: uncompressed, and with pictures and other binary parts emptied."""
    main_part: bytes
    """The XML of the document, workbook or presentation itself."""
    parts: dict[str, bytes]
    """Every part by its name, with the binary ones emptied."""


@contextlib.contextmanager
def open_package(data: bytes, root_tag: str, budget: Budget) -> Iterator[Package]:
    """Opens an Office file whose main XML part must have the root `root_tag`, such as `workbook`.

    If a library fails inside the block and one of the XML parts is broken, the failure becomes an `InputError` that
    names that part.
    """
    if data.startswith(_COMPOUND_FILE):
        raise UndecidableError("it is password-protected, or in the format of Office 2003")
    if b"PK\3\4" not in data[:_HEAD_BYTES]:
        raise InputError(f"it is not {_KINDS[root_tag]}, which would be a zip archive")
    try:
        parts = _unpack(data, budget)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError("its zip archive is cut short or damaged") from None
    main_name = _main_part_name(parts, root_tag)
    try:
        _require_root(parts[main_name], root_tag)
        yield Package(TimedStream(_repack(parts), budget), parts[main_name], parts)
    except (InputError, UndecidableError, ImportError):
        raise
    except Exception:
        folder = posixpath.dirname(main_name)
        for name, content in parts.items():
            if name.startswith((f"{folder}/", main_name, "[Content_Types]")) and name.endswith((".xml", ".rels")):
                _require_well_formed(name, content)
        raise


def _unpack(data: bytes, budget: Budget) -> dict[str, bytes]:
    """Returns the archive's parts by name, with those that are not XML emptied. Raises on a zip or XML bomb."""
    # Counted before zipfile builds an object for each entry.
    require_within(data.count(b"PK\1\2"), limits.OFFICE_PARTS, "parts")
    parts = {}
    size = elements = attributes = 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            budget.check_time()
            content = _read_xml(archive, entry, limits.OFFICE_XML_BYTES - size + 1)
            size += len(content)
            require_within(size, limits.OFFICE_XML_BYTES, "bytes of unpacked XML")
            # Without its zero bytes, UTF-16 markup reads as ASCII.
            markup = content.replace(b"\0", b"")
            elements += markup.count(b"<") - markup.count(b"</")
            require_within(elements, limits.OFFICE_XML_ELEMENTS, "XML elements")
            attributes += markup.count(b"=")
            require_within(attributes, limits.OFFICE_XML_ATTRIBUTES, "XML attributes")
            if b"<!ENTITY" in markup:
                raise UndecidableError("it declares XML entities, which are never expanded")
            parts[entry.filename.replace("\\", "/")] = content
    return parts


def _read_xml(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, most_bytes: int) -> bytes:
    """Returns about `most_bytes` of an entry at most, whatever size it declares, or nothing if it is not XML."""
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise UndecidableError("it is password-protected")
    # zipfile cannot bound what the other methods unpack to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UndecidableError("it is compressed by a method that Office does not use")
    with archive.open(entry) as file:
        head = file.read(_HEAD_BYTES)
        if not head.lstrip(_BEFORE_XML).startswith(b"<"):
            return b""
        return head + file.read(most_bytes)


def _repack(parts: dict[str, bytes]) -> bytes:
    """Returns the checked parts as an uncompressed zip archive, for a library to read in place of the original."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _main_part_name(parts: dict[str, bytes], root_tag: str) -> str:
    """Returns the name of the part that `_rels/.rels` marks as the main document, or raises `InputError`."""
    names = {name.lower(): name for name in parts}
    if "_rels/.rels" not in names or "[content_types].xml" not in names:
        raise InputError(f"it is a zip archive, but not {_KINDS[root_tag]}")
    relationships = parts[names["_rels/.rels"]]
    _require_well_formed("_rels/.rels", relationships)
    for relationship in ElementTree.fromstring(relationships):
        target = posixpath.normpath(unquote(relationship.get("Target", ""))).lstrip("/").lower()
        if relationship.get("Type", "").endswith("/officeDocument") and target in names:
            return names[target]
    raise InputError("its main part is missing")


def _require_root(main_part: bytes, root_tag: str) -> None:
    """Raises unless the main part is the expected kind of document, in the usual dialect of Open XML."""
    _, root = next(ElementTree.iterparse(io.BytesIO(main_part), events=("start",)))
    found = root.tag.rpartition("}")[2]
    if found != root_tag:
        raise InputError(f"it is {_KINDS.get(found, 'another kind of file')}, not {_KINDS[root_tag]}")
    if root.tag.startswith(_STRICT_NAMESPACE):
        raise UndecidableError("it is saved as Strict Open XML, which is not supported")


def _require_well_formed(name: str, content: bytes) -> None:
    """Raises `InputError` if the named part is not well-formed XML."""
    try:
        expat.ParserCreate(namespace_separator="}").Parse(content, True)
    except expat.ExpatError as error:
        raise InputError(f"its part {shorten(name, 80)} is not valid XML ({error})") from None
