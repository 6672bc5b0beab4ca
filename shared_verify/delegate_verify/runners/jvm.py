"""Reads the output of Maven and Gradle, which test and build in one command."""

from __future__ import annotations

from delegate_verify.runners.model import Reading, Runner, combined, counted_reading
from delegate_verify.runners.patterns import (
    captured_names,
    labelled_counts,
    line_reader,
    matching_lines,
    reading_if_seen,
    tally,
)

_LEVEL = r"(?:\[[A-Z]++\] )?"
_SUREFIRE = rf"{_LEVEL}Tests run: [0-9]++, Failures: [0-9]++, Errors: [0-9]++, Skipped: [0-9]++"
_GRADLE_TEST_TASK = r"> Task \S*:\w*[tT]est"


def read_maven(output: str) -> list[Reading]:
    """Returns one reading for a whole Maven run, adding up the `Tests run:` total of each module.

    The line for each test class ends with its time, and so is not taken for a total.
    """
    readings = []
    failures = captured_names(r"\[ERROR\] {3}(\w++\.\w++)", output)
    for summary in matching_lines(rf"{_SUREFIRE}(?:, Flakes: [0-9]++)?$", output):
        numbers = labelled_counts(summary[0])
        failed = numbers["failures"] + numbers["errors"]
        readings.append(
            counted_reading(
                summary[0], numbers["tests run"] - failed - numbers["skipped"], failed, numbers["skipped"], failures
            )
        )
    if not any(reading.result == "failed" for reading in readings):
        broken = r"[^\n]*(?:<<< (?:FAILURE|ERROR)!|There are test failures|COMPILATION ERROR)"
        readings += reading_if_seen("failed", rf"\[ERROR\] {broken}", output, failures)
    if readings:
        return [combined(readings)]
    # In a build of several modules, one without tests says nothing of the others.
    is_whole = matching_lines(rf"{_LEVEL}Scanning for projects", output) and not matching_lines(_SUREFIRE, output)
    return reading_if_seen("empty", rf"{_LEVEL}(?:No tests to run|Tests are skipped)\.", output) if is_whole else []


def read_gradle(output: str) -> list[Reading]:
    """Returns one reading for a whole Gradle run. Gradle prints counts only when some tests fail."""
    failures = captured_names(r"(\S++ > [^\n]+) FAILED$", output)
    readings = []
    for summary in matching_lines(r"[0-9]++ tests? completed, [0-9]++ failed", output):
        numbers = tally(summary[0])
        passed = numbers["test"] + numbers["tests"] - numbers["failed"] - numbers["skipped"]
        readings.append(counted_reading(summary[0], passed, numbers["failed"], numbers["skipped"], failures))
    if readings:
        return [combined(readings)]
    if found := reading_if_seen("empty", "> No tests found for given includes", output):
        return found
    if found := reading_if_seen("failed", rf"{_GRADLE_TEST_TASK} FAILED|> There were failing tests", output, failures):
        return found
    ran = matching_lines(rf"{_GRADLE_TEST_TASK}(?: UP-TO-DATE| FROM-CACHE)?$", output)
    if ran:
        return reading_if_seen("passed", "BUILD SUCCESSFUL in ", output)
    return reading_if_seen("empty", rf"{_GRADLE_TEST_TASK} (?:NO-SOURCE|SKIPPED)", output)


def _commands(programs: str, goals: str) -> tuple[str, ...]:
    """Returns a `Runner` command for each program with each goal. `*test` also matches `:app:test`."""
    return tuple(f"{program} *{goal}" for program in programs.split() for goal in goals.split())


_MAVEN, _GRADLE = "mvn mvnw mvnd", "gradle gradlew"

RUNNERS = (
    Runner(
        "maven",
        "tests",
        _commands(_MAVEN, "test verify package install"),
        read_maven,
        unless=("-DskipTests", "-Dmaven.test.skip"),
        filters=("-Dtest", "-Dgroups", "-DexcludedGroups"),
        pass_line=f"{_LEVEL}BUILD SUCCESS$",
        distinctive=True,
        in_parts=True,
    ),
    Runner(
        "maven",
        "build",
        _commands(_MAVEN, "compile verify package install"),
        line_reader(
            failed=rf"{_LEVEL}BUILD FAILURE|\[ERROR\] Failed to execute goal", passed=f"{_LEVEL}BUILD SUCCESS$"
        ),
        silent=True,
    ),
    Runner(
        "gradle",
        "tests",
        _commands(_GRADLE, "test Test check build"),
        read_gradle,
        unless=("-x test", "--exclude-task test", "-m"),
        filters=("--tests",),
        pass_line="BUILD SUCCESSFUL in ",
        distinctive=True,
    ),
    Runner(
        "gradle",
        "build",
        _commands(_GRADLE, "build assemble jar Jar classes compileJava compileKotlin assembleDebug assembleRelease"),
        line_reader(failed="BUILD FAILED in ", passed="BUILD SUCCESSFUL in "),
        unless=("-m",),
        silent=True,
    ),
)
