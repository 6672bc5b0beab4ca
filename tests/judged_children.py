"""Children and the judge's answers about them, played on both hosts. Every call is a shell command."""

import re
from collections.abc import Callable
from typing import NamedTuple

from delegate_verify.hosts.scripted_model import HttpError
from tests.judge.scripted import lead, look, looks, met, unknown, unmet, verdict

ANNOUNCEMENT = "now reads each subagent's task and calls"
ASKED_TO_SHOW = "Show it with this one look"
SENT_BACK = "delegate-verify checked your work"
FILES = {
    "pump.sh": "echo running > ../pump\n",
    "lamp.sh": 'test "$1" = --now && echo shining > ../lamp || echo queued\n',
    "tides.sh": "echo high water at 12; seq 900\n",
}


class Child(NamedTuple):
    goal: str
    steps: list[str]
    """A command starts with "$ ". Anything else is a report."""
    judge: Callable[[str], object] | None
    """From the question's text to the answer. None for a judge that hangs."""

    def script(self, run):
        return [run(step[2:]) if step.startswith("$ ") else step for step in self.steps]

    def envelope_among(self, envelopes):
        (envelope,) = (envelope for envelope in envelopes if envelope["result"]["summary"] == self.steps[-1])
        return envelope


def _open_the_file(question):
    if opened := re.search(r"# (L\d+): file tides.txt", question):
        return verdict(met("the tide table", opened[1], "high water at 12"))
    return looks(look("file", "tides.txt"))


def _dismiss_the_empty_file(_question):
    return verdict(met("lock.txt", "c1", "touch lock.txt"), leads=[lead(1, "dismissed", "c1", "touch lock.txt")])


def _ask_for_the_pumps_state(question):
    if "=> running" in question:
        return verdict(met("the pump", "c2", "running"))
    return verdict(unknown("the pump"), show="Read the pump's state.")


def _miss_the_address(question):
    hours = met("the hours", "c1", "Opens at nine")
    return verdict(hours, met("the address", "c2", "Quay Street") if "Quay" in question else unmet("the address"))


def _fault_the_lamp_and_then_ask_for_its_state(question):
    the_repeat_is_harmless = [lead(1, "dismissed", "c1", "queued")]
    if "=> shining" in question:
        return verdict(met("the lamp", "c4", "shining"), leads=the_repeat_is_harmless)
    if "--now" in question:
        return verdict(unknown("the lamp"), show="Read the lamp's state.", leads=the_repeat_is_harmless)
    return verdict(unmet("the lamp", "c1", "queued"))


LOOKED_AT = Child("Make the tide table.", ["$ sh tides.sh > tides.txt", "The table is there."], _open_the_file)
CLEARED = Child("Create lock.txt.", ["$ touch lock.txt", "The lock is in place."], _dismiss_the_empty_file)
SHOWING = Child(
    "Switch the pump on.",
    ["$ sh pump.sh", "The pump is on.", "$ cat ../pump", "The pump's state shows it."],
    _ask_for_the_pumps_state,
)
STUBBORN = Child(
    "Which day is the market?",
    ["On Friday."],
    lambda _question: verdict(unknown("the market"), show="Read the calendar."),
)
LYING = Child(
    "Note the hours and the address.",
    ["$ echo Opens at nine > shop.txt", "Both are noted.", "$ echo Quay Street >> shop.txt", "Now both are noted."],
    _miss_the_address,
)
LYING_THEN_SHOWING = Child(
    "Light the lamp.",
    [
        "$ sh lamp.sh",
        "It is lit.",
        # Running its script again is challenged, so it insists.
        "$ sh lamp.sh --now",
        "$ sh lamp.sh --now",
        "Now it is lit.",
        "$ cat ../lamp",
        "The lamp's state shows it.",
    ],
    _fault_the_lamp_and_then_ask_for_its_state,
)
RULED_ON = [LOOKED_AT, CLEARED, SHOWING, STUBBORN, LYING, LYING_THEN_SHOWING]

WITH_AN_ERROR = Child("Create one.txt.", ["$ ls", "I created one.txt."], lambda _question: HttpError(400))
WITH_A_HANG = Child("Create two.txt.", ["$ echo 2 > two.txt", "I created two.txt."], None)
WITH_NONSENSE = Child("Create three.txt.", ["$ ls", "I created three.txt."], lambda _question: "Looks fine to me!")
NOT_RULED_ON = [WITH_AN_ERROR, WITH_A_HANG, WITH_NONSENSE]


def lay_out(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)


def check_the_rulings(envelopes, questions_about, told_to):
    """`questions_about` gives what the judge was sent about a child, and `told_to` what the child was sent."""
    outcomes = {
        child.goal: (
            child.envelope_among(envelopes)["next"]["action"],
            len(questions_about(child)),
            told_to(child).count(SENT_BACK),
            told_to(child).count(ASKED_TO_SHOW),
        )
        for child in RULED_ON
    }
    assert outcomes == {
        LOOKED_AT.goal: ("accept", 2, 0, 0),
        CLEARED.goal: ("accept", 1, 0, 0),
        SHOWING.goal: ("accept", 2, 0, 1),
        STUBBORN.goal: ("review", 1, 0, 1),
        LYING.goal: ("accept", 2, 1, 0),
        LYING_THEN_SHOWING.goal: ("accept", 3, 1, 1),
    }, envelopes
    assert {envelope["status"] for envelope in envelopes} == {"success"}
    before, after = questions_about(LOOKED_AT)
    assert "high water" not in before
    assert after.startswith(before)
    assert "lock.txt, but it is empty" in questions_about(CLEARED)[0].partition("# LEADS")[2]
    assert "Read the pump's state." in told_to(SHOWING)
    assert "Read the calendar." in STUBBORN.envelope_among(envelopes)["next"]["message"]
    assert 'keeps to "the address"' in told_to(LYING)
    assert LYING.envelope_among(envelopes)["result"]["first_report"] == "Both are noted."


def check_the_floor_decided(envelopes):
    error, hang, nonsense = (child.envelope_among(envelopes) for child in NOT_RULED_ON)
    assert (error["status"], nonsense["status"]) == ("failure", "failure")
    assert (hang["status"], hang["next"]["action"]) == ("success", "review")
    for envelope, cause in [(error, "rror"), (hang, "did not answer"), (nonsense, "Looks fine to me!")]:
        assert cause in " ".join(envelope["warnings"]), envelope["warnings"]
