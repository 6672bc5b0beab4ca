"""The part of a contract that nobody wrote: a checklist, and the rules that the user gave in the conversation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Contract

THE_TASK, THE_USER, TYPED = "the task", "the user's words", "/verify rule"


class Item(NamedTuple):
    """One thing that must be true at the end."""

    what: str
    quote: str
    source: str
    """Where the quotation stands: `THE_TASK` or `THE_USER`."""

    @property
    def with_its_quote(self) -> str:
        return f'{self.what} ({self.source}: "{self.quote}")'


class Block(NamedTuple):
    """A kind of call that a rule plainly forbids."""

    kind: Literal["path", "command", "tool"]
    pattern: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.pattern}"


@dataclass(frozen=True)
class Rule:
    """A standing rule. It is the user's own words, so no model can bend it."""

    quote: str
    source: str = THE_USER
    """`THE_USER`, `TYPED`, or the name of the file or settings that hold it."""
    blocks: tuple[Block, ...] = ()
    """What would break it in any task."""
    first_message: int = 0
    """The number of the first message that could lift it."""

    def is_like(self, other: Rule) -> bool:
        """Two drafts may quote more or less of the same sentence."""
        overlaps = self.quote in other.quote or other.quote in self.quote
        return self.quote == other.quote or (overlaps and self.first_message == other.first_message)

    def blocking(self, blocks: Sequence[Block]) -> Rule:
        return replace(self, blocks=tuple(dict.fromkeys((*self.blocks, *blocks))))

    def as_layer(self, *, is_told: bool = True, exception: str = "") -> Layer:
        """With an exception nothing is blocked, and the judge decides whether the work kept within it."""
        written: dict[str, Any] = {} if exception else limits_for(self.blocks)
        if is_told:
            written["constraints"] = [f'{self.quote} (Allowed since: "{exception}")' if exception else self.quote]
        return Layer(self.source, Contract.model_validate(written), quote=self.quote)


class Draft(NamedTuple):
    """What one task is held to. It can only add demands: it has no check, waiver, approval or `allow`."""

    checklist: tuple[Item, ...]
    rules: tuple[Layer, ...]


def limits_for(blocks: Sequence[Block]) -> dict[str, Any]:
    """Returns the fields of a contract that enforce the blocks."""
    written: dict[str, Any] = {}
    if denied := [block.pattern for block in blocks if block.kind == "path"]:
        written["boundaries"] = {"deny": denied}
    if stops := [{block.kind: block.pattern} for block in blocks if block.kind != "path"]:
        written["stop_when"] = stops
    return written
