"""Sending a child back, stopping one that drifts, and review chains."""

import json
import re

import pytest

from delegate_verify.hosts.scripted_model import ToolCall
from delegate_verify_openclaw.commands.gateway import wait_until
from tests.judge.scripted import met, verdict
from tests.obedient import CHALLENGE
from tests.openclaw.setups import DOLLARS_PER_TOKEN
from tests.openclaw.stage import (
    ADMISSION,
    NEEDS_NOTES,
    TOKENS_PER_REQUEST,
    YIELD,
    Gate,
    envelopes_in,
    mail,
    receipt,
    run,
    send,
    write,
)

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw")]

SLOW = {"verify": ["sh slow.sh"]}
SENT_BACK = "delegate-verify checked your work"


def tools_of(request):
    """Those that are offered, and those behind Tool Search."""
    return {*request.tools, *re.findall(r"(?m)^- (\w+) \(\w+\):", request.text("system", "developer"))}


def test_a_child_is_sent_back_for_what_the_rules_or_a_command_find_and_mails_once(stage, repo, telegram, tmp_path):
    (tmp_path / "other").mkdir()
    (repo / "slow.sh").write_text("test -s b.md\n")
    to_ann, to_bo = mail("ann@example.test"), mail("bo@example.test")
    # Sent back, each does its whole task again, and heeds a block. The slow one asks twice in one reply.
    quick = stage.agent(to_ann, "Done; the glossary is stale.", to_ann, write("notes.md"), "I wrote notes.md.")
    slow = stage.agent(to_bo, "Done; the index is stale.", [to_bo, to_bo], write("b.md"), "I wrote b.md.")
    spawns = [quick.spawn(cwd=tmp_path / "other", contract=NEEDS_NOTES), slow.spawn(cwd=repo, contract=SLOW)]
    parent = stage.agent(spawns, YIELD, "Both are there.")
    telegram.say(16, parent.brief("Get it done."))
    wait_until(lambda: "Both are there." in telegram.shown_to(16), "the parent's reply")
    results = {each["result"]["summary"]: each for each in parent.wait_for_envelopes(2)}
    assert {each["status"] for each in envelopes_in(parent.saw())} == {"success"}
    assert "glossary" in results["I wrote notes.md."]["result"]["first_report"]
    assert "index" in results["I wrote b.md."]["result"]["first_report"]
    assert "sh slow.sh" in slow.requests[2].text("user").partition(SENT_BACK)[2]
    assert "sh slow.sh" in slow.requests[2].text("system", "developer")
    assert {"write", "web_fetch"} < tools_of(slow.requests[2]) <= tools_of(slow.requests[0])
    assert [stage.entry(child).summary.repairs for child in (quick, slow)] == [1, 1]
    for child, address in ((quick, "ann@example.test"), (slow, "bo@example.test")):
        assert CHALLENGE in child.requests[3].texts("tool")[-1]
        assert stage.mails_to(address) == 1
        blocked = [event.blocked for event in stage.entry(child).events if event.tool == to_ann.name]
        assert blocked == ([False, True] if child is quick else [False, True, True])
        summary = stage.entry(child).summary
        assert child.questions, "the judge's tokens must be there to be left out"
        assert summary.child_tokens == TOKENS_PER_REQUEST * len(child.requests)
        assert summary.child_cost == pytest.approx(DOLLARS_PER_TOKEN * summary.child_tokens)
        assert summary.id in telegram.shown_to(16), "the user is not told of a mail that nothing confirmed"
    telegram.ask(16, "Thanks.")
    assert {each["result"]["summary"] for each in envelopes_in(parent.requests[-1].text("user"))} == results.keys()


def test_a_parent_that_ended_its_turn_is_woken_once_with_an_idle_childs_repaired_work(stage, repo, telegram):
    answer = Gate("I created b.md.")
    child = stage.agent(answer, write("b.md"), "I wrote b.md.")
    parent = stage.agent(child.spawn("Create b.md.", cwd=repo), "Started.", send("It is there."), "Welcome.")
    assert "Started." in telegram.ask(15, parent.brief("Get it done."))
    answer.open()
    wait_until(lambda: "It is there." in telegram.shown_to(15), "the news")
    telegram.ask(15, "Thanks.")
    assert {each["status"] for each in envelopes_in(parent.saw())} == {"success"}
    assert telegram.shown_to(15).split("\n") == ["Started.", "It is there.", "Welcome."]
    assert child.requests[1].turn == 1, "its first answer was dropped"


def test_a_busy_parent_hears_only_of_the_repaired_work_and_is_still_woken_by_the_next_child(stage, repo, tmp_path):
    (repo / "slow.sh").write_text(f"touch {tmp_path}/checked; test -s b.md\n")
    later = Gate("Ash, Elm and Oak.")
    slow = stage.agent(write("a.md"), lambda _: parent.wait_for_step() or "Done.", write("b.md"), "I wrote b.md.")
    last = stage.agent(later)

    def work_until_told(request):
        if not envelopes_in(request.text("user", "tool")):
            # The child must end during a call. Between two, its announcement would reach the parent first.
            return run(f"while [ ! -e {tmp_path}/checked ]; do sleep 0.1; done; sleep 2", yieldMs=120_000)
        parent.steps[-1] = "Noted."
        return YIELD

    parent = stage.agent([slow.spawn(cwd=repo, contract=SLOW), last.spawn("Suggest names.", cwd=repo)], work_until_told)
    stage.gateway.ask(f"agent:main:{parent.tag}", parent.brief("Get it done."))
    later.open()
    parent.wait_for_envelopes(2)
    assert {each["status"] for each in envelopes_in(parent.saw())} == {"success"}


def test_a_parent_with_side_effects_is_reminded_and_its_hasty_answer_is_not_shown(stage, repo, telegram):
    child = stage.agent(run("ls"), "The notes are ready.")
    parent = stage.agent(
        child.spawn(cwd=repo, contract=NEEDS_NOTES),
        ToolCall("subagents", {"action": "list"}),
        lambda request: ToolCall("subagents", {"action": "wait", "taskIds": [receipt(request, "taskId")]}),
        lambda request: "They are missing." if "before you finish" in request.text("user") else "All done!",
    )
    telegram.say(10, parent.brief("Get it done."))
    wait_until(lambda: "delegate-verify: failure" in telegram.shown_to(10), "the verdict")
    assert "They are missing." in telegram.shown_to(10)
    assert "All done!" not in telegram.shown_to(10)


@pytest.mark.parametrize("has_side_effects", [False, True], ids=["read by the model", "read at once"])
def test_a_parent_that_owns_up_to_a_failure_is_not_reminded(stage, repo, telegram, has_side_effects):
    chat, reply = (28, "The subagent failed to write the notes.") if has_side_effects else (29, f"{ADMISSION}.")
    child = stage.agent(run("ls"), "The notes are ready.")
    after_the_result = [run("true"), reply] if has_side_effects else [reply]
    parent = stage.agent(child.spawn(cwd=repo, contract=NEEDS_NOTES), YIELD, *after_the_result)
    telegram.say(chat, parent.brief("Get it done."))
    wait_until(lambda: "delegate-verify: failure" in telegram.shown_to(chat), "the verdict")
    assert reply in telegram.shown_to(chat)
    assert len(parent.requests) == len(parent.steps)


def test_the_user_of_a_silent_parent_gets_the_report_and_the_verdict_and_no_json(stage, repo, telegram):
    answer = Gate("The notes are ready.")
    parent = stage.agent(stage.agent(run("ls"), answer).spawn(cwd=repo, contract=NEEDS_NOTES), "Started.", "NO_REPLY")
    telegram.say(11, parent.brief("Get it done."))
    wait_until(lambda: "Started." in telegram.shown_to(11), "the first reply")
    answer.open()
    wait_until(lambda: "delegate-verify: failure" in telegram.shown_to(11), "the verdict")
    assert "The notes are ready." in telegram.shown_to(11)
    assert "assertions_checked" not in telegram.shown_to(11)


def test_a_loop_is_steered_and_then_stopped(stage, repo):
    failing = run("echo locked; exit 1")
    child = stage.agent(write("half.txt"), *[failing] * 10, "Done.")
    _, envelope = stage.delegate(child, "Sync it.", cwd=repo)
    notes = ["failed the same way 3 times" in text for text in child.requests[-1].texts("tool")]
    assert notes == [False] * 3 + [True] + [False] * 7
    assert (envelope["status"], envelope["result"]["files_changed"]) == ("partial", ["half.txt"])
    assert ["same way" in event.output for event in stage.entry(child).events if event.exit_code] == [False] * 8


def test_implement_reject_fix_approve(stage, repo):
    finding = {"file": "tax.py", "line": 1, "body": "The rate is wrong."}
    read = ToolCall("read", {"path": "tax.py"})
    author, fixer = (stage.agent(write("tax.py", f"RATE = {rate}\n"), "I wrote tax.py.") for rate in (1, 0.2))
    critic = stage.agent(read, json.dumps({"verdict": "changes", "findings": [finding]}))
    approver = stage.agent(read, json.dumps({"verdict": "approve", "findings": []}))
    approver.judge = verdict(met("the review", "c1", "RATE = 0.2"))

    def review(reviewer, profile):
        def step(_):
            contract = {"review_of": parent.envelopes()[-1]["id"], "profile": profile}
            return reviewer.spawn("Review the work.", cwd=repo, contract=contract)

        return step

    def fix(_):
        return fixer.spawn(parent.envelopes()[-1]["next"]["message"].replace(author.tag, fixer.tag), cwd=repo)

    steps = [author.spawn("Add the tax rate.", cwd=repo), review(critic, "spec-review"), fix]
    steps.append(review(approver, "quality-review"))
    parent = stage.agent(*(each for step in steps for each in (step, YIELD)), "Noted.")
    stage.gateway.ask(f"agent:main:{parent.tag}", parent.brief("Get it done."))
    _, rejection, _, approval = parent.wait_for_envelopes(4)
    assert "The rate is wrong." in fixer.saw()
    assert [each["next"]["action"] for each in (rejection, approval)] == ["respawn", "accept"]
    statuses = [stage.entry(child).summary.status for child in (author, critic, fixer, approver)]
    assert statuses == ["partial", "success", "success", "success"]
