"""The judge's way to the user's own model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from delegate_verify import Question, Response

_asking_for: ContextVar[Context | None] = ContextVar("asking_for", default=None)


@contextmanager
def on_behalf_of(parent: Context) -> Iterator[None]:
    """Hermes takes the model and the profile from the caller's context, so a child would otherwise judge itself."""
    token = _asking_for.set(parent)
    try:
        yield
    finally:
        _asking_for.reset(token)


def ask(llm: Any, question: Question) -> Response:
    """Asks for plain text, since some providers refuse a request that has a JSON Schema."""
    from delegate_verify import Response, UndecidableError

    messages = [{"role": "system", "content": question.instructions}, {"role": "user", "content": question.text}]
    # Only one thread at a time can be in a context, and siblings share this one.
    context = (_asking_for.get() or copy_context()).copy()
    try:
        answer = context.run(llm.complete, messages, model=question.model or None, timeout=question.timeout)
    except PermissionError as error:
        if not question.model:
            raise
        raise UndecidableError(f"Hermes refused judge_model: {error}") from None
    return Response(answer.text, answer.usage.total_tokens or None)
