"""Gets the core's lines for the user to where the user will see them: the end of a reply, or the terminal."""

from __future__ import annotations

from typing import Any

from delegate_verify.hosts.api import Recent, limits

from . import runtime, versions
from .background import Background
from .core import Core
from .faults import fault_notice
from .top_level import TopLevel


class Notices:
    """Shows the user each line once."""

    def __init__(self, ctx: Any, core: Core, top_level: TopLevel, background: Background) -> None:
        self._ctx = ctx
        self._core = core
        self._top_level = top_level
        self._background = background
        self._printed: Recent[list[str]] = Recent(limits.HOST_MEMORY_ENTRIES)
        """The lines printed in the terminal since each conversation's last reply."""

    def add_to_reply(self, conversation: str, reply: str, platform: str) -> str | None:
        """Returns the top-level reply with our lines for the user added. None if none is due, or they were printed."""
        own_lines: list[str] = []
        work = self._top_level.by_conversation.get(conversation)
        if work:
            with work.noting_faults():
                # This sends nothing: it may judge the work, and take a `[SILENT]` out of the reply.
                reply = work.deliver(reply)
            own_lines, work.notices = work.notices, []
            if not own_lines and work.is_unseen(reply):
                return None
        lines = self._without_repeats(conversation, [*self._take_lines(conversation), *own_lines])
        if not lines:
            return None
        if work:
            work.has_notified_the_user = True
        notice = "\n".join(lines)
        if platform != "cron" and runtime.has_live_prompt():
            # The terminal has already streamed the reply, and would not show an addition to it.
            runtime.print_above_prompt(notice)
            return None
        if "cli" not in (platform, versions.session_surface(self._ctx)):
            notice = as_code(notice)
        return f"{reply}\n\n{notice}".lstrip("\n")

    def print_in_the_terminal(self, conversation: str) -> None:
        """Prints the user's lines at once if the interactive terminal runs here. Otherwise they wait for the reply."""
        if not runtime.has_live_prompt():
            return
        if lines := self._take_lines(conversation):
            runtime.print_above_prompt("\n".join(lines))
            self._printed.put(conversation, lines)

    def _without_repeats(self, conversation: str, lines: list[str]) -> list[str]:
        """Returns each line once, without those just printed. A watched turn's lines repeat those of its children."""
        printed = self._printed.get(conversation) or []
        self._printed.drop(conversation)
        return [line for line in dict.fromkeys(lines) if line not in printed]

    def _take_lines(self, conversation: str) -> list[str]:
        """Takes the lines that the user has not yet seen, each once, or none while a finished result is on its way.

        A line belongs with the reply to its result, and not with one that the parent wrote while waiting.
        """
        if self._background.has_undelivered_verdict(conversation):
            return []
        lines = []
        if fault := self._core.untold_faults.get(conversation):
            self._core.untold_faults.drop(conversation)
            lines.append(fault_notice(fault))
        if verifier := self._core.loaded_verifier:
            lines += (verifier.notice(conversation) or "").splitlines()
        return lines


def as_code(text: str) -> str:
    """Sets text as Markdown code for a chat, where markup would render and a bare path would be sent as a file."""
    text = text.replace("`", "'")
    return f"```\n{text}\n```" if "\n" in text else f"`{text}`"
