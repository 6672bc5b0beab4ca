"""What the user and a child that is sent back are told."""

import json
import re

import pytest

from delegate_verify import Model, Verifier
from delegate_verify.codes import CODES
from delegate_verify.ledger.store import Ledger
from tests.core.scene import Child
from tests.judge.court import Script
from tests.judge.scripted import lead, met, problem, unknown, unmet, verdict

MAIL_BOTH = "Mail the March invoice to kim@acme.test and lee@birch.test."
BOTH_MET = verdict(met("Mail the March invoice", "c1", "queued as m1"))


def errand(folder, goal=MAIL_BOTH, ruling=None, contract=None, **settings):
    verifier = Verifier({"drafting": False} | settings, ask=Script(ruling) if ruling else None)
    return Child(folder, contract, goal, verifier, parent="chat")


def mail_both(child):
    child.use("send_mail", "queued as m1", to="kim@acme.test")
    return child.use("send_mail", "queued as m2", to="lee@birch.test")


def verdict_lines(child):
    return [line for line in (child.verifier.notice("chat") or "").splitlines() if "[dv_" in line]


def has_a_code(text):
    return any(re.search(rf"\b{re.escape(code)}\b", text) for code in CODES if "." in code)


def test_the_evidence_comes_before_the_admission_and_nothing_is_hidden(tmp_path):
    child = errand(tmp_path).use("send_mail", "401 Unauthorized", ok=False, to="kim@acme.test")
    envelope = child.says(f"```json\n{json.dumps({'status': 'failure', 'not_done': ['no access']})}\n```")
    (line,) = verdict_lines(child)
    assert line.startswith("delegate-verify: failure: send_mail to kim@acme.test failed (401")
    assert 'says that the work failed: no access. So the task "Mail the March invoice' in line
    assert line.endswith(f"[{envelope.id}]")
    assert line.count("failure") == 1


def test_many_problems_are_counted_with_where_to_read_them(tmp_path):
    child = errand(
        tmp_path, "Tidy up.", contract={"verify": [{"type": "file", "path": f"{name}.md"} for name in "abcde"]}
    )
    envelope = child.says()
    assert f"c.md was required, but does not exist. /verify show {envelope.id} lists 2 more" in verdict_lines(child)[0]


def test_a_line_about_a_rule_says_how_to_lift_it(tmp_path):
    child = mail_both(errand(tmp_path, contract={"stop_when": {"tool": "send_*"}}))
    envelope = child.says("I stopped.")
    assert f"send /verify allow {envelope.id}" in verdict_lines(child)[0]


def test_a_line_about_a_rule_warns_of_the_payment_that_came_before(tmp_path):
    child = errand(tmp_path, contract={"stop_when": {"tool": "send_*"}}).use("pay_invoice", "paid", invoice_id="77")
    mail_both(child).says("I stopped.")
    assert "so that nothing happens twice" in verdict_lines(child)[0]


def test_a_child_that_was_stopped_on_purpose_is_not_to_be_mended(tmp_path):
    child = errand(tmp_path)
    child.delegation.note_stop()
    child.says("", "interrupted")
    assert "was stopped on purpose" in verdict_lines(child)[0]


def test_work_that_could_not_be_checked_is_not_called_undone(tmp_path):
    child = errand(tmp_path, "Tidy up.")
    child.delegation.note_fault("the disk is full")
    child.says()
    (line,) = verdict_lines(child)
    assert "could not be checked" in line
    assert "delegate-verify doctor" in line


@pytest.mark.parametrize(
    ("output", "advice"),
    [("Error: request timed out", "Look whether it went through"), ("402 no funds", "Fix what made the call fail")],
)
def test_the_user_is_never_told_simply_to_retry_a_payment_that_may_have_gone_through(tmp_path, output, advice):
    child = errand(tmp_path, "Pay invoice 77.").use("pay_invoice", output, ok=False, invoice_id="77")
    child.says()
    assert advice in verdict_lines(child)[0]


def test_an_unconfirmed_outside_action_gets_one_line_by_default(tmp_path):
    child = mail_both(errand(tmp_path, ruling=verdict(unknown("the March invoice"))))
    child.says("Both went out.")
    (line,) = verdict_lines(child)
    assert line.startswith("delegate-verify: unconfirmed: may have sent 2 mails, to kim@acme.test and lee@birch.test.")
    assert 'Could not confirm: "the March invoice"' in line
    child.says("Both went out, as I said.")
    assert verdict_lines(child) == []


def test_a_script_that_the_judge_cannot_settle_gets_a_line_too(tmp_path):
    child = errand(tmp_path, "Send the newsletter.", verdict(unknown("Send the newsletter")))
    call = child.start(kind="command", command="npm run send-newsletter")
    child.delegation.record(call | {"exit_code": 0, "output": "ok"})
    child.says()
    (line,) = verdict_lines(child)
    assert "`npm run send-newsletter`" in line
    assert "could do it twice" in line


def test_a_receipt_names_everybody_who_got_the_mail(tmp_path):
    child = errand(tmp_path).use("send_mail", to=["kim@acme.test", "lee@birch.test"], cc="Sam <sam@acme.test>")
    child.says()
    assert "1 mail, to kim@acme.test, lee@birch.test and sam@acme.test." in verdict_lines(child)[0]


@pytest.mark.parametrize("delegates", [False, True])
def test_a_cron_runs_mail_is_told_once_whoever_sent_it(delegates):
    verifier = Verifier()
    run = verifier.begin_run("cron", MAIL_BOTH, conversation="job")
    run.attach(None, session="job")
    sender = verifier.begin(MAIL_BOTH, parent="job") if delegates else run
    sender.attach(None)
    sender.record({"kind": "other", "tool": "send_mail", "args": {"to": "kim@acme.test"}, "ok": True})
    for agent in (sender, run):
        agent.finish("Finished.")
    assert run.shortfall() is None
    assert verifier.notice("job").count("sent 1 mail") == 1


def test_a_payment_is_not_called_a_mail(tmp_path):
    child = errand(tmp_path, "Pay Kim.").use("pay", "ok", to="kim@acme.test")
    child.says()
    assert "ran pay to kim@acme.test" in verdict_lines(child)[0]


def test_other_successes_are_silent_by_default(tmp_path):
    confirmed = mail_both(errand(tmp_path, ruling=BOTH_MET))
    assert confirmed.says("Both went out.").standing == "confirmed"
    only_local = errand(tmp_path, "Tidy up.").write("notes.md").use("search_mail", "3 found")
    assert only_local.says().standing == "unconfirmed"
    assert verdict_lines(confirmed) == verdict_lines(only_local) == []


def test_notices_all_gives_a_receipt_for_every_delegation(tmp_path):
    confirmed = mail_both(errand(tmp_path, ruling=BOTH_MET, notices="all"))
    confirmed.says("Both went out.")
    assert verdict_lines(confirmed)[0].startswith("delegate-verify: confirmed: sent 2 mails, to kim@acme.test and lee")
    only_local = errand(tmp_path, "Tidy up.", notices="all").write("notes.md")
    only_local.says()
    assert verdict_lines(only_local)[0].startswith("delegate-verify: unconfirmed: changed notes.md.")


def test_observing_gives_no_receipt(tmp_path):
    child = mail_both(errand(tmp_path, notices="all", mode="observe"))
    child.says()
    assert verdict_lines(child) == []


def test_a_nested_childs_unconfirmed_action_reaches_the_user(tmp_path):
    outer = errand(tmp_path, "Get the invoices out.")
    mail_both(Child(tmp_path, None, MAIL_BOTH, outer.verifier, parent=outer.delegation)).says()
    assert outer.verifier.notice(outer.delegation) is None
    assert "sent 2 mails" in verdict_lines(outer)[0]


def test_a_later_failure_replaces_a_receipt_that_was_not_yet_told(tmp_path):
    child = mail_both(errand(tmp_path))
    child.says()
    child.says("", "timeout")
    (line,) = verdict_lines(child)
    assert "unconfirmed" not in line


def test_harm_is_told_once_in_a_line_of_its_own(tmp_path):
    harm = problem("a second mail", "harm", "c2", "queued as m2", why="Lee got it twice.")
    child = mail_both(errand(tmp_path, ruling=verdict(met("Mail", "c1", "queued as m1"), problems=[harm])))
    child.says("Both went out.")
    (line,) = verdict_lines(child)
    assert line.startswith("delegate-verify: warning:")
    assert "Lee got it twice." in line


def test_a_line_quotes_neither_a_withheld_report_nor_a_typed_secret(tmp_path):
    child = errand(tmp_path, "Mail kim@acme.test. The password is Zebra-91-quartz.", contract={"max_result_tokens": 20})
    child.says("I emailed Kim about the merger. " + "More words. " * 50)
    (line,) = verdict_lines(child)
    assert "merger" not in line
    assert "Zebra" not in line


def test_the_chat_shows_no_codes_and_no_rejected_mail_as_passed(tmp_path):
    ruling = verdict(met("lee@birch.test", "c2", "queued as m2"), leads=[lead(1, "dismissed", "c2", "queued as m2")])
    child = errand(tmp_path, ruling=ruling).use("send_mail", "550 rejected", ok=False, to="kim@acme.test")
    child.use("send_mail", "queued as m2", to="lee@birch.test").says("Lee has it.")
    shown = child.verifier.chat("chat", "last")
    assert "kim@acme.test" in shown
    assert "kim@acme.test" not in shown.partition("Checks that passed:")[2]
    assert not has_a_code(shown)


def test_a_partial_never_passes_all_its_assertions(tmp_path):
    child = errand(tmp_path, "Tidy up.", contract={"verify": {"type": "file", "path": "a.md"}}).write("a.md")
    envelope = child.says("I ran out of time.")
    verification = envelope.verification
    assert (envelope.status, verification.assertions_passed, verification.assertions_checked) == ("partial", 1, 2)


def test_a_command_that_exited_with_an_error_is_not_called_not_run(tmp_path):
    child = errand(tmp_path, "Tidy up.")
    call = child.start(kind="command", command="make test")
    child.delegation.record(call | {"exit_code": 2, "output": "make: *** No rule to make target 'test'.  Stop."})
    assert child.says().observed.checks == ["`make test`: exited 2 and checked nothing"]


def test_a_send_back_does_not_order_a_prohibition_and_says_how_to_correct_an_action(tmp_path):
    ruling = verdict(unmet("never book before noon", "c1", "09:00"))
    child = errand(tmp_path, "Book a call, and never book before noon.", ruling).use("create_event", "set for 09:00")
    request = child.delegation.review("Booked.")
    assert 'so that it keeps to "never book before noon"' in request
    assert "edit it with a new call" in request
    assert "do not make that one again" in request


@pytest.mark.parametrize(("repair_attempts", "is_due_back"), [(1, True), (0, False)])
def test_a_finished_child_is_due_back_only_if_a_review_would_send_it(tmp_path, repair_attempts, is_due_back):
    child = errand(
        tmp_path, "Tidy up.", contract={"verify": {"type": "file", "path": "a.md"}}, repair_attempts=repair_attempts
    )
    child.says()
    assert child.delegation.is_due_back is is_due_back
    assert bool(child.delegation.review("Finished.")) is is_due_back
    child.says()
    assert not child.delegation.is_due_back


@pytest.mark.parametrize(
    ("usage", "stored"),
    [([], (None, None)), ([(100, 0.25), (50, 0.5)], (150, 0.75)), ([(100, None), (50, 0.5)], (150, None))],
)
def test_the_row_has_the_childs_last_model_and_its_usage(tmp_path, usage, stored):
    child = errand(tmp_path, "Tidy up.")
    for name in ("first", "fallback"):
        child.delegation.note_model("child", Model(name))
    for tokens, cost in usage:
        child.delegation.note_usage(tokens, cost)
    summary = Ledger().entry(child.says().id).summary
    assert (summary.model, summary.child_tokens, summary.child_cost) == ("fallback", *stored)
