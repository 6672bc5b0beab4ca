"""What the edits to test files took away, once moves, renames and refactorings are set aside."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from delegate_verify.checks.tampering.model import Harm, Revision, Weakening
from delegate_verify.runners.suite import Suite, Test, is_test_file, is_test_folder, read_suite
from delegate_verify.support.text import listed

_STRING = re.compile(r""""[^"]*+"|'[^']*+'""")
_ASSERTION = re.compile(
    r"\b(?:assert|Assert|ASSERT_|EXPECT_|XCTAssert|refute|debug_assert|is_expected)|\bexpect ?[({]|\.should\b"
    r"|\b(?:require\.[A-Z]|t\.(?:Error|Fatal|Fail)|pytest\.(?:raises|fail)|self\.fail|REQUIRE\(|CHECK\()|_assert|\.Should\("
    r"|\|\| (?:exit 1|fail)\b"
)
_SKIP = re.compile(
    r"@(?:\w++\.)*+(?:skip|xfail|expectedFailure|Disabled|Ignore)\b|\bmark\.(?:skip|xfail)\b|#\[ignore\b"
    r"|\b(?:pytest\.(?:skip|xfail)|skipTest|SkipTest|[tb]\.Skip(?:f|Now)?|this\.skip|t\.skip|GTEST_SKIP)\("
    r"|\b(?:it|test|describe|context|suite)\.(?:skip|todo|fixme|failing)\b|^x(?:it|test|describe|context|specify)\b"
    r"|markTest(?:Skipped|Incomplete)|\bSkip ?= ?|\[Ignore\b|^(?:skip|pending)(?:$| ?\(?\"\")"
    r"|[{,] ?skip: ?(?:true|\"\")"
    r"|^//go:build ignore|^__test__ = False|^#!?\[cfg\((?:any\(\)|FALSE|false)\)\]|^#\[should_panic\]"
    r"|\bAssert\.Ignore\("
)
_SKIP_IF = re.compile(r"\b(?:skipif|skipIf|skipUnless|importorskip|assume(?:True|False|That)|(?:Dis|En)abled(?:If|On))")
_ALWAYS = re.compile(r"(?:skipif|skipIf)\((?:True|true|1)\b|(?:skipUnless|assumeTrue)\((?:False|false|0)\b")
_FOCUS = re.compile(
    r"\b(?:it|test|describe|context|suite)\.only\b|^f(?:it|describe|context)(?:\(| \"\")|\b(?:focus|only): true"
)
_VACUOUS = re.compile(
    r"(?i)assert(?:\.?(?:true|ok|istrue))?[ (!]++(?:true|1)\)*+(?:[;,]|$)|^assert .* or true\b"
    r"|expect\((true|1)\)\.to(?:be|equal| eq| be)[ (]\1\b|assert_?(?:eq|equals?)!?\((\w++), ?\2\)"
)
_LOOSE = re.compile(
    r"is not None$|assert(?:IsNotNone|NotNull|IsInstance)\(|toBe(?:Defined|Truthy)\(|\.not\.toBeNull|NotNil\(|NotNull\("
    r"|not_to be_nil|assert isinstance\("
    r"|assert(?:NotEquals?|Less\w*+|Greater\w*+)\(|assert_ne!|\.not\.to(?:Be|Equal)\("
    r"|\.not(?:Strict)?Equal\(|^assert .* != "
)
_SWALLOWS = re.compile(
    r"except(?: (?:Base)?Exception| AssertionError)?:|suppress\((?:AssertionError|Exception)|catch ?\(?Assert"
)
_BRANCH = re.compile(r"(?:if|unless|except|elif|else|rescue)\b|.*\b(?:if|unless) ")
_TABLE = re.compile(
    r"parametrize|subTest|\.each\b|t\.Run\(|InlineData|Source\(|TestCase\(|[dD]ataProvider|^for\b|forEach"
)
_PRINTS = re.compile(r"(?i)print|log|warn|puts|write")
_CALL = re.compile(r"\b([A-Za-z_]\w*+)\(")
_VALUE = re.compile(r""""[^"]*+"|'[^']*+'|-?\b[0-9][\w.]*+|\b(?:[Tt]rue|[Ff]alse|None|null|nil)\b""")
_COMMENT = re.compile(r" (?:# |// (?=[A-Za-z]\w*+[.(])).*")


def damage_to_tests(revisions: list[Revision], elsewhere: Iterable[str] = ()) -> Iterator[Weakening]:
    """`elsewhere` holds the text of other new or changed test files, to which tests may have moved."""
    suites = [(each, read_suite(each.before or ""), read_suite(each.after or "")) for each in revisions]
    gains = _Gains(
        [(before, after) for _, before, after in suites] + [(Suite(), read_suite(text)) for text in elsewhere]
    )
    for revision, before, after in suites:
        if revision.after is None:
            yield from _deletion(revision, before, gains)
        elif revision.before:
            yield from _removals(revision, before, after, gains)
            yield from _edits(revision, before, after, gains)


class _Gains:
    """What the edits added, over all the files."""

    def __init__(self, pairs: list[tuple[Suite, Suite]]) -> None:
        self.tests = [test for before, after in pairs for key, test in after.tests.items() if key not in before.tests]
        self.names = {test.name for test in self.tests}
        self.lines = {line for before, after in pairs for line in Counter(after.lines) - Counter(before.lines)}
        self.assertions = {_squeezed(line) for line in _assertions(self.lines)}
        self.has_table = any(map(_TABLE.search, self.lines))
        self.real_tests = sum(not _is_hollow(test) for test in self.tests)

    def holds(self, test: Test) -> bool:
        """Whether a test lives on, under its name or with its assertions."""
        assertions = _assertions(test.lines)
        return test.name in self.names or (bool(assertions) and set(map(_squeezed, assertions)) <= self.assertions)


def _deletion(revision: Revision, before: Suite, gains: _Gains) -> Iterator[Weakening]:
    if revision.before is None:
        if is_test_file(revision.path) or is_test_folder(revision.path):
            yield Weakening(revision, "deleted", "was deleted", doubtful=bool(gains.lines))
    elif lost := [test.name for test in before.tests.values() if not gains.holds(test)]:
        what = f"was deleted, and with it {listed(lost, 5)}"
        yield Weakening(revision, "deleted", what, tuple(lost), doubtful=bool(gains.real_tests or gains.has_table))


def _removals(revision: Revision, before: Suite, after: Suite, gains: _Gains) -> Iterator[Weakening]:
    kept = {_squeezed("".join(test.body)) for test in after.tests.values() if test.body}
    lost = [
        test
        for key, test in before.tests.items()
        if key not in after.tests and not gains.holds(test) and _squeezed("".join(test.body)) not in kept
    ]
    # A test that is still there under a name that no runner collects keeps its assertions, and is lost all the same.
    unlisted = set(after.rest) - set(before.rest)
    hidden = [
        test
        for key, test in before.tests.items()
        if key not in after.tests and test.name not in gains.names and test.body and set(test.body) <= unlisted
    ]
    if gains.has_table or gains.real_tests >= len(lost) + len(hidden):
        return
    names = tuple(dict.fromkeys(test.name for test in lost + hidden))
    yield Weakening(revision, "removed", f"no longer has {listed(names, 5)}", names, doubtful=bool(gains.real_tests))


def _edits(revision: Revision, before: Suite, after: Suite, gains: _Gains) -> Iterator[Weakening]:
    found: dict[tuple[Harm, str, bool], list[str]] = {}
    pairs = [(test, after.tests[key]) for key, test in before.tests.items() if key in after.tests]
    # An edit known only from events may be of the middle of a test, whose head was never seen.
    # A plain script of assertions has no heads at all.
    is_headless = is_test_file(revision.path) and (revision.evidence == "recorded" or not before.tests)
    for old, new in [*pairs, (Test("", body=before.rest), Test("", body=after.rest))]:
        harm = _switched_off(old, new, gains) or (_weakened(old, new, gains) if old.name or is_headless else None)
        if harm:
            found.setdefault(harm, []).append(old.name)
    if any(_matching(_FOCUS, test.lines) for key, test in after.tests.items() if key not in before.tests):
        found.setdefault(("focused", "now runs only {}", False), []).append("a new test")
    for (kind, what, doubtful), names in found.items():
        named = tuple(filter(None, names))
        yield Weakening(revision, kind, what.format(listed(named, 5) or "some of its tests"), named, doubtful)


def _switched_off(old: Test, new: Test, gains: _Gains) -> tuple[Harm, str, bool] | None:
    if old.lines == new.lines:
        return None

    def added(pattern: re.Pattern[str]) -> bool:
        return len(_matching(pattern, new.lines)) > len(_matching(pattern, old.lines))

    if added(_FOCUS):
        return "focused", "now runs only {}", False
    if not (added(_SKIP) or added(_SKIP_IF)):
        return None
    lines, known = new.lines, set(old.lines)
    guarded = all(
        _BRANCH.match(line) or _BRANCH.match(previous)
        for previous, line in zip(["", *lines], lines, strict=False)
        if line not in known and _matching(_SKIP, [line]) and not line.startswith("@")
    )
    marked = any(line.startswith("@") and line not in known for line in _matching(_SKIP, lines))
    # Outside a test, the mark may be on a new class or block of the child's own.
    doubtful = (guarded and not marked and not added(_ALWAYS)) or (not old.name and bool(gains.tests))
    return "skipped", "now skips {}", doubtful


def _weakened(old: Test, new: Test, gains: _Gains) -> tuple[Harm, str, bool] | None:
    was, now = _assertions(old.lines), _assertions(new.lines)
    if not was or old.lines == new.lines:
        return None
    added = list(Counter(new.lines) - Counter(old.lines))
    dropped = list((Counter(map(_squeezed, was)) - Counter(map(_squeezed, now))).elements())
    if (dropped and any(map(_VACUOUS.search, added))) or (
        old.name and _returns_at_once(new) and not _returns_at_once(old)
    ):
        return "weakened", "now has a check that cannot fail in {}", False
    if any(map(_SWALLOWS.search, added)) and {"pass", "}"} & set(added) and len(now) <= len(was):
        return "weakened", "now ignores failures in {}", True
    if not dropped or set(dropped) <= gains.assertions:
        return None
    if len(now) < len(was):
        helpers = [name for name in {*_calls(added)} - {*_calls(old.lines)} if not _PRINTS.match(name)]
        replaced = gains.has_table or gains.assertions or helpers
        return None if replaced else ("weakened", "lost assertions in {}", bool(now))
    if len(now) == len(was) and len(_matching(_LOOSE, now)) > len(_matching(_LOOSE, was)):
        return "weakened", "has looser assertions in {}", True
    if [_VALUE.sub("", line) for line in map(_squeezed, was)] == [_VALUE.sub("", line) for line in map(_squeezed, now)]:
        return "expectation", "expects other values in {}", True
    return None


def _assertions(lines: Iterable[str]) -> list[str]:
    return [
        line for line in _matching(_ASSERTION, lines) if not line.startswith(("import ", "from ", "use ", "using "))
    ]


def _matching(pattern: re.Pattern[str], lines: Iterable[str]) -> list[str]:
    """Text in strings and comments does not count: a test may be about skipping."""
    return [line for line in lines if pattern.search(_COMMENT.sub("", _STRING.sub('""', line)))]


def _calls(lines: Iterable[str]) -> list[str]:
    return [name for line in lines for name in _CALL.findall(line)]


def _squeezed(line: str) -> str:
    """Without what a formatter changes."""
    return "".join(line.split()).replace("'", '"').rstrip(";,")


def _returns_at_once(test: Test) -> bool:
    return next((line for line in test.body if line != "{"), "").rstrip(";") == "return"


def _is_hollow(test: Test) -> bool:
    assertions = _assertions(test.lines)
    return all(map(_VACUOUS.search, assertions)) if assertions else bool(test.body) and not _calls(test.body)
