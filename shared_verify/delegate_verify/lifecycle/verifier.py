"""The object that a host keeps for its lifetime: it begins delegations and remembers how they went."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from delegate_verify.contract.house_rules import HOUSE_RULES
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.load import load_contract, read_call
from delegate_verify.contract.model import Contract
from delegate_verify.contract.settings import SCOPES, RunKind, Scope, Settings, read_settings
from delegate_verify.contract.settle import settle
from delegate_verify.contract.task import Task
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.escalation import RETRY_MARK
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import ContractError
from delegate_verify.judge.question import Ask
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.delegation import Delegation
from delegate_verify.lifecycle.drafting import Drafting
from delegate_verify.lifecycle.heard import Heard
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.redaction import MARK
from delegate_verify.support.text import shorten, well_formed
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.local import LocalWorkspace

if TYPE_CHECKING:
    from delegate_verify.contract.goal import Goal
    from delegate_verify.lifecycle.top_level import TopLevelRun


Overrides = Mapping[str, Any] | Settings | None

_ID = re.compile(r"\bdv_[a-z0-9]{8}\b")


class Verifier:
    """`settings` is the host's own block, or a function that gives it. It overrides config.yaml key by key.

    `ask` is how the judge reaches the host's own model. It is never called under `judge: off`.
    `can_steer` says whether a parent can talk to a child that has finished. `house_rules` names the files of project
    rules that the host gives a parent and not a child, in its order of choice.
    """

    def __init__(
        self,
        settings: Overrides | Callable[[], Overrides] = None,
        *,
        host: str = "api",
        ask: Ask | None = None,
        can_steer: bool = True,
        house_rules: Sequence[str] = HOUSE_RULES,
    ) -> None:
        self._overrides = settings
        self._last_overrides: Overrides = None
        self._registry: Registry[Delegation] = Registry(host, self._read_settings, ask)
        self._registry.can_steer, self._registry.house_rules = can_steer, house_rules

    def _read_settings(self) -> tuple[Settings, tuple[str, ...]]:
        """If the host cannot give its block, the last one that it gave stands in."""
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
        """Raises `ContractError`. `parent` is the id of the parent's conversation, or the delegation that it serves."""
        return self.begin_batch(
            [Task(goal, contract, context, arguments)], cwd=cwd, parent=parent, workspace=workspace
        )[0]

    def begin_batch(
        self,
        tasks: Sequence[Task],
        *,
        cwd: str | os.PathLike[str] | None = None,
        parent: str | Delegation | None = None,
        workspace: Workspace | None = None,
    ) -> list[Delegation]:
        """One invalid contract refuses them all."""
        settings, problems = self._registry.read_settings()
        workspace = workspace or (LocalWorkspace(cwd) if cwd else None)
        lineage = self._lineage(parent)
        drafting = Drafting(self._registry, lineage, settings)
        delegations = []
        for number, task in enumerate(tasks, 1):
            try:
                delegation = self._open(
                    self._with_the_work_to_review(read_call(task)), settings, workspace, lineage, drafting
                )
            except ContractError as error:
                if _enforces(settings, lineage) and "delegations" in settings.scope:
                    raise ContractError(f"task {number}: {error}" if len(tasks) > 1 else str(error)) from None
                terms = _without_contract(task, settings, "delegation")
                delegation = Delegation(self._registry, terms, lineage, enforced=False, is_off=lineage.user.is_off)
                delegation.note(_invalid_contract(error))
            delegations.append(delegation)
        invalid = [Outcome(Verdict.UNDECIDED, "settings", "", f"a setting was ignored: {one}") for one in problems]
        for delegation in delegations:
            for note in invalid:
                delegation.note(note)
            self._registry.name(delegation, delegation.id)
        self._keep_sticky(lineage.parent, delegations)
        return delegations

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
        """Begins to watch the top-level agent itself. None if that kind is out of `scope`, or after `/verify off`.

        A goal's contract is what `set_goal` last gave. An invalid contract is reported, and refuses nothing.
        """
        from delegate_verify.lifecycle.top_level import TopLevelRun

        settings, _ = self._registry.read_settings()
        user = self._registry.conversations.get(well_formed(conversation))
        if SCOPES[kind] not in settings.scope or user.is_off:
            return None
        workspace = workspace or (LocalWorkspace(cwd) if cwd else None)
        lineage: Lineage[Delegation] = Lineage(user, user)
        problem = None
        try:
            own_task = read_call(Task(task, context=context))
            if kind == "goal":
                own_task = user.with_the_goal(own_task)
            terms = settle(own_task, settings, workspace, user.layers(goal=kind != "goal"), kind=kind)
        except ContractError as error:
            terms, problem = _without_contract(Task(task, context=context), settings, kind), error
        # The user is at hand, and may send the agent to any branch.
        terms = terms.without_inherited_branch()
        run = TopLevelRun(self._registry, terms, lineage, enforced=_enforces(settings, lineage))
        if problem:
            run.note(_invalid_contract(problem))
        self._registry.name(run, run.id)
        return run

    def note_user_message(self, conversation: str, text: str) -> None:
        """Gives one message that the user typed, and nothing that a tool, a child or another person wrote.

        The next draft reads it for rules. It stays in memory, and is never stored.
        """
        if heard := self._listening_to(conversation):
            heard.note(well_formed(str(text)))

    def note_earlier_messages(self, conversation: str, texts: Iterable[str]) -> None:
        """Gives the user's messages from before a restart, oldest first and before any new one."""
        if heard := self._listening_to(conversation):
            heard.note_earlier(well_formed(str(text)) for text in texts)

    def set_goal(self, conversation: str, goal: Goal | None) -> None:
        """Gives the conversation's active goal, whose limits its children inherit. None when there is none any more."""
        user = self._registry.conversations.get(well_formed(conversation))
        if goal != user.goal and (goal is None or self.covers("goals")):
            if goal is None:
                user.accepted, user.criteria = None, []
            user.goal = goal
            self._registry.conversations.save(user)

    def end_conversation(self, conversation: str) -> None:
        """Drops all that was set for it, on a host that gives the next conversation the same id."""
        self._registry.conversations.reset(well_formed(conversation))

    def covers(self, scope: Scope) -> bool:
        """Whether the `scope` setting lists it."""
        return scope in self._registry.read_settings()[0].scope

    def claims_work(self, reply: str) -> bool:
        """Whether a reply says that something was done. Without that or a tool call, there is nothing to judge."""
        from delegate_verify.report.reader import claims_work

        return claims_work(well_formed(reply))

    def is_enforcing(self, parent: str | None = None) -> bool:
        """False in observe mode and after `/verify off`, when nothing that a model sees in a delegation may change."""
        settings = self._registry.read_settings()[0]
        return _enforces(settings, self._lineage(parent)) and "delegations" in settings.scope

    def reminder(self, parent: str | Delegation | None) -> str | None:
        """Text for a parent about to finish over a failure, once for each."""
        lineage = self._lineage(parent)
        if lineage.user.is_off or not (due := lineage.parent.take_untold("parent")):
            return None
        lines = [f"- {one.id} is a {one.status}: {shorten('; '.join(one.errors), 500)}" for one in due]
        advice = "Follow each envelope's `next`, or tell the user plainly what is not done. Do not report it as done."
        return "\n".join(["delegate-verify: before you finish, note that delegated work fell short.", *lines, advice])

    def notice(self, parent: str | Delegation | None) -> str | None:
        """One line for the user about each non-success, any harm, and any news of the judge, once."""
        lineage = self._lineage(parent)
        lines = [envelope.verdict_line() for envelope in lineage.parent.take_untold("user")]
        if lineage.served is None or lineage.served.held_to.kind != "delegation":
            lines += lineage.user.take_untold_harm() + lineage.user.judge.take_notices()
        return "\n".join(lines) or None

    def find(self, key: str) -> Envelope | None:
        """By a delegation's id or a linked key, also from before a restart."""
        return self._registry.find(key)

    def chat(
        self, parent: str | None, text: str, *, cwd: str | None = None, is_owner: bool = False, is_user: bool = True
    ) -> str:
        """The answer to `/verify TEXT`. `cwd` is where `/verify rules keep` looks for a project.

        It reaches only `parent`'s conversation, unless the host says that the sender `is_owner`. `is_user` is false for
        another member of a shared chat, who can neither make nor lift a rule.
        """
        from delegate_verify.lifecycle.chat import answer

        return answer(text, self._lineage(parent).user, self._registry, cwd, is_owner=is_owner, is_user=is_user)

    def _listening_to(self, conversation: str) -> Heard | None:
        if self._registry.read_settings()[0].judge == "off":
            return None
        return self._registry.conversations.get(well_formed(str(conversation or ""))).heard

    def _lineage(self, parent: str | Delegation | None) -> Lineage[Delegation]:
        name = parent.id if isinstance(parent, Delegation) else str(parent or "")
        if served := self._registry.named(name):
            return Lineage(served.conversation, served.lineage.user, served)
        conversation = self._registry.conversations.get(well_formed(name))
        return Lineage(conversation, conversation)

    def _open(
        self,
        task: Task,
        settings: Settings,
        workspace: Workspace | None,
        lineage: Lineage[Delegation],
        drafting: Drafting,
    ) -> Delegation:
        lineage = self._as_retry(task, lineage)
        if not task.contracts and lineage.retry_of and _is_marked_as_retry(task, lineage.retry_of):
            inherited = self._contracts_of(lineage.retry_of)
            task = self._with_the_work_to_review(replace(task, contracts=inherited))
        passed_on = [*lineage.parent.layers(is_drafted=settings.drafts), *_limits_of(lineage.served)]
        terms = settle(task, settings, workspace, passed_on)
        is_off = lineage.user.is_off or "delegations" not in settings.scope
        enforced = _enforces(settings, lineage) and not is_off
        return Delegation(self._registry, terms, lineage, enforced=enforced, is_off=is_off, drafting=drafting)

    def _with_the_work_to_review(self, task: Task) -> Task:
        names = [contract.review_of for _, contract in task.contracts if contract.review_of]
        if not names:
            return task
        from delegate_verify.lifecycle.reviews import work_under_review

        has_a_shape = any(contract.profile or contract.output_schema for _, contract in task.contracts)
        default = () if has_a_shape else (("review_of", Contract.model_validate({"profile": "spec-review"})),)
        work = work_under_review(self._registry.ledger, names[-1], self._registry.read_settings()[0].tools)
        return replace(task, contracts=(*default, *task.contracts), under_review=work)

    def _as_retry(self, task: Task, lineage: Lineage[Delegation]) -> Lineage[Delegation]:
        for cited in _ID.findall(f"{task.goal}\n{task.context}")[:5]:
            # A reviewer names the work that it looks at, and does not redo it.
            if task.under_review and not _is_marked_as_retry(task, cited):
                continue
            if (earlier := self.find(cited)) and earlier.status != "success":
                return lineage._replace(retry_of=cited, is_respawn=True, was_rejected=self._was_rejected(cited))
        for failure in reversed(list(lineage.parent.failures.values())):
            if failure.goal_hash == hash(task.goal):
                is_respawn = failure.envelope.next.action in ("respawn", "ask_user")
                return lineage._replace(retry_of=failure.envelope.id, was_steered=True, is_respawn=is_respawn)
        return lineage

    def _was_rejected(self, delegation_id: str) -> bool:
        with contextlib.suppress(ValueError):
            entry = self._registry.ledger.entry(delegation_id)
            return entry is not None and "review.rejected" in entry.summary.codes
        return False

    def _contracts_of(self, delegation_id: str) -> tuple[tuple[str, Contract], ...]:
        """A respawn brief that is passed on alone is held to the contract that its forerunner failed."""
        source = f"the contract of {delegation_id}"
        stored: list[dict[str, Any]] = []
        with contextlib.suppress(ValueError):
            if entry := self._registry.ledger.entry(delegation_id):
                stored = entry.call_contracts
        if MARK in str(stored):
            raise ContractError(f"{source} held what looked like a secret, which was not stored; pass it again")
        return tuple((source, load_contract(written, source, Contract)) for written in stored)

    def _keep_sticky(self, conversation: Conversation, delegations: list[Delegation]) -> None:
        layers = [layer for delegation in delegations for layer in delegation.held_to.layers]
        fresh = [layer.contract.limits_only() for layer in layers if layer.is_call and layer.contract.sticky]
        if fresh := [contract for contract in fresh if contract not in conversation.sticky]:
            conversation.sticky += fresh
            self._registry.conversations.save(conversation)


def _is_marked_as_retry(task: Task, earlier_id: str) -> bool:
    return f"{RETRY_MARK}{earlier_id}" in task.goal + task.context


def _enforces(settings: Settings, lineage: Lineage[Delegation]) -> bool:
    return settings.mode == "enforce" and not lineage.user.is_off


def _without_contract(task: Task, settings: Settings, kind: RunKind) -> Terms:
    """Returns the terms where an invalid contract may not refuse the work, and goes on record instead."""
    bare = Task(well_formed(task.goal or ""), context=well_formed(task.context or ""))
    return settle(bare, settings.model_copy(update={"contract": Contract()}), None, kind=kind)


def _invalid_contract(problem: ContractError) -> Outcome:
    return Outcome(Verdict.UNDECIDED, "contract.invalid", "", str(problem))


def _limits_of(served: Delegation | None) -> list[Layer]:
    """The settings and the project's files are read afresh; the rest passes down."""
    # A top-level run shares its conversation with its children, which read the user's rules and the goal afresh.
    if served is None or served.held_to.kind in ("goal", "turn"):
        return []
    return [
        replace(
            layer,
            contract=layer.contract.limits_only(),
            source=f"the contract of {served.id}" if layer.is_call else layer.source,
            is_call=False,
        )
        for layer in served.held_to.layers
    ]
