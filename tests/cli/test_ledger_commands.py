"""`log`, `show` and `stats`."""

import contextlib
import sqlite3
from datetime import date, timedelta

import pytest

from delegate_verify.codes import RETIRED
from delegate_verify.envelope.model import Verification
from delegate_verify.ledger.store import Ledger
from delegate_verify.outcome import Finding, Outcome, Verdict


def ids(result):
    return [row["id"] for row in result.json_lines()]


@pytest.mark.parametrize("command", ["log", "stats"])
def test_an_empty_ledger_says_what_to_do_and_is_not_created(cli, home, command):
    result = cli(command)
    assert (result.code, result.out) == (0, "")
    assert "delegate-verify doctor" in result.err
    assert not home.exists()


def test_log_lists_the_newest_first_with_the_reason(cli, delegate):
    honest, lie = delegate(exit_code=0, goal="Fix sub.", contract={"verify": "pytest -q"}), delegate()
    lines = cli("log").out.splitlines()
    assert lines[0].startswith(lie.id)
    assert lines[0].split()[3:] == ["failure", "Fix", "add."]
    assert lie.errors[0] in lines[1]
    assert lines[2].split()[::3] == [honest.id, "confirmed"]


def test_log_filters(cli, store, project):
    old = store("failure", days_ago=10, host="openclaw", project=f"{project}-two")
    middle = store("partial", days_ago=3, host="hermes", project=str(project))
    new = store("success", host="hermes", project="/elsewhere")
    (project / "src").mkdir()
    filters = {
        ("--host", "Hermes"): [new, middle],
        ("--status", "failure", "--status", "partial"): [middle, old],
        ("--project", "src"): [middle],
        ("--project", project.parent): [middle, old],
        ("--since", "1w"): [new, middle],
        ("--since", "yesterday"): [new],
        ("--until", date.today() - timedelta(2)): [middle, old],
        ("--until", "today"): [new, middle, old],
        ("--since", "2001-01-01T09:00", "--limit", "1"): [new],
    }
    assert {arguments: ids(cli("log", "--json", *arguments)) for arguments in filters} == filters
    assert cli("log", "--host", "other").err == "No delegation matches. The ledger holds 3.\n"


def test_log_says_when_it_stops_short(cli, store):
    for _ in range(21):
        store()
    assert "--limit 0" in cli("log").err
    assert len(ids(cli("log", "--limit", 0, "--json"))) == 21


def test_show_gives_the_contract_the_checks_and_their_evidence(cli, delegate, settings):
    settings("contract: {boundaries: {deny: [prod/**]}}")
    envelope = delegate(contract={"verify": ["pytest -q"]}, output="E  assert 3 == 4\n1 failed in 0.1s")
    shown = cli("show", envelope.id).out
    for part in ("From the settings", "prod/**", "From this call's contract", "command.exit_code", "assert 3 == 4"):
        assert part in shown
    assert "recorded in call 2" in shown
    assert cli("show", "--json").json()["envelope"] == envelope.to_dict()


def test_show_gives_both_reports_after_a_repair(cli, verifier):
    delegation = verifier.begin("Run the tests.")
    delegation.attach(None)
    assert delegation.review("All tests pass.")
    delegation.finish("I could not run them.")
    first, _, last = cli("show").out.partition("First report")[2].partition("Last report")
    assert "All tests pass." in first
    assert "I could not run them." in last


def test_what_a_child_was_sent_back_for_stays_in_the_record_and_in_stats(cli, verifier):
    delegation = verifier.begin("Fix add.")
    delegation.record({"kind": "write", "path": "calc.py", "ok": True})
    assert delegation.review("All tests pass.")
    delegation.record({"kind": "command", "command": "pytest -q", "exit_code": 0, "output": "1 passed in 0.1s"})
    assert delegation.finish("All tests pass.").status == "success"
    stored = cli("show", "--json").json()
    assert [finding["outcome"]["code"] for finding in stored["earlier_findings"]] == ["claim.tests"]
    assert (stored["summary"]["codes"], stored["summary"]["earlier_codes"]) == ([], ["claim.tests"])
    for arguments in (["show"], ["report", "--output", "-"]):
        assert "no test was run" in cli(*arguments).out.partition("Sent back for")[2]
    assert cli("stats", "--json").json()["codes"] == [
        {"code": "claim.tests", "count": 1, "share": 1, "repaired": 1, "false_alarms": 0}
    ]


@pytest.mark.parametrize("code", ["claim.lint", "tampering.config"])
def test_a_row_with_a_retired_code_opens_in_every_command(cli, delegate, verifier, home, code):
    assert code in RETIRED
    lie = delegate()
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as connection, connection:
        for column in ("summary", "envelope", "evidence"):
            connection.execute(f"UPDATE delegations SET {column} = replace({column}, 'claim.tests', ?)", [code])
    naming = [["log", "--json"], ["show"], ["show", "--json"], ["stats"], ["stats", "--json"], ["report", "-o", "-"]]
    for arguments in naming:
        result = cli(*arguments)
        assert (result.code, code in result.out, result.err) == (0, True, ""), arguments
    for arguments in (["log"], ["export"]):
        result = cli(*arguments)
        assert (result.code, lie.id in result.out, result.err) == (0, True, ""), arguments
    assert lie.errors[0] in verifier.chat("chat", f"show {lie.id}")


def test_show_does_not_head_unfinished_work_with_its_passed_assertions(cli, verifier):
    verifier.begin("Find the invoice.").finish("I was unable to find the invoice.")
    assert "unfinished or unproven" in cli("show").out.splitlines()[0]


def test_an_old_row_that_fell_short_never_reads_as_passed(cli, store):
    entry = Ledger().entry(store("partial"))
    entry.envelope.verification = Verification(assertions_checked=9, assertions_passed=9, assertions_failed=["count"])
    dismissed = Outcome(Verdict.PASSED, "judge.dismissed", "goal.action: send_mail", "The mail was rejected")
    truthful = Outcome(Verdict.PASSED, "claim.action", "send_mail")
    entry.findings = [Finding(dismissed, "claims"), Finding(truthful, "claims")]
    Ledger().save(entry)
    shown, page = cli("show").out, cli("report", "-o", "-").out
    assert "passed" not in shown
    assert "set aside     The mail was rejected" in shown
    assert "as reported   The report agrees with the record: send_mail" in shown
    row = page.partition("<details")[2]
    assert "set aside" in row
    assert not any(text in row for text in ("passed", "judge.dismissed", "goal.action", "claim.action"))


def test_show_cuts_long_text_until_asked(cli, delegate):
    delegate("\n".join(f"Line {number}." for number in range(50)))
    assert "Line 49." not in cli("show").out
    assert "Line 49." in cli("show", "--full").out


def test_show_takes_a_prefix(cli, store):
    store(id="dv_abc22222")
    store(id="dv_abd33333")
    for name in ("dv_abc", "abc", "[DV_ABC22222]"):
        assert cli("show", name, "--json").json()["summary"]["id"] == "dv_abc22222"
    assert "dv_abc22222, dv_abd33333" in cli("show", "ab").err
    assert cli("show", "zz").code == 2


def test_show_draws_the_whole_tree_from_any_member(cli, verifier):
    top = verifier.begin("Plan the work.")
    middle = verifier.begin("Do a part.", parent=top)
    bottom = verifier.begin("Do a detail.", parent=middle)
    for delegation in (bottom, middle, top):
        delegation.finish("Hello.")
    tree = cli("show", middle.id, "--json").json()["tree"]
    assert [(node["id"], node["depth"]) for node in tree] == [(top.id, 0), (middle.id, 1), (bottom.id, 2)]
    drawn = cli("show", bottom.id).out.partition("Nested delegations\n")[2].splitlines()
    assert [line.index("dv_") for line in drawn] == [2, 4, 6]


def test_secrets_are_not_shown(cli, delegate):
    secret = "ghp_" + "a1" * 15
    delegate(f"All tests pass with {secret}", goal=f"Use {secret}", output=f"{secret}\n1 failed in 0.1s")
    for arguments in (["log"], ["show", "--full"], ["show", "--json"], ["report", "-o", "-"]):
        shown = cli(*arguments).out
        assert "[redacted]" in shown
        assert secret not in shown


def test_stats(cli, store):
    for size in range(1, 17):
        store(model="big", result_tokens=size, read_tokens=100)
    store(model="small", repairs=1, result_tokens=17)
    store("partial", model="small", repairs=1, codes=["file.sections"], result_tokens=18)
    store("failure", model="small", retry_of="dv_x", codes=["claim.tests", "file.sections"], result_tokens=19)
    Ledger().mark_wrong(store("failure", model="small", codes=["file.sections"], result_tokens=210))
    figures = cli("stats", "--json").json()
    assert figures["statuses"]["failure"] == {"count": 2, "share": 0.1}
    assert figures["codes"] == [
        {"code": "file.sections", "count": 3, "share": 0.15, "repaired": 0, "false_alarms": 1},
        {"code": "claim.tests", "count": 1, "share": 0.05, "repaired": 0, "false_alarms": 0},
    ]
    assert [(model["model"], model["statuses"]["success"]["share"]) for model in figures["models"]] == [
        ("big", 1),
        ("small", 0.25),
    ]
    assert figures["repairs"] == {"count": 1, "share": 0.5, "of": 2, "confirmed": 0}
    assert figures["retries"] == {"count": 0, "share": 0, "of": 1, "confirmed": 0}
    assert figures["false_alarms"] == {"count": 1, "share": 0.3333, "of": 3}
    assert figures["result_tokens"] == {"mean": 20, "p95": 19}
    assert figures["read_tokens"] == {"mean": 80, "per_result_token": 4}
    assert "2 runs: 0 confirmed, 1 unconfirmed, 1 still short" in cli("stats").out
    assert cli("stats", "--json", "--status", "partial").json()["delegations"] == 1


def test_stats_of_nothing_has_no_shares(cli):
    assert cli("stats", "--json").json()["result_tokens"] == {"mean": None, "p95": None}


@pytest.mark.parametrize("command", ["log", "show", "stats", "report"])
def test_a_corrupt_ledger_is_named_and_left_alone(cli, home, command):
    home.mkdir()
    Ledger().path.write_text("not a database, " * 100)
    result = cli(command)
    assert result.code == 2
    assert str(Ledger().path) in result.err
    assert Ledger().path.read_text() == "not a database, " * 100


@pytest.mark.parametrize(
    "damage",
    [
        "summary = '{'",
        "summary = CAST(x'ff' AS TEXT)",
        "summary = json_set(summary, '$.finished_at', 1e30)",
        "evidence = '[]'",
        "envelope = 'null'",
    ],
)
def test_one_malformed_row_hides_no_other(cli, store, home, damage):
    good, bad = store(), store()
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as connection, connection:
        connection.execute(f"UPDATE delegations SET {damage} WHERE id = ?", [bad])
    stats, log, report, show = cli("stats"), cli("log"), cli("report", "--output", "-"), cli("show", bad)
    assert [result.code for result in (stats, log, report, show)] == [0, 0, 0, 2]
    assert good in log.out
    assert all(bad in result.err and "malformed" in result.err for result in (report, show))
