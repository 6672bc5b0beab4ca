"""Reads and changes a model's final answer, in each provider's shape, before Hermes has read it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from types import SimpleNamespace
from typing import Any

from .ending import without_thinking
from .shapes import as_list, as_text

# Gemini refuses a call without its signature. Google gives this one for calls that the model did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Answer(ABC):
    """A model's response. Changes are made in place, and leave its reasoning, which may be signed, as it is."""

    _text_field = "text"

    def __init__(self, response: Any) -> None:
        self._response = response

    @abstractmethod
    def is_final(self) -> bool:
        """True if the response is whole and calls no tool, and so is a would-be final answer to review."""

    @abstractmethod
    def add_call(self, call_id: str, tool: str) -> None:
        """Adds a dummy call of this tool, with no arguments, so that a refused answer does not end the turn."""

    @abstractmethod
    def _text_parts(self) -> list[Any]:
        """Returns the objects of the response that hold its visible text."""

    @property
    def text(self) -> str:
        """The answer's visible text, without any reasoning written at its start."""
        return without_thinking("\n".join(as_text(getattr(part, self._text_field)) for part in self._text_parts()))

    def open_with(self, paragraph: str) -> None:
        """Puts a paragraph, such as the evidence for Hermes's goal judge, before the answer's text, in place."""
        first = self._text_parts()[0]
        setattr(first, self._text_field, f"{paragraph}\n\n{getattr(first, self._text_field)}")


class _ChatCompletion(Answer):
    _text_field = "content"

    def is_final(self) -> bool:
        """True if the completion is whole and calls no tool, and so is a would-be final answer to review."""
        choice = self._response.choices[0]
        return choice.finish_reason in ("stop", None) and not choice.message.tool_calls

    def add_call(self, call_id: str, tool: str) -> None:
        """Adds a dummy tool call, so that a refused answer does not end the turn. Gemini's needs a signature."""
        call = SimpleNamespace(id=call_id, type="function", function=SimpleNamespace(name=tool, arguments="{}"))
        if "gemini" in as_text(getattr(self._response, "model", None)).lower():
            call.extra_content = _UNSIGNED
        choice = self._response.choices[0]
        choice.message.tool_calls = [call]
        choice.finish_reason = "tool_calls"

    def _text_parts(self) -> list[Any]:
        """Returns the objects that hold the answer's visible text, to be read or changed in place."""
        return [self._response.choices[0].message]


class _AnthropicMessage(Answer):
    def is_final(self) -> bool:
        """True if the message is whole and calls no tool, and so is a would-be final answer to review."""
        return self._response.stop_reason == "end_turn" and not _of_type("tool_use", self._response.content)

    def add_call(self, call_id: str, tool: str) -> None:
        """Adds a dummy tool call, so that a refused answer does not end the turn."""
        self._response.content.append(SimpleNamespace(type="tool_use", id=call_id, name=tool, input={}))
        self._response.stop_reason = "tool_use"

    def _text_parts(self) -> list[Any]:
        """Returns the objects that hold the answer's visible text, to be read or changed in place."""
        return _of_type("text", self._response.content)


class _Response(Answer):
    """An answer from OpenAI's Responses API."""

    def is_final(self) -> bool:
        """True if the response is whole and calls no tool, and so is a would-be final answer to review."""
        output = self._response.output
        calls = _of_type("function_call", output) + _of_type("custom_tool_call", output)
        return self._response.status == "completed" and not calls

    def add_call(self, call_id: str, tool: str) -> None:
        """Adds a dummy tool call, so that a refused answer does not end the turn."""
        call = SimpleNamespace(type="function_call", call_id=call_id, name=tool, arguments="{}", status="completed")
        self._response.output.append(call)

    def _text_parts(self) -> list[Any]:
        """Returns the text parts of the response's messages, without the model's running commentary."""
        parts = []
        for message in _of_type("message", self._response.output):
            if getattr(message, "phase", None) not in ("commentary", "analysis"):
                parts += _of_type("output_text", message.content)
        return parts


_BY_API_MODE: dict[str, type[Answer]] = {
    "chat_completions": _ChatCompletion,
    "anthropic_messages": _AnthropicMessage,
    "codex_responses": _Response,
}


def _of_type(kind: str, items: Any) -> list[Any]:
    """Returns the blocks of a model's response whose `type` is `kind`, such as its texts or its tool calls."""
    return [item for item in as_list(items) if getattr(item, "type", None) == kind]


def final_answer(response: Any, api_mode: str) -> Answer | None:
    """Returns the response as an `Answer` if it would end the turn. None if not, or if its shape is not known here."""
    try:
        answer = _BY_API_MODE[api_mode](response)
        return answer if answer.is_final() and answer.text else None
    except (AttributeError, LookupError, TypeError):
        return None
