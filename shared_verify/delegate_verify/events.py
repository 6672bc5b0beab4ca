"""A child's tool calls, in the one shape that every host is translated into."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from delegate_verify import limits
from delegate_verify.errors import InputError
from delegate_verify.support.documents import parse_json
from delegate_verify.support.text import cut_middle, well_formed
from delegate_verify.support.values import bounded

Ending = Literal["completed", "error", "timeout", "max_iterations", "interrupted"]
Deed = Literal["send", "create", "update", "delete", "publish"]
"""What an action does, as a tool's name puts it."""


_CUT_WORDS = ("cut", "truncated", "TRUNCATED", "omitted")
# A host's mark, such as "[truncated]" or "(120 lines omitted)".
_CUT_MARK = re.compile(rf"\b(?:{'|'.join(_CUT_WORDS)})\b[^\]\n]{{0,60}}(?:\]|\)|\.\.\.|…)")


def _has_the_mark_of_a_cut(text: str) -> bool:
    """True if a host has marked the text as shortened. The plain search spares most long outputs the pattern."""
    if "Output too large" in text:
        return True
    return any(word in text for word in _CUT_WORDS) and _CUT_MARK.search(text) is not None


def _text(value: Any) -> Any:
    """Returns text as valid Unicode, and None as empty text. Anything else is left for pydantic to judge."""
    if value is None:
        return ""
    return well_formed(value) if isinstance(value, str) else value


def _output(value: Any) -> Any:
    """Returns a call's output or written text as valid Unicode, with its middle cut out if it is over our limit."""
    return _text(cut_middle(value, limits.EVENT_OUTPUT_CHARS) if isinstance(value, str) else value)


def _arguments(value: Any) -> dict[str, Any]:
    """Returns a call's arguments as a bounded mapping. It refuses nothing, since an odd call still happened."""
    if isinstance(value, str):
        with contextlib.suppress(InputError):
            value = parse_json(value)
    if not isinstance(value, Mapping):
        value = {} if value in (None, "") else {"input": value}
    return dict(bounded(value, limits.EVENT_ARGUMENT_CHARS, limits.EVENT_ARGUMENT_VALUES))


def _effect(value: Any) -> Any:
    """Returns a host's word on whether a call reads or acts. Any other value becomes None, and is not refused."""
    return value if value in ("reads", "acts") else None


Text = Annotated[str, BeforeValidator(_text)]
Output = Annotated[str, BeforeValidator(_output)]


class Event(BaseModel):
    """One tool call. Before it has run, the fields for its result are left out."""

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True)

    kind: Literal["read", "write", "command", "fetch", "delegate", "other"]
    id: Text = Field("", description="The host's id for the call, which pairs `screen` with `record`.")
    tool: Text = ""
    path: Text = ""
    command: Text = ""
    cwd: Text = Field("", description="Where the call started, if the host says.")
    url: Text = ""
    args: Annotated[dict[str, Any], BeforeValidator(_arguments)] = Field(
        default_factory=dict, description="The arguments of a call that the other fields do not describe."
    )
    effect: Annotated[Literal["reads", "acts"] | None, BeforeValidator(_effect)] = Field(
        None, description="Whether the call only looks or changes something, where the host knows."
    )
    ok: bool | None = Field(None, description="Whether the tool did its job. Null when the host does not say.")
    exit_code: int | None = Field(None, description="Null when unknown, as for a background launch.")
    status: int | None = Field(None, description="The HTTP status of a fetch.")
    output: Output = ""
    blocked: bool = Field(False, description="The call was refused and never ran.")
    background: bool = Field(False, description="The command went on running after the call returned.")
    deleted: bool = Field(False, description="The write removed the file.")
    old_text: Output = Field("", description="For a write, the text that it replaced, if the host says.")
    new_text: Output = Field("", description="For a write, the text that it put in, if the host says.")

    cut: bool = Field(
        False,
        description="Part of the output or of the written text is missing. "
        "If this is left out, a host's mark such as `[truncated]` sets it.",
    )

    @model_validator(mode="before")
    @classmethod
    def _note_cuts(cls, fields: Any) -> Any:
        """Sets `cut` if a text is over our limit, or bears a host's mark where the host did not set the field."""
        if not isinstance(fields, Mapping):
            return fields
        texts = [fields[name] for name in ("output", "old_text", "new_text") if isinstance(fields.get(name), str)]
        is_too_long = any(len(text) > limits.EVENT_OUTPUT_CHARS for text in texts)
        is_marked = fields.get("cut") is None and any(map(_has_the_mark_of_a_cut, texts))
        return {**fields, "cut": is_too_long or is_marked or bool(fields.get("cut"))}

    @property
    def took_effect(self) -> bool:
        """False if the call was blocked, or the host says that the tool failed."""
        return not self.blocked and self.ok is not False


class Run(BaseModel):
    """A recorded delegation."""

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True)

    id: Text = ""
    goal: Text = ""
    context: Text = Field("", description="What the child was given beside the goal.")
    final_message: Text
    ending: Ending = "completed"
    complete: bool = Field(True, description="False when the child may have done things that the events omit.")
    events: list[Event] = Field(default_factory=list, max_length=limits.EVENTS)
    cwd: Text = ""
    model: Text = ""
