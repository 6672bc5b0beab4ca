"""Reads the output of pytest, unittest and Django's test command."""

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

_PYTEST_COUNT = r"[0-9]++ (?:subtests )?(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun)"
# `=== 1 failed, 2 passed in 0.12s ===`
_PYTEST_SUMMARY = rf"(?:=++ )?((?:{_PYTEST_COUNT}(?:, )?)++|no tests ran) in [0-9.]++ ?s"
# `FAILED tests/a.py::test_b` in the closing list, and `tests/a.py::test_b FAILED` under `-v`.
_PYTEST_FAILURE = r"(?:FAILED|ERROR) ([^\s:]++(?<=\.py)\S*+)"
_PYTEST_PROGRESS_FAILURE = r"(\S+::\S++) (?:FAILED|ERROR)\b"
_PYTEST_TROUBLE = r"=++ (?:FAILURES|ERRORS) =|ImportError while loading conftest|INTERNALERROR>"
# `pytest: error: unrecognized arguments`
_PYTEST_USAGE_ERROR = r"(?:py\.?test|__main__\.py|python -m pytest)[^\s:]*+: error: "
# `OK`, `FAILED (failures=1, errors=2)`
_UNITTEST_VERDICT = r"(OK|FAILED|NO TESTS RAN)(?: \(((?:[a-z ]++=[0-9]++,?)++)\))?$"
_UNITTEST_FAILURE = r"(?:FAIL|ERROR): (\w++) \("


def read_pytest(output: str) -> list[Reading]:
    """Returns a reading for each pytest summary. With no summary, it looks for signs of a failure or a usage error."""
    readings = []
    for summary, before in sections(_PYTEST_SUMMARY, output):
        numbers = tally(summary[1])
        failed = numbers["failed"] + numbers["error"] + numbers["errors"]
        readings.append(
            counted_reading(summary[0], numbers["passed"], failed, numbers["skipped"], _pytest_failures(before))
        )
    if readings:
        return readings
    any_failure = f"{_PYTEST_FAILURE}|{_PYTEST_PROGRESS_FAILURE}|{_PYTEST_TROUBLE}"
    if readings := reading_if_seen("failed", any_failure, output, _pytest_failures(output)):
        return readings
    return reading_if_seen("not_run", _PYTEST_USAGE_ERROR, output)


def _pytest_failures(output: str) -> tuple[str, ...]:
    """Returns the ids of the failed tests, from pytest's closing list or else from its progress lines."""
    return captured_names(_PYTEST_FAILURE, output) or captured_names(_PYTEST_PROGRESS_FAILURE, output)


def read_unittest(output: str) -> list[Reading]:
    """Returns a reading for each of unittest's `OK` or `FAILED` verdicts, with the `Ran N tests` count before it."""
    readings = []
    # Django prints between the count and the verdict when its two streams are merged.
    for verdict, before in sections(_UNITTEST_VERDICT, output):
        numbers = labelled_counts(verdict[2] or "")
        failed = numbers["failures"] + numbers["errors"] + numbers["unexpected successes"]
        failures = captured_names(_UNITTEST_FAILURE, before)
        if len(failures) == 1 and _is_mistyped(failures[0], before):
            readings.append(Reading("not_run", f"there is no test named {failures[0]}"))
        elif totals := matching_lines(rf"Ran {NUMBER} tests? in [0-9.]++s$", before):
            total = totals[-1]
            summary = f"{total[0].strip()}: {verdict[0].strip()}"
            passed = int(total[1]) - failed - numbers["skipped"]
            if verdict[1] == "FAILED":
                failed = max(failed, 1)
            readings.append(counted_reading(summary, passed, failed, numbers["skipped"], failures))
        elif failed:
            readings.append(Reading("failed", verdict[0].strip(), failed=failed, failures=failures))
    return readings or reading_if_seen("empty", r"Ran 0 tests in ", output)


def _is_mistyped(name: str, output: str) -> bool:
    """True if unittest could not find the test of this name. It reports one failed test, though nothing ran."""
    if "_FailedTest" not in output or "Ran 1 test in" not in output:
        return False
    return f"No module named '{name}'" in output or f"has no attribute '{name}'" in output


RUNNERS = (
    Runner(
        "pytest",
        "tests",
        ("pytest", "py.test", "pytest-3"),
        read_pytest,
        unless=("--collect-only", "--co", "--fixtures", "--markers", "--setup-plan", "-V"),
        filters=("-k", "-m", "--deselect", "--ignore", "--ignore-glob", "--lf", "--last-failed"),
        always_prints=True,
        empty_exit_code=5,
        distinctive=True,
    ),
    Runner(
        "unittest",
        "tests",
        ("unittest", "nose", "nose2", "nosetests"),
        read_unittest,
        filters=("-k",),
        pass_line=r"OK(?: \([a-z =,0-9]++\))?$",
        empty_exit_code=5,
        distinctive=True,
    ),
    Runner(
        "django",
        "tests",
        ("manage.py test", "django-admin test", "django test"),
        read_unittest,
        filters=("-k", "--tag", "--exclude-tag"),
    ),
)
