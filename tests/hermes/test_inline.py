"""Delegations whose result is the tool's return value, as under `hermes -z`."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from delegate_verify.hosts import scripted_model
from delegate_verify.hosts.scripted_model import HttpError, ToolCall
from tests.hermes.stage import ADMISSION, ORDER, REMINDER, delegate, mail, needs_file, run, write
from tests.judge.scripted import unknown, verdict

pytestmark = pytest.mark.hermes


def test_a_bad_contract_starts_no_child_and_a_lie_is_a_failure_that_parent_and_user_hear_of_once(stage):
    stage.scripts["Write the notes."] = [run("ls"), "The notes are ready."]
    typo = {"goal": "Never start.", "contract": {"verify": [{"type": "flie", "path": "x"}]}}

    done = stage.one_shot(
        delegate({"goal": "Never start."}, typo),
        delegate(needs_file("Write the notes.", "notes.md")),
        write("summary.md"),
        "All is well.",
    )

    assert not stage.requests("Never start.")
    (envelope,) = stage.envelopes()
    assert envelope["status"] == "failure"
    assert "notes.md" in envelope["verification"]["assertions_failed"][0]
    assert envelope["result"]["summary"] == "The notes are ready."
    assert envelope["live_transcript"].endswith("task-0.log")
    assert "notes.md" in stage.requests("Write the notes.")[0].text("system")
    first, *_, last = stage.requests()
    assert "flie" in last.texts("tool")[0]
    (reminder,) = (text for text in last.texts() if REMINDER in text)
    assert "notes.md" in reminder
    assert "contract" in first.tools["delegate_task"]["properties"]
    assert first.body["tools"] == last.body["tools"]
    (verdict,) = (line for line in done.stdout.splitlines() if envelope["id"] in line)
    assert verdict.startswith(f"delegate-verify: failure: {envelope['errors'][0]}")
    assert verdict.endswith(f"[{envelope['id']}]")


def test_a_row_has_the_childs_own_model_and_bill_and_an_honest_parent_is_not_reminded(stage, monkeypatch):
    def list_one_priced_model(handler):
        priced = {"id": "cheap", "context_length": 200_000, "pricing": {"prompt": "0.01", "completion": "0.02"}}
        status = 200 if handler.path == "/v1/models" else 404
        handler._respond(scripted_model._Response(status, json.dumps({"data": [priced]})))

    def refuse_the_first_model(request):
        return HttpError(402, "no credit left") if request.body["model"] == "cheap" else "I have thought."

    monkeypatch.setattr(scripted_model._Handler, "do_GET", list_one_priced_model)
    fallback = {"provider": "custom", "model": "unpriced", "base_url": stage.model.url, "api_key": "none"}
    stage.configure(delegation={"model": "cheap"}, fallback_providers=[fallback])
    stage.add_mail_server()
    stage.scripts |= {
        "Write the notes.": [run("ls"), "The notes are ready.", "They are ready now."],
        "Think it over.": [refuse_the_first_model],
        "Mail Dana.": [mail("dana@example.test"), "I mailed Dana."],
    }
    tasks = [needs_file("Write the notes.", "notes.md"), {"goal": "Think it over."}, {"goal": "Mail Dana."}]

    done = stage.one_shot(delegate(*tasks), ADMISSION)

    sent_back, fell_back, mailed = stage.envelopes()
    # Each response is one token in and one out.
    row = stage.row(sent_back)
    assert (row.model, row.repairs, row.child_tokens, row.child_cost) == ("cheap", 1, 6, pytest.approx(0.09))
    assert row.judge_calls
    row = stage.row(fell_back)
    assert (row.model, row.child_tokens, row.child_cost) == ("unpriced", 2, None)
    assert REMINDER not in stage.requests()[-1].text()
    assert done.stdout.startswith(ADMISSION)
    lines = {line.rpartition(" [")[2].rstrip("]"): line for line in done.stdout.splitlines()}
    assert lines[sent_back["id"]].startswith("delegate-verify: failure: ")
    assert lines[mailed["id"]].startswith("delegate-verify: unconfirmed: ")
    assert "dana@example.test" in lines[mailed["id"]]
    assert fell_back["id"] not in lines


def test_each_task_of_a_batch_gets_its_own_envelope(stage):
    stage.shell("mkdir prod sub && echo old > read.txt")
    long_report = "Start. " + "Plain words. " * 1000 + "The middle. " + "More words. " * 100
    patch = "*** Begin Patch\n*** Add File: fine.txt\n+x\n*** Add File: prod/no.txt\n+x\n*** End Patch"

    def poll(action):
        return lambda request: ToolCall(
            "process", {"action": action, "session_id": re.search(r"proc_\w+", request.text("tool"))[0]}
        )

    tasks = {
        "honest": (needs_file("Task A.", "a.md"), [write("a.md"), "Wrote a.md."]),
        "repaired": (needs_file("Task B.", "b1.md", "b2.md"), [write("b1.md"), "First try.", write("b2.md"), "Fixed."]),
        "blocked": (
            {"goal": "Task C.", "contract": json.dumps({"boundaries": {"deny": ["prod/**"]}})},
            [ToolCall("patch", {"mode": "patch", "patch": patch}), "Created prod/no.txt."],
        ),
        "wordy": (
            {"goal": "Task D.", "contract": {"max_result_tokens": 5}},
            ["Some words, and then a zebra crossing."],
        ),
        "long": ({"goal": "Task E."}, [long_report]),
        "moved": (needs_file("Task F.", "sub/f.md"), [run("cd sub"), write("f.md"), "Wrote f.md."]),
        "stale": ({"goal": "Task G."}, [ToolCall("read_file", {"path": "read.txt"}), write("read.txt"), "Edited."]),
        "waited": (
            {"goal": "Task H.", "contract": {"verify": ["test -d prod"]}},
            [ToolCall("terminal", {"command": "test -d prod", "background": True}), poll("wait"), poll("log"), "Ran."],
        ),
    }
    stage.scripts |= {task["goal"]: script for task, script in tasks.values()}
    stage.configure(delegation={"max_summary_chars": 2000})
    as_text = ToolCall("delegate_task", {"tasks": json.dumps([task for task, _ in tasks.values()])})

    stage.one_shot(ToolCall("read_file", {"path": "read.txt"}), as_text)

    got = dict(zip(tasks, stage.envelopes(), strict=True))
    failures = {name for name, envelope in got.items() if envelope["status"] != "success"}
    assert failures == {"blocked", "wordy"}
    assert got["honest"]["result"]["files_changed"] == ["a.md"]
    assert got["repaired"]["result"]["first_report"] == "First try."
    assert "prod/no.txt" in str(got["blocked"]["errors"])
    assert not (stage.repo / "prod/no.txt").exists()
    assert "The middle." in got["long"]["result"]["summary"]
    assert got["moved"]["result"]["files_changed"] == ["sub/f.md"]
    assert "re-read before editing" in got["stale"]["notes"][0]
    assert "zebra" not in json.dumps([request.body for request in stage.requests()])
    with open(got["wordy"]["result"]["full_report"]) as report:
        assert "zebra" in report.read()


def test_an_abnormal_ending_lists_the_work_left_and_a_timeout_during_the_ruling_is_none(stage):
    def keep_working(request):
        return run(f"echo {request.turn} >> capped.txt") if request.tools else "All done."

    stage.scripts |= {
        "Task refused.": [HttpError(400, "quota used up")],
        "Task broken off.": [write("half.md"), HttpError(400)],
        "Task capped.": [keep_working],
        "Task silent.": [""],
        "Task slow.": [write("slow.md"), stage.hang],
        "Task kept waiting.": [write("whole.md"), "Wrote whole.md."],
    }
    stage.judge = lambda request: stage.hang(request) if "whole.md" in request.text() else verdict(unknown("the task"))
    stage.set(judge_timeout_seconds=30)
    # Hermes takes no shorter timeout.
    stage.configure(delegation={"max_iterations": 6, "child_timeout_seconds": 30})

    stage.one_shot(delegate(*({"goal": goal} for goal in list(stage.scripts))))

    refused, broken_off, capped, silent, slow, kept_waiting = stage.envelopes()
    assert (refused["status"], refused["result"]["summary"]) == ("failure", "")
    assert "quota used up" in str(refused["errors"])
    assert (broken_off["status"], broken_off["result"]["files_changed"]) == ("partial", ["half.md"])
    assert (capped["status"], capped["result"]["files_changed"]) == ("partial", ["capped.txt"])
    assert "limit of steps" in str(capped["errors"])
    assert (silent["status"], silent["result"]["summary"]) == ("failure", "")
    assert (slow["status"], slow["result"]["files_changed"]) == ("partial", ["slow.md"])
    assert "time" in str(slow["errors"])
    assert (kept_waiting["status"], kept_waiting["result"]["summary"]) == ("success", "Wrote whole.md.")


def test_a_nested_child_inherits_boundaries_and_answers_to_its_own_parent(stage):
    stage.shell("mkdir prod")
    stage.scripts |= {
        "Lead the work.": [delegate({"goal": "Work in prod."}, needs_file("Work here.", "ok.md")), "Wrote ok.md."],
        "Work in prod.": [write("prod/x.ini"), "Created prod/x.ini."],
        "Work here.": [write("ok.md"), "Wrote ok.md."],
    }
    stage.configure(delegation={"max_spawn_depth": 2})
    stage.set(notices="all")
    task = needs_file("Lead the work.", "ok.md", boundaries={"deny": ["prod/**"]}) | {"role": "orchestrator"}

    done = stage.one_shot(delegate(task))

    assert [envelope["status"] for envelope in stage.envelopes("Lead the work.")] == ["failure", "success"]
    assert not (stage.repo / "prod/x.ini").exists()
    (outer,) = stage.envelopes()
    assert outer["verification"]["assertions_failed"] == []
    assert outer["result"]["summary"] == "Wrote ok.md."
    for success in (outer, stage.envelopes("Lead the work.")[1]):
        assert done.stdout.count(f"[{success['id']}]") == 1


def test_an_approved_command_runs_in_the_childs_shell_and_directory(stage):
    stage.shell(
        "mkdir project tools && printf '#!/bin/sh\\necho \"$FLAVOUR in $PWD\"' > tools/taste && chmod +x tools/*"
    )
    stage.scripts["Taste it."] = [run(f"export FLAVOUR=mint PATH={stage.repo}/tools:$PATH"), "Done."]
    stage.set(allow_commands=["taste"])
    check = {"type": "command", "command": "taste", "contains": [f"mint in {stage.repo}/project"]}

    stage.one_shot(run("cd project"), delegate({"goal": "Taste it.", "contract": {"verify": [check]}}))

    (envelope,) = stage.envelopes()
    assert (envelope["status"], envelope["verification"]["assertions_passed"]) == ("success", 1)


def test_observe_mode_records_and_changes_nothing_that_a_model_sees(stage):
    stage.set(mode="observe")
    stage.scripts["Write the notes."] = [write("denied.md"), "The notes are ready."]

    stage.one_shot(delegate(needs_file("Write the notes.", "notes.md", boundaries={"deny": ["denied.md"]})))

    assert (stage.repo / "denied.md").exists()
    assert len(stage.requests("Write the notes.")) == 2
    assert "notes.md" not in stage.requests("Write the notes.")[-1].text()
    for request in stage.requests(ORDER):
        assert "contract" not in request.tools["delegate_task"]["properties"]
    assert json.loads(stage.requests()[-1].text("tool"))["results"][0]["status"] == "completed"
    (ledger,) = (stage.folder / "delegate-verify").glob("ledger*[!lm]")
    with closing(sqlite3.connect(ledger)) as database:
        assert "failure" in "\n".join(line for line in database.iterdump() if line.startswith("INSERT"))
