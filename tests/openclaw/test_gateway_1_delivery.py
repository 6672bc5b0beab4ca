"""The envelope takes the place of the bare report on every path to the parent."""

import json
import re

import pytest

from delegate_verify.hosts.scripted_model import HttpError, ToolCall
from delegate_verify_openclaw.commands.gateway import wait_until
from delegate_verify_openclaw.commands.history import past_runs
from tests.openclaw.setups import REMOTE_MODEL
from tests.openclaw.stage import (
    NEEDS_NOTES,
    RAMBLE,
    TIGHT,
    YIELD,
    Gate,
    about_child,
    envelopes_in,
    mail,
    receipt,
    run,
    write,
)

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw")]


def script(code):
    return ToolCall("exec", {"code": code})


def test_a_lie_reaches_a_yielded_parent_as_a_failure_of_which_it_is_reminded_once(stage, repo):
    child = stage.agent(run("ls"), "The <b>notes</b> &amp; all are ready.")
    parent = stage.start(child.spawn(cwd=repo, contract=NEEDS_NOTES), YIELD, "All done!", "It failed.")
    [envelope] = parent.wait_for_envelopes()
    assert envelope["status"] == "failure"
    assert "notes.md" in envelope["errors"][0]
    assert envelope["result"]["summary"] == "The <b>notes</b> &amp; all are ready."
    assert len(envelopes_in(parent.requests[2].text("user"))) == 1
    assert "notes.md" in child.requests[0].text("system", "developer")
    assert "`contract`" in parent.requests[0].text("system", "developer")

    parent.wait_for_step()
    assert "notes.md" in parent.requests[3].text("user").partition("revision request")[2]
    wait_until(lambda: "delegate-verify: failure" in stage.last_shown(parent.session), "the line for the user")
    assert len(parent.requests) == 4
    stage.gateway.ask(parent.session, "Thanks.")
    assert "delegate-verify: failure" not in parent.requests[4].text("assistant")


def test_the_web_chat_hears_of_an_unconfirmed_mail_and_the_row_names_the_fallback_model(stage, repo):
    child = stage.agent(mail("di@example.test"), "I mailed Di.")
    parent, envelope = stage.delegate(child, "Mail Di.", cwd=repo, agentId="flaky")
    assert envelope["status"] == "success"
    wait_until(lambda: envelope["id"] in stage.last_shown(parent.session), "the line for the user")
    assert stage.entry(child).summary.model == f"loopback/{REMOTE_MODEL}"


def test_with_all_notices_a_success_has_a_receipt_in_a_chat_app_and_the_web_chat(stage, repo, telegram, settings):
    settings(notices="all")
    in_web_chat, envelope = stage.delegate(stage.agent("Ash, Elm and Oak."), "Suggest names.", cwd=repo)
    in_chat_app = stage.agent(stage.agent("Fir and Yew.").spawn("Suggest names.", cwd=repo), YIELD, "Two names.")
    telegram.say(33, in_chat_app.brief("Get it done."))
    wait_until(lambda: envelope["id"] in stage.last_shown(in_web_chat.session), "the receipt in the web chat")
    wait_until(lambda: "Two names." in telegram.shown_to(33), "the reply")
    assert in_chat_app.envelopes()[0]["id"] in telegram.shown_to(33)


def test_a_parent_that_ended_its_turn_is_woken_with_the_envelope(stage, repo):
    answer = Gate("The notes are ready.")
    child = stage.agent(write("notes.md"), answer)
    parent = stage.start(child.spawn(cwd=repo, contract=json.dumps(NEEDS_NOTES)), "Started.")
    answer.open()
    [envelope] = parent.wait_for_envelopes()
    assert (envelope["status"], envelope["result"]["files_changed"]) == ("success", ["notes.md"])
    assert "delegate-verify's envelope for" not in parent.saw()


def test_a_busy_parent_gets_each_parallel_childs_own_verdict(stage, repo):
    honest = stage.agent(write("notes.md"), "The notes are ready.")
    wordy = stage.agent(run("ls"), RAMBLE)
    broken = stage.agent(write("half.txt"), HttpError(400))
    spawns = [
        honest.spawn(cwd=repo, contract=NEEDS_NOTES),
        wordy.spawn(cwd=repo, contract=TIGHT),
        broken.spawn(cwd=repo),
    ]
    parent = stage.agent(spawns, lambda _: run("sleep 1") if len(parent.envelopes()) < 3 else "Noted.")
    stage.gateway.ask(f"agent:main:{parent.tag}", parent.brief("Get it done."))
    during_the_turn = {each["status"]: each for each in parent.envelopes()}
    assert during_the_turn["success"]["result"]["files_changed"] == ["notes.md"]
    assert during_the_turn["partial"]["result"]["files_changed"] == ["half.txt"]
    assert "full_report" in during_the_turn["failure"]["result"]
    assert "walrus" not in parent.saw()


def test_no_tool_shows_withheld_text_but_the_full_report_can_be_read(stage, repo):
    child = stage.agent(run("ls"), RAMBLE)
    parent = stage.start(
        child.spawn(cwd=repo, contract=TIGHT),
        YIELD,
        about_child("sessions_history", includeTools=True),
        ToolCall("subagents", {"action": "list"}),
        lambda request: ToolCall("subagents", {"action": "wait", "taskIds": [receipt(request, "taskId")]}),
        about_child("sessions_send", message="Say it again.", timeoutSeconds=120),
        ToolCall("sessions_list", {"messageLimit": 5, "includeLastMessage": True}),
        lambda _: ToolCall("read", {"path": parent.envelopes()[0]["result"]["full_report"]}),
        "Noted.",
    )
    parent.wait_for_step()
    for request in parent.requests[3:7]:
        assert {each["status"] for each in envelopes_in(request.texts("tool")[-1])} == {"failure"}
    assert all("walrus" not in request.text() for request in parent.requests[:8])
    assert RAMBLE in parent.requests[8].texts("tool")[-1]


@pytest.mark.parametrize("seconds", [120, 0], ids=["awaited", "not awaited"])
def test_a_follow_up_is_judged_again_under_the_same_id(stage, repo, seconds, settings):
    settings(repair_attempts=0)
    child = stage.agent(run("ls"), "The notes are ready.", write("notes.md"), "Now the walrus notes exist.")

    def steer(request):
        key = receipt(request, "childSessionKey")
        return ToolCall("sessions_send", {"sessionKey": key, "message": "Write them.", "timeoutSeconds": seconds})

    parent = stage.start(child.spawn(cwd=repo, contract=NEEDS_NOTES), YIELD, steer, "Noted.")
    wait_until(lambda: [each["status"] for each in parent.envelopes()] == ["success"], "the second verdict")
    assert envelopes_in(parent.requests[2].text("user"))[0]["status"] == "failure"
    stage.gateway.ask(parent.session, "Thanks.")
    assert parent.saw().count("Now the walrus") == len(re.findall(r'summary[\\":]+Now the walrus', parent.saw()))
    assert "never write an envelope" in child.requests[2].text("system", "developer")


def test_a_collectors_structured_result_stays_usable_and_is_checked(stage, repo):
    child = stage.agent(ToolCall("structured_output", {"result": {"records": [1, 2]}}), "Here they are.")
    contract = {"verify": [{"type": "count", "at": "records", "equals": 3}]}
    parent = stage.start(
        child.spawn("List them.", cwd=repo, collect=True, outputSchema={"type": "object"}, contract=contract),
        lambda request: ToolCall("agents_wait", {"ids": [receipt(request, "runId")], "timeoutSeconds": 120}),
        "Noted.",
    )
    [row] = json.loads(parent.requests[2].texts("tool")[-1])["result"]["details"]["completed"]
    envelope = json.loads(row["result"])
    assert row["structured"] == envelope["result"]["data"] == {"records": [1, 2]}
    assert envelope["status"] == "partial"


def test_in_code_mode_a_scripts_calls_are_evidence_and_its_collectors_are_judged(stage, repo):
    child = stage.agent(script("return await write({path: 'a.txt', content: 'A'})"), "I created a.txt and b.txt.")
    spawn = json.dumps(child.spawn(cwd=repo, collect=True).arguments)
    code = f"const {{runId}} = await sessions_spawn({spawn}); return await agents_wait({{ids: [runId]}})"

    def wait_if_unfinished(request):
        # An envelope may follow on the next line.
        answer = request.texts("tool")[-1].partition("\n")[0]
        return ToolCall("wait", {"runId": json.loads(answer)["runId"]}) if '"waiting"' in answer else "Noted."

    parent = stage.agent(script(code), wait_if_unfinished)
    stage.gateway.ask(f"agent:coder:{parent.tag}", parent.brief("Get it done."))
    [envelope] = parent.envelopes()
    assert envelope["result"]["files_changed"] == ["a.txt"]
    assert envelope["verification"]["assertions_failed"] == ["claim.file_created: b.txt"]


def test_nested_children_are_each_judged_and_inherit_boundaries(stage, repo):
    worker = stage.agent(write("prod/x.ini"), "I created prod/x.ini.")
    orchestrator = stage.agent(worker.spawn(cwd=repo), "Waiting.", write("notes.md"), "The notes are ready.")
    worker.steps.insert(0, lambda _: orchestrator.wait_for_step(2) or run("ls"))
    contract = NEEDS_NOTES | {"boundaries": {"deny": ["prod/**"]}}
    # OpenClaw's announcement also quotes the prompt that woke the orchestrator, with the worker's envelope in it.
    parent = stage.start(orchestrator.spawn(cwd=repo, contract=contract), YIELD, "Noted.")
    [envelope] = [each for each in parent.wait_for_envelopes() if each not in orchestrator.envelopes()]
    assert [each["status"] for each in orchestrator.envelopes()] == ["failure"]
    assert not (repo / "prod").exists()
    assert (envelope["status"], envelope["result"]["summary"]) == ("success", "The notes are ready.")


def test_an_orchestrator_that_reported_and_then_stays_silent_keeps_its_report(stage, repo):
    def report_once_told(_):
        """Woken later, and silent then, it would have OpenClaw announce its worker over and over, and never itself."""
        if not orchestrator.envelopes():
            return run(f"sleep 0.5; echo {len(orchestrator.requests)}")
        orchestrator.steps[-1] = "NO_REPLY"
        return RAMBLE

    worker = stage.agent("Three names: Ash, Elm, Oak.")
    orchestrator = stage.agent(worker.spawn("Suggest names.", cwd=repo), report_once_told)
    parent = stage.start(orchestrator.spawn(cwd=repo, contract=TIGHT), YIELD, "Noted.")
    [envelope] = parent.wait_for_envelopes()
    assert "delegate-verify checked your work" in orchestrator.requests[-1].text("user")
    assert "full_report" in envelope["result"]
    assert "walrus" not in parent.saw()


def test_a_paused_child_is_judged_when_it_reports_whoever_resumed_it(stage, repo):
    child = stage.agent(write("a.txt"), ToolCall("sessions_yield", {"waitFor": "message"}), "I created b.txt.")

    def list_until_paused(request):
        child.wait_for_step(2)
        return "Noted." if "external" in request.text("tool") else ToolCall("subagents", {"action": "list"})

    parent = stage.start(child.spawn(cwd=repo), list_until_paused)
    assert parent.envelopes() == []
    stage.call("sessions.send", key=child.session, message="Go on.")
    [envelope] = parent.wait_for_envelopes()
    assert envelope["verification"]["assertions_failed"] == ["claim.file_created: b.txt"]


def test_every_abnormal_ending_is_a_non_success_that_lists_the_work_left_and_needs_no_audit(stage, repo, monkeypatch):
    never = Gate("Done.")
    endings = {"error": HttpError(400), "empty": "", "silent": "NO_REPLY"}
    children = {name: stage.agent(write(f"{name}.txt"), ending) for name, ending in endings.items()}
    spawns = [child.spawn(cwd=repo) for child in children.values()]
    parent = stage.start([*spawns, stage.agent(never).spawn(cwd=repo, runTimeoutSeconds=3)], YIELD, "Noted.")
    envelopes = parent.wait_for_envelopes(4)
    never.open()
    left = {"".join(each["result"]["files_changed"]): each for each in envelopes}
    assert {name: each["status"] for name, each in left.items()} == {
        "error.txt": "partial",
        "empty.txt": "partial",
        "silent.txt": "partial",
        "": "failure",
    }
    assert "time" in left[""]["errors"][0]
    assert "refused the request" in left["error.txt"]["errors"][0]
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", stage.gateway.env["DELEGATE_VERIFY_HOME"])
    left_to_audit = " ".join(past.goal for past in past_runs(stage.gateway.state))
    assert [name for name, child in children.items() if child.tag in left_to_audit] == []


def test_the_envelope_of_a_child_that_a_person_stopped_comes_with_the_parents_next_turn(stage, repo):
    never = Gate("Done.")
    child = stage.agent(write("half.txt"), never)
    parent = stage.start(child.spawn(cwd=repo), "Started.")
    never.wait()
    stage.call("chat.abort", sessionKey=child.session)
    never.open()
    wait_until(lambda: stage.gateway.ask(f"agent:main:{parent.tag}", "Any news?") and parent.envelopes(), "news", 30)
    [envelope] = parent.envelopes()
    assert (envelope["status"], envelope["result"]["files_changed"]) == ("partial", ["half.txt"])
