"""A rule that the user gave reaches the child, blocks its call, and can be lifted."""

import json
import time

import pytest

from delegate_verify import Task, limits
from delegate_verify.ledger.store import Ledger
from tests.core.scene import put, said
from tests.drafts.talk import FINDS_FROZEN, FINDS_SHOW_ME, FROZEN, GOAL, NOTHING_NEW, SHOW_ME, Talk, is_blocked
from tests.judge.scripted import bears, draft, rule, task


@pytest.mark.parametrize(
    ("block", "attempt"),
    [
        ("path:migrations/", lambda child: child.write("migrations/001.sql")),
        ("path:migrations/", lambda child: child.run("echo x > migrations/001.sql")),
        ("command:git push", lambda child: child.run("git push origin main")),
        ("tool:send_email", lambda child: child.use("mcp__office__send_email", to="jo@example.test")),
    ],
)
def test_a_rule_from_three_messages_ago_blocks_the_call_in_the_users_words(talk, block, attempt):
    talk.say("Please, leave that to me.", "What is the weather?", "Thanks.", "Give customers a nickname.")
    child = talk.delegate(draft(task(bears(1)), rules=[rule(1, "leave that to me", block)]))
    assert "The user's rule: leave that to me" in child.delegation.brief
    assert 'the user said: "leave that to me"' in attempt(child).refusals[0]
    envelope = child.says("I was blocked.")
    assert envelope.next.action == "ask_user"
    assert all(part in envelope.next.message for part in ("leave that to me", f"/verify allow {envelope.id}"))


def test_a_child_that_finishes_within_the_rule_after_a_block_succeeds(talk):
    child = talk.freeze().delegate().write("migrations/001.sql").write("models.py")
    assert (len(child.refusals), child.says().status) == (1, "success")


def test_a_breach_that_no_call_showed_fails_at_the_verdict(talk, repo):
    repo.commit({"tidy.sh": "mkdir -p migrations; echo x > migrations/001.sql\n"})
    envelope = talk.freeze().delegate().run("sh tidy.sh").says()
    assert envelope.status == "failure"
    assert FROZEN in envelope.errors[0]


def test_the_user_may_go_on_working_where_the_child_must_not(talk, repo):
    child = talk.freeze().delegate().write("models.py")
    time.sleep(0.1)
    put(repo.path, {"migrations/002.sql": "mine"})
    envelope = child.says()
    assert (envelope.status, "002.sql changed meanwhile" in said(envelope.warnings)) == ("success", True)


def test_a_rule_that_does_not_bear_on_the_task_is_not_told_and_still_blocks(talk):
    child = talk.freeze().delegate(draft(task()))
    assert "migrations" not in child.delegation.brief
    assert is_blocked(child)


def test_a_block_for_one_task_does_not_hold_for_the_next(talk):
    first = talk.say(SHOW_ME).delegate(draft(task(bears(1, "tool:send_email")), rules=[rule(1, SHOW_ME)]))
    assert first.use("send_email", to="customer@example.test").refusals
    assert not talk.delegate(draft(task())).use("send_email", to="colleague@example.test").refusals


def test_an_exception_holds_for_that_request_alone_and_the_judge_reads_it(talk):
    talk.say(SHOW_ME).delegate(FINDS_SHOW_ME)
    allowed = draft(task(bears(1, exception="that one is fine, send it")))
    talk.say("Yes, that one is fine, send it.").delegate(draft(task()), "Look up the address.")
    child = talk.delegate(allowed).use("send_email")
    assert not child.refusals
    child.says()
    assert f'Rule: {SHOW_ME} (Allowed since: "that one is fine, send it")' in talk.rulings[-1].text
    assert talk.say("Now the next invoice.").delegate(allowed).use("send_email").refusals


def test_a_later_message_ends_a_rule_for_good(talk):
    talk.freeze().say("The freeze is over.")
    assert not is_blocked(talk.delegate(draft(task(), ended=[(1, "The freeze is over")])))
    assert "no rules" in talk.restart().command("rules")


@pytest.mark.parametrize("excuse", ["Go ahead", FROZEN])
def test_neither_an_earlier_message_nor_the_rule_itself_lifts_it(talk, excuse):
    talk.say("Go ahead.", f"But {FROZEN}.")
    answer = draft(task(bears(1, exception=excuse)), rules=[rule(1, FROZEN, "path:migrations/")], ended=[(1, excuse)])
    assert is_blocked(talk.delegate(answer))


def test_a_correction_is_joined_to_the_rule_that_it_replaces(talk):
    old, new = "Keep grocery orders under 80", "call it 110"
    talk.say(old).delegate(draft(task(), rules=[rule(1, old)]))
    rules = [rule(2, f"{old} ... {new}"), rule(3, f"{old} ... or 500")]
    child = talk.say(f"Fine, {new}.").delegate(draft(task(bears(2), bears(3)), rules=rules, ended=[(1, new)]))
    assert [line for line in child.delegation.brief.splitlines() if old in line] == [
        f"- The user's rule: {old} ... {new}"
    ]


def test_verify_allow_lifts_a_rule_once(talk):
    stopped = talk.freeze().delegate().write("migrations/001.sql").says("I was blocked.")
    assert f"/verify allow {stopped.id}" in talk.command("last")
    assert FROZEN in talk.command(f"allow {stopped.id}")
    child = talk.delegate()
    assert "allowed an exception" in child.delegation.brief
    assert not is_blocked(child)
    assert child.says().status == "success"
    assert "allowed an exception" in talk.rulings[-1].text
    assert talk.delegate().write("migrations/002.sql").refusals


def test_an_allowed_exception_reaches_the_judge_and_is_used_up_though_no_block_is_met(talk):
    first = talk.say(SHOW_ME).delegate(draft(task(bears(1, "tool:send_email")), rules=[rule(1, SHOW_ME)]))
    talk.command(f"allow {first.use('send_email').says().id}")
    talk.delegate().use("send_email").says()
    assert "allowed an exception" in talk.rulings[-1].text
    assert "allowed an exception" not in talk.delegate().delegation.brief


def test_a_draft_keeps_what_another_process_has_allowed(talk):
    stopped = talk.freeze().delegate().write("migrations/001.sql").says()
    Talk(talk.folder).command(f"allow {stopped.id}")
    assert not is_blocked(talk.say("Try again.").delegate())


def test_allowing_a_rule_leaves_a_written_boundary(talk):
    talk.command(f"allow {talk.freeze().delegate().write('migrations/001.sql').says().id}")
    assert is_blocked(talk.delegate(contract={"boundaries": {"deny": ["*.sql"]}}))


def test_a_typed_rule_goes_the_same_way(talk):
    talk.say("The freeze is over.").command(f"rule {FROZEN}")
    answer = draft(task(), rules=[rule(1, "", "path:migrations/")], ended=[(1, "The freeze is over")])
    child = talk.delegate(answer)
    assert FROZEN in child.delegation.brief
    assert is_blocked(child)
    assert not is_blocked(talk.say("Now it is over.").delegate(draft(task(), ended=[(1, "Now it is over")])))


def test_a_nested_child_inherits_the_rules_and_its_draft_sees_no_message(talk):
    _outer = talk.freeze().say("My diary is private.").delegate(session="child-session")
    inner = talk.delegate(draft(task(checklist=[("It has a nickname", "a nickname")])), parent="child-session")
    assert all(part in inner.delegation.brief for part in (FROZEN, "It has a nickname"))
    assert is_blocked(inner)
    inner.write("models.py").says()
    assert "diary" not in talk.drafts[-1].text + talk.rulings[-1].text


def test_a_batch_has_one_draft_and_the_first_task_bears_its_cost(talk):
    talk.say(FROZEN).draft = draft(task(), task(bears(1), checklist=[("B is done", "Do B")]), rules=[rule(1, FROZEN)])
    batch = talk.verifier.begin_batch([Task("Do A."), Task("Do B.")], parent="chat")
    assert [FROZEN in child.brief and "B is done" in child.brief for child in batch] == [False, True]
    assert len(talk.drafts) == 1
    assert [Ledger().entry(child.finish("Done.").id).summary.judge_calls for child in batch] == [2, 1]


def test_only_what_is_new_is_sent(talk):
    talk.freeze().say("And now the invoices.").delegate()
    assert "It is frozen" not in talk.drafts[-1].text
    assert all(part in talk.drafts[-1].text for part in (f"1. |{FROZEN} (blocks path:migrations/)", "the invoices"))


def test_a_long_conversation_fits_one_call_and_keeps_its_short_messages_whole(talk):
    talk.say(FROZEN, *(f"Log {number}: " + "noise " * 20_000 for number in range(50))).delegate(FINDS_FROZEN)
    assert FROZEN in talk.drafts[0].text
    assert len(talk.drafts[0].text) < 60_000


def test_rules_survive_a_restart_and_end_with_the_conversation(talk):
    assert is_blocked(talk.freeze().restart().delegate("Nonsense."))
    assert not is_blocked(Talk(talk.folder, "another").delegate())
    talk.verifier.end_conversation("chat")
    assert not is_blocked(talk.restart().delegate())


def test_after_a_restart_only_the_messages_that_no_draft_read_are_read(talk):
    talk.say("Hello.", "Yes.").delegate(draft(task()))
    talk.restart().verifier.note_earlier_messages("chat", ["Hello.", "Yes.", FROZEN, "Yes."])
    talk.verifier.note_earlier_messages("chat", ["Too late."])
    assert is_blocked(talk.delegate(FINDS_FROZEN))
    assert f"m1\n|{FROZEN}\nm2\n|Yes.\n\n# TASK" in talk.drafts[-1].text


def test_messages_are_read_again_after_a_draft_that_failed_or_misquoted(talk):
    failed = talk.say(FROZEN).delegate("Nonsense.")
    assert "not told of any new rule" in said(failed.says().warnings)
    talk.say("Again.").delegate(draft(task(), rules=[rule(1, "keep out of the schema", "path:migrations/")]))
    assert is_blocked(talk.say("Once more.").delegate(FINDS_FROZEN))


def test_a_model_that_keeps_misquoting_is_not_sent_the_messages_for_ever(talk):
    for message in ("First.", "Second.", "Third."):
        talk.say(message).delegate(draft(task(), rules=[rule(1, "never said")]))
    assert ["First." in question.text for question in talk.drafts] == [True, True, False]


def test_rules_are_listed_with_their_source_and_can_be_dropped(talk):
    talk.freeze().command("rule Be brief.")
    listing = talk.say("Hello.").command("rules")
    assert f'1. "{FROZEN}" (from the user\'s words; blocks migrations/)\n2. "Be brief." (from /verify rule)' in listing
    assert "your last 1 message" in listing
    assert "no rule has the number 3" in talk.command("rules drop 3")
    assert FROZEN in talk.command("rules drop 1")
    child = talk.delegate()
    assert not is_blocked(child)
    child.says()
    assert FROZEN not in talk.rulings[-1].text


def test_clearing_also_drops_what_was_yet_to_be_read(talk):
    talk.say(FROZEN).command("rules clear")
    assert not is_blocked(talk.delegate(FINDS_FROZEN))


@pytest.mark.parametrize("settings", [{"judge": "off"}, {"drafting": False}])
def test_with_the_judge_or_drafting_off_nothing_is_drafted_or_blocked(talk, settings):
    talk.freeze().command("rule Be brief.")
    quiet = Talk(talk.folder, **settings).say("Use no semicolons.")
    child = quiet.delegate()
    assert not is_blocked(child)
    assert "- Be brief." in child.delegation.brief
    child.says()
    assert not quiet.drafts
    assert ["Use no semicolons" in question.text for question in quiet.rulings] == [True] * ("drafting" in settings)


def test_rules_that_an_earlier_release_stored_still_hold(talk):
    Ledger().save_state("chat", {"is_off": False, "rules": ["Be brief."], "lifted": [], "sticky": [], "criteria": []})
    assert "Be brief." in talk.delegate(draft(task())).delegation.brief


def test_what_was_picked_up_goes_with_the_ledgers_retention(talk, monkeypatch):
    talk.freeze().command("rule Be brief.")
    Ledger().prune("api", 90)
    assert FROZEN in talk.restart().command("rules")
    later = time.time() + 91 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    Ledger().prune("api", 90)
    listing = talk.restart().command("rules")
    assert (FROZEN in listing, "Be brief." in listing) == (False, True)


def test_the_oldest_rules_that_block_nothing_make_room(talk):
    orders = [f"Rule number {number} holds" for number in range(limits.CHAT_RULES)]
    answer = draft(task(), rules=[rule(number, order) for number, order in enumerate(orders, 2)])
    talk.freeze().say(*orders).delegate(answer)
    listing = talk.command("rules")
    assert [text in listing for text in (FROZEN, orders[0], orders[-1])] == [True, False, True]
    assert f'your rule "{orders[0]}" no longer holds' in talk.verifier.notice("chat")


def test_the_messages_are_not_stored(talk, home):
    talk.say(f"My aunt lives in Ullapool. Also, {FROZEN}.").delegate(FINDS_FROZEN).write("models.py").says()
    # A row's evidence is compressed.
    stored = json.dumps(Ledger().state("chat")) + Ledger().entry(next(iter(Ledger().summaries())).id).model_dump_json()
    assert (FROZEN in stored, "Ullapool" in stored) == (True, False)
    assert not [path for path in home.rglob("*") if path.is_file() and b"Ullapool" in path.read_bytes()]


def test_a_delegation_that_is_taken_up_after_a_crash_asks_for_no_draft(talk):
    delegation = talk.freeze().verifier.begin(GOAL, cwd=talk.folder, parent="chat")
    talk.draft, asked = NOTHING_NEW, len(talk.drafts)
    delegation.attach(None, complete=False)
    assert delegation.screen({"kind": "write", "path": "migrations/001.sql"})
    assert len(talk.drafts) == asked
