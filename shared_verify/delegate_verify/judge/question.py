"""What a host is handed in order to ask a model, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


class Question(NamedTuple):
    instructions: str
    text: str
    schema: dict[str, Any]
    """The JSON Schema of the answer. The instructions state the shape too."""
    model: str
    """The `judge_model` setting. Empty for the host's own model."""
    timeout: float


class Response(NamedTuple):
    text: str
    tokens: int | None = None
    """Of the question and the answer together, if the provider says."""


Ask = Callable[[Question], Response | str]
"""Asks a model, on a thread of its own with the caller's context variables, and raises if that fails."""
