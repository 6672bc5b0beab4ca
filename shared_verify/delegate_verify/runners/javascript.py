"""Reads the output of jest, vitest, node's own test runner, mocha, bun and Playwright."""

from __future__ import annotations

import re
from dataclasses import replace

from delegate_verify.runners.model import Reading, Runner, counted_reading
from delegate_verify.runners.patterns import NUMBER, captured_names, matching_lines, reading_if_seen, sections, tally


def read_jest(output: str) -> list[Reading]:
    """Returns a reading for each jest summary, such as `Tests: 1 failed, 4 passed, 5 total`."""
    readings = []
    for summary, before in sections(r"Tests: ++(?:[0-9]++ [a-z]++, )*+[0-9]++ total", output):
        numbers = tally(summary[0])
        # A file that does not load fails its suite and no test.
        failed_files = (
            [] if numbers["failed"] else reading_if_seen("failed", r"Test Suites: [1-9][0-9]*+ failed", before)
        )
        failures = captured_names(r"● (?!Console$)([^\n]++)", before)
        tests = counted_reading(summary[0], numbers["passed"], numbers["failed"], numbers["skipped"], failures)
        readings += failed_files or [replace(tests, lacks_a_line="Test Suites: " not in before)]
    return (
        readings
        or reading_if_seen("failed", r"FAIL \S+\.[cm]?[jt]sx?\b|Test Suites: [1-9][0-9]*+ failed", output)
        or reading_if_seen("empty", "No tests found, exiting", output)
    )


def read_vitest(output: str) -> list[Reading]:
    """Returns a reading for each vitest summary, such as `Tests  1 failed | 4 passed (5)`."""
    readings = []
    for summary, before in sections(r"Tests {2,}+(?:no tests|(?:[0-9]++ [a-z ]++\|? ?)++\([0-9]++\))", output):
        numbers = tally(summary[0])
        # A file that does not load fails as a file, and no test does.
        failed_files = (
            [] if numbers["failed"] else reading_if_seen("failed", r"Test Files ++[1-9][0-9]*+ failed", before)
        )
        failures = captured_names(r"FAIL  ([^\n]++)", output)
        tests = counted_reading(summary[0], numbers["passed"], numbers["failed"], numbers["skipped"], failures)
        readings += failed_files or [replace(tests, lacks_a_line="Test Files " not in before)]
    return readings or reading_if_seen("empty", "No test files found, exiting", output)


def read_node(output: str) -> list[Reading]:
    """Returns a reading for each `pass N`, `fail N` block of `node --test`. A cancelled test has failed."""
    readings = []
    block = rf"[#ℹ] pass {NUMBER}\n[#ℹ] fail {NUMBER}(?:\n[#ℹ] cancelled {NUMBER}\n[#ℹ] skipped {NUMBER})?"
    failures = captured_names(r"(?:not ok [0-9]++ -|✖(?! failing tests:)) ([^\n(]++)", output)
    for summary in matching_lines(block, output):
        passed, failed, cancelled, skipped = (int(number or 0) for number in summary.groups())
        readings.append(counted_reading(f"pass {passed}, fail {failed}", passed, failed + cancelled, skipped, failures))
    return readings or reading_if_seen("failed", "✖ failing tests:|[#ℹ] fail [1-9]", output, failures)


def read_mocha(output: str) -> list[Reading]:
    """Returns a reading for each mocha summary, such as `4 passing (9ms)` followed by `1 failing`."""
    readings = []
    failures = captured_names(r"[0-9]++\) ([^\n:]++)", output)
    for summary in matching_lines(r"[0-9]++ passing \([0-9]++m?[sm]\)(?:\n *+[0-9]++ (?:pending|failing)$)*+", output):
        numbers = tally(summary[0])
        text = re.sub(r"\n *", ", ", summary[0].strip())
        readings.append(counted_reading(text, numbers["passing"], numbers["failing"], numbers["pending"], failures))
    return (
        readings
        or reading_if_seen("failed", r"[1-9][0-9]*+ failing$|Exception during run: ", output)
        or reading_if_seen("empty", "Error: No test files found", output)
    )


def read_bun(output: str) -> list[Reading]:
    """Returns a reading for each `bun test` summary, such as `4 pass` followed by `1 fail`."""
    readings = []
    for summary, before in sections(
        r"[0-9]++ pass\n(?: *+[0-9]++ (?:skip|todo|filtered out)\n)*+ *+[0-9]++ fail", output
    ):
        numbers = tally(summary[0])
        text = re.sub(r"\n *", ", ", summary[0].strip())
        readings.append(
            counted_reading(
                text, numbers["pass"], numbers["fail"], numbers["skip"], captured_names(r"\(fail\) ([^\n\[]++)", before)
            )
        )
    return readings


def read_playwright(output: str) -> list[Reading]:
    """Returns one reading from Playwright's closing lines, such as `1 failed` and `4 passed (2.1s)`."""
    found = matching_lines(r"[0-9]++ (?:passed|failed|skipped)(?: \([0-9.]++m?[smh]\))?$", output)
    text = ", ".join(match[0].strip() for match in found)
    numbers = tally(text)
    return [counted_reading(text, numbers["passed"], numbers["failed"], numbers["skipped"])] if found else []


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
