"""Reads the output of RSpec, minitest, PHPUnit and tools that print TAP."""

from __future__ import annotations

from delegate_verify.runners.model import Reading, Runner, counted_reading
from delegate_verify.runners.patterns import (
    NUMBER,
    captured_names,
    labelled_counts,
    matching_lines,
    reading_if_seen,
    sections,
    tally,
)


def read_rspec(output: str) -> list[Reading]:
    """Returns a reading for each RSpec summary, such as `5 examples, 1 failure`."""
    readings = []
    failures = captured_names(r"rspec (\S++) # ", output)
    for summary in matching_lines(r"[0-9]++ examples?, [0-9]++ failures?", output):
        numbers = tally(summary[0])
        failed = numbers["failure"] + numbers["failures"]
        passed = numbers["example"] + numbers["examples"] - failed - numbers["pending"]
        readings.append(
            counted_reading(
                summary[0], passed, failed + numbers["error"] + numbers["errors"], numbers["pending"], failures
            )
        )
    return readings or reading_if_seen("failed", r"rspec \./\S++ # ", output, failures)


def read_minitest(output: str) -> list[Reading]:
    """Returns a reading for each minitest summary, such as `5 runs, 9 assertions, 1 failures, 0 errors`."""
    readings = []
    for summary, before in sections(r"[0-9]++ (?:runs|tests), [0-9]++ assertions, [0-9]++ failures, ", output):
        numbers = tally(summary[0])
        failed, skipped = numbers["failures"] + numbers["errors"], numbers["skips"] + numbers["omissions"]
        passed = numbers["runs"] + numbers["tests"] - failed - skipped
        readings.append(
            counted_reading(summary[0], passed, failed, skipped, captured_names(r"([\w:]++#test_\w++)", before))
        )
    return readings


def read_phpunit(output: str) -> list[Reading]:
    """Returns a reading for each PHPUnit summary, such as `OK (5 tests, 9 assertions)`."""
    readings = []
    for summary, before in sections(rf"OK \({NUMBER} tests?, [0-9]++ assert|Tests: [0-9]++, Assertions: ", output):
        numbers = labelled_counts(summary[0])
        failed, skipped = numbers["failures"] + numbers["errors"], numbers["skipped"] + numbers["incomplete"]
        passed = int(summary[1] or numbers["tests"]) - failed - skipped
        readings.append(
            counted_reading(summary[0], passed, failed, skipped, captured_names(r"[0-9]++\) ([\w\\]++::\w++)", before))
        )
    return readings or reading_if_seen("empty", "No tests executed!", output)


def read_tap(output: str) -> list[Reading]:
    """Returns one reading from TAP output, which has a plan such as `1..5` and an `ok` or `not ok` for each test."""
    if matching_lines("# duration_ms ", output):
        return []  # This is node's TAP, which has a summary and a reader of its own.
    plans = matching_lines(rf"^1\.\.{NUMBER}$", output)
    if not plans:
        return []
    results = [match[0].strip() for match in matching_lines("^(?:not )?ok [0-9]", output)]
    failures = [line for line in results if line.startswith("not") and "# todo" not in line.lower()]
    if not failures and len(results) != sum(int(plan[1]) for plan in plans):
        return []  # The output was cut or filtered, and the missing lines may hold a failure.
    skipped = sum("# skip" in line.lower() for line in results)
    summary = failures[0] if failures else f"{len(results)} ok"
    return [counted_reading(summary, len(results) - len(failures) - skipped, len(failures), skipped, failures)]


RUNNERS = (
    Runner(
        "rspec",
        "tests",
        ("rspec",),
        read_rspec,
        unless=("--init",),
        filters=("-e", "--example", "-t", "--tag", "--exclude-pattern", "--only-failures"),
        distinctive=True,
        always_prints=True,
    ),
    Runner("minitest", "tests", ("rails test",), read_minitest, filters=("-n", "--name"), distinctive=True),
    Runner(
        "phpunit",
        "tests",
        ("phpunit", "phpunit.phar", "paratest", "simple-phpunit"),
        read_phpunit,
        unless=("--list-tests", "--list-suites", "--list-groups", "--generate-configuration"),
        filters=("--filter", "--group", "--exclude-group"),
        distinctive=True,
        always_prints=True,
    ),
    Runner("tap", "tests", ("bats", "tap", "tape"), read_tap, filters=("--filter",), distinctive=True),
)
