import io
import json
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from delegate_verify import Verifier, plugins
from delegate_verify.cli import main, terminal
from delegate_verify.envelope.model import Envelope, Next
from delegate_verify.hosts.base import Diagnosis, Host
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.store import Ledger
from tests.judge.scripted import unknown, verdict


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def json_lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, monkeypatch):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty repository, which is also the current directory."""
    folder = tmp_path.resolve() / "shop"
    folder.mkdir()
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, check=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def settings(home):
    def write(text):
        home.mkdir(mode=0o700, exist_ok=True)
        (home / "config.yaml").write_text(text)

    return write


@pytest.fixture
def verifier():
    return Verifier(host="hermes")


@pytest.fixture
def delegate(verifier):
    """Plays one delegation through the real verifier, with no workspace."""

    def play(report="All tests pass.", *, exit_code=1, goal="Fix add.", contract=None, parent="chat", output=None):
        delegation = verifier.begin(goal, contract, parent=parent)
        delegation.attach(None, model="small-1")
        delegation.record({"kind": "write", "path": "calc.py", "ok": True})
        output = output or ("1 failed in 0.1s" if exit_code else "1 passed in 0.1s")
        delegation.record({"kind": "command", "command": "pytest -q", "exit_code": exit_code, "output": output})
        return delegation.finish(report)

    return play


@pytest.fixture
def store():
    """Puts a row straight into the ledger, for tests that need a given date, model or size."""
    ledger, numbers = Ledger(), count()

    def save(status="success", *, days_ago=0, **fields):
        moment = time.time() - days_ago * 86_400
        fields = {"id": f"dv_{next(numbers):08}", "started_at": moment, "finished_at": moment} | fields
        envelope = Envelope(status=status, next=Next(action="review"), id=fields["id"])
        ledger.save(Entry(summary=Summary(status=status, **fields), envelope=envelope))
        return fields["id"]

    return save


class StubHost(Host):
    def __init__(self, name):
        self.name, self.present, self.installed, self.proofs = name, True, False, 0
        self.diagnoses, self.runs = [Diagnosis("ok", "It is enabled.")], []
        self.proof = Diagnosis("ok", "The lie was caught.")
        self.questions, self.answer = [], verdict(unknown("The task"))

    def is_present(self):
        return self.present

    def install(self, confirm):
        self.installed = confirm("Change the config?")
        yield "Enabled." if self.installed else "Nothing was changed."

    def uninstall(self, confirm):
        self.installed = not confirm("Take it out?")
        yield "Disabled."

    def diagnose(self):
        yield from self.diagnoses

    def prove(self):
        self.proofs += 1
        return self.proof

    def past_runs(self):
        yield from self.runs

    def ask(self, question):
        self.questions.append(question)
        return self.answer


@pytest.fixture
def hosts(monkeypatch):
    """The adapters' own tests cover the real hosts' side of these commands."""
    stubs = {name: StubHost(name) for name in ("hermes", "openclaw")}
    collect = plugins.collect

    def with_the_stubs(hook):
        return list(stubs.values()) if hook == "delegate_verify_hosts" else collect(hook)

    monkeypatch.setattr(plugins, "collect", with_the_stubs)
    return stubs


@pytest.fixture
def person(monkeypatch):
    """Sets what is typed at the next question."""

    def types(answer):
        monkeypatch.setattr(terminal, "can_ask", lambda: True)
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))

    return types


@pytest.fixture
def endpoint(settings):
    """An OpenAI-compatible server on loopback, which the settings name as the judge's.

    `model` turns a question's text into the answer. Each of `troubles`, a status and a body, replaces one reply.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.requests.append(request | {"path": self.path, "key": self.headers["authorization"]})
            message = {"content": server.model(request["messages"][-1]["content"])}
            usage = {"total_tokens": server.tokens_per_call}
            completion = {"choices": [{"message": message}], "usage": usage}
            status, body = server.troubles.pop(0) if server.troubles else (200, completion)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.troubles, server.tokens_per_call = [], [], 1_500
        server.model = lambda _: verdict(unknown("The task"))
        server.url = f"http://127.0.0.1:{server.server_port}/v1/"
        settings(f"judge_model: small\njudge_url: {server.url}\n")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
