"""The judge, on the user's own model."""

import json
import threading

import httpx
import pytest

from delegate_verify import Question
from delegate_verify.cli.judging import diagnose_judge
from delegate_verify.hosts.api import read_settings
from delegate_verify.hosts.scripted_model import MODEL_NAME, HttpError, ScriptedModel
from delegate_verify.judge import endpoint
from delegate_verify.judge.instructions import INSTRUCTIONS, SCHEMA
from delegate_verify_hermes.host import Hermes
from tests import judged_children
from tests.hermes.later_hermes import LaterHermes
from tests.hermes.stage import PATIENCE_SECONDS, delegate, is_for_the_judge, run
from tests.judged_children import ANNOUNCEMENT, CLEARED, NOT_RULED_ON, RULED_ON

pytestmark = pytest.mark.hermes


def for_the_port(by_port, request):
    return next(value for port, value in by_port.items() if port in request.text("user"))


def refusals_in(request):
    return "\n".join(json.loads(result).get("error") or "" for result in request.texts("tool"))


def cast(stage, children):
    """Scripts these children and their judge, and returns the call that starts them."""

    def answer(request):
        child = next(child for child in children if child.goal in request.text("user"))
        return child.judge(request.text("user")) if child.judge else stage.hang(request)

    stage.judge = answer
    stage.scripts |= {child.goal: child.script(run) for child in children}
    return delegate(*({"goal": child.goal} for child in children))


def test_the_parents_model_looks_dismisses_asks_to_be_shown_and_sends_back(stage):
    def once_all_have_asked(request):
        if len(stage.questions(next(child.goal for child in RULED_ON if child.goal in request.text("user")))) == 1:
            side_by_side.wait(PATIENCE_SECONDS)
        return answer(request)

    judged_children.lay_out(stage.repo)
    batch, side_by_side = cast(stage, RULED_ON), threading.Barrier(len(RULED_ON))
    answer, stage.judge = stage.judge, once_all_have_asked
    stage.configure(delegation={"model": "the-childs"})

    done = stage.one_shot(batch, options=["--provider", "custom", "-m", "the-parents"])

    judged_children.check_the_rulings(
        stage.envelopes(),
        lambda child: [question.text("user") for question in stage.questions(child.goal)],
        lambda child: refusals_in(stage.requests(child.goal)[-1]),
    )
    assert {request.body["model"] for request in stage.questions()} == {"the-parents"}
    assert {request.body["model"] for request in stage.requests(CLEARED.goal)} == {"the-childs"}
    (notice,) = (line for line in done.stdout.splitlines() if "delegate-verify" in line)
    assert f"the-parents {ANNOUNCEMENT}" in notice
    assert "judge: off" in notice


def test_the_floor_decides_with_the_judge_off_and_after_an_error_a_hang_or_nonsense(stage):
    def under(step, **settings):
        def set_and_go(_request):
            (stage.folder / "delegate-verify/config.yaml").write_text(json.dumps(settings | {"repair_attempts": 0}))
            return step

        return set_and_go

    (stage.folder / "delegate-verify").mkdir()
    unjudged, troubled = cast(stage, [CLEARED]), cast(stage, NOT_RULED_ON)

    done = stage.one_shot(under(unjudged, judge="off"), under(troubled, judge_timeout_seconds=6))

    assert CLEARED.envelope_among(stage.envelopes())["status"] == "failure"
    judged_children.check_the_floor_decided(stage.envelopes())
    assert [len(stage.questions(child.goal)) for child in [CLEARED, *NOT_RULED_ON]] == [0, 1, 1, 1]
    assert done.stdout.count("the judge failed 3 times in a row") == 1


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
    assert (asked_locally, stage.questions()) == (["the-childs"] * 3, [])
    assert all("high water" not in request.text() for request in stage.model.requests)
    assert "no credit left" in str(stage.envelopes()[1]["warnings"])
    assert "the-childs" in done.stdout


def test_the_key_for_judge_url_is_that_of_the_profile_being_served(stage, monkeypatch):
    from agent.secret_scope import reset_secret_scope, set_secret_scope

    def note_key(transport, request):
        keys.append(request.headers.get("authorization"))
        return send(transport, request)

    keys, send = [], httpx.HTTPTransport.handle_request
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", note_key)
    monkeypatch.setenv("HERMES_HOME", str(stage.home))
    monkeypatch.setenv("TERMINAL_CWD", str(stage.repo))
    monkeypatch.setenv(endpoint.KEY_VARIABLE, "another-profiles")
    monkeypatch.setattr(endpoint, "_read_secret", endpoint._read_secret)
    stage.set(judge_url=stage.model.url, judge="always")
    stage.environment()
    scope = set_secret_scope({endpoint.KEY_VARIABLE: "this-profiles"})
    try:
        hermes = LaterHermes()
        hermes.fire = lambda hook, **payload: hermes.hooks[hook](**payload)
        hermes.delegate({"tasks": [{"goal": "Think."}]})
    finally:
        reset_secret_scope(scope)
    assert keys == ["Bearer this-profiles"] * 2, "for the draft and for the ruling"


def test_commands_ask_through_the_active_profile_and_name_the_grant_that_judge_model_needs(stage, monkeypatch):
    def diagnosis():
        for name, value in stage.environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("HERMES_HOME", str(root))
        (found,) = diagnose_judge(read_settings(Hermes().settings())[0], Hermes().ask, prove=True)
        return found

    root, stage.home = stage.home, stage.home / "profiles/work"
    stage.home.mkdir(parents=True)
    (root / "active_profile").write_text("work")
    assert diagnosis().state == "ok"
    text = "Rule on the tide, 潮. " * 12_000
    assert "requirements" in Hermes().ask(Question(INSTRUCTIONS, text, SCHEMA, "", PATIENCE_SECONDS)).text
    assert stage.questions()[-1].text("user") == text
    stage.set(judge_model="cheap")
    assert "plugins.entries.delegate-verify.llm.allow_model_override" in diagnosis().finding
    stage.configure(plugins={"entries": {"delegate-verify": {"llm": {"allow_model_override": True}}}})
    assert diagnosis().state == "ok"
    assert [request.body["model"] for request in stage.questions()] == [MODEL_NAME, MODEL_NAME, "cheap"]
