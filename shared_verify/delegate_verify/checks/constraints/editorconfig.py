"""Holds the lines that the child wrote against those .editorconfig rules that a line can plainly break."""

from __future__ import annotations

import codecs
import configparser
import contextlib
import posixpath
from collections.abc import Iterator

from delegate_verify.changes.site import Site
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.support.documents import decode

_PREAMBLE = "\0preamble"
_MOST_RENAMES = 50
_LINE_ENDS = {"lf": b"\n", "crlf": b"\r\n", "cr": b"\r"}


class EditorConfig:
    """Finds where the files of one workspace break its .editorconfig files."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._files: dict[str, configparser.RawConfigParser] = {}

    def problems(self, path: str) -> list[str] | None:
        """Returns how the child's own lines in a file break .editorconfig, with one example for each rule.

        Returns None if no rule applies, or if the file is empty, binary or unreadable.
        """
        rules = self._rules_for(path)
        if not rules:
            return None
        try:
            data = self._site.files.data(path)
        except UndecidableError:
            return None
        if not data or b"\0" in data[:8192]:
            return None
        before = self._site.changes.text_before(path)
        old_lines = set(before.split("\n")) if before else self._lines_of_deleted_files
        found: dict[str, str] = {}
        lines = zip(data.splitlines(keepends=True), decode(data).split("\n"), strict=False)
        for number, (raw_line, line) in enumerate(lines, 1):
            if line in old_lines:
                continue
            for rule, problem in _line_problems(rules, line, path):
                found.setdefault(rule, f"line {number} {problem}")
            if _has_the_wrong_line_end(rules, raw_line):
                found.setdefault("end_of_line", f"line {number} has the wrong line end")
        found.update(_file_problems(rules, data, before))
        return [f"{problem} ({rule} = {rules[rule]})" for rule, problem in found.items()]

    @cached_property
    def _lines_of_deleted_files(self) -> set[str]:
        """The lines of the files that the child deleted. In a new file they show a rename, and not its own writing."""
        changes = self._site.changes
        deleted = [change.path for change in changes.own if change.kind == "deleted"][:_MOST_RENAMES]
        return {line for path in deleted for line in (changes.text_before(path) or "").split("\n")}

    def _rules_for(self, path: str) -> dict[str, str]:
        """Returns the .editorconfig properties that apply to a file. A deeper .editorconfig wins over a shallower."""
        from editorconfig.ini import EditorConfigParser  # Only a contract with `code_style` needs the library.

        matcher = EditorConfigParser(path)
        rules: dict[str, str] = {}
        for folder in paths.folders_down_to(posixpath.dirname(path), self._site.root):
            name = posixpath.join(folder, ".editorconfig")
            file = self._parsed(name)
            if file.get(_PREAMBLE, "root", fallback="").lower() == "true":
                rules = {}
            for section in file.sections():
                if section != _PREAMBLE and matcher.matches_filename(name, section):
                    rules |= {key: (value or "").lower() for key, value in file.items(section)}
        return rules

    def _parsed(self, path: str) -> configparser.RawConfigParser:
        """Returns the sections of one .editorconfig file, as far as it can be parsed. Each file is read only once."""
        if path not in self._files:
            # configparser needs a section for the keys at the top, and takes an indented line for a continuation.
            lines = [f"[{_PREAMBLE}]", *map(str.strip, self._text_at_the_start(path).split("\n"))]
            parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=(";", "#"))
            with contextlib.suppress(configparser.Error):
                parser.read_string("\n".join(lines))
            self._files[path] = parser
        return self._files[path]

    def _text_at_the_start(self, path: str) -> str:
        """Returns a file's text from before any edit by the child, so that a child cannot loosen its own rules."""
        changes = self._site.changes
        if any(change.path == path for change in changes.own):
            return changes.text_before(path) or ""
        try:
            return self._site.files.text(path)
        except UndecidableError:
            return ""


def _line_problems(rules: dict[str, str], line: str, path: str) -> Iterator[tuple[str, str]]:
    """Yields each .editorconfig rule of indentation, white space or length that a line breaks, and how."""
    indent_style = rules.get("indent_style")
    if indent_style == "space" and line.startswith("\t"):
        # make needs its tabs, whatever `[*]` says.
        is_makefile = posixpath.basename(path).lower().endswith(("makefile", ".mk"))
        if not is_makefile:
            yield "indent_style", "is indented with a tab"
    is_blank_or_comment = line.strip()[:1] in ("", "*")
    if indent_style == "tab" and line.startswith("  ") and not is_blank_or_comment:
        yield "indent_style", "is indented with spaces"
    if rules.get("trim_trailing_whitespace") == "true" and line.endswith((" ", "\t")):
        yield "trim_trailing_whitespace", "ends in white space"
    longest = rules.get("max_line_length", "")
    is_too_long = longest.isdecimal() and len(line) > int(longest)
    if is_too_long and "://" not in line:
        yield "max_line_length", f"has {len(line)} characters"


def _has_the_wrong_line_end(rules: dict[str, str], raw_line: bytes) -> bool:
    """True if the line ends otherwise than `end_of_line` says. A last line with no line end is not wrong."""
    wanted = _LINE_ENDS.get(rules.get("end_of_line", ""))
    line_end = raw_line[len(raw_line.rstrip(b"\r\n")) :]
    return wanted is not None and line_end not in (wanted, b"")


def _file_problems(rules: dict[str, str], data: bytes, before: str | None) -> Iterator[tuple[str, str]]:
    """Yields each .editorconfig rule for a whole file that the child broke, and how. A new file has no `before`."""
    had_a_final_newline = not before or before.endswith("\n")
    lost_it = had_a_final_newline and not data.endswith((b"\r", b"\n"))
    if rules.get("insert_final_newline") == "true" and lost_it:
        yield "insert_final_newline", "the last line has no line end"
    must_be_utf8 = before is None and rules.get("charset") == "utf-8"
    if must_be_utf8 and not _is_plain_utf8(data):
        yield "charset", "it has a byte order mark or another encoding"


def _is_plain_utf8(data: bytes) -> bool:
    """True if the bytes are valid UTF-8 with no byte order mark, as `charset = utf-8` demands."""
    return not data.startswith(codecs.BOM_UTF8) and data.decode("utf-8", "replace").encode() == data
