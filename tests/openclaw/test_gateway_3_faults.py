"""The Python process or the gateway goes away."""

from pathlib import Path

import pytest

from delegate_verify.hosts.scripted_model import HttpError
from delegate_verify_openclaw.commands.gateway import wait_until
from tests.judge.scripted import bears, draft, task
from tests.obedient import ASKS, CHALLENGE, follow_next
from tests.openclaw import setups
from tests.openclaw.stage import NEEDS_NOTES, YIELD, Gate, envelopes_in, mail, run, write
from tests.openclaw.talk import ASK_FIRST, KEEP_OUT, MAIL_RULE, Talk, migrator, section

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw-other")]


def test_a_killed_python_process_is_replaced_and_the_result_is_unverified(imitating, repo):
    stage = imitating
    pause = Gate(write("prod/x.ini"))
    child = stage.agent(mail("eve@example.test"), pause, write("more.md"), "I created notes.md. All tests pass.")
    parent = stage.start(child.spawn(cwd=repo, contract={"boundaries": {"deny": ["prod/**"]}}), YIELD, "Noted.")
    pause.wait()
    lost = stage.python()
    lost.kill()
    pause.open()
    [envelope] = parent.wait_for_envelopes()
    assert envelope["status"] != "success"
    assert "unverified" in " ".join(envelope["errors"])
    assert not any(code.startswith("claim") for code in envelope["verification"]["assertions_failed"])
    assert envelope["result"]["summary"] == "I created notes.md. All tests pass."
    assert "eve@example.test" in str(envelope["observed"])
    assert (repo / "more.md").exists()
    assert not (repo / "prod").exists()
    assert stage.python().pid != lost.pid
    _, later = stage.delegate(stage.agent(write("notes.md", "New."), "Done."), cwd=repo, contract=NEEDS_NOTES)
    assert later["status"] == "success"


def test_verdicts_held_reports_rules_and_a_sent_mail_outlast_a_gateway_crash(imitating, repo, tmp_path):
    stage = imitating
    talk = Talk(stage)
    assert KEEP_OUT in talk.delegate(migrator(stage), repo, f"Tidy up, but {KEEP_OUT}")[0]
    talk.say(f"And {ASK_FIRST}.")
    stuck, working = Gate("Noted."), Gate("Done.")
    wordy = stage.agent(
        run("ls"), "The walrus comes first, and after it a great deal more text than anyone would read."
    )
    broken = stage.agent(write("half.txt"), HttpError(400))
    spawns = [wordy.spawn(cwd=repo, contract={"max_result_tokens": 10}), broken.spawn(cwd=repo)]
    parent = stage.start(spawns, YIELD, stuck, "Noted.")
    to_dana = mail("dana@example.test")
    mailer = stage.agent(to_dana, working, to_dana, "It had gone out already.")
    order = mailer.spawn("Mail Dana the quote.", cwd=repo, contract=NEEDS_NOTES)

    def obey(request):
        if "Try again." in request.text("user") and len(mailer.requests) == 2:
            waiting.steps[-1] = "Started."
            return order
        return follow_next(waiting.envelopes()[-1], lambda task: mailer.spawn(task, cwd=repo))

    waiting = stage.start(order, YIELD, obey)
    (repo / "slow.sh").write_text(f"echo >> {tmp_path}/checking; sleep 600")
    slow = {"verify": ["sh slow.sh"]}
    brief, long = stage.agent(run("ls"), "The otter is fed."), stage.agent("The walrus is fed. " * 9)
    spawns = [brief.spawn(cwd=repo, contract=slow), long.spawn(cwd=repo, contract=slow | {"max_result_tokens": 10})]
    checking = stage.start(spawns, YIELD, "Noted.")
    wait_until(lambda: (tmp_path / "checking").exists() and (tmp_path / "checking").read_text() == "\n\n", "checks")
    stuck.wait()
    working.wait()
    before = {each["id"] for each in parent.envelopes()}
    stage.gateway.stop(gently=False)
    stuck.open()
    working.open()
    # With no tasks to ask about, the children of a batch have to be found in the parent's conversation.
    setups.write_imitation(stage.gateway, ["runtime.tasks"])
    stage.gateway.start()

    def redelivered():
        return {each["id"] for request in parent.requests[3:] for each in envelopes_in(request.text("user", "tool"))}

    assert len(before) == 2
    wait_until(lambda: redelivered() == before, "both envelopes again")
    assert "walrus" not in parent.saw()
    [envelope] = waiting.wait_for_envelopes()
    assert envelope["status"] != "success"
    assert envelope["verification"]["assertions_failed"] == []
    assert (envelope["next"]["action"], "dana@example.test" in str(envelope["observed"])) == ("ask_user", True)
    assert stage.gateway.ask(waiting.session, "What now?") == ASKS
    stage.gateway.ask(waiting.session, "Try again.")
    waiting.wait_for_envelopes(2)
    assert CHALLENGE in mailer.requests[3].texts("tool")[-1]
    assert stage.mails_to("dana@example.test") == 1
    whole, pointer = sorted(each["result"]["summary"] for each in checking.wait_for_envelopes(2))
    assert whole == "The otter is fed."
    assert "walrus" in Path(pointer.split()[-1].rstrip("]")).read_text()
    assert "walrus" not in checking.saw()
    assert {each["status"] for each in checking.envelopes()} == {"partial"}
    assert not list(stage.gateway.home.glob(".delegate-verify/reports/recorded/*"))

    child = migrator(stage, draft(task(bears(1), bears(2)), rules=[MAIL_RULE]), mails="client@example.test")
    written, mailed = talk.delegate(child, repo)
    assert (KEEP_OUT in written, ASK_FIRST in mailed, stage.mails_to("client@example.test")) == (True, True, 0)
    assert KEEP_OUT not in section(child, "USER"), "a message is read once"
