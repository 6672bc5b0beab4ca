"""The base class of every check type, built in or from a plugin."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable

from delegate_verify.checks.context import Context
from delegate_verify.contract.check import WrittenCheck
from delegate_verify.outcome import Outcome


class Check(WrittenCheck):
    """A `verify` entry that can be evaluated. A subclass gives `type` a default, which is its name in a contract."""

    @abstractmethod
    def evaluate(self, context: Context) -> Outcome | Iterable[Outcome]:
        """Returns what the check comes to. Raises `UndecidableError` when the evidence cannot be reached."""
