"""Headless Chromium, driven over its DevTools pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# Chromium expects the pipe on descriptors 3 and 4.
_MOVE_THE_PIPE = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def open_tab(profile):
    """Starts Chromium with no network and with its profile in that folder, and yields one blank tab."""
    flags = ["--headless", "--disable-gpu", "--remote-debugging-pipe", f"--user-data-dir={profile}", *_OFFLINE]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["sh", "-c", _MOVE_THE_PIPE, "sh", find_chromium(), *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()


class Tab:
    """One page in Chromium. `events` holds the DevTools messages received since it was last opened."""

    def __init__(self, process):
        self.events = []
        self._process, self._ids, self._unread, self._session = process, count(1), b"", {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Log", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        """Calls a DevTools method, waits for its answer, and returns the result."""
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        """Waits for the next DevTools message, which ends with a NUL byte, and records and returns it."""
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has exited"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def seen(self, method):
        """Returns the parameters of each event of this kind that has been received."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, *, theme="light", width=1100, height=800):
        """Loads a local file in a window of this size and theme, and waits until it has loaded."""
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        """Runs JavaScript in the page and returns its value, after waiting for it if it is a promise."""
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")
