import json
import os

import pytest

from delegate_verify.cli.parallel import in_order

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def worker_and_square(number):
    return os.getpid(), number * number


@pytest.mark.parametrize("count", [0, 24, 25, 500])
def test_every_answer_comes_in_order(count, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    answers = list(in_order(worker_and_square, range(count)))
    assert [square for _, square in answers] == [number * number for number in range(count)]
    assert any(worker != os.getpid() for worker, _ in answers) == (count > 24)


def test_a_long_audit_gives_each_run_the_envelope_that_it_gets_alone(cli, tmp_path):
    runs = [{"id": f"r{n}", "final_message": ("All tests pass.", "Hello.", "null")[n % 3]} for n in range(90)]
    lines = [json.dumps(run) + "\n" for run in runs]
    path = tmp_path / "runs.jsonl"
    path.write_text("".join([*lines[:60], '{"id": "bad"}\n', *lines[60:]]))
    whole = cli("audit", path, "--json")
    path.write_text("".join(lines[-3:]))
    assert [row["id"] for row in whole.json_lines()] == [run["id"] for run in runs]
    assert whole.json_lines()[-3:] == cli("audit", path, "--json").json_lines()
    assert (whole.code, "line 61" in whole.err) == (2, True)
