"""Sending back, steering, stopping and reviewing."""

import json

import pytest

from delegate_verify.hosts.scripted_model import ToolCall
from delegate_verify.ledger.store import Ledger
from delegate_verify_hermes.commands.history import past_runs
from tests.hermes.stage import ORDER, delegate, envelopes_in, needs_file, run, write
from tests.judge.scripted import met, verdict

pytestmark = pytest.mark.hermes


def test_a_shell_only_child_is_sent_back_a_loop_is_stopped_and_the_parent_is_reminded(stage):
    def loop(request):
        return "It is locked." if "was stopped" in request.texts("tool")[-1] else run("sh sync.sh")

    stage.shell("echo 'echo try >> ../tries; exit 1' > sync.sh && echo Be brief. | tee CLAUDE.md > .cursorrules")
    stage.scripts |= {
        "Task mended.": [run("echo 1 > one.md"), "Both are written.", run("echo 2 > two.md"), "Now both are."],
        "Task looping.": [write("half.md"), loop],
        "Task late.": [*(run(f"echo {number}") for number in range(11)), "It is written."],
    }
    stage.configure(delegation={"max_iterations": 12})
    stage.once_reminded = "Two tasks are not done."
    tasks = needs_file("Task mended.", "one.md", "two.md"), {"goal": "Task looping."}, needs_file("Task late.", "no.md")

    done = stage.one_shot(delegate(*tasks), "All done.")

    mended, looping, late = stage.envelopes()
    assert (mended["status"], mended["result"]["first_report"]) == ("success", "Both are written.")
    before, after = stage.requests("Task mended.")[1:3]
    assert "two.md" in after.texts("tool")[-1]
    assert (after.messages[:-2], after.body["tools"]) == (before.messages, before.body["tools"])
    assert "CLAUDE.md" in before.text("system")
    ledger = Ledger(stage.folder / "delegate-verify")
    stored = {one.goal: one for one in past_runs(stage.home / "state.db")}
    for events in (ledger.entry(mended["id"]).events, stored["Task mended."].events):
        assert [event.tool for event in events] == ["terminal"] * 2

    results = stage.requests("Task looping.")[-1].texts("tool")
    assert [number for number, text in enumerate(results) if "has now failed the same way" in text] == [3]
    assert (stage.folder / "tries").read_text().count("try") == 8
    assert (looping["status"], looping["result"]["files_changed"]) == ("partial", ["half.md"])
    assert "has now failed" not in str(ledger.entry(looping["id"]).events)

    assert late["result"]["summary"] == "It is written."
    assert "first_report" not in late["result"]
    assert "steer" not in (looping["next"]["action"], late["next"]["action"])
    assert done.stdout.startswith("Two tasks are not done.")


def test_implement_reject_fix_approve(stage):
    def review(goal, profile):
        return lambda request: delegate(
            {"goal": goal, "contract": {"review_of": latest(request)["id"], "profile": profile}}
        )

    def latest(request):
        return envelopes_in(request.text("tool"))[-1]

    def implement(request):
        return write("tax.txt", "0.2\n" if "The rate is wrong." in request.text("user") else "2\n")

    look = ToolCall("read_file", {"path": "tax.txt"})
    finding = {"file": "tax.txt", "line": 1, "body": "The rate is wrong."}
    stage.scripts |= {
        "Add the tax rate.": [implement, "Wrote tax.txt."],
        "Review the work.": [look, json.dumps({"verdict": "changes", "findings": [finding]})],
        "Review the fix.": [look, json.dumps({"verdict": "approve", "findings": []})],
    }

    stage.judge = lambda _request: verdict(met("the tax rate", "c1", "tax.txt"))

    done = stage.one_shot(
        delegate({"goal": "Add the tax rate."}),
        review("Review the work.", "spec-review"),
        lambda request: delegate({"goal": latest(request)["next"]["message"]}),
        review("Review the fix.", "quality-review"),
    )

    work, rejection, _, approval = envelopes = stage.envelopes()
    assert [envelope["status"] for envelope in envelopes] == ["success"] * 4
    assert (rejection["next"]["action"], approval["next"]["action"]) == ("respawn", "accept")
    assert "Add the tax rate." in stage.requests("Review the work.")[0].text("system")
    assert Ledger(stage.folder / "delegate-verify").envelope(work["id"]).status == "partial"
    assert (stage.repo / "tax.txt").read_text() == "0.2\n"
    assert "delegate-verify: partial" not in done.stdout
    assert len(stage.requests(ORDER)) == 5
