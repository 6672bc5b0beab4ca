"""Begins a `delegate_task` call and gives each task its brief, for which it may wait on the draft."""

from __future__ import annotations

from delegate_verify import ContractError

from . import arguments
from .batches import Batches, CallKey
from .conversations import ConversationIds
from .goals import Goals
from .shapes import Json
from .verdict import describe, log


class Briefing:
    def __init__(self, batches: Batches, conversations: ConversationIds, goals: Goals) -> None:
        self._batches, self._conversations, self._goals = batches, conversations, goals

    def begin(self, key: CallKey, args: Json, task_id: str) -> Json | None:
        """Changes `args` in place. Returns the directive for `pre_tool_call`, or None if the call stays as it is."""
        if key in self._batches.by_call or not (tasks := arguments.read_tasks(args)):
            return None
        session_id, child = key[0], self._batches.by_task.get(task_id)
        parent = self._conversations.remember(child.session_id if child else session_id)
        if not child:
            self._share_the_goal(parent, session_id)
        try:
            batch = self._batches.begin(key, tasks, arguments.shared_contract(args), parent, task_id)
        except ContractError as error:
            return {"action": "block", "message": f"No subagent was started. {error}"}
        delegations = [child.delegation for child in batch.children if child.delegation and child.enforced]
        if not delegations:
            return None
        try:
            arguments.inject(args, delegations)
        except Exception as error:
            for child in batch.children:
                child.fault = describe(error)
            raise
        return {"action": "modify", "args": args}

    def _share_the_goal(self, conversation: str, session_id: str) -> None:
        try:
            self._goals.share(conversation, session_id)
        except Exception:
            log.exception("delegate-verify cannot read the conversation's goal")
