"""The object that a host keeps for its lifetime: it begins delegations and remembers how they went."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from delegate_verify.contract.goal import Goal
from delegate_verify.contract.house_rules import HOUSE_RULES
from delegate_verify.contract.load import read_call
from delegate_verify.contract.settings import SCOPES, Scope, Settings, read_settings
from delegate_verify.contract.settle import settle
from delegate_verify.contract.task import Task
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import ContractError
from delegate_verify.judge.question import Ask
from delegate_verify.ledger.lookup import alarm_keys
from delegate_verify.lifecycle.chat import answer
from delegate_verify.lifecycle.chat_turn import Sender
from delegate_verify.lifecycle.delegation import Delegation
from delegate_verify.lifecycle.heard import Heard
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.opening import Batch, enforces_delegations, invalid_contract, terms_without_contract
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.lifecycle.reminders import reminder_for
from delegate_verify.lifecycle.top_level import TopLevelRun
from delegate_verify.report.reader import claims_work
from delegate_verify.support.text import shorten, well_formed
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.local import LocalWorkspace

Overrides = Mapping[str, Any] | Settings | None


class Verifier:
    """A host's entry into delegate-verify.

    `settings` is the host's own block, or a function that returns it, and overrides config.yaml key by key. `ask` is
    how the judge reaches the host's own model, and is never called under `judge: off`. `can_steer` says whether a
    parent can talk to a child that has finished. `house_rules` names the files of project rules that the host gives a
    parent and not a child, in its order of choice. `unchecked` names work that the host never lets us see.
    """

    def __init__(
        self,
        settings: Overrides | Callable[[], Overrides] = None,
        *,
        host: str = "api",
        ask: Ask | None = None,
        can_steer: bool = True,
        house_rules: Sequence[str] = HOUSE_RULES,
        unchecked: Sequence[str] = (),
    ) -> None:
        self._overrides = settings
        self._last_overrides: Overrides = None
        self._registry: Registry[Delegation] = Registry(
            host, self._read_settings, ask, can_steer=can_steer, house_rules=house_rules, unchecked=unchecked
        )

    def begin(
        self,
        goal: str,
        contract: Any = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        parent: str | Delegation | None = None,
        context: str = "",
        workspace: Workspace | None = None,
        arguments: Mapping[str, Any] | None = None,
    ) -> Delegation:
        """Begins a delegation, or raises `ContractError`.

        `parent` is the id of the parent's conversation, or the delegation in which the parent is itself the child.
        """
        task = Task(goal, contract, context, arguments)
        return self.begin_batch([task], cwd=cwd, parent=parent, workspace=workspace)[0]

    def begin_batch(
        self,
        tasks: Sequence[Task],
        *,
        cwd: str | os.PathLike[str] | None = None,
        parent: str | Delegation | None = None,
        workspace: Workspace | None = None,
    ) -> list[Delegation]:
        """Begins a delegation for each task of one call. One invalid contract raises `ContractError` for them all."""
        if workspace is None and cwd:
            workspace = LocalWorkspace(cwd)
        return Batch(self._registry, self._lineage(parent), workspace).open(tasks)

    def begin_run(
        self,
        kind: Literal["goal", "cron", "kanban", "turn"],
        task: str,
        *,
        conversation: str,
        cwd: str | os.PathLike[str] | None = None,
        context: str = "",
        workspace: Workspace | None = None,
    ) -> TopLevelRun | None:
        """Begins to watch the top-level agent itself. Returns None if `scope` leaves that kind out, or if switched off.

        A goal's contract is what `set_goal` last gave. An invalid contract is reported, and refuses nothing.
        """
        settings, _ = self._registry.read_settings()
        user = self._registry.conversations.get(well_formed(conversation))
        if SCOPES[kind] not in settings.scope or user.is_off:
            return None
        if workspace is None and cwd:
            workspace = LocalWorkspace(cwd)
        problem = None
        try:
            own_task = read_call(Task(task, context=context))
            if kind == "goal":
                own_task = user.with_the_goal(own_task)
            terms = settle(own_task, settings, workspace, user.layers(goal=kind != "goal"), kind=kind)
        except ContractError as error:
            terms, problem = terms_without_contract(Task(task, context=context), settings, kind), error
        # The user is at hand, and may send the agent to any branch.
        terms = terms.without_inherited_branch()
        run = TopLevelRun(self._registry, terms, Lineage(parent=user, user=user), enforced=settings.mode == "enforce")
        if problem:
            run.note(invalid_contract(problem))
        self._registry.name(run, run.id)
        return run

    def note_user_message(self, conversation: str, text: str) -> None:
        """Takes one message that the user typed. It must hold nothing that a tool, a child or another person wrote.

        The next draft reads it for rules. It stays in memory, and is never stored.
        """
        if heard := self._heard_in(conversation):
            heard.note(well_formed(str(text)))

    def note_earlier_messages(self, conversation: str, texts: Iterable[str]) -> None:
        """Takes the user's messages from before a restart, oldest first. Call it before any `note_user_message`."""
        if heard := self._heard_in(conversation):
            heard.note_earlier(well_formed(str(text)) for text in texts)

    def note_alarm(self, run_id: str, address: str) -> None:
        """Notes that the lines about a cron run went to the chat at `address`, so that `/verify` there shows it."""
        if run_id and address:
            self._registry.link(run_id, alarm_keys(well_formed(str(address)), run_id))

    def set_goal(self, conversation: str, goal: Goal | None) -> None:
        """Sets the conversation's active goal, whose limits its children inherit. None means that it has ended."""
        user = self._registry.conversations.get(well_formed(conversation))
        if goal == user.goal:
            return
        if goal is None:
            user.accepted, user.criteria = None, []
        elif not self.covers("goals"):
            return
        user.goal = goal
        self._registry.conversations.save(user)

    def end_conversation(self, conversation: str) -> None:
        """Drops all that was set for a conversation, on a host that gives the next conversation the same id."""
        self._registry.conversations.reset(well_formed(conversation))

    def covers(self, scope: Scope) -> bool:
        """True if the `scope` setting lists this kind of work."""
        return scope in self._registry.read_settings()[0].scope

    def claims_work(self, reply: str) -> bool:
        """True if a reply says that something was done. Without that or a tool call, there is nothing to judge."""
        return claims_work(well_formed(reply))

    def is_enforcing(self, parent: str | None = None) -> bool:
        """False in observe mode and after `/verify off`, when nothing that a model sees in a delegation may change."""
        return enforces_delegations(self._registry.read_settings()[0], self._lineage(parent))

    def reminder(self, parent: str | Delegation | None, reply: str = "", *, quick: bool = False) -> str | None:
        """Returns text for a parent that is about to finish over a failure, unless its `reply` already tells of it.

        The parent's model is asked whether it does. With `quick`, no model is asked and nothing waits.
        """
        return reminder_for(
            self._lineage(parent), self._registry, well_formed(str(reply or "")), may_ask_a_model=not quick
        )

    def notice(self, parent: str | Delegation | None) -> str | None:
        """Returns the lines that the user has not had yet: shortfalls, harm, receipts and news of the judge."""
        lineage = self._lineage(parent)
        lines = lineage.parent.inbox.take_shortfall_lines()
        if lineage.parent is lineage.user:
            user = lineage.user
            lines += [*user.inbox.take_warnings(), *user.inbox.take_receipts(), *user.judge.take_notices()]
        return "\n".join(lines) or None

    def find(self, key: str) -> Envelope | None:
        """Returns the envelope for a delegation's id or a linked key, also from before a restart."""
        return self._registry.find(key)

    def chat(
        self,
        parent: str | None,
        text: str,
        *,
        cwd: str | None = None,
        is_owner: bool = False,
        is_user: bool | Callable[[], bool] = True,
        address: str = "",
    ) -> str:
        """Returns the answer to `/verify TEXT`. `cwd` is where `/verify rules keep` looks for a project.

        It reaches only `parent`'s conversation and the alarms sent to this chat's `address`, unless the sender
        `is_owner`. `is_user` is False for another member of a shared chat, who can neither set anything nor undo. If
        it is a function, it is called only for such a command.
        """
        is_the_user = is_user if callable(is_user) else lambda: is_user
        sender = Sender(is_owner, is_the_user, cwd, well_formed(str(address or "")))
        return answer(text, self._lineage(parent).user, self._registry, sender)

    def _read_settings(self) -> tuple[Settings, tuple[str, ...]]:
        """Returns the settings and what is wrong with them. If the host cannot give its block, its last one holds."""
        faults = []
        try:
            self._last_overrides = self._overrides() if callable(self._overrides) else self._overrides
        except Exception as error:
            faults.append(f"the host's settings could not be read: {shorten(repr(error))}")
        settings, problems = read_settings(self._last_overrides)
        if faults and self._last_overrides is None:
            # The block that could not be read may say how long to keep history, or turn the judge off.
            settings = settings.model_copy(update={"retention_days": 0, "judge": "off"})
        return settings, (*problems, *faults)

    def _heard_in(self, conversation: str) -> Heard | None:
        """Returns where the conversation's messages are kept, or None if the judge is off and nobody reads them."""
        if self._registry.read_settings()[0].judge == "off":
            return None
        return self._registry.conversations.get(well_formed(str(conversation or ""))).heard

    def _lineage(self, parent: str | Delegation | None) -> Lineage[Delegation]:
        """Returns where a new delegation by this parent would stand: in a conversation, or nested in a delegation."""
        name = parent.id if isinstance(parent, Delegation) else str(parent or "")
        if outer := self._registry.named(name):
            return Lineage(outer.conversation, outer.lineage.user, outer)
        conversation = self._registry.conversations.get(well_formed(name))
        return Lineage(parent=conversation, user=conversation)
