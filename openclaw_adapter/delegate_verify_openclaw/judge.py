"""The judge's questions as the plugin takes them, and the plugin's answers as the core takes them."""

from __future__ import annotations

from collections.abc import Callable

from delegate_verify import Question, Response, UndecidableError
from delegate_verify.hosts.api import ProviderError, with_schema_unless_refused
from delegate_verify_openclaw.rpc import Json


def ask_through(send: Callable[[Json], Json], agent_model: str, question: Question) -> Response | str:
    """Asks `judge_model`, or else `agent_model`, or else OpenClaw's default. `send` reaches the plugin."""

    def ask_once(question: Question) -> Response:
        return _response_of(send(question._asdict() | {"agent_model": agent_model}))

    return with_schema_unless_refused(f"{question.model or agent_model} in OpenClaw", ask_once, question)


def _response_of(answer: Json) -> Response:
    if answer["stop_reason"] == "error":
        # OpenClaw gives a plugin neither the status nor the message.
        raise ProviderError(f"{answer['model']} answered with an error")
    if answer["stop_reason"] == "aborted":
        raise UndecidableError(f"{answer['model']} did not answer in time")
    return Response(
        answer["text"], answer.get("tokens") or None, answer["prompt_tokens"] or None, answer["stop_reason"]
    )
