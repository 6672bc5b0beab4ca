"""The part of a contract that nobody wrote: a checklist, and the rules that the user gave in the conversation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Contract

THE_TASK, THE_USER, TYPED = "the task", "the user's words", "/verify rule"


class Item(NamedTuple):
    """An entry of the checklist: something that must be true at the end, and the words that ask for it."""

    what: str
    quote: str
    source: str
    """Where the quotation stands: `THE_TASK` or `THE_USER`."""

    @property
    def with_its_quote(self) -> str:
        """The requirement with the words that ask for it and their source, as the child and the judge are shown it."""
        return f'{self.what} ({self.source}: "{self.quote}")'


class Block(NamedTuple):
    """A kind of call that a rule plainly forbids."""

    kind: Literal["path", "command", "tool"]
    pattern: str

    def __str__(self) -> str:
        """Returns the block as the drafting model writes and is shown it, such as "path:prod/**"."""
        return f"{self.kind}:{self.pattern}"


@dataclass(frozen=True)
class Rule:
    """A standing rule of the user's. It is kept in their own words, so that no model's paraphrase can change it."""

    quote: str
    source: str = THE_USER
    """`THE_USER`, `TYPED`, or the name of the file or settings that hold it."""
    blocks: tuple[Block, ...] = ()
    """The paths, commands and tools that would break the rule in any task."""
    first_message: int = 0
    """The number of the first message of the user's that came late enough to lift the rule."""

    def is_like(self, other: Rule) -> bool:
        """True if both are the same rule. Two drafts may quote more or less of one sentence of the user's."""
        if self.quote == other.quote:
            return True
        if self.first_message != other.first_message:
            return False
        return self.quote in other.quote or other.quote in self.quote

    def with_blocks(self, blocks: Sequence[Block]) -> Rule:
        """Returns a copy of the rule that also forbids these calls."""
        return replace(self, blocks=tuple(dict.fromkeys((*self.blocks, *blocks))))

    def as_layer(self, *, is_told: bool = True, exception: str = "") -> Layer:
        """Returns the rule as a contract that a delegation can inherit.

        With `is_told`, the rule's words go into the brief. `exception` is what the user has allowed since. With
        an exception nothing is blocked, and the judge decides whether the work kept within it.
        """
        if exception:
            fields, sentence = {}, f'{self.quote} (Allowed since: "{exception}")'
        else:
            fields, sentence = limits_for(self.blocks), self.quote
        if is_told:
            fields["constraints"] = [sentence]
        return Layer(self.source, Contract.model_validate(fields), quote=self.quote)


class Draft(NamedTuple):
    """The checklist and the user's rules for one task. It only adds demands, and can waive or approve nothing."""

    checklist: tuple[Item, ...]
    rules: tuple[Layer, ...]


def limits_for(blocks: Sequence[Block]) -> dict[str, Any]:
    """Returns the `boundaries` and `stop_when` of a contract that blocks the calls which a user's rule forbids."""
    written: dict[str, Any] = {}
    if denied := [block.pattern for block in blocks if block.kind == "path"]:
        written["boundaries"] = {"deny": denied}
    if stops := [{block.kind: block.pattern} for block in blocks if block.kind != "path"]:
        written["stop_when"] = stops
    return written
