"""Which of the top-level agent's turns are watched, and as what."""

from __future__ import annotations

from typing import Any

from delegate_verify.hosts.api import Recent, limits

from . import delivery, runtime
from .batches import Batches, settings_may_say
from .cards import Card, card_id
from .goals import GoalRun, Goals
from .own_work import OwnWork, Turn
from .replies import CronRun, PlainTurn


class TopLevel:
    def __init__(self, ctx: Any, batches: Batches) -> None:
        self.goals = Goals(ctx, batches)
        self.by_task: Recent[OwnWork] = Recent(limits.HOST_MEMORY_ENTRIES)
        """Only for the length of a turn. Hermes's skill review has the same session id, but another task id."""
        self.by_conversation: Recent[OwnWork] = Recent(limits.HOST_MEMORY_ENTRIES)
        self.card: Card | None = None
        """That of this worker process, which a child could try to complete too."""
        self._ctx, self._batches = ctx, batches

    def start_turn(self, turn: Turn) -> str | None:
        """Text to add to the user's message, or None."""
        work = self.by_conversation.get(turn.conversation)
        if work:
            self.by_task.drop(work.task_id)
        if work and (not work.goes_on(turn) or (isinstance(work, PlainTurn) and self._has_a_goal(turn))):
            self._close(work)
            work = None
        if (work := work or self._begin(turn)) is None:
            return None
        self.by_task.put(turn.task_id, work)
        self.by_conversation.put(turn.conversation, work)
        with work.noting_faults():
            return work.start_turn(turn)
        return None

    def end_turn(self, task_id: str, *, interrupted: bool) -> None:
        if work := self.by_task.get(task_id):
            self.by_task.drop(task_id)
            work.end_turn(interrupted=interrupted)
            if isinstance(work, CronRun):
                self._close(work)

    def _close(self, work: OwnWork) -> None:
        self.by_conversation.drop(work.conversation)
        work.close()

    def _begin(self, turn: Turn) -> OwnWork | None:
        """The cheapest test comes first, so that a turn with nothing to watch does not load the core."""
        batches = self._batches
        if turn.platform == "cron":
            if not _is_in_scope("cron"):
                return None
            return CronRun(batches, turn, runtime.cron_prompt(self._ctx, turn.session_id))
        if card_id():
            if self.card is None and _is_in_scope("kanban"):
                self.card = Card(batches, turn, self._ctx.dispatch_tool)
            return self.card
        if self._has_a_goal(turn):
            return GoalRun(batches, turn, self.goals)
        if settings_may_say("turns") and _is_in_scope("turns") and not delivery.completed_units(turn.text):
            return PlainTurn(batches, turn, turn.text)
        return None

    @staticmethod
    def _has_a_goal(turn: Turn) -> bool:
        return getattr(runtime.goal(turn.session_id), "status", None) == "active" and _is_in_scope("goals")


def _is_in_scope(scope: str) -> bool:
    from delegate_verify.hosts.api import read_settings

    return scope in read_settings(runtime.settings())[0].scope
