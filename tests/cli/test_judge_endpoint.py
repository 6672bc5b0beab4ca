"""The judge at an OpenAI-compatible endpoint, from the command line."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tests.judge.test_judge import CONTRADICTED, GOAL, MET, PAGE, REPORT, RUN, answer

from delegate_verify import Verifier
from delegate_verify.cli import terminal
from delegate_verify.contract.settings import load_settings, settings_file


@pytest.fixture
def endpoint(settings):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.requests.append(request | {"path": self.path, "key": self.headers["authorization"]})
            completion = {"choices": [{"message": {"content": answer([MET], [CONTRADICTED])}}]}
            status, body = server.troubles.pop(0) if server.troubles else (200, completion)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.troubles = [], []
        settings(f"judge: auto\njudge_model: small\njudge_url: http://127.0.0.1:{server.server_port}/v1/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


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
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["requirements", "statements"]


def test_audit_first_says_how_many_calls_it_will_make(cli, endpoint, run):
    run.write_text("\n".join(map(json.dumps, [RUN, RUN | {"ending": "error"}, RUN])))
    notes = cli("audit", run, "--judge", "--json").err.splitlines()
    assert notes[0].startswith("The judge will make 2 calls to 127.0.0.1")
    assert (notes[1:], len(endpoint.requests)) == (["Judged 3 of 3."], 2)


def test_the_flag_needs_an_endpoint(cli, run):
    result = cli("check", run, "--judge")
    assert (result.code, "set judge_url" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("trouble", "code", "words"),
    [
        ((400, {"error": "response_format is not supported"}), 3, "contradicted"),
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
    assert all(part in shown for part in ('Met: "whether it is in stock"', "recorded in call 1", "calls: 1"))
    assert "it flagged 1" in cli("stats").out
    cli("report", "--output", tmp_path / "page.html")
    assert "it flagged 1" in (tmp_path / "page.html").read_text()


def test_doctor_proves_it_with_one_call(cli, endpoint, hosts):
    assert "The judge answered" in cli("doctor", "hermes").out
    assert len(endpoint.requests) == 1
    endpoint.troubles.append((401, {}))
    assert "The judge does not work" in cli("doctor", "hermes").out


def test_install_turns_it_on_only_when_told_and_keeps_the_files_comments(cli, hosts, settings):
    settings("# Mine.\nretention_days: 7\n")
    cli("install", "hermes", "--yes")
    assert load_settings().judge == "off"
    cli("install", "hermes", "--yes", "--judge")
    assert settings_file().read_text() == "# Mine.\nretention_days: 7\njudge: auto\n"


def test_install_asks_once(cli, hosts, monkeypatch):
    questions = []
    monkeypatch.setattr(terminal, "can_ask", lambda: True)
    monkeypatch.setattr(terminal, "confirm", lambda question: questions.append(question) or "judge" not in question)
    for _ in range(2):
        cli("install", "hermes")
    assert (sum("We recommend `auto`" in one for one in questions), load_settings().judge) == (1, "off")
