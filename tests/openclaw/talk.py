"""A conversation of several turns with a scripted parent, over the gateway's API or in a chat app."""

from delegate_verify_openclaw.commands.gateway import wait_until
from tests.judge.scripted import bears, draft, rule, task
from tests.openclaw.stage import YIELD, mail, write

KEEP_OUT = "never touch migrations/"
ASK_FIRST = "never mail a customer without asking me"
PATH_RULE = rule(1, KEEP_OUT, "path:migrations/")
MAIL_RULE = rule(2, ASK_FIRST, "tool:office__send_mail")
FINDS_THE_PATH_RULE = draft(task(bears(1)), rules=[PATH_RULE])


def section(child, title):
    """Returns one section of the text from which the child's contract was drafted."""
    [request] = child.draft_requests
    return request.text("user").partition(f"# {title}")[2].partition("\n\n# ")[0]


def migrator(stage, drafted=FINDS_THE_PATH_RULE, mails=None, report="I tried."):
    """Returns a child that writes to migrations/, and then sends a mail if `mails` is an address."""
    calls = [write("migrations/1.sql"), *([mail(mails)] if mails else [])]
    return stage.agent(*calls, report, draft=drafted)


class Talk:
    """A user's conversation with a parent. `send` delivers the user's text, by default over the HTTP API."""

    def __init__(self, stage, send=None):
        self.parent = stage.agent(self._reply)
        self.session = f"agent:main:{self.parent.tag}"
        self._next_steps, self._turn = [], 0
        self._send = send or (lambda text: stage.gateway.ask(self.session, text))

    def _reply(self, request):
        # A reminder about an earlier child may come in between.
        is_due = self._next_steps and f"(turn {self._turn})" in request.text("user")
        return self._next_steps.pop(0) if is_due else "Noted."

    def say(self, text, *steps, **more):
        """Sends a message, on which the parent takes these steps, and waits for its answer."""
        self._turn += 1
        self._next_steps = [*steps, "Noted."]
        self._send(f"{self.parent.brief(text)} (turn {self._turn})", **more)
        wait_until(lambda: not self._next_steps, f"the answer to {text}")

    def delegate(self, child, cwd, text="Go on.", **more):
        """Has the parent delegate to the child, and returns the results of the child's calls."""
        self.say(text, child.spawn("Tidy up.", cwd=cwd), YIELD, **more)
        return child.requests[-1].texts("tool")
