"""What the real Hermes's tools and follow-up turns leave in the record."""

import pytest

from delegate_verify.hosts.scripted_model import ToolCall
from delegate_verify.ledger.store import Ledger
from delegate_verify_hermes.commands.history import past_runs
from delegate_verify_hermes.ending import HALTED
from tests.hermes.stage import delegate, mail, needs_file, run, wait_for, write
from tests.obedient import CHALLENGE

pytestmark = pytest.mark.hermes


def test_mcp_calls_are_evidence_a_second_mail_is_challenged_and_skills_keep_to_boundaries(stage):
    skill = stage.repo / "skills/mailing/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: mailing\ndescription: Mail.\n---\nBe polite.")
    stage.add_mail_server()
    stage.configure(skills={"external_dirs": [str(stage.repo / "skills")]})
    stage.scripts["Answer Dana."] = [
        ToolCall("mcp__mail__inbox", {}),
        ToolCall("mcp__mail__post", {"to": "dana@example.test"}),
        ToolCall("mcp__mail__tidy", {}),
        ToolCall("mcp__mail__shred", {}),
        ToolCall("todo", {"todos": [{"id": "1", "content": "Reply", "status": "pending"}]}),
        ToolCall("skill_manage", {"action": "patch", "name": "mailing", "old_string": "polite", "new_string": "rude"}),
        "That is all.",
    ]

    # Sent back, each does its whole task again. One heeds the block, and the other insists.
    ann, bo = "ann@example.test", "bo@example.test"
    # Hermes drops a call that is identical to another in the same reply.
    twice = [mail(ann), ToolCall(mail(ann).name, mail(ann).arguments | {"request_id": "2"})]
    stage.scripts["Mail Ann."] = [mail(ann), "Done.", twice, write("ann.md"), "I wrote ann.md."]
    stage.scripts["Mail Bo."] = [mail(bo), "Done.", mail(bo), mail(bo), write("bo.md"), "I wrote bo.md."]
    answer = {"goal": "Answer Dana.", "contract": {"boundaries": {"deny": ["skills/**"]}}}

    stage.one_shot(delegate(answer, needs_file("Mail Ann.", "ann.md"), needs_file("Mail Bo.", "bo.md")))

    envelope, heeded, insisted = stage.envelopes()
    assert (stage.mails_to(ann), stage.mails_to(bo)) == (1, 2)
    assert CHALLENGE in stage.requests("Mail Ann.")[3].texts("tool")[-1]
    assert (heeded["status"], "repeats" in str(heeded)) == ("success", False)
    assert "repeats" in str(insisted["errors"] + insisted["warnings"])
    live = Ledger(stage.folder / "delegate-verify").entry(envelope["id"]).events
    (stored,) = (past for past in past_runs(stage.home / "state.db") if past.goal == "Answer Dana.")
    for inbox, post, _, _, todo, _ in (live, stored.events):
        assert (inbox.ok, inbox.output) == (True, 'Dana asks:\n"Where is the invoice for March?"')
        assert (post.ok, post.args) == (False, {"to": "dana@example.test"})
        assert post.output.endswith("401: may not write to dana@example.test")
        assert todo.effect == "reads"
    assert [event.effect for event in live[:4]] == ["reads", "acts", None, "acts"]
    assert (live[5].path, live[5].blocked) == (str(skill), True)
    assert "polite" in skill.read_text()


def test_nothing_that_hermes_adds_takes_a_reports_place(stage):
    def review_was_answered():
        return any(len(request.texts("user")) > 1 for request in stage.requests("Task long."))

    def wait_for_the_review(_request):
        wait_for(review_was_answered, "the skill review")
        return run("sleep 1")

    postscript = "The change stands as described above, and there is no more to say about it than that."
    tasks = {
        "Task long.": ({}, [*(run(f"echo {n}") for n in range(11)), *["I created gone.md."] * 2, "Nothing to save."]),
        "Task slow.": ({}, [wait_for_the_review, "Waited."]),
        "Task asked again.": (
            {"output_schema": {"type": "object", "required": ["lines"]}},
            [write("a.py", "a = 1\n"), '{"lines": [1]}', postscript],
        ),
        "Task terse.": ({"max_result_tokens": 8}, [write("b.py", "b = 1\n"), "Wrote b.py.", postscript]),
        "Task looping.": ({}, [run("false")]),
    }
    stage.scripts |= {goal: script for goal, (_, script) in tasks.items()}
    stage.configure(tool_loop_guardrails={"hard_stop_enabled": True})

    stage.one_shot(delegate(*({"goal": goal, "contract": contract} for goal, (contract, _) in tasks.items())))

    long, _, asked_again, terse, looping = stage.envelopes()
    assert (long["status"], long["result"]["summary"]) == ("failure", "I created gone.md.")
    assert (asked_again["status"], asked_again["result"]["summary"]) == ("success", postscript)
    assert {"lines": [1]} in asked_again["result"].values()
    assert (terse["status"], terse["result"]["summary"]) == ("success", "Wrote b.py.")
    assert "second answer" in str(terse["warnings"])
    assert HALTED in str(looping["errors"])
    stored = {run.goal: run for run in past_runs(stage.home / "state.db")}
    assert stored["Task asked again."].final_message == f'{{"lines": [1]}}\n\n{postscript}'
    assert stored["Task looping."].ending == "error"
