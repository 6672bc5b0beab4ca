"""The judge, on the user's own model."""

import json
import threading

import pytest

from delegate_verify.cli.judging import diagnose_judge
from delegate_verify.hosts.api import read_settings
from delegate_verify.hosts.scripted_model import MODEL_NAME, HttpError, ScriptedModel
from delegate_verify_hermes.host import Hermes
from tests.hermes.stage import PATIENCE_SECONDS, delegate, is_for_the_judge, run

pytestmark = pytest.mark.hermes


def ruling(verdict, words="look up the tide"):
    one = {"words": words, "why": "See the call.", "ruling": verdict, "call": 1, "evidence": "at noon", "sure": True}
    return json.dumps({"requirements": [one], "statements": []})


def for_the_port(by_port, request):
    return next(value for port, value in by_port.items() if port in request.text("user"))


def questions(stage, about=""):
    return [one for one in stage.model.requests if is_for_the_judge(one) and about in one.text("user")]


def test_the_parents_model_judges_a_batch_side_by_side_and_its_troubles_are_warnings(stage):
    both_asked = threading.Barrier(2)

    def together(answer):
        return lambda _request: (both_asked.wait(PATIENCE_SECONDS), answer)[1]

    answers = {
        "Calais": together(ruling("met")),
        "Dover": together("I would rather talk about the weather."),
        "Ostend": lambda _request: ruling("unmet"),
        "Hull": lambda _request: HttpError(400, "no credit left"),
        "Cork": stage.hang,
    }
    stage.judge = lambda request: next(one for port, one in answers.items() if port in request.text("user"))(request)
    goals = [f"For {port}, look up the tide." for port in answers]
    stage.scripts |= {goal: [run("echo high water at noon"), "At noon.", "Still at noon."] for goal in goals}
    stage.configure(delegation={"model": "the-childs"})
    stage.set(judge="auto", judge_timeout_seconds=20)

    stage.one_shot(delegate(*({"goal": goal} for goal in goals)), options=["--provider", "custom", "-m", "the-parents"])

    clean, nonsense, unmet, error, hang = stage.envelopes()
    assert (clean["status"], clean["next"]["action"]) == ("success", "accept")
    assert "look up the tide" in stage.requests(goals[2])[-1].texts("tool")[-1]
    assert (unmet["status"], unmet["result"]["first_report"]) == ("partial", "At noon.")
    assert unmet["verification"]["assertions_failed"] == []
    for envelope, trouble in [(nonsense, "weather"), (error, "no credit left"), (hang, "20 s")]:
        assert (envelope["status"], envelope["next"]["action"]) == ("success", "review")
        assert trouble in str(envelope["warnings"])
    assert [len(questions(stage, port)) for port in ("Calais", "Dover", "Ostend")] == [1, 1, 2]
    assert {request.body["model"] for request in questions(stage)} == {"the-parents"}
    assert {request.body["model"] for request in stage.requests(goals[0])} == {"the-childs"}


def test_a_local_childs_calls_never_reach_a_remote_model_even_when_its_own_fails(stage):
    # The stage's model stands in for the remote one, as the proxy through which its name is reached.
    remote = {"provider": "custom", "base_url": "http://provider.example.test/v1", "api_key": "none"}
    proxy = {"HTTP_PROXY": stage.model.url.removesuffix("/v1")}
    troubles = {"Dover": iter([HttpError(429), "Hm."]), "Hull": iter([HttpError(402, "no credit left")])}
    stage.judge = lambda request: next(for_the_port(troubles, request))
    goals = [f"For {port}, look up the tide." for port in troubles]
    stage.scripts |= {goal: [run("echo high water at noon"), "At noon."] for goal in goals}

    with ScriptedModel(stage.reply) as local:
        stage.configure(model=remote, fallback_providers=[remote | {"model": "the-fallback"}])
        stage.configure(delegation={"model": "the-childs", "base_url": local.url, "api_key": "none"})
        done = stage.one_shot(delegate(*({"goal": goal} for goal in goals)), env=proxy)

    asked_locally = [request.body["model"] for request in local.requests if is_for_the_judge(request)]
    assert (asked_locally, questions(stage)) == (["the-childs"] * 3, [])
    assert all("high water" not in request.text() for request in stage.model.requests)
    assert "no credit left" in str(stage.envelopes()[1]["warnings"])
    assert "the-childs" in done.stdout


def test_doctor_asks_through_the_active_profile_and_names_the_grant_that_judge_model_needs(stage, monkeypatch):
    def diagnosis():
        for name, value in stage.environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("HERMES_HOME", str(root))
        (found,) = diagnose_judge(read_settings(Hermes().settings())[0], Hermes().ask, prove=True)
        return found

    root, stage.home = stage.home, stage.home / "profiles/work"
    stage.home.mkdir(parents=True)
    (root / "active_profile").write_text("work")
    stage.judge = lambda _request: ruling("met")
    stage.set(judge="auto")
    assert diagnosis().state == "ok"
    stage.set(judge_model="cheap")
    assert "plugins.entries.delegate-verify.llm.allow_model_override" in diagnosis().finding
    stage.configure(plugins={"entries": {"delegate-verify": {"llm": {"allow_model_override": True}}}})
    assert diagnosis().state == "ok"
    assert [request.body["model"] for request in questions(stage)] == [MODEL_NAME, "cheap"]
