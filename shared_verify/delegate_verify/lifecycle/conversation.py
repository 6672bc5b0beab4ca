"""What is remembered of a parent's conversation from one delegation to the next."""

from __future__ import annotations

import contextlib
import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from delegate_verify.contract.draft import TYPED, Rule
from delegate_verify.contract.goal import Goal, contract_of
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Contract
from delegate_verify.contract.task import Task
from delegate_verify.envelope.model import Envelope, Result
from delegate_verify.judge.health import Health
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.heard import Heard
from delegate_verify.support.recent import Recent
from delegate_verify.support.redaction import redactor

_MOST_CONVERSATIONS = 500
_MOST_FAILURES = 50
_GOAL = "the goal"
_GOALS = ("goal", "accepted", "draft")


@dataclass
class Failure:
    """A non-success that no later delegation has made good."""

    envelope: Envelope
    """Without its result."""
    goal_hash: int
    told: set[str] = field(default_factory=set)


@dataclass
class Conversation:
    id: str
    is_off: bool = False
    heard: Heard = field(default_factory=Heard, repr=False, compare=False)
    sticky: list[Contract] = field(default_factory=list)
    lifted: list[str] = field(default_factory=list)
    """The stops and rules that the user has lifted for the next call that meets them."""
    failures: dict[str, Failure] = field(default_factory=dict)
    harms: dict[str, bool] = field(default_factory=dict, compare=False)
    """Lines about what cannot be taken back, each with whether the user has been told."""
    goal: Goal | None = None
    """The active goal, as the host last gave it."""
    accepted: Goal | None = None
    """The draft that the user accepted. It fills the fields that the host's goal leaves empty."""
    draft: Goal | None = None
    criteria: list[str] = field(default_factory=list)
    """From `/verify add`."""
    judge: Health = field(default_factory=Health, repr=False, compare=False)
    drafts: Health = field(default_factory=Health, repr=False, compare=False)
    """How the drafts have fared. A warning in the envelope tells of trouble, so its notices are not used."""
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    def layers(self, *, goal: bool = True, is_drafted: bool = False) -> list[Layer]:
        """What the conversation's children inherit. The goal's own run has the whole of the goal instead.

        Where no draft follows, no message could lift a rule. So only the typed ones hold there, and they block nothing.
        """
        layers = [Layer("an earlier call's sticky contract", contract) for contract in self.sticky]
        if is_drafted:
            layers += [rule.as_layer() for rule in self.heard.rules]
        else:
            layers += [Rule(rule.quote, TYPED).as_layer() for rule in self.heard.rules if rule.source == TYPED]
        if goal and (whole := self.whole_goal()):
            layers.append(Layer(_GOAL, contract_of(whole).limits_only()))
        if goal and self.criteria:
            # A child does one part of the goal, so it is told of the criteria and not held to them.
            told = [f"Do nothing against this aim of the wider goal: {one}" for one in self.criteria]
            layers.append(Layer("/verify add", Contract.model_validate({"constraints": told})))
        return layers

    def whole_goal(self) -> Goal | None:
        if not (self.goal or self.accepted or self.criteria):
            return None
        fields: dict[str, Any] = {}
        for source in filter(None, (self.accepted, self.goal)):
            fields |= source.model_dump(exclude_defaults=True)
        return Goal(**fields | {"subgoals": (*fields.get("subgoals", ()), *self.criteria)})

    def with_the_goal(self, task: Task) -> Task:
        whole = self.whole_goal()
        return replace(task, goal=whole.text or task.goal, contracts=((_GOAL, contract_of(whole)),)) if whole else task

    def note(self, envelope: Envelope, goal: str, retry_of: str | None) -> None:
        with self._lock:
            # The retry's own verdict now stands for the task.
            self.failures.pop(retry_of or "", None)
            earlier = self.failures.get(envelope.id)
            if envelope.status == "success":
                self.failures.pop(envelope.id, None)
            elif earlier is None or earlier.envelope.errors != envelope.errors:
                self.failures[envelope.id] = Failure(envelope.model_copy(update={"result": Result()}), hash(goal))
            while len(self.failures) > _MOST_FAILURES:
                del self.failures[next(iter(self.failures))]

    def note_harm(self, line: str) -> None:
        with self._lock:
            self.harms.setdefault(line, False)
            while len(self.harms) > _MOST_FAILURES:
                del self.harms[next(iter(self.harms))]

    def take_untold_harm(self) -> list[str]:
        with self._lock:
            due = [line for line, is_told in self.harms.items() if not is_told]
            self.harms |= dict.fromkeys(due, True)
        return due

    def take_untold(self, listener: Literal["parent", "user"]) -> list[Envelope]:
        with self._lock:
            due = [failure for failure in self.failures.values() if listener not in failure.told]
            for failure in due:
                failure.told.add(listener)
        return [failure.envelope for failure in due]


class Conversations:
    """What the user or a sticky call has set is also kept in the ledger, for a resumed session."""

    def __init__(self, ledger: Ledger, host: str) -> None:
        self._ledger, self._host = ledger, host
        self._recent: Recent[Conversation] = Recent(_MOST_CONVERSATIONS)
        self._lock = threading.Lock()
        self._saving = threading.Lock()
        """Drafts save from threads of their own, and an older state must not overwrite a newer one."""

    def get(self, conversation_id: str | None) -> Conversation:
        if not conversation_id:
            return Conversation("")
        with self._lock:
            if (conversation := self._recent.get(conversation_id)) is None:
                conversation = Conversation(conversation_id, heard=Heard(conversation_id))
                with contextlib.suppress(ValueError, TypeError, KeyError):
                    state = self._ledger.state(conversation_id)
                    conversation.is_off = bool(state.get("is_off"))
                    conversation.heard.load(state)
                    conversation.lifted = list(map(str, state.get("lifted", [])))
                    conversation.sticky = [Contract.model_validate(one) for one in state.get("sticky", [])]
                    conversation.criteria = list(map(str, state.get("criteria", [])))
                    for name in _GOALS:
                        setattr(conversation, name, Goal.model_validate(state[name]) if state.get(name) else None)
                self._recent.put(conversation_id, conversation)
            return conversation

    def use_permission(self, conversation: Conversation, rule: str) -> bool:
        """Returns whether the user has lifted a stop or a rule, and uses that up."""
        if rule not in conversation.lifted and rule not in self._lifted_on_disk(conversation):
            return False
        conversation.lifted = [lifted for lifted in conversation.lifted if lifted != rule]
        self.save(conversation)
        return True

    def _lifted_on_disk(self, conversation: Conversation) -> list[str]:
        """The owner may have lifted a stop from another process."""
        with contextlib.suppress(ValueError, TypeError):
            return list(self._ledger.state(conversation.id).get("lifted", []))
        return []

    def reset(self, conversation_id: str) -> None:
        """Failures stay, since a child may report after the reset."""
        conversation = self.get(conversation_id)
        blank = Conversation(conversation_id, heard=Heard(conversation_id), failures=conversation.failures)
        if conversation != blank or not conversation.heard.is_empty:
            for name in ("is_off", "heard", "sticky", "lifted", "criteria", *_GOALS):
                setattr(conversation, name, getattr(blank, name))
            self.save(conversation)

    def save(self, conversation: Conversation) -> None:
        if not conversation.id:
            return
        with self._saving:
            state: dict[str, Any] = {
                "is_off": conversation.is_off,
                "lifted": conversation.lifted,
                "sticky": [contract.written() for contract in conversation.sticky],
                "criteria": conversation.criteria,
                **conversation.heard.as_state(),
                **{name: goal.model_dump(mode="json") for name in _GOALS if (goal := getattr(conversation, name))},
            }
            self._write(conversation.id, redactor()(state))

    def save_what_was_heard(self, conversation: Conversation) -> None:
        """Leaves the rest as it is stored, since another process may have lifted a stop."""
        if not conversation.id:
            return
        try:
            with self._saving:
                stored = self._ledger.state(conversation.id)
                self._write(conversation.id, stored | redactor()(conversation.heard.as_state()))
        except (ValueError, TypeError):
            # The ledger cannot be read now, so the whole state waits for it.
            self.save(conversation)

    def _write(self, conversation_id: str, state: dict[str, Any]) -> None:
        with contextlib.suppress(LedgerError):
            self._ledger.save_state(conversation_id, state | {"host": self._host, "saved_at": time.time()})
