"""Works out an agent's report and how it really ended, which Hermes's own status does not say."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from delegate_verify.hosts.api import Ending

_FAILED_WRITES_FOOTER = "\n\n⚠️ File-mutation verifier: "
_NO_REPLY_FOOTER = "\n\n⚠️ No reply: "
# Reasoning that some models write at the start of their text, as in "<think>...</think>".
_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?</\1>", re.DOTALL)
_VERIFY_ON_STOP = "[System: You edited code in this turn"
"""How Hermes begins its own request for a second answer."""
HALTED = "Hermes ended the turn before the subagent had answered"


class Reply(NamedTuple):
    """A final message, with what Hermes added to it set apart from the agent's own words."""

    report: str = ""
    failed_writes: str = ""
    """Hermes's footer on edits that did not apply."""
    no_reply: str = ""
    """Hermes's footer on a response that was empty or broke off."""

    @classmethod
    def split(cls, text: str) -> Reply:
        """Separates a final message into the agent's own report and Hermes's footers."""
        text, no_reply = _cut_footer("\n\n" + text, _NO_REPLY_FOOTER)
        text, failed_writes = _cut_footer(text, _FAILED_WRITES_FOOTER)
        report = text.strip()
        return cls("" if report == "(empty)" else report, failed_writes, no_reply)


def _cut_footer(text: str, opening: str) -> tuple[str, str]:
    """Returns the text without the footer that begins with `opening`, and that footer, which is empty if absent."""
    start = text.rfind(opening)
    footer = text[start:].strip()
    # A footer is the last paragraph. Anything else is the agent quoting one.
    if start < 0 or "\n\n" in footer:
        return text, ""
    return text[:start], footer


def without_thinking(answer: str) -> str:
    """Returns an answer without the block of reasoning that some models write at its start."""
    return _THINKING.sub("", answer).strip()


def join_answers(answers: list[str]) -> str:
    """Joins the answers of one turn into one report, without those that a later answer repeats in full."""
    texts = [without_thinking(answer) for answer in answers[:-1]] + answers[-1:]
    kept = []
    for index, text in enumerate(texts):
        is_repeated = any(text in later for later in texts[index + 1 :])
        if text and not is_repeated:
            kept.append(text)
    return "\n\n".join(kept)


@dataclass
class Signals:
    """What the hooks saw of one agent's conversation."""

    reply: Reply | None = None
    earlier_answers: list[str] = field(default_factory=list)
    """The answers after which Hermes's verify-on-stop asked for another. The next is often only a postscript."""
    awaits_reply: bool = True
    """False between turns, when a reply under this session id is from Hermes's skill review."""
    last_words: str = ""
    """The latest text from the model that was not empty."""
    fell_silent: bool = False
    """True if the latest response had neither text nor a tool call."""
    was_calling_tools: bool = False
    provider_error: str = ""
    turn_ended: bool = False
    completed: bool = False
    interrupted: bool = False
    failed: bool = False

    def note_turn_start(self) -> None:
        """Notes that a new turn begins, whose reply will be the report in place of any earlier answers."""
        self.awaits_reply = True
        self.earlier_answers = []

    def note_request(self, last_message: str) -> None:
        """Keeps the agent's answer if Hermes is now asking for a second one, so that the report can hold both."""
        if last_message.startswith(_VERIFY_ON_STOP):
            self.earlier_answers.append(self.last_words)

    def note_response(self, text: str, *, empty: bool, calls_tools: bool = False) -> None:
        """Notes the model's latest response, which shows that any earlier error of the provider has passed."""
        self.provider_error = ""
        self.fell_silent = empty
        self.was_calling_tools = calls_tools
        if text:
            self.last_words = text

    def note_turn_end(self, *, completed: bool, interrupted: bool, failed: bool) -> None:
        """Notes how a turn ended. A second turn only mends the answer's format, so it cannot undo a bad first end."""
        earlier_turn_ended_badly = self.turn_ended and not self.completed
        if not earlier_turn_ended_badly:
            self.completed = completed
            self.failed = failed or bool(self.provider_error)
        self.interrupted |= interrupted
        self.turn_ended = True
        self.awaits_reply = False

    @property
    def last_answer(self) -> str:
        """The agent's final answer. It is empty if the model said nothing and Hermes put its own apology there."""
        text = self.reply.report if self.reply else ""
        # After an empty response, Hermes fills in either earlier words of the agent or an apology.
        if self.fell_silent and text not in self.last_words:
            return ""
        return text

    def ending(self, status: str, summary: str) -> tuple[Ending, str]:
        """Returns how the child really ended and a detail, given Hermes's status and summary.

        Hermes's status is `completed` also after a provider's error and at the iteration cap.
        """
        if status == "timeout":
            return "timeout", ""
        if status == "interrupted" or self.interrupted:
            return "interrupted", ""
        if not self.turn_ended:
            return "error", self.provider_error or summary
        if not self.completed:
            if self.provider_error or self.failed:
                return "error", self.provider_error
            return "max_iterations", ""
        if self.was_calling_tools:
            return "error", HALTED
        if not self.last_answer:
            return "completed", ""
        if status != "completed":
            return "error", f"Hermes gave the status {status!r}"
        if self.reply and self.reply.no_reply:
            return "error", self.reply.no_reply
        return "completed", ""
