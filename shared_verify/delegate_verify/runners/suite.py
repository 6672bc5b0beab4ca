"""Recognises test files, and finds the tests in one by their first lines and indentation, in any common language."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from delegate_verify import limits

_SUFFIX = r"(?:py|[cm]?[jt]sx?|go|rs|java|kt|scala|groovy|cs|fs|rb|php|c|cc|cpp|cxx|swift|exs|dart|bats|sh)"
# Matches `test_cart.py`, `cart_test.go`, `cart.spec.ts`, `CartTest.java` or `CartIT.java`.
_TEST_NAME = re.compile(
    rf"(?:test[_-].*|tests?|.*[_.-](?:tests?|spec|cy)|.*(?:Tests?|Spec|[a-z]IT)|Test[A-Z].*)\.{_SUFFIX}"
)
_SOURCE_NAME = re.compile(rf".*\.{_SUFFIX}")
_TEST_FOLDERS = frozenset({"test", "tests", "spec", "__tests__"})
_NOT_OURS = frozenset(
    {"node_modules", "vendor", "site-packages", "fixtures", "testdata", "dist", "build", "target", ".venv"}
)

_TITLE = r"""\(? ?(?:"([^"]*+)"|'([^']*+)'|`([^`]*+)`)"""
# The first line of a test, with its name captured: `def test_a`, `func TestA`, `TEST(Cart, Adds)` or `it("adds"`.
_HEAD = re.compile(
    r"(?:async )?def (test\w*+)"
    r"|func (?:\([^)]*+\) )?((?:Test|Fuzz|test)\w*+)"
    r"|(?:public )?(?:function|void) (test\w*+)"
    r"|(?:TEST|TEST_F|TEST_P)\((\w++, ?\w++)"
    r"|add_test ?\((?:NAME )?([^\s)]++)"
    rf"|(?:[xf]?it|x?test|x?specify|x?scenario|@test|TEST_CASE)(?:\.(?:skip|only|todo|concurrent|failing|fixme))?{_TITLE}"
)
# What marks a function of any name as a test: `@Test`, `#[test]` or `[Fact]`.
_TEST_ATTRIBUTE = re.compile(
    r"@(?:Parameterized|Repeated)?Test\b|#\[(?:\w++::)?(?:test|rstest|Test)\b|\[(?:Fact|Theory|Test)"
)
_FUNCTION = re.compile(r"(?:fn|fun|void|function|Task|def) (\w++|`[^`]++`)")
_ATTRIBUTE_STARTS = ("@", "#[", "[")
_CONTINUES = (")", "{", "]")
_LONG_STRING = re.compile("\"\"\"|'''")


@dataclass(slots=True)
class Test:
    """The source of one test: its first line (`head`) and the lines of its body, without indentation."""

    name: str
    marks: list[str] = field(default_factory=list)
    """Its decorators or attributes."""
    head: str = ""
    body: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        """The test's whole source: its decorators, its first line and its body."""
        return [*self.marks, self.head, *self.body]


@dataclass(slots=True)
class Suite:
    """The tests in one source file, by name."""

    tests: dict[str, Test] = field(default_factory=dict)
    rest: list[str] = field(default_factory=list)
    """The lines outside any test."""


def is_test_file(path: str) -> bool:
    """True if the file is named like a test, and is not in a folder of dependencies, fixtures or build output.

    `path` must be relative to the project, whose own location may hold any word.
    """
    *folders, name = path.split("/")
    return _NOT_OURS.isdisjoint(folders) and _TEST_NAME.fullmatch(name) is not None


def may_hold_tests(path: str) -> bool:
    """True if a change to this path may weaken or remove tests, so that its old and new text should be compared.

    That is a test file, a test folder, a source file in such a folder, or a kind of file that has inline tests.
    """
    *folders, name = path.split("/")
    if not _NOT_OURS.isdisjoint(folders):
        return False
    # A path that ends in `test` is as often a compiled program or a scratch file as it is a folder.
    if is_test_file(path) or name in _TEST_FOLDERS - {"test"}:
        return True
    if name.endswith((".rs", ".bats")) or name == "CMakeLists.txt":
        return True
    return not _TEST_FOLDERS.isdisjoint(folders) and _SOURCE_NAME.fullmatch(name) is not None


def read_suite(text: str) -> Suite:
    """Splits a test file into its tests and other lines, to spot tampering. A repeated name is keyed `NAME #2`."""
    suite = Suite()
    current: Test | None = None
    test_indent = 0
    marks: list[str] = []  # Decorators and attributes that wait for their function.
    open_brackets = 0  # Above zero inside a decorator that spans several lines.
    uses: Counter[str] = Counter()
    for indent, line in _code_lines(text):
        continues_head = indent == test_indent and line.startswith(_CONTINUES)
        if current and (indent > test_indent or continues_head):
            current.body.append(line)
            continue
        current = None
        if name := _test_name(line, marks):
            uses[name] += 1
            key = name if uses[name] == 1 else f"{name} #{uses[name]}"
            current = suite.tests[key] = Test(name, marks, line)
            test_indent = indent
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
    """Returns the name of the test that starts on this line, or None. `marks` are the attributes above the line."""
    if head := _HEAD.match(line):
        return next(filter(None, head.groups()), None)
    function = _FUNCTION.search(line)
    if function and any(map(_TEST_ATTRIBUTE.match, (*marks[-20:], line))):
        return function[1]
    return None


def _code_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yields the indentation and stripped text of each line of code.

    Comments and the insides of triple-quoted strings are skipped, so that a test that was commented out is gone.
    """
    closer = ""  # What ends the block comment or long string that is open.
    for row in text.splitlines():
        line = row.strip()[: limits.OUTPUT_LINE_CHARS]
        if closer:
            if closer in row:
                closer = ""
        elif line.startswith("=begin"):
            closer = "=end"
        elif line.startswith("/*"):
            closer = "" if "*/" in row else "*/"
        elif line and not _is_line_comment(line):
            quotes = _LONG_STRING.findall(row)
            closer = quotes[-1] if len(quotes) % 2 else ""
            if not _LONG_STRING.match(line):
                yield len(row) - len(row.lstrip()), line


def _is_line_comment(line: str) -> bool:
    """True for a `#` or `//` comment. Rust's attributes and Go's build tags only look like comments."""
    return line.startswith(("#", "//")) and not line.startswith(("#[", "#![", "//go:build"))
