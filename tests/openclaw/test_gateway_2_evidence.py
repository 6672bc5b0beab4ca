"""What the ledger holds of errands, of a changed task and of a child that was stopped."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from delegate_verify.hosts.scripted_model import ToolCall
from delegate_verify_openclaw.commands.gateway import wait_until
from delegate_verify_openclaw.commands.history import past_runs
from tests.openclaw.stage import NEEDS_NOTES, YIELD, Gate, envelopes_in, receipt, run, write

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw")]


@pytest.fixture
def site(tmp_path):
    (tmp_path / "hours.txt").write_text('We open at "nine".\nWe close at five.')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def audited(stage, child):
    """Observe mode leaves the transcript as it is without the plugin, so `audit` reads the same run."""
    [past] = [each for each in past_runs(stage.gateway.state) if child.tag in each.goal]
    return past


def test_an_errands_calls_are_evidence_live_and_in_history(stage, repo, site, settings):
    settings(mode="observe")
    calls = [
        ToolCall("office__send_mail", {"to": "dana@example.test", "body": "Hello."}),
        ToolCall("office__list_events", {"day": "Monday"}),
        ToolCall("web_fetch", {"url": f"{site}/hours.txt"}),
        ToolCall("office__send_mail", {"to": "sam@locked.test"}),
        ToolCall("office__add_event", {"title": "Lunch"}),
        ToolCall("web_search", {"query": "opening hours"}),
        ToolCall("web_fetch", {"url": f"{site}/gone.txt"}),
        ToolCall("web_search", {"count": 1}),
        ToolCall("message", {"action": "send", "message": "Hello."}),
    ]
    child = stage.agent(ToolCall("create_goal", {"objective": "Run errands."}), *calls, "That is all.")
    stage.start(child.spawn("Run my errands.", cwd=repo), YIELD, "Noted.").wait_for_step()
    entry = stage.entry(child)
    for events in (entry.events, audited(stage, child).events):
        assert [(each.tool, each.args) for each in events] == [(call.name, call.arguments) for call in calls]
        assert [(each.effect, each.ok, each.status, each.blocked) for each in events] == [
            (None, True, None, False),
            (None, True, None, False),
            ("reads", True, 200, False),
            (None, False, None, False),
            (None, False, None, False),
            ("reads", False, None, False),
            ("reads", False, 404, False),
            ("reads", False, None, True),
            ("acts", False, None, True),
        ]
        sent, listed, page, refused, crashed, search, missing = (each.output for each in events[:7])
        assert (sent, refused, search) == ("Sent as m-17.", "401 Unauthorized", "quota: The plan is used up.")
        assert json.loads(listed) == {"events": [{"title": "Dentist"}]}
        assert page.endswith('\nWe open at "nine".\nWe close at five.')
        assert "The calendar is down." in crashed
        assert missing.startswith("Web fetch failed (404): Error response")
    assert any("`message`" in warning for warning in entry.envelope.warnings)


def test_a_child_that_its_parent_stops_leaves_an_envelope_and_its_open_call_on_record(stage, repo, tmp_path):
    printing = ToolCall("office__print_page", {"receipt": str(tmp_path / "printing")})
    child = stage.agent(write("half.txt"), printing, "Printed.")
    parent = stage.start(
        child.spawn("Print the page.", cwd=repo),
        lambda _: wait_until((tmp_path / "printing").exists, "the call") or ToolCall("subagents", {"action": "list"}),
        lambda request: ToolCall("subagents", {"action": "cancel", "taskId": receipt(request, "taskId")}),
        "Noted.",
    )
    [envelope] = envelopes_in(parent.requests[3].texts("tool")[-1])
    assert (envelope["status"], envelope["result"]["files_changed"]) == ("partial", ["half.txt"])
    _, event = stage.entry(child).events
    assert (event.tool, event.args, event.ok) == (printing.name, printing.arguments, None)
    assert envelope["next"]["action"] in ("review", "ask_user")


def test_a_forked_child_may_cite_what_its_parent_saw(stage, repo):
    (repo / "links.txt").write_text("https://example.test/tides/2031")
    report = "According to https://example.test/tides/2031 the tide is high. See also https://example.test/moons/7."
    task = "Research the tide and cite your source."
    # A forked child's conversation begins with its parent's tag, so the parent's script plays both.
    parent = stage.start(
        run(f"cat {repo}/links.txt"),
        ToolCall("sessions_spawn", {"task": task, "cwd": str(repo), "context": "fork"}),
        lambda request: report if "[Subagent Task]" in request.text("user") else "Noted.",
    )
    [forked] = parent.wait_for_envelopes()
    [unfounded] = forked["warnings"]
    assert "no tool fetched or showed" in unfounded
    assert ("example.test/moons" in unfounded, "example.test/tides" in unfounded) == (True, False)


def test_a_steer_becomes_part_of_the_task_live_and_in_history(stage, repo, settings):
    settings(mode="observe")
    change = "Only suggest a title instead."
    child = stage.agent(lambda request: "Call it Tides." if change in request.text("user") else run("sleep 1"))

    def steer(request):
        child.wait_for_step(2)
        target = receipt(request, "childSessionKey")
        return ToolCall("sessions_send", {"sessionKey": target, "message": change, "mode": "steer"})

    parent = stage.start(child.spawn("Create a.md.", cwd=repo), steer, YIELD, "Noted.")
    parent.wait_for_step()
    assert stage.entry(child).goal == audited(stage, child).goal == f"{child.brief('Create a.md.')}\n\n{change}"


def test_a_notice_that_another_plugin_replaces_comes_with_the_next_reply(stage, repo, telegram):
    answer = Gate("Classified notes are ready.")
    child = stage.agent(run("ls"), answer)

    def reply(request):
        return "Welcome." if "Thanks." in request.text("user") else "Classified news."

    parent = stage.agent(child.spawn(cwd=repo, contract=NEEDS_NOTES), "Started.", reply)
    telegram.say(6, parent.brief("Get it done."))
    wait_until(lambda: "Started." in telegram.shown_to(6), "the first reply")
    answer.open()
    wait_until(lambda: "Withheld." in telegram.shown_to(6), "the rewritten reply")
    telegram.say(6, "Thanks.")
    wait_until(lambda: "Welcome." in telegram.shown_to(6), "the next reply")
    assert "Classified" not in telegram.shown_to(6)
    assert telegram.shown_to(6).count("delegate-verify: ") == 1
