"""A contract after inheritance, with every part still tied to where it came from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from delegate_verify.contract.check import Check
from delegate_verify.contract.model import Contract
from delegate_verify.outcome import Outcome
from delegate_verify.shell.approval import Approvals
from delegate_verify.support import paths

LAST_WINS = ("profile", "outcome", "output_schema", "sentinel", "max_result_tokens")


@dataclass(frozen=True)
class Layer:
    source: str
    contract: Contract
    root: str = ""
    """The project root, from which its patterns are read."""
    folder: str = ""
    """A project file's folder, where its paths start and its commands run."""
    dormant: bool = False
    """A project file off the way to the working directory, which counts only once something beneath it changes."""
    is_call: bool = False
    home: str = ""
    """What `~` stands for in its patterns."""

    def covers(self, path: str) -> bool:
        return self.folder in ("", self.root) or paths.is_within(path, self.folder)

    def matches(self, patterns: tuple[str, ...], path: str, root: str = "") -> bool:
        """A deeper file's patterns are read from its own folder, as in .gitignore, and also from the root."""
        root = self.root or root
        folder = self.folder or root
        placed = (
            paths.join(folder, one) if one.startswith("../") else paths.expand_home(one, self.home) for one in patterns
        )
        return bool(patterns) and paths.matches(tuple(placed), path, folder, root)


@dataclass(frozen=True)
class Provision:
    """One written value and its source."""

    field: str
    value: Any
    source: str


@dataclass(frozen=True)
class Resolved:
    contract: Contract = field(default_factory=Contract.blank)
    """The merged values. Boundaries are not among them, because each layer's hold separately."""
    layers: tuple[Layer, ...] = ()
    checks: tuple[tuple[Check, Layer], ...] = ()
    """Every check that was not waived."""
    root: str = ""
    start: str = ""
    cwd: str = ""
    """The parent's directory, which a written working directory may lie outside of."""
    branches: tuple[str, ...] = ()
    """The only branches that may move: the written one, or else the parent's and those that the goal names."""
    asks_for_block: bool = True
    approvals: Approvals = field(default_factory=Approvals)
    unreadable: dict[str, str] = field(default_factory=dict)
    notes: tuple[Outcome, ...] = ()
    """What was found before the child started: waivers, lapsed trust, a weak brief."""

    def provisions(self) -> Iterator[Provision]:
        in_force = {id(check) for check, _ in self.checks}
        awake = [layer for layer in self.layers if not layer.dormant]
        winners = {name: layer for layer in awake for name in LAST_WINS if getattr(layer.contract, name) is not None}
        for layer in self.layers:
            contract = layer.contract
            source = f"{layer.source}, for changes beneath it" if layer.dormant else layer.source
            values: list[tuple[str, Any]] = [
                *((name, getattr(contract, name)) for name, winner in winners.items() if winner is layer),
                *((f"constraints.{name}", value) for name, value in contract.constraints.written().items()),
                *((f"boundaries.{name}", value) for name, value in contract.boundaries.written().items()),
                *(("stop_when", stop.written()) for stop in contract.stop_when),
                *(("verify", check.written()) for check in contract.verify if id(check) in in_force),
                *((f"waive.{name}", reason) for name, reason in contract.waive.items()),
            ]
            yield from (Provision(name, value, source) for name, value in values if value != [])
