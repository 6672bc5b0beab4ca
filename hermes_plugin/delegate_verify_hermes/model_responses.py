"""A model's final answer, in each provider's shape, before Hermes has read it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from types import SimpleNamespace
from typing import Any

from .ending import without_thinking
from .shapes import as_list, as_text

# Gemini refuses a call without its signature. Google gives this one for calls that the model did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Answer(ABC):
    """Changes are made in place, and leave the model's reasoning, which may be signed, as it is."""

    _text_field = "text"

    def __init__(self, response: Any) -> None:
        self._response = response

    @abstractmethod
    def is_final(self) -> bool:
        """Whether it is whole and calls no tool."""

    @abstractmethod
    def add_call(self, call_id: str, tool: str) -> None:
        """Makes it call a tool, with no arguments."""

    @abstractmethod
    def _text_parts(self) -> list[Any]: ...

    @property
    def text(self) -> str:
        return without_thinking("\n".join(as_text(getattr(part, self._text_field)) for part in self._text_parts()))

    def open_with(self, paragraph: str) -> None:
        first = self._text_parts()[0]
        setattr(first, self._text_field, f"{paragraph}\n\n{getattr(first, self._text_field)}")


class _ChatCompletion(Answer):
    _text_field = "content"

    def is_final(self) -> bool:
        choice = self._response.choices[0]
        return choice.finish_reason in ("stop", None) and not choice.message.tool_calls

    def add_call(self, call_id: str, tool: str) -> None:
        call = SimpleNamespace(id=call_id, type="function", function=SimpleNamespace(name=tool, arguments="{}"))
        if "gemini" in as_text(getattr(self._response, "model", None)).lower():
            call.extra_content = _UNSIGNED
        choice = self._response.choices[0]
        choice.message.tool_calls, choice.finish_reason = [call], "tool_calls"

    def _text_parts(self) -> list[Any]:
        return [self._response.choices[0].message]


class _AnthropicMessage(Answer):
    def is_final(self) -> bool:
        return self._response.stop_reason == "end_turn" and not _of_type("tool_use", self._response.content)

    def add_call(self, call_id: str, tool: str) -> None:
        self._response.content.append(SimpleNamespace(type="tool_use", id=call_id, name=tool, input={}))
        self._response.stop_reason = "tool_use"

    def _text_parts(self) -> list[Any]:
        return _of_type("text", self._response.content)


class _Response(Answer):
    def is_final(self) -> bool:
        output = self._response.output
        calls = _of_type("function_call", output) + _of_type("custom_tool_call", output)
        return self._response.status == "completed" and not calls

    def add_call(self, call_id: str, tool: str) -> None:
        call = SimpleNamespace(type="function_call", call_id=call_id, name=tool, arguments="{}", status="completed")
        self._response.output.append(call)

    def _text_parts(self) -> list[Any]:
        return [
            part
            for message in _of_type("message", self._response.output)
            if getattr(message, "phase", None) not in ("commentary", "analysis")
            for part in _of_type("output_text", message.content)
        ]


_BY_API_MODE: dict[str, type[Answer]] = {
    "chat_completions": _ChatCompletion,
    "anthropic_messages": _AnthropicMessage,
    "codex_responses": _Response,
}


def _of_type(kind: str, items: Any) -> list[Any]:
    return [item for item in as_list(items) if getattr(item, "type", None) == kind]


def final_answer(response: Any, api_mode: str) -> Answer | None:
    """None for a response that does not end the turn, or whose shape is not known here."""
    try:
        answer = _BY_API_MODE[api_mode](response)
        return answer if answer.is_final() and answer.text else None
    except (AttributeError, LookupError, TypeError):
        return None
