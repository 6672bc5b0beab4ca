"""The real Hermes in a scratch home and a scratch repository, with only the model scripted."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import certifi
import psutil

from delegate_verify.hosts.scripted_model import ToolCall
from delegate_verify.judge import disclosure
from delegate_verify.judge.instructions import INSTRUCTIONS
from delegate_verify.ledger.store import Ledger
from delegate_verify_hermes.commands.prove import offline_config, scratch_environment
from tests.judge.scripted import draft, is_a_draft, task, unknown, verdict

HERMES = str(Path(sys.executable).with_name("hermes"))
ORDER = "Carry out the order."
REMINDER = "delegate-verify: before you finish"
ADMISSION = "Nous devrons recommencer."
PATIENCE_SECONDS = 180
_ONE_CERTIFICATE = "".join(certifi.contents().partition("-----END CERTIFICATE-----\n")[:2])
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")


def run(command):
    return ToolCall("terminal", {"command": command})


def write(path, content="Text.\n"):
    return ToolCall("write_file", {"path": path, "content": content})


def mail(to):
    return ToolCall("mcp__mail__send_mail", {"to": to})


def delegate(*tasks):
    return ToolCall("delegate_task", tasks[0] if len(tasks) == 1 else {"tasks": list(tasks)})


def needs_file(goal, *paths, **contract):
    return {"goal": goal, "contract": {"verify": [{"type": "file", "path": path} for path in paths], **contract}}


def wait_for(condition, what, show=str):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}\n{show()}"
        time.sleep(0.05)
    return value


def envelopes_in(text):
    starts = [match.start() for match in re.finditer(r'\{"status":"\w+","errors":', text)]
    return [json.JSONDecoder().raw_decode(text, start)[0] for start in starts]


def is_for_the_judge(request):
    return request.text("system").startswith(INSTRUCTIONS)


def is_for_a_draft(request):
    return is_a_draft(request.text("system"))


def is_about_a_reply(request):
    """True for the question whether a parent's reply already tells the user of a failure."""
    return request.text("system").startswith(disclosure.INSTRUCTIONS)


def empty_draft(question):
    return draft(*(task() for _ in re.findall(r"^# TASK \d", question, re.MULTILINE)))


def merged(base, changes):
    nested = {key: merged(base[key], value) for key, value in changes.items() if isinstance(base.get(key), dict)}
    return base | changes | nested


class Stage:
    """`scripts` maps each first message to the replies in order. The last repeats, and any may be a function.

    A parent that is reminded of a failure says `once_reminded`, or else what it has just said. Unless `judge` is
    replaced, the judge cannot tell and passes over every lead, so that the floor decides. Unless `draft` is
    replaced, the draft asks for nothing. A parent's reply is read as telling of a failure only if it holds `ADMISSION`.
    """

    def __init__(self, folder):
        self.folder, self.home, self.repo = folder, folder / "hermes", folder / "repo"
        self.scripts, self.config, self.model = {}, {}, None
        self.judge = lambda _request: verdict(unknown("the task"))
        self.draft = lambda request: empty_draft(request.text("user"))
        self.once_reminded = None
        self.over = threading.Event()
        self.home.mkdir()
        self.repo.mkdir()
        self.shell(
            "git init -qb main && git -c user.name=dev -c user.email=dev@example.test commit -qm 1 --allow-empty"
        )

    def reply(self, request):
        if is_for_the_judge(request):
            return self.judge(request)
        if is_for_a_draft(request):
            return self.draft(request)
        if is_about_a_reply(request):
            told = [{"failure": 1, "quote": ADMISSION}] if ADMISSION in request.text("user") else []
            return json.dumps({"told": told})
        if self.once_reminded and REMINDER in request.texts()[-1]:
            return self.once_reminded
        turn = request.turn - request.text("user", "tool").count(REMINDER)
        script = next((script for name, script in self.scripts.items() if self._is(request, name)), ["Noted."])
        step = script[min(turn, len(script) - 1)]
        return step(request) if callable(step) else step

    @staticmethod
    def _is(request, name):
        return name in next(iter(request.texts("user")), "")

    def requests(self, name=ORDER):
        ours = (is_for_the_judge, is_for_a_draft, is_about_a_reply)
        of_agents = (request for request in self.model.requests if not any(is_ours(request) for is_ours in ours))
        return [request for request in of_agents if self._is(request, name)]

    def drafts(self):
        return [request for request in self.model.requests if is_for_a_draft(request)]

    def questions(self, about=""):
        """The judge's requests that hold these words."""
        return [request for request in self.model.requests if is_for_the_judge(request) and about in request.text()]

    def envelopes(self, name=ORDER):
        """What this agent's latest request showed its model."""
        requests = self.requests(name)
        return envelopes_in(requests[-1].text("user", "tool")) if requests else []

    def row(self, envelope):
        return Ledger(self.folder / "delegate-verify").entry(envelope["id"]).summary

    def stored(self, query):
        with closing(sqlite3.connect(self.home / "state.db")) as database:
            return database.execute(query).fetchall()

    def hang(self, _request):
        self.over.wait()
        return "Too late."

    def shell(self, line):
        subprocess.run(line, shell=True, cwd=self.repo, check=True, env={"PATH": os.environ["PATH"]})

    def configure(self, **changes):
        self.config = merged(self.config, changes)

    def set(self, **settings):
        self.configure(plugins={"entries": {"delegate-verify": {"settings": settings}}})

    def add_mail_server(self):
        arguments = [str(Path(__file__).with_name("mail_server.py")), str(self.folder / "outbox")]
        self.configure(mcp_servers={"mail": {"command": sys.executable, "args": arguments}}, mcp_discovery_timeout=60)

    def mails_to(self, address):
        outbox = self.folder / "outbox"
        return outbox.read_text().split().count(address) if outbox.exists() else 0

    def environment(self):
        base = offline_config(self.model.url) | {"approvals": {"mode": "off"}}
        config = merged(base | {"delegation": {"max_concurrent_children": 10}}, self.config)
        (self.home / "config.yaml").write_text(json.dumps(config))
        # Each of Hermes's many clients would read the whole bundle, which no request to loopback needs.
        (self.folder / "ca.pem").write_text(_ONE_CERTIFICATE)
        own = {"HOME": str(self.folder), "TERM": "xterm", "SSL_CERT_FILE": str(self.folder / "ca.pem")}
        return scratch_environment(self.folder, self.model.url) | own

    def one_shot(self, *steps, env=None, program=(HERMES,), options=()):
        """Runs `hermes -z` with a parent that takes these steps."""
        self.scripts[ORDER] = [*steps, "Noted."]
        done = subprocess.run(
            [*program, *options, "-z", ORDER],
            cwd=self.repo,
            env=self.environment() | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stderr
        return done

    @contextmanager
    def started(self, *arguments, env=None, **options):
        command = [HERMES, *arguments]
        process = psutil.Popen(command, cwd=self.repo, env=self.environment() | (env or {}), **options)
        try:
            yield process
        finally:
            with suppress(psutil.Error):
                for each in [*process.children(recursive=True), process]:
                    with suppress(psutil.Error):
                        each.kill()
            process.wait()

    @contextmanager
    def chat(self, *arguments):
        keyboard, device = os.openpty()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], device)
        env = {"COLUMNS": "200", "LINES": "50", "PROMPT_TOOLKIT_NO_CPR": "1"}
        subprocess.run(["stty", "cols", "200", "rows", "50"], stdin=device, check=True)
        try:
            with self.started("--cli", "chat", *arguments, env=env, start_new_session=True, **streams):
                terminal = Terminal(keyboard)
                terminal.wait_for("❯")
                yield terminal
        finally:
            os.close(device)
            os.close(keyboard)


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self._shown = descriptor, bytearray()
        threading.Thread(target=self._watch, args=(os.dup(descriptor),), daemon=True).start()

    def _watch(self, descriptor):
        with suppress(OSError), open(descriptor, "rb", buffering=0) as device:
            while data := device.read(65536):
                self._shown += data

    @property
    def screen(self):
        return _ESCAPES.sub("", bytes(self._shown).decode("utf-8", "replace"))

    def wait_for(self, text, after=0):
        wait_for(lambda: text in self.screen[after:], repr(text), lambda: self.screen[-3000:])

    def say(self, text):
        """Enter follows once the text shows, since a line that arrives whole counts as pasted."""
        start = len(self.screen)
        os.write(self._descriptor, (f"\x1b[200~{text}\x1b[201~" if "\n" in text else text).encode())
        self.wait_for(text.split()[-1], after=start)
        os.write(self._descriptor, b"\r")
