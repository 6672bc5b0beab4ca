"""The contract's fields and shorthands."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, field_validator, model_validator

from delegate_verify import limits
from delegate_verify.contract.check import WrittenCheck, check_types
from delegate_verify.contract.output_schema import validate_schema
from delegate_verify.support.fields import Levels, Patterns, Word, Words, Written, as_list, nearest
from delegate_verify.support.paths import is_glob
from delegate_verify.support.text import shorten

_SENTENCE = re.compile(r"\s*[^\s/]+ [^\s/]+ \S|[^/]*[。，]|(?i:only|just|never|avoid) \S")


class Constraints(Written):
    working_directory: Word | None = Field(None, description="Every change must lie beneath it.")
    git_branch: Word | None = Field(None, description="The only branch that may move.")
    file_path_convention: Literal["absolute", "relative"] | None = None
    code_style: Literal["project-configured"] | None = None
    max_file_size_mb: float | None = Field(None, gt=0, allow_inf_nan=False)
    rules: Words = Field((), description="Told to the child; not checkable.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, str | list):
            return value
        fields: dict[str, Any] = {}
        rules: list[Any] = []
        for item in as_list(value):
            if isinstance(item, dict):
                fields |= item
                rules += as_list(item.get("rules") or [])
            else:
                rules.append(item)
        return fields | {"rules": rules}

    @field_validator("git_branch")
    @classmethod
    def _short_name(cls, branch: str) -> str:
        if is_glob(branch) or " " in branch:
            raise ValueError(f"should name one branch, and {shorten(branch, 60)!r} cannot")
        return branch.removeprefix("refs/heads/")


class Boundaries(Written):
    allow: Patterns = Field((), description="gitignore patterns; a change must match one.")
    deny: Patterns = Field((), description="gitignore patterns; a change must match none.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"allow": value} if isinstance(value, str | list) else value

    @field_validator("allow")
    @classmethod
    def _all_but(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        """By itself, `!prod/**` would allow nothing at all."""
        return ("**", *patterns) if patterns and all(one.startswith("!") for one in patterns) else patterns


class Stop(Written):
    """A reason to stop and ask: a path about to be written, a command or a tool about to run, or prose."""

    path: Patterns = ()
    command: Words = ()
    tool: Words = ()
    text: Word | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.path or self.command or self.tool or self.text):
            raise ValueError("give a sentence, a path, a command or a tool")
        return self

    @property
    def label(self) -> str:
        return ", ".join((*self.path, *self.command, *self.tool)) or self.text or ""


def _check(value: Any) -> WrittenCheck:
    if isinstance(value, WrittenCheck):
        return value
    if isinstance(value, str):
        value = {"command": value}
    if not isinstance(value, dict):
        raise ValueError(f"should be a check or a command, not {shorten(repr(value), 60)}")
    types = check_types()
    name = value.get("type") or ("command" if "command" in value else None)
    if name is None:
        raise ValueError(f"has no 'type'; {nearest('', types)}")
    if not isinstance(name, str) or name not in types:
        raise ValueError(f"unknown check type {shorten(str(name), 60)!r}; {nearest(name, types)}")
    return types[name].model_validate(value | {"type": name})


AnyCheck = Annotated[WrittenCheck, PlainValidator(_check), PlainSerializer(lambda check: check.written())]


class Contract(Written):
    profile: Word | None = Field(None, description="code, review, spec-review, quality-review, research, loose")
    outcome: Word | None = Field(None, description="What done means")
    output_schema: Annotated[dict[str, Any] | bool | None, BeforeValidator(validate_schema)] = Field(
        None, description="JSON Schema of the answer"
    )
    sentinel: Word | None = Field(None, description="Answer meaning nothing to report")
    max_result_tokens: int | None = Field(None, gt=0, description="Longer answers are withheld")
    constraints: Constraints = Field(default_factory=Constraints)
    boundaries: Boundaries = Field(default_factory=Boundaries)
    stop_when: Annotated[tuple[Stop, ...], BeforeValidator(as_list)] = Field((), max_length=limits.CHECKS)
    verify: Annotated[tuple[AnyCheck, ...], BeforeValidator(as_list)] = Field((), max_length=limits.CHECKS)
    waive: dict[str, Word] = Field(default_factory=dict, description="Inherited check id: reason")
    sticky: bool = Field(False, description="Keep these limits for later calls")
    max_tool_calls: int | None = Field(None, gt=0, description="Then it must report")
    review_of: Word | None = Field(None, description="id of the envelope to review")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        fields = dict(value)
        if "verification" in fields:
            fields["verify"] = [*as_list(value.get("verify") or []), *as_list(fields.pop("verification") or [])]
        # As a pattern, a sentence would allow nothing at all.
        boundaries = as_list(value.get("boundaries"))
        if sentences := [one for one in boundaries if isinstance(one, str) and _SENTENCE.match(one)]:
            fields["boundaries"] = [one for one in boundaries if one not in sentences]
            fields["constraints"] = [*as_list(value.get("constraints") or []), *sentences]
        return fields

    def limits_only(self) -> Contract:
        """The part that passes on to later and nested calls."""
        kept = self.model_fields_set & {"constraints", "boundaries", "stop_when"}
        return Contract.model_construct(**{name: getattr(self, name) for name in kept})


class ProjectFile(Contract):
    """A `.delegate-verify.yaml`."""

    profiles: dict[str, Contract] = Field(default_factory=dict, description="Named contracts for `profile`.")
    allow_commands: Words = Field((), description="Commands that may run once the project is trusted.")
    checks: Levels = Field(default_factory=dict, description="A finding's code, turned down to warn or off.")
