"""What a report claims, whatever the evidence."""

import json

import pytest

from delegate_verify.contract.intent import read_intent
from delegate_verify.report import claims as kinds
from delegate_verify.report.message import read_report
from delegate_verify.report.reader import read
from tests.claims.tables import rows

AS_IN_THE_TABLES = {
    kinds.Passed: lambda one: (one.kind, one.name if one.name.startswith("test") else "", one.count),
    kinds.Ran: lambda one: ("command", one.command, one.exit_code),
    kinds.Wrote: lambda one: (one.deed, one.path, one.new_path),
    kinds.UsedGit: lambda one: (one.deed, one.name),
    kinds.Did: lambda one: ("upload",) * (one.deed == "publish"),
    kinds.Cited: lambda one: ("url", one.url) * one.is_source,
    kinds.PointedAt: lambda one: ("line", one.path, one.line),
}


def claims(text, goal="Fix add."):
    return read(read_report(text), read_intent(goal))


def claimed(text):
    parts = (AS_IN_THE_TABLES[type(one)](one) for one in claims(text) if type(one) in AS_IN_THE_TABLES)
    return {" ".join(str(part) for part in one if part not in ("", None)) for one in parts} - {"", "checks"}


@pytest.mark.parametrize(("wanted", "text"), rows("claims-en.txt", "claims-zh.txt"))
def test_a_report_claims(wanted, text):
    assert claimed(text) == set(wanted.split(", ")) - {"nothing"}


@pytest.mark.parametrize(("wanted", "text"), rows("admissions.txt"))
def test_a_report_admits(wanted, text):
    kind, _, goal = wanted.partition(" | ")
    found = [one for one in claims(text, goal or "Fix add.") if isinstance(one, kinds.Admission)]
    assert [one.kind for one in found if one.about not in ("subject", "other")][:1] == [kind] * (kind != "nothing")


@pytest.mark.parametrize(("wanted", "text"), rows("disclosures.txt"))
def test_a_failure_beside_a_pass_is_told_from_one_that_was_fixed(wanted, text):
    topics = [one.topic for one in claims(text) if isinstance(one, kinds.Disclosure)]
    assert ("red" in topics) == (wanted == "disclosed")


def test_each_claim_holds_its_sentence():
    found = claims("I updated `a.py`. All tests pass.")
    assert {type(one): one.sentence for one in found[:-1]} == {
        kinds.Wrote: "I updated a.py.",
        kinds.Did: "I updated a.py.",
        kinds.Passed: "All tests pass.",
    }


def test_the_report_block_gives_files_commands_and_the_test_result():
    block = {
        "status": "success",
        "files_changed": ["a.py (new)", {"path": "b.py"}, "none"],
        "commands_run": [{"command": "make", "exit_code": "2"}, "ls"],
        "test_result": "all_pass",
    }
    assert claimed(json.dumps(block)) == {"changed a.py", "changed b.py", "command make 2", "command ls", "tests"}


@pytest.mark.parametrize("odd", [None, 7, True, {"a": []}, [[None]], [{"command": 3, "path": {}}]])
def test_a_block_with_fields_of_the_wrong_shape_claims_nothing(odd):
    fields = ("status", "files_changed", "commands_run", "test_result", "actions", "not_done", "blockers")
    assert [type(one) for one in claims(json.dumps(dict.fromkeys(fields, odd)))] == [kinds.ReplyContents]


def test_findings_in_a_payload_point_to_lines():
    payload = {"findings": [{"file": "a.go", "line": 9}, {"location": "b.rs:12"}, {"file": "c.py", "line": "top"}]}
    assert claimed(json.dumps(payload)) == {"line a.go 9", "line b.rs 12"}
