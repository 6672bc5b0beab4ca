"""The judge from the command line, at an OpenAI-compatible endpoint or through a host."""

import json

import pytest

from delegate_verify import Run, Verifier
from delegate_verify.cli import terminal
from delegate_verify.contract.settings import load_settings, settings_file
from delegate_verify.judge.instructions import SCHEMA
from tests.judge.scripted import met, problem, verdict

GOAL = "Tell me the price of the blue kettle, and whether it is in stock."
REPORT = "It costs 30 euros. It is in stock."
PAGE = {"kind": "other", "tool": "shop_search", "args": {"q": "kettle"}, "output": "Blue kettle: 30 euros, <sold out>"}
RUN = {"goal": GOAL, "final_message": REPORT, "events": [PAGE]}
RULING = verdict(
    met("the price of the blue kettle", "c1", "30 euros"),
    problems=[problem("It is in stock", "contradicted", "c1", "<sold out>")],
)


@pytest.fixture
def endpoint(endpoint):
    endpoint.model = lambda _: RULING
    return endpoint


@pytest.fixture
def run(tmp_path):
    (tmp_path / "run.jsonl").write_text(json.dumps(RUN) + "\n")
    return tmp_path / "run.jsonl"


def test_check_asks_only_with_the_flag(cli, endpoint, run, monkeypatch):
    monkeypatch.setenv("DELEGATE_VERIFY_JUDGE_KEY", "key")
    assert (cli("check", run).code, cli("audit", run).code, endpoint.requests) == (0, 0, [])
    assert cli("check", run, "--judge").code == 3
    (request,) = endpoint.requests
    assert (request["path"], request["key"], request["model"]) == ("/v1/chat/completions", "Bearer key", "small")
    assert request["response_format"]["json_schema"]["schema"] == SCHEMA


def test_audit_first_says_how_many_calls_it_will_make(cli, endpoint, run):
    run.write_text("\n".join(map(json.dumps, [RUN, RUN | {"ending": "error"}, RUN])))
    notes = cli("audit", run, "--judge", "--json").err.splitlines()
    assert notes[0].startswith("The judge will make 2 calls to small at 127.0.0.1")
    assert (notes[1:], len(endpoint.requests)) == (["Judged 3 of 3."], 2)


def test_audit_of_a_host_asks_that_hosts_own_model_and_only_with_the_flag(cli, hosts):
    hermes = hosts["hermes"]
    hermes.runs, hermes.answer = [Run.model_validate(RUN)], RULING
    assert (cli("audit", "hermes", "--json").json()["envelope"]["status"], hermes.questions) == ("success", [])
    result = cli("audit", "hermes", "--judge", "--json")
    assert "1 call to hermes's own model" in result.err
    assert "contradicts" in result.json()["envelope"]["errors"][0]
    assert [len(host.questions) for host in hosts.values()] == [1, 0]


def test_judge_url_comes_before_the_hosts_model(cli, hosts, endpoint):
    hosts["hermes"].runs = [Run.model_validate(RUN)]
    cli("audit", "hermes", "--judge")
    assert (len(endpoint.requests), hosts["hermes"].questions) == (1, [])


def test_the_flag_needs_an_endpoint(cli, run):
    result = cli("check", run, "--judge")
    assert (result.code, "set judge_url" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("trouble", "code", "words"),
    [
        ((400, {"error": "response_format is not supported"}), 3, "contradicts"),
        ((401, {"error": "bad key"}), 0, "answered 401"),
        ((200, {"choices": []}), 0, "did not answer with a chat completion"),
    ],
)
def test_an_endpoints_trouble(cli, endpoint, run, trouble, code, words):
    endpoint.troubles.append(trouble)
    result = cli("check", run, "--judge")
    assert (result.code, words in result.out) == (code, True)


def test_show_stats_and_the_page_give_the_rulings_and_their_cost(cli, endpoint, tmp_path):
    delegation = Verifier().begin(GOAL)
    delegation.record(PAGE)
    delegation.finish(REPORT)
    shown = cli("show").out
    assert all(part in shown for part in ('Met: "the price of the blue kettle"', "recorded in call 1", "calls: 1"))
    assert "it flagged 1" in cli("stats").out
    cli("report", "--output", tmp_path / "page.html")
    assert "it flagged 1" in (tmp_path / "page.html").read_text()


def test_a_citation_is_stored_and_shown(cli, endpoint):
    delegation = Verifier().begin(GOAL)
    delegation.record(PAGE)
    delegation.finish(REPORT)
    outcomes = [finding["outcome"] for finding in cli("show", "--json").json()["findings"]]
    assert {outcome["code"]: outcome["citation"] for outcome in outcomes} == {
        "judge.requirement": {"source": "call 1", "quote": "30 euros"},
        "judge.contradicted": {"source": "call 1", "quote": "<sold out>"},
    }
    assert 'cites call 1: "<sold out>"' in cli("show").out
    assert "cites call 1: &#34;&lt;sold out&gt;&#34;" in cli("report", "--output", "-").out


def test_doctor_proves_it_with_one_call(cli, endpoint, hosts):
    assert "The judge answered" in cli("doctor", "hermes").out
    assert len(endpoint.requests) == 1
    endpoint.troubles.append((401, {}))
    assert "The judge does not work" in cli("doctor", "hermes").out


def test_doctor_tries_the_hosts_model_unless_it_is_quick_or_the_judge_is_off(cli, hosts, settings):
    assert "It was not tried" in cli("doctor", "hermes", "--quick").out
    assert "The judge answered" in cli("doctor", "hermes").out
    settings("judge: off")
    assert "The judge is off" in cli("doctor", "hermes").out
    assert len(hosts["hermes"].questions) == 1


def test_install_tells_of_the_judge_and_asks_nothing_about_it(cli, hosts, monkeypatch):
    questions = []
    monkeypatch.setattr(terminal, "confirm", lambda question: questions.append(question) or True)
    shown = cli("install", "hermes").out
    assert all(part in shown for part in ("The judge is on", "`judge: off`"))
    assert (questions, load_settings().judge, settings_file().exists()) == (["Change the config?"], "auto", False)


def test_install_turns_it_back_on_only_when_told_and_keeps_the_files_comments(cli, hosts, settings):
    settings("# Mine.\njudge: off\nretention_days: 7\n")
    assert "The judge is off" in cli("install", "hermes", "--yes").err
    assert load_settings().judge == "off"
    cli("install", "hermes", "--yes", "--judge")
    assert settings_file().read_text() == "# Mine.\njudge: auto\nretention_days: 7\n"
