"""pytest, unittest and Django."""

from __future__ import annotations

from delegate_verify.runners.model import Reading, Runner, counts
from delegate_verify.runners.patterns import NUMBER, labelled, lines, named, sections, sign, tally

_PYTEST_COUNT = r"[0-9]++ (?:subtests )?(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun)"
_PYTEST_SUMMARY = rf"(?:=++ )?((?:{_PYTEST_COUNT}(?:, )?)++|no tests ran) in [0-9.]++ ?s"
_PYTEST_FAILURE = r"(?:FAILED|ERROR) ([^\s:]++(?<=\.py)\S*+)"
_PYTEST_PROGRESS_FAILURE = r"(\S+::\S++) (?:FAILED|ERROR)\b"
_UNITTEST_VERDICT = r"(OK|FAILED|NO TESTS RAN)(?: \(((?:[a-z ]++=[0-9]++,?)++)\))?$"
_UNITTEST_FAILURE = r"(?:FAIL|ERROR): (\w++) \("


def read_pytest(output: str) -> list[Reading]:
    readings = []
    for summary, before in sections(_PYTEST_SUMMARY, output):
        seen = tally(summary[1])
        failed = seen["failed"] + seen["error"] + seen["errors"]
        failures = named(_PYTEST_FAILURE, before) or named(_PYTEST_PROGRESS_FAILURE, before)
        readings.append(counts(summary[0], seen["passed"], failed, seen["skipped"], failures))
    if readings:
        return readings
    failures = named(_PYTEST_FAILURE, output) or named(_PYTEST_PROGRESS_FAILURE, output)
    broken = r"=++ (?:FAILURES|ERRORS) =|ImportError while loading conftest|INTERNALERROR>"
    return sign("failed", f"{_PYTEST_FAILURE}|{_PYTEST_PROGRESS_FAILURE}|{broken}", output, failures) or sign(
        "not_run", r"(?:py\.?test|__main__\.py|python -m pytest)[^\s:]*+: error: ", output
    )


def read_unittest(output: str) -> list[Reading]:
    readings = []
    # Django prints between the count and the verdict when its two streams are merged.
    for verdict, before in sections(_UNITTEST_VERDICT, output):
        seen = labelled(verdict[2] or "")
        failed = seen["failures"] + seen["errors"] + seen["unexpected successes"]
        failures = named(_UNITTEST_FAILURE, before)
        if len(failures) == 1 and _is_mistyped(failures[0], before):
            readings.append(Reading("not_run", f"there is no test named {failures[0]}"))
        elif ran := lines(rf"Ran {NUMBER} tests? in [0-9.]++s$", before):
            summary = f"{ran[-1][0].strip()}: {verdict[0].strip()}"
            passed = int(ran[-1][1]) - failed - seen["skipped"]
            readings.append(counts(summary, passed, failed or int(verdict[1] == "FAILED"), seen["skipped"], failures))
        elif failed:
            readings.append(Reading("failed", verdict[0].strip(), failed=failed, failures=failures))
    return readings or sign("empty", r"Ran 0 tests in ", output)


def _is_mistyped(name: str, output: str) -> bool:
    """unittest reports a name that it cannot find as one failed test."""
    is_missing = f"No module named '{name}'" in output or f"has no attribute '{name}'" in output
    return is_missing and "_FailedTest" in output and "Ran 1 test in" in output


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
