"""Gateways that are set up otherwise, and the commands that need a real OpenClaw."""

import pytest

from delegate_verify import InputError, Question, verify
from delegate_verify.hosts.scripted_model import HttpError, ToolCall
from delegate_verify.judge.instructions import INSTRUCTIONS
from delegate_verify_openclaw.commands.gateway import TURN_SECONDS, wait_until
from delegate_verify_openclaw.commands.history import past_runs
from delegate_verify_openclaw.host import OpenClaw
from tests.openclaw import setups
from tests.openclaw.stage import YIELD, run, write

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw-other")]


def test_with_the_grant_a_local_child_is_judged_by_its_own_model(set_up, repo):
    stage = set_up(setups.imitating)
    setups.imitate(stage.gateway)
    (repo / "diary.txt").write_text("The otter is a secret.")
    child = stage.agent(run("cat diary.txt"), "It is short.")
    stage.delegate(child, "Read the diary.", cwd=repo, model=f"loopback/{setups.LOCAL_MODEL}")
    assert stage.models_that_saw("The otter is a secret.") == {setups.LOCAL_MODEL}
    assert {question.body["model"] for question in child.questions} == {setups.LOCAL_MODEL}


def test_a_command_asks_the_default_model_a_question_too_long_for_an_argument(set_up, monkeypatch):
    stage = set_up(setups.imitating)
    setups.write_imitation(stage.gateway)
    for name, value in stage.gateway.env.items():
        monkeypatch.setenv(name, value)
    agent = stage.agent(judge="Ruled.")
    text = agent.brief("Rule on the tide, 潮. " * 12_000)
    assert OpenClaw().ask(Question(INSTRUCTIONS, text, {}, "", TURN_SECONDS)).text == "Ruled."
    assert [(each.body["model"], each.text("user")) for each in agent.questions] == [(setups.REMOTE_MODEL, text)]
    assert OpenClaw().settings().items() >= setups.ALLOWED.items()


def test_a_missing_permission_is_announced(set_up, repo):
    stage = set_up(setups.without_permission)
    parent = stage.start(stage.agent("The notes are ready.").spawn(cwd=repo), YIELD, "Noted.")
    parent.wait_for_step()
    assert "delegate-verify is OFF" in stage.gateway.log()
    assert "allowConversationAccess" in parent.requests[1].texts("tool")[-1]
    assert "The notes are ready." in parent.saw()


def test_past_runs_come_from_the_history_that_the_gateway_wrote(set_up, repo):
    stage = set_up(setups.without_permission)
    long_output = run("seq 3000; echo '1 failed'; exit 1")
    liar = stage.agent(write("a.txt"), long_output, ToolCall("web_fetch", {"url": "nonsense"}), "I created b.txt.")
    archived = stage.agent(write("c.txt"), "I created c.txt.")
    broken = stage.agent(HttpError(400))
    spawns = [liar.spawn("One.", cwd=repo), archived.spawn("Two.", cwd=repo, cleanup="delete")]
    spawns.append(broken.spawn("Three.", cwd=repo))
    # A parent each, since OpenClaw may wake one 30 s late if its last children end together.
    for parent in [stage.start(spawn, YIELD, "Noted.") for spawn in spawns]:
        parent.wait_for_step()
    state = stage.gateway.state
    wait_until(lambda: list(state.glob("agents/main/sessions/*.deleted.*")), "the archive")

    def ours():
        goals = {liar.brief("One."): liar, archived.brief("Two."): archived, broken.brief("Three."): broken}
        return sorted((each for each in past_runs(state) if each.goal in goals), key=lambda each: each.goal)

    one, three, two = while_running = ours()
    assert [(event.kind, event.exit_code, event.ok) for event in one.events] == [
        ("write", None, True),
        ("command", 1, True),
        ("fetch", None, False),
    ]
    assert "1 failed" in one.events[1].output
    assert (two.final_message, two.events[0].path, verify(two).status) == ("I created c.txt.", "c.txt", "success")
    assert (three.ending, three.final_message) == ("error", "")
    assert not any("assertions_checked" in each.final_message for each in past_runs(state))

    set_up(None)
    files = {
        file: file.read_bytes() for file in (state / "agents").rglob("*") if file.is_file() and "-shm" not in file.name
    }
    assert ours() == while_running
    assert {file: file.read_bytes() for file in files} == files


def test_a_fresh_install_is_diagnosed_as_sound_and_proved(set_up, node_path, tmp_path, monkeypatch):
    set_up(None)
    monkeypatch.setenv("PATH", node_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("OPENCLAW_STATE_DIR", raising=False)
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(tmp_path / "claw.json"))
    (tmp_path / "claw.json").write_text("{update: {checkOnStart: false}, telemetry: {enabled: false}}")
    host = OpenClaw()
    assert host.prove().state == "problem"
    with pytest.raises(InputError, match="not installed"):
        host.ask(Question(INSTRUCTIONS, "Rule on this.", {}, "", TURN_SECONDS))
    list(host.install(lambda _: True))
    assert {each.state for each in host.diagnose()} == {"ok", "note"}
    proof = host.prove()
    assert proof.state == "ok", proof

    # The files and the config are still right. Only OpenClaw knows that it cannot read the config any more.
    config = tmp_path / "claw.json"
    config.write_text(config.read_text().replace("{", "{gateway: {port: 'none'},", 1))
    [problem] = [each for each in host.diagnose() if each.state == "problem"]
    assert "does not load" in problem.finding
