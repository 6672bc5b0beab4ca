"""What is stored of one delegation. A field added later needs a default, so that old rows still open."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, Field

from delegate_verify.contract.settings import RunKind
from delegate_verify.contract.terms import Provision
from delegate_verify.envelope.model import Envelope, standing_of
from delegate_verify.events import Ending, Event
from delegate_verify.outcome import Finding, Status


class Summary(BaseModel):
    """The small part of a stored delegation, which is all that lists and statistics read."""

    id: str
    status: Status
    started_at: float
    finished_at: float
    goal: str = Field("", description="The first 200 characters of the task.")
    host: str = ""
    project: str = ""
    conversation: str = Field("", description="The user's conversation, for a nested delegation too.")
    parent_id: str | None = Field(None, description="The delegation that this one is nested in.")
    retry_of: str | None = None
    model: str = ""
    ending: Ending = "completed"
    enforced: bool = Field(True, description="False if the delegation was only observed.")
    repairs: int = Field(0, description="How often it was sent back to repair its work. A look does not count.")
    steers: int = Field(0, description="How often the parent steered it.")
    codes: list[str] = Field(default_factory=list, description="The codes of the findings that ruled out success.")
    earlier_codes: list[str] = Field(default_factory=list, description="The codes that it was sent back for.")
    earlier_shortfalls: list[str] = Field(
        default_factory=list, description="The codes that counted against it in earlier verdicts under the same id."
    )
    error: str = Field("", description="The first of the envelope's errors.")
    result_tokens: int = Field(0, description="The size of the child's report.")
    read_tokens: int = Field(0, description="The size of all that the child's tools returned.")
    confirmed: bool = Field(False, description="It is a success that earned `accept`.")
    confirmed_by_judge_alone: bool | None = Field(
        None, description="It would be unconfirmed without the judge. Null in older rows."
    )
    kind: RunKind = "delegation"
    review_of: str | None = None
    review_verdict: str = Field("", description="For a reviewer: approve or changes.")
    child_tokens: int | None = Field(None, description="What the child's model used. Null if the host does not say.")
    child_cost: float | None = Field(None, description="In US dollars. Null if the host knows no price.")
    judge_calls: int = 0
    judge_tokens: int = Field(0, description="As the provider counts them, or else estimated.")
    judge_seconds: float = 0
    marked_wrong: bool = Field(False, description="The user disputed the verdict with `/verify wrong`.")

    @property
    def standing(self) -> str:
        """The status as a person sees it, with a success told apart as confirmed or unconfirmed."""
        return standing_of(self.status, is_confirmed=self.confirmed)


class Entry(BaseModel):
    """All that is stored of one delegation: its summary, its envelope and the evidence."""

    summary: Summary
    envelope: Envelope
    goal: str = ""
    context: str | None = Field(None, description="What the child was given beside the goal. Null in older rows.")
    may_have_acted: bool = Field(True, description="False if it is certain that a retry would repeat no action.")
    was_stopped: bool = Field(False, description="The parent or the user stopped it on purpose.")
    brief: str = ""
    provisions: list[Provision] = Field(default_factory=list, description="The contract, each part with its source.")
    call_contracts: list[dict[str, Any]] = Field(default_factory=list, description="What the parent wrote.")
    findings: list[Finding] = Field(default_factory=list)
    earlier_findings: list[Finding] = Field(default_factory=list, description="What it was sent back for.")
    facts: dict[str, Any] = Field(default_factory=dict, description="Runs, actions, look-ups and changes.")
    events: list[Event] = Field(default_factory=list, description="The tool calls, with long output cut.")
    first_report: str | None = None
    report: str = ""
    secrets: list[str] = Field(default_factory=list, exclude=True, repr=False)
    """The values to take out of the envelope when it is stored. They are never stored themselves."""
