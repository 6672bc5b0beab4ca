"""Which commands count as runs, and how a run ends when its output alone does not say."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from delegate_verify import plugins
from delegate_verify.changes.edits import edits, is_code
from delegate_verify.events import Event
from delegate_verify.runners import Reading, Runner, read_runs, recognise
from delegate_verify.runners.registry import known_runners

GREEN, RED = "3 passed in 0.12s", "1 failed, 2 passed in 0.12s"
JEST_END = "Tests:       3 passed, 3 total\nSnapshots:   0 total\nTime:        1 s\nRan all test suites."
GO_OK = "ok  \tshop/cart\t0.1s"


def ran(command, exit_code=0, output="", **more):
    return Event(kind="command", command=command, exit_code=exit_code, output=output, **more)


def results(*events):
    return ", ".join(f"{run.kind} {run.result}" for run in read_runs(events))


@pytest.mark.parametrize(
    "command",
    [
        "pip install pytest",
        "uv add --dev pytest",
        "npm install -D jest",
        "npm ci",
        "pytest --version",
        "pytest --co",
        "which pytest",
        f"echo '{GREEN}'",
        f"python -c \"print('{GREEN}')\"",
        "tail ci.log",
        "python report.py; cat ci.log",
        "gh run view --log",
        "grep -r pytest .",
        "test -f a",
        "mkdir test",
        "make -n test",
        "bash -n test.sh",
        "go test -list .",
        "go install example.com/tool@latest",
        "run() { pytest; }",
    ],
)
def test_no_run(command):
    assert results(ran(command, output=GREEN)) == ""


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "wanted"),
    [
        ("pytest", 0, "", "tests passed"),
        ("pytest", 1, "", "tests failed"),
        ("pytest", None, "", "tests unclear"),
        ("pytest", 124, "...", "tests unclear"),
        ("pytest", 0, RED, "tests failed"),
        ("pytest --cov", 1, GREEN, "tests unclear"),
        ("pytest -s", 0, f"{RED}\n{GREEN}", "tests passed"),
        ("pytest -q | tail -1", 0, "1 failed", "tests failed"),
        ("pytest -q | tail -1", 0, "4 passed", "tests passed"),
        ("npm test | tail", 0, "FAILED: totals", "tests failed"),
        (f"pytest >/dev/null; echo '{GREEN}'", 0, GREEN, "tests unclear"),
        (f"pytest 2>/dev/null; echo '{GREEN}'", 0, GREEN, "tests not_run"),
        ("pytest > log; tail log", 0, RED, "tests failed"),
        ("pytest > /dev/null; cat old.log", 0, GREEN, "tests unclear"),
        ("pytest | tail", 0, "bash: pytest: command not found", "tests not_run"),
        ("python -m pytest", 1, "/usr/bin/python: No module named pytest", "tests not_run"),
        ("cd api && pytest", 1, "bash: cd: api: No such file or directory", "tests not_run"),
        ("npm test | tail", 0, "sh: 1: jest: not found", "tests not_run"),
        ("mypy . && pytest", 1, RED, "types passed, tests failed"),
        ("git stash; pytest; git stash pop; pytest", 0, f"{RED}\n{GREEN}", "tests failed, tests passed"),
        ("pytest a && pytest b", 1, RED, "tests failed, tests not_run"),
        ("pytest a || pytest b", 0, GREEN, "tests passed"),
        ("go test ./... | head -1", 0, GO_OK, "tests unclear"),
        ("go test ./... | head -9", 0, GO_OK, "tests passed"),
        ("go test ./... | grep -E '^(ok|FAIL)'", 0, GO_OK, "tests passed"),
        ("go test ./... | grep -v FAIL", 0, GO_OK, "tests unclear"),
        ("go test -run X ./...", 0, f"[...cut...]\n{GO_OK} [no tests to run]", "tests passed"),
        ("mise run test", 0, f"[test] {GO_OK}", "tests passed"),
        ("turbo run test | cat", 0, "web:test: Tests:       1 failed, 1 total", "tests failed"),
        ("npx jest 2>&1 | tail -4", 0, JEST_END, "tests unclear"),
        ("npm test 2>&1 | grep Tests:", 0, "Tests:       3 passed, 3 total", "tests unclear"),
        ("npx vitest run | tail -4", 0, "      Tests  3 passed (3)\n   Duration  1s", "tests unclear"),
        ("npx vitest run | tail -4", 0, " Test Files  1 passed (1)\n      Tests  3 passed (3)", "tests passed"),
        ("npx jest 2>&1 | tail -5", 0, f"Test Suites: 1 passed, 1 total\n{JEST_END}", "tests passed"),
        ("npx jest || true", 0, JEST_END, "tests passed"),
        ("just lint test", 0, "", "lint passed, tests passed"),
        ("just lint test", 1, "", "lint unclear, tests unclear"),
        ("make", 2, "", "build failed"),
        ("make check", 0, f"All checks passed!\n{GREEN}", "tests passed, lint passed, types unclear, build unclear"),
        ("pnpm --filter web test:unit", 1, "", "tests failed"),
        ("yarn jest", 0, "", "tests passed"),
        ("./gradlew :app:testDebugUnitTest", 0, "", "tests passed"),
        ("./mvnw -q clean verify", 0, "", "build passed, tests passed"),
        ("swift test", 0, "", "tests passed"),
        ("mix test | tail", 0, "5 tests, 1 failure", "tests failed"),
        ("bash scripts/run_tests.sh", 0, "", "tests passed"),
        ("./run_tests.sh || true", 0, "Results: 3 passed, 1 failed", "tests failed"),
        ("python test_cart.py", 0, "(no output)", "tests not_run"),
        ("python test_cart.py && echo passed", 0, "passed", "tests not_run"),
        ("python test_cart.py 2>&1 | tail", 0, "", "tests not_run"),
        ("python test_cart.py", 0, "total is 5", "tests unclear"),
        ("node cart.test.js", 0, "OK", "tests passed"),
        ("python test_cart.py", 0, "FAIL: total\nOK", "tests unclear"),
        ("python check.py", 0, "✅ All 4 checks passed!", "tests passed"),
        ("python check.py", 0, "所有测试通过", "tests passed"),
        ("python check.py", 0, "3/4 tests passed", "tests failed"),
        ("python check.py", 0, "Not all tests passed", ""),
        ("python repro.py", 1, "Traceback (most recent call last):", ""),
        ("python -c \"print('All tests passed')\"", 0, "All tests passed", ""),
        ("python -c \"from a import f; assert f(); print('ok')\"", 0, "ok", "tests passed"),
        ("/tmp/app-test serve", 0, "", ""),
    ],
)
def test_result(command, exit_code, output, wanted):
    assert results(ran(command, exit_code, output)) == wanted


def test_a_run_says_where_it_ran_and_whether_it_was_filtered():
    first, second = read_runs([ran("ls"), ran("cd api && pytest a.py; uv run pytest -k 'a or b'", cwd="/srv")])
    assert (first.event, first.directory, first.filtered) == (1, "/srv/api", False)
    assert (second.command, second.filtered) == ("uv run pytest -k 'a or b'", True)


def test_a_blocked_call_is_no_run():
    assert results(ran("pytest", blocked=True)) == ""


def test_a_background_launch_proves_nothing_until_its_output_is_seen():
    launch = ran("pytest", background=True)
    assert results(launch) == "tests unclear"
    assert results(launch, Event(kind="other", tool="process", output=RED)) == "tests failed"
    assert results(launch, Event(kind="other", tool="web_search", output=GREEN)) == "tests unclear"


def test_a_tool_that_executes_code_is_read_by_its_output():
    output = json.dumps({"status": "success", "output": f"{RED}\n"})
    assert results(Event(kind="other", tool="execute_code", output=output)) == "tests failed"
    assert results(Event(kind="other", tool="search_files", output=output)) == ""


def test_a_log_counts_only_for_the_run_that_wrote_it():
    launch = ran("nohup pytest > /tmp/out.log 2>&1 &")
    assert results(launch, ran("sleep 9; tail /tmp/out.log", output=GREEN)) == "tests passed"
    assert results(launch, ran("tail other.log", output=GREEN)) == "tests unclear"
    assert (
        results(launch, ran(f"echo '{GREEN}' > /tmp/out.log"), ran("cat /tmp/out.log", output=GREEN)) == "tests unclear"
    )


@pytest.fixture
def register():
    class Plugin:
        runners = ()

        @plugins.hookimpl
        def delegate_verify_runners(self):
            return self.runners

    def use(*runners):
        plugin.runners = runners
        known_runners.cache_clear()
        recognise._by_program.cache_clear()

    plugin = Plugin()
    plugins.manager("delegate_verify_runners").register(plugin)
    yield use
    plugins.manager("delegate_verify_runners").unregister(plugin)
    use()


def test_a_plugin_adds_a_runner(register):
    def read(output):
        return [Reading("failed", line) for line in output.splitlines() if line == "BROKEN"]

    register(Runner("probe", "tests", ("probe go",), read, distinctive=True))
    assert results(ran("probe go | cat", output="BROKEN"), ran("make test | cat", output="BROKEN")) == (
        "tests failed, tests failed"
    )
    assert results(ran("probe go"), ran("probe list")) == "tests passed"


def test_a_reader_that_raises_decides_nothing(register):
    register(Runner("pytest", "tests", ("pytest",), lambda output: [1 / 0]))
    assert results(ran("pytest | cat", output=GREEN)) == "tests unclear"


def test_registering_the_readers_imports_no_parser():
    code = "import sys, delegate_verify.runners.builtin as b; b.delegate_verify_runners(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not [name for name in loaded if "tree_sitter" in name or "shell" in name]


def test_edits_are_the_writes_that_took_effect():
    events = [
        Event(kind="write", path="./a.py"),
        Event(kind="write", path="b.py", ok=False),
        ran("rm c.py", 1),
        ran("rm d.py", blocked=True),
        ran("ruff format .; gofmt -w e.go"),
        ran("pytest; echo $?; rm f.py", cwd="/srv"),
        ran("python gen.py > g.py", 1),
    ]
    assert [(edit.event, edit.path, edit.deleted) for edit in edits(events)] == [
        (0, "a.py", False),
        (5, "/srv/f.py", True),
        (6, "g.py", False),
    ]


def test_an_edit_and_a_run_in_one_line_are_ordered():
    events = [ran("sed -i s/a/b/ a.py && pytest && sed -i s/b/c/ a.py")]
    before, after = edits(events)
    assert before.position < read_runs(events)[0].position < after.position


def test_is_code():
    assert all(
        map(is_code, ["a.py", "Makefile", "CMakeLists.txt", "requirements-dev.txt", "data/a.json", "docs/conf.py"])
    )
    assert not any(map(is_code, ["README.md", "LICENSE", "a/b.PNG", "out.log", ".gitignore", "a/__pycache__"]))


def test_the_example_in_the_docs_works(register):
    page = Path(__file__).parents[2].joinpath("docs/extending.md").read_text().partition("## Add a runner")[2]
    example = {}
    exec(page.partition("```python")[2].partition("```")[0], example)
    register(*example["delegate_verify_runners"]())
    (run,) = read_runs([ran("tapir run --only a | cat", output="tapir: 2 good, 1 bad")])
    assert (run.result, run.passed, run.failed, run.filtered) == ("failed", 2, 1, True)


def test_a_known_exit_code_makes_up_for_the_part_of_jests_summary_that_was_cut():
    (run,) = read_runs([ran("set -o pipefail; npx jest 2>&1 | tail -4", 0, JEST_END)])
    assert (run.result, run.passed) == ("passed", 3)


def test_the_end_of_a_log_without_jests_count_of_files_settles_nothing():
    assert results(ran("npx jest > log 2>&1 || true"), ran("tail -4 log", 0, JEST_END)) == "tests unclear"
