"""Opens the delegations of one call by a parent: settles each task's terms, and notices a retry or a review."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

from delegate_verify.contract.layer import Layer
from delegate_verify.contract.load import load_contract, read_call
from delegate_verify.contract.model import Contract
from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.contract.settle import settle
from delegate_verify.contract.task import Task
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.escalation import RETRY_MARK
from delegate_verify.errors import ContractError
from delegate_verify.ledger.entry import Entry
from delegate_verify.lifecycle.delegation import Delegation
from delegate_verify.lifecycle.drafting import Drafting
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.lifecycle.reviews import work_under_review
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.redaction import MARK
from delegate_verify.support.text import well_formed
from delegate_verify.workspace.base import Workspace

_DELEGATION_ID = re.compile(r"\bdv_[a-z0-9]{8}\b")
_MOST_IDS_READ = 5


class Batch:
    """The tasks of one call, which share their settings, their workspace and one draft."""

    def __init__(self, registry: Registry[Delegation], lineage: Lineage[Delegation], workspace: Workspace | None):
        self._registry, self._lineage, self._workspace = registry, lineage, workspace
        self._settings, self._invalid_settings = registry.read_settings()
        self._drafting = Drafting(registry, lineage, self._settings)

    def open(self, tasks: Sequence[Task]) -> list[Delegation]:
        """Returns a delegation for each task. One invalid contract raises `ContractError` for all, unless observing."""
        delegations = []
        for number, task in enumerate(tasks, 1):
            try:
                delegations.append(self._open_one(task))
            except ContractError as error:
                if enforces_delegations(self._settings, self._lineage):
                    raise ContractError(f"task {number}: {error}" if len(tasks) > 1 else str(error)) from None
                delegations.append(self._open_without_contract(task, error))
        for delegation in delegations:
            for problem in self._invalid_settings:
                delegation.note(Outcome(Verdict.UNDECIDED, "settings", "", f"a setting was ignored: {problem}"))
            self._registry.name(delegation, delegation.id)
        self._keep_sticky_contracts(delegations)
        return delegations

    def _open_one(self, written: Task) -> Delegation:
        """Returns the delegation for one task, held to its own contract and all that it inherits."""
        settings, task = self._settings, self._with_the_work_to_review(read_call(written))
        lineage = self._as_a_retry(task)
        if lineage.retry_of and not task.contracts and _is_marked_as_retry(task, lineage.retry_of):
            task = self._with_the_work_to_review(replace(task, contracts=self._contracts_of(lineage.retry_of)))
        passed_on = [*lineage.parent.layers(is_drafted=settings.drafts), *_limits_of(lineage.outer)]
        terms = settle(task, settings, self._workspace, passed_on)
        is_off = lineage.user.is_off or "delegations" not in settings.scope
        enforced = enforces_delegations(settings, lineage)
        return Delegation(self._registry, terms, lineage, enforced=enforced, is_off=is_off, drafting=self._drafting)

    def _open_without_contract(self, task: Task, error: ContractError) -> Delegation:
        """Returns an observed delegation that has its invalid contract on record."""
        terms = terms_without_contract(task, self._settings, "delegation")
        delegation = Delegation(self._registry, terms, self._lineage, enforced=False, is_off=self._lineage.user.is_off)
        delegation.note(invalid_contract(error))
        return delegation

    def _with_the_work_to_review(self, task: Task) -> Task:
        """Returns the task with the delegation that its `review_of` names, and a reviewer's profile if it has none."""
        names = [contract.review_of for _, contract in task.contracts if contract.review_of]
        if not names:
            return task
        contracts = task.contracts
        if not any(contract.profile or contract.output_schema for _, contract in contracts):
            contracts = (("review_of", Contract.model_validate({"profile": "spec-review"})), *contracts)
        work = work_under_review(self._registry.ledger, names[-1], self._settings.tools)
        return replace(task, contracts=contracts, under_review=work)

    def _as_a_retry(self, task: Task) -> Lineage[Delegation]:
        """Returns the lineage, marked as a retry if the task cites a delegation that fell short or repeats its goal."""
        for cited in _DELEGATION_ID.findall(f"{task.goal}\n{task.context}")[:_MOST_IDS_READ]:
            # A reviewer names the work that it looks at, and does not redo it.
            if task.under_review and not _is_marked_as_retry(task, cited):
                continue
            earlier = self._registry.find(cited)
            if earlier and earlier.status != "success":
                entry = self._stored_entry(cited)
                was_rejected = entry is not None and "review.rejected" in entry.summary.codes
                return self._lineage._replace(retry_of=cited, is_respawn=True, was_rejected=was_rejected)
        for shortfall in reversed(self._lineage.parent.inbox.shortfalls):
            if shortfall.goal_hash == hash(task.goal):
                is_respawn = shortfall.envelope.next.action in ("respawn", "ask_user")
                return self._lineage._replace(retry_of=shortfall.envelope.id, was_steered=True, is_respawn=is_respawn)
        return self._lineage

    def _contracts_of(self, delegation_id: str) -> tuple[tuple[str, Contract], ...]:
        """Returns the contracts that an earlier delegation was given, for a retry that is passed on without any."""
        source, entry = f"the contract of {delegation_id}", self._stored_entry(delegation_id)
        stored = entry.call_contracts if entry else []
        if MARK in str(stored):
            raise ContractError(f"{source} held what looked like a secret, which was not stored; pass it again")
        return tuple((source, load_contract(written, source, Contract)) for written in stored)

    def _stored_entry(self, delegation_id: str) -> Entry | None:
        """Returns a delegation's entry in the ledger, or None if it is missing or cannot be read."""
        with contextlib.suppress(ValueError):
            return self._registry.ledger.entry(delegation_id)
        return None

    def _keep_sticky_contracts(self, delegations: list[Delegation]) -> None:
        """Saves the limits of each contract marked `sticky`, which then hold for the parent's later calls."""
        conversation = self._lineage.parent
        layers = [layer for delegation in delegations for layer in delegation.held_to.layers if layer.is_call]
        sticky = [layer.contract.limits_only() for layer in layers if layer.contract.sticky]
        if fresh := [contract for contract in sticky if contract not in conversation.sticky]:
            conversation.sticky += fresh
            self._registry.conversations.save(conversation)


def enforces_delegations(settings: Settings, lineage: Lineage[Delegation]) -> bool:
    """False in observe mode, after `/verify off`, and if the `scope` setting leaves delegations out."""
    if lineage.user.is_off:
        return False
    return settings.mode == "enforce" and "delegations" in settings.scope


def terms_without_contract(task: Task, settings: Settings, kind: RunKind) -> Terms:
    """Returns bare terms for a task whose contract is invalid, where that may not refuse the work."""
    bare = Task(well_formed(task.goal or ""), context=well_formed(task.context or ""))
    return settle(bare, settings.model_copy(update={"contract": Contract()}), None, kind=kind)


def invalid_contract(problem: ContractError) -> Outcome:
    """Returns the finding that records an invalid contract, where the work goes ahead without it."""
    return Outcome(Verdict.UNDECIDED, "contract.invalid", "", str(problem))


def _is_marked_as_retry(task: Task, earlier_id: str) -> bool:
    """True if the task says "Retry of <id>", and does not merely mention that delegation."""
    return f"{RETRY_MARK}{earlier_id}" in task.goal + task.context


def _limits_of(outer: Delegation | None) -> list[Layer]:
    """Returns the limits that pass down from the delegation that a new one is nested in, without its checks."""
    # A goal or a turn shares its conversation with its children, which read the user's rules and the goal afresh.
    if outer is None or outer.held_to.kind in ("goal", "turn"):
        return []
    limits = []
    for layer in outer.held_to.layers:
        source = f"the contract of {outer.id}" if layer.is_call else layer.source
        limits.append(replace(layer, contract=layer.contract.limits_only(), source=source, is_call=False))
    return limits
