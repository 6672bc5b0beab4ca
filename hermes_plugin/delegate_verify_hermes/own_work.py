"""The top-level agent's own work, which is watched as a child's is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from . import runtime
from .ending import Signals
from .recorder import Recorder, ToolUse
from .shapes import dig
from .typed_text import text_of
from .verdict import describe, log

if TYPE_CHECKING:
    from delegate_verify import TopLevelRun

    from .batches import Batches
    from .model_responses import Answer


class Turn(NamedTuple):
    """As it begins."""

    conversation: str
    session_id: str
    task_id: str
    platform: str
    message: Any
    history: list[Any]

    @property
    def text(self) -> str:
        return text_of(self.message)


class OwnWork:
    """It may last several turns. Its run begins at the first need, so work that calls no tool opens no workspace."""

    kind: ClassVar[Literal["goal", "cron", "kanban", "turn"]]

    def __init__(self, batches: Batches, turn: Turn, task: str) -> None:
        self.conversation, self.session_id, self.task_id = turn.conversation, turn.session_id, turn.task_id
        self.signals = Signals()
        self.notices: list[str] = []
        """For the user, with this turn's reply."""
        self.run: TopLevelRun | None = None
        self._batches, self._task = batches, task
        self._shown = [*(text_of(dig(message, "content")) for message in turn.history), turn.text]
        self._follows_other_calls = any(dig(message, "role") == "tool" for message in turn.history)
        self._recorder = Recorder()
        self._has_begun = False
        self._beginning = Lock()

    def goes_on(self, turn: Turn) -> bool:
        """Whether this later turn is part of it."""
        return False

    def start_turn(self, turn: Turn) -> str | None:
        """Text to add to the user's message, or None."""
        self.session_id, self.task_id, self.signals = turn.session_id, turn.task_id, Signals()
        if self.run:
            self.run.note_given(turn.text)
        elif self._has_begun:
            # The user had turned verification off, and may have turned it on since.
            self._has_begun, self._follows_other_calls = False, True
        return None

    def begun(self) -> TopLevelRun | None:
        """None after `/verify off`."""
        with self._beginning:
            if not self._has_begun:
                self._has_begun = True
                self._begin()
        return self.run

    def _begin(self) -> None:
        workspace = self._batches.workspace(self.task_id, runtime.shell_directory(self.task_id))
        self.run = self._batches.verifier_for(self.conversation).begin_run(
            self.kind, self._task, conversation=self.conversation, workspace=workspace
        )
        if self.run:
            self._recorder.start_directory = workspace.cwd if workspace else ""
            self.run.attach(workspace, session=self.conversation, complete=not self._follows_other_calls)
            self.run.note_given("\n".join(self._shown))
            self.name_its_model()

    def name_its_model(self) -> None:
        """Tells the core which model this agent now runs on."""
        if self.run:
            self._batches.name_the_parents_model(self.run, self.task_id)

    def screen(self, use: ToolUse) -> str | None:
        run = self.begun()
        return self._recorder.screen(run, use) if run else None

    def record(self, use: ToolUse, result: Any, *, blocked: bool) -> None:
        if run := self.begun():
            self._recorder.record(run, use, result, blocked=blocked)

    def judge_answer(self, answer: Answer, *, can_refuse: bool) -> str | None:
        """A reason to refuse the final answer, or None."""
        return None

    def deliver(self, reply: str) -> str:
        """The reply as the user should get it, before the notices."""
        return reply

    def is_unseen(self, reply: str) -> bool:
        """True if nobody will be shown this reply, so that a notice in it would be lost."""
        return False

    def end_turn(self, *, interrupted: bool) -> None:
        """Also for a turn that has no reply."""

    def close(self) -> None:
        if self.run:
            self.run.discard()

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.exception("delegate-verify lost track of a %s", self.kind)
            self.note_fault(describe(error))

    def note_fault(self, reason: str) -> None:
        notice = f"delegate-verify failed ({reason}), so this work is unverified."
        self.notices += [notice] * (notice not in self.notices)
        if self.run:
            self.run.note_fault(reason)

    @property
    def waits_for_children(self) -> bool:
        return self._batches.has_results_to_come(self.conversation)
