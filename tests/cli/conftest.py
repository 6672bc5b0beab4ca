import io
import json
import subprocess
import time
from dataclasses import dataclass
from itertools import count

import pytest

from delegate_verify import Verifier, plugins
from delegate_verify.cli import main, terminal
from delegate_verify.envelope.model import Envelope, Next
from delegate_verify.hosts.base import Diagnosis, Host
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.store import Ledger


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


@pytest.fixture
def hosts(monkeypatch):
    """The adapters' own tests cover the real hosts' side of these commands."""
    stubs = {name: StubHost(name) for name in ("hermes", "openclaw")}
    monkeypatch.setattr(plugins, "hosts", lambda: stubs)
    return stubs


@pytest.fixture
def person(monkeypatch):
    """Sets what is typed at the next question."""

    def types(answer):
        monkeypatch.setattr(terminal, "can_ask", lambda: True)
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))

    return types
