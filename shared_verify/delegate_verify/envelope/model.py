"""The envelope, which the parent reads in place of a bare report. Its shape is a public format."""

from __future__ import annotations

import json
from typing import Any, Literal

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from delegate_verify.outcome import Status
from delegate_verify.support.text import shorten, visible, well_formed

NextAction = Literal["accept", "review", "steer", "respawn", "ask_user"]
Basis = Literal["contract", "claims", "none"]

_ERRORS_IN_A_LINE = 3


def at_most(entries: list[str], most: int) -> list[str]:
    """Returns the first `most` entries as valid Unicode, and then a count of any others."""
    kept = [well_formed(entry) for entry in entries[:most]]
    if len(entries) > most:
        kept.append(f"... and {len(entries) - most} more")
    return kept


class Result(BaseModel):
    summary: str = ""
    data: Any = Field(None, description="The payload. Present whenever there is one, even an empty list or null.")
    files_changed: list[str] = Field(default_factory=list, description="Observed, not claimed.")
    first_report: str | None = Field(None, description="What the child said before it was sent back.")
    full_report: str | None = Field(None, description="The path of the whole text, when it was cut or withheld.")

    @model_serializer(mode="wrap")
    def _leave_out_what_is_absent(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leaves out the fields that are None, except a payload that really is JSON's null."""
        may_be_null = self.model_fields_set & {"data"}
        return {key: value for key, value in serialize(self).items() if value is not None or key in may_be_null}


class Verification(BaseModel):
    assertions_checked: int = 0
    assertions_passed: int = 0
    assertions_failed: list[str] = Field(default_factory=list, description="Only what accuses the child.")
    unverified: list[str] = Field(default_factory=list)
    basis: Basis = "none"


class Observed(BaseModel):
    """What was seen to happen, whatever the report says. Empty keys are left out."""

    calls: int = 0
    checks: list[str] = Field(default_factory=list, description="How the tests, builds and linters last ended.")
    actions: list[str] = Field(default_factory=list, description="What was done or tried outside the workspace.")
    files: list[str] = Field(default_factory=list)
    sources: str = Field("", description="How the look-ups went.")
    untraced: list[str] = Field(default_factory=list, description="Figures in the report that no tool showed.")

    @model_serializer(mode="wrap")
    def _leave_out_what_is_empty(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Serializes without the empty fields, to save the parent's tokens. `calls` stays even if it is 0."""
        return {key: value for key, value in serialize(self).items() if value or key == "calls"}

    def lines(self) -> list[tuple[str, str]]:
        """Returns every line with the name of its field, as in ("files", "a.md: new")."""
        lines = []
        for name, value in self.model_dump().items():
            entries = value if isinstance(value, list) else [value]
            lines += [(name, str(entry)) for entry in entries]
        return lines


def standing_of(status: Status, *, is_confirmed: bool) -> str:
    """Returns the status as a person sees it, with a success told apart as confirmed or unconfirmed."""
    if status != "success":
        return status
    return "confirmed" if is_confirmed else "unconfirmed"


class Next(BaseModel):
    action: NextAction
    message: str = ""


class Envelope(BaseModel):
    status: Status
    errors: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    result: Result = Field(default_factory=Result)
    observed: Observed | None = Field(None, description="Left out when the run could not be examined.")
    verification: Verification = Field(default_factory=Verification)
    next: Next
    id: str
    version: int = 1

    @model_serializer(mode="wrap")
    def _leave_out_what_is_absent(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Serializes without the fields that are None, such as `observed` for a run that could not be examined."""
        return {key: value for key, value in serialize(self).items() if value is not None}

    @property
    def standing(self) -> str:
        """The status as a person sees it, with a success told apart as confirmed or unconfirmed."""
        return standing_of(self.status, is_confirmed=self.next.action == "accept")

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        """Returns the envelope as JSON with no spaces, because the parent pays for every token."""
        return json.dumps(self.to_dict(), ensure_ascii=False, separators=(",", ":"))

    def verdict_line(self) -> str:
        """Returns the status and the first errors as one line, for where only the envelope is at hand."""
        line = f"delegate-verify: {self.status}"
        if self.errors:
            line += ": " + "; ".join(shorten(error) for error in at_most(self.errors, _ERRORS_IN_A_LINE))
        return f"{visible(line)} [{self.id}]"
