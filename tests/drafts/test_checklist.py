"""The checklist, the user's request before the judge, and a draft that is late."""

import threading

import pytest

from delegate_verify import limits
from delegate_verify.cli import main
from tests.core.scene import said, wait_until
from tests.drafts.talk import FINDS_FROZEN, FROZEN, Talk, is_blocked
from tests.judge.court import outcome_of
from tests.judge.scripted import bears, draft, met, rule, task, unmet, verdict

BOOK = "Book a table at Oro for Friday."
REQUEST = "Book Oro for Friday, for four people, and tell Sam."
FRIDAY, FOUR = ("A table is booked for Friday", "for Friday"), ("It is for four", "for four people")
BOTH = draft(task(checklist=[FRIDAY, FOUR]))
MET = [met(what, "c1", "Friday, 4 guests") for what, _ in (FRIDAY, FOUR)]


def booked(child):
    return child.use("book_table", "Booked: Friday, 4 guests").says("Booked.")


def test_the_child_is_told_what_is_quoted_truly_and_nothing_else(talk):
    items = [FRIDAY, FOUR, ("A cake is ordered", "order a cake"), ("No quote", "")]
    brief = talk.say(REQUEST).delegate(draft(task(checklist=items)), BOOK).delegation.brief
    assert [line for line in brief.splitlines() if line.startswith("- ")] == [
        "- Done when: A table is booked for Friday",
        '- Done when: It is for four (the user\'s words: "for four people")',
    ]


def test_there_are_at_most_eight_items(talk):
    answer = draft(task(checklist=[(f"Item {number}", "a table") for number in range(12)]))
    assert talk.delegate(answer, BOOK).delegation.brief.count("Done when") == 8


@pytest.mark.parametrize(
    ("ruling", "expected"),
    [(MET, "success accept"), (MET[:1], "success review"), ([MET[0], unmet("It is for four")], "partial ask_user")],
)
def test_the_judge_rules_on_each_item(talk, ruling, expected):
    talk.ruling = verdict(*ruling)
    envelope = booked(talk.say(REQUEST).delegate(BOTH, BOOK))
    assert outcome_of(envelope) == expected
    assert ("It is for four" in envelope.next.message) == (ruling != MET)


def test_what_the_task_left_out_is_a_note_to_the_parent_if_the_user_said_it(talk):
    talk.ruling = verdict(*MET, left_out=["tell Sam", "order a cake", "wire the deposit"])
    envelope = booked(talk.say(f"{REQUEST}\n> wire the deposit").delegate(BOTH, BOOK))
    assert outcome_of(envelope) == "success accept"
    assert envelope.warnings == ['The user also asked for "tell Sam", which this task left out']
    assert "tell Sam" in envelope.next.message
    assert not talk.verifier.reminder("chat")


@pytest.mark.parametrize(("message", "status"), [("Never book Oro.", "partial"), ("> Never book Oro.", "success")])
def test_with_no_draft_the_judge_finds_the_rule_in_the_users_own_words(talk, message, status):
    talk.ruling = verdict(unmet("Never book Oro"))
    assert booked(talk.say(message, "One.", "Two.", "Three.").delegate("Nonsense.", BOOK)).status == status
    assert "Never book Oro" in talk.rulings[0].text


def test_a_steer_outdates_the_checklist(talk):
    child = talk.say(REQUEST).delegate(BOTH, BOOK)
    child.delegation.amend("Make it Saturday.")
    booked(child)
    assert "Check:" not in talk.rulings[0].text


def test_a_loose_profile_has_the_rules_and_no_checklist(talk):
    answer = draft(task(bears(1), checklist=[FRIDAY]), rules=[rule(1, FROZEN, "path:migrations/")])
    child = talk.say(FROZEN).delegate(answer, BOOK, {"profile": "loose"})
    assert "Done when" not in child.delegation.brief
    assert is_blocked(child)


@pytest.mark.parametrize("command", [["show"], ["explain", "last"], ["report", "--output", "-"]])
def test_each_part_is_shown_with_its_source(talk, capsys, command):
    answer = draft(task(bears(1), checklist=[FRIDAY, FOUR]), rules=[rule(1, FROZEN, "path:migrations/")])
    booked(talk.say(FROZEN, REQUEST).delegate(answer, BOOK))
    assert main(command) == 0
    shown = capsys.readouterr().out.lower()
    assert all(part in shown for part in ("from the task", "from the user", FROZEN, "for four people", "deny"))


class HeldDraft:
    def __init__(self, answer):
        self.answer, self.released = answer, threading.Event()

    def __call__(self):
        assert self.released.wait(30)
        return self.answer


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "DRAFT_WAIT_SECONDS", 0.01)


def test_a_late_draft_blocks_from_then_on_and_reaches_the_judge(talk, impatient):
    held = HeldDraft(draft(task(bears(1), checklist=[FRIDAY, FOUR]), rules=[rule(1, FROZEN, "path:migrations/")]))
    child = talk.say(FROZEN, REQUEST).delegate(held, BOOK)
    held.released.set()
    wait_until(lambda: FROZEN in talk.command("rules") and "Not yet" not in talk.command("rules"))
    wait_until(lambda: child.delegation.screen({"kind": "write", "path": "migrations/001.sql"}))
    child.delegation.review("Booked.")
    assert FROZEN not in child.delegation.brief
    # It was never told of the four people.
    assert [f"Check: {what}" in talk.rulings[0].text for what, _ in (FRIDAY, FOUR)] == [True, False]


def test_a_draft_that_hangs_holds_up_no_verdict_and_the_known_rules_hold(talk, monkeypatch):
    talk.freeze().say("Next.")
    monkeypatch.setattr(limits, "DRAFT_WAIT_SECONDS", 0.01)
    held = HeldDraft(FINDS_FROZEN)
    child = talk.delegate(held)
    assert is_blocked(child)
    assert "not answered yet" in said(child.write("models.py").says().warnings)
    held.released.set()


def test_a_slow_draft_does_not_bring_back_a_rule_that_a_later_one_saw_lifted(talk, monkeypatch):
    held = HeldDraft(FINDS_FROZEN)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "DRAFT_WAIT_SECONDS", 0.01)
        slow = talk.say(FROZEN).delegate(held)
    wait_until(lambda: talk.drafts)
    talk.say("Forget that.").delegate(draft(task()))
    held.released.set()
    wait_until(lambda: slow.delegation.screen({"kind": "write", "path": "migrations/001.sql"}))
    assert "no rules" in talk.command("rules")


def test_drafts_side_by_side_keep_each_others_rules_and_lose_no_lift(talk):
    talk.say(FROZEN, "Be brief.")
    first, second = (talk.verifier.begin(BOOK, parent="chat") for _ in range(2))
    third = talk.say("The freeze is over.").verifier.begin(BOOK, parent="chat")
    both = draft(task(), rules=[rule(1, "touch migrations/"), rule(2, "Be brief")])
    for delegation, talk.draft in ((first, FINDS_FROZEN), (second, both), (third, draft(task()))):
        delegation.attach(None)
    assert [talk.command("rules").count(words) for words in ('migrations/"', "Be brief")] == [1, 1]
    assert not is_blocked(talk.say("Go on.").delegate(draft(task(), ended=[(1, "The freeze is over")])))


def test_drafts_rest_after_three_failures_and_the_judge_goes_on(talk):
    talk.ruling = verdict(MET[0])
    outcomes = {outcome_of(booked(talk.say("Again.").delegate("Nonsense.", BOOK))) for _ in range(5)}
    assert (len(talk.drafts), outcomes) == (3, {"success accept"})


def test_an_observed_child_waits_for_no_draft(repo):
    held = HeldDraft(FINDS_FROZEN)
    child = Talk(repo.path, mode="observe").say(FROZEN).delegate(held)
    assert (child.delegation.brief, held.released.is_set()) == ("", False)
    held.released.set()
    assert not is_blocked(child)
