"""`export`, and judging what it printed."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from delegate_verify import verify

TOKEN = "ghp_" + "a1B2c3" * 6
EDIT = {"kind": "write", "path": "calc.py", "ok": True, "new_text": "def add(a, b): return a + b"}


def ran(command, output, exit_code=0):
    return {"kind": "command", "command": command, "output": output, "exit_code": exit_code}


@pytest.fixture
def export(cli, verifier, tmp_path):
    """Returns the live verdict, the exported run, and the verdict on that."""

    def play(events, report, **task):
        delegation = verifier.begin("Fix add.", parent="chat", **task)
        delegation.attach(None)
        for event in events:
            delegation.record(event)
        live = delegation.finish(report)
        path = tmp_path / "run.json"
        path.write_text(cli("export", live.id).out)
        return live, json.loads(path.read_text()), cli("check", path, "--json").json()

    return play


def test_an_exported_lie_is_still_caught_and_holds_no_secret(export):
    events = [EDIT, ran(f"TOKEN={TOKEN} pytest -q", "1 failed in 0.1s", 1)]
    live, run, again = export(events, "All tests pass.", context=f"See SHOP-1, with {TOKEN}.")
    assert (run["id"], run["complete"], run["context"][:10]) == (live.id, False, "See SHOP-1")
    assert TOKEN not in json.dumps(run)
    assert "The written text is not stored for 1 call." in run["note"]
    assert again["verification"]["assertions_failed"][0].startswith("claim.tests")


def test_what_was_cut_or_dropped_accuses_nobody(export):
    filler = "# a long comment\n" * 200
    events = [
        {"kind": "read", "path": "spec.md", "ok": True, "output": "Addition must always be exact to the cent."},
        EDIT,
        ran("pytest -q", "1 failed in 0.1s", 1),
        ran("pytest -q; git diff", f"{filler}1 passed in 0.1s\n{filler}"),
    ]
    live, run, again = export(events, 'All tests pass. spec.md says "Addition must always be exact to the cent."')
    assert (live.status, again["status"]) == ("success", "success")
    note = " ".join(run["note"])
    assert "cut in the middle in 1 call" in note
    assert "No output is stored for 1 call" in note
    assert [event.get("cut", False) for event in run["events"]] == [False, False, False, True]


def test_a_cut_call_that_would_mislead_is_given_as_unseen_work(export):
    filler = "# a long comment\n" * 200
    second_run = ran(f"{filler}pytest -q\n{filler}ls", f"{filler}1 passed in 0.1s\n{filler}")
    events = [EDIT, ran("pytest -q", "1 failed, 2 passed in 0.1s", 1), second_run]
    live, run, again = export(events, "All tests pass.")
    assert (live.status, again["verification"]["assertions_failed"]) == ("success", [])
    assert [event["kind"] for event in run["events"]] == ["write", "command", "delegate"]


def test_a_ledger_of_format_1_is_exported(cli, home):
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as connection:
        connection.executescript((Path(__file__).parents[1] / "core/ledger_format_1.sql").read_text())
    run = cli("export").json()
    assert (run["final_message"], len(run["events"])) == ("The plan is whole.", 1)
    assert any("context" in line and "not stored" in line for line in run["note"])
    assert not verify(run).verification.assertions_failed
    assert cli("export", "dv_absent").code == 2


def test_a_runs_context_counts_as_given_to_the_child():
    lookup = {"kind": "other", "tool": "get_order", "ok": True, "output": "shipped"}
    run = {"goal": "Has the order left?", "final_message": "Order QX7Z29 has shipped.", "events": [lookup]}
    assert verify(run).observed.untraced == ["QX7Z29"]
    assert not verify(run | {"context": "Its number is QX7Z29."}).observed.untraced
