"""The real gateway, reached through its IRC adapter and a few lines of IRC server on loopback."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

from tests.hermes.stage import PATIENCE_SECONDS, wait_for

CHANNEL = "#work"


class Irc:
    def __init__(self, connection, server=None, env=None):
        self._connection, self._lines = connection, []
        self._server, self.env = server, env
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(":server 001 hermes :Welcome")

    def wait_until_joined(self):
        wait_for(lambda: any(line.startswith("JOIN") for line in self._lines), "the gateway to join")

    def hear_from_another_process(self, nick, until):
        """A cron run outside the gateway delivers over a connection of its own."""
        with self._server.accept()[0] as connection:
            return Irc(connection).hear(nick, until)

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
        return self.hear(nick, until, known) if until else []

    def post(self, nick, text, *, until=None):
        """Addresses the agent in the channel."""
        known = len(self.heard_by(CHANNEL))
        self._send(f":{nick}!{nick}@localhost PRIVMSG {CHANNEL} :hermes: {text}")
        return self.hear(CHANNEL, until, known) if until else []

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
        irc = {"SERVER": "127.0.0.1", "PORT": str(server.getsockname()[1]), "NICKNAME": "hermes", "CHANNEL": CHANNEL}
        env = {f"IRC_{name}": value for name, value in (irc | {"USE_TLS": "no", "ALLOW_ALL_USERS": "true"}).items()}
        with (
            stage.started("gateway", "run", env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log),
            server.accept()[0] as connection,
        ):
            chat = Irc(connection, server, env)
            chat.wait_until_joined()
            yield chat
