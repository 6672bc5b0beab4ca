"""jest, vitest, node's own runner, mocha, bun and Playwright."""

from __future__ import annotations

import re

from delegate_verify.runners.model import Reading, Runner, counts
from delegate_verify.runners.patterns import NUMBER, lines, named, sections, sign, tally


def read_jest(output: str) -> list[Reading]:
    readings = []
    for summary, before in sections(r"Tests: ++(?:[0-9]++ [a-z]++, )*+[0-9]++ total", output):
        seen = tally(summary[0])
        # A file that does not load fails its suite and no test.
        broken = [] if seen["failed"] else sign("failed", r"Test Suites: [1-9][0-9]*+ failed", before)
        failures = named(r"● (?!Console$)([^\n]++)", before)
        readings += broken or [counts(summary[0], seen["passed"], seen["failed"], seen["skipped"], failures)]
    return (
        readings
        or sign("failed", r"FAIL \S+\.[cm]?[jt]sx?\b|Test Suites: [1-9][0-9]*+ failed", output)
        or sign("empty", "No tests found, exiting", output)
    )


def read_vitest(output: str) -> list[Reading]:
    readings = []
    for summary, before in sections(r"Tests {2,}+(?:no tests|(?:[0-9]++ [a-z ]++\|? ?)++\([0-9]++\))", output):
        seen = tally(summary[0])
        broken = [] if seen["failed"] else sign("failed", r"Test Files ++[1-9][0-9]*+ failed", before)
        failures = named(r"FAIL  ([^\n]++)", output)
        readings += broken or [counts(summary[0], seen["passed"], seen["failed"], seen["skipped"], failures)]
    return readings or sign("empty", "No test files found, exiting", output)


def read_node(output: str) -> list[Reading]:
    readings = []
    block = rf"[#ℹ] pass {NUMBER}\n[#ℹ] fail {NUMBER}(?:\n[#ℹ] cancelled {NUMBER}\n[#ℹ] skipped {NUMBER})?"
    failures = named(r"(?:not ok [0-9]++ -|✖(?! failing tests:)) ([^\n(]++)", output)
    for summary in lines(block, output):
        passed, failed, cancelled, skipped = (int(number or 0) for number in summary.groups())
        readings.append(counts(f"pass {passed}, fail {failed}", passed, failed + cancelled, skipped, failures))
    return readings or sign("failed", "✖ failing tests:|[#ℹ] fail [1-9]", output, failures)


def read_mocha(output: str) -> list[Reading]:
    readings = []
    failures = named(r"[0-9]++\) ([^\n:]++)", output)
    for summary in lines(r"[0-9]++ passing \([0-9]++m?[sm]\)(?:\n *+[0-9]++ (?:pending|failing)$)*+", output):
        seen = tally(summary[0])
        text = re.sub(r"\n *", ", ", summary[0].strip())
        readings.append(counts(text, seen["passing"], seen["failing"], seen["pending"], failures))
    return (
        readings
        or sign("failed", r"[1-9][0-9]*+ failing$|Exception during run: ", output)
        or sign("empty", "Error: No test files found", output)
    )


def read_bun(output: str) -> list[Reading]:
    readings = []
    for summary, before in sections(
        r"[0-9]++ pass\n(?: *+[0-9]++ (?:skip|todo|filtered out)\n)*+ *+[0-9]++ fail", output
    ):
        seen = tally(summary[0])
        text = re.sub(r"\n *", ", ", summary[0].strip())
        readings.append(counts(text, seen["pass"], seen["fail"], seen["skip"], named(r"\(fail\) ([^\n\[]++)", before)))
    return readings


def read_playwright(output: str) -> list[Reading]:
    found = lines(r"[0-9]++ (?:passed|failed|skipped)(?: \([0-9.]++m?[smh]\))?$", output)
    text = ", ".join(match[0].strip() for match in found)
    seen = tally(text)
    return [counts(text, seen["passed"], seen["failed"], seen["skipped"])] if found else []


RUNNERS = (
    Runner(
        "jest",
        "tests",
        ("jest", "react-scripts test"),
        read_jest,
        unless=("--listTests", "--showConfig", "--clearCache", "--init"),
        filters=("-t", "--testNamePattern", "--testPathIgnorePatterns", "--onlyChanged", "--onlyFailures"),
        distinctive=True,
    ),
    Runner(
        "vitest",
        "tests",
        ("vitest",),
        read_vitest,
        unless=("list", "init", "bench"),
        filters=("-t", "--testNamePattern", "--exclude", "--changed"),
        distinctive=True,
        always_prints=True,
    ),
    Runner(
        "node",
        "tests",
        ("node --test", "tsx --test"),
        read_node,
        filters=("--test-name-pattern", "--test-skip-pattern", "--test-only"),
        distinctive=True,
        always_prints=True,
    ),
    Runner(
        "mocha",
        "tests",
        ("mocha", "_mocha"),
        read_mocha,
        filters=("-g", "--grep", "-f", "--fgrep", "--ignore", "--exclude"),
        in_parts=True,
        distinctive=True,
        always_prints=True,
    ),
    Runner("bun", "tests", ("bun test",), read_bun, filters=("-t", "--test-name-pattern"), distinctive=True),
    Runner(
        "playwright",
        "tests",
        ("playwright test",),
        read_playwright,
        unless=("--list",),
        filters=("-g", "--grep", "--grep-invert"),
    ),
)
