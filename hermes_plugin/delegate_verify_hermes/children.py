"""The subagents at work: matches each that Hermes starts to its task, and ends it when Hermes does."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from . import runtime, versions
from .child import Child
from .core import Core
from .delivery import entries_by_task
from .shapes import Json, as_text

if TYPE_CHECKING:
    from delegate_verify import Envelope


@dataclass
class Batch:
    """The tasks of one `delegate_task` call, in order."""

    parent: str
    children: list[Child]
    cwd: str = ""
    inherited_directory: str = ""
    """The directory that Hermes will hand to each child, unless it gives the child a worktree."""


class Children:
    """The running children, by the two ids under which Hermes's hooks name an agent."""

    def __init__(self, core: Core) -> None:
        self.by_task: dict[str, Child] = {}
        self.by_session: dict[str, Child] = {}
        self._core = core

    def start(self, batch: Batch, goal: str, task_id: str, session_id: str) -> None:
        """Matches a subagent that Hermes has started to its task, by goal or else by order, and routes hooks to it.

        Children start in the order of their tasks, but a newer Hermes may refuse one task and go on.
        """
        waiting = [child for child in batch.children if not child.task_id]
        if not waiting:
            return
        child = next((child for child in waiting if child.goal == goal), waiting[0])
        child.task_id, child.session_id = task_id, session_id
        self.by_task[task_id] = child
        self.by_session[session_id] = child
        child.attach_when_placed = partial(self._attach, child, batch)

    def _attach(self, child: Child, batch: Batch) -> None:
        """Opens the child's workspace, which is its own worktree if it has one, so that the baseline can be taken."""
        directory = versions.directory(child.task_id) if runtime.is_local() else ""
        child.has_own_directory = directory not in ("", batch.inherited_directory, batch.cwd)
        cwd = directory if child.has_own_directory else batch.cwd
        child.attach(self._core.open_workspace(child.task_id, cwd) if cwd else None)

    def stop(self, child: Child, status: str, summary: str = "") -> Envelope:
        """Stops routing hooks to the child, and returns the verdict on its work."""
        self.by_task.pop(child.task_id, None)
        # Compaction may have given the child several session ids.
        for session_id, candidate in list(self.by_session.items()):
            if candidate is child:
                self.by_session.pop(session_id, None)
        return child.finish(status, summary)

    def close(self, batch: Batch, result: Json, default_status: str = "error") -> None:
        """Ends every task of a call that has returned `result`. A task that never ran is discarded with no verdict."""
        entries = entries_by_task(result.get("results"))
        for index, child in enumerate(batch.children):
            entry = entries.get(index, result)
            summary = as_text(entry.get("summary"))
            if not child.task_id:
                if not summary:
                    child.discard()
                    continue
                child.note_fault("Hermes did not announce this subagent, so its work was not seen")
            status = as_text(entry.get("status")) or default_status
            self.stop(child, status, summary or as_text(entry.get("error")))
