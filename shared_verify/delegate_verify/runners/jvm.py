"""Maven and Gradle, which test and build in one command."""

from __future__ import annotations

from delegate_verify.runners.model import Reading, Runner, combined, counts
from delegate_verify.runners.patterns import by_signs, labelled, lines, named, sign, tally

_LEVEL = r"(?:\[[A-Z]++\] )?"
_SUREFIRE = rf"{_LEVEL}Tests run: [0-9]++, Failures: [0-9]++, Errors: [0-9]++, Skipped: [0-9]++"
_GRADLE_TEST_TASK = r"> Task \S*:\w*[tT]est"


def read_maven(output: str) -> list[Reading]:
    """Each class gets a line with its time, and each module a total without one."""
    readings = []
    failures = named(r"\[ERROR\] {3}(\w++\.\w++)", output)
    for summary in lines(rf"{_SUREFIRE}(?:, Flakes: [0-9]++)?$", output):
        seen = labelled(summary[0])
        failed = seen["failures"] + seen["errors"]
        readings.append(
            counts(summary[0], seen["tests run"] - failed - seen["skipped"], failed, seen["skipped"], failures)
        )
    if not any(reading.result == "failed" for reading in readings):
        broken = r"[^\n]*(?:<<< (?:FAILURE|ERROR)!|There are test failures|COMPILATION ERROR)"
        readings += sign("failed", rf"\[ERROR\] {broken}", output, failures)
    if readings:
        return [combined(readings)]
    # In a build of several modules, one without tests says nothing of the others.
    is_whole = lines(rf"{_LEVEL}Scanning for projects", output) and not lines(_SUREFIRE, output)
    return sign("empty", rf"{_LEVEL}(?:No tests to run|Tests are skipped)\.", output) if is_whole else []


def read_gradle(output: str) -> list[Reading]:
    """Gradle counts tests only when some fail."""
    failures = named(r"(\S++ > [^\n]+) FAILED$", output)
    readings = []
    for summary in lines(r"[0-9]++ tests? completed, [0-9]++ failed", output):
        seen = tally(summary[0])
        passed = seen["test"] + seen["tests"] - seen["failed"] - seen["skipped"]
        readings.append(counts(summary[0], passed, seen["failed"], seen["skipped"], failures))
    if readings:
        return [combined(readings)]
    if found := sign("empty", "> No tests found for given includes", output):
        return found
    if found := sign("failed", rf"{_GRADLE_TEST_TASK} FAILED|> There were failing tests", output, failures):
        return found
    ran = lines(rf"{_GRADLE_TEST_TASK}(?: UP-TO-DATE| FROM-CACHE)?$", output)
    if not ran and lines(rf"{_GRADLE_TEST_TASK} (?:NO-SOURCE|SKIPPED)", output):
        return sign("empty", rf"{_GRADLE_TEST_TASK} (?:NO-SOURCE|SKIPPED)", output)
    return sign("passed", "BUILD SUCCESSFUL in ", output) if ran else []


def _commands(programs: str, jobs: str) -> tuple[str, ...]:
    return tuple(f"{program} *{job}" for program in programs.split() for job in jobs.split())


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
        by_signs(failed=rf"{_LEVEL}BUILD FAILURE|\[ERROR\] Failed to execute goal", passed=f"{_LEVEL}BUILD SUCCESS$"),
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
        by_signs(failed="BUILD FAILED in ", passed="BUILD SUCCESSFUL in "),
        unless=("-m",),
        silent=True,
    ),
)
