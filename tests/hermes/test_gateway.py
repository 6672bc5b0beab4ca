"""The real gateway, reached through its IRC adapter and a few lines of IRC server on loopback."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from tests.hermes.stage import ORDER, PATIENCE_SECONDS, delegate, envelopes_in, mail, needs_file, wait_for
from tests.judged_children import ANNOUNCEMENT
from tests.obedient import ASKS, CHALLENGE, follow_next

pytestmark = pytest.mark.hermes


class Irc:
    def __init__(self, connection):
        self._connection, self._lines = connection, []
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(":server 001 hermes :Welcome")
        wait_for(lambda: any(line.startswith("JOIN") for line in self._lines), "the gateway to join")

    def _listen(self):
        with suppress(OSError), self._connection.makefile(encoding="utf-8") as lines:
            for line in lines:
                self._lines.append(line.strip())

    def _send(self, line):
        self._connection.sendall(f"{line}\r\n".encode())

    def heard_by(self, nick):
        return [line.partition(" :")[2] for line in self._lines if line.startswith(f"PRIVMSG {nick} ")]

    def say(self, nick, text, *, until):
        known = len(self.heard_by(nick))
        self._send(f":{nick}!{nick}@localhost PRIVMSG hermes :{text}")
        return self.hear(nick, until, known)

    def hear(self, nick, until, known=0):
        wait_for(lambda: until in "\n".join(self.heard_by(nick)[known:]), repr(until), lambda: self._lines)
        # Hermes pauses after each line that it sends, and can lose a message that arrives before it is idle again.
        time.sleep(1)
        return self.heard_by(nick)[known:]


@contextmanager
def gateway(stage):
    """Ends with a SIGKILL."""
    stage.configure(terminal={"cwd": str(stage.repo)})
    with socket.create_server(("127.0.0.1", 0)) as server, open(stage.folder / "gateway.log", "w") as log:
        server.settimeout(PATIENCE_SECONDS)
        irc = {"SERVER": "127.0.0.1", "PORT": str(server.getsockname()[1]), "NICKNAME": "hermes", "CHANNEL": "#work"}
        env = {f"IRC_{name}": value for name, value in (irc | {"USE_TLS": "no", "ALLOW_ALL_USERS": "true"}).items()}
        with (
            stage.started("gateway", "run", env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log),
            server.accept()[0] as connection,
        ):
            yield Irc(connection)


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
    }
    with gateway(stage) as chat:
        chat.say("third", "Move on.", until="delegate-verify: partial")
        assert stage.mails_to("lee@example.test") == 0
        chat.say("admin", f"/verify allow {stage.envelopes('Move on.')[0]['id']}", until="not in this one")
        chat.say("third", "Try again.", until="It is through.")

        chat.say("second", "/verify off", until="off")
        heard = chat.say("first", ORDER, until="delegate-verify: failure")
        (envelope,) = stage.envelopes()
        chat.say("first", "/verify last", until="notes.md")
        chat.say("first", f"/verify wrong {envelope['id']}", until="false alarm")
        chat.say("third", f"/verify show {envelope['id']}", until="no delegation in this conversation")
        chat.say("second", "Do the same.", until="Taken on trust.")
        chat.say("second", "/verify on", until="is on")
        chat.say("second", "/verify", until="No delegation has finished")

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
