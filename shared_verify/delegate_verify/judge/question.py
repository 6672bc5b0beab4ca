"""What a host is handed in order to ask a model, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from delegate_verify.errors import UndecidableError


class Question(NamedTuple):
    instructions: str
    text: str
    schema: dict[str, Any]
    """The JSON Schema of the answer, or empty to send none. The instructions state the shape too."""
    model: str
    """The `judge_model` setting. Empty for the host's own model."""
    timeout: float


class Response(NamedTuple):
    text: str
    tokens: int | None = None
    """Of the question and the answer together, if the provider says."""
    prompt_tokens: int | None = None
    """Of the question as the model read it, cached ones included."""
    stop_reason: str = ""
    """The provider's word for why the answer ended, such as `stop` or `length`."""
    refusal: str = ""
    """What the model said in place of an answer."""


class ProviderError(UndecidableError):
    """A request that failed. `status` is the HTTP status, or None if the host does not say."""

    def __init__(self, message: str, status: int | None = None, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        """The `Retry-After` header, as it came."""


Ask = Callable[[Question], Response | str]
"""Asks a model once, on a thread of its own with the caller's context variables, and raises if that fails.

It is called again after a `ConnectionResetError`, and after a `ProviderError` that may pass.
"""
