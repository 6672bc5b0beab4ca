"""The envelope's shape, which is a public format."""

from __future__ import annotations

import json
from typing import Any, Literal

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from delegate_verify.outcome import Status
from delegate_verify.support.text import shorten, visible

NextAction = Literal["accept", "review", "steer", "respawn", "ask_user"]
Basis = Literal["contract", "claims", "none"]


class Result(BaseModel):
    summary: str = ""
    data: Any = Field(None, description="The payload. Present whenever there is one, even an empty list or null.")
    files_changed: list[str] = Field(default_factory=list, description="Observed, not claimed.")
    first_report: str | None = Field(None, description="What the child said before it was sent back.")
    full_report: str | None = Field(None, description="The path of the whole text, when it was cut or withheld.")

    @model_serializer(mode="wrap")
    def _leave_out_what_is_absent(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = serialize(self)
        has_data = "data" in self.model_fields_set
        return {key: value for key, value in fields.items() if value is not None or (key == "data" and has_data)}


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
        return {key: value for key, value in serialize(self).items() if value or key == "calls"}

    def lines(self) -> list[tuple[str, str]]:
        """Each line with its key, for a person."""
        fields = self.model_dump()
        return [
            (key, str(one)) for key, value in fields.items() for one in (value if isinstance(value, list) else [value])
        ]


def standing_of(status: Status, *, is_confirmed: bool) -> str:
    return status if status != "success" else "confirmed" if is_confirmed else "unconfirmed"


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
        return {key: value for key, value in serialize(self).items() if value is not None}

    @property
    def standing(self) -> str:
        """The status as a person sees it, with a success told apart as confirmed or unconfirmed."""
        return standing_of(self.status, is_confirmed=self.next.action == "accept")

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        """Compact, because the parent pays for every token."""
        return json.dumps(self.to_dict(), ensure_ascii=False, separators=(",", ":"))

    def verdict_line(self) -> str:
        """One line for the user."""
        reason = f": {visible(shorten(self.errors[0]))}" if self.errors else ""
        more = f" (and {len(self.errors) - 1} more)" if len(self.errors) > 1 else ""
        return f"delegate-verify: {self.status}{reason}{more} [{self.id}]"
