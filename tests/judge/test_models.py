"""Whose model the judge asks. Nothing here makes a request."""

import pytest

from delegate_verify import Model, Settings
from delegate_verify.judge.models import Models


def ask(_question):
    return "Ruled."


def remote(name, ask=ask):
    return Model(name, "https://api.example.com/v1", ask)


def local(name, ask=ask):
    return Model(name, "http://localhost:11434/v1", ask)


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "LOCALHOST.", "127.0.0.2", "127.1", "0.0.0.0", "[::1]", "[fd00::7]"),
        *("10.0.0.5", "172.16.3.4", "192.168.1.20", "100.101.102.103"),
        *("ollama", "studio.local", "host.docker.internal", "gpu.lan", "nas.home.arpa", "box.tail1234.ts.net"),
    ],
)
def test_an_endpoint_on_the_users_machine_or_network_is_local(host):
    assert Model("qwen", f"http://{host}:8000/v1").is_local


@pytest.mark.parametrize(
    "model",
    [
        *(Model("m", url) for url in ("", "https://api.example.com", "http://172.32.0.1", "http://[broken")),
        *(Model("m", url) for url in ("https://localhost.example.com", "https://localhost@example.com", "acp://agent")),
        local("gpt-oss:120b-cloud"),
        local("ollama/kimi:cloud"),
    ],
    ids=lambda model: f"{model.name} {model.url}",
)
def test_any_other_is_not(model):
    assert not model.is_local


@pytest.mark.parametrize(
    ("parent", "children", "chosen"),
    [
        (remote("parent"), [remote("child")], "parent"),
        (remote("parent"), [local("child")], "child"),
        (remote("parent"), [remote("child"), local("grandchild")], "grandchild"),
        (local("parent"), [local("child")], "parent"),
        (local("parent"), [remote("child")], "parent"),
        (None, [remote("child")], "child"),
        (remote("parent", None), [remote("child")], "child"),
        (local("parent", None), [local("child")], "child"),
        (None, [], "your host's own model"),
    ],
)
def test_the_model_is_one_that_already_has_the_job(parent, children, chosen):
    model = Models(ask, parent, children).choose(Settings())
    assert (model.name, model.ask) == (chosen, ask)


@pytest.mark.parametrize(
    ("parent", "children", "lacking"),
    [
        (remote("parent"), [local("child", None)], "child"),
        (local("parent", None), [remote("child")], "parent"),
        (remote("parent", None), [remote("child", None)], "parent"),
    ],
)
def test_no_other_model_stands_in_for_one_that_lacks_a_grant(parent, children, lacking):
    model = Models(ask, parent, children).choose(Settings())
    assert (model.name, model.ask) == (lacking, None)


def test_with_no_way_to_ask_there_is_no_model():
    assert [Models().choose(settings) for settings in (Settings(), Settings(judge_model="small"))] == [None, None]


def test_a_grant_that_was_given_meanwhile_counts():
    models = Models(ask, remote("parent"))
    models.note_child(local("child", None))
    models.note_child(local("child"))
    assert (models.children, models.choose(Settings())) == ([local("child")], local("child"))


def test_the_users_settings_override_the_rule():
    def ask_the_parents_provider(_question):
        return "Ruled."

    models = Models(ask, remote("parent", ask_the_parents_provider), [local("child")])
    assert models.choose(Settings(judge_model="small")) == Model("small", ask=ask_the_parents_provider)
    at_an_endpoint = models.choose(Settings(judge_model="small", judge_url="https://judge.example.com/v1"))
    assert at_an_endpoint.name == "small at judge.example.com"
