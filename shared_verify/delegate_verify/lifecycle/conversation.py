"""What is remembered of a parent's conversation from one delegation to the next."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from delegate_verify.contract.draft import TYPED, Rule
from delegate_verify.contract.goal import Goal, contract_of
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Contract
from delegate_verify.contract.task import Task
from delegate_verify.judge.health import Health
from delegate_verify.lifecycle.heard import Heard
from delegate_verify.lifecycle.inbox import Inbox

_GOAL = "the goal"


@dataclass
class Conversation:
    """One conversation of a parent's. Its id is empty if the host gave none, and then nothing of it is stored."""

    id: str
    is_off: bool = False
    heard: Heard = field(default_factory=Heard, repr=False, compare=False)
    sticky: list[Contract] = field(default_factory=list)
    """The limits of earlier calls that asked to hold for the later ones too."""
    lifted: list[str] = field(default_factory=list)
    """The stops and rules that the user has lifted for the next call that meets them."""
    goal: Goal | None = None
    """The active goal, as the host last gave it."""
    accepted: Goal | None = None
    """The draft that the user accepted. It fills the fields that the host's goal leaves empty."""
    draft: Goal | None = None
    """The proposal of `/verify draft`, until it is accepted."""
    criteria: list[str] = field(default_factory=list)
    """What `/verify add` has added to the goal."""
    inbox: Inbox = field(default_factory=Inbox, repr=False, compare=False)
    judge: Health = field(default_factory=Health, repr=False, compare=False)
    drafts: Health = field(default_factory=Health, repr=False, compare=False)
    """How the drafts have fared. A warning in the envelope tells of trouble, so its notices are not used."""

    def layers(self, *, goal: bool = True, is_drafted: bool = False) -> list[Layer]:
        """Returns the limits that this conversation's children inherit: sticky contracts, rules and the goal's.

        `goal` is False for the goal's own run, which is held to the whole goal instead. Without `is_drafted` no
        message could lift a rule, so only the rules typed with `/verify rule` hold, and they block nothing.
        """
        layers = [Layer("an earlier call's sticky contract", contract) for contract in self.sticky]
        if is_drafted:
            layers += [rule.as_layer() for rule in self.heard.rules]
        else:
            layers += [Rule(rule.quote, TYPED).as_layer() for rule in self.heard.rules if rule.source == TYPED]
        if not goal:
            return layers
        if whole := self.whole_goal():
            layers.append(Layer(_GOAL, contract_of(whole).limits_only()))
        if self.criteria:
            # A child does one part of the goal, so it is told of the criteria and not held to them.
            told = [f"Do nothing against this aim of the wider goal: {criterion}" for criterion in self.criteria]
            layers.append(Layer("/verify add", Contract.model_validate({"constraints": told})))
        return layers

    def whole_goal(self) -> Goal | None:
        """Returns the host's goal merged with the accepted draft and the added criteria, or None if there is none."""
        sources = [source for source in (self.accepted, self.goal) if source]
        if not sources and not self.criteria:
            return None
        fields: dict[str, Any] = {}
        for source in sources:
            fields |= source.model_dump(exclude_defaults=True)
        fields["subgoals"] = (*fields.get("subgoals", ()), *self.criteria)
        return Goal(**fields)

    def with_the_goal(self, task: Task) -> Task:
        """Returns the task with the conversation's goal as its text and contract, if there is a goal."""
        whole = self.whole_goal()
        if whole is None:
            return task
        return replace(task, goal=whole.text or task.goal, contracts=((_GOAL, contract_of(whole)),))
