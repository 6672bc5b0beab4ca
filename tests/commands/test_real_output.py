"""Every reader against what its tool really printed. See fixtures/README.md."""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from delegate_verify.events import Event
from delegate_verify.runners import read_runs

CASES = [
    pytest.param(case, id=f"{path.stem}: {case['command']}")
    for path in sorted(Path(__file__).with_name("fixtures").glob("*.yaml"))
    for case in YAML(typ="safe").load(path)
]
FAILING = [case for case in CASES if [run["result"] for run in case.values[0]["runs"]] == ["failed"]]
COUNTED = [case for case in CASES if len(runs := case.values[0]["runs"]) == 1 and "passed" in runs[0]]


def runs_of(case, **changes):
    return read_runs([Event(kind="command", **{**case, **changes})])


def assert_read(runs, wanted):
    assert [(run.kind, run.result) for run in runs] == [(each["kind"], each["result"]) for each in wanted]
    for run, each in zip(runs, wanted, strict=True):
        if "passed" in each:
            assert (run.passed, run.failed, run.skipped) == (each["passed"], each["failed"], each["skipped"])
        if "names" in each:
            assert any(each["names"] in failure for failure in run.failures)


@pytest.mark.parametrize("case", CASES)
def test_is_read(case):
    assert_read(runs_of(case), case["runs"])


@pytest.mark.parametrize("case", CASES)
def test_colour_and_crlf_change_nothing(case):
    output = "".join(f"\x1b[1;32m{line}\x1b[0m\r\n" for line in case["output"].splitlines())
    assert_read(runs_of(case, output=output), case["runs"])


@pytest.mark.parametrize("case", COUNTED)
def test_the_summary_is_enough_without_an_exit_code(case):
    assert_read(runs_of(case, exit_code=None), case["runs"])


@pytest.mark.parametrize("command", ["make test", "./ci.sh"])
@pytest.mark.parametrize("case", COUNTED)
def test_the_summary_is_known_by_its_shape_behind_a_task(case, command):
    runs = runs_of(case, command=f"{command} || true", exit_code=0)
    assert_read([run for run in runs if run.kind == "tests"], case["runs"])


@pytest.mark.parametrize("case", COUNTED)
def test_the_same_text_from_a_log_is_no_run(case):
    assert runs_of(case, command="cat ci.log", exit_code=0) == []


@pytest.mark.parametrize("case", FAILING)
def test_no_end_of_a_failing_run_reads_as_a_pass(case):
    lines = case["output"].splitlines(keepends=True)
    command = case["command"].partition(" |")[0].partition(" >")[0]
    for count in range(1, min(len(lines), 30) + 1):
        for viewer, shown in (("head", lines[:count]), ("tail", lines[-count:])):
            if "broken.test" in command and count == 4:
                continue  # jest and vitest show a file that did not load only on the line above their count.
            runs = runs_of(case, command=f"{command} | {viewer} -n {count}", exit_code=0, output="".join(shown))
            assert "passed" not in [run.result for run in runs], (viewer, count)
