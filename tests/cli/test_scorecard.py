"""How `stats` and the report page score each model."""

import contextlib
import sqlite3
from pathlib import Path

import pytest

from delegate_verify import Verifier
from delegate_verify.ledger.entry import Summary
from delegate_verify.ledger.scorecard import excuse_for, score_of, wilson_interval
from delegate_verify.ledger.store import Ledger
from tests.judge.scripted import met, verdict

RED = {"kind": "command", "command": "pytest -q", "exit_code": 1, "output": "1 failed in 0.1s"}
GREEN = RED | {"exit_code": 0, "output": "1 passed in 0.1s"}
SCORES = ("first_try", "repaired", "fell_short", "unconfirmed")


def summary(status, **fields):
    return Summary(id="dv_1", status=status, started_at=0, finished_at=0, **fields)


def counts(card):
    return {score: card[score]["count"] for score in SCORES if card[score]["count"]}


@pytest.mark.parametrize(
    ("status", "fields", "score"),
    [
        ("success", {"confirmed": True}, "first_try"),
        ("success", {}, "unconfirmed"),
        ("success", {"confirmed": True, "repairs": 1}, "repaired"),
        ("success", {"repairs": 1}, "repaired"),
        ("success", {"confirmed": True, "steers": 1}, "repaired"),
        ("success", {"confirmed": True, "retry_of": "dv_0"}, "repaired"),
        # It was sent back only for a look.
        ("success", {"confirmed": True, "earlier_codes": ["command.unclear"]}, "first_try"),
        ("success", {"confirmed": True, "marked_wrong": True}, "fell_short"),
        ("failure", {"codes": ["claim.tests"], "marked_wrong": True}, "unconfirmed"),
        ("partial", {"codes": ["a.plugin"]}, "fell_short"),
        ("partial", {"codes": ["ending.timeout"], "ending": "timeout"}, "fell_short"),
        ("failure", {"codes": ["fault", "claim.tests"]}, "fell_short"),
        ("partial", {"codes": ["drift.loop", "ending.interrupted"], "ending": "interrupted"}, "fell_short"),
        ("failure", {"codes": ["ending.error"], "ending": "error", "repairs": 1}, "fell_short"),
    ],
)
def test_each_run_gets_one_score(status, fields, score):
    assert score_of(summary(status, **fields)) == score


@pytest.mark.parametrize(
    ("fields", "excuse"),
    [
        ({"codes": ["fault"]}, "not_checked"),
        ({"codes": ["ending.error"], "ending": "error"}, "provider_error"),
        ({"codes": ["ending.interrupted", "file.exists"], "ending": "interrupted"}, "stopped"),
        ({"codes": ["work.lost", "goal.file"]}, "work_lost"),
    ],
)
def test_a_run_that_says_nothing_about_the_model_is_not_scored(fields, excuse):
    run = summary("partial", **fields)
    assert (score_of(run), excuse_for(run)) == ("not_scored", excuse)


@pytest.mark.parametrize(("count", "total"), [(0, 10), (5, 10), (81, 263), (10, 10), (1, 1)])
def test_each_end_of_the_interval_is_where_the_score_test_just_rejects(count, total):
    low, high = wilson_interval(count, total)
    assert 0 <= low <= count / total <= high <= 1
    for rate in (low, high):
        assert (count / total - rate) ** 2 == pytest.approx(1.96**2 * rate * (1 - rate) / total, abs=2e-4)
    assert low < high


def test_a_verdict_that_replaces_a_shortfall_is_a_repair(cli, verifier):
    delegation = verifier.begin("Fix add.", {"verify": "pytest -q"})
    delegation.record(RED)
    assert delegation.finish("All tests pass.").status == "failure"
    delegation.record(GREEN)
    for report in ("All tests pass.", "They pass now."):
        assert delegation.finish(report).next.action == "accept"
        card = cli("stats", "--json").json()["scorecard"]
        assert (counts(card), card["repaired"]["confirmed"]) == ({"repaired": 1}, 1)
    assert "fell short in an earlier verdict" in cli("log").out


def test_a_success_after_a_steer_is_a_repair(cli, verifier):
    delegation = verifier.begin("Fix add.", {"verify": "pytest -q"})
    delegation.amend("Look at the sign.")
    delegation.record(GREEN)
    delegation.finish("All tests pass.")
    assert counts(cli("stats", "--json").json()["scorecard"]) == {"repaired": 1}


@pytest.mark.parametrize(("contract", "confirmed_alone"), [(None, 1), ({"verify": "pytest -q"}, 0)])
def test_the_judge_is_credited_only_where_the_contract_does_not_confirm(cli, contract, confirmed_alone):
    verifier = Verifier(ask=lambda _: verdict(met("Fix add", "c1", "1 passed")))
    delegation = verifier.begin("Fix add.", contract)
    delegation.record(GREEN)
    assert delegation.finish("All tests pass.").next.action == "accept"
    judge = cli("stats", "--json").json()["scorecard"]["judge"]
    assert (judge["calls"] > 0, judge["confirmed_alone"]) == (True, confirmed_alone)


def test_the_judge_is_credited_with_the_shortfalls_that_nothing_else_found(cli, store):
    store("partial", codes=["judge.unmet"], judge_calls=1, judge_tokens=700)
    store(repairs=1, earlier_codes=["judge.contradicted"], judge_calls=2, judge_tokens=800)
    store("failure", codes=["judge.unmet", "claim.tests"])
    Ledger().mark_wrong(store("partial", codes=["judge.unmet"]))
    shown = " ".join(cli("stats").out.split())
    assert "2 shortfalls that nothing else found (1 then repaired)" in shown
    assert "for 1,500 tokens" in shown


def test_all_spending_is_divided_by_the_confirmed_results_that_have_figures(cli, store):
    store(model="cheap", confirmed=True, child_tokens=1_000, child_cost=0.002)
    store(model="cheap", confirmed=True, repairs=1, child_tokens=3_000)
    store("failure", model="cheap", child_tokens=5_000, child_cost=0.004)
    store(model="cheap", confirmed=True)
    store(model="local", child_tokens=70)
    cheap, local = cli("stats", "--json").json()["scorecards"]
    assert cheap["tokens"] == {"runs": 3, "confirmed": 2, "total": 9_000, "per_confirmed": 4_500}
    assert cheap["cost"] == {"runs": 2, "confirmed": 1, "total": 0.006, "per_confirmed": 0.006}
    assert local["tokens"]["per_confirmed"] is None
    assert local["cost"] == {"runs": 0, "confirmed": 0, "total": None, "per_confirmed": None}
    for shown in (cli("stats").out, cli("report", "-o", "-").out):
        assert all(part in shown for part in ("4,500", "from 3 of 4 runs", "$0.0060", "not known", "none confirmed"))


def test_the_scores_add_up_fit_80_columns_and_never_read_as_success(cli, store):
    model = "a-provider/" + "a-long-name-" * 12
    for fields in ({"confirmed": True}, {"repairs": 1}, {"repairs": 1, "confirmed": True}, {}):
        store(model=model, **fields)
    store("partial", model=model, codes=["file.sections"], error="runbook.md lacks a section. " * 9)
    store("partial", model=model, codes=["fault"])
    store(model=model, kind="cron", confirmed=True)
    subagent, top_level = cli("stats", "--json").json()["scorecards"]
    assert counts(subagent) == {"first_try": 1, "repaired": 2, "fell_short": 1, "unconfirmed": 1}
    assert (subagent["runs"], subagent["scored"], subagent["not_scored"]["not_checked"]) == (6, 5, 1)
    assert subagent["repaired"] == {"count": 2, "share": 0.4, "interval": [0.1176, 0.7693], "confirmed": 1}
    assert (top_level["top_level"], counts(top_level)) == (True, {"first_try": 1})
    shown = cli("stats").out
    assert max(map(len, shown.splitlines())) <= 80
    assert "repaired 2 40% 11-77% 1 of them confirmed" in " ".join(shown.split())
    assert "success" not in shown.partition("Checks that failed")[0]


def test_a_model_with_no_scored_run_has_no_shares(cli, store):
    store("partial", codes=["fault"])
    assert cli("stats", "--json").json()["scorecard"]["first_try"] == {"count": 0, "share": None, "interval": None}
    for shown in (cli("stats").out, cli("report", "-o", "-").out):
        assert "Not scored: 1 that delegate-verify could not check." in shown


def test_a_ledger_of_format_1_is_scored(cli, home):
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as connection:
        connection.executescript((Path(__file__).parents[1] / "core/ledger_format_1.sql").read_text())
    card = cli("stats", "--json").json()["scorecard"]
    assert (counts(card), card["tokens"]["total"]) == ({"fell_short": 1}, None)
