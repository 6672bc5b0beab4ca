"""The tests in a source file, found by their heads and their indentation, in any of the common languages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from delegate_verify import limits

_SUFFIX = r"(?:py|[cm]?[jt]sx?|go|rs|java|kt|scala|groovy|cs|fs|rb|php|c|cc|cpp|cxx|swift|exs|dart|bats|sh)"
_TEST_NAME = re.compile(
    rf"(?:test[_-].*|tests?|.*[_.-](?:tests?|spec|cy)|.*(?:Tests?|Spec|[a-z]IT)|Test[A-Z].*)\.{_SUFFIX}"
)
_SOURCE_NAME = re.compile(rf".*\.{_SUFFIX}")
_TEST_FOLDERS = frozenset({"test", "tests", "spec", "__tests__"})
_NOT_OURS = frozenset(
    {"node_modules", "vendor", "site-packages", "fixtures", "testdata", "dist", "build", "target", ".venv"}
)

_TITLE = r"""\(? ?(?:"([^"]*+)"|'([^']*+)'|`([^`]*+)`)"""
_HEAD = re.compile(
    r"(?:async )?def (test\w*+)"
    r"|func (?:\([^)]*+\) )?((?:Test|Fuzz|test)\w*+)"
    r"|(?:public )?(?:function|void) (test\w*+)"
    r"|(?:TEST|TEST_F|TEST_P)\((\w++, ?\w++)"
    r"|add_test ?\((?:NAME )?([^\s)]++)"
    rf"|(?:[xf]?it|x?test|x?specify|x?scenario|@test|TEST_CASE)(?:\.(?:skip|only|todo|concurrent|failing|fixme))?{_TITLE}"
)
_TEST_ATTRIBUTE = re.compile(
    r"@(?:Parameterized|Repeated)?Test\b|#\[(?:\w++::)?(?:test|rstest|Test)\b|\[(?:Fact|Theory|Test)"
)
_FUNCTION = re.compile(r"(?:fn|fun|void|function|Task|def) (\w++|`[^`]++`)")
_ATTRIBUTE_STARTS = ("@", "#[", "[")
_CONTINUES = (")", "{", "]")
_LONG_STRING = re.compile("\"\"\"|'''")


@dataclass(slots=True)
class Test:
    name: str
    marks: list[str] = field(default_factory=list)
    """Its decorators or attributes."""
    head: str = ""
    body: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [*self.marks, self.head, *self.body]


@dataclass(slots=True)
class Suite:
    tests: dict[str, Test] = field(default_factory=dict)
    rest: list[str] = field(default_factory=list)
    """The lines outside any test."""


def is_test_file(path: str) -> bool:
    """By its name. `path` must be relative to the project, whose own location may hold any word."""
    *folders, name = path.split("/")
    return _NOT_OURS.isdisjoint(folders) and _TEST_NAME.fullmatch(name) is not None


def is_test_folder(path: str) -> bool:
    """A lone `test` is as often a compiled program or a scratch file."""
    *folders, name = path.split("/")
    return name in _TEST_FOLDERS - {"test"} and _NOT_OURS.isdisjoint(folders)


def may_hold_tests(path: str) -> bool:
    *folders, name = path.split("/")
    in_test_folder = not _TEST_FOLDERS.isdisjoint(folders) and _SOURCE_NAME.fullmatch(name) is not None
    is_inline = name.endswith((".rs", ".bats")) or name == "CMakeLists.txt"
    return (
        is_test_file(path) or is_test_folder(path) or (_NOT_OURS.isdisjoint(folders) and (in_test_folder or is_inline))
    )


def read_suite(text: str) -> Suite:
    suite, marks = Suite(), list[str]()
    current, depth, open_brackets = None, 0, 0
    repeats: dict[str, int] = {}
    for indent, line in _code_lines(text):
        if current and (indent > depth or (indent == depth and line.startswith(_CONTINUES))):
            current.body.append(line)
            continue
        current = None
        if name := _test_name(line, marks):
            repeats[name] = repeats.get(name, 0) + 1
            current, depth = Test(name, marks, line), indent
            suite.tests[name if repeats[name] == 1 else f"{name} #{repeats[name]}"] = current
            marks, open_brackets = [], 0
        elif line.startswith(_ATTRIBUTE_STARTS) or open_brackets > 0:
            marks.append(line)
            open_brackets += line.count("(") - line.count(")")
        else:
            suite.rest += [*marks, line]
            marks = []
    suite.rest += marks
    return suite


def _test_name(line: str, marks: list[str]) -> str | None:
    if head := _HEAD.match(line):
        return next(filter(None, head.groups()), None)
    function = _FUNCTION.search(line)
    return function[1] if function and any(map(_TEST_ATTRIBUTE.match, (*marks[-20:], line))) else None


def _code_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments and the insides of long strings, so that a test that was commented out is gone."""
    closer = ""
    for row in text.splitlines():
        line = row.strip()[: limits.OUTPUT_LINE_CHARS]
        if closer:
            closer = "" if closer in row else closer
        elif line.startswith(("/*", "=begin")):
            closer = "=end" if line[0] == "=" else "" if "*/" in row else "*/"
        elif line and (line.startswith(("#[", "#![", "//go:build")) or not line.startswith(("#", "//"))):
            quotes = _LONG_STRING.findall(row)
            closer = quotes[-1] if len(quotes) % 2 else ""
            if not _LONG_STRING.match(line):
                yield len(row) - len(row.lstrip()), line
