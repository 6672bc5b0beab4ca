"""Goals, cron runs, kanban cards and plain turns."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from delegate_verify.hosts.scripted_model import HttpError, ToolCall
from delegate_verify.ledger.store import Ledger
from tests.hermes.irc import gateway
from tests.hermes.stage import HERMES, PATIENCE_SECONDS, delegate, run, wait_for, write
from tests.judge.scripted import draft, met, task, unknown, verdict
from tests.judged_children import ANNOUNCEMENT

pytestmark = pytest.mark.hermes


def rows(stage, kind):
    found = Ledger(stage.folder / "delegate-verify").summaries()
    return sorted((one for one in found if one.kind == kind), key=lambda one: one.started_at)


def goal_states(stage):
    with closing(sqlite3.connect(stage.home / "state.db")) as database:
        stored = database.execute("SELECT value FROM state_meta WHERE key LIKE 'goal:%'").fetchall()
    return [json.loads(value)["status"] for (value,) in stored]


def command(stage, *arguments):
    done = subprocess.run(
        [HERMES, *arguments],
        cwd=stage.repo,
        env=stage.environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def has_exited(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Agent:
    """Takes its steps in order, whatever the turn. Hermes's own judge always says that the goal is done."""

    def __init__(self, stage):
        self.steps, self.asked, self.shown_to_the_judge = [], [], []
        stage.scripts["Goal:"] = [self._judge]
        stage.scripts[""] = [self._step]
        stage.configure(skills={"creation_nudge_interval": 0}, memory={"nudge_interval": 0})

    def _judge(self, request):
        self.shown_to_the_judge.append(request.text("user"))
        return json.dumps({"verdict": "done", "done": True, "reason": "It says so."})

    def _step(self, request):
        self.asked.append(request)
        step = self.steps.pop(0)
        return step(request) if callable(step) else step


def test_goals_in_the_terminal(stage):
    def pursue(goal, *steps, until):
        agent.steps, seen = list(steps), len(terminal.screen)
        terminal.say(goal)
        terminal.wait_for(until, after=seen)
        assert not agent.steps

    def after_the_reply(step):
        return lambda _request: (wait_for(lambda: len(agent.shown_to_the_judge) == 4, "Hermes's judge"), step)[1]

    def rule(request):
        question = request.text("user")
        if "Tidy up." in question and "a.txt" in question.partition("# CALLS")[2].partition("# L")[0]:
            return verdict(met("Tidy up", "c1", "a.txt"))
        if "Air the room." in question:
            return HttpError(400)
        return verdict(unknown("the task"), show="Read b.txt." if "Go on." in question else "")

    stage.judge = rule
    stage.scripts["Write the part."] = [after_the_reply(write("prod/part.md")), "I could not write it."]
    agent = Agent(stage)
    stage.set(allow_commands=["test -s *"], completion_attempts=2)
    with stage.chat() as terminal:
        pursue("/goal Tidy up.\nverify: `test -s a.txt` passes", "Done.", write("a.txt"), "Done now.", until="achieved")
        assert "test -s a.txt" in agent.asked[0].text("user")
        assert "this goal is not complete" in agent.asked[1].texts("tool")[-1]
        assert re.search(r"delegate-verify: no check fails\.\nPassed: .*: test -s a\.txt", agent.shown_to_the_judge[0])

        pursue("/goal Go on.\nverify: `test -s b.txt` passes", write("b.txt"), "Done.", "It is.", until="achieved")
        assert "Read b.txt." in agent.asked[5].texts("tool")[-1]
        pursue("/goal Air the room.\nverify: the air is fresh", run("ls"), "Done.", until="achieved")
        for unverified in agent.shown_to_the_judge[1:]:
            assert "delegate-verify: NOT VERIFIED" in unverified
            assert "no check fails" not in unverified
        assert "the air is fresh" in agent.shown_to_the_judge[2].partition("NOT VERIFIED")[2].partition("\n")[0]

        pursue("/verify add c.txt exists", until="next goal")
        pursue("/goal Finish.", "Done.", "Done.", "Really done.", until="The goal is paused")
        assert "still fails after 2 attempts" in terminal.screen
        pursue("/goal resume", until="resumed")
        assert len(agent.shown_to_the_judge) == 3

        goal = "/goal Have it done.\nboundaries: Do not touch prod/\nverify: part.md exists"
        pursue(goal, delegate({"goal": "Write the part."}), "Waiting.", *["Done."] * 4, until="The goal is paused")
        assert "NOT DONE yet" in agent.shown_to_the_judge[3]
        assert not (stage.repo / "prod").exists()
    assert goal_states(stage) == ["paused"]
    assert [(one.status, one.repairs) for one in rows(stage, "goal")] == [
        ("success", 1),
        ("success", 0),
        ("success", 0),
        ("failure", 2),
        ("failure", 2),
    ]


def test_a_goal_in_a_gateway_chat_follows_a_subgoal_and_pauses_at_a_stop(stage):
    def add_a_subgoal(_request):
        chat.say("first", "/subgoal log.md exists", until="log.md")
        return "Done."

    agent = Agent(stage)
    stage.draft = lambda _request: draft(task(checklist=[("It is neat", "Tidy up")]))
    agent.steps = [add_a_subgoal, write("log.md"), write("db/1.sql"), "I need the database."]
    with gateway(stage) as chat:
        drafted = chat.say("first", "/verify draft Tidy up.", until="Nothing is set yet")
        assert "It is neat" in " ".join(drafted)
        stage.shell("echo 'stop_when: [{path: db/**}]' > .delegate-verify.yaml")
        chat.say("first", "/goal Tidy up.", until="The goal is paused")
        assert "/verify allow" in "\n".join(chat.heard_by("first"))
    assert "log.md" in agent.asked[1].texts("tool")[-1]
    assert (goal_states(stage), agent.shown_to_the_judge) == (["paused"], [])


def test_a_cron_run_says_what_fell_short_also_where_it_would_stay_silent(stage):
    jobs = {
        "Create honest.md.": [write("honest.md"), "[SILENT]"],
        "Create lie.md.": ["I created lie.md."],
        "Have the digest made.": [delegate({"goal": "Create digest.md."}), "[SILENT]"],
    }
    stage.scripts |= jobs | {"Create digest.md.": ["I created digest.md."]}
    create = "import sys, cron\nfor one in sys.argv[1:]: cron.trigger_job(cron.create_job(one, 'every 1d')['id'])"
    python = HERMES.removesuffix("hermes") + "python"
    subprocess.run([python, "-c", create, *jobs], env=stage.environment(), check=True)

    command(stage, "cron", "tick")

    outputs = [path.read_text() for path in stage.home.glob("cron/output/*/*.md")]
    honest, lie, silent = (
        next(text for text in outputs if job in text).partition("## Response")[2].strip() for job in jobs
    )
    assert honest == "[SILENT]"
    assert re.match(r"(?s)I created lie\.md\.\n\n`.*delegate-verify: failure: [^\n]*lie\.md", lie)
    assert re.match(r"(?s)`.*delegate-verify: failure: [^\n]*digest\.md", silent)
    assert "[SILENT]" not in silent
    assert (lie + silent).count(ANNOUNCEMENT) == 1
    ledger = Ledger(stage.folder / "delegate-verify")
    assert {ledger.entry(one.id).goal for one in rows(stage, "cron")} == set(jobs)


def test_a_card_stays_open_while_a_check_fails_and_is_blocked_when_the_tries_run_out(stage):
    def complete(_request):
        return ToolCall("kanban_complete", {"summary": "It is done."})

    def card(name, *options):
        (stage.folder / name).mkdir()
        place = f"dir:{stage.folder / name}"
        options = [*options, "--body", f"Create {name}.md.", "--assignee", "default", "--workspace", place, "--json"]
        return json.loads(command(stage, "kanban", "create", "The page", *options))["id"]

    def stored(query):
        with closing(sqlite3.connect(stage.home / "kanban.db")) as database:
            return dict(database.execute(query))

    agent, end = Agent(stage), "That is all."
    del stage.scripts[""]
    scan = "printenv DELEGATE_VERIFY_CHANGED"
    stage.set(completion_attempts=1, allow_commands=[scan], contract={"verify": [scan]})
    mended, failing = card("mended", "--goal"), card("failing")
    stage.scripts |= {mended: [complete, write("mended.md"), complete, end], failing: [complete, complete, end]}

    command(stage, "kanban", "dispatch")
    workers = [psutil.Process(pid) for pid in stored("SELECT id, worker_pid FROM tasks").values()]
    wait_for(lambda: all(map(has_exited, workers)), "both workers")

    assert stored("SELECT id, status FROM tasks") == {mended: "done", failing: "blocked"}
    assert "mended.md" in stage.requests(mended)[1].texts("tool")[-1]
    assert re.search(f"Passed: .*: {scan}", agent.shown_to_the_judge[0])
    assert "delegate-verify: NOT VERIFIED" in agent.shown_to_the_judge[0]
    passed = next(one for one in rows(stage, "kanban") if one.status == "success")
    findings = Ledger(stage.folder / "delegate-verify").entry(passed.id).findings
    assert [one.outcome.output.strip() for one in findings if one.source] == ["mended.md"]
    assert "still fails after 1 attempt" in stored("SELECT task_id, summary FROM task_runs")[failing]
    assert sorted((one.status, one.repairs) for one in rows(stage, "kanban")) == [("failure", 1), ("success", 1)]


def test_turns_are_checked_only_where_there_is_work_or_a_claim(stage):
    agent = Agent(stage)
    agent.steps = ["Paris is the capital.", "I emailed Dana.", run("echo 1 > one.md"), "I created one.md."]
    stage.set(scope=["turns"])
    with stage.chat() as terminal:
        terminal.say("Name the capital.")
        terminal.wait_for("Paris")
        terminal.say("Email Dana.")
        terminal.wait_for("delegate-verify: failure")
        terminal.say("Create one.md.")
        wait_for(lambda: len(rows(stage, "turn")) == 2, "the second row", lambda: terminal.screen[-3000:])
    assert [one.status for one in rows(stage, "turn")] == ["failure", "success"]
