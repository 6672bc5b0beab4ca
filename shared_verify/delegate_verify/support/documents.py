"""Reads files that people and models wrote, as text, JSON or YAML, within limits on their size and depth."""

from __future__ import annotations

import contextlib
import json
import math
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from delegate_verify import limits
from delegate_verify.errors import InputError
from delegate_verify.support.text import shorten, well_formed

# A further single-byte code page, such as Windows-1251, would also fit most UTF-8 that has a bad byte.
_CODE_PAGES = ("cp1252", "gb18030", "big5", "cp932", "cp949")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# What chardet answers when no encoding fits.
_NO_MATCH = ("utf-8", 0.1)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# Python refuses to print an integer of more than 4,300 digits.
_LONGEST_PRINTABLE_BITS = 14_000
_TOO_DEEP = f"nested more than {limits.NESTING} levels deep"


def _detect(data: bytes) -> tuple[str, float]:
    """Returns the encoding, and chardet's confidence in it. What fits no encoding is UTF-8 with bad bytes."""
    import chardet  # Third-party, and not needed until a file is read.

    known = _UNICODE + _CODE_PAGES
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=known, no_match_encoding="utf-8")
    # Binary data has no encoding, and a stream that starts in ASCII may go on in UTF-8.
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8"), found["confidence"]


def encoding_of(data: bytes) -> str:
    """Returns the name of the encoding in which to read these bytes."""
    return _detect(data)[0]


def decode(data: bytes) -> str:
    """Returns the text of a file, with LF for every line end, and no byte order mark or closing Ctrl-Z."""
    text = data.decode(encoding_of(data), "replace")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def encoding_remark(data: bytes, name: object) -> str:
    """Returns a sentence that warns of a file's guessed encoding or bad bytes, or "" if it is valid Unicode."""
    encoding, confidence = _detect(data)
    if data and (encoding, confidence) == _NO_MATCH:
        return f"{name} is not valid UTF-8, and was read with its bad bytes replaced"
    if encoding.lower() in _UNICODE:
        return ""
    return f"{name} is not UTF-8, and was read as {encoding}, which is a guess"


def read_text(path: Path, limit: int = limits.DOCUMENT_BYTES) -> str:
    """Returns the decoded text of a regular file of at most `limit` bytes, or raises `InputError`."""
    return decode(read_bytes(path, limit))


def read_bytes(path: Path, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """Returns the bytes of a regular file of at most `limit` bytes, or raises `InputError`."""
    try:
        # Without O_NONBLOCK, opening a named pipe waits for a writer.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise InputError(f"{path} is not a regular file")
            with open(descriptor, "rb", closefd=False) as file:
                data = file.read(limit + 1)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path} is over the limit of {limit // limits.MIB} MiB")
    return data


def _refuse_constant(name: str) -> NoReturn:
    """Rejects `NaN` and `Infinity`, which Python's JSON parser would otherwise accept."""
    raise ValueError(f"{name} is not a JSON value")


def _parse_finite_float(literal: str) -> float:
    """Parses a JSON number, and rejects one such as `1e999` that would become infinity."""
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(f"the number {shorten(literal, 30)} is too large")
    return number


_STRICT = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_parse_finite_float)
_LENIENT = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_parse_finite_float, strict=False)


def parse_json(text: str, *, lenient: bool = True) -> Any:
    """Parses JSON or raises `InputError`. `lenient` allows raw line breaks in strings, as models write them."""
    try:
        value = (_LENIENT if lenient else _STRICT).decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    # `as_json_value` rejects deep nesting and repairs lone surrogates. It copies everything, so it runs only if needed.
    may_be_too_deep = text.count("[") + text.count("{") > limits.NESTING
    if may_be_too_deep or _SURROGATE_ESCAPE.search(text):
        return as_json_value(value, most_values=len(text), most_characters=len(text))
    return value


def parse_yaml(text: str) -> Any:
    """Parses one YAML or JSON document into plain JSON values, or raises `InputError`."""
    with contextlib.suppress(InputError):
        return as_json_value(parse_json(text))
    with _yaml_parser(text) as yaml:
        _require_small_yaml(yaml.parse(text), limits.DOCUMENT_VALUES)
    with _yaml_parser(text) as yaml:
        documents = [document for document in yaml.load_all(text) if document is not None]
    if len(documents) > 1:
        raise InputError(f"holds {len(documents)} YAML documents; keep one")
    return as_json_value(documents[0]) if documents else None


def check_yaml_syntax(text: str) -> None:
    """Raises `InputError` if the text is not YAML. It builds no values, so any tag is allowed, such as `!Ref`."""
    with _yaml_parser(text) as yaml:
        _require_small_yaml(yaml.parse(text), math.inf)


@contextlib.contextmanager
def _yaml_parser(text: str) -> Iterator[Any]:
    """Yields a safe YAML parser, and turns any error in the block into an `InputError` that names the place."""
    from ruamel.yaml import YAML  # Third-party, and not needed for JSON.
    from ruamel.yaml.error import MarkedYAMLError

    try:
        yield YAML(typ="safe", pure=True)
    except MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"not valid YAML{line}: {shorten(str(error.problem))}{_likely_cause(text, error)}") from None
    except InputError:
        raise
    except Exception as error:
        # A bad tag or escape comes out of ruamel.yaml as whatever Python raised.
        raise InputError(f"not valid YAML: {shorten(str(error))}") from None


def _likely_cause(text: str, error: Any) -> str:
    """Returns a hint to append to a YAML error, for common slips that the parser describes badly, or ""."""
    line = error.problem_mark.line if error.problem_mark else 0
    nearby = "\n".join(text.split("\n")[max(0, line - 1) : line + 1])
    if "\xa0" in nearby:
        return "; replace the no-break space near there with a plain one"
    if "escape" in str(error.problem) or "escape" in str(error.context):
        return "; write a path with / and not with a backslash"
    if "alias" in f"{error.context} {error.problem}":
        return "; put quotes around a pattern that starts with *"
    return "; remove the Markdown fence" if "```" in nearby else ""


def _require_small_yaml(events: Any, most_values: float) -> None:
    """Raises `InputError` if YAML parser events nest too deeply or, with aliases expanded, hold too many values.

    This runs before anything is built, since aliases and merge keys can make a short text grow enormously while it
    loads.
    """
    from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

    size_by_anchor: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    total = 0
    for event in events:
        if isinstance(event, CollectionStartEvent):
            open_collections.append((event.anchor, total))
        elif isinstance(event, CollectionEndEvent):
            anchor, start = open_collections.pop()
            size_by_anchor[anchor] = total - start
        if isinstance(event, AliasEvent):
            total += size_by_anchor.get(event.anchor, 1)
        elif isinstance(event, ScalarEvent | CollectionStartEvent):
            total += 1
        if len(open_collections) > limits.NESTING:
            raise InputError(_TOO_DEEP)
        if total > most_values:
            raise InputError(f"holds more than {most_values:,} values, with aliases expanded")


def as_json_value(
    value: Any, *, most_values: int = limits.DOCUMENT_VALUES, most_characters: int = 4 * limits.MIB
) -> Any:
    """Returns a copy made only of JSON's types, with well-formed strings. Raises `InputError` past a limit."""
    values = characters = 0

    def copy(item: Any, depth: int) -> Any:
        """Copies one value and all that it holds, and counts them against the limits."""
        nonlocal values, characters
        values += 1
        if values > most_values:
            raise InputError(f"holds more than {most_values:,} values, with aliases expanded")
        if depth > limits.NESTING:
            raise InputError(_TOO_DEEP)
        if isinstance(item, dict):
            return {str(copy(key, depth)): copy(inner, depth + 1) for key, inner in item.items()}
        if isinstance(item, list | tuple | set):
            return [copy(inner, depth + 1) for inner in item]
        if isinstance(item, int) and item.bit_length() > _LONGEST_PRINTABLE_BITS:
            raise InputError("holds a number that is too large")
        if item is None or isinstance(item, int):
            return item
        if isinstance(item, float) and math.isfinite(item):
            return item
        text = well_formed(str(item))
        characters += len(text)
        if characters > most_characters:
            raise InputError(f"holds more than {most_characters:,} characters, with aliases expanded")
        return text

    return copy(value, 0)
