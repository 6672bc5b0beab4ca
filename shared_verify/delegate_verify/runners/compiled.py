"""go, cargo, ctest and dotnet."""

from __future__ import annotations

from delegate_verify.runners.model import Reading, Runner, combined, counts
from delegate_verify.runners.patterns import NUMBER, labelled, lines, named, sections, sign, tally

_GO_OK = r"ok[ \t]++\S++[ \t]++(?:[0-9.]++s|\(cached\))"
_GO_FAIL = r"FAIL[ \t]++\S++[ \t]++(?:[0-9.]++s|\[(?:build|setup) failed\])"
_GO_JSON = r'\{"Time":"[^"\n]*+","Action":"%s","Package":"[^"\n]*+","Elapsed"'


def read_go(output: str) -> list[Reading]:
    """Counts only top-level tests, and only where `-v` lists them."""
    packages = lines(_GO_OK, output)
    failures = named(r"^--- FAIL: (\S++) \(", output)
    passed, skipped = (len(lines(rf"^--- {word}: \S++ \(", output)) for word in ("PASS", "SKIP"))
    failing = lines(f"{_GO_FAIL}|{_GO_JSON % 'fail'}", output) or lines(r"--- FAIL: \S++ \([0-9.]++s\)", output)
    untested = lines(r"\?[ \t]++\S++[ \t]++\[no test files\]|\S++\t++coverage: 0\.0% of statements", output)
    # `go test` ends with a bare FAIL when any package failed, which is all that `tail` may leave of it.
    if failing := failing or (lines("^FAIL$", output) if packages or untested or "=== RUN " in output else []):
        if passed and failures:
            return [counts(failing[0][0], passed, len(failures), skipped, failures)]
        return [Reading("failed", failing[0][0].strip(), failed=len(failures) or None, failures=failures)]
    tested = [package for package in packages if "[no tests to run]" not in package[0]]
    if tested and (passed or skipped) and (passed or len(tested) == 1) and lines("=== RUN ", output):
        return [counts(tested[-1][0], passed, 0, skipped)]
    if tested := tested or lines(_GO_JSON % "pass", output) or (lines("^PASS$", output) if passed else []):
        return [Reading("passed", tested[-1][0].strip())]
    return [Reading("empty", match[0].strip()) for match in (packages or untested)[-1:]]


def read_gotestsum(output: str) -> list[Reading]:
    readings = []
    for summary in lines(r"DONE (?:[0-9]++ runs, )?[0-9]++ tests?(?:, [0-9]++ [a-z]++)*+ in ", output):
        seen = tally(summary[0])
        failed = seen["failure"] + seen["failures"] + seen["error"] + seen["errors"]
        passed = seen["test"] + seen["tests"] - failed - seen["skipped"]
        readings.append(counts(summary[0], passed, failed, seen["skipped"], named(r"=== FAIL: \S++ (\S++)", output)))
    return readings


def read_cargo(output: str) -> list[Reading]:
    readings = []
    summaries = r"test result: (?:ok|FAILED)\. [0-9]++ passed|Summary \[ *+[0-9.]++s\] [0-9/]++ tests? run:"
    for summary, before in sections(summaries, output):
        seen, failures = tally(summary[0]), named(r"---- (\S++) stdout ----", before)
        readings.append(counts(summary[0], seen["passed"], seen["failed"], seen["ignored"] + seen["skipped"], failures))
    if not any(reading.result == "failed" for reading in readings):
        readings += sign(
            "failed", r"error: (?:(?:doc)?test failed, to rerun|could not compile `\S++ \([^\n)]*test\))", output
        )
    return [combined(readings)] if readings else []


def read_ctest(output: str) -> list[Reading]:
    readings = []
    failures = named(r"[0-9]++ - (\S++) \((?!Disabled|Skipped)", output)
    skipped = len(lines(r"[0-9]++ - \S++ \(Skipped\)", output))
    for summary in lines(rf"[0-9]++% tests passed(?:, {NUMBER} tests? failed)? out of {NUMBER}", output):
        failed = int(summary[1] or 0)
        readings.append(counts(summary[0], int(summary[2]) - failed - skipped, failed, skipped, failures))
    return (
        readings
        or sign("failed", "The following tests FAILED:|Errors while running CTest", output, failures)
        or sign("empty", "No tests were found!!!|No test configuration file found!", output)
    )


def read_dotnet(output: str) -> list[Reading]:
    summaries = (
        r"(?:Passed|Failed|Skipped)! ++- Failed: ++[0-9]++, Passed:"
        r"|Test summary: total: [0-9]"
        r"|Total tests: [0-9]++(?:\n *+(?:Passed|Failed|Skipped): [0-9]++)++"
        r"|total: [0-9]++\n *+failed: [0-9]++\n *+succeeded: [0-9]++\n *+skipped: [0-9]++"
    )
    readings = []
    failures = named(r"Failed (\S++) \[[^\n\]]*s\]", output)
    for summary in lines(summaries, output):
        text = " ".join(summary[0].split())
        seen = labelled(text)
        readings.append(counts(text, seen["passed"] + seen["succeeded"], seen["failed"], seen["skipped"], failures))
    readings = readings or sign("empty", "No test is available in |No test matches the given testcase filter", output)
    return [combined(readings)] if readings else []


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
