"""What a check type is: a small typed value with one method."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable

from delegate_verify.checks.context import Context
from delegate_verify.contract.check import WrittenCheck
from delegate_verify.outcome import Outcome


class Check(WrittenCheck):
    """A subclass gives `type` a default, which is its name in a contract."""

    @abstractmethod
    def evaluate(self, context: Context) -> Outcome | Iterable[Outcome]:
        """Raise `UndecidableError` when the evidence cannot be reached."""
