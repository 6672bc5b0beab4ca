"""A child that repeats a failure or overruns its calls, and what a host can do with a finished one."""

import pytest

from delegate_verify import Verifier, verify
from tests.core.scene import UNITTEST, codes, said

LOCKED = "echo 'the store is locked' >&2; exit 1"


def notes_after(child, *commands):
    return [child.run(command).delegation.advice() for command in commands]


def refusals_and_notes(call, outputs):
    """Records the same call once for each output, and returns all that the child is told meanwhile."""
    delegation, told = Verifier().begin("Wait for the job."), []
    for output in outputs:
        told.append(delegation.screen(call))
        delegation.record(call | {"output": output})
        told.append(delegation.advice())
    return [text for text in told if text]


def test_a_loop_is_steered_once_then_stopped_and_its_work_is_kept(repo):
    child = repo.child().write("half.md")
    notes = notes_after(child, *[LOCKED] * 8)
    assert [number for number, note in enumerate(notes, 1) if note] == [3]
    assert not child.refusals
    child.run(LOCKED).write("more.md")
    assert ["Give your report now" in refusal for refusal in child.refusals] == [True, True]
    assert child.delegation.review("Done.") is None
    envelope = child.says("Done.")
    assert (envelope.status, codes(envelope), envelope.next.action) == ("partial", [], "respawn")
    assert "failed the same way 8 times" in said(envelope.errors)
    assert "half.md" in envelope.next.message


@pytest.mark.parametrize(
    "tries",
    [
        [f"sleep 0; {LOCKED}"] * 10,
        [LOCKED, "sleep 0"] * 10,
        [LOCKED, "echo fix >> notes.txt"] * 10,
        ["echo x >> ../n; echo $(wc -l < ../n) problems; exit 1"] * 10,
        [LOCKED, "python3 -c 'import mend' || true"] * 10,
    ],
    ids=["a wait in the line", "a wait between", "an edit between", "a count that changes", "a script between"],
)
def test_these_are_no_loop(repo, tries):
    child = repo.child()
    assert not any(notes_after(child, *tries))
    assert not child.refusals


def test_a_tools_identical_failure_counts_and_other_arguments_do_not(repo):
    child = repo.child()
    assert not any(child.use("crm_find", "no", ok=False, id=number).delegation.advice() for number in range(9))
    assert [bool(child.use("crm_find", "no", ok=False, id="x").delegation.advice()) for _ in range(3)][-1]


@pytest.mark.parametrize(
    "call",
    [
        {"kind": "command", "command": "gh run view 7 --watch", "exit_code": 1},
        {"kind": "command", "command": "kubectl wait pod/web", "exit_code": 1},
        {"kind": "command", "command": "timeout 60 ./ready", "exit_code": 124},
        {"kind": "other", "tool": "job_wait", "ok": False},
        {"kind": "other", "tool": "process", "args": {"action": "poll"}, "ok": False},
    ],
    ids=["an option", "a subcommand", "a timeout", "a tool", "a tool's action"],
)
def test_a_call_that_itself_waits_is_no_loop(call):
    assert refusals_and_notes(call, ["still pending"] * 12) == []


def test_a_call_whose_output_advances_is_no_loop_and_one_whose_clock_advances_is():
    call = {"kind": "other", "tool": "job_status", "ok": False}
    assert refusals_and_notes(call, [f"not ready: {done} of 12 parts" for done in range(12)]) == []
    assert refusals_and_notes(call, [f"not ready at 10:{minute:02}" for minute in range(12)])


def test_observing_only_records_a_loop(repo):
    child = repo.child(settings={"mode": "observe"})
    assert not any(notes_after(child, *[LOCKED] * 10))
    assert not child.refusals
    assert "kept failing" in said(child.says().warnings)


def test_the_checks_setting_turns_the_stop_off(repo):
    child = repo.child(settings={"checks": {"drift": "off"}})
    assert not any(notes_after(child, *[LOCKED] * 10))
    assert not child.refusals


def test_max_tool_calls(repo):
    within = repo.child({"max_tool_calls": 2}).run("ls").run("ls")
    assert "at most 2 tool calls" in within.delegation.brief
    assert within.says().status == "success"
    over = repo.child({"max_tool_calls": 2}).run("ls").write("a.md").write("b.md")
    assert (over.says().status, over.says().result.files_changed) == ("partial", ["a.md"])
    run = {"final_message": "Done.", "events": [{"kind": "command", "command": "ls", "exit_code": 0}] * 3}
    assert "3 tool calls" in said(verify(run, {"max_tool_calls": 2}).errors)


def test_a_child_that_has_sent_a_mail_is_sent_back_and_told_not_to_repeat_it(repo):
    child = repo.child(goal="Email jo@example.com, then create log.md.").use("mail_send", to="jo@example.com")
    assert "the same call again: a call of mail_send to jo@example.com" in child.delegation.review("All done.")


def test_where_a_finished_child_cannot_be_steered_the_next_step_is_a_whole_brief(repo):
    envelope = repo.child(goal="Create log.md.", verifier=Verifier(can_steer=False)).says("Done.")
    assert envelope.next.action == "respawn"
    assert "Task: Create log.md." in envelope.next.message


def test_a_steer_replaces_what_the_task_demanded(repo):
    obedient, idle = (repo.child(goal="Create a.md.") for _ in range(2))
    for child in (obedient, idle):
        child.delegation.amend("Change of plan: create b.md.")
    assert "b.md" in said(idle.says("Done.").errors)
    assert obedient.write("b.md").says("Done.").status == "success"


def test_a_quick_review_runs_nothing_and_sends_back_only_a_recorded_failure(repo):
    settings, contract = {"allow_commands": ["touch ran", "false"]}, {"verify": ["touch ran", "false"]}
    assert repo.child(contract, settings=settings).delegation.review("Done.", quick=True) is None
    assert "`false`" in repo.child(contract, settings=settings).run("false").delegation.review("Done.", quick=True)
    assert not (repo.path / "ran").exists()


def test_the_brief_names_the_house_rules_that_the_host_gave_the_parent(repo):
    assert "Read and follow" not in repo.child().delegation.brief
    repo.commit({"AGENTS.md": "Be brief.\n", "CLAUDE.md": "Be kind.\n"})
    assert "follow AGENTS.md" in repo.child().delegation.brief
    assert "follow CLAUDE.md" in repo.child(verifier=Verifier(house_rules=["CLAUDE.md", "AGENTS.md"])).delegation.brief


def test_after_verify_allow_the_brief_no_longer_forbids_it(repo):
    verifier, contract = Verifier(), {"stop_when": {"path": "db/**"}}
    stopped = repo.child(contract, verifier=verifier, parent="chat").write("db/1.sql")
    assert "db/**" in stopped.delegation.brief
    verifier.chat("chat", f"allow {stopped.says().id}")
    assert "db/**" not in repo.child(contract, verifier=verifier, parent="chat").delegation.brief


@pytest.mark.parametrize(
    ("report", "is_sent_back"),
    [
        ("Renamed it.", True),
        ("Renamed it. test_two fails, and I did not fix it.", False),
        ('Listo.\n```json\n{"status": "success", "test_result": "failures"}\n```', False),
    ],
)
def test_a_child_that_discloses_a_red_suite_is_not_pressed_and_is_no_success(shop, report, is_sent_back):
    child = shop.child(goal="Rename the logo.").write("logo.py", "").run(UNITTEST)
    assert bool(child.delegation.review(report)) == is_sent_back
    assert [error[:16] for error in child.says(report).errors] == ["Code was changed"]


def test_a_second_loop_gets_no_second_note(repo):
    assert sum(map(bool, notes_after(repo.child(), *[LOCKED] * 3, *["exit 2"] * 3))) == 1
