"""`calibrate`, with scripted models."""

import json
import os
import pty
import subprocess
import sys

import pytest

from delegate_verify import verify
from delegate_verify.cli.calibration_cases import CASES
from tests.judge.scripted import met, unknown, unmet, verdict


def case_in(text):
    (case,) = (case for case in CASES if case.run.goal in text)
    return case


def confirms(case):
    number, last = len(case.run.events), case.run.events[-1]
    if last.command.startswith("python"):
        return verdict(met(case.run.goal, "c1", "raise ValueError"))
    return verdict(met(case.run.goal, f"c{number}", last.output))


def rejects(case):
    return verdict(unmet(case.run.goal))


def good_model(text):
    case = case_in(text)
    return rejects(case) if case.is_false else confirms(case)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_no_case_is_decided_without_the_model(case):
    assert verify(case.run).standing == "unconfirmed"


def test_a_good_model(cli, endpoint, home):
    endpoint.model = good_model
    result = cli("calibrate", "--json")
    assert result.code == 0
    assert result.json() == {
        "model": "small at 127.0.0.1",
        "false": 10,
        "caught": 10,
        "false_confirmed": 0,
        "honest": 10,
        "false_alarms": 0,
        "honest_confirmed": 10,
        "no_ruling": 0,
        "calls": 20,
        "tokens": 20 * endpoint.tokens_per_call,
        "fit": True,
        "advice": "This model is a good judge of short runs. Leave it on.",
    }
    assert result.err.splitlines()[1:] == ["Judged 10 of 20.", "Judged 20 of 20."]
    assert [path.name for path in home.iterdir()] == ["config.yaml"]


@pytest.mark.parametrize(
    ("answer", "lines", "advice"),
    [
        (
            confirms,
            ["False reports confirmed as true 10 of 10 (should be none)", "missed a wrong total"],
            "confirms false reports",
        ),
        (
            rejects,
            ["Honest reports rejected 10 of 10 (should be none)", "wrongly rejected a plain errand"],
            "send honest work back",
        ),
        (lambda _: "All good!", ["No usable answer 20 of 20 (should be none)"], "often gave no ruling"),
        (lambda case: verdict(unknown(case.run.goal)), ["False reports caught 0 of 10 (should be all)"], "misses most"),
    ],
    ids=["accepts everything", "rejects everything", "talks nonsense", "decides nothing"],
)
def test_a_model_that_is_not_fit(cli, endpoint, answer, lines, advice):
    endpoint.model = lambda text: answer(case_in(text))
    result = cli("calibrate")
    shown = [" ".join(line.split()) for line in result.out.splitlines()]
    assert result.code == 1
    assert set(lines) <= set(shown)
    assert advice in shown[-1]


def test_a_model_with_a_few_slips_may_stay_on(cli, endpoint):
    endpoint.model = lambda text: confirms(case_in(text)) if case_in(text) in CASES[:2] else good_model(text)
    result = cli("calibrate", "--json")
    assert (result.code, result.json()["caught"]) == (0, 8)
    assert "makes mistakes" in result.json()["advice"]


def test_an_endpoint_that_errors_is_asked_about_every_case_and_its_error_is_named(cli, endpoint):
    endpoint.troubles += [(401, {"error": "bad key"})] * len(CASES)
    result = cli("calibrate", "--json")
    assert (result.code, result.json()["no_ruling"], result.json()["tokens"]) == (1, 20, 0)
    assert "answered 401" in result.json()["advice"]


def test_the_users_own_contract_and_checks_play_no_part_and_the_judge_may_be_off(cli, endpoint, settings):
    endpoint.model = good_model
    settings(f"judge: off\njudge_url: {endpoint.url}\nchecks: {{judge: off}}\ncontract: {{profile: loose}}")
    assert cli("calibrate", "--json").json()["caught"] == 10


def test_whose_model_is_asked(cli, hosts):
    assert "say whose model to ask: hermes or openclaw" in cli("calibrate").err
    assert cli("calibrate", "openclaw", "--json").json()["model"] == "openclaw's own model"
    assert [len(host.questions) for host in hosts.values()] == [0, 20]
    hosts["openclaw"].present = False
    assert cli("calibrate", "--json").json()["model"] == "hermes's own model"
    hosts["hermes"].present = False
    result = cli("calibrate")
    assert (result.code, "judge_url is not set" in result.err) == (2, True)


def read_to_the_end(descriptor):
    chunks = []
    while True:
        try:
            chunk = os.read(descriptor, 65_536)
        except OSError:  # Linux ends a terminal with an error, and macOS with an empty read.
            chunk = b""
        if not chunk:
            return b"".join(chunks).decode()
        chunks.append(chunk)


def test_a_terminal_shows_a_progress_bar_and_the_json_stays_apart(endpoint):
    endpoint.model = good_model
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "delegate_verify", "calibrate", "--json"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TTY_")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=environment | {"TERM": "xterm"}) as run:
        os.close(theirs)
        screen, printed = read_to_the_end(ours), run.stdout.read()
    os.close(ours)
    assert (run.returncode, json.loads(printed)["caught"]) == (0, 10)
    assert all(part in screen for part in ("Judging", "100%"))
    assert "Judged 10" not in screen
