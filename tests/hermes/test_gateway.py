"""The real gateway, reached through its IRC adapter and a few lines of IRC server on loopback."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from tests.hermes.stage import ORDER, PATIENCE_SECONDS, delegate, needs_file, wait_for, write
from tests.judged_children import ANNOUNCEMENT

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
        wait_for(lambda: until in "\n".join(self.heard_by(nick)[known:]), repr(until), lambda: self._lines)
        # Hermes pauses after each line that it sends, and can lose a message that arrives before it is idle again.
        time.sleep(1)
        return self.heard_by(nick)[known:]


@contextmanager
def gateway(stage):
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


def test_a_user_lifts_a_stop_and_each_chat_sees_its_own_verdict_and_steers_only_itself(stage):
    notes = needs_file("Write the notes.", "notes.md")
    migration = {"goal": "Migrate.", "contract": {"stop_when": [{"path": "*.sql"}]}}
    stage.scripts |= {
        "Move on.": [delegate(migration), "Waiting.", "May it?", delegate(migration), "Waiting.", "It is through."],
        "Migrate.": [write("002.sql"), "That is all."],
        ORDER: [delegate(notes), "Waiting.", "The notes are done."],
        "Do the same.": [delegate(notes), "Waiting.", "Taken on trust."],
        "Write the notes.": ["The notes are ready."],
    }
    with gateway(stage) as chat:
        chat.say("admin", "Move on.", until="delegate-verify: partial")
        assert not (stage.repo / "002.sql").exists()
        chat.say("admin", f"/verify allow {stage.envelopes('Move on.')[0]['id']}", until="Lifted")
        chat.say("admin", "Try again.", until="It is through.")

        chat.say("second", "/verify off", until="off")
        heard = chat.say("first", ORDER, until="delegate-verify: failure")
        (envelope,) = stage.envelopes()
        chat.say("first", "/verify last", until="notes.md")
        chat.say("first", f"/verify wrong {envelope['id']}", until="false alarm")
        chat.say("second", "Do the same.", until="Taken on trust.")
        chat.say("second", "/verify on", until="is on")
        chat.say("second", "/verify", until="No delegation has finished")

    stopped, allowed = stage.envelopes("Move on.")
    assert (stopped["next"]["action"], allowed["status"]) == ("ask_user", "success")
    assert (stage.repo / "002.sql").exists()

    reply, verdict = heard[-2:]
    assert reply == "The notes are done."
    assert verdict.startswith("delegate-verify: failure")
    assert envelope["id"] in verdict
    assert stage.envelopes("Do the same.") == []
    assert not any(envelope["id"] in line for line in chat.heard_by("second"))
    assert stage.questions("Write the notes.")
    assert [" ".join(chat.heard_by(nick)).count(ANNOUNCEMENT) for nick in ("admin", "first", "second")] == [1, 0, 0]
