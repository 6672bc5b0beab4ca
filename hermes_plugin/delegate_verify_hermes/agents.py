"""Finds the watched agent that a hook is about, whether that is a child or the top-level agent."""

from __future__ import annotations

from contextlib import AbstractContextManager
from functools import partial

from .child import Child
from .children import Children
from .faults import containing_faults
from .own_work import OwnWork
from .top_level import TopLevel


class Agents:
    """Every agent whose work is being recorded."""

    def __init__(self, children: Children, top_level: TopLevel) -> None:
        self.children = children
        self.top_level = top_level

    def find(self, task_id: str) -> Child | OwnWork | None:
        """Returns the child or the top-level work with this task id, or None if that agent is not watched."""
        return self.children.by_task.get(task_id) or self.top_level.by_task.get(task_id)

    def noting_faults(self, activity: str, task_id: str, session_id: str = "") -> AbstractContextManager[None]:
        """Returns a context that swallows an error and notes it on this agent, whose work then cannot be a success."""
        return containing_faults(activity, partial(self._note_fault, task_id, session_id))

    def _note_fault(self, task_id: str, session_id: str, reason: str) -> None:
        """Notes an error of ours on the watched agent that has either of these ids, if there is one."""
        if agent := self.find(task_id) or self.children.by_session.get(session_id):
            agent.note_fault(reason)
