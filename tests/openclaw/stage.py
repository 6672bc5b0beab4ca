"""Scripted agents on a real gateway."""

import json
import re
import secrets
import subprocess
import threading
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import psutil

from delegate_verify.hosts.scripted_model import HttpError, ToolCall
from delegate_verify.judge import disclosure
from delegate_verify.judge.instructions import INSTRUCTIONS
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify_openclaw.commands.gateway import TURN_SECONDS, as_offered, wait_until
from tests.judge.scripted import draft, is_a_draft, task, unknown, verdict
from tests.openclaw.setups import BROKEN_MODEL

YIELD = ToolCall("sessions_yield")
NEEDS_NOTES = {"verify": [{"type": "file", "path": "notes.md"}]}
TIGHT = {"max_result_tokens": 10}
RAMBLE = "The walrus comes first, and after it a great deal more text than any parent would want to read in one go."
CANNOT_TELL = verdict(unknown("the task"))
"""A ruling that passes over every lead, so that the floor decides."""
NOTHING_TO_ADD = draft(task())
ADMISSION = "Les notes restent à écrire"
"""A reply that owns up to a failure in words that only the scripted model reads as that."""
TOKENS_PER_REQUEST = 2
_SUMMARY_HEADINGS = ("Decisions", "Open TODOs", "Constraints/Rules", "Pending user asks", "Exact identifiers")
_TAG = re.compile(r"\(part (\w+)\)")


def run(command, **more):
    return ToolCall("exec", {"command": command, **more})


def write(path, content="Text.\n"):
    return ToolCall("write", {"path": path, "content": content})


def send(text, **more):
    return ToolCall("message", {"action": "send", "message": text, **more})


def mail(to):
    return ToolCall("office__send_mail", {"to": to, "body": "The quote is attached."})


def envelopes_in(text):
    """Returns every envelope in a text, however many times OpenClaw has quoted it as JSON."""
    found = []
    position = 0
    while "assertions_checked" in text and (start := re.compile(r'[{"]').search(text, position)):
        try:
            value, position = json.JSONDecoder().raw_decode(text, start.start())
        except ValueError:
            position = start.end()
        else:
            found += _envelopes_under(value)
    return found


def _envelopes_under(value):
    """Returns every envelope in a JSON value, those inside its strings included."""
    if isinstance(value, dict) and "verification" in value:
        return [value]
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [envelope for item in items for envelope in _envelopes_under(item)]
    return envelopes_in(value) if isinstance(value, str) else []


def _summary_of(conversation):
    """Returns a compaction's summary with each heading and every word, since OpenClaw refuses one that lacks any."""
    words = " ".join(sorted(set(re.findall(r"[\w/.:-]+", conversation))))
    return "\n".join(f"## {heading}\nNone." for heading in _SUMMARY_HEADINGS) + f"\n{words}"


class Gate:
    """A step that keeps its agent waiting on the model until the test opens it."""

    def __init__(self, reply):
        self.reply = reply
        self.reached = threading.Event()
        self.opened = threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.opened.wait(TURN_SECONDS)
        return self.reply

    def wait(self):
        assert self.reached.wait(TURN_SECONDS)

    def open(self):
        self.opened.set()


@dataclass
class Agent:
    """A scripted agent. Each request takes the next step, a reply or a function that gives one. The last repeats."""

    steps: list
    tag: str = field(default_factory=lambda: secrets.token_hex(4))
    requests: list = field(default_factory=list)
    judge: object = CANNOT_TELL
    """The judge's answer about this agent's work, or a function from the question to it."""
    questions: list = field(default_factory=list)
    draft: object = NOTHING_TO_ADD
    """The draft for this agent's task, or a function from the request to it."""
    draft_requests: list = field(default_factory=list)

    def answer_as_drafter(self, request):
        self.draft_requests.append(request)
        return self.draft(request) if callable(self.draft) else self.draft

    def answer_as_judge(self, request):
        self.questions.append(request)
        return self.judge(request) if callable(self.judge) else self.judge

    def reply(self, request):
        """Returns the agent's next step as a reply, with each tool call in the form in which its tool is offered."""
        step = self.steps[min(len(self.requests), len(self.steps) - 1)]
        self.requests.append(request)
        reply = step(request) if callable(step) else step
        calls = [reply] if isinstance(reply, ToolCall) else reply
        if not isinstance(calls, list):
            return reply
        return [as_offered(ToolCall(call.name, call.arguments), request) for call in calls]

    def brief(self, text):
        return f"{text}\n\n(part {self.tag})"

    def spawn(self, task="Write the notes.", *, cwd, **more):
        return ToolCall("sessions_spawn", {"task": self.brief(task), "cwd": str(cwd), **more})

    @property
    def session(self):
        return re.search(r"session=(agent:\S+)", self.requests[0].text())[1]

    def saw(self):
        """Returns every user message and tool result that the agent has been shown, each once."""
        return "\n".join(dict.fromkeys(text for request in self.requests for text in request.texts("user", "tool")))

    def envelopes(self):
        """Returns the latest envelope under each id that the agent has been shown."""
        texts = [text for request in self.requests for text in request.texts("user", "tool")]
        return list({each["id"]: each for text in texts for each in envelopes_in(text)}.values())

    def wait_for_envelopes(self, count=1):
        wait_until(lambda: len(self.envelopes()) >= count, f"{count} envelope(s)")
        return self.envelopes()

    def wait_for_step(self, count=None):
        wait_until(lambda: len(self.requests) >= (count or len(self.steps)), "an agent's next step")


def receipt(request, name):
    """Returns the value of a field in the first tool result that has it."""
    return re.search(rf'{name}\\*": ?\\*"([\w:-]+)', request.text("tool"))[1]


def about_child(tool, **more):
    """Returns a step that calls a tool on the session that the agent spawned."""
    return lambda request: ToolCall(tool, {"sessionKey": receipt(request, "childSessionKey"), **more})


class Stage:
    """Plays every model of a gateway. A tag in each request's text says which agent it is for."""

    def __init__(self):
        self.agents = {}
        self.gateway = self.model = None

    def __call__(self, request):
        """Answers a request as the judge, the drafter, the reader of a reply, the summariser or a scripted agent."""
        instructions, text = request.text("system", "developer"), request.text("user")
        if request.body["model"] == BROKEN_MODEL:
            return HttpError(401)
        if instructions.startswith(disclosure.INSTRUCTIONS):
            return json.dumps({"told": [{"failure": 1, "quote": ADMISSION}] if ADMISSION in text else []})
        # The user's words, which hold the parent's tag, may come before the task.
        tag = _TAG.search(text, max(text.find("# TASK"), 0))
        if instructions.startswith(INSTRUCTIONS):
            return self.agents[tag[1]].answer_as_judge(request) if tag else CANNOT_TELL
        if not request.tools and is_a_draft(instructions):
            return self.agents[tag[1]].answer_as_drafter(request) if tag else NOTHING_TO_ADD
        if not request.tools and _SUMMARY_HEADINGS[0] in request.text():
            return _summary_of(text)
        return self.agents[tag[1]].reply(request) if tag and request.tools else "Noted."

    def agent(self, *steps, **more):
        agent = Agent(list(steps), **more)
        self.agents[agent.tag] = agent
        return agent

    def start(self, *steps):
        """Returns a parent in a conversation of its own, after its first turn."""
        parent = self.agent(*steps)
        self.gateway.ask(f"agent:main:{parent.tag}", parent.brief("Get it done."))
        return parent

    def models_that_saw(self, text):
        return {request.body["model"] for request in self.model.requests if text in request.text()}

    def mails_to(self, address):
        outbox = self.gateway.home / "outbox"
        return outbox.read_text().split().count(address) if outbox.exists() else 0

    def rows(self, **wanted):
        with closing(Ledger(self.gateway.home / ".delegate-verify")) as ledger:
            return list(ledger.summaries(Filter(**wanted)))

    def rows_of(self, agent):
        return [(row.kind, row.standing, row.repairs) for row in self.rows() if agent.tag in row.goal]

    def verdicts_under(self, project):
        return len(self.rows(project=str(project)))

    def run_jobs(self, tasks):
        """Has cron run each task once, now, for its Telegram chat."""
        jobs = []
        for chat, message in tasks.items():
            payload = {"kind": "agentTurn", "message": message}
            delivery = {"mode": "announce", "channel": "telegram", "to": str(chat)}
            job = {"name": f"job {chat}", "sessionTarget": "isolated", "payload": payload, "delivery": delivery}
            jobs.append(job)

        def add(_):
            schedule = {"kind": "at", "at": (datetime.now(UTC) + timedelta(seconds=5)).isoformat()}
            return [ToolCall("automations", {"action": "add", "job": job | {"schedule": schedule}}) for job in jobs]

        # A turn is far quicker than OpenClaw's command line.
        assert "error" not in self.start(add, "Scheduled.").requests[1].text("tool")

    def entry(self, child):
        """Returns a child's entry in the ledger."""
        with closing(Ledger(self.gateway.home / ".delegate-verify")) as ledger:
            return ledger.entry(ledger.envelope(child.session).id)

    def delegate(self, child, task="Write the notes.", **arguments):
        """Has a new parent spawn the child and wait for it. Returns the parent and the envelope."""
        parent = self.start(child.spawn(task, **arguments), YIELD, "Noted.")
        [envelope] = parent.wait_for_envelopes()
        return parent, envelope

    def python(self):
        """Returns the plugin's Python process."""
        family = psutil.Process(self.gateway.process.pid).children(recursive=True)
        [process] = [each for each in family if "delegate_verify_openclaw" in _command_of(each)]
        return process

    def call(self, method, **params):
        """Calls a method of the gateway's own API, as the web chat does, and returns the result."""
        command = [*self.gateway.command, "gateway", "call", method, "--json", "--timeout", "120000"]
        done = subprocess.run(
            [*command, "--params", json.dumps(params)], env=self.gateway.env, capture_output=True, text=True, check=True
        )
        return json.loads(done.stdout)

    def last_shown(self, session):
        """Returns the text of the last message that the web chat shows for a session."""
        content = self.call("chat.history", sessionKey=session)["messages"][-1]["content"]
        return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def _command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []
