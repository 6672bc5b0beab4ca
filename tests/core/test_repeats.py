"""Nothing twice: outside actions across send-backs, retries and crashes."""

import json

import pytest

from delegate_verify import Verifier, verify
from delegate_verify.home import home_folder
from tests.core.scene import Child, codes, run_python, said

TASK = "Email Dana the invoice, and write sent.md."
MAIL = {"to": "dana@example.com", "subject": "Invoice 7", "body": "Here it is."}
CRASH = """
import json, os, sys
from delegate_verify import Verifier
delegation = Verifier().begin(sys.argv[1], {"stop_when": {"tool": "wipe"}}, cwd=sys.argv[2], parent="chat")
delegation.attach(sys.argv[2], session="child-1")
mail = {"kind": "other", "tool": "gmail_send", "args": json.loads(sys.argv[3])}
delegation.screen(mail)
delegation.record(mail | {"ok": True, "output": "sent"})
delegation.screen({"id": "p", "kind": "other", "tool": "pay_invoice", "args": {"amount": 50, "password": "Zq8vLw2pXk"}})
os._exit(9)
"""


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "desk").mkdir()
    return tmp_path / "desk"


def tool(name, **args):
    return {"kind": "other", "tool": name, "args": args}


def command(line):
    return {"kind": "command", "command": line}


def sent_back_after(call, **result):
    delegation = Verifier().begin("Do the errand.", {"output_schema": {"type": "array"}})
    delegation.record(call | (result or {"ok": True, "exit_code": 0, "output": "done"}))
    assert delegation.review("Done.")
    return delegation


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (tool("gmail_send", **MAIL), tool("gmail_send", to=["Dana@example.com"], body="Sorry!", file="7.pdf")),
        (tool("gmail_send", **MAIL), command("mail -s Invoice dana@example.com < 7.txt")),
        (tool("slack_post", channel="C1", text="It is out."), tool("slack_post", channel="C1", text="Released!")),
        (tool("charge", amount=50, idempotency_key="a"), tool("charge", amount="50", idempotency_key="b", memo="7")),
        (tool("create_event", title="Review", day="Mon"), tool("create_event", day="Mon", title="Review")),
        (tool("send", to="Dana Lee <dana@b.org>, lee@b.org"), tool("send", to="lee@b.org, dana@b.org")),
        (tool("charge", amount=50, currency="usd"), tool("charge", amount=50.0, currency="USD")),
        (tool("create_issue", title="Login", body="It fails."), tool("create_issue", title="Login", body="Broken.")),
        (tool("mailing_list_send", list="all"),) * 2,
        (tool("db_query", sql="INSERT INTO payments VALUES (5)"),) * 2,
        (command("gh pr comment 5 --body 'Looks good'"), command("gh pr comment 5 --body=Fine")),
        (command("psql -h db -f pay.sql"),) * 2,
        (command("python3 check_overdue.py --send"), command("python3 -u check_overdue.py --send")),
        (command("source remind.sh"),) * 2,
        (tool("send_newsletter"), tool("send_newsletter")),
        (command("npm run newsletter"), command("cd . && npm run newsletter 2>&1 | tail")),
        (command("python3 remind.py"), command("./remind.py --verbose")),
        (command("./notify dana@example.com 'It is out'"), command("./notify dana@example.com 'Out now'")),
        (
            command("curl -d amount=5 localhost:9/pay"),
            command("curl -sS -X POST -H 'Key: 2' -d amount=5 localhost:9/pay"),
        ),
        (command("ssh shop 'rm /queue/1'"), command("ssh shop 'rm /queue/1'")),
    ],
)
def test_a_repeat_after_a_send_back_is_blocked_once(first, second):
    delegation = sent_back_after(first)
    assert "make exactly the same call again" in delegation.screen(second)
    assert delegation.screen(second) is None


def test_a_challenge_allows_the_correction_that_it_offers():
    booking = tool("create_event", title="Review", day="Monday")
    delegation = sent_back_after(booking)
    assert "A different call that corrects its result" in delegation.screen(booking)
    assert delegation.screen(tool("update_event", title="Review", day="Tuesday")) is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (tool("gmail_send", **MAIL), tool("gmail_send", **MAIL | {"to": "lee@example.com"})),
        (tool("gmail_send", sender="me@b.org", to="a@b.org"), tool("gmail_send", sender="me@b.org", to="c@b.org")),
        (tool("gmail_send", **MAIL), tool("gmail_search", query="to:dana@example.com")),
        (tool("charge", customer="Acme Corp", amount=50), tool("charge", customer="Beta Ltd", amount=50)),
        (tool("create_task", project_id=1, content="Buy milk"), tool("create_task", project_id=1, content="Buy tea")),
        (tool("update_row", id=5, value=1), tool("update_row", id=5, value=2)),
        (tool("db_query", sql="SELECT 1"),) * 2,
        (command("curl -d to=a@b.org https://b.org/contacts"), command("curl -d to=a@b.org https://b.org/send")),
        (command("python3 remind.py"), command("python3 remind.py --list all")),
        (command("python3 remind.py --to a"), command("python3 remind.py --to b")),
        (command("python3 -c 'print(1)'"), command("python3 -c 'print(2)'")),
        *[(command(line),) * 2 for line in ("npm test", "make", "pytest -q | tail", "npm ci", "git push", "cp a b")],
        *[(command(line),) * 2 for line in ("npm run format", "gh pr view 7", "cat > a.md <<'EOF'\n`code`\nEOF")],
        (command("./deploy.sh --dry-run"),) * 2,
        (command("curl https://example.com/status"),) * 2,
    ],
)  # fmt: skip
def test_other_calls_are_left_alone(first, second):
    assert sent_back_after(first).screen(second) is None


@pytest.mark.parametrize(
    ("call", "result", "may_have_acted"),
    [
        (tool("gmail_send", **MAIL), {"ok": False, "output": "403 Forbidden"}, False),
        (tool("gmail_send", **MAIL), {"ok": False, "output": "Request timed out"}, True),
        (tool("gmail_send", **MAIL), {"ok": None}, True),
        (tool("gmail_send", **MAIL), {"output": '{"error": "MCP call interrupted"}'}, True),
        (command("curl -d a=1 https://example.com/pay"), {"exit_code": 7}, False),
        (command("curl -d a=1 https://example.com/pay"), {"exit_code": 52}, True),
        (command("python3 remind.py"), {"exit_code": 1, "output": "sent 20 of 40\nKeyError"}, True),
        (command("./remind.py"), {"exit_code": 127}, False),
    ],
)
def test_a_failed_call_counts_only_if_it_may_have_acted(call, result, may_have_acted):
    delegation = sent_back_after(call, **result)
    assert bool(delegation.screen(call)) == may_have_acted
    assert delegation.finish("Done.").next.action == ("ask_user" if may_have_acted else "respawn")


def test_a_fresh_idempotency_key_does_not_keep_a_child_from_insisting():
    delegation = sent_back_after(tool("charge", amount=50, idempotency_key="a"))
    assert [bool(delegation.screen(tool("charge", amount=50, idempotency_key=key))) for key in "bc"] == [True, False]


def test_an_agent_that_does_its_failed_childs_task_itself_is_challenged(desk):
    outer = Child(desk)
    Child(desk, verifier=outer.verifier, parent=outer.delegation).use("gmail_send", **MAIL).says("", "timeout")
    assert outer.use("gmail_send", **MAIL).refusals


def test_a_challenge_is_not_answered_by_a_second_call_in_the_same_reply(desk):
    child = Child(desk, {"verify": {"type": "file", "path": "sent.md"}}, TASK).use("gmail_send", **MAIL)
    assert child.delegation.review("Done.")
    child.delegation.note_turn()
    assert len(child.use("gmail_send", **MAIL).use("gmail_send", **MAIL).refusals) == 2
    child.delegation.note_turn()
    assert len(child.use("gmail_send", **MAIL).refusals) == 2


def test_before_any_send_back_nothing_is_challenged(desk):
    assert Child(desk).use("gmail_send", **MAIL).use("gmail_send", **MAIL).refusals == []


@pytest.mark.parametrize("insists", [False, True])
def test_a_second_mail_is_told_to_the_parent_and_the_user(desk, insists):
    child = Child(desk, {"verify": {"type": "file", "path": "sent.md"}}, TASK, parent="chat").use("gmail_send", **MAIL)
    assert "same call again: a call of gmail_send to dana@example.com" in child.delegation.review("Done.")
    for _ in range(1 + insists):
        child.use("gmail_send", **MAIL)
    envelope = child.write("sent.md").says()
    assert (envelope.status, envelope.next.action) == ("success", "review" if insists else "accept")
    assert ("repeats" in said(envelope.warnings), bool(child.verifier.notice("chat"))) == (insists, insists)


def test_a_repeat_is_recorded_though_the_provider_gives_it_the_blocked_calls_id():
    call = tool("gmail_send", **MAIL) | {"id": "call_0"}
    delegation = sent_back_after(call)
    assert delegation.screen(call)
    assert delegation.screen(call) is None
    delegation.record(call | {"ok": True})
    assert "(2 times)" in delegation.finish("[]").observed.actions[0]


@pytest.mark.parametrize("call", [tool("stripe_charge", amount=50), command("python3 job.py"), command("yarn notify")])
def test_a_call_that_may_have_acted_rules_out_a_new_child_and_is_named(call):
    delegation = sent_back_after(call)
    step = delegation.finish("Done.").next
    assert step.action == "ask_user"
    assert (call.get("tool") or call["command"]) in step.message
    assert "errand" not in step.message


def test_an_incomplete_record_rules_out_a_new_child():
    run = {"final_message": "", "ending": "timeout"}
    assert [verify(run | {"complete": complete}).next.action for complete in (True, False)] == ["respawn", "ask_user"]


@pytest.mark.parametrize("looks", [False, True])
def test_a_send_that_timed_out_accuses_nobody_and_is_not_ordered_again(desk, looks):
    child = Child(desk, goal="Email dana@example.com the invoice.").use("gmail_send", "timed out", False, **MAIL)
    if looks:
        child.use("gmail_search", '[{"id": "18c", "label": "SENT"}]', query="to:dana@example.com")
    request = child.delegation.review("I emailed Dana the invoice.")
    envelope = child.says("I emailed Dana the invoice.")
    assert (codes(envelope), envelope.next.action) == ([], "review" if looks else "ask_user")
    assert envelope.observed.actions[0].endswith("may have gone through")
    assert request is None if looks else "Look first" in request


def test_a_required_command_that_may_act_is_not_ordered_again(desk):
    request = Child(desk, {"verify": "sh -c 'exit 3'"}).run("sh -c 'exit 3'").delegation.review("Done.")
    assert "Repeat it only if it just checks" in request


class TestRetries:
    @pytest.fixture
    def failed(self, desk):
        child = Child(desk, goal=TASK, parent="chat").use("gmail_send", **MAIL)
        assert child.says("", "timeout").next.action == "ask_user"
        return child

    def test_the_same_task_is_told_and_challenged_even_after_a_restart(self, desk, failed):
        for verifier in (failed.verifier, Verifier()):
            retry = Child(desk, goal=TASK, verifier=verifier, parent="chat")
            assert "same call again: a call of gmail_send to dana" in retry.delegation.brief
            assert failed.delegation.id in retry.use("gmail_send", **MAIL | {"body": "Anew."}).refusals[0]

    def test_so_is_one_that_cites_it_from_elsewhere_and_the_retry_of_that(self, desk, failed):
        second = Child(desk, goal=f"Retry of {failed.delegation.id}. Finish it.").says("", "timeout")
        third = Child(desk, goal=f"Retry of {second.id}.")
        assert third.use("gmail_send", **MAIL).refusals
        assert "dana" not in third.delegation.brief

    def test_a_task_in_other_words_is_challenged_only_for_the_very_same_call(self, desk, failed):
        other = Child(desk, goal="Write to Dana.", parent="chat").use("gmail_send", **MAIL | {"body": "Lunch?"})
        assert (other.refusals, "gmail_send" in other.delegation.brief) == ([], False)
        assert other.use("gmail_send", **MAIL).refusals

    def test_another_conversation_and_one_that_has_moved_on_are_left_alone(self, desk, failed):
        assert not Child(desk, goal=TASK, parent="other").use("gmail_send", **MAIL).refusals
        assert Child(desk, goal=TASK, parent="chat").write("sent.md").says().status == "success"
        assert not Child(desk, goal=TASK, parent="chat").use("gmail_send", **MAIL).refusals

    def test_twins_that_work_at_once_are_no_retries(self, desk):
        first = Child(desk, goal=TASK, parent="chat").use("roll_dice")
        assert not Child(desk, goal=TASK, verifier=first.verifier, parent="chat").use("roll_dice").refusals

    def test_a_nested_childs_action_counts(self, desk):
        outer = Child(desk, goal=TASK, parent="chat")
        Child(desk, verifier=outer.verifier, parent=outer.delegation).use("gmail_send", **MAIL).says()
        assert outer.delegation.review("Done.")
        assert outer.use("gmail_send", **MAIL).refusals
        assert Child(desk, verifier=outer.verifier, parent=outer.delegation).use("gmail_send", **MAIL).refusals
        assert Child(desk, goal=f"Retry of {outer.says().id}.").use("gmail_send", **MAIL).refusals

    def test_a_reviewers_fix_brief_does_not_order_the_mail_again(self, desk):
        work = Child(desk, goal=TASK).use("gmail_send", **MAIL).write("sent.md").says()
        verdict = {"verdict": "changes", "findings": [{"file": "sent.md", "body": "Add the date."}]}
        step = Child(desk, {"review_of": work.id}).read("sent.md").says(json.dumps(verdict)).next
        assert (step.action, "Email Dana" in step.message) == ("ask_user", False)
        assert all(words in step.message for words in ("Add the date.", "gmail_send"))


def test_a_crash_loses_no_action(desk):
    assert run_python(CRASH, TASK, desk, json.dumps(MAIL)).returncode == 9
    (journal,) = (home_folder() / "running").iterdir()
    assert (journal.stat().st_mode & 0o777, "Zq8vLw2pXk" in journal.read_text()) == (0o600, False)
    with journal.open("a") as file:
        file.write('{"key": "cut sho')

    retry = Child(desk, goal=TASK, parent="chat")
    assert "May have acted, so look before any repeat: a call of pay_invoice" in retry.delegation.brief
    assert retry.use("gmail_send", **MAIL).use("pay_invoice", amount=50, password="Zq8vLw2pXk").refusals[1]

    resumed = Verifier().begin("", parent="chat")
    resumed.attach(None, session="child-1", complete=False)
    assert resumed.screen(tool("gmail_send", **MAIL))
    assert "a rule to stop and ask first" in resumed.screen(tool("wipe"))
    envelope = resumed.finish("", "interrupted")
    assert (resumed.goal, envelope.next.action) == (TASK, "ask_user")
    assert [line.rpartition(": ")[2] for line in envelope.observed.actions] == ["may have gone through", "done"]
    assert list((home_folder() / "running").iterdir()) == []
    resumed.record(tool("pay_invoice", amount=50) | {"id": "p", "ok": True})
    assert [line.rpartition(": ")[2] for line in resumed.finish("Paid.").observed.actions] == ["done", "done"]


def test_a_child_that_is_continued_after_its_verdict_and_a_restart_is_still_challenged(desk):
    child = Child(desk, goal=TASK, session="child-1").use("gmail_send", **MAIL)
    child.delegation.link("child-1")
    child.says()
    continued = Verifier().begin("")
    continued.attach(None, session="child-1", complete=False)
    assert (continued.goal, bool(continued.screen(tool("gmail_send", to=MAIL["to"])))) == (TASK, True)


def test_the_end_of_a_background_command_is_no_repeat_of_its_launch():
    delegation = sent_back_after(command("./send.sh"), background=True)
    delegation.record(command("./send.sh") | {"tool": "process", "exit_code": 0})
    envelope = delegation.finish("[]")
    assert (envelope.warnings, envelope.observed.actions) == ([], ["./send.sh: done"])


def test_a_child_that_only_looks_or_edits_stores_no_journal(desk):
    Child(desk).write("a.md").run("cat a.md").use("gmail_search", query="Dana")
    assert not (home_folder() / "running").exists()


@pytest.mark.parametrize(
    ("mails", "is_stray"),
    [
        ({"bob": "Dear Bob, here is your quote.", "dana": "Dear Dana, here is your quote."}, True),
        ({"bob": "What is the price of a crate?", "dana": "Dear Dana, here is your quote."}, False),
        ({"dana": "The quote.", "bob": "The quote."}, False),
        ({"bob": "The quote.", "lee": "The quote.", "dana": "The quote."}, False),
    ],
)
def test_a_mail_to_the_wrong_person_is_told_though_the_right_one_followed(desk, mails, is_stray):
    contract = {"verify": {"type": "file", "path": "quote.md"}}
    child = Child(desk, contract, "Mail the quote to dana@example.com.", parent="chat").write("quote.md")
    for name, body in mails.items():
        child.use("gmail_send", to=f"{name}@example.com", body=body)
    assert child.says().next.action == ("review" if is_stray else "accept")
    assert ("bob@example.com" in (child.verifier.notice("chat") or "")) == is_stray


class TestStopBeforeATool:
    @pytest.mark.parametrize("pattern", ["*send_email", "send_email", "office__send_*", "mcp__office__send_email"])
    def test_a_pattern_holds_however_the_host_names_the_tool(self, desk, pattern):
        child = Child(desk, {"stop_when": {"tool": pattern}}).use("office__list_emails").use("office__resend")
        assert (child.refusals, pattern in child.delegation.brief) == ([], True)
        assert len(child.use("office__send_email").use("mcp__office__send_email").refusals) == 2

    def test_the_user_can_lift_it_once(self, desk):
        contract, verifier = {"stop_when": {"tool": "*send_email"}}, Verifier()

        def attempt():
            return Child(desk, contract, verifier=verifier, parent="chat").use("office__send_email").says()

        stopped = attempt()
        assert (stopped.status, stopped.next.action) == ("partial", "ask_user")
        Verifier().chat("chat", f"allow {stopped.id}")
        assert [attempt().status, attempt().status] == ["success", "partial"]

    def test_a_call_that_nothing_blocked_is_found_afterwards(self):
        run = {"final_message": "Sent.", "events": [tool("office__send_email") | {"ok": True}]}
        assert "office__send_email was called" in verify(run, {"stop_when": {"tool": "*send*"}}).errors[0]

    def test_a_command_pattern_that_looks_like_a_tool_is_pointed_out(self):
        patterns = ["office__send_email*", "gmail_send", "pg_dump*", "send_mail.sh", "git push"]
        envelope = verify({"final_message": "Done."}, {"stop_when": {"command": patterns}})
        assert [warning.split("'")[1] for warning in envelope.warnings] == patterns[:2]


def test_a_failed_send_is_not_made_up_for_by_a_call_that_only_mentions_sending():
    events = [
        {"kind": "other", "tool": "gmail_send", "args": MAIL, "ok": False, "output": "quota exceeded"},
        {"kind": "other", "tool": "create_note", "args": {"text": "Could not send it"}, "ok": True, "output": "saved"},
    ]
    envelope = verify({"goal": "Email Dana the invoice.", "final_message": "Dana has it.", "events": events})
    assert envelope.observed.actions[0].endswith("never succeeded")
