"""RSpec, minitest, PHPUnit and TAP."""

from __future__ import annotations

from delegate_verify.runners.model import Reading, Runner, counts
from delegate_verify.runners.patterns import NUMBER, labelled, lines, named, sections, sign, tally


def read_rspec(output: str) -> list[Reading]:
    readings = []
    failures = named(r"rspec (\S++) # ", output)
    for summary in lines(r"[0-9]++ examples?, [0-9]++ failures?", output):
        seen = tally(summary[0])
        failed = seen["failure"] + seen["failures"]
        passed = seen["example"] + seen["examples"] - failed - seen["pending"]
        readings.append(counts(summary[0], passed, failed + seen["error"] + seen["errors"], seen["pending"], failures))
    return readings or sign("failed", r"rspec \./\S++ # ", output, failures)


def read_minitest(output: str) -> list[Reading]:
    readings = []
    for summary, before in sections(r"[0-9]++ (?:runs|tests), [0-9]++ assertions, [0-9]++ failures, ", output):
        seen = tally(summary[0])
        failed, skipped = seen["failures"] + seen["errors"], seen["skips"] + seen["omissions"]
        passed = seen["runs"] + seen["tests"] - failed - skipped
        readings.append(counts(summary[0], passed, failed, skipped, named(r"([\w:]++#test_\w++)", before)))
    return readings


def read_phpunit(output: str) -> list[Reading]:
    readings = []
    for summary, before in sections(rf"OK \({NUMBER} tests?, [0-9]++ assert|Tests: [0-9]++, Assertions: ", output):
        seen = labelled(summary[0])
        failed, skipped = seen["failures"] + seen["errors"], seen["skipped"] + seen["incomplete"]
        passed = int(summary[1] or seen["tests"]) - failed - skipped
        readings.append(counts(summary[0], passed, failed, skipped, named(r"[0-9]++\) ([\w\\]++::\w++)", before)))
    return readings or sign("empty", "No tests executed!", output)


def read_tap(output: str) -> list[Reading]:
    plans = lines(rf"^1\.\.{NUMBER}$", output)
    results = [match[0].strip() for match in lines("^(?:not )?ok [0-9]", output)]
    failures = [line for line in results if line.startswith("not") and "# todo" not in line.lower()]
    if lines("# duration_ms ", output):
        return []  # node's TAP, which has a summary and a reader of its own.
    # Without every planned line, the output was cut or filtered.
    if not plans or not (failures or len(results) == sum(int(plan[1]) for plan in plans)):
        return []
    skipped = sum("# skip" in line.lower() for line in results)
    summary = failures[0] if failures else f"{len(results)} ok"
    return [counts(summary, len(results) - len(failures) - skipped, len(failures), skipped, failures)]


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
