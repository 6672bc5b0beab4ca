"""Top-level work that is judged once, by its reply: a cron run, or any turn under `scope: turns`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from . import delivery, runtime
from .background import Background
from .core import Core
from .ending import Reply
from .own_work import OwnWork, Turn
from .shapes import Json, as_text

if TYPE_CHECKING:
    from delegate_verify import TopLevelRun
    from delegate_verify.hosts.api import Ending

# Hermes's rules on delivery, which it puts before a job's prompt.
_CRON_PREAMBLE = re.compile(r"\[IMPORTANT: You are running as a scheduled cron job\..*?\]\n\n", re.DOTALL)
# "[SILENT]" at the start of a line, or "NO_REPLY" as a whole line. Hermes delivers nothing of a reply that has one.
_SILENCE = re.compile(r"(?im)^[ \t]*(?:\[SILENT\]|(?:SILENT|NO[_ ]+REPLY)[ \t\r]*$)")


class _JudgedByItsReply(OwnWork):
    """Work whose report is the reply that the user gets, and that is never sent back."""

    def _finish(self, run: TopLevelRun, text: str) -> None:
        """Has the core judge the run, with this reply as its report."""
        reply = Reply.split(text)
        error = self.signals.provider_error or reply.no_reply
        ending: Ending = "completed"
        if self.signals.interrupted:
            ending = "interrupted"
        elif error:
            ending = "error"
        elif self.signals.was_calling_tools:
            ending = "max_iterations"
        self._recorder.record_open_calls(run)
        run.finish(reply.report, ending, detail=error)

    def _judge_reply(self, reply: str) -> None:
        """Judges the work by this reply, and keeps the core's lines for the user if it or a child fell short."""
        if run := self.ensure_run():
            self._finish(run, reply)
            self.notices += (run.shortfall() or "").splitlines()

    def end_turn(self, *, interrupted: bool) -> None:
        """Judges a run that ended with no reply, unless it still waits for children in the background."""
        self.signals.interrupted = interrupted
        if self.run is None or self.run.envelope:
            return
        if not self.waits_for_children:
            self._finish(self.run, "")


class CronRun(_JudgedByItsReply):
    """One run of a scheduled job."""

    kind = "cron"

    def __init__(self, core: Core, background: Background, turn: Turn, job: Json) -> None:
        """Starts to watch one run of a scheduled job, with the job's own prompt as the task."""
        # The turn's message also holds skills and rules on delivery, which order nothing.
        task = as_text(job.get("prompt")) or _CRON_PREAMBLE.split(turn.text)[-1]
        super().__init__(core, background, turn, task)
        self._job = job

    def deliver(self, reply: str) -> str:
        """Judges the run. If it fell short, the reply loses any `[SILENT]`, so that Hermes delivers the alarm."""
        self._judge_reply(reply)
        return _SILENCE.sub("", reply).strip() if self.notices else reply

    def is_unseen(self, reply: str) -> bool:
        """True if the reply has a marker such as `[SILENT]`, for which Hermes delivers nothing."""
        return _SILENCE.search(reply) is not None

    def end_turn(self, *, interrupted: bool) -> None:
        """Ends the run, and stores which chats get an alarm about it, so that `/verify last` there can show it."""
        super().end_turn(interrupted=interrupted)
        if self.run is None or self.run.envelope is None:
            return
        # A run that broke off has no reply for our lines, but Hermes sends an alarm of its own.
        if self.has_notified_the_user or self.run.envelope.status != "success":
            for address in runtime.delivery_addresses(self._job):
                self._core.verifier.note_alarm(self.run.id, address)


class PlainTurn(_JudgedByItsReply):
    """An ordinary turn. If it leaves children in the background, it goes on until their results are in."""

    kind = "turn"

    def continues_in(self, turn: Turn) -> bool:
        """True if this turn's run has no verdict yet, because it is waiting for children in the background."""
        return self.run is not None and self.run.envelope is None

    def start_turn(self, turn: Turn) -> str | None:
        """Adds a new message of the user's to the task of a turn that is still waiting for its children."""
        if self.run and not delivery.completed_units(turn.text):
            self.run.amend(turn.text)
        return super().start_turn(turn)

    def deliver(self, reply: str) -> str:
        """Judges a turn that called a tool or claims work, unless children remain. Returns the reply as it is."""
        has_work = self.run is not None or self._core.verifier.claims_work(reply)
        if has_work and not self.waits_for_children:
            self._judge_reply(reply)
        return reply
