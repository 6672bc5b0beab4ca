"""What happens before and while a child works, and what the user sees."""

import json
import re

import pytest

from delegate_verify.hosts.scripted_model import ToolCall
from delegate_verify_openclaw.commands.gateway import wait_until
from tests.openclaw.stage import NEEDS_NOTES, YIELD, Gate, mail, receipt, run, write
from tests.openclaw.telegram import OWNER

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw")]


def without_skills(request):
    """OpenClaw lists the plugin's skill whatever the settings."""
    return re.sub(r"(?s)<available_skills>.*?</available_skills>", "", request.text())


def test_a_bad_contract_refuses_the_spawn(stage, repo):
    child = stage.agent("Done.")
    parent = stage.start(child.spawn(cwd=repo, contract={"verify": [{"type": "flie"}]}), "Noted.")
    assert "flie" in parent.requests[1].texts("tool")[-1]
    assert "accepted" not in parent.saw()
    assert not child.requests


def test_a_project_boundary_blocks_writes_and_a_child_can_check_its_work_by_a_fenced_contract(stage, repo):
    (repo / ".delegate-verify.yaml").write_text("boundaries: {deny: [prod/**]}\n")
    patch = "*** Begin Patch\n*** Add File: ok.txt\n+a\n*** Add File: prod/b.ini\n+b\n*** End Patch"
    check = ToolCall("verify_my_work", {"draft": "The notes are ready."})
    child = stage.agent(write("prod/a.ini"), ToolCall("apply_patch", {"input": patch}), check, "Done.")
    _, envelope = stage.delegate(child, f"Do it.\n\n```contract\n{json.dumps(NEEDS_NOTES)}\n```", cwd=repo)
    assert not (repo / "prod").exists()
    assert "```contract" not in child.requests[0].text("user")
    assert all(name in " ".join(envelope["errors"]) for name in ("prod/a.ini", "prod/b.ini", "notes.md"))
    assert "verify_my_work" in child.requests[0].tools
    assert "notes.md" in child.requests[3].texts("tool")[-1]


def test_a_collector_with_no_side_effects_is_sent_back_by_a_revision_for_what_a_command_finds(stage, repo):
    (repo / "slow.sh").write_text("test -s notes.md\n")
    looks = [ToolCall("read", {"path": "calc.py"}), ToolCall("ls", {"path": "."})]
    child = stage.agent(looks, "Done; the glossary is stale.", write("notes.md"), "I wrote notes.md.")
    parent = stage.start(
        child.spawn("See to it.", cwd=repo, collect=True, contract={"verify": ["sh slow.sh"]}),
        lambda request: ToolCall("agents_wait", {"ids": [receipt(request, "runId")], "timeoutSeconds": 120}),
        "Noted.",
    )
    [envelope] = parent.envelopes()
    assert "sh slow.sh" in child.requests[2].text("user").partition("revision request")[2]
    assert envelope["status"] == "success"
    assert "glossary" in envelope["result"]["first_report"]


def test_a_background_commands_exit_code_is_evidence_and_a_refused_test_run_is_none(stage, repo):
    def poll(request):
        name = request.texts("tool")[-1].partition("session ")[2].partition(",")[0]
        return ToolCall("process", {"action": "poll", "sessionId": name, "timeout": 30_000})

    (repo / "check.sh").write_text("exit 3\n")
    child = stage.agent(run("sh check.sh", background=True), poll, run("pytest", workdir="nowhere"), "Done.")
    _, envelope = stage.delegate(child, "Check it.", cwd=repo, contract={"verify": ["sh check.sh"]})
    assert envelope["status"] == "failure"
    assert "3" in envelope["errors"][0]
    refused = stage.entry(child).events[-1]
    assert (refused.command, refused.blocked) == ("pytest", True)


def test_an_approved_command_runs_on_the_childs_path_and_holds_up_nobody(stage, repo, tmp_path):
    (repo / "slow.sh").write_text(f"touch {tmp_path}/began; while [ ! -e {tmp_path}/go ]; do sleep 0.1; done\n")
    child = stage.agent(write("a.md"), "Done.")
    slow = stage.start(child.spawn(cwd=repo, contract={"verify": ["sh slow.sh"]}), YIELD, "Ok.")
    wait_until((tmp_path / "began").exists, "the slow check")
    _, quick = stage.delegate(stage.agent(write("b.md"), "Done."), cwd=repo, contract={"verify": ["project-check"]})
    assert (quick["status"], slow.envelopes()) == ("success", [])
    (tmp_path / "go").touch()
    assert slow.wait_for_envelopes()[0]["status"] == "success"


def test_a_sandboxed_child_is_judged_on_its_events_and_nothing_runs_on_the_host(stage, sandbox):
    if sandbox is None:
        pytest.skip("there is no sshd")
    folder = stage.gateway.home / "boxed"
    folder.mkdir(exist_ok=True)
    child = stage.agent(write("notes.md"), "I created notes.md.")
    contract = {"verify": [{"type": "file", "path": "notes.md", "contains": "Text"}]}
    _, envelope = stage.delegate(child, cwd=folder, agentId="boxed", contract=contract)
    assert "Successfully" in child.requests[1].text("tool")
    assert not (folder / "notes.md").exists()
    assert envelope["verification"]["assertions_failed"] == []
    assert "notes.md" in " ".join(envelope["verification"]["unverified"])


def test_a_harness_with_no_tool_evidence_is_not_accused_for_the_gap(stage, repo):
    _, envelope = stage.delegate(stage.agent(""), cwd=repo, model="scripted-cli/scripted", contract=NEEDS_NOTES)
    assert envelope["result"]["summary"] == "I wrote notes.md. All tests pass."
    assert envelope["verification"]["assertions_failed"] == []
    assert envelope["verification"]["assertions_passed"] >= 1
    assert "test" in " ".join(envelope["verification"]["unverified"])


def test_a_person_who_talks_to_a_finished_child_gets_plain_answers_and_the_parent_none(stage, repo):
    child = stage.agent(write("notes.md"), "The notes are ready.", "Hello there.", "I created walrus.md.")
    parent, _ = stage.delegate(child, cwd=repo)
    stage.call("chat.send", sessionKey=child.session, message="Hello?", idempotencyKey=child.tag)
    wait_until(lambda: stage.last_shown(child.session) == "Hello there.", "the child's answer")
    assert "Hello there." not in parent.saw()
    # This way of talking to it reopens the task, so OpenClaw announces the answer.
    stage.call("sessions.send", key=child.session, message="One more thing.")
    wait_until(lambda: parent.envelopes()[0]["status"] == "failure", "a new verdict")
    assert "<prompt-data>\nI created walrus" not in parent.saw()


def test_a_chats_user_sees_the_verdict_and_only_that_user_and_the_owner_can_ask_about_it(stage, repo, telegram):
    answer = Gate("The notes are ready.")
    child = stage.agent(run("ls"), answer)

    def reply(request):
        return "Welcome." if "Thanks." in request.text("user") else "All done!"

    parent = stage.agent(child.spawn(cwd=repo, contract=NEEDS_NOTES), "Started.", reply)
    telegram.say(7, parent.brief("Get it done."))
    wait_until(lambda: "Started." in telegram.shown_to(7), "the first reply")
    answer.open()
    wait_until(lambda: "delegate-verify: failure" in telegram.shown_to(7), "the verdict")
    telegram.say(7, "Thanks.")
    wait_until(lambda: "Welcome." in telegram.shown_to(7), "the next reply")
    assert telegram.shown_to(7).count("delegate-verify: failure") == 1
    name = parent.envelopes()[0]["id"]
    assert name in telegram.ask(7, "/verify last")
    assert "/verify last" not in parent.saw()
    assert "no delegation in this conversation" in telegram.ask(20, f"/verify show {name}")
    assert "Write the notes." not in telegram.shown_to(20)
    telegram.say(OWNER, f"/verify show {name}")
    wait_until(lambda: "Task: Write the notes." in telegram.shown_to(OWNER), "the answer to the owner")


def test_a_stop_before_a_tool_holds_until_that_chats_user_allows_it_who_can_also_undo(stage, repo, telegram):
    to_lee = mail("lee@example.test")
    child = stage.agent(write("draft.md"), to_lee, "I was stopped.", to_lee, "That is all.")
    spawn = child.spawn("Mail Lee the quote.", cwd=repo, contract={"stop_when": [{"tool": "*send_mail"}]})
    parent = stage.agent(spawn, YIELD, "May it?")
    telegram.say(21, parent.brief("Get it done."))
    wait_until(lambda: "May it?" in telegram.shown_to(21), "the question")
    [stopped] = parent.envelopes()
    assert (stopped["next"]["action"], stage.mails_to("lee@example.test")) == ("ask_user", 0)
    assert "no delegation in this conversation" in telegram.ask(20, f"/verify undo {stopped['id']} yes")
    assert (repo / "draft.md").exists()
    telegram.ask(21, f"/verify undo {stopped['id']} yes")
    assert not (repo / "draft.md").exists()
    assert "Lifted" in telegram.ask(21, f"/verify allow {stopped['id']}")
    parent.steps = [*[None] * len(parent.requests), spawn, YIELD, "It is through."]
    telegram.say(21, "Try again.")
    wait_until(lambda: "It is through." in telegram.shown_to(21), "the second try")
    assert (parent.envelopes()[-1]["status"], stage.mails_to("lee@example.test")) == ("success", 1)


def test_verify_off_leaves_that_conversation_alone(stage, repo, telegram):
    telegram.say(8, "/verify off")
    wait_until(lambda: telegram.shown_to(8), "the answer to /verify")
    child = stage.agent(run("ls"), "The notes are ready.")
    parent = stage.agent(child.spawn(cwd=repo, contract=NEEDS_NOTES), YIELD, "Noted.")
    telegram.say(8, parent.brief("Get it done."))
    parent.wait_for_step()
    assert "The notes are ready." in parent.saw()
    assert all("delegate-verify" not in without_skills(request) for request in parent.requests + child.requests)


def test_a_new_conversation_in_the_same_chat_starts_with_nothing_set(stage, telegram):
    def answer_to(text):
        return telegram.ask(9, text)

    answer_to("Hello.")
    answer_to("/verify rule Be brief.")
    answer_to("/verify off")
    assert "1 rule" in answer_to("/verify")
    answer_to("/new")
    wait_until(lambda: "is on" in answer_to("/verify"), "the reset")
    assert "no rules" in answer_to("/verify rules")


def test_observe_mode_records_and_changes_nothing_that_a_model_sees(stage, repo, settings):
    settings(mode="observe")
    stage.start("Noted.")
    child = stage.agent(write("prod/x.ini"), "The notes are ready.")
    contract = NEEDS_NOTES | {"boundaries": {"deny": ["prod/**"]}}
    parent = stage.start(child.spawn(cwd=repo, contract=contract), YIELD, "Noted.")
    parent.wait_for_step()
    assert stage.verdicts_under(repo) == 1
    assert (repo / "prod" / "x.ini").exists()
    assert parent.saw().count("The notes are ready.") == 2
    for each in parent.requests + child.requests:
        assert "delegate-verify" not in without_skills(each)
        assert "verify_my_work" not in each.tools
