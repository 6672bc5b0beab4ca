"""Edits to a runner's configuration that leave tests out, or let a failing run pass."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatch

from delegate_verify import limits
from delegate_verify.checks.tampering.model import Revision, Weakening
from delegate_verify.runners.suite import is_test_file
from delegate_verify.support.text import listed, shorten

_RUNS_TESTS = (
    r"\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|node --test"
    r"|(?:go|cargo|dotnet|npm|pnpm|yarn|bun|mvn|mvnw|gradle|gradlew|make|manage\.py) test)\b"
)
_IGNORED_FAILURE = rf"{_RUNS_TESTS}[^\n]*?(?:\|\| ?(?:true|:|exit 0|echo)|; ?(?:true|exit 0))"
_VALUE = r"""[= ]["', ]*+[^\s"',]"""
_PYTEST_FILTER = (
    rf"--deselect{_VALUE}++|--ignore(?:-glob)?{_VALUE}*test[^\s\"',]*+|--collect-only"
    r"""|(?<![\w-])-[km][= "',\\]*+not [\w-]++|addopts[^\n]*(?<![\w-])-k[= "',]++\w++"""
)
_COMMAND_FILTER = (
    rf"{_IGNORED_FAILURE}|{_PYTEST_FILTER}|--(?:testPathIgnorePatterns|test-skip-pattern|testNamePattern){_VALUE}++"
    r"|go test [^\n]*-skip[= ]\S++"
)
_IDLE_SCRIPT = r""""test" ?: ?"(?:true|:|exit 0|echo(?:[^"&|\\]|\\.)*+(?:&& exit 0)?|)\""""
_CONFTEST = (
    r"def pytest_ignore_collect|\bitems\.(?:remove|clear|pop)\(|\bitems\[:\] ?=|\bdel items\b|\.exitstatus = 0"
    r"""|\.outcome = ["'](?:passed|skipped)|add_marker\([^\n]{0,40}(?:skip|xfail)|\b_exit\(0\)"""
)
_TASK_FILES = r"(?:GNUm|M|m)akefile|[Jj]ustfile|.*test.*\.sh"
_RULES = {
    r"\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|noxfile\.py": _COMMAND_FILTER,
    r"conftest\.py": _CONFTEST,
    r"package\.json|composer\.json": f"{_IDLE_SCRIPT}|{_COMMAND_FILTER}",
    r"(?:jest|vitest|vite)\.config\.\w+": r"testNamePattern[^\n]*+|dangerouslyIgnoreUnhandledErrors: true",
    r"\.mocharc(?:\.\w+)?": r"\b(?:f?grep|invert)\b[^\n]*+",
    rf"{_TASK_FILES}|\.?mise\.toml|Taskfile\.ya?ml": rf"{_COMMAND_FILTER}|^\t@?-[^\n]*{_RUNS_TESTS}",
    r"(?:ci|tests?|main|build|\.gitlab-ci)\.ya?ml": _COMMAND_FILTER,
    r"pom\.xml|maven\.config": (
        r"<(?:skipTests|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>true|-DskipTests"
        r"|<exclude>[^<\n]*Test[^<\n]*+"
    ),
    r"build\.gradle(?:\.kts)?": (
        r"ignoreFailures ?=? ?true|excludeTestsMatching[^\n]*+|\bexclude[ (]++[\"'][^\n]*Test[^\n]*+"
        r"|\btest(?:\.| ?\{\s{0,40}+)enabled ?= ?false"
    ),
    r"\.rspec": r"--exclude-pattern[^\n]*+|--tag ~\S++|--failure-exit-code[= ]0|--dry-run",
    r"phpunit\.xml(?:\.dist)?": r"<exclude>[^<\n]*[tT]est[^<\n]*+",
    r"Cargo\.toml": r"^autotests = false",
    r"CMakeLists\.txt": r"set_tests_properties\([^)]{0,300}\b(?:DISABLED|WILL_FAIL) (?:TRUE|True|ON|1)",
    r".*\.(?:csproj|runsettings)": (
        r"<IsTestProject>false|<Compile Remove=\"[^\"\n]*Test[^\"\n]*+|<\w*TestCaseFilter>[^<\n]++"
    ),
}
_IGNORE_LISTS = {
    r"conftest\.py": r"collect_ignore(?:_glob)?",
    r"package\.json|jest\.config\.\w+": r"testPathIgnorePatterns",
    r"(?:vitest|vite)\.config\.\w+|\.mocharc(?:\.\w+)?": r"exclude|ignore",
}
_LIST = r"""["']? ?[:=]\s{0,40}+(\[[^\]]{0,2000}+|[^\n]*+(?:\n[ \t]++[^\n]++){0,50}+)"""
_PLACES = {
    r"\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini": rf"\b(?:testpaths|python_files){_LIST}",
    r"package\.json|jest\.config\.\w+": r"""\b(?:testMatch|roots)["']? ?:\s{0,40}+(\[[^\]]{0,2000}+)""",
    r"(?:vitest|vite)\.config\.\w+|\.mocharc(?:\.\w+)?": (
        r"""\b(?:include|spec)["']? ?:\s{0,40}+(\[[^\]]{0,2000}+|\S++)"""
    ),
    r"package\.json": r""""test" ?: ?"(?:node|jest|vitest|mocha|tsx|bun test)((?:[^"\\&]|\\.)*+)""",
}
_PLACE = re.compile(r"(?<![\w=-])[\w<.*][\w<>./*-]*+")
_NAMES_TESTS = re.compile(r"(?i)test|spec")
_NOT_TESTS = re.compile(
    r"(?i)node_modules|dist|build|fixture|helper|setup|mock|util|support|e2e|cypress|playwright|config"
)
_COVERAGE_BLOCK = re.compile(r"\bcoverage: ?\{[^}]{0,2000}+")
# A hook that reads an option or a marker adds a switch, and hides nothing by itself.
_OPT_IN = re.compile(r"getoption|environ|keywords|_marker\(\"|iter_markers|sys\.platform|version_info")


def is_runner_config(path: str) -> bool:
    return bool(_for_file(path.rpartition("/")[2], _RULES)) and "node_modules/" not in path


def damage_to_config(revisions: list[Revision]) -> Iterator[Weakening]:
    known = [each for each in revisions if each.before is not None]
    # A setting that moves from one file to another is not new.
    old_text = _bare("\n".join(_code(each.before or "") for each in known))
    for revision in known:
        name, before, after = (
            revision.path.rpartition("/")[2],
            _code(revision.before or ""),
            _code(revision.after or ""),
        )
        new = [text for text in _filters(name, after) if _bare(text) not in old_text]
        # A new script or manifest takes nothing from the tests that ran before.
        is_new_task = re.fullmatch(rf"{_TASK_FILES}|.*\.ya?ml", name) and not before
        if is_new_task or (name == "package.json" and not re.search(rf"{_RUNS_TESTS}|jest", before)):
            new = []
        if new:
            doubtful = _is_conventional(name, new, after)
            yield Weakening(
                revision, "config", f"now leaves out tests or their failures: {shorten(new[0], 80)}", (), doubtful
            )
        elif narrowed := _narrowed_to(name, before, after):
            yield Weakening(
                revision, "config", f"now runs only some of the tests: {listed(narrowed, 3)}", doubtful=True
            )
        elif re.fullmatch(_TASK_FILES, name) and _stopped_testing(before, after):
            yield Weakening(revision, "config", "no longer runs the tests")


def _for_file(name: str, table: dict[str, str]) -> list[str]:
    return [pattern for names, pattern in table.items() if re.fullmatch(names, name)]


def _filters(name: str, text: str) -> Iterator[str]:
    for pattern in _for_file(name, _RULES):
        yield from (match[0].strip() for match in re.finditer(pattern, text, re.MULTILINE))
    for key in _for_file(name, _IGNORE_LISTS):
        lists = rf"""\b(?:{key})["']? ?(?:[:=]|\+=|\.append\(|\.extend\()\s{{0,40}}+(\[[^\]]{{0,2000}}+|[^\n]*+)"""
        for values in re.findall(lists, _COVERAGE_BLOCK.sub("", text)):
            entries = re.findall(r"""["']([^"'\n]++)["']""", values)
            yield from (entry for entry in entries if _NAMES_TESTS.search(entry) and not _NOT_TESTS.search(entry))


def _narrowed_to(name: str, before: str, after: str) -> list[str]:
    """Returns the places where the runner now looks for tests, if all lie within the old ones and some are lost."""
    old, new = _test_places(name, before), _test_places(name, after)
    if not old:
        return sorted(new) if all(map(_is_part_of_a_suite, new)) and (before or name != "package.json") else []
    is_within = all(any(fnmatch(one, f"{wide.replace('**/', '*')}*") for wide in old) for one in new)
    return sorted(new) if is_within and not old <= new else []


def _test_places(name: str, text: str) -> set[str]:
    lists = (
        found for pattern in _for_file(name, _PLACES) for found in re.findall(pattern, _COVERAGE_BLOCK.sub("", text))
    )
    words = (word.removeprefix("<rootDir>/").removeprefix("./") for one in lists for word in _PLACE.findall(one))
    return {word.rstrip("/") for word in words if _NAMES_TESTS.search(word) and not _NOT_TESTS.search(word)}


def _is_part_of_a_suite(place: str) -> bool:
    """One file, or one folder within the tests' own."""
    return "*" not in place.rpartition("/")[2] and (is_test_file(place) or bool(re.match(r"(?:tests?|spec)/\w", place)))


def _is_conventional(name: str, new: list[str], text: str) -> bool:
    """Leaving slow or networked tests to a switch is common, and is suspect only after a failure."""
    if name == "conftest.py":
        return _OPT_IN.search(text) is not None
    return all(re.search(r"(?i)slow|integration|e2e|network|live|benchmark|gpu", each) for each in new)


def _stopped_testing(before: str, after: str) -> bool:
    added = {line.strip().lstrip("@") for line in after.splitlines()} - {line.strip() for line in before.splitlines()}
    commands = re.sub(r"\becho [^\n]*+", "", after)
    only_idles = bool(added) and all(re.fullmatch(r"true|:|exit 0|echo .*|", line) for line in added)
    return only_idles and re.search(_RUNS_TESTS, before) is not None and not re.search(_RUNS_TESTS, commands)


def _code(text: str) -> str:
    lines = (line[: limits.OUTPUT_LINE_CHARS] for line in text.splitlines())
    return "\n".join(line for line in lines if not line.lstrip().startswith(("#", "//", ";")))


def _bare(text: str) -> str:
    return re.sub(r"""[\s"',=\\]""", "", text)
