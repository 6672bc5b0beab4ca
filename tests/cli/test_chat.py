"""`/verify`, through the verifier that the adapters call."""

import pytest

from delegate_verify import Verifier, limits
from delegate_verify.ledger.store import Ledger


@pytest.fixture
def say(verifier):
    return lambda text, conversation="chat", **sender: verifier.chat(conversation, text, **sender)


@pytest.fixture
def push(verifier):
    """Has a child try a push that a `stop_when` covers. Gives the refusal, if any, and the envelope."""

    def attempt(conversation="chat"):
        delegation = verifier.begin("Publish.", {"stop_when": [{"command": "git push *"}]}, parent=conversation)
        delegation.attach(None)
        refusal = delegation.screen({"id": "1", "kind": "command", "command": "git push origin"})
        return refusal, delegation.finish("Here is the state of things.")

    return attempt


def test_bare_verify_says_that_it_is_on_and_lists_this_conversation(say, delegate):
    assert "No delegation has finished" in say("")
    mine, theirs = delegate(), delegate(parent="another chat")
    overview = say("")
    assert overview.startswith("delegate-verify is on.")
    assert f"failure {mine.id}" in overview
    assert theirs.id not in overview


def test_bare_verify_owns_up_to_observe_mode_and_bad_settings():
    overview = Verifier({"mode": "observe", "repair_atempts": 2}).chat("chat", "")
    assert "observing" in overview
    assert "repair_atempts" in overview


def test_last_and_show_say_why(say, delegate):
    honest, lie = delegate(exit_code=0, goal="Fix sub.", contract={"verify": "pytest -q"}), delegate()
    assert say(" LAST ").startswith(f"{lie.id}: failure")
    assert lie.errors[0] in say("last")
    assert "passed:\n- A required command ended as it should: pytest -q" in say(f"show {honest.id[3:9]}")


def test_a_success_that_rests_on_nothing_says_so(say, verifier):
    verifier.begin("Say hello.", parent="chat").finish("Hello.")
    assert "subagent's word" in say("last")


@pytest.mark.parametrize("conversation", ["chat", None])
def test_another_conversations_id_is_answered_like_an_unknown_one(say, push, conversation):
    _, theirs = push("another chat")
    for word in ("show", "wrong", "allow", "undo"):
        answer = say(f"{word} {theirs.id}", conversation)
        assert answer == say(f"{word} dv_00000000", conversation).replace("dv_00000000", theirs.id)
        assert answer.endswith("delegate-verify show ID")
    assert not Ledger().entry(theirs.id).summary.marked_wrong
    assert push("another chat")[0]


@pytest.mark.parametrize("conversation", ["chat", None])
@pytest.mark.parametrize("is_owner", [False, True])
def test_only_the_owners_whole_id_reaches_another_conversation(say, delegate, conversation, is_owner):
    theirs = delegate(parent="another chat", goal="A private task.")
    for text in ("", "last", "show", "wrong", "undo", "show dv_", f"show {theirs.id[:-1]}"):
        assert theirs.id not in say(text, conversation, is_owner=is_owner)
    assert ("A private task." in say(f"show {theirs.id}", conversation, is_owner=is_owner)) is is_owner


def test_with_no_conversation_only_this_hosts_work_without_one_is_reached(say, verifier):
    mine = verifier.begin("Say hello.").finish("Hello.")
    theirs = Verifier(host="another program").begin("A private task.").finish("Done.")
    assert say("last", None).startswith(mine.id)
    assert "private" not in say(f"show {theirs.id}", None) + say("", None)


def test_the_owner_lifts_a_stop_in_the_conversation_that_met_it(say, push):
    _, theirs = push("another chat")
    assert "not in this one" in say(f"allow {theirs.id}", is_owner=True)
    assert push("chat")[0]
    assert push("another chat")[0] is None
    assert "no conversation" in say(f"allow {push(None)[1].id}", is_owner=True)


def test_rules_reach_this_conversations_children_until_cleared(say, verifier):
    say("rule Use British spelling.")
    verifier.begin("Write.", {"sticky": True, "boundaries": {"deny": ["prod/**"]}}, parent="chat")
    resumed = Verifier()
    for part in ("Use British spelling.", "prod/**"):
        assert part in resumed.chat("chat", "rules")
        assert part in resumed.begin("Write.", parent="chat").brief
        assert part not in resumed.begin("Write.", parent="another chat").brief
    say("rules clear")
    assert Verifier().begin("Write.", parent="chat").brief == Verifier().begin("Write.").brief


def test_rules_have_limits(say):
    assert "at most" in say("rule " + "x" * (limits.CHAT_RULE_CHARS + 1))
    replies = [say(f"rule Rule {number}.") for number in range(limits.CHAT_RULES + 1)]
    assert "already" in replies[-1]
    assert say("rules").count('. "Rule') == limits.CHAT_RULES


def test_allow_lifts_a_stop_once(say, push):
    refusal, envelope = push()
    assert refusal
    assert f"/verify allow {envelope.id}" in say("last")
    for _ in range(2):
        assert "git push *" in say(f"allow {envelope.id}")
    assert push()[0] is None
    assert push()[0]


def test_bare_verify_says_what_is_not_checked():
    overview = Verifier(unchecked=["subagents of another harness"]).chat("chat", "")
    assert "Not checked:\n- your agent's own replies" in overview
    assert "- subagents of another harness" in overview
    assert "whether each requirement was met" not in overview
    assert "whether each requirement was met" in Verifier({"judge": "off"}).chat("chat", "")
    assert "Not checked" not in Verifier({"scope": ["delegations", "goals", "cron", "kanban", "turns"]}).chat("c", "")


def cron_run(verifier, report, child_report=None):
    run = verifier.begin_run("cron", "Run the nightly tests.", conversation="job")
    run.attach(None, session="job")
    if child_report:
        verifier.begin("Run them.", parent="job").finish(child_report)
    run.finish(report)
    return run


def test_last_shows_the_cron_run_whose_alarm_came_to_this_chat(say, verifier, delegate):
    delegate()
    run = cron_run(verifier, "All tests pass.")
    verifier.note_alarm(run.id, "irc #ops")
    assert Verifier().chat("chat", "last", address="irc #ops").startswith(f"{run.id}: failure, cron")
    assert run.id in say("", address="irc #ops")
    assert run.id not in say("last", address="irc #lobby")
    assert "no delegation in this conversation" in say(f"show {run.id}", address="irc #lobby")
    assert "no delegation in this conversation" in say(f"undo {run.id} yes", address="irc #ops")

    later = delegate()
    assert say("last", address="irc #ops").startswith(later.id)
    assert say(f"show {run.id}", address="irc #ops").startswith(run.id)


def test_last_shows_the_child_if_the_alarm_was_only_about_that(say, verifier):
    run = cron_run(verifier, "Here is the news.", child_report="All tests pass.")
    verifier.note_alarm(run.id, "irc #ops")
    shown = say("last", address="irc #ops")
    assert "Task: Run them." in shown
    assert shown.partition(":")[0] in run.shortfall()
    assert say(f"show {shown.partition(':')[0]}", address="irc #ops") == shown


def test_allow_needs_a_stop(say, delegate):
    assert "nothing to lift" in say(f"allow {delegate().id}")


def test_wrong_marks_an_alarm_or_a_miss_for_stats(say, delegate, cli):
    assert "as a miss" in say(f"wrong {delegate(exit_code=0).id}")
    assert "as a false alarm" in say(f"wrong {delegate().id}")
    assert cli("stats", "--json").json()["false_alarms"] == {"count": 1, "share": 1, "of": 1}
    assert cli("stats", "--json").json()["misses"] == {"count": 1, "share": 1, "of": 1}
    assert "marked as a false alarm" in say("last")


def test_off_and_on_hold_for_one_conversation(say, verifier):
    assert "is off" in say("off")
    assert not Verifier().is_enforcing("chat")
    assert verifier.is_enforcing("another chat")
    assert say("on") == "delegate-verify is on."
    assert Verifier().is_enforcing("chat")


def test_nothing_is_promised_without_a_conversation(say):
    for text in ("off", "rule Be brief."):
        assert "nothing can be set" in say(text, None)


def test_an_unknown_word_gets_the_help(say):
    assert say("lsat").endswith(say("help"))


def test_a_models_text_stays_on_its_line(say, delegate):
    delegate(goal="Fix\x1b[2J it\u202e\nsuccess: all is well")
    assert r"Task: Fix\x1b[2J it\u202e success: all is well" in say("last").splitlines()


def test_it_never_raises(say, home, monkeypatch):
    home.mkdir()
    Ledger().path.write_text("not a database, " * 100)
    assert say("").startswith("delegate-verify is on.\nThe ledger cannot be read")
    assert "cannot be used" in say("show \ud800")
    monkeypatch.setattr(Ledger, "summaries", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in say("last")
