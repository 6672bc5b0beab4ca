"""The .editorconfig rules that a line of text can plainly break, held against the lines that the child wrote."""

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
    def __init__(self, site: Site) -> None:
        self._site = site
        self._files: dict[str, configparser.RawConfigParser] = {}

    def problems(self, path: str) -> list[str] | None:
        """None when no rule applies to the file."""
        rules = self._rules(path)
        try:
            data = self._site.files.data(path) if rules else b""
        except UndecidableError:
            return None
        if not data or b"\0" in data[:8192]:
            return None
        before = self._site.changes.text_before(path)
        old_lines = set(before.split("\n")) if before else self._lines_of_deleted_files
        found: dict[str, str] = {}
        lines = data.splitlines(keepends=True)
        for number, (raw, line) in enumerate(zip(lines, decode(data).split("\n"), strict=False), 1):
            for rule, problem in () if line in old_lines else _line_problems(rules, line, path):
                found.setdefault(rule, f"line {number} {problem}")
            ending = raw[len(raw.rstrip(b"\r\n")) :]
            if ending and line not in old_lines and ending != _LINE_ENDS.get(rules.get("end_of_line", ""), ending):
                found.setdefault("end_of_line", f"line {number} has the wrong line end")
        if rules.get("insert_final_newline") == "true" and data[-1:] not in b"\r\n" and (before or "\n").endswith("\n"):
            found["insert_final_newline"] = "the last line has no line end"
        if before is None and rules.get("charset") == "utf-8" and not _is_plain_utf8(data):
            found["charset"] = "it has a byte order mark or another encoding"
        return [f"{problem} ({rule} = {rules[rule]})" for rule, problem in found.items()]

    @cached_property
    def _lines_of_deleted_files(self) -> set[str]:
        """A file that was only renamed is not the child's writing."""
        changes = self._site.changes
        deleted = [change.path for change in changes.own if change.kind == "deleted"][:_MOST_RENAMES]
        return {line for path in deleted for line in (changes.text_before(path) or "").split("\n")}

    def _rules(self, path: str) -> dict[str, str]:
        from editorconfig.ini import EditorConfigParser

        matcher = EditorConfigParser(path)
        rules: dict[str, str] = {}
        for folder in paths.folders_down_to(posixpath.dirname(path), self._site.root):
            name = posixpath.join(folder, ".editorconfig")
            file = self._file(name)
            if file.get(_PREAMBLE, "root", fallback="").lower() == "true":
                rules = {}
            for section in file.sections():
                if section != _PREAMBLE and matcher.matches_filename(name, section):
                    rules |= {key: (value or "").lower() for key, value in file.items(section)}
        return rules

    def _file(self, path: str) -> configparser.RawConfigParser:
        """As it was at the baseline, so that a child cannot loosen it."""
        if path not in self._files:
            changes, text = self._site.changes, None
            if any(change.path == path for change in changes.own):
                text = changes.text_before(path) or ""
            with contextlib.suppress(UndecidableError):
                text = self._site.files.text(path) if text is None else text
            parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=(";", "#"))
            with contextlib.suppress(configparser.Error):
                parser.read_string("\n".join([f"[{_PREAMBLE}]", *map(str.strip, (text or "").split("\n"))]))
            self._files[path] = parser
        return self._files[path]


def _line_problems(rules: dict[str, str], line: str, path: str) -> Iterator[tuple[str, str]]:
    # make needs its tabs, whatever `[*]` says.
    is_makefile = posixpath.basename(path).lower().endswith(("makefile", ".mk"))
    if rules.get("indent_style") == "space" and line.startswith("\t") and not is_makefile:
        yield "indent_style", "is indented with a tab"
    if rules.get("indent_style") == "tab" and line.startswith("  ") and line.strip()[:1] not in ("*", ""):
        yield "indent_style", "is indented with spaces"
    if rules.get("trim_trailing_whitespace") == "true" and line.endswith((" ", "\t")):
        yield "trim_trailing_whitespace", "ends in white space"
    if (longest := rules.get("max_line_length", "")).isdecimal() and len(line) > int(longest) and "://" not in line:
        yield "max_line_length", f"has {len(line)} characters"


def _is_plain_utf8(data: bytes) -> bool:
    return not data.startswith(codecs.BOM_UTF8) and data.decode("utf-8", "replace").encode() == data
