"""The contract's fields and shorthands."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, field_validator, model_validator

from delegate_verify import limits
from delegate_verify.contract.check import WrittenCheck, check_types
from delegate_verify.contract.output_schema import validate_schema
from delegate_verify.support.fields import Levels, Patterns, Word, Words, Written, as_list, suggestion
from delegate_verify.support.paths import is_glob
from delegate_verify.support.text import shorten

# Prose in place of a pattern, such as "stay in the src folder" or "never prod".
_SENTENCE = re.compile(r"\s*[^\s/]+ [^\s/]+ \S|[^/]*[。，]|(?i:only|just|never|avoid) \S")


def _entries(value: Any) -> list[Any]:
    """Returns the entries of a contract's field, which may be written as a list or a single value, or be left empty."""
    return list(as_list(value)) if value else []


class Constraints(Written):
    working_directory: Word | None = Field(None, description="Every change must lie beneath it.")
    git_branch: Word | None = Field(None, description="The only branch that may move.")
    file_path_convention: Literal["absolute", "relative"] | None = None
    code_style: Literal["project-configured"] | None = None
    max_file_size_mb: float | None = Field(None, gt=0, allow_inf_nan=False)
    rules: Words = Field((), description="Told to the child; not checkable.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turns a sentence, or a list of sentences and mappings, into fields. The sentences become `rules`."""
        if not isinstance(value, str | list):
            return value
        fields: dict[str, Any] = {}
        rules: list[Any] = []
        for item in as_list(value):
            if isinstance(item, dict):
                fields |= item
                rules += _entries(item.get("rules"))
            else:
                rules.append(item)
        return fields | {"rules": rules}

    @field_validator("git_branch")
    @classmethod
    def _plain_branch_name(cls, branch: str) -> str:
        """Returns the branch's name without `refs/heads/`, and refuses a glob or a phrase."""
        if is_glob(branch) or " " in branch:
            raise ValueError(f"should name one branch, and {shorten(branch, 60)!r} cannot")
        return branch.removeprefix("refs/heads/")


class Boundaries(Written):
    allow: Patterns = Field((), description="gitignore patterns; a change must match one.")
    deny: Patterns = Field((), description="gitignore patterns; a change must match none.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Reads a bare pattern or a list of patterns as `allow`."""
        return {"allow": value} if isinstance(value, str | list) else value

    @field_validator("allow")
    @classmethod
    def _allow_all_the_rest(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        """Puts `**` before a list of nothing but exceptions, since `!prod/**` alone would allow nothing at all."""
        if patterns and all(pattern.startswith("!") for pattern in patterns):
            return ("**", *patterns)
        return patterns


class Stop(Written):
    """A reason to stop and ask: a path about to be written, a command or a tool about to run, or prose."""

    path: Patterns = ()
    command: Words = ()
    tool: Words = ()
    text: Word | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Reads a bare sentence as `text`."""
        return {"text": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        """Refuses a `stop_when` entry in which every field is empty."""
        if not self.label:
            raise ValueError("give a sentence, a path, a command or a tool")
        return self

    @property
    def label(self) -> str:
        """The stop's patterns, or else its sentence. Messages and `/verify allow` know a stop by this."""
        if patterns := (*self.path, *self.command, *self.tool):
            return ", ".join(patterns)
        return self.text or ""


def _parse_check(value: Any) -> WrittenCheck:
    """Returns an entry of a `verify` list as an instance of the class for its `type`. A bare string is a command."""
    if isinstance(value, WrittenCheck):
        return value
    if isinstance(value, str):
        value = {"command": value}
    if not isinstance(value, dict):
        raise ValueError(f"should be a check or a command, not {shorten(repr(value), 60)}")
    types = check_types()
    if not value.get("type") and "command" not in value:
        raise ValueError(f"has no 'type'; {suggestion('', types)}")
    name = value.get("type") or "command"
    if not isinstance(name, str) or name not in types:
        raise ValueError(f"unknown check type {shorten(str(name), 60)!r}; {suggestion(name, types)}")
    return types[name].model_validate(value | {"type": name})


AnyCheck = Annotated[WrittenCheck, PlainValidator(_parse_check), PlainSerializer(lambda check: check.written())]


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
        """Reads `verification` as more of `verify`, and moves sentences from `boundaries` to `constraints`."""
        if not isinstance(value, dict):
            return value
        fields = dict(value)
        if "verification" in fields:
            fields["verify"] = _entries(value.get("verify")) + _entries(fields.pop("verification"))
        # As a pattern, a sentence would allow nothing at all.
        boundaries = _entries(value.get("boundaries"))
        if sentences := [entry for entry in boundaries if isinstance(entry, str) and _SENTENCE.match(entry)]:
            fields["boundaries"] = [entry for entry in boundaries if entry not in sentences]
            fields["constraints"] = _entries(value.get("constraints")) + sentences
        return fields

    def limits_only(self) -> Contract:
        """Returns only the constraints, boundaries and stops, which are what passes on to later and nested calls."""
        kept = self.model_fields_set & {"constraints", "boundaries", "stop_when"}
        return Contract(**{name: getattr(self, name) for name in kept})


class ProjectFile(Contract):
    """A `.delegate-verify.yaml`."""

    profiles: dict[str, Contract] = Field(default_factory=dict, description="Named contracts for `profile`.")
    allow_commands: Words = Field((), description="Commands that may run once the project is trusted.")
    checks: Levels = Field(default_factory=dict, description="A finding's code, turned down to warn or off.")
