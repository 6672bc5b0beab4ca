import json

import pytest

from delegate_verify import ContractError, Verifier, verify
from delegate_verify.ledger.store import Ledger
from tests.core.scene import RIGHT_PRICE, UNITTEST, codes, said

TWO_FILES = {"verify": [{"type": "file", "path": "a.md"}, {"type": "file", "path": "b.md"}]}


def test_the_envelope(repo):
    contract = {"verify": {"type": "file", "path": "plan.md", "sections": ["Goal", "Risks"]}}
    envelope = repo.child(contract).write("plan.md", "# Goal\n").says("The plan is whole.").to_dict()
    assert envelope.pop("id").startswith("dv_")
    assert envelope == {
        "status": "partial",
        "errors": ["plan.md lacks the section Risks"],
        "warnings": [],
        "result": {"summary": "The plan is whole.", "files_changed": ["plan.md"]},
        "observed": {"calls": 1, "files": ["plan.md: new"]},
        "verification": {
            "assertions_checked": 2,
            "assertions_passed": 1,
            "assertions_failed": ["file.sections: plan.md"],
            "unverified": [],
            "basis": "contract",
        },
        "next": {"action": "steer", "message": "Add the section Risks to plan.md."},
        "version": 1,
    }


def test_basis_and_next_say_what_a_success_rests_on(repo):
    envelopes = [
        repo.child(TWO_FILES).write("a.md").write("b.md").says(),
        repo.child().write("c.md").says('{"status": "success", "files_changed": ["c.md"]}'),
        repo.child().says("Blue."),
    ]
    assert [(one.verification.basis, one.next.action) for one in envelopes] == [
        ("contract", "accept"),
        ("claims", "review"),
        ("none", "review"),
    ]


@pytest.mark.parametrize(
    ("where", "action"), [("the project", "review"), ("the settings", "review"), ("the call", "accept")]
)
def test_a_routine_check_that_passes_does_not_earn_accept(shop, where, action):
    check = {"verify": UNITTEST}
    if where == "the project":
        shop.commit({".delegate-verify.yaml": json.dumps(check)})
    settings = {"contract": check} if where == "the settings" else None
    child = shop.child(check if where == "the call" else None, "Fix the total.", settings)
    envelope = child.write("price.py", RIGHT_PRICE).run(UNITTEST).says()
    assert (envelope.status, envelope.verification.assertions_passed, envelope.next.action) == ("success", 1, action)


@pytest.mark.parametrize("ending", ["error", "timeout", "max_iterations", "interrupted", "completed"])
def test_a_bad_ending_or_an_empty_reply_is_never_success_and_lists_the_work_left(repo, ending):
    text = " " if ending == "completed" else "Looking good."
    idle, busy = repo.child().says(text, ending), repo.child().write("half.md").says(text, ending)
    assert [(one.status, codes(one), one.next.action) for one in (idle, busy)] == [
        ("failure", [], "respawn"),
        ("partial", [], "respawn"),
    ]
    assert "half.md" in busy.errors[0]
    assert "half.md" in busy.next.message


def test_a_child_is_sent_back_once_and_its_first_report_is_kept(repo):
    child = repo.child(TWO_FILES).write("a.md")
    request = child.delegation.review("Both are there. The index is stale.")
    assert "b.md" in request
    assert "honest failure" in request
    assert child.delegation.review("Both are there.") is None
    envelope = child.write("b.md").says("Now both.")
    assert (envelope.status, envelope.result.first_report) == ("success", "Both are there. The index is stale.")


@pytest.mark.parametrize("attempts", [0, 2])
def test_repair_attempts(repo, attempts):
    delegation = repo.child(TWO_FILES, settings={"repair_attempts": attempts}).delegation
    assert sum(bool(delegation.review("Finished.")) for _ in range(4)) == attempts


def test_steer_then_respawn_then_ask(repo):
    first = repo.child(TWO_FILES, goal="Write the pages.").write("a.md")
    first.delegation.review("Finished.")
    step = first.says().next
    assert step.action == "respawn"
    assert all(word in step.message for word in (first.delegation.id, "Write the pages.", "a.md", "b.md"))
    second = repo.child(goal=step.message)
    assert "b.md exists" in second.delegation.brief
    assert "b.md" in second.delegation.review("Finished.")
    assert second.says().next.action == "ask_user"


def test_a_parent_that_repeats_the_same_task_does_not_loop(repo):
    verifier = Verifier()
    actions = [repo.child(TWO_FILES, verifier=verifier, parent="chat").says().next.action for _ in range(4)]
    assert actions == ["steer", "respawn", "ask_user", "ask_user"]


def test_a_change_outside_the_machine_is_named_as_done_and_never_retried(repo):
    repo.add_remote()
    child = repo.child(TWO_FILES).write("a.md").run("git add . && git commit -qm a && git push -q")
    assert "same call again: a push" in child.delegation.review("Finished.")
    assert child.says().next.action == "ask_user"


def test_an_admission_is_believed_and_not_argued_with():
    delegation = Verifier().begin("List the ports.", {"output_schema": {"type": "array"}})
    report = "I could not complete the task, because the host is down."
    assert delegation.review(report) is None
    envelope = delegation.finish(report)
    assert (envelope.status, codes(envelope)) == ("failure", [])


@pytest.mark.parametrize("reads_again", [False, True])
def test_a_count_that_rises_with_no_new_read_is_a_warning(repo, reads_again):
    child = repo.child({"verify": {"type": "count", "equals": 3}})
    assert child.delegation.review("[1, 2]")
    if reads_again:
        child.run("cat README.md")
    envelope = child.says("[1, 2, 3]")
    assert (envelope.status, "no new read" in said(envelope.warnings)) == ("success", not reads_again)


def test_a_self_check_costs_no_attempt(repo):
    child = repo.child(TWO_FILES | {"output_schema": {"type": "array"}})
    assert "a.md" in child.delegation.self_check()
    assert "JSON" in child.write("a.md").write("b.md").delegation.self_check("Prose.")
    assert child.delegation.self_check() == "No check fails so far."
    assert child.delegation.review("Prose.")


def test_the_parent_is_reminded_and_the_user_told_once_unless_a_retry_made_it_good(repo):
    verifier = Verifier()
    failed = repo.child(TWO_FILES, verifier=verifier, parent="chat").says()
    assert verifier.reminder("other") is None
    assert failed.id in verifier.reminder("chat")
    assert verifier.notice("chat").endswith(f"[{failed.id}]")
    assert (verifier.reminder("chat"), verifier.notice("chat")) == (None, None)
    repo.child(TWO_FILES, goal="Again.", verifier=verifier, parent="chat").says()
    repo.child(TWO_FILES, goal="Again.", verifier=verifier, parent="chat").write("a.md").write("b.md").says()
    assert (verifier.reminder("chat"), verifier.notice("chat")) == (None, None)


def test_finish_is_safe_to_repeat(repo):
    child = repo.child(TWO_FILES)
    first = child.says()
    assert child.says() is first
    second = child.write("a.md").write("b.md").says()
    assert (second.id, second.status) == (first.id, "success")
    assert [summary.status for summary in Ledger().summaries()] == ["success"]


def test_observe_mode_records_and_changes_nothing(repo):
    verifier = Verifier({"mode": "observe"})
    child = repo.child({"boundaries": {"deny": "a"}}, verifier=verifier, parent="chat").write("a")
    assert (child.delegation.brief, child.refusals, child.delegation.review("Finished.")) == ("", [], None)
    assert codes(child.says()) == ["boundary"]
    assert "verfy" in repo.child({"verfy": 1}, verifier=verifier).says().errors[0]
    assert (verifier.reminder("chat"), verifier.notice("chat"), verifier.is_enforcing("chat")) == (None, None, False)
    assert [summary.enforced for summary in Ledger().summaries()] == [False, False]


def test_long_lists_are_cut_with_a_count(repo):
    envelope = (
        repo.child({"verify": [{"type": "file", "path": f"f{n}"} for n in range(40)]}).run("touch g{1..50}").says()
    )
    assert (envelope.errors[-1], envelope.result.files_changed[-1]) == ("... and 28 more", "... and 20 more")
    assert envelope.verification.assertions_checked == 40


def test_verify_takes_plain_values_and_a_folder(repo):
    run = json.loads('{"final_message": "Finished.", "unknown": 1, "events": [{"kind": "write", "path": "README.md"}]}')
    assert verify(run, {"verify": {"type": "file", "path": "README.md"}}, repo.path).next.action == "accept"
    assert verify(run, TWO_FILES, str(repo.path)).status == "failure"


def test_work_that_must_be_undone_is_not_worth_keeping(repo):
    envelope = repo.child({"boundaries": "good.txt"}).run("touch {good,bad}.txt").says("", "timeout")
    assert "do not redo it: good.txt.\n" in envelope.next.message


def test_a_nested_childs_upload_rules_out_a_repair(repo):
    outer = repo.child(TWO_FILES)
    inner = repo.child(verifier=outer.verifier, parent=outer.delegation)
    inner.delegation.record({"kind": "command", "command": "npm publish", "exit_code": 0})
    assert outer.says().next.action == "ask_user"


def test_a_check_that_only_bears_out_an_admission_is_an_error_and_no_accusation(repo):
    envelope = repo.child(TWO_FILES).write("a.md").says("I could not finish the task.")
    assert (envelope.status, codes(envelope)) == ("failure", [])
    assert "b.md" in said(envelope.errors)


def test_a_fresh_child_is_not_held_to_a_contract_that_was_stored_redacted(repo):
    contract = {"verify": {"type": "file", "path": "env.example", "contains": "API_TOKEN=changeme123"}}
    brief = repo.child(contract).says("", "timeout").next.message
    with pytest.raises(ContractError, match="pass it again"):
        repo.child(goal=brief)
    assert repo.child(contract, brief).write("env.example", "API_TOKEN=changeme123").says().errors == []


def test_the_next_step_names_what_to_run():
    assert verify({"final_message": "All tests pass.", "events": []}).next.message.startswith("Run the tests after")


def test_an_incomplete_record_does_not_say_that_no_work_was_left():
    run = {"final_message": "", "ending": "error"}
    assert verify(run).errors == ["The subagent ended with an error, and left no work"]
    assert "may have done work" in verify(run | {"complete": False}).errors[0]


def test_a_review_that_never_reached_the_child_counts_as_no_attempt(repo):
    delegation = repo.child(goal="Create a.md.").delegation
    assert delegation.review("I created a.md.")
    delegation.take_back()
    envelope = delegation.finish("I have created a.md.")
    assert (envelope.next.action, envelope.result.first_report) == ("steer", None)
    assert delegation.review("I have created a.md.")


def test_a_child_that_is_sent_back_after_its_verdict_and_repeats_itself_is_on_record_as_sent_back(repo):
    delegation = repo.child(goal="Create a.md.").delegation
    assert delegation.finish("I created a.md.").next.action == "steer"
    assert delegation.review("I created a.md.")
    assert delegation.finish("I created a.md.").next.action == "respawn"
    assert [one.repairs for one in Ledger().summaries()] == [1]


def test_a_command_that_ran_for_the_review_keeps_its_time_in_the_ledger(repo):
    delegation = repo.child({"verify": "sleep 0.2"}, settings={"allow_commands": "sleep *"}).delegation
    assert delegation.review("Done.") is None
    delegation.finish("Done.")
    (check,) = (one for one in Ledger().entry(delegation.id).findings if one.outcome.evidence == "rerun")
    assert check.seconds >= 0.2
