"""Reading a chat completion, with the differences between providers."""

from __future__ import annotations

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from delegate_verify.errors import UndecidableError
from delegate_verify.judge.question import ProviderError, Response
from delegate_verify.support.text import shorten

# Gateways to Anthropic's models may count these apart from `prompt_tokens`.
_CACHE_COUNTS = ("cache_read_input_tokens", "cache_creation_input_tokens")


def read_completion(completion: Any, provider: str) -> Response:
    """Returns a chat completion (JSON or a client's object) as a `Response`, or raises an error naming `provider`."""
    choices = _field(completion, "choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    # OpenRouter reports a failure after the start of an answer in a 200.
    if error := _field(completion, "error") or _field(choice, "error"):
        raise _failure_in_the_body(error, provider)
    message = _field(choice, "message")
    if message is None:
        raise UndecidableError(f"{provider} did not answer with a chat completion")
    usage = _field(completion, "usage")
    return Response(
        _text_of(_field(message, "content")),
        tokens=_count(usage, "total_tokens") or None,
        prompt_tokens=sum(_count(usage, name) for name in ("prompt_tokens", *_CACHE_COUNTS)) or None,
        stop_reason=_string(choice, "finish_reason"),
        refusal=_string(message, "refusal"),
    )


def _failure_in_the_body(error: Any, provider: str) -> ProviderError:
    """Returns the error for a failure that came with HTTP 200. With no status of its own, it counts as a 502."""
    reason = shorten(_string(error, "message") or str(error), 120)
    code = str(_field(error, "code"))
    is_a_status = len(code) == 3 and code.isdecimal()
    return ProviderError(f"{provider} failed: {reason}", int(code) if is_a_status else HTTPStatus.BAD_GATEWAY)


def _text_of(content: Any) -> str:
    """Joins the parts of an answer, without the model's thinking."""
    if isinstance(content, list):
        return "".join(_string(part, "text") for part in content if _field(part, "type") in ("text", "output_text"))
    return content if isinstance(content, str) else ""


def _field(holder: Any, name: str) -> Any:
    """Returns a field of a mapping or an object, or None if there is none."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _string(holder: Any, name: str) -> str:
    """Returns a text field of a provider's response, or "" if it is missing or not text."""
    value = _field(holder, name)
    return value if isinstance(value, str) else ""


def _count(holder: Any, name: str) -> int:
    """Returns a count of tokens from a provider's `usage`, or 0 if it is missing or not an integer."""
    value = _field(holder, name)
    return value if isinstance(value, int) else 0
