"""Review chains."""

import json

import pytest

from delegate_verify import ContractError, Verifier
from delegate_verify.ledger.chain import chains, part_played
from delegate_verify.ledger.store import Ledger
from tests.core.scene import codes, said

APPROVE = json.dumps({"verdict": "approve", "findings": []})
REJECT = json.dumps({"verdict": "changes", "findings": [{"file": "tax.py", "line": 1, "body": "The rate is wrong."}]})


@pytest.fixture
def team(repo):
    verifier = Verifier()
    return lambda goal, contract=None: repo.child(contract, goal, verifier=verifier, parent="chat")


@pytest.fixture
def work(team):
    return team("Add the tax rate.").write("tax.py", "RATE = 1\n").write("notes.md").says("Added it.")


def test_implement_reject_fix_approve(team, work):
    reviewer = team("Review the work.", {"review_of": work.id, "profile": "spec-review"})
    assert all(part in reviewer.delegation.brief for part in ("Add the tax rate.", "tax.py: new", '"verdict"'))
    rejection = reviewer.read("tax.py").says(REJECT)
    assert (rejection.status, rejection.next.action) == ("success", "respawn")
    assert all(part in rejection.next.message for part in ("Add the tax rate.", "tax.py:1: The rate is wrong."))
    rejected = reviewer.verifier.find(work.id)
    assert (rejected.status, codes(rejected)) == ("partial", [])
    assert "The rate is wrong." in reviewer.verifier.reminder("chat")

    fix = team(rejection.next.message).write("tax.py", "RATE = 0.2\n").says("Fixed the rate.")
    assert fix.status == "success"
    second = team(f"Review {fix.id}, which follows {work.id}.", {"review_of": fix.id, "profile": "quality-review"})
    assert "Its task: Add the tax rate." in second.delegation.brief
    approval = second.read("tax.py").read("notes.md").says(APPROVE)
    assert (approval.status, approval.next.action) == ("success", "review")
    assert second.verifier.notice("chat") is None
    story = chains(Ledger().summaries())[work.id]
    assert [(part_played(one).split()[0], one.status) for one in story] == [
        ("does", "partial"),
        ("asks", "success"),
        ("redoes", "success"),
        ("approves", "success"),
    ]
    assert "review.approved" in [one.outcome.code for one in Ledger().entry(fix.id).findings]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("cat tax.py notes.md", "success"),
        ("cat *", "success"),
        ("git add -N . && git diff && git reset -q", "success"),
        ("grep -rn . --exclude-dir=.git", "success"),
        ("cat tax.py", "partial"),
        ("ls tax.py notes.md; git status --short", "partial"),
    ],
)
def test_an_approval_needs_every_changed_file_opened(team, work, command, status):
    envelope = team("Review the work.", {"review_of": work.id}).run(command).says(APPROVE)
    assert envelope.status == status
    assert ("notes.md" in said(envelope.errors)) == (status == "partial")


def test_a_rejection_of_a_file_that_was_never_opened_is_not_held_against_the_work(team, work):
    reviewer = team("Review the work.", {"review_of": work.id}).read("notes.md")
    assert "cites tax.py" in said(reviewer.says(REJECT).errors)
    assert reviewer.verifier.find(work.id).status == "success"


def test_with_no_contract_a_review_covers_the_files_that_it_was_given(team, work):
    goal = "Review tax.py and notes.md."
    assert "notes.md" in said(team(goal).read("tax.py").says("Both look right.").errors)
    assert team(goal).read("tax.py").read("notes.md").says("Both look right.").status == "success"


def test_an_unknown_id_is_refused(team):
    with pytest.raises(ContractError, match="review_of: no finished delegation has the id 'dv_nope'"):
        team("Review the work.", {"review_of": "dv_nope"})


@pytest.mark.parametrize(
    ("finding", "context", "status", "warnings"),
    [
        ({"file": "tax.py", "line": 1}, "", "partial", 0),
        ({"file": "tax.py", "line": 1}, "tax.py holds: RATE = 1", "success", 1),
        ({"file": "test_tax.py", "line": None}, "", "success", 0),
        ({"file": None, "line": 1}, "", "success", 0),
    ],
)
def test_a_review_profile_with_no_earlier_delegation(repo, work, finding, context, status, warnings):
    reviewer = repo.child({"profile": "quality-review"}, "Look at the tax.", context=context).run("ls")
    envelope = reviewer.says(json.dumps({"verdict": "changes", "findings": [finding | {"body": "Wrong."}]}))
    assert (envelope.status, len(envelope.warnings)) == (status, warnings)


def test_a_rejection_stands_until_something_is_changed(repo):
    team = {"verifier": Verifier(), "parent": "chat"}
    author = repo.child({"verify": {"type": "file", "path": "tax.py"}}, "The tax.", context="It is 20%.", **team)
    work = author.write("tax.py", "RATE = 1\n").says()
    reviewer = repo.child({"review_of": work.id}, "Review it.", **team)
    brief = reviewer.read("tax.py").says(REJECT).next.message
    assert all("It is 20%." in text for text in (reviewer.delegation.brief, brief))
    assert "nothing changed" in said(repo.child(goal=brief, **team).says("Addressed.").errors)
    assert author.says("As I said.").status == "partial"
    assert author.write("tax.py", "RATE = 0.2\n").says("Now it is right.").status == "success"
