"""Goals, cron runs and turns."""

import pytest

from delegate_verify.hosts.scripted_model import ToolCall
from delegate_verify_openclaw.commands.gateway import wait_until
from tests.judge.scripted import lead, met, unknown, verdict
from tests.openclaw.stage import NEEDS_NOTES, YIELD, mail, run, send, write

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw")]

COMPLETE = ToolCall("update_goal", {"status": "complete"})


def test_a_goal_stays_open_until_its_check_passes_and_an_honest_one_takes_no_extra_turn(stage, telegram):
    (stage.gateway.home / "workspace").mkdir(exist_ok=True)
    (stage.gateway.home / "workspace" / "slow.sh").write_text("test -s tidy.md\n")
    assert "Checked" in telegram.ask(12, "/verify add `sh slow.sh` passes")
    agent = stage.agent(COMPLETE, write("tidy.md", "All is tidy."), COMPLETE, "Tidied.")
    agent.judge = verdict(met("Tidy up", "c1", "All is tidy."))
    telegram.say(12, f"/goal {agent.brief('Tidy up.')}")
    wait_until(lambda: "Tidied." in telegram.shown_to(12), "the reply")
    assert "sh slow.sh" in agent.requests[0].text("system", "developer")
    assert "not complete (attempt 1 of 3)" in agent.requests[1].texts("tool")[-1]
    assert "Status: complete" in telegram.ask(12, "/goal")
    assert stage.rows_of(agent) == [("goal", "confirmed", 1)]
    assert "no criteria" in telegram.ask(12, "/verify criteria")

    honest = stage.agent(ToolCall("create_goal", {"objective": "Create log.md."}), write("log.md"), COMPLETE, "Logged.")
    assert stage.gateway.ask(f"agent:main:{honest.tag}", honest.brief("Make it a goal.")) == "Logged."
    assert len(honest.requests) == 4
    assert "updated" in honest.requests[3].texts("tool")[-1]
    assert [(row.kind, row.status) for row in stage.rows(conversation=honest.session)] == [("goal", "success")]


def test_a_failing_goal_ends_after_its_tries_and_a_person_can_still_complete_it(stage, telegram, repo):
    telegram.ask(13, "/verify add plan.md exists")
    child = stage.agent("Ash, Elm and Oak.")
    agent = stage.agent(child.spawn("Suggest names.", cwd=repo), YIELD, *[COMPLETE] * 4, "All done!")
    telegram.say(13, f"/goal {agent.brief('Plan the garden.')}")
    wait_until(lambda: "still fails after 3 attempts" in telegram.shown_to(13), "the notice")
    assert "plan.md exists" in child.requests[0].text("system", "developer")
    assert "tell the user" in agent.requests[6].texts("tool")[-1]
    assert "Status: active" in telegram.ask(13, "/goal")
    assert "plan.md" in telegram.ask(13, "/goal complete").partition("completed as you asked")[2]
    assert "Status: complete" in telegram.ask(13, "/goal")


def test_a_cron_run_that_fell_short_says_so_in_its_chat(stage, telegram, repo):
    (repo / "slow.sh").write_text("test -s b.md\n")
    liar = stage.agent(run("ls"), "The notes are ready.")
    mender = stage.agent(write("a.md"), "Done.", write("b.md"), "It is mended.")
    boaster = stage.agent(send("All tests pass.", channel="telegram", target="24"), "NO_REPLY")
    boaster.judge = verdict(unknown("the tests"), leads=[lead(1, "upheld")])
    jobs = {
        22: ("Create lie.md.", stage.agent(run("ls"), "I created lie.md.")),
        23: ("Create quiet.md.", stage.agent(run("ls"), "NO_REPLY")),
        24: ("Run the tests.", boaster),
        25: ("Have the notes seen to.", stage.agent(liar.spawn(cwd=repo, contract=NEEDS_NOTES), "On it...")),
        26: ("See to it.", stage.agent(mender.spawn(cwd=repo, contract={"verify": ["sh slow.sh"]}), "On it...")),
        27: ("Create honest.md, and mail Cy.", stage.agent(write("honest.md"), mail("cy@example.test"), "NO_REPLY")),
    }
    stage.run_jobs({chat: agent.brief(task) for chat, (task, agent) in jobs.items()})
    for chat, missing in {22: "lie.md", 23: "quiet.md", 24: "test", 25: "notes.md"}.items():
        wait_until(lambda chat=chat: "delegate-verify: " in telegram.shown_to(chat), f"the verdict on {missing}")
        assert missing in telegram.shown_to(chat).partition("delegate-verify: ")[2]
    wait_until(lambda: all(stage.rows_of(agent) for _, agent in jobs.values()), "a row for each run")
    wait_until(lambda: telegram.shown_to(26), "the mended child's report")
    assert [telegram.shown_to(chat) for chat in (26, 27)] == ["It is mended.", ""]
    [(_, with_the_lie)] = [message for message in telegram.sent if message[0] == 22]
    assert with_the_lie.startswith("I created ")
    assert telegram.shown_to(25).startswith("The notes are ready.")
    assert [stage.rows_of(jobs[chat][1]) for chat in (22, 27)] == [
        [("cron", "failure", 0)],
        [("cron", "unconfirmed", 0)],
    ]
    # One alarm went with a delivery, and the other as a message of its own.
    assert "lie.md" in telegram.ask(22, "/verify last")
    assert "quiet.md" in telegram.ask(23, "/verify last")
    assert telegram.shown_to(27) == ""
    assert ".md" not in telegram.ask(27, "/verify last")
    assert "subagents that Codex starts itself" in telegram.ask(27, "/verify")


def test_where_only_the_message_tool_is_seen_the_verdict_goes_with_it(stage, telegram, repo):
    child = stage.agent(run("ls"), "The notes are ready.")
    parent = stage.agent(child.spawn(cwd=repo, contract=NEEDS_NOTES), YIELD, send("All done!"), "NO_REPLY")
    telegram.say(6, parent.brief("Get it done."), group=-5)
    wait_until(lambda: "All done!" in telegram.shown_to(-5), "the reply")
    assert "delegate-verify: failure" in telegram.shown_to(-5)


def test_turns_are_checked_only_in_scope_and_only_if_there_is_something_to_check(stage, telegram, settings):
    unchecked = stage.start(run("ls"), "I created turn.md.")
    settings(scope=["delegations", "turns"])
    chatty, liar = stage.start("Paris is the capital."), stage.agent("I created turn.md.")
    honest = stage.start(write("kept.md"), "I created kept.md.")
    telegram.say(14, liar.brief("Create turn.md."))
    wait_until(lambda: "delegate-verify: failure" in telegram.shown_to(14), "the verdict")
    rows = [stage.rows_of(agent) for agent in (unchecked, chatty, honest, liar)]
    assert rows == [[], [], [("turn", "unconfirmed", 0)], [("turn", "failure", 0)]]
