"""Several chats on the real gateway."""

import subprocess
import sys

import pytest

from tests.hermes.irc import gateway
from tests.hermes.stage import ORDER, delegate, envelopes_in, mail, needs_file, wait_for
from tests.judged_children import ANNOUNCEMENT
from tests.obedient import ASKS, CHALLENGE, follow_next

pytestmark = pytest.mark.hermes
_RUN_A_JOB = """
import cron.scheduler
cron.scheduler.run_one_job(cron.create_job("Create digest.md.", "every 1d", deliver="irc:first"))
"""


def test_each_chat_reaches_only_itself_an_admin_lifts_a_stop_and_a_crash_sends_no_second_mail(stage):
    def obey(request):
        if request.texts()[-1].startswith("Try again."):
            return delegate({"goal": "Mail Dana."})
        envelopes = envelopes_in(request.text("user"))
        if len(envelopes) > 1:
            return "It went out once."
        # After a crash, Hermes may give the parent a turn before it tells of the child.
        if not envelopes or '"dispatched"' in request.texts()[-1]:
            return "Waiting."
        return follow_next(envelopes[-1], lambda task: delegate({"goal": task}))

    def heed_a_block_or_hang(request):
        return "It had gone out already." if CHALLENGE in request.text("tool") else stage.hang(request)

    notes = needs_file("Write the notes.", "notes.md")
    quote = {"goal": "Mail Lee.", "contract": {"stop_when": [{"tool": "*send_mail"}]}}
    stage.add_mail_server()
    stage.configure(platforms={"irc": {"extra": {"allow_admin_from": ["admin"], "user_allowed_commands": ["verify"]}}})
    stage.scripts |= {
        "Move on.": [delegate(quote), "Waiting.", "May it?", delegate(quote), "Waiting.", "It is through."],
        "Mail Lee.": [mail("lee@example.test"), "That is all."],
        "Send the quote.": [delegate({"goal": "Mail Dana."}), "Waiting.", obey],
        "Mail Dana.": [mail("dana@example.test"), heed_a_block_or_hang],
        ORDER: [delegate(notes), "Waiting.", "The notes are done."],
        "Do the same.": [delegate(notes), "Waiting.", "Taken on trust."],
        "Write the notes.": ["The notes are ready."],
        "Create digest.md.": ["I created digest.md."],
    }
    with gateway(stage) as chat:
        chat.say("third", "Move on.", until="delegate-verify: partial")
        assert stage.mails_to("lee@example.test") == 0
        chat.say("admin", f"/verify allow {stage.envelopes('Move on.')[0]['id']}", until="not in this one")
        chat.say("third", "Try again.", until="delegate-verify: unconfirmed: ")

        chat.say("second", "/verify off", until="off")
        heard = chat.say("first", ORDER, until="delegate-verify: failure")
        (envelope,) = stage.envelopes()
        chat.say("first", "/verify last", until="notes.md")
        chat.say("first", f"/verify wrong {envelope['id']}", until="false alarm")
        chat.say("third", f"/verify show {envelope['id']}", until="no delegation in this conversation")
        chat.say("second", "Do the same.", until="Taken on trust.")
        chat.say("second", "/verify on", until="is on")

        with subprocess.Popen([sys.executable, "-c", _RUN_A_JOB], env=stage.environment() | chat.env):
            chat.hear_from_another_process("first", "delegate-verify: failure")
        chat.say("first", "/verify last", until="Task: Create digest.md.")
        overview = chat.say("second", "/verify", until="subagents that another plugin starts")
        assert "No delegation has finished" in " ".join(overview)

        chat.say("fourth", "Send the quote.", until="Waiting.")
        wait_for(lambda: len(stage.requests("Mail Dana.")) == 2, "the mail")
    with gateway(stage) as restarted:
        assert ASKS in restarted.hear("fourth", "delegate-verify: partial")
        restarted.say("fourth", "Try again.", until="It went out once.")

    cut_off, _ = stage.envelopes("Send the quote.")
    assert "dana@example.test" in str(cut_off["observed"])
    assert stage.mails_to("dana@example.test") == 1
    stopped, allowed = stage.envelopes("Move on.")
    assert (stopped["next"]["action"], allowed["status"]) == ("ask_user", "success")
    assert stage.mails_to("lee@example.test") == 1
    assert not any("Write the notes." in line for line in chat.heard_by("third"))

    reply, verdict = heard[-2:]
    assert reply == "The notes are done."
    assert verdict.startswith("delegate-verify: failure")
    assert envelope["id"] in verdict
    assert stage.envelopes("Do the same.") == []
    assert not any(envelope["id"] in line for line in chat.heard_by("second"))
    assert stage.questions("Write the notes.")
    assert [" ".join(chat.heard_by(nick)).count(ANNOUNCEMENT) for nick in ("third", "first", "second")] == [1, 0, 0]
