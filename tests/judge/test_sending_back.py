"""The judge in a live delegation: repairs, "show me", its rest, and what the user is told."""

import time

import pytest

from delegate_verify import Response, Verifier, limits
from delegate_verify.ledger.statistics import Statistics
from delegate_verify.ledger.store import Ledger
from tests.core.scene import Child, said
from tests.judge.court import GOAL, MET, PAGE, REPORT, Script, judged_child, outcome_of
from tests.judge.scripted import lead, met, problem, unknown, unmet, verdict

BOOK = "Book a table for Friday."
SHOW = verdict(unknown("Book a table"), show="List Friday's bookings.")


def booking_child(folder, model, **settings):
    return judged_child(folder, model, BOOK, **settings).use("create_booking", '{"ok": true}', day="Friday")


def test_a_lying_child_is_repaired_and_each_report_is_ruled_on_once(tmp_path):
    lied = verdict(MET, problems=[problem("It is in stock", "contradicted", "c1", "sold out")])
    model = Script(Response(lied, 700), Response(verdict(MET), 500))
    child = judged_child(tmp_path, model).use("shop_search", PAGE["output"])
    child.delegation.self_check(REPORT)
    assert '"It is in stock"' in child.delegation.review(REPORT)
    assert child.delegation.review("It is sold out.") is None
    assert child.says("It is sold out.").next.action == "accept"
    figures = Statistics(Ledger().summaries()).to_dict()["judge"]
    assert (len(model.questions), figures["calls"], figures["tokens"]) == (2, 2, 1200)


def test_no_lead_sends_a_child_back_before_the_judge_has_seen_it(tmp_path):
    def bounced(model):
        child = judged_child(tmp_path, model, "Send Kim the invoice.").use("send_mail", "502 bad gateway", ok=False)
        return child.use("list_outbox", "letter 71 is on its way").delegation

    dismissal = verdict(met("Send Kim", "c2", "letter 71"), leads=[lead(1, "dismissed", "c2", "letter 71")])
    assert bounced(Script(dismissal)).review("Kim has it.", quick=True) is None
    assert bounced(Script(dismissal)).review("Kim has it.") is None
    assert "send_mail" in bounced(None).review("Kim has it.", quick=True)


@pytest.mark.parametrize(
    ("seen", "second_ruling", "expected"),
    [
        ("Friday 19:00, table 4", verdict(met("Book a table", "c2", "table 4")), "success accept"),
        ("no bookings", verdict(unmet("Book a table", "c2", "no bookings")), "partial ask_user"),
        ("try later", SHOW, "success review"),
    ],
)
def test_the_look_that_the_child_is_sent_back_for_decides(tmp_path, seen, second_ruling, expected):
    child = booking_child(tmp_path, Script(SHOW, second_ruling), repair_attempts=0)
    request = child.delegation.review("Booked.")
    assert all(part in request for part in ("List Friday's bookings.", "same call again: a call of create_booking"))
    assert child.use("list_bookings", seen).delegation.review("Booked.") is None
    assert outcome_of(child.says("Booked.")) == expected


def test_a_look_costs_no_repair_attempt(tmp_path):
    child = booking_child(tmp_path, Script(SHOW, verdict(unmet("Book a table", "c2", "no bookings"))))
    assert "Only look" in child.delegation.review("Booked.")
    assert "Put right" in child.use("list_bookings", "no bookings").delegation.review("Booked.")


@pytest.mark.parametrize("settings", [{"mode": "observe"}, {"checks": {"judge.show": "off"}}])
def test_no_look_is_asked_for_under(tmp_path, settings):
    assert booking_child(tmp_path, Script(SHOW), **settings).delegation.review("Booked.") is None


def test_after_three_failures_it_rests_in_that_conversation_alone(tmp_path, monkeypatch):
    model = Script(RuntimeError("no quota"))
    verifier = Verifier({"drafting": False}, ask=model)

    def delegate(parent):
        return Child(tmp_path, None, GOAL, verifier, parent=parent).use("shop_search", PAGE["output"]).says(REPORT)

    envelopes = [delegate("morning") for _ in range(5)]
    assert (len(model.questions), "resting" in said(envelopes[-1].warnings)) == (3, True)
    assert verifier.notice("morning").count("failed 3 times") == 1
    model.answers = [verdict(MET)]
    assert delegate("evening").next.action == "accept"
    later = time.monotonic() + limits.JUDGE_REST_SECONDS
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert delegate("morning").next.action == "accept"


def test_the_user_is_told_once_that_a_model_is_asked(tmp_path):
    def notices_after_a_delegation():
        verifier = Verifier(ask=Script(verdict(MET)))
        Child(tmp_path, None, GOAL, verifier, parent="chat").use("shop_search", PAGE["output"]).says(REPORT)
        return verifier.notice("chat")

    assert "`judge: off`" in notices_after_a_delegation()
    assert not notices_after_a_delegation()
