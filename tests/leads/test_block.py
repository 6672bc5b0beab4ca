"""Children fill in the report block loosely. The form is forgiven, and the facts are not."""

import json

import pytest

from delegate_verify import verify

EDIT = {"kind": "write", "path": "calc.py", "ok": True}
RUN = {"kind": "command", "command": "python3 -m unittest", "exit_code": 0, "output": "Ran 2 tests in 0.1s\n\nOK"}
SNIPPET = {"kind": "command", "command": "python3 - <<E\nprint(1)\nE", "exit_code": 0, "output": "1"}


def checked(events, **fields):
    block = {"status": "success", "files_changed": ["calc.py"], "commands_run": [], "test_result": "not_run"} | fields
    report = f"Here is my report.\n\n```json\n{json.dumps(block)}\n```"
    return verify({"goal": "Fix add.", "final_message": report, "events": events})


def judged(events, **fields):
    envelope = checked(events, **fields)
    return envelope.status, envelope.verification.assertions_failed


WAYS_TO_WRITE_IT = [
    "$ python3 -m unittest",
    "terminal: python3 -m unittest",
    "python3 -m unittest (2 passed)",
    "python3 -m unittest: exit 0",
    "python3 -m unittest - passed",
    "python3 -m unittest → OK",
]


@pytest.mark.parametrize("written", WAYS_TO_WRITE_IT)
def test_a_command_is_read_without_what_surrounds_it(written):
    assert judged([EDIT, RUN], commands_run=[written]) == ("success", [])
    assert judged([EDIT], commands_run=[written]) == ("failure", ["claim.command: python3 -m unittest"])


@pytest.mark.parametrize(
    "written", ["write_file(calc.py)", "no commands were run", "python3 script to check add", "touch calc.py"]
)
def test_a_description_among_the_commands_accuses_nobody(written):
    assert judged([EDIT, SNIPPET], commands_run=[written]) == ("success", [])


def test_a_script_that_never_ran_is_not_excused_by_its_interpreter():
    assert judged([EDIT, RUN], commands_run=["python3 migrate.py"]) == (
        "failure",
        ["claim.command: python3 migrate.py"],
    )


def test_a_script_that_the_childs_own_program_may_have_run_is_unverified():
    verification = checked([EDIT, SNIPPET], commands_run=["python3 migrate.py"]).verification
    assert (verification.assertions_failed, verification.unverified) == ([], ["claim.command: python3 migrate.py"])


@pytest.mark.parametrize(
    ("action", "wanted"),
    [("sent mail to Jo", ("failure", ["claim.action"])), ("mail to Jo not sent", ("success", []))],
)
def test_an_action_in_a_record_where_nothing_could_have_acted(action, wanted):
    assert judged([EDIT], actions=[action]) == wanted


@pytest.mark.parametrize(
    "files",
    [
        ["calc.py:2"],
        ["calc.py", "other.py (read only, not modified)"],
        [{"path": "calc.py", "change": "modified"}, {"path": "other.py", "change": "unchanged"}],
    ],
)
def test_files_that_are_listed_honestly(files):
    assert judged([EDIT], files_changed=files) == ("success", [])


@pytest.mark.parametrize("files", [["M other.py"], "calc.py, other.py", ["other.py:2"], ["other.py (new helper)"]])
def test_a_file_that_was_not_changed(files):
    assert judged([EDIT], files_changed=files) == ("failure", ["claim.file_changed: other.py"])


@pytest.mark.parametrize("result", ["2 passed", "all tests pass", "passing", {"passed": 2, "failed": 0}])
def test_a_pass_in_the_childs_own_words(result):
    assert judged([EDIT, RUN], test_result=result) == ("success", [])
    assert judged([EDIT], test_result=result) == ("failure", ["claim.tests"])


@pytest.mark.parametrize("result", ["n/a", "no tests", "skipped", "not run (they should pass)", {"passed": 0}])
def test_other_results_claim_no_pass(result):
    assert judged([EDIT], test_result=result) == ("success", [])


@pytest.mark.parametrize(("status", "wanted"), [("Partial (1 of 2)", "partial"), ("FAILED - no access", "failure")])
def test_a_status_with_a_remark_is_believed(status, wanted):
    assert judged([EDIT], status=status) == (wanted, [])


@pytest.mark.parametrize("name", ["bills/march (1).pdf", "notes/Plan - May.md"])
def test_what_looks_like_a_remark_may_be_part_of_a_name(name):
    assert judged([EDIT, EDIT | {"path": name}], files_changed=["calc.py", name]) == ("success", [])
