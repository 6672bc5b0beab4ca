"""Each `delegate_task` call: its tasks go out with their briefs, and its result comes back with their envelopes."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import deepcopy
from typing import Any, NamedTuple

from delegate_verify import ContractError

from . import arguments, delivery, model_requests, runtime, versions
from .agents import Agents
from .background import Background
from .child import Child
from .children import Batch
from .conversations import ConversationIds
from .core import Core
from .faults import containing_faults, describe, log
from .shapes import Json, as_list, as_object, as_text


class CallKey(NamedTuple):
    """Identifies one `delegate_task` call."""

    session_id: str
    tool_call_id: str


_running_call: ContextVar[CallKey | None] = ContextVar("running_call", default=None)
"""The `delegate_task` call that our middleware is wrapped around in this context."""


class DelegateCalls:
    """The `delegate_task` calls that have begun and not yet returned."""

    def __init__(self, core: Core, agents: Agents, background: Background, conversations: ConversationIds) -> None:
        self._core = core
        self._agents = agents
        self._children = agents.children
        self._background = background
        self._conversations = conversations
        self._batches: dict[CallKey, Batch] = {}

    def run(self, key: CallKey, args: Json, task_id: str, next_call: Callable[[Json], Any]) -> Any:
        """Runs a `delegate_task` call with the briefs added, and returns its result with the envelopes in it.

        `pre_tool_call` comes before this middleware on Hermes 0.19, and later inside it, under a time limit. The call
        begins in whichever is first, so that the wait for its draft or its container is never timed.
        """
        if _running_call.get() == key:
            return next_call(args)
        with self._agents.noting_faults("beginning a delegation", task_id):
            directive = self.begin(key, deepcopy(args), task_id) or {}
            if directive.get("action") == "block":
                return json.dumps({"error": directive["message"]}, ensure_ascii=False)
            args = directive.get("args", args)
        result = self._call_hermes(key, args, next_call)
        with containing_faults("noting a steer"):
            self._note_steer(args, as_object(result))
        batch = self._batches.pop(key, None) or self._unseen_batch(key, as_object(result))
        return self._deliver(batch, result) if batch else result

    def _call_hermes(self, key: CallKey, args: Json, next_call: Callable[[Json], Any]) -> Any:
        """Lets Hermes run the call. If that raises or is interrupted, the call's children get their verdicts first."""
        token = _running_call.set(key)
        try:
            return next_call(args)
        except BaseException as error:
            if batch := self._batches.pop(key, None):
                status = "error" if isinstance(error, Exception) else "interrupted"
                with containing_faults("ending a delegation"):
                    self._children.close(batch, {"error": describe(error)}, status)
            raise
        finally:
            _running_call.reset(token)

    def begin(self, key: CallKey, args: Json, task_id: str) -> Json | None:
        """Begins a delegation for each task of the call, and writes the briefs into `args`.

        Returns the directive for `pre_tool_call`, which blocks the call if a contract is invalid. None leaves it as is.
        """
        if key in self._batches:
            return None
        tasks = arguments.read_tasks(args)
        if not tasks:
            return None
        parent = self._parent_of(key, task_id)
        try:
            batch = self._open_batch(tasks, arguments.shared_contract(args), parent, task_id)
        except ContractError as error:
            return {"action": "block", "message": f"No subagent was started. {error}"}
        self._batches[key] = batch
        delegations = [child.delegation for child in batch.children if child.delegation and child.enforced]
        if not delegations:
            return None
        try:
            arguments.inject(args, delegations)
        except Exception as error:
            for child in batch.children:
                child.note_fault(describe(error))
            raise
        return {"action": "modify", "args": args}

    def _parent_of(self, key: CallKey, task_id: str) -> str:
        """Returns the name of the delegating conversation. At the top level, the core is told of its goal too."""
        if delegating_child := self._children.by_task.get(task_id):
            return self._conversations.remember(delegating_child.session_id)
        parent = self._conversations.remember(key.session_id)
        with containing_faults("reading the conversation's goal"):
            self._agents.top_level.goals.sync_to_core(parent, key.session_id)
        return parent

    def _open_batch(self, tasks: Sequence[Json], shared_contract: Any, parent: str, task_id: str) -> Batch:
        """Has the core begin the tasks, and returns them as a batch. Raises `ContractError` to refuse the call.

        After any other error the children still run, but each carries the fault and so cannot succeed.
        """
        batch = Batch(parent, children=[])
        try:
            batch.inherited_directory = versions.directory(task_id)
            workspace = self._core.open_workspace(task_id, runtime.shell_directory(task_id))
            batch.cwd = workspace.cwd if workspace else ""
            asked = [arguments.to_task(task, shared_contract) for task in tasks]
            verifier = self._core.verifier_for(parent)
            delegations = verifier.begin_batch(asked, parent=parent, workspace=workspace)
            tools = model_requests.usable_tools(self._core.offered_tools.get(task_id) or [])
            for delegation in delegations:
                delegation.note_tools(tools)
                self._core.note_parent_model(delegation, task_id)
                batch.children.append(Child(delegation.goal, delegation, delegation.enforced))
        except Exception as error:
            if isinstance(error, ContractError) and self._core.is_enforcing(parent):
                raise
            log.exception("delegate-verify could not begin a delegation")
            batch.children = [self._unwatched_child(task["goal"], parent, describe(error)) for task in tasks]
        return batch

    def _unseen_batch(self, key: CallKey, result: Json) -> Batch | None:
        """Returns a batch marked as unverified for a call whose children ran without `begin`. None if none ran."""
        entries = as_list(result.get("results"))
        if not entries and result.get("status") != "dispatched":
            return None
        parent = self._conversations.name(key.session_id)
        fault = "the call was not seen before it ran"
        return Batch(parent, [self._unwatched_child("", parent, fault) for _ in range(max(len(entries), 1))])

    def _unwatched_child(self, goal: str, parent: str, fault: str) -> Child:
        """Returns a child of which the core knows nothing. When enforcing, the user will be told of the fault."""
        is_enforcing = self._core.is_enforcing(parent)
        if is_enforcing:
            self._core.untold_faults.put(parent, fault)
        return Child(goal, delegation=None, enforced=is_enforcing, fault=fault)

    def start_child(self, parent_session_id: str, goal: str, task_id: str, session_id: str) -> None:
        """Matches a subagent that Hermes has started to the call that asked for it, if we have seen that call."""
        key = _running_call.get()
        if key not in self._batches:
            # A hook that Hermes runs on a thread of its own does not see the context variable.
            parents_calls = [key for key in list(self._batches) if key.session_id == parent_session_id]
            key = parents_calls[-1] if parents_calls else None
        batch = self._batches.get(key) if key else None
        if batch:
            self._conversations.remember(session_id)
            self._children.start(batch, goal, task_id, session_id)

    def end_outside_middleware(self, key: CallKey, result: Any) -> None:
        """Ends a call that began here and never reached `run`: something else refused it, or no middleware runs."""
        if _running_call.get() == key:
            return
        if batch := self._batches.pop(key, None):
            self._deliver(batch, result)

    def _note_steer(self, args: Json, result: Json) -> None:
        """If the call queued a steer for a running child, keeps its text, which will become part of that task."""
        if (result.get("action"), result.get("status")) != ("steer", "queued"):
            return
        if child := self._children.by_task.get(as_text(result.get("subagent_id"))):
            child.unread_steers.append(as_text(args.get("message")))

    def _deliver(self, batch: Batch, result: Any) -> Any:
        """Returns the tool's result as the parent should get it, with an envelope for each task that has ended."""
        fields = as_object(result)
        try:
            if fields.get("status") == "dispatched":
                self._background.expect(batch, fields)
                return delivery.dispatch_result(fields, batch.children) or result
            self._children.close(batch, fields)
            if any(child.enforced and child.envelope for child in batch.children):
                return delivery.inline_result(fields, batch.children)
            return result
        except Exception as error:
            log.exception("delegate-verify could not deliver its envelopes")
            return delivery.unverified_result(result, batch.children, describe(error))
