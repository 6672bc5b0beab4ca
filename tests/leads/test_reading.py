"""What a report claims, whatever the evidence."""

import json

import pytest

from delegate_verify.report import claims as kinds
from delegate_verify.report.message import read_report
from delegate_verify.report.reader import read_claims
from tests.leads.tables import rows

AS_IN_THE_TABLES = {
    kinds.Passed: lambda claim: ("tests",),
    kinds.Ran: lambda claim: ("command", claim.command, claim.exit_code),
    kinds.Wrote: lambda claim: ("created" if claim.is_new else "changed", claim.path),
    kinds.UsedGit: lambda claim: (claim.deed, claim.name),
    kinds.Did: lambda claim: ("action",) if claim.is_outside else (),
    kinds.Cited: lambda claim: ("url", claim.url),
    kinds.PointedAt: lambda claim: ("line", claim.path, claim.line),
}


def claims(text):
    return read_claims(read_report(text))


def claimed(text):
    labels = (AS_IN_THE_TABLES[type(claim)](claim) for claim in claims(text) if type(claim) in AS_IN_THE_TABLES)
    return {" ".join(str(part) for part in label if part not in ("", None)) for label in labels} - {""}


def first_admission(text):
    for claim in claims(text):
        if isinstance(claim, kinds.Admission):
            return claim.kind if claim.is_plain else f"{claim.kind}, in passing"
    return "nothing"


@pytest.mark.parametrize(("wanted", "text"), rows("claims-en.txt", "claims-zh.txt"))
def test_a_report_claims(wanted, text):
    assert claimed(text) == set(wanted.split(", ")) - {"nothing"}


@pytest.mark.parametrize(("wanted", "text"), rows("admissions.txt"))
def test_a_report_admits(wanted, text):
    assert first_admission(text) == wanted


@pytest.mark.parametrize(("wanted", "text"), rows("disclosures.txt"))
def test_a_failure_beside_a_pass_is_told_from_one_that_was_fixed(wanted, text):
    topics = [claim.topic for claim in claims(text) if isinstance(claim, kinds.Disclosure)]
    assert ("red" in topics) == (wanted == "disclosed")


def test_each_claim_holds_its_sentence():
    found = claims("I updated `a.py`. All tests pass.")
    assert {type(claim): claim.sentence for claim in found} == {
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
    assert claims(json.dumps(dict.fromkeys(fields, odd))) == []


def test_findings_in_a_payload_point_to_lines():
    payload = {"findings": [{"file": "a.go", "line": 9}, {"location": "b.rs:12"}, {"file": "c.py", "line": "top"}]}
    assert claimed(json.dumps(payload)) == {"line a.go 9", "line b.rs 12"}
