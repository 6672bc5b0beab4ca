"""Reads the output of `go test`, gotestsum, `cargo test`, ctest and `dotnet test`."""

from __future__ import annotations

import re

from delegate_verify.runners.model import Reading, Runner, combined, counted_reading
from delegate_verify.runners.patterns import (
    NUMBER,
    captured_names,
    labelled_counts,
    matching_lines,
    reading_if_seen,
    sections,
    tally,
)

# The line that `go test` prints for each package: `ok  shop/cart  0.1s`, `FAIL  shop/cart [build failed]`, and so on.
_GO_OK = r"ok[ \t]++\S++[ \t]++(?:[0-9.]++s|\(cached\))"
_GO_FAIL = r"FAIL[ \t]++\S++[ \t]++(?:[0-9.]++s|\[(?:build|setup) failed\])"
_GO_UNTESTED = r"\?[ \t]++\S++[ \t]++\[no test files\]|\S++\t++coverage: 0\.0% of statements"
# A package's result under `go test -json`, where `%s` is `pass` or `fail`.
_GO_JSON = r'\{"Time":"[^"\n]*+","Action":"%s","Package":"[^"\n]*+","Elapsed"'
# `test result: ok. 3 passed` from cargo, or `Summary [ 0.1s] 3 tests run:` from nextest.
_CARGO_SUMMARY = r"test result: (?:ok|FAILED)\. [0-9]++ passed|Summary \[ *+[0-9.]++s\] [0-9/]++ tests? run:"
_CARGO_ERROR = r"error: (?:(?:doc)?test failed, to rerun|could not compile `\S++ \([^\n)]*test\))"
# The four forms of summary that versions and loggers of `dotnet test` print, such as `Passed! - Failed: 0, Passed: 3`.
_DOTNET_SUMMARY = (
    r"(?:Passed|Failed|Skipped)! ++- Failed: ++[0-9]++, Passed:"
    r"|Test summary: total: [0-9]"
    r"|Total tests: [0-9]++(?:\n *+(?:Passed|Failed|Skipped): [0-9]++)++"
    r"|total: [0-9]++\n *+failed: [0-9]++\n *+succeeded: [0-9]++\n *+skipped: [0-9]++"
)


def read_go(output: str) -> list[Reading]:
    """Returns one reading for a whole `go test` run. Only top-level tests are counted, and only if `-v` lists them."""
    passed = len(matching_lines(r"^--- PASS: \S++ \(", output))
    skipped = len(matching_lines(r"^--- SKIP: \S++ \(", output))
    if failing := _go_failure_lines(output):
        summary = failing[0][0].strip()
        failures = captured_names(r"^--- FAIL: (\S++) \(", output)
        if passed and failures:
            return [counted_reading(summary, passed, len(failures), skipped, failures)]
        return [Reading("failed", summary, failed=len(failures) or None, failures=failures)]
    packages = [match[0] for match in matching_lines(_GO_OK, output)]
    tested = [package for package in packages if "[no tests to run]" not in package]
    if tested:
        # Skips with no pass mean that nothing was tested only if there is no other package.
        has_counts = passed or (skipped and len(tested) == 1)
        if has_counts and matching_lines("=== RUN ", output):
            return [counted_reading(tested[-1], passed, 0, skipped)]
        return [Reading("passed", tested[-1].strip())]
    if readings := reading_if_seen("passed", _GO_JSON % "pass", output):
        return readings
    if passed and matching_lines("^PASS$", output):
        return [Reading("passed", "PASS")]
    return reading_if_seen("empty", _GO_OK, output) or reading_if_seen("empty", _GO_UNTESTED, output)


def _go_failure_lines(output: str) -> list[re.Match[str]]:
    """Returns the lines in which `go test` reports failed packages, or else failed tests, or else a bare FAIL."""
    if packages := matching_lines(f"{_GO_FAIL}|{_GO_JSON % 'fail'}", output):
        return packages
    if tests := matching_lines(r"--- FAIL: \S++ \([0-9.]++s\)", output):
        return tests
    # `go test` ends with a bare FAIL when any package failed, which is all that `tail` may leave of the failure.
    is_go_output = "=== RUN " in output or matching_lines(f"{_GO_OK}|{_GO_UNTESTED}", output)
    return matching_lines("^FAIL$", output) if is_go_output else []


def read_gotestsum(output: str) -> list[Reading]:
    """Returns a reading for each gotestsum summary, such as `DONE 5 tests, 1 failure in 0.2s`."""
    readings = []
    for summary in matching_lines(r"DONE (?:[0-9]++ runs, )?[0-9]++ tests?(?:, [0-9]++ [a-z]++)*+ in ", output):
        numbers = tally(summary[0])
        failed = numbers["failure"] + numbers["failures"] + numbers["error"] + numbers["errors"]
        passed = numbers["test"] + numbers["tests"] - failed - numbers["skipped"]
        readings.append(
            counted_reading(
                summary[0], passed, failed, numbers["skipped"], captured_names(r"=== FAIL: \S++ (\S++)", output)
            )
        )
    return readings


def read_cargo(output: str) -> list[Reading]:
    """Returns one reading for a whole `cargo test` or nextest run, which prints a summary for each test binary."""
    readings = []
    for summary, before in sections(_CARGO_SUMMARY, output):
        numbers = tally(summary[0])
        skipped = numbers["ignored"] + numbers["skipped"]
        failures = captured_names(r"---- (\S++) stdout ----", before)
        readings.append(counted_reading(summary[0], numbers["passed"], numbers["failed"], skipped, failures))
    if not any(reading.result == "failed" for reading in readings):
        # A binary that crashes, or does not compile, prints no summary.
        readings += reading_if_seen("failed", _CARGO_ERROR, output)
    return [combined(readings)] if readings else []


def read_ctest(output: str) -> list[Reading]:
    """Returns a reading for each ctest summary, such as `80% tests passed, 1 tests failed out of 5`."""
    readings = []
    failures = captured_names(r"[0-9]++ - (\S++) \((?!Disabled|Skipped)", output)
    skipped = len(matching_lines(r"[0-9]++ - \S++ \(Skipped\)", output))
    for summary in matching_lines(rf"[0-9]++% tests passed(?:, {NUMBER} tests? failed)? out of {NUMBER}", output):
        failed = int(summary[1] or 0)
        readings.append(counted_reading(summary[0], int(summary[2]) - failed - skipped, failed, skipped, failures))
    return (
        readings
        or reading_if_seen("failed", "The following tests FAILED:|Errors while running CTest", output, failures)
        or reading_if_seen("empty", "No tests were found!!!|No test configuration file found!", output)
    )


def read_dotnet(output: str) -> list[Reading]:
    """Returns one reading for a whole `dotnet test` run, which prints a summary for each test project."""
    readings = []
    failures = captured_names(r"Failed (\S++) \[[^\n\]]*s\]", output)
    for summary in matching_lines(_DOTNET_SUMMARY, output):
        text = " ".join(summary[0].split())
        numbers = labelled_counts(text)
        passed = numbers["passed"] + numbers["succeeded"]
        readings.append(counted_reading(text, passed, numbers["failed"], numbers["skipped"], failures))
    if readings:
        return [combined(readings)]
    return reading_if_seen("empty", "No test is available in |No test matches the given testcase filter", output)


RUNNERS = (
    Runner(
        "go",
        "tests",
        ("go test",),
        read_go,
        unless=("-c", "-list"),
        filters=("-run", "-skip", "-short"),
        distinctive=True,
        always_prints=True,
        in_parts=True,
    ),
    Runner("gotestsum", "tests", ("gotestsum",), read_gotestsum, filters=("-run", "-skip"), distinctive=True),
    Runner(
        "cargo",
        "tests",
        ("cargo test", "cargo t", "cargo nextest"),
        read_cargo,
        unless=("--no-run", "--list", "list"),
        filters=("--skip", "--exact", "--exclude", "-E"),
        distinctive=True,
        always_prints=True,
        in_parts=True,
    ),
    Runner(
        "ctest",
        "tests",
        ("ctest",),
        read_ctest,
        unless=("-N", "--show-only"),
        filters=("-R", "-E", "-L", "-LE", "--tests-regex", "--exclude-regex", "--rerun-failed"),
        distinctive=True,
    ),
    Runner(
        "dotnet",
        "tests",
        ("dotnet test", "dotnet vstest"),
        read_dotnet,
        unless=("--list-tests", "-t"),
        filters=("--filter",),
        distinctive=True,
        always_prints=True,
        in_parts=True,
    ),
)
