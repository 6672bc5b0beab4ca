"""A scripted model, and a small errand for it to judge."""

from delegate_verify import Verifier, verify
from tests.core.scene import Child
from tests.judge.scripted import met

GOAL = "Tell me the price of the blue kettle, and whether it is in stock."
REPORT = "It is in stock, and cheap."
PAGE = {"kind": "other", "tool": "shop_search", "args": {"q": "kettle"}, "output": "Blue kettle: sold out"}
RUN = {"goal": GOAL, "final_message": REPORT, "events": [PAGE]}
MET = met("whether it is in stock", "c1", "sold out")


class Script:
    """Gives its answers in turn, and the last one from then on."""

    def __init__(self, *answers):
        self.answers, self.questions = list(answers), []

    def __call__(self, question):
        self.questions.append(question)
        answer = self.answers[min(len(self.questions), len(self.answers)) - 1]
        if isinstance(answer, Exception):
            raise answer
        return answer

    @property
    def last_text(self):
        return self.questions[-1].text

    @property
    def looked_up(self):
        """What the last round added to the first."""
        return self.last_text.removeprefix(self.questions[0].text)


def judged(model, run=RUN, contract=None, **settings):
    return verify(run, contract, settings=settings, ask=model if callable(model) else Script(model))


def judged_child(folder, model, goal=GOAL, contract=None, **settings):
    return Child(folder, contract, goal, Verifier({"drafting": False} | settings, ask=model))


def outcome_of(envelope):
    return f"{envelope.status} {envelope.next.action}"


def long_run(calls):
    return RUN | {"events": [PAGE | {"args": {"page": page}, "output": f"page {page} " * 200} for page in range(calls)]}
