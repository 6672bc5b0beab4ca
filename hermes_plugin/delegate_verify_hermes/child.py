"""One task of a `delegate_task` call, and the subagent that works on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any

from .ending import Reply, Signals, join_answers
from .recorder import Recorder, ToolUse
from .verdict import ChildVerdict, describe, log

if TYPE_CHECKING:
    from delegate_verify import Delegation, Workspace

    from .judge import AgentModel

_POSTSCRIPT_LEFT_OUT = "Hermes asked for a second answer, which did not fit the budget and is only in the transcript"


@dataclass(eq=False)
class Child:
    goal: str
    delegation: Delegation | None
    """None when the core failed before the child started."""
    enforced: bool
    fault: str = ""
    task_id: str = ""
    session_id: str = ""
    """As at the start. Compaction may give the conversation a new id."""
    has_own_directory: bool = False
    """Hermes put it somewhere else than its parent, as in a worktree."""
    attach_when_placed: Callable[[], None] | None = None
    """Hermes announces a child before it chooses the child's directory."""
    unread_steers: list[str] = field(default_factory=list)
    signals: Signals = field(default_factory=Signals)
    has_stopped: bool = False
    verdict: ChildVerdict | None = None
    _standing_answer: Reply | None = None
    """Its final answer, from before the review until it is sent back or asked again."""
    _recorder: Recorder = field(default_factory=Recorder)
    _attaching: Lock = field(default_factory=Lock)
    _finishing: Lock = field(default_factory=Lock)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """What goes wrong here costs evidence, so it rules out success."""
        try:
            yield
        except Exception as error:
            log.exception("delegate-verify lost track of a subagent")
            self.fault = self.fault or describe(error)

    def attach(self, workspace: Workspace | None, model: str) -> None:
        if self.delegation:
            self._recorder.start_directory = workspace.cwd if workspace else ""
            self.delegation.attach(workspace, session=self.session_id, model=model)

    def ensure_attached(self) -> None:
        """Takes the baseline, at the first sign that the child is at work."""
        with self._attaching, self.noting_faults():
            attach, self.attach_when_placed = self.attach_when_placed, None
            if attach:
                attach()

    def note_request(self, provider: str, model: AgentModel, last_message: str) -> None:
        self.ensure_attached()
        self.signals.note_request(last_message)
        self._standing_answer = None
        if not self.delegation:
            return
        self.delegation.note_model("child", model.for_the_core())
        # A steer that comes after the last request is never read, and so is no part of the task.
        while self.unread_steers:
            self.delegation.amend(self.unread_steers.pop(0))
        # An ACP agent reads, writes and runs things that no hook sees.
        if provider.endswith("acp"):
            self.delegation.note_gap()

    def screen(self, use: ToolUse) -> str | None:
        self.ensure_attached()
        return self._recorder.screen(self.delegation, use) if self.delegation else None

    def record(self, use: ToolUse, result: Any, *, blocked: bool) -> None:
        self.ensure_attached()
        if self.delegation:
            self._recorder.record(self.delegation, use, result, blocked=blocked)

    def review(self, text: str) -> str | None:
        """Text that sends the child back, or None."""
        if not (self.delegation and self.signals.awaits_reply):
            return None
        self.ensure_attached()
        self._standing_answer = answer = Reply.split(text)
        message = self.delegation.review(self._report_ending_in(answer.report))
        if message:
            self._standing_answer = None
            self.signals.earlier_answers.clear()
        return message

    @property
    def report(self) -> str:
        return self._report_ending_in(self.signals.last_answer)

    def _report_ending_in(self, answer: str) -> str:
        """The child's answers together, unless Hermes's asking again is all that puts them over the budget."""
        earlier = self.signals.earlier_answers
        report = join_answers([*earlier, answer])
        if earlier and self.delegation and self.delegation.will_withhold(report):
            first = join_answers([earlier[0], ""])
            if not self.delegation.will_withhold(first):
                self.delegation.note_warning(_POSTSCRIPT_LEFT_OUT)
                return first
        return report

    def capture(self, text: str) -> str | None:
        """Keeps the whole reply. Gives a stub to put in its place if the parent must not see it.

        Hermes stores a background result as it is, and compaction and memory providers read that past any middleware.
        """
        if not self.signals.awaits_reply:
            return None
        self.signals.reply, self.signals.awaits_reply = Reply.split(text), False
        if self.delegation and self.enforced and self.delegation.will_withhold(self.report):
            return f"[This report is over its budget and was withheld. Its envelope is {self.delegation.id}.]"
        return None

    def end_turn(self, *, completed: bool, interrupted: bool, failed: bool) -> None:
        """Hermes removes an unchanged worktree before it says that the child has stopped, so that is judged now."""
        self.signals.note_turn_end(completed=completed, interrupted=interrupted, failed=failed)
        if self.has_own_directory and self.signals.reply:
            with self._finishing:
                if self.verdict is None:
                    self.has_stopped = True
                    self._judge("completed", "")

    def finish(self, status: str, summary: str = "") -> ChildVerdict:
        self.has_stopped = True
        with self._finishing:
            if self.verdict is None:
                self.verdict = self._judge(status, summary)
            return self.verdict

    def _judge(self, status: str, summary: str) -> ChildVerdict:
        # Hermes's clock goes on while the checks and the judge work, which is no fault of the child's.
        timed_out_in_review = status == "timeout" and self._standing_answer is not None
        if timed_out_in_review:
            self.signals.reply = self._standing_answer
        elif self.signals.reply is None and self.signals.completed:
            self.signals.reply = Reply.split(summary)
        self.ensure_attached()
        if self.delegation:
            with self.noting_faults():
                self._recorder.record_open_calls(self.delegation)
            with self.noting_faults():
                if self.fault:
                    self.delegation.note_fault(self.fault)
                ending, detail = self.signals.ending(status, summary)
                if timed_out_in_review:
                    ending = "completed"
                if ending == "interrupted":
                    self.delegation.note_stop()
                return ChildVerdict.of(self.delegation.finish(self.report, ending, detail=detail))
        return ChildVerdict.of_fault(self.fault, self.report or summary)
