"""A conversation whose model is scripted, for the draft and for the ruling."""

from delegate_verify import Verifier
from tests.core.scene import Child
from tests.judge.scripted import bears, draft, is_a_draft, rule, task

GOAL = "Add a nickname to the customer."
FROZEN = "never touch migrations/"
SHOW_ME = "Never mail a customer without showing me first."
FINDS_FROZEN = draft(task(bears(1)), rules=[rule(1, FROZEN, "path:migrations/")])
FINDS_SHOW_ME = draft(task(bears(1)), rules=[rule(1, SHOW_ME, "tool:send_email")])
NOTHING_NEW = draft(task(bears(1)))


class Talk:
    def __init__(self, folder, name="chat", **settings):
        self.folder, self.name, self.settings = folder, name, settings
        self.drafts, self.rulings = [], []
        """The questions that were asked."""
        self.draft, self.ruling = draft(task()), "Noted."
        self.restart()

    def restart(self):
        self.verifier = Verifier(self.settings, ask=self.ask)
        return self

    def ask(self, question):
        if not is_a_draft(question.instructions):
            self.rulings.append(question)
            return self.ruling
        self.drafts.append(question)
        return self.draft() if callable(self.draft) else self.draft

    def say(self, *messages):
        for message in messages:
            self.verifier.note_user_message(self.name, message)
        return self

    def command(self, text, **options):
        return self.verifier.chat(self.name, text, cwd=str(self.folder), **options)

    def delegate(self, answer=NOTHING_NEW, goal=GOAL, contract=None, **options):
        self.draft = answer
        return Child(self.folder, contract, goal, self.verifier, **{"parent": self.name} | options)

    def freeze(self):
        """Has the rule on migrations said, and picked up."""
        self.say(f"Whatever you do, {FROZEN}. It is frozen.").delegate(FINDS_FROZEN).delegation.discard()
        return self


def is_blocked(child):
    return bool(child.write("migrations/001.sql").refusals)
