"""Limits the time and the text of one reading, since a small file can stand for a great deal of either."""

from __future__ import annotations

import io
import time

from delegate_verify import limits
from delegate_verify.errors import UndecidableError


def require_within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise UndecidableError(f"it is over the limit of {limit:,} {what}")


class Budget:
    def __init__(self) -> None:
        self._deadline = time.monotonic() + limits.OFFICE_SECONDS
        self._characters = 0

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise UndecidableError(f"it is over the limit of {limits.OFFICE_SECONDS:g} seconds for reading")

    def spend(self, text: str) -> str:
        """Counts the text against the limit, and returns it."""
        self._characters += len(text)
        require_within(self._characters, limits.OFFICE_TEXT_CHARS, "characters of text")
        self.check_time()
        return text


class TimedStream(io.BytesIO):
    """Stops a library at its next read once the time is up."""

    def __init__(self, data: bytes, budget: Budget) -> None:
        super().__init__(data)
        self._budget = budget

    def read(self, size: int | None = -1, /) -> bytes:
        self._budget.check_time()
        return super().read(size)
