"""The object that a host keeps for its lifetime: it begins delegations and remembers how they went."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from delegate_verify.contract.load import Call, Task, load_contract, read_call
from delegate_verify.contract.model import Contract
from delegate_verify.contract.resolved import Layer
from delegate_verify.contract.terms import settle
from delegate_verify.contract.weak_brief import weak_points
from delegate_verify.conversation import Conversation, Conversations, Recent
from delegate_verify.delegation import Delegation, Lineage
from delegate_verify.envelope.escalation import RETRY_MARK
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import ContractError
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.store import Ledger
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.settings import Settings, read_settings
from delegate_verify.text import shorten, well_formed
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.local import LocalWorkspace

__all__ = ["Task", "Verifier"]

Overrides = Mapping[str, Any] | Settings | None

_log = logging.getLogger("delegate_verify")
_ID = re.compile(r"\bdv_[a-z0-9]{8}\b")
_RECENT_ENVELOPES = 256
_PRUNE_EVERY_SECONDS = 3_600


class Verifier:
    """`settings` is the host's own block, or a function that gives it. It overrides config.yaml key by key."""

    def __init__(self, settings: Overrides | Callable[[], Overrides] = None, *, host: str = "api") -> None:
        self.host = host
        self.ledger = Ledger()
        self._overrides = settings
        self._conversations = Conversations(self.ledger)
        self._envelopes: Recent[Envelope] = Recent(_RECENT_ENVELOPES)
        self._links: Recent[str] = Recent(_RECENT_ENVELOPES)
        self._at_work: weakref.WeakSet[Delegation] = weakref.WeakSet()
        self._by_session: weakref.WeakValueDictionary[str, Delegation] = weakref.WeakValueDictionary()
        self._lock = threading.RLock()
        self._next_prune = 0.0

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
        settings, problems = self._read_settings()
        workspace = workspace or (LocalWorkspace(cwd) if cwd else None)
        lineage = self._lineage(parent)
        enforced = settings.mode == "enforce" and not lineage.user.is_off
        delegations = []
        for number, task in enumerate(tasks, 1):
            try:
                delegations.append(self._prepare(read_call(task), settings, workspace, lineage, enforced))
            except ContractError as error:
                if enforced:
                    raise ContractError(f"task {number}: {error}" if len(tasks) > 1 else str(error)) from None
                call = Call(well_formed(task.goal or ""), well_formed(task.context or ""))
                terms = settle(call, Settings(), None)
                delegations.append(Delegation(self, replace(terms, settings=settings), lineage, "", enforced))
                delegations[-1]._watch.notes.append(Outcome(Verdict.UNDECIDED, "contract.invalid", "", str(error)))
        calls = [delegation._watch.terms.call for delegation in delegations]
        invalid = [Outcome(Verdict.UNDECIDED, "settings", "", f"a setting was ignored: {one}") for one in problems]
        for delegation, warnings in zip(delegations, weak_points(calls), strict=True):
            delegation._watch.notes += [*invalid, *warnings]
        self._keep_sticky(lineage.parent, delegations)
        return delegations

    def is_enforcing(self, parent: str | None = None) -> bool:
        """False in observe mode and after `/verify off`, when nothing that a model sees may change."""
        return self._read_settings()[0].mode == "enforce" and not self._lineage(parent).user.is_off

    def reminder(self, parent: str | Delegation | None) -> str | None:
        """Text for a parent about to finish over a failure, once for each."""
        with self._lock:
            due = [one for one in self._lineage(parent).parent.failures.values() if not one.parent_reminded]
            for failure in due:
                failure.parent_reminded = True
        if not due:
            return None
        lines = [
            f"- {one.envelope.id} is a {one.envelope.status}: {shorten('; '.join(one.envelope.errors), 500)}"
            for one in due
        ]
        advice = "Follow each envelope's `next`, or tell the user plainly what is not done. Do not report it as done."
        return "\n".join(["delegate-verify: before you finish, note that delegated work fell short.", *lines, advice])

    def notice(self, parent: str | Delegation | None) -> str | None:
        """One line for the user about each non-success, once."""
        with self._lock:
            due = [one for one in self._lineage(parent).parent.failures.values() if not one.user_told]
            for failure in due:
                failure.user_told = True
        return "\n".join(failure.envelope.verdict_line() for failure in due) or None

    def find(self, key: str) -> Envelope | None:
        """By a delegation's id or a linked key, also from before a restart."""
        envelope = self._envelopes.get(self._links.get(key) or key)
        if envelope is None:
            with contextlib.suppress(ValueError):
                envelope = self.ledger.envelope(well_formed(key))
        return envelope

    def chat(self, parent: str | None, text: str) -> str:
        """The answer to `/verify TEXT`."""
        from delegate_verify.chat import answer

        return answer(text, self._conversations.get(parent), self._conversations, self.ledger, self._read_settings())

    def _read_settings(self) -> tuple[Settings, tuple[str, ...]]:
        return read_settings(self._overrides() if callable(self._overrides) else self._overrides)

    def _lineage(self, parent: str | Delegation | None) -> Lineage:
        served = parent if isinstance(parent, Delegation) else self._by_session.get(parent or "")
        if served:
            return Lineage(served._own_conversation, served._lineage.user, served)
        conversation = self._conversations.get(well_formed(str(parent or "")))
        return Lineage(conversation, conversation)

    def _prepare(
        self, call: Call, settings: Settings, workspace: Workspace | None, lineage: Lineage, enforced: bool
    ) -> Delegation:
        lineage = self._as_retry(call, lineage)
        if not call.contracts and lineage.retry_of and f"{RETRY_MARK}{lineage.retry_of}" in call.goal + call.context:
            call = replace(call, contracts=self._contracts_of(lineage.retry_of))
        terms = settle(call, settings, workspace, [*lineage.parent.layers(), *_limits_of(lineage.served)])
        return Delegation(self, terms, lineage, workspace.cwd if workspace else "", enforced)

    def _as_retry(self, call: Call, lineage: Lineage) -> Lineage:
        for cited in _ID.findall(f"{call.goal}\n{call.context}")[:5]:
            if (earlier := self.find(cited)) and earlier.status != "success":
                return replace(lineage, retry_of=cited, is_respawn=True)
        for failure in reversed(list(lineage.parent.failures.values())):
            if failure.goal_hash == hash(call.goal):
                action = failure.envelope.next.action
                return replace(lineage, retry_of=failure.envelope.id, was_steered=True, is_respawn=action == "respawn")
        return lineage

    def _contracts_of(self, delegation_id: str) -> tuple[tuple[str, Contract], ...]:
        """A respawn brief that is passed on alone is held to the contract that its forerunner failed."""
        source = f"the contract of {delegation_id}"
        with contextlib.suppress(LedgerError):
            if entry := self.ledger.entry(delegation_id):
                return tuple((source, load_contract(written, source, Contract)) for written in entry.call_contracts)
        return ()

    def _keep_sticky(self, conversation: Conversation, delegations: list[Delegation]) -> None:
        layers = [layer for one in delegations for layer in one._watch.terms.resolved.layers]
        fresh = [layer.contract.limits_only() for layer in layers if layer.is_call and layer.contract.sticky]
        if fresh := [contract for contract in fresh if contract not in conversation.sticky]:
            conversation.sticky += fresh
            self._conversations.save(conversation)

    def _register(self, delegation: Delegation, session: str | None) -> None:
        with self._lock:
            if session:
                self._by_session[session] = delegation
            if delegation in self._at_work:
                return
            activity, served = delegation._watch.activity, delegation._lineage.served
            if served and activity not in served._watch.activity.nested:
                served._watch.activity.nested.append(activity)
            for other in self._at_work:
                if activity not in other._peers:
                    other._peers.append(activity)
                    delegation._peers.append(other._watch.activity)
            self._at_work.add(delegation)

    def _unregister(self, delegation: Delegation) -> None:
        with self._lock:
            self._at_work.discard(delegation)

    def _link(self, envelope: Envelope, keys: Sequence[str]) -> None:
        for key in keys:
            self._links.put(key, envelope.id)
        with contextlib.suppress(LedgerError):
            self.ledger.link(envelope.id, keys)

    def _publish(self, delegation: Delegation, entry: Entry) -> None:
        self._unregister(delegation)
        if delegation._is_off:
            return
        envelope, lineage, settings = entry.envelope, delegation._lineage, delegation._watch.terms.settings
        self._envelopes.put(envelope.id, envelope)
        for key in delegation._keys:
            self._links.put(key, envelope.id)
        with self._lock:
            if envelope.status == "success":
                lineage.parent.failures.pop(envelope.id, None)
            elif delegation.enforced:
                lineage.parent.note_failure(envelope, delegation.goal)
            # The retry's own verdict now stands for the task.
            lineage.parent.failures.pop(lineage.retry_of or "", None)
        try:
            self.ledger.save(entry, delegation._keys)
        except LedgerError as error:
            _log.warning("%s", error)
            envelope.warnings.append(f"this verdict is not in the ledger yet: {error}")
            return
        if settings.retention_days and time.time() >= self._next_prune:
            self._next_prune = time.time() + _PRUNE_EVERY_SECONDS
            with contextlib.suppress(LedgerError):
                self.ledger.prune(self.host, settings.retention_days)


def _limits_of(served: Delegation | None) -> list[Layer]:
    """The settings and the project's files are read afresh; the rest passes down."""
    if served is None:
        return []
    return [
        replace(
            layer,
            contract=layer.contract.limits_only(),
            source=f"the contract of {served.id}" if layer.is_call else layer.source,
            is_call=False,
        )
        for layer in served._watch.terms.resolved.layers
    ]
