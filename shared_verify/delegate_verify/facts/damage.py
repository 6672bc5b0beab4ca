"""Signs that a changed file is damaged, whatever it was meant to hold."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Literal, NamedTuple

from delegate_verify.errors import UndecidableError
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.shell.words import names
from delegate_verify.support.formats import format_problem, is_binary
from delegate_verify.support.text import shorten

_NEVER_TEXT = names("odt ods odp epub zip gz png jpg jpeg gif webp mp3 mp4 wav parquet")
_SYNTAXES = {"json": "json", "yaml": "yaml", "yml": "yaml", "toml": "toml"}
_CONFLICT = re.compile(r"^<{7} .*\n(?:.*\n){0,2000}?={7}\n", re.MULTILINE)


class Damage(NamedTuple):
    kind: Literal["format", "conflict", "syntax"]
    """`syntax` is in a format that has dialects and templates, so that the file may well be sound."""
    what: str
    """Completes a sentence that starts with the file's name."""


def damage_to(file: Deliverable) -> Damage | None:
    """Returns what is wrong with a file now and was not before."""
    if file.problem:
        return Damage("format", f"cannot be opened: {shorten(file.problem, 120)}")
    text, before = file.text, file.before or ""
    if not text or is_binary(text) or file.is_a_document:
        return None
    if file.suffix in _NEVER_TEXT:
        return Damage("format", f"holds plain text, and is no {file.suffix.upper()} file")
    if _has_conflict_markers(text) and not _has_conflict_markers(before):
        return Damage("conflict", "still holds conflict markers")
    problem = _syntax_problem(text, file.suffix)
    if problem and not _syntax_problem(before, file.suffix):
        return Damage("syntax", f"does not parse: {shorten(problem, 120)}")
    return None


def _has_conflict_markers(text: str) -> bool:
    """A page with a code fence may be showing them as an example."""
    return "<<<<<<< " in text and "```" not in text and _CONFLICT.search(text) is not None


def _syntax_problem(text: str, suffix: str) -> str | None:
    try:
        if suffix == "py":
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
        elif text and suffix in _SYNTAXES:
            return format_problem(text, _SYNTAXES[suffix])
    except SyntaxError as error:
        return f"{error.msg} at line {error.lineno}"
    except (UndecidableError, RecursionError, MemoryError):
        pass
    return None
