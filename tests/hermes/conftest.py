import sys

import pytest

from delegate_verify.hosts.scripted_model import ScriptedModel
from delegate_verify.judge import endpoint
from delegate_verify_hermes import core, versions
from delegate_verify_hermes.judge import AgentModel
from tests.hermes.later_hermes import LaterHermes
from tests.hermes.stage import Stage, empty_draft
from tests.judge.scripted import is_a_draft, unknown, verdict


@pytest.fixture
def stage(tmp_path):
    if sys.version_info >= (3, 14):
        pytest.skip("the Hermes release that these tests drive needs Python 3.13 or older")
    stage = Stage(tmp_path)
    with ScriptedModel(stage.reply) as stage.model:
        yield stage
        stage.over.set()


def answer(_model, question):
    return empty_draft(question.text) if is_a_draft(question.instructions) else verdict(unknown("the task"))


@pytest.fixture
def hermes(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TERMINAL_CWD", str(tmp_path / "work"))
    monkeypatch.delenv("TERMINAL_ENV", raising=False)
    monkeypatch.setattr(versions, "call", lambda *_: None)
    # The plugin replaces this for the whole process.
    monkeypatch.setattr(endpoint, "_read_secret", endpoint._read_secret)
    for owner, name in [(AgentModel, "ask"), (core, "ask_the_default_model")]:
        monkeypatch.setattr(owner, name, answer)
    return LaterHermes()
