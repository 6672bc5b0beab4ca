"""Delegations whose result comes later as a message, in the interactive terminal."""

import json

import pytest

from delegate_verify.hosts.scripted_model import ScriptedModel
from tests.hermes.stage import ORDER, Stage, delegate, needs_file, run, wait_for, write
from tests.hermes.wires import REASONING, THINKING, Anthropic, Responses

pytestmark = pytest.mark.hermes
HEADER = "[ASYNC DELEGATION BATCH COMPLETE — deleg_"


def completion(request):
    return next(text for text in request.texts("user") if HEADER in text)


def test_envelopes_replace_the_result_and_still_do_after_resume(stage):
    wordy = {"goal": "Be brief.", "contract": {"max_result_tokens": 5}}
    stage.scripts |= {
        ORDER: [delegate(needs_file("Write the notes.", "notes.md"), wordy), "Waiting.", "Received.", "Resumed."],
        "Write the notes.": ["The notes are ready."],
        "Be brief.": ["Some words, and then a zebra crossing."],
    }
    with stage.chat() as terminal:
        terminal.say("/verify rule Use British spelling.")
        terminal.say(ORDER)
        terminal.wait_for("Received.")
        lie, _ = stage.envelopes()
        terminal.wait_for(f"delegate-verify: failure: {lie['errors'][0]}")
        seen = len(terminal.screen)
        terminal.say(f"/verify show {lie['id']}")
        terminal.wait_for("notes.md", after=seen)
        wait_for(lambda: stage.stored("SELECT 1 FROM messages WHERE content = 'Received.'"), "the reply to be stored")
    before = completion(stage.requests()[-1])

    assert "Use British spelling." in stage.requests("Write the notes.")[0].text("system")
    assert [envelope["status"] for envelope in stage.envelopes()] == ["failure", "failure"]
    assert before.startswith(HEADER)
    assert "TASK 1/2: Write the notes." in before
    assert "task-1.log" in before
    assert "✓" not in before
    assert "zebra" not in json.dumps([request.body for request in stage.requests()])
    ((session, kept),) = stage.stored("SELECT session_id, api_content FROM messages WHERE content LIKE '[ASYNC%'")
    assert "zebra" not in kept
    assert f"delegate-verify: failure: {lie['errors'][0]}" in kept

    with stage.chat("--resume", session) as terminal:
        terminal.say("Carry on.")
        terminal.wait_for("Resumed.")
    assert completion(stage.requests()[-1]) == before


def test_a_stopped_child_is_interrupted_with_its_work_listed_and_the_user_can_undo_it(stage):
    stage.scripts |= {
        ORDER: [delegate({"goal": "Write slowly."}), "Waiting.", "Stopped."],
        "Write slowly.": [write("half.md"), stage.hang],
    }
    with stage.chat() as terminal:
        terminal.say(ORDER)
        terminal.wait_for("Waiting.")
        wait_for(lambda: len(stage.requests("Write slowly.")) == 2, "the child's second request")
        terminal.say("/stop")
        (envelope,) = wait_for(stage.envelopes, "the envelope", lambda: terminal.screen[-3000:])
        wait_for(lambda: stage.stored("SELECT 1 FROM messages WHERE content = 'Stopped.'"), "the end of the turn")
        terminal.say(f"/verify undo {envelope['id']} yes")
        terminal.wait_for("To take this back")
    assert not (stage.repo / "half.md").exists()
    assert (envelope["status"], envelope["result"]["files_changed"]) == ("partial", ["half.md"])
    assert "interrupted" in str(envelope["errors"])


def test_verify_stays_with_the_conversation_after_hermess_skill_review(stage):
    def review_was_asked():
        return any("skill library" in request.texts("user")[-1] for request in stage.requests())

    def answer(request):
        return delegate({"goal": "Write on."}) if request.texts()[-1].startswith("Go on.") else "Received."

    long_turn = [run(f"echo {number}") for number in range(10)]
    stage.scripts[ORDER] = [delegate(needs_file("Write the notes.", "notes.md")), "Waiting.", *long_turn, answer]
    stage.set(notices="all")
    with stage.chat() as terminal:
        terminal.say(ORDER)
        wait_for(review_was_asked, "the skill review", lambda: terminal.screen[-3000:])
        seen = len(terminal.screen)
        terminal.say("/verify last")
        terminal.wait_for("Write the notes.", after=seen)
        terminal.say("/verify rule Use British spelling.")
        terminal.say("Go on.")
        (first, *_) = wait_for(lambda: stage.requests("Write on."), "the next child", lambda: terminal.screen[-3000:])
        terminal.wait_for("delegate-verify: unconfirmed: ", after=seen)
    assert "Use British spelling." in first.text("system")


@pytest.mark.parametrize(("wire", "api_mode"), [(Anthropic, "anthropic_messages"), (Responses, "codex_responses")])
def test_other_providers_wires(tmp_path, wire, api_mode):
    stage = Stage(tmp_path)
    stage.scripts |= {
        ORDER: [delegate(needs_file("Write the notes.", "notes.md")), "Waiting.", "Received."],
        "Write the notes.": [run("ls"), "The notes are ready.", run("echo 1 > other.md"), "They are ready now."],
    }
    with ScriptedModel(stage.reply, wire()) as stage.model:
        provider = {"name": "other", "base_url": stage.model.url, "api_key": "none", "api_mode": api_mode}
        stage.configure(model={"provider": "custom:other"}, custom_providers=[provider])
        # Away from Anthropic's own address, Hermes sends thinking back only to this family of models.
        stage.configure(delegation={"model": "kimi-k2"})
        with stage.chat() as terminal:
            terminal.say(ORDER)
            wait_for(lambda: len(stage.requests()) == 4, "the reminder", lambda: terminal.screen[-3000:])

    (envelope,) = stage.envelopes()
    schema = stage.requests()[0].tools["delegate_task"]["properties"]
    assert "contract" in schema
    assert "contract" in schema["tasks"]["items"]["properties"]
    assert (envelope["status"], envelope["result"]["summary"]) == ("failure", "They are ready now.")
    assert envelope["result"]["first_report"] == "The notes are ready."
    sent_back = stage.requests("Write the notes.")[2]
    assert "notes.md" in sent_back.texts("tool")[-1]
    if wire is Anthropic:
        thinking, said, carrier = sent_back.body["messages"][-2]["content"]
        assert (thinking, said["text"], carrier["type"]) == (THINKING, "The notes are ready.", "tool_use")
    else:
        reasoning, _said, carrier, result = sent_back.body["input"][-4:]
        assert (reasoning, carrier["call_id"]) == (REASONING, result["call_id"])
    assert "✓" not in completion(stage.requests()[-1])
