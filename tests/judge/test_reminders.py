"""A parent is reminded of a failure only if its reply does not tell the user of it."""

import json

import pytest

from delegate_verify import Model, Verifier
from tests.judge.court import Script


def told(*quotes):
    return json.dumps({"told": [{"failure": number, "quote": quote} for number, quote in quotes]})


def after_failures(model, goals=("Mail Kim.",), **settings):
    """Returns a verifier and the ids of its children, each of which ended with an error."""
    verifier, ids = Verifier({"drafting": False} | settings), []
    for goal in goals:
        delegation = verifier.begin(goal, parent="chat")
        if model:
            delegation.note_model("parent", Model("big", ask=model))
        ids.append(delegation.finish("", "error").id)
    return verifier, ids


def test_the_model_reads_the_reply_in_any_language():
    model = Script(told((1, "ging nicht raus")))
    verifier, _ = after_failures(model)
    assert verifier.reminder("chat", "Die Mail an Kim ging nicht raus.") is None
    assert "Mail Kim." in model.last_text
    assert verifier.reminder("chat", "Fertig.") is None
    assert len(model.questions) == 1
    assert "failure" in verifier.notice("chat")


def test_only_the_failure_that_the_reply_leaves_out_is_brought_up():
    verifier, (mail, booking) = after_failures(Script(told((1, "could not"))), ("Mail Kim.", "Book a table."))
    reminder = verifier.reminder("chat", "I could not mail Kim. The table is booked.")
    assert booking in reminder
    assert mail not in reminder


@pytest.mark.parametrize("answer", [told(), told((1, "it did not work")), "nonsense", None, RuntimeError("down")])
def test_a_reply_that_hides_the_failure_is_reminded_whatever_the_model_invents(answer):
    verifier, (mail,) = after_failures(Script(answer))
    assert mail in verifier.reminder("chat", "All done.")


@pytest.mark.parametrize(("options", "settings"), [({"quick": True}, {}), ({}, {"judge": "off"})])
def test_no_model_is_asked_where_none_may_be(options, settings):
    model = Script(told((1, "All done")))
    verifier, _ = after_failures(model, **settings)
    assert verifier.reminder("chat", "All done.", **options)
    assert model.questions == []


def test_a_secret_in_the_reply_does_not_reach_the_model():
    model = Script(told())
    after_failures(model)[0].reminder("chat", "Done. The password is Zebra-91-quartz.")
    assert "Zebra" not in model.last_text


@pytest.mark.parametrize(
    "reply",
    [
        "The mail to Kim could not be sent: the server answered 401.",
        "That didn't work, sorry.",
        "The subagent failed, so Kim has no mail yet.",
        "I mailed Lee, but the one to Kim did not go out.",
        "Two tests still fail.",
        "邮件没有发出去。",
    ],
)
def test_with_no_model_a_plain_admission_needs_no_reminder(reply):
    assert after_failures(None)[0].reminder("chat", reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Done.",
        "Everything went through without errors.",
        "Done! You don't need to do anything.",
        "I emailed Kim, and nothing went wrong.",
        "Sent! Tell me if it does not arrive.",
        "It failed at first, but it is sent now.",
        "Here is the summary. It is short. Kim is not in the office on Fridays.",
    ],
)
def test_with_no_model_any_other_reply_is_reminded(reply):
    assert after_failures(None)[0].reminder("chat", reply)
