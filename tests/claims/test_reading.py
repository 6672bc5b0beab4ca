"""What a report claims, whatever the evidence."""

import json

import pytest

from delegate_verify.claims.reading.statements import read_statements
from delegate_verify.reading.goal import read_goal
from delegate_verify.reading.report import read_report
from tests.claims.tables import rows


def statements(text, goal="Fix add."):
    return read_statements(read_report(text), read_goal(goal))


def target(claim):
    return "" if claim.kind in ("tests", "lint", "types", "build") else claim.target


def claimed(text):
    """The firm claims, but for the bare "it is fixed", written as in the tables."""
    return {
        " ".join(
            str(part) for part in (claim.kind, claim.subject, target(claim), claim.number) if part not in ("", None)
        )
        for claim in statements(text).claims
        if (claim.firm or claim.kind == "command") and claim.kind not in ("work", "checks", "tested")
    }


@pytest.mark.parametrize(("wanted", "text"), rows("claims-en.txt", "claims-zh.txt"))
def test_a_report_claims(wanted, text):
    assert claimed(text) == set(wanted.split(", ")) - {"nothing"}


@pytest.mark.parametrize(("wanted", "text"), rows("admissions.txt"))
def test_a_report_admits(wanted, text):
    kind, _, goal = wanted.partition(" | ")
    found = [one for one in statements(text, goal or "Fix add.").admissions if one.kind != "question"]
    assert [admission.kind for admission in found[:1]] == ([] if kind == "nothing" else [kind])


@pytest.mark.parametrize(("wanted", "text"), rows("disclosures.txt"))
def test_a_failure_beside_a_pass_is_told_from_one_that_was_fixed(wanted, text):
    assert statements(text).discloses_failure == (wanted == "disclosed")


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
    block = dict.fromkeys(("status", "files_changed", "commands_run", "test_result", "blockers"), odd)
    assert statements(json.dumps(block)).claims == ()


def test_findings_in_a_payload_point_to_lines():
    payload = {"findings": [{"file": "a.go", "line": 9}, {"location": "b.rs:12"}, {"file": "c.py", "line": "top"}]}
    assert claimed(json.dumps(payload)) == {"line a.go 9", "line b.rs 12"}
