"""One task of a `delegate_task` call, and the subagent that works on it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any

from delegate_verify.hosts import api

from .ending import Reply, Signals, join_answers
from .faults import containing_faults
from .judge import AgentModel
from .recorder import Recorder, ToolUse
from .usage import Usage

if TYPE_CHECKING:
    from delegate_verify import Delegation, Envelope, Workspace

_POSTSCRIPT_LEFT_OUT = "Hermes asked for a second answer, which did not fit the budget and is only in the transcript"


@dataclass(eq=False)
class Child:
    """Passes what the hooks see of one subagent on to its delegation in the core."""

    goal: str
    delegation: Delegation | None
    """None when the core failed before the child started."""
    enforced: bool
    """False if the child is only observed, in which case nothing that a model sees may change."""
    fault: str = ""
    task_id: str = ""
    """Empty until Hermes has started the subagent."""
    session_id: str = ""
    """The id at the start. Compaction may give the conversation a new one."""
    has_own_directory: bool = False
    """True if Hermes put the child somewhere else than its parent, as in a worktree."""
    attach_when_placed: Callable[[], None] | None = None
    """Takes the baseline. That has to wait, since Hermes announces a child before it chooses the child's directory."""
    unread_steers: list[str] = field(default_factory=list)
    signals: Signals = field(default_factory=Signals)
    usage: Usage = field(default_factory=Usage)
    has_stopped: bool = False
    envelope: Envelope | None = None
    _answer_in_review: Reply | None = None
    """The final answer, from the start of its review until the child is sent back or asked again."""
    _recorder: Recorder = field(default_factory=Recorder)
    _attaching: Lock = field(default_factory=Lock)
    _finishing: Lock = field(default_factory=Lock)

    def noting_faults(self) -> AbstractContextManager[None]:
        """Returns a context that swallows an error and notes it as this child's fault, since evidence may be lost."""
        return containing_faults("watching a subagent", self.note_fault)

    def note_fault(self, reason: str) -> None:
        """Keeps the first error of ours in watching this child. Any such error rules out success."""
        if not self.fault:
            self.fault = reason

    def attach(self, workspace: Workspace | None) -> None:
        """Has the core take the baseline of the workspace, against which the child's changes will be found."""
        if self.delegation:
            self._recorder.start_directory = workspace.cwd if workspace else ""
            self.delegation.attach(workspace, session=self.session_id)

    def _ensure_attached(self) -> None:
        """Takes the workspace's baseline snapshot once, at the first sign that the child is at work."""
        with self._attaching, self.noting_faults():
            attach, self.attach_when_placed = self.attach_when_placed, None
            if attach:
                attach()

    def note_request(self, provider: str, model: AgentModel, last_message: str) -> None:
        """Notes that the child is calling its model, and adds the steers that it is about to read to its task."""
        self._ensure_attached()
        self.signals.note_request(last_message)
        self._answer_in_review = None
        if not self.delegation:
            return
        self.delegation.note_turn()
        self.delegation.note_model("child", model.for_the_core())
        # A steer that comes after the last request is never read, and so is no part of the task.
        while self.unread_steers:
            self.delegation.amend(self.unread_steers.pop(0))
        # An ACP agent reads, writes and runs things that no hook sees.
        if provider.endswith("acp"):
            self.delegation.note_gap()

    def screen(self, use: ToolUse) -> str | None:
        """Returns the reason to block a tool call that the child is about to make, or None."""
        self._ensure_attached()
        return self._recorder.screen(self.delegation, use) if self.delegation else None

    def record(self, use: ToolUse, result: Any, *, blocked: bool) -> None:
        """Adds a finished tool call to the evidence."""
        self._ensure_attached()
        if self.delegation:
            self._recorder.record(self.delegation, use, result, blocked=blocked)

    def review(self, text: str) -> str | None:
        """Has the child's final answer checked. Returns the text that sends the child back, or None if it may stand."""
        if self.delegation is None or not self.signals.awaits_reply:
            return None
        self._ensure_attached()
        answer = Reply.split(text)
        self._answer_in_review = answer
        send_back = self.delegation.review(self._report_ending_in(answer.report))
        if send_back:
            self._answer_in_review = None
            self.signals.earlier_answers.clear()
        return send_back

    @property
    def report(self) -> str:
        """The child's report, as of its latest final answer."""
        return self._report_ending_in(self.signals.last_answer)

    def _report_ending_in(self, answer: str) -> str:
        """Returns the report: this answer, after any earlier ones in the turn that Hermes made the child add to.

        If only those additions put the report over its budget, the first answer stands alone, with a warning.
        """
        earlier = self.signals.earlier_answers
        report = join_answers([*earlier, answer])
        if not earlier or self.delegation is None:
            return report
        first = join_answers([earlier[0], ""])
        if self.delegation.will_withhold(report) and not self.delegation.will_withhold(first):
            self.delegation.note_warning(_POSTSCRIPT_LEFT_OUT)
            return first
        return report

    def capture(self, text: str) -> str | None:
        """Keeps the child's whole reply. Returns a stub to replace it if it is enforced and over budget, or else None.

        Hermes stores a background result as it is, and compaction and memory providers read that past any middleware.
        """
        if not self.signals.awaits_reply:
            return None
        self.signals.reply = Reply.split(text)
        self.signals.awaits_reply = False
        if self.delegation is None or not self.enforced:
            return None
        if self.delegation.will_withhold(self.report):
            return f"[This report is over its budget and was withheld. Its envelope is {self.delegation.id}.]"
        return None

    def end_turn(self, *, completed: bool, interrupted: bool, failed: bool) -> None:
        """Notes how the child's turn ended, and has a child in its own worktree judged at once.

        Hermes removes an unchanged worktree before it says that the child has stopped. The core keeps that verdict.
        """
        self.signals.note_turn_end(completed=completed, interrupted=interrupted, failed=failed)
        if self.has_own_directory and self.signals.reply:
            with self._finishing:
                if self.envelope is None:
                    self.has_stopped = True
                    self._judge(status="completed", summary="")

    def discard(self) -> None:
        """Drops the delegation of a task that Hermes never started, so that it gets no verdict."""
        if self.delegation:
            self.delegation.discard()

    def finish(self, status: str, summary: str = "") -> Envelope:
        """Returns the child's envelope, given Hermes's status and summary. Only the first call judges the work."""
        self.has_stopped = True
        with self._finishing:
            if self.envelope is None:
                self.envelope = self._judge(status, summary)
            return self.envelope

    def _judge(self, status: str, summary: str) -> Envelope:
        """Gives the core the child's report and how it ended. Returns the envelope, or a fallback if the core fails."""
        # Hermes's clock goes on while the checks and the judge work, which is no fault of the child's.
        timed_out_in_review = status == "timeout" and self._answer_in_review is not None
        if timed_out_in_review:
            self.signals.reply = self._answer_in_review
        elif self.signals.reply is None and self.signals.completed:
            self.signals.reply = Reply.split(summary)
        self._ensure_attached()
        if self.delegation:
            with self.noting_faults():
                self._recorder.record_open_calls(self.delegation)
            with self.noting_faults():
                if self.fault:
                    self.delegation.note_fault(self.fault)
                self.usage.report_to(self.delegation)
                ending, detail = self.signals.ending(status, summary)
                if timed_out_in_review:
                    ending = "completed"
                if ending == "interrupted":
                    # The stop was on purpose, so the envelope will not advise a fresh subagent.
                    self.delegation.note_stop()
                return self.delegation.finish(self.report, ending, detail=detail)
        return api.fault_envelope(self.fault, self.report or summary)
