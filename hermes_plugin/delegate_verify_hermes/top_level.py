"""Decides which of the top-level agent's turns are watched, and as what."""

from __future__ import annotations

from typing import Any

from delegate_verify.hosts import api
from delegate_verify.hosts.api import Recent, limits

from . import delivery, runtime
from .background import Background
from .cards import Card, card_id
from .core import Core, settings_mention
from .goals import GoalRun, Goals
from .own_work import OwnWork, Turn
from .replies import CronRun, PlainTurn


class TopLevel:
    """The top-level work that is being watched, at most one piece for each conversation."""

    def __init__(self, ctx: Any, core: Core, background: Background) -> None:
        self.goals = Goals(ctx, core)
        self.by_task: Recent[OwnWork] = Recent(limits.HOST_MEMORY_ENTRIES)
        """Filled only for the length of a turn. Hermes's skill review has the same session id, but another task id."""
        self.by_conversation: Recent[OwnWork] = Recent(limits.HOST_MEMORY_ENTRIES)
        self.card: Card | None = None
        """The card of this worker process, which a child could try to complete too."""
        self._ctx = ctx
        self._core = core
        self._background = background

    def start_turn(self, turn: Turn) -> str | None:
        """Starts to watch a turn if it belongs to work in scope. Returns text to add to the user's message, or None."""
        work = self._continued_work(turn) or self._new_work(turn)
        if work is None:
            return None
        self.by_task.put(turn.task_id, work)
        self.by_conversation.put(turn.conversation, work)
        with work.noting_faults():
            return work.start_turn(turn)
        return None

    def _continued_work(self, turn: Turn) -> OwnWork | None:
        """Returns the conversation's earlier work if this turn continues it. Otherwise that work is closed."""
        work = self.by_conversation.get(turn.conversation)
        if work is None:
            return None
        self.by_task.drop(work.task_id)
        gives_way_to_a_goal = isinstance(work, PlainTurn) and _has_a_watched_goal(turn)
        if work.continues_in(turn) and not gives_way_to_a_goal:
            return work
        self._close(work)
        return None

    def _new_work(self, turn: Turn) -> OwnWork | None:
        """Returns the cron run, card, goal or plain turn that this turn begins, or None if it is not to be watched.

        The cheapest test comes first each time, so that a turn with nothing to watch does not load the core.
        """
        if turn.platform == "cron":
            if not _is_in_scope("cron"):
                return None
            return CronRun(self._core, self._background, turn, runtime.cron_job(self._ctx, turn.session_id))
        if card_id():
            if self.card is None and _is_in_scope("kanban"):
                self.card = Card(self._core, self._background, turn, self._ctx.dispatch_tool)
            return self.card
        if _has_a_watched_goal(turn):
            return GoalRun(self._core, self._background, turn, self.goals)
        if not settings_mention("turns") or delivery.completed_units(turn.text):
            return None
        return PlainTurn(self._core, self._background, turn, turn.text) if _is_in_scope("turns") else None

    def end_turn(self, task_id: str, *, interrupted: bool) -> None:
        """Ends the turn of the work with this task id, and closes a cron run, which has only one."""
        if work := self.by_task.get(task_id):
            self.by_task.drop(task_id)
            work.end_turn(interrupted=interrupted)
            if isinstance(work, CronRun):
                self._close(work)

    def _close(self, work: OwnWork) -> None:
        """Stops watching this work, and forgets it as its conversation's current work."""
        self.by_conversation.drop(work.conversation)
        work.close()


def _has_a_watched_goal(turn: Turn) -> bool:
    """True if the turn's session has an active `/goal`, and the `scope` setting includes goals."""
    return getattr(runtime.goal(turn.session_id), "status", None) == "active" and _is_in_scope("goals")


def _is_in_scope(scope: str) -> bool:
    """True if the `scope` setting lists this kind of work."""
    settings, _problems = api.read_settings(runtime.settings())
    return scope in settings.scope
