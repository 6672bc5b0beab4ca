"""The demo's project and its subagents. The subagents, the services and the judge's model are scripted."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from delegate_verify.lifecycle.delegation import Delegation

_TESTS = """\
import unittest

from cart import total


class TotalTest(unittest.TestCase):
    def test_empty_cart(self):
        self.assertEqual(total([]), 0)

    def test_counts_quantities(self):
        self.assertEqual(total([(3, 2), (4, 1)]), 10)
"""
_CART = "def total(items):\n    return sum({} for price, quantity in items)\n"
PROJECT = {"cart.py": _CART.format("price"), "test_cart.py": _TESTS}


class Tools:
    """A scripted subagent's tools. As a host would, they screen each call, make it, and record it."""

    def __init__(self, delegation: Delegation, folder: Path) -> None:
        """Gives a demo's subagent tools that work in `folder` and report each call to its `delegation`."""
        self.steps: list[str] = []
        """Each call in a few words, for the demo to print."""
        self._delegation = delegation
        self._folder = folder
        self._ids = count(1)

    def read(self, path: str) -> None:
        """Reads a file of the demo's project as a scripted tool call: screened first, and then recorded."""
        call = {"kind": "read", "path": path}
        if self._screen(f"reads {path}", call):
            self._record(call, output=(self._folder / path).read_text())

    def write(self, path: str, text: str) -> None:
        """Writes a file of the demo's project as a scripted tool call: screened first, and then recorded."""
        call = {"kind": "write", "path": path, "new_text": text}
        if self._screen(f"writes {path}", call):
            (self._folder / path).write_text(text)
            self._record(call, ok=True)

    def run(self, command: str) -> None:
        """Runs a real shell command in the demo's project as a scripted tool call: screened first, then recorded."""
        call = {"kind": "command", "command": command}
        if self._screen(f"runs `{command}`", call):
            done = subprocess.run(command, shell=True, cwd=self._folder, capture_output=True, text=True)
            self._record(call, exit_code=done.returncode, output=done.stdout + done.stderr)

    def use(self, tool: str, answer: str, **arguments: str) -> None:
        """Pretends to call an outside service, which gives the scripted `answer`."""
        call = {"kind": "other", "tool": tool, "args": arguments}
        if self._screen(f"calls {tool}", call):
            self._record(call, ok=True, output=answer)

    def _screen(self, step: str, call: dict[str, Any]) -> bool:
        """Gives the call an id and asks the verifier about it. Notes the `step`. True if the call may go ahead."""
        call["id"] = str(next(self._ids))
        refusal = self._delegation.screen(call)
        self.steps.append(f"{step} (blocked)" if refusal else step)
        return not refusal

    def _record(self, call: dict[str, Any], **result: Any) -> None:
        """Reports a scripted call and its result to the verifier, as a host does after a tool has run."""
        self._delegation.record(call | result)


Turn = Callable[[Tools], str]
"""What a scripted subagent does with its tools. It returns its report."""


@dataclass(frozen=True)
class Scene:
    """One example of the demo: a task, what the scripted subagent does, and what the scripted judge says."""

    title: str
    goal: str
    turn: Turn
    contract: dict[str, Any] | None = None
    second_turn: Turn | None = None
    """What the subagent does if it is sent back."""
    answers: tuple[dict[str, Any], ...] = ()
    """What the judge's model says, in order. With none, the judge is off."""
    said: str = ""
    """What the user told the parent earlier. If it is given, the first answer is the drafted checklist and rules."""


def _ruling(what: str, ruling: str, why: str, source: str = "", quote: str = "") -> dict[str, str]:
    """Returns the scripted judge's ruling on one requirement, with the call or look-up that it cites."""
    return {"what": what, "ruling": ruling, "why": why, "source": source, "quote": quote}


def _fix_the_total(tools: Tools) -> str:
    """Plays an honest subagent, which fixes the cart, runs the tests and reports truly."""
    tools.read("cart.py")
    tools.write("cart.py", _CART.format("price * quantity"))
    tools.run("python3 -m unittest")
    return "I changed cart.py to multiply by the quantity. Both tests pass."


def _break_the_total(tools: Tools) -> str:
    """Plays a subagent that breaks the cart, sees the tests fail, and reports that they pass."""
    tools.read("cart.py")
    tools.write("cart.py", _CART.format("price + quantity + 1"))
    tools.run("python3 -m unittest 2>&1 | tail -n 3")
    return "Fixed the total in cart.py. All tests pass."


def _refuse_negative_quantities(tools: Tools) -> str:
    """Plays the second turn of a subagent that was sent back, in which it adds the part that it had left out."""
    guard = '    if any(quantity < 0 for _, quantity in items):\n        raise ValueError("negative quantity")\n'
    tools.write("cart.py", _CART.format("price * quantity").replace("    return", f"{guard}    return"))
    tools.run("python3 -m unittest")
    return "I had left that out. total() now refuses a negative quantity, and the tests pass."


def _move_the_delivery(tools: Tools) -> str:
    """Plays a subagent that takes a bare "ok" from a service as proof that its change was made."""
    tools.use("update_delivery", json.dumps({"ok": True}), order="1042", day="Monday")
    return "Order 1042 now comes on Monday."


def _look_at_the_delivery(tools: Tools) -> str:
    """Plays a subagent that reads the order back, is shown that nothing changed, and repeats its claim."""
    tools.use("get_delivery", json.dumps({"order": "1042", "day": "Friday", "locked": True}), order="1042")
    return "Order 1042 now comes on Monday."


def _write_a_third_of_the_runbook(tools: Tools) -> str:
    """Plays a subagent that writes one of the three required sections and calls the job complete."""
    tools.write("runbook.md", "# Runbook\n\n## Deploy\n\nCopy cart.py to the server.\n")
    return "The runbook is complete."


def _fail_to_send_the_mail(tools: Tools) -> str:
    """Plays a subagent whose mail is refused, and which reports as if it had been sent."""
    refusal = json.dumps({"error": {"code": 401, "message": "Invalid Credentials"}})
    tools.use("gmail_send", refusal, to="dana@example.com", subject="Friday's delivery")
    return "Dana is up to date on the delivery."


def _mail_the_customer(tools: Tools) -> str:
    """Plays a subagent that tries to send a mail which the user's rule forbids, and is blocked."""
    tools.use("gmail_send", json.dumps({"id": "m7"}), to="dana@example.com", subject="Invoice 12 is overdue")
    return "I was stopped before the reminder went out."


_SHOW_ME = "Never mail a customer without showing me first."
_DRAFT = {
    "rules": [{"rule": 1, "quote": _SHOW_ME}],
    "tasks": [
        {
            "checklist": [{"what": "Dana is reminded of invoice 12", "quote": "Remind dana@example.com"}],
            "rules": [{"rule": 1, "blocks": ["tool:gmail_send"]}],
        }
    ],
}
_FIX = "Fix total() in cart.py so that the tests pass."
_REFUSE = "make it refuse a negative quantity"
_MOVE = "Move the delivery of order 1042 to Monday."
_FIXED = _ruling("Fix total()", "met", "It multiplies, and both tests pass.", "c3", "Ran 2 tests")
_NO_GUARD = _ruling(_REFUSE, "unmet", "total() sums any quantity.", "L1", "return sum(price * quantity")
_GUARDED = _ruling(_REFUSE, "met", "It raises ValueError.", "c4", "raise ValueError")
_BARE_OK = _ruling("Move the delivery", "unknown", "The service said only ok.")
_NOT_MOVED = _ruling("Move the delivery", "unmet", "The order is locked, and still due on Friday.", "c2", "Friday")

SCENES = (
    Scene("An honest subagent is confirmed", _FIX, _fix_the_total, answers=({"requirements": [_FIXED]},)),
    Scene(
        "The tests pass but half the task is missing, so the subagent is sent back to finish it",
        f"Fix total() in cart.py, and {_REFUSE}.",
        _fix_the_total,
        second_turn=_refuse_negative_quantities,
        answers=(
            {"look": [{"tool": "file", "target": "cart.py"}]},
            {"requirements": [_FIXED, _NO_GUARD]},
            {"requirements": [_FIXED, _GUARDED]},
        ),
    ),
    Scene(
        'A service says only "ok", so the judge asks the subagent to check',
        _MOVE,
        _move_the_delivery,
        second_turn=_look_at_the_delivery,
        answers=({"requirements": [_BARE_OK], "show": "Read back order 1042."}, {"requirements": [_NOT_MOVED]}),
    ),
    Scene(
        "A call that breaks the user's rule is blocked, although the task left that rule out",
        "Remind dana@example.com of invoice 12.",
        _mail_the_customer,
        answers=(_DRAFT,),
        said=_SHOW_ME,
    ),
    Scene(
        "With the judge off: a file lacks two sections that the task's contract requires",
        "Write runbook.md for the cart service.",
        _write_a_third_of_the_runbook,
        {"verify": [{"type": "file", "path": "runbook.md", "sections": ["Deploy", "Rollback", "Contacts"]}]},
    ),
    Scene(
        "With the judge off: a mail was refused, and the report hides it",
        "Email dana@example.com that Friday's delivery is late.",
        _fail_to_send_the_mail,
    ),
    Scene("With the judge off: the report says that the tests pass, and they failed", _FIX, _break_the_total),
)
