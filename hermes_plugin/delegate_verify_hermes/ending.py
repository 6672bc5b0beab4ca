"""How a child really ended, which Hermes's own status does not say."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from delegate_verify.hosts.api import Ending

_FAILED_WRITES = "\n\n⚠️ File-mutation verifier: "
_NO_REPLY = "⚠️ No reply: "
_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?</\1>", re.DOTALL)
VERIFY_ON_STOP = "[System: You edited code in this turn"
"""How Hermes begins its own request for a second answer."""
HALTED = "Hermes ended the turn before the subagent had answered"


class Reply(NamedTuple):
    """A final message, with what Hermes added to it set apart from the child's own words."""

    report: str = ""
    failed_writes: str = ""
    no_reply: str = ""

    @classmethod
    def split(cls, text: str) -> Reply:
        text, no_reply = _cut_footer("\n\n" + text, "\n\n" + _NO_REPLY)
        text, failed_writes = _cut_footer(text, _FAILED_WRITES)
        report = text.strip()
        return cls("" if report == "(empty)" else report, failed_writes, no_reply)


def _cut_footer(text: str, opening: str) -> tuple[str, str]:
    start = text.rfind(opening)
    footer = text[start:].strip()
    # A footer is the last paragraph. Anything else is the child quoting one.
    return (text, "") if start < 0 or "\n\n" in footer else (text[:start], footer)


def without_thinking(answer: str) -> str:
    return _THINKING.sub("", answer).strip()


def join_answers(answers: list[str]) -> str:
    """One report from the answers of one turn, without those that a later one repeats."""
    texts = [without_thinking(answer) for answer in answers[:-1]] + answers[-1:]
    kept = [text for at, text in enumerate(texts) if text and not any(text in later for later in texts[at + 1 :])]
    return "\n\n".join(kept)


@dataclass
class Signals:
    """What the hooks saw of one child's conversation."""

    reply: Reply | None = None
    earlier_answers: list[str] = field(default_factory=list)
    """Those after which Hermes's verify-on-stop asked for another. The next is often only a postscript."""
    awaits_reply: bool = True
    """False between turns, when a reply under this session id is from Hermes's skill review."""
    last_words: str = ""
    fell_silent: bool = False
    was_calling_tools: bool = False
    provider_error: str = ""
    turn_ended: bool = False
    completed: bool = False
    interrupted: bool = False
    failed: bool = False

    def note_turn_start(self) -> None:
        self.awaits_reply, self.earlier_answers = True, []

    def note_request(self, last_message: str) -> None:
        if last_message.startswith(VERIFY_ON_STOP):
            self.earlier_answers.append(self.last_words)

    def note_response(self, text: str, *, empty: bool, calls_tools: bool = False) -> None:
        self.provider_error, self.fell_silent, self.was_calling_tools = "", empty, calls_tools
        self.last_words = text or self.last_words

    def note_turn_end(self, *, completed: bool, interrupted: bool, failed: bool) -> None:
        """A second turn only mends the answer's format, so it cannot make up for how the first ended."""
        if self.completed or not self.turn_ended:
            self.completed, self.failed = completed, failed or bool(self.provider_error)
        self.interrupted |= interrupted
        self.turn_ended, self.awaits_reply = True, False

    @property
    def last_answer(self) -> str:
        text = self.reply.report if self.reply else ""
        # After an empty response, Hermes fills in either earlier words of the child or an apology of its own.
        return "" if self.fell_silent and text not in self.last_words else text

    def ending(self, status: str, summary: str) -> tuple[Ending, str]:
        """The ending and its detail. `completed` is also Hermes's status for a provider error and the iteration cap."""
        if status == "timeout":
            return "timeout", ""
        if status == "interrupted" or self.interrupted:
            return "interrupted", ""
        if not self.turn_ended:
            return "error", self.provider_error or summary
        if not self.completed:
            return ("error", self.provider_error) if self.provider_error or self.failed else ("max_iterations", "")
        if self.was_calling_tools:
            return "error", HALTED
        if not self.last_answer:
            return "completed", ""
        if status != "completed":
            return "error", f"Hermes gave the status {status!r}"
        return ("error", self.reply.no_reply) if self.reply and self.reply.no_reply else ("completed", "")
