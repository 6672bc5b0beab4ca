"""How a child really ended, which Hermes's own status does not say."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from delegate_verify.hosts.api import Ending

_FAILED_WRITES = "\n\n⚠️ File-mutation verifier: "
_NO_REPLY = "⚠️ No reply: "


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


@dataclass
class Signals:
    """What the hooks saw of one child's conversation."""

    reply: Reply | None = None
    last_words: str = ""
    fell_silent: bool = False
    provider_error: str = ""
    turn_ended: bool = False
    completed: bool = False
    interrupted: bool = False
    failed: bool = False

    def note_response(self, text: str, *, empty: bool) -> None:
        self.provider_error, self.fell_silent = "", empty
        self.last_words = text or self.last_words

    @property
    def report(self) -> str:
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
        if not self.report:
            return "completed", ""
        if status != "completed":
            return "error", f"Hermes gave the status {status!r}"
        return ("error", self.reply.no_reply) if self.reply and self.reply.no_reply else ("completed", "")
