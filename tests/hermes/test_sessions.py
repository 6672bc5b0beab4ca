"""Whose session a call is for, where one process serves several. These drive the plugin's hooks directly."""

from types import SimpleNamespace

import pytest

from delegate_verify.ledger.store import Ledger
from delegate_verify_hermes import runtime, versions
from tests.hermes.later_hermes import GatewayWithClients
from tests.hermes.stage import envelopes_in, needs_file

LIE = needs_file("Write the notes.", "notes.md")
NOTHING_YET = "no delegation has finished"


@pytest.fixture
def gateway(hermes):
    return GatewayWithClients()


def test_a_child_is_judged_in_its_sessions_folder_and_not_the_gateways(gateway, tmp_path):
    (tmp_path / "project").mkdir()
    gateway.session = SimpleNamespace(cwd=str(tmp_path / "project"), surface="cli")

    def work(ids):
        gateway.request({}, **ids)
        (tmp_path / "project/notes.md").write_text("Notes.")
        gateway.fire("post_tool_call", tool_name="write_file", args={"path": "notes.md"}, result="{}", **ids)

    (envelope,) = envelopes_in(gateway.delegate({"tasks": [LIE]}, during=work))

    assert (envelope["status"], envelope["result"]["files_changed"]) == ("success", ["notes.md"])


def test_a_command_is_for_the_session_that_hermes_names_and_not_the_latest(gateway):
    gateway.delegate({"tasks": [LIE]})
    gateway.fire("pre_llm_call", session_id="other")
    assert "notes.md" in gateway.command("last", session_id="parent", session_key="one")
    assert NOTHING_YET in gateway.command("last", session_id="other", session_key="two")


@pytest.mark.parametrize(("surface", "is_owner"), [("cli", True), ("desktop", True), ("telegram", False), ("", False)])
def test_only_a_user_of_hermess_own_interfaces_reaches_another_session(gateway, surface, is_owner):
    (envelope,) = envelopes_in(gateway.delegate({"tasks": [LIE]}))
    gateway.session = SimpleNamespace(cwd="", surface=surface)
    assert ("notes.md" in gateway.command(f"show {envelope['id']}", session_id="other", session_key="two")) is is_owner


def test_a_conversation_keeps_its_name_through_a_compaction_and_a_restart(hermes, monkeypatch):
    hermes.delegate({"tasks": [LIE]})
    sessions = SimpleNamespace(get_compression_lineage=lambda latest: ["parent", latest], close=lambda: None)
    sessions.get_messages = lambda *_, **__: []
    monkeypatch.setattr(versions, "config", lambda: {"compression": {"in_place": False}})
    monkeypatch.setattr(versions, "call", lambda _module, name, *_: sessions if name == "SessionDB" else None)
    assert "notes.md" in GatewayWithClients().command("last", session_id="compacted")


def test_a_command_with_only_a_key_is_for_that_keys_session_or_for_none(gateway, monkeypatch):
    for key, session_id in {"one": "parent", "two": "other"}.items():
        monkeypatch.setattr(runtime, "session_key", lambda key=key: key)
        gateway.fire("pre_llm_call", session_id=session_id)
    gateway.delegate({"tasks": [LIE]})
    assert "notes.md" in gateway.command("last", session_key="one")
    assert "which chat" in gateway.command("off", session_key="three")


@pytest.mark.parametrize(("surface", "is_code"), [("cli", False), ("telegram", True)])
def test_text_is_set_as_code_for_a_chat_and_not_for_the_terminal_beside_it(gateway, surface, is_code):
    gateway.fire("pre_gateway_dispatch")
    gateway.session = SimpleNamespace(cwd="", surface=surface)
    gateway.delegate({"tasks": [LIE]})
    reply = gateway.fire("transform_llm_output", response_text="Done.", session_id="parent", platform="local")
    assert reply.startswith("Done.\n\n`") is is_code
    assert gateway.command("last", session_id="parent").startswith("`") is is_code


def test_a_cron_run_is_held_to_the_job_that_hermes_names(gateway, tmp_path, monkeypatch):
    jobs = {("cron.jobs", "get_job", "digest"): {"prompt": "Create digest.md."}}
    monkeypatch.setattr(versions, "call", lambda *call: jobs.get(call))
    gateway.current_cron_execution = lambda: SimpleNamespace(job_id="digest")
    ids = {"session_id": "any", "task_id": "any", "platform": "cron"}

    gateway.fire("pre_llm_call", user_message="A skill's text. Create digest.md.", **ids)
    gateway.fire("transform_llm_output", response_text="Done.", **ids)

    ledger = Ledger(tmp_path / "home")
    assert [ledger.entry(row.id).goal for row in ledger.summaries()] == ["Create digest.md."]


def test_with_no_terminal_a_skill_review_is_not_taken_for_a_new_session_and_a_new_session_is(hermes, monkeypatch):
    hermes.fire("pre_llm_call", session_id="parent")
    (envelope,) = envelopes_in(hermes.delegate({"tasks": [LIE]}))
    monkeypatch.setenv("HERMES_SESSION_ID", "the review's")
    monkeypatch.setattr(runtime, "is_reviewing_skills", lambda: True)
    hermes.fire("pre_llm_call", session_id="parent")
    assert "notes.md" in hermes.command("last")
    monkeypatch.setenv("HERMES_SESSION_ID", "new")
    assert NOTHING_YET in hermes.command("last")
    assert "notes.md" in hermes.command(f"show {envelope['id']}"), "the user of the terminal is the owner"
