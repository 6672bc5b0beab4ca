"""Work that is judged once, by its reply: a cron run, or any turn under `scope: turns`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from . import delivery
from .ending import Reply
from .own_work import OwnWork, Turn

if TYPE_CHECKING:
    from delegate_verify import Envelope, TopLevelRun
    from delegate_verify.hosts.api import Ending

    from .batches import Batches

_CRON_PREAMBLE = re.compile(r"\[IMPORTANT: You are running as a scheduled cron job\..*?\]\n\n", re.DOTALL)
# Hermes delivers nothing of a reply that has one of these.
_SILENCE = re.compile(r"(?im)^[ \t]*(?:\[SILENT\]|(?:SILENT|NO[_ ]+REPLY)[ \t\r]*$)")


class _JudgedByItsReply(OwnWork):
    def _finish(self, run: TopLevelRun, reply: str) -> Envelope:
        signals, words = self.signals, Reply.split(reply)
        ending: Ending = "completed"
        if signals.interrupted:
            ending = "interrupted"
        elif signals.provider_error or words.no_reply:
            ending = "error"
        elif signals.was_calling_tools:
            ending = "max_iterations"
        self._recorder.record_open_calls(run)
        return run.finish(words.report, ending, detail=signals.provider_error or words.no_reply)

    def end_turn(self, *, interrupted: bool) -> None:
        self.signals.interrupted = interrupted
        if self.run and not self.run.envelope and not self.waits_for_children:
            self._finish(self.run, "")


class CronRun(_JudgedByItsReply):
    kind = "cron"

    def __init__(self, batches: Batches, turn: Turn, prompt: str) -> None:
        """`prompt` is the job's. The message also holds skills and Hermes's rules on delivery, which order nothing."""
        super().__init__(batches, turn, prompt or _CRON_PREAMBLE.split(turn.text)[-1])

    def deliver(self, reply: str) -> str:
        if run := self.begun():
            self._finish(run, reply)
            self.notices += (run.shortfall() or "").splitlines()
        return _SILENCE.sub("", reply).strip() if self.notices else reply

    def is_unseen(self, reply: str) -> bool:
        return _SILENCE.search(reply) is not None


class PlainTurn(_JudgedByItsReply):
    """One that leaves children in the background goes on until their results are in."""

    kind = "turn"

    def goes_on(self, turn: Turn) -> bool:
        return self.run is not None and self.run.envelope is None

    def start_turn(self, turn: Turn) -> str | None:
        if self.run and not delivery.completed_units(turn.text):
            self.run.amend(turn.text)
        return super().start_turn(turn)

    def deliver(self, reply: str) -> str:
        has_work = self.run or self._batches.verifier.claims_work(reply)
        if has_work and not self.waits_for_children and (run := self.begun()):
            envelope = self._finish(run, reply)
            if run.enforced and envelope.status != "success":
                self.notices.append(envelope.verdict_line())
        return reply
