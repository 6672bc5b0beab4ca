"""Finds signs that a changed file is damaged, whatever it was meant to hold."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Literal, NamedTuple

from delegate_verify.errors import UndecidableError
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.shell.words import word_set
from delegate_verify.support.formats import format_problem, is_binary
from delegate_verify.support.text import shorten

_NEVER_TEXT = word_set("odt ods odp epub zip gz png jpg jpeg gif webp mp3 mp4 wav parquet")
_SYNTAXES = {"json": "json", "yaml": "yaml", "yml": "yaml", "toml": "toml"}
# The first half of a merge conflict: a line "<<<<<<< HEAD", some lines, and a line "=======".
_CONFLICT = re.compile(r"^<{7} .*\n(?:.*\n){0,2000}?={7}\n", re.MULTILINE)


class Damage(NamedTuple):
    """What is wrong with a damaged file."""

    kind: Literal["format", "conflict", "syntax"]
    """`syntax` is the least certain: such formats have dialects and templates, so the file may well be sound."""
    what: str
    """Completes a sentence that starts with the file's name."""


def damage_to(file: Deliverable) -> Damage | None:
    """Returns what is wrong with a changed file, or None. Conflicts and syntax errors that it already had pass."""
    if file.problem:
        return Damage("format", f"cannot be opened: {shorten(file.problem, 120)}")
    if not file.text or file.is_a_document or is_binary(file.text):
        return None
    if file.suffix in _NEVER_TEXT:
        return Damage("format", f"holds plain text, and is not a real {file.suffix.upper()} file")
    before = file.before or ""
    if _has_conflict_markers(file.text) and not _has_conflict_markers(before):
        return Damage("conflict", "still holds conflict markers")
    problem = _syntax_problem(file.text, file.suffix)
    if problem and not _syntax_problem(before, file.suffix):
        return Damage("syntax", f"does not parse: {shorten(problem, 120)}")
    return None


def _has_conflict_markers(text: str) -> bool:
    """True if the text holds a merge conflict. A page with a code fence is excused, as it may be showing an example."""
    if "```" in text:
        return False
    return _CONFLICT.search(text) is not None


def _syntax_problem(text: str, suffix: str) -> str | None:
    """Returns the syntax error in a Python, JSON, YAML or TOML text, or None if it has none or cannot be checked."""
    if not text:
        return None
    try:
        if suffix in _SYNTAXES:
            return format_problem(text, _SYNTAXES[suffix])
        if suffix == "py":
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
    except SyntaxError as error:
        return f"{error.msg} at line {error.lineno}"
    except (UndecidableError, RecursionError, MemoryError):
        pass
    return None
