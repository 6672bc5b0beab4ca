"""Passes the core's questions for a model to the plugin, and turns its answers into the core's responses."""

from __future__ import annotations

from collections.abc import Callable

from delegate_verify import Question, Response, UndecidableError
from delegate_verify.hosts.api import ProviderError, with_schema_unless_refused
from delegate_verify_openclaw.rpc import Json


def ask_through(send: Callable[[Json], Json], agent_model: str, question: Question) -> Response | str:
    """Asks a model through the plugin, which `send` reaches, and asks again without the schema if that is refused.

    The model is `judge_model`, or else `agent_model`, or else OpenClaw's default.
    """

    def ask_once(question: Question) -> Response:
        return _response_of(send(question._asdict() | {"agent_model": agent_model}))

    return with_schema_unless_refused(f"{question.model or agent_model} in OpenClaw", ask_once, question)


def _response_of(answer: Json) -> Response:
    """Returns the plugin's answer as a `Response`, or raises if the model failed or timed out."""
    if answer["stop_reason"] == "error":
        # OpenClaw gives a plugin neither the status nor the message.
        raise ProviderError(f"{answer['model']} answered with an error")
    if answer["stop_reason"] == "aborted":
        raise UndecidableError(f"{answer['model']} did not answer in time")
    return Response(
        answer["text"], answer.get("tokens") or None, answer["prompt_tokens"] or None, answer["stop_reason"]
    )
