"""The `delegate_task` calls under way, from their arguments to the delivery of their envelopes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from threading import Lock
from typing import TYPE_CHECKING, Any

from delegate_verify.hosts.api import Recent, limits

from . import lost_work, model_requests, runtime, versions
from .arguments import context_of
from .child import Child
from .held_messages import HeldMessages
from .judge import AgentModel, ask_the_default_model
from .shapes import Json, as_list, as_object, as_text
from .verdict import ChildVerdict, describe, log

if TYPE_CHECKING:
    from delegate_verify import Delegation, Verifier, Workspace

# Hermes gives a parent the first of these that it finds, and a child none.
_HOUSE_RULES = (".hermes.md", "HERMES.md", "AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")

CallKey = tuple[str, str]
"""A session id and a tool call id."""


@dataclass
class Batch:
    parent: str
    cwd: str
    children: list[Child]
    inherited_directory: str = ""
    """What Hermes will hand to each child, unless it gives the child a worktree."""
    overdue: bool = False
    """Its parent has begun a turn since it finished, and that turn was not its delivery."""

    @property
    def is_finished(self) -> bool:
        """Already while it is being judged, since the core knows of a failure before the last verdict is here."""
        return any(child.has_stopped for child in self.children)


class Batches:
    def __init__(self, ctx: Any) -> None:
        self.by_call: dict[CallKey, Batch] = {}
        self.by_task: dict[str, Child] = {}
        self.by_session: dict[str, Child] = {}
        self.models: Recent[AgentModel] = Recent(limits.HOST_MEMORY_ENTRIES)
        """The model of every agent, parent or child, by its task id."""
        self.offered_tools: Recent[list[str]] = Recent(limits.HOST_MEMORY_ENTRIES)
        """Those in the latest request of every agent that can delegate. Its children get no others."""
        self.held = HeldMessages()
        self.loaded_verifier: Verifier | None = None
        self._ctx = ctx
        self._loading = Lock()
        self._undelivered: Recent[Batch] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._delivered: Recent[list[ChildVerdict]] = Recent(limits.HOST_MEMORY_ENVELOPES)

    @property
    def verifier(self) -> Verifier:
        with self._loading:
            if self.loaded_verifier is None:
                from delegate_verify import Verifier
                from delegate_verify.hosts.api import read_judge_key_with

                read_judge_key_with(runtime.secret)
                self.loaded_verifier = Verifier(
                    runtime.settings,
                    host="hermes",
                    ask=lambda question: ask_the_default_model(self._ctx.llm, question),
                    can_steer=False,
                    house_rules=_HOUSE_RULES,
                )
            return self.loaded_verifier

    def verifier_for(self, conversation: str) -> Verifier:
        """Returns the core, once it has all that the user has said in this conversation."""
        self.held.hand_over(conversation, self.verifier)
        return self.verifier

    def is_enforcing(self, parent: str) -> bool:
        """Asked on every request to a model, so the core is loaded for it only where it could say no."""
        try:
            return (self.loaded_verifier is None and not settings_may_say("observe")) or self.verifier.is_enforcing(
                parent
            )
        except Exception:
            log.exception("delegate-verify cannot read its mode")
            return as_object(runtime.settings()).get("mode") != "observe"

    def begin(self, key: CallKey, tasks: Sequence[Json], shared: Any, parent: str, task_id: str) -> Batch:
        """Raises `ContractError` to refuse the call. After any other error the children run, and cannot succeed."""
        from delegate_verify import ContractError

        cwd = inherited = ""
        try:
            from delegate_verify import Task

            inherited = versions.directory(task_id)
            workspace = self.workspace(task_id, runtime.shell_directory(task_id))
            cwd = workspace.cwd if workspace else ""
            asked = [Task(task["goal"], task.get("contract"), context_of(task), task, shared=shared) for task in tasks]
            begun = self.verifier_for(parent).begin_batch(asked, cwd=cwd or None, parent=parent, workspace=workspace)
            tools = model_requests.usable_tools(self.offered_tools.get(task_id) or [])
            for delegation in begun:
                delegation.note_tools(tools)
                self.name_the_parents_model(delegation, task_id)
            children = [Child(delegation.goal, delegation, delegation.enforced) for delegation in begun]
        except Exception as error:
            enforcing = self.is_enforcing(parent)
            if enforcing and isinstance(error, ContractError):
                raise
            log.exception("delegate-verify could not begin a delegation")
            children = [Child(task["goal"], None, enforcing, describe(error)) for task in tasks]
        batch = self.by_call[key] = Batch(parent, cwd, children, inherited)
        return batch

    def name_the_parents_model(self, delegation: Delegation, task_id: str) -> None:
        if model := self.models.get(task_id):
            delegation.note_model("parent", model.for_the_core())

    def unseen(self, parent: str, result: Json) -> Batch | None:
        """For a call that ran children although it never began here."""
        if not (entries := as_list(result.get("results"))) and result.get("status") != "dispatched":
            return None
        enforcing = self.is_enforcing(parent)
        return Batch(
            parent, "", [Child("", None, enforcing, "the call was not seen before it ran") for _ in entries or [0]]
        )

    def workspace(self, task_id: str, cwd: str) -> Workspace | None:
        from .backend import Terminal, open_workspace

        if not cwd and runtime.is_local():
            cwd = versions.starting_directory(self._ctx)
        return open_workspace(Terminal(self._ctx.dispatch_tool, task_id), cwd)

    def start(self, batch: Batch, goal: str, task_id: str, session_id: str) -> None:
        """Children start in the order of their tasks, but a newer Hermes may refuse one task and go on."""
        waiting = [child for child in batch.children if not child.task_id]
        if child := next((child for child in waiting if child.goal == goal), waiting[0] if waiting else None):
            child.task_id, child.session_id = task_id, session_id
            self.by_task[task_id] = self.by_session[session_id] = child
            child.attach_when_placed = lambda: self._attach(child, batch)

    def _attach(self, child: Child, batch: Batch) -> None:
        own = versions.directory(child.task_id) if runtime.is_local() else ""
        child.has_own_directory = own not in ("", batch.inherited_directory, batch.cwd)
        cwd = own if child.has_own_directory else batch.cwd
        model = self.models.get(child.task_id)
        child.attach(self.workspace(child.task_id, cwd) if cwd else None, model.name if model else "")

    def stop(self, child: Child, status: str, summary: str = "") -> ChildVerdict:
        self.by_task.pop(child.task_id, None)
        for session_id, candidate in list(self.by_session.items()):
            if candidate is child:
                self.by_session.pop(session_id, None)
        return child.finish(status, summary)

    def close(self, batch: Batch, result: Json, status: str = "error") -> None:
        """Ends every task that Hermes has not ended and never will."""
        entries = {as_object(entry).get("task_index"): entry for entry in as_list(result.get("results"))}
        for index, child in enumerate(batch.children):
            entry = entries.get(index, result)
            said = as_text(entry.get("summary")) or as_text(entry.get("error"))
            if child.task_id or as_text(entry.get("summary")):
                if not child.task_id:
                    child.fault = child.fault or "Hermes did not announce this subagent, so its work was not seen"
                self.stop(child, as_text(entry.get("status")) or status, said)
            elif child.delegation:
                child.delegation.discard()

    def expect_later(self, batch: Batch, dispatched: Json) -> None:
        """Files the children under the id of the message that will bring their results."""
        inline = {as_object(entry).get("task_index"): entry for entry in as_list(dispatched.get("inline_results"))}
        for index, child in enumerate(batch.children):
            if entry := inline.get(index):
                self.stop(child, as_text(entry.get("status")), as_text(entry.get("summary")))
        for unit in versions.background_units(dispatched):
            indexes = unit.get("task_indexes", set(range(len(batch.children))) - inline.keys())
            children = [child for index, child in enumerate(batch.children) if index in indexes and child.task_id]
            if not children or not all(child.enforced for child in children):
                continue
            name = as_text(unit.get("delegation_id"))
            self._undelivered.put(name, Batch(batch.parent, batch.cwd, children))
            lost_work.keep(name, lost_work.Dispatch(batch.parent, [child.session_id for child in children]))
            for position, child in enumerate(children):
                with child.noting_faults():
                    if child.delegation:
                        child.delegation.link(_ledger_key(name, position))
        self.close(Batch(batch.parent, batch.cwd, [child for child in batch.children if not child.task_id]), {})

    def _awaiting_delivery(self, parent: str) -> list[Batch]:
        return [batch for batch in self._undelivered.values() if batch.parent == parent and batch.is_finished]

    def note_turn(self, parent: str) -> None:
        for batch in self._awaiting_delivery(parent):
            batch.overdue = True

    def has_undelivered_verdict(self, parent: str) -> bool:
        return any(not batch.overdue for batch in self._awaiting_delivery(parent))

    def has_results_to_come(self, parent: str) -> bool:
        return any(batch.parent == parent and not batch.overdue for batch in self._undelivered.values())

    def verdicts(self, unit: str) -> list[ChildVerdict]:
        """For a background result that has arrived. Empty if it was not verified, or only observed."""
        if batch := self._undelivered.get(unit):
            self._delivered.put(unit, [self.stop(child, "error") for child in batch.children])
            self._undelivered.drop(unit)
            lost_work.take(unit)
        verdicts = self._delivered.get(unit)
        if verdicts is None:
            self._judge_what_a_crash_left(unit)
            verdicts = []
            for position in count():
                if not (envelope := self.verifier.find(_ledger_key(unit, position))):
                    break
                verdicts.append(ChildVerdict.of(envelope))
            self._delivered.put(unit, verdicts)
        return verdicts

    def _judge_what_a_crash_left(self, unit: str) -> None:
        if not (dispatch := lost_work.take(unit)):
            return
        for position, session in enumerate(dispatch.sessions):
            if not self.verifier.find(key := _ledger_key(unit, position)):
                lost_work.judge(self.verifier, dispatch.parent, session, key)


def _ledger_key(unit: str, position: int) -> str:
    return f"hermes:{unit}:{position}"


def settings_may_say(word: str) -> bool:
    """False is certain, and is known without loading the core."""
    from delegate_verify.hosts.api import home_folder, read_text

    own_files = (home_folder() / name for name in ("config.yaml", "config.yml"))
    return word in str(runtime.settings()) or any(path.is_file() and word in read_text(path) for path in own_files)
