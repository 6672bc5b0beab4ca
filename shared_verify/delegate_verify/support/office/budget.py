"""Limits the time and the text of one reading, since a small file can stand for a great deal of either."""

from __future__ import annotations

import io
import time

from delegate_verify import limits
from delegate_verify.errors import UndecidableError, require_within


class Budget:
    """The time and the amount of text that reading one document may take."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + limits.OFFICE_SECONDS
        self._characters = 0

    def check_time(self) -> None:
        """Raises `UndecidableError` if the time for reading is up."""
        if time.monotonic() > self._deadline:
            raise UndecidableError(f"it is over the limit of {limits.OFFICE_SECONDS:g} seconds for reading")

    def spend(self, text: str) -> str:
        """Counts the text against the limit, and returns it."""
        self._characters += len(text)
        require_within(self._characters, limits.OFFICE_TEXT_CHARS, "characters of text")
        self.check_time()
        return text


class TimedStream(io.BytesIO):
    """A file in memory whose `read` raises once the budget's time is up, which stops a slow library."""

    def __init__(self, data: bytes, budget: Budget) -> None:
        super().__init__(data)
        self._budget = budget

    def read(self, size: int | None = -1, /) -> bytes:
        """Reads as `BytesIO` does, but raises `UndecidableError` once the time for reading the document is up."""
        self._budget.check_time()
        return super().read(size)
