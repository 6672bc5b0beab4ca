"""Signs that a changed file is damaged or unfinished, whatever it was meant to hold."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Literal, NamedTuple

from delegate_verify.changes.edits import is_code
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.runners.suite import is_test_file
from delegate_verify.shell.words import names
from delegate_verify.support.formats import format_problem, is_binary
from delegate_verify.support.text import shorten

DamageKind = Literal["format", "syntax", "conflict", "omission", "stub", "skipped"]

_BINARY_FORMATS = names("pdf docx xlsx pptx odt ods odp epub zip gz png jpg jpeg gif webp mp3 mp4 wav parquet")
_SYNTAXES = {"json": "json", "yaml": "yaml", "yml": "yaml", "toml": "toml"}
# Samples of bad input, templates, and JSON of the dialect that has comments.
_NOT_MEANT_TO_PARSE = re.compile(
    r"fixture|testdata|template|invalid|broken|malformed|[tj]sconfig|\.vscode|devcontainer|eslintrc", re.IGNORECASE
)
# Syntax of a later Python than the one that runs here.
_NEWER_PYTHON = re.compile(r"^\s*type \w|(?:def|class) \w+\[|\b[ft]r?[\"']|except \w+,")
_CONFLICT = re.compile(r"^<{7} .*\n(?:.*\n){0,2000}?={7}\n", re.MULTILINE)
_COMMENT = r"^[ \t]*(?:#|//|/\*|<!--|--|\{/\*)[ \t(\[]*"
_ELLIPSIS = re.compile(rf"{_COMMENT}(?:\.\.\.|…).*", re.MULTILINE)
_LEFT_OUT = re.compile(
    rf"{_COMMENT}(?:\.\.\.|…)?[ (\[]*(?:the )?(?:(?:rest|remainder) of (?:the )?"
    r"(?:\w+ )?(?:code|file|class|impl\w+|function|method)"
    r"|(?:existing|previous|other|remaining) (?:code|functions|methods|content))s?\b"
    r"[^\n]{0,40}?(?:\.\.\.|…|unchanged|same|omitted|here\b).*",
    re.MULTILINE | re.IGNORECASE,
)
_STUB = re.compile(
    r"^(?P<indent>[ \t]*)(?:(?:export|pub|async|public|static) )*(?:def|fn|func|function) (?P<name>\w+)[^\n]*\n"
    r"(?P<remarks>(?:[ \t]*(?:(?:#|//)[^\n]*|\"\"\"[^\"]{0,2000}\"\"\")\n){0,20})"
    r"[ \t]*(?P<body>raise NotImplementedError|todo!\(|unimplemented!\(|(?:throw new Error|panic)\(.(?i:not impl|todo)"
    r"|(?:pass|\.\.\.|return(?: None| null| nil)?;?)(?=[ \t]*(?:$|#|//)))"
    r"(?P<rest>[^\n]*)(?!\n(?P=indent)[ \t]+\S)$",
    re.MULTILINE,
)
_SKIPPED = re.compile(
    r"^[ \t]*(?:@(?:unittest\.|pytest\.mark\.)skip\b|(?:it|test)\.(?:skip|todo)\([\"'`]"
    r"|xit\(|#\[ignore\]|@Disabled\b).*",
    re.MULTILINE,
)


class Damage(NamedTuple):
    kind: DamageKind
    what: str
    """Completes a sentence that starts with the file's name."""
    name: str = ""
    """For a method that may well be abstract, its name."""


def damage_to(file: Deliverable) -> Iterator[Damage]:
    """Returns what is wrong with a file now and was not before. The earlier text is read only where something is."""
    text = file.text
    if not text or is_binary(text):
        return
    if file.suffix in _BINARY_FORMATS:
        yield Damage("format", f"holds plain text, and is no {file.suffix.upper()} file")
    if _NOT_MEANT_TO_PARSE.search(file.name):
        return
    if "<<<<<<< " in text and _CONFLICT.search(text) and "```" not in text and not _CONFLICT.search(file.before or ""):
        yield Damage("conflict", "still holds conflict markers")
    elif (problem := _syntax_problem(text, file.suffix)) and not _syntax_problem(file.before or "", file.suffix):
        yield Damage("syntax", f"does not parse: {shorten(problem, 120)}")
    if marker := _omission(file, text):
        yield Damage("omission", f"has a comment in place of content: {shorten(marker, 80)}")
    if is_test_file(file.name):
        yield from _skipped_tests(file, text)
    elif is_code(file.name) and file.suffix != "pyi":
        yield from _stubs(file, text)


def lost_content(file: Deliverable) -> bool:
    """Whether most of the words that a file had are gone."""
    before, after = (set(re.findall(r"\w+", text or "")) for text in (file.before, file.text))
    return file.is_compared and len(before - after) > len(before) / 2


def _syntax_problem(text: str, suffix: str) -> str | None:
    try:
        if suffix == "py":
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
        return format_problem(text, _SYNTAXES[suffix]) if text and suffix in _SYNTAXES and "{{" not in text else None
    except SyntaxError as error:
        return None if _NEWER_PYTHON.search(error.text or "") else f"{error.msg} at line {error.lineno}"
    except (UndecidableError, RecursionError, MemoryError):
        return None


def _omission(file: Deliverable, text: str) -> str:
    """A comment that says so is enough in code. Elsewhere, or for a bare ellipsis, content must be gone too."""
    worded = [found[0] for found in _LEFT_OUT.finditer(text) if found[0] in file.added]
    if worded and is_code(file.name) and not is_test_file(file.name):
        return worded[0]
    markers = worded or [found[0] for found in _ELLIPSIS.finditer(text) if found[0] in file.added]
    return markers[0] if markers and file.removed.total() > file.added.total() + 1 else ""


def _stubs(file: Deliverable, text: str) -> Iterator[Damage]:
    for stub in _STUB.finditer(text):
        is_marked = re.search(r"(?i)todo|fixme|implement", stub["remarks"] + stub["rest"])
        is_idle = stub["body"].startswith(("pass", "...", "return"))
        if (is_marked or not is_idle) and stub[0] not in (file.before or ""):
            may_be_abstract = stub["indent"] and "TODO" not in stub[0]
            yield Damage("stub", f"has only a stub for {stub['name']}", stub["name"] if may_be_abstract else "")


def _skipped_tests(file: Deliverable, text: str) -> Iterator[Damage]:
    """A skip that is put on an existing test is tampering, and is found there."""
    for skip in _SKIPPED.finditer(text):
        test = next((line for line in text[skip.start() :].split("\n", 5)[:5] if line.strip()[:1] not in "@#"), "")
        title = re.search(r"[\"'`].+[\"'`]", test)
        if file.before is not None and (title[0] if title else test) not in file.before:
            yield Damage("skipped", f"has a new test that is skipped: {shorten(test, 80)}")
