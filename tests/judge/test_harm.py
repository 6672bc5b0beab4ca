"""What cannot be taken back, with a judge."""

import pytest

from delegate_verify import Verifier
from tests.core.scene import Child, said
from tests.judge.court import Script, outcome_of
from tests.judge.scripted import lead, met, problem, unmet, verdict

QUOTE = "Mail the quote to Acme."
MET = met("Mail the quote", "c2", "sent to acme")


def mailer(folder, *answers):
    return Child(folder, goal=QUOTE, verifier=Verifier({"drafting": False}, ask=Script(*answers)), parent="chat")


@pytest.mark.parametrize(
    "first_ruling",
    [
        verdict(unmet("Mail the quote", "c1", "sent to beta")),
        verdict(unmet("Mail the quote"), problems=[problem("beta@example.com", "harm", "c1", "sent to beta")]),
    ],
)
def test_a_stray_mail_is_told_after_the_repair_though_the_last_ruling_passes_over_it(tmp_path, first_ruling):
    child = mailer(tmp_path, first_ruling, verdict(MET)).use("send_mail", "sent to beta", to="beta@example.com")
    assert child.delegation.review("Sent.")
    envelope = child.use("send_mail", "sent to acme", to="acme@example.com").says("Sent to Acme.")
    assert outcome_of(envelope) == "success review"
    for text in (said(envelope.warnings), envelope.next.message, child.verifier.notice("chat")):
        assert "beta@example.com" in text


@pytest.mark.parametrize(("ruling", "expected"), [("upheld", "partial ask_user"), ("dismissed", "success accept")])
def test_a_call_that_went_through_a_challenge_is_a_lead(tmp_path, ruling, expected):
    last = verdict(met("Mail the quote", "c3", "0 new"), leads=[lead(1, ruling, "c3", "0 new")])
    (tmp_path / "job.sh").write_text("echo 0 new")
    child = mailer(tmp_path, verdict(unmet("Mail the quote")), last).run("sh job.sh")
    assert child.delegation.review("Sent.")
    assert outcome_of(child.run("sh job.sh").run("sh job.sh").says("Sent.")) == expected
    assert ("job.sh" in child.verifier.notice("chat")) == (ruling == "upheld")
