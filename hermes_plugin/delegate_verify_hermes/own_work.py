"""The top-level agent's own work, which is watched as a child's is."""

from __future__ import annotations

from contextlib import AbstractContextManager
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from . import runtime
from .background import Background
from .core import Core
from .ending import Signals
from .faults import containing_faults, fault_notice
from .model_responses import Answer
from .recorder import Recorder, ToolUse
from .shapes import dig, text_of

if TYPE_CHECKING:
    from delegate_verify import TopLevelRun


class Turn(NamedTuple):
    """What Hermes says of a top-level turn as it begins."""

    conversation: str
    session_id: str
    task_id: str
    platform: str
    message: Any
    history: list[Any]

    @property
    def text(self) -> str:
        """The text of the message that begins the turn, without its images."""
        return text_of(self.message)


class OwnWork:
    """The base class of a goal, a kanban card, a cron run and a plain turn. The work may last several turns.

    Its run in the core begins at the first need, so work that calls no tool opens no workspace.
    """

    kind: ClassVar[Literal["goal", "cron", "kanban", "turn"]]

    def __init__(self, core: Core, background: Background, turn: Turn, task: str) -> None:
        """Keeps the task, and what the agent has been shown so far, until `ensure_run` begins the run in the core."""
        self.conversation = turn.conversation
        self.session_id = turn.session_id
        self.task_id = turn.task_id
        self.signals = Signals()
        self.notices: list[str] = []
        """Lines for the user, to go with this turn's reply."""
        self.has_notified_the_user = False
        self.run: TopLevelRun | None = None
        self._core = core
        self._background = background
        self._task = task
        self._texts_given = [*(text_of(dig(message, "content")) for message in turn.history), turn.text]
        self._follows_unrecorded_calls = any(dig(message, "role") == "tool" for message in turn.history)
        self._recorder = Recorder()
        self._has_begun = False
        self._beginning = Lock()

    def continues_in(self, turn: Turn) -> bool:
        """True if this later turn is part of the same work. By default work lasts one turn; subclasses differ."""
        return False

    def start_turn(self, turn: Turn) -> str | None:
        """Notes that a turn of this work begins. A subclass may return text to add to the user's message."""
        self.session_id, self.task_id = turn.session_id, turn.task_id
        self.signals = Signals()
        if self.run:
            self.run.note_given(turn.text)
        elif self._has_begun:
            # The user had turned verification off, and may have turned it on since.
            self._has_begun = False
            self._follows_unrecorded_calls = True
        return None

    def ensure_run(self) -> TopLevelRun | None:
        """Returns this work's run in the core, which is begun on the first call. None after `/verify off`."""
        with self._beginning:
            if not self._has_begun:
                self._has_begun = True
                self._begin_run()
        return self.run

    def _begin_run(self) -> None:
        """Has the core begin a run for this work, take its baseline, and note what the agent has been told so far."""
        workspace = self._core.open_workspace(self.task_id, runtime.shell_directory(self.task_id))
        verifier = self._core.verifier_for(self.conversation)
        self.run = verifier.begin_run(self.kind, self._task, conversation=self.conversation, workspace=workspace)
        if self.run is None:
            return
        self._recorder.start_directory = workspace.cwd if workspace else ""
        self.run.attach(workspace, session=self.conversation, complete=not self._follows_unrecorded_calls)
        self.run.note_given("\n".join(self._texts_given))
        self.note_request()

    def note_request(self) -> None:
        """Tells the core that this agent is calling its model again, and which model, since the judge asks that one."""
        if self.run:
            self.run.note_turn()
            self._core.note_parent_model(self.run, self.task_id)

    def screen(self, use: ToolUse) -> str | None:
        """Returns the reason to block a tool call that the agent is about to make, or None."""
        run = self.ensure_run()
        return self._recorder.screen(run, use) if run else None

    def record(self, use: ToolUse, result: Any, *, blocked: bool) -> None:
        """Adds a finished tool call to the evidence."""
        if run := self.ensure_run():
            self._recorder.record(run, use, result, blocked=blocked)

    def review_answer(self, answer: Answer, *, can_refuse: bool) -> str | None:
        """Returns a reason to refuse the agent's final answer, or None. Only a goal ever does."""
        return None

    def deliver(self, reply: str) -> str:
        """Returns the reply unchanged, and sends nothing. A subclass may judge the work here, or edit the reply."""
        return reply

    def is_unseen(self, reply: str) -> bool:
        """True if nobody will be shown this reply, so that a notice in it would be lost. Only a cron run's can be."""
        return False

    def end_turn(self, *, interrupted: bool) -> None:
        """Called at the end of every turn, also one with no reply, so that a subclass can finish its run."""

    def close(self) -> None:
        """Stops watching this work. Any verdict that is already stored stays."""
        if self.run:
            self.run.discard()

    def noting_faults(self) -> AbstractContextManager[None]:
        """Returns a context that swallows an error and notes it as this work's fault, since evidence may be lost."""
        return containing_faults(f"watching a {self.kind}", self.note_fault)

    def note_fault(self, reason: str) -> None:
        """Tells the user and the core that an error of ours has left this work unverified."""
        notice = fault_notice(reason)
        if notice not in self.notices:
            self.notices.append(notice)
        if self.run:
            self.run.note_fault(reason)

    @property
    def waits_for_children(self) -> bool:
        """True while this conversation has background children whose results have not arrived."""
        return self._background.has_results_to_come(self.conversation)
