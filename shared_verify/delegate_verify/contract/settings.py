"""The user's settings: `config.yaml` in the home folder, overridden key by key by the host's own block."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, field_validator

from delegate_verify.contract.model import Contract
from delegate_verify.errors import InputError
from delegate_verify.home import home_folder
from delegate_verify.support.documents import as_json_value, parse_yaml, read_text
from delegate_verify.support.fields import Levels, Words, Written, as_list, explain

# A line such as "mode: observe", even if it is misspelt or is not valid YAML.
_ASKS_TO_OBSERVE = re.compile(r"^[^#\n]*?\bmod\w{0,9}\W{1,20}obs", re.IGNORECASE | re.MULTILINE)

Scope = Literal["delegations", "goals", "cron", "kanban", "turns"]
RunKind = Literal["delegation", "goal", "cron", "kanban", "turn"]
"""What one row of the ledger is about."""
SCOPES: dict[RunKind, Scope] = {
    "delegation": "delegations", "goal": "goals", "cron": "cron", "kanban": "kanban", "turn": "turns",
}  # fmt: skip


class Settings(Written):
    mode: Literal["enforce", "observe"] = "enforce"
    contract: Contract = Field(default_factory=Contract)
    allow_commands: Words = ()
    allow_hosts: Words = ()
    checks: Levels = Field(default_factory=dict)
    tools: dict[str, Literal["reads", "acts", "ignore"]] = Field(
        default_factory=dict, description="What a tool does, by its name or a glob, where the name does not say."
    )
    judge: Literal["off", "auto", "always"] = "auto"
    drafting: bool = Field(True, description="Draft a checklist and find the user's rules, with the judge's model.")
    judge_model: str = Field("", description="Empty for the host's own model.")
    judge_url: str | None = Field(
        None, description="An OpenAI-compatible base URL, asked in place of the host's model."
    )
    judge_timeout_seconds: float = Field(60, gt=0, le=540)
    judge_max_tokens: int = Field(60_000, ge=5_000, le=10_000_000, description="For all the rounds of one ruling.")
    notices: Literal["problems", "all"] = Field("problems", description="`all` adds a receipt for every delegation.")
    scope: Annotated[tuple[Scope, ...], BeforeValidator(as_list)] = ("delegations", "goals", "cron", "kanban")
    repair_attempts: int = Field(1, ge=0, le=10)
    completion_attempts: int = Field(3, ge=0, le=100, description="How often a goal or a card is held open.")
    command_timeout_seconds: float = Field(120, gt=0, le=86_400)
    retention_days: int = Field(90, ge=0, le=36_500, description="0 keeps everything.")
    undo_days: int = Field(7, ge=0, le=36_500, description="How long the copies for undo stay. 0 makes none.")
    otlp_endpoint: str | None = Field(None, description="An OTLP/HTTP collector that is sent each verdict as a span.")

    @property
    def drafts(self) -> bool:
        """True if a checklist and the user's rules are drafted, which needs the judge's model."""
        return self.drafting and self.judge != "off"

    @field_validator("judge", mode="before")
    @classmethod
    def _false_means_off(cls, value: Any) -> Any:
        """Reads false as "off", which is what a host with YAML 1.1 makes of a bare `off`."""
        return "off" if value is False else value

    @field_validator("judge_model", mode="before")
    @classmethod
    def _null_means_empty(cls, value: Any) -> Any:
        """Reads a `judge_model` that was left blank in YAML as "", which means the host's own model."""
        return "" if value is None else value

    @field_validator("judge_url")
    @classmethod
    def _require_a_web_address(cls, url: str | None) -> str | None:
        if url and not url.startswith(("http://", "https://")):
            raise ValueError("should start with http:// or https://")
        return url

    @field_validator("allow_hosts")
    @classmethod
    def _require_bare_hosts(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        """Refuses an entry of `allow_hosts`, the hosts that an `http` check may contact, that is not a bare host."""
        for host in hosts:
            if any(mark in host for mark in "/*@ "):
                raise ValueError(f"{host!r} should be a host or host:port, with no scheme, path or wildcard")
        return hosts


def settings_file() -> Path:
    """Returns the path of `config.yaml` in our home folder, or of `config.yml` if only that exists."""
    usual, short = home_folder() / "config.yaml", home_folder() / "config.yml"
    return short if os.path.exists(short) and not os.path.exists(usual) else usual


def load_settings(overrides: Mapping[str, Any] | Settings | None = None) -> Settings:
    """Returns the user's settings with the host's `overrides` applied. Raises `InputError` if any is invalid."""
    settings, problems = read_settings(overrides)
    if problems:
        raise InputError("; ".join(problems))
    return settings


def read_settings(overrides: Mapping[str, Any] | Settings | None = None) -> tuple[Settings, tuple[str, ...]]:
    """Returns the valid settings and what is wrong with the rest, so that one typo does not stop a host.

    `overrides` is the host's own block, which wins over the file. After any problem the judge is off.
    """
    if isinstance(overrides, Settings):
        return overrides, ()
    path = settings_file()
    problems: list[str] = []
    file_text, host_text = "", "{}"
    try:
        file_text = read_text(path) if path.exists() else ""
    except (InputError, OSError) as error:
        problems.append(str(error))
    try:
        host_text = json.dumps(as_json_value(dict(overrides) if isinstance(overrides, Mapping) else overrides))
    except InputError as error:
        problems.append(f"the host's settings: {error}")
    settings, invalid = _parse_and_merge(((str(path), file_text), ("the host's settings", host_text)))
    if problems:
        settings = settings.model_copy(update={"judge": "off"})
    return settings, (*problems, *invalid)


@lru_cache(maxsize=8)
def _parse_and_merge(sources: tuple[tuple[str, str], ...]) -> tuple[Settings, tuple[str, ...]]:
    """Returns the settings made of each source's valid keys, later sources winning, and a line for each problem.

    A source is a name and its YAML text. The result is cached, since hosts ask for the settings at every event.
    """
    valid: dict[str, Any] = {}
    problems: list[str] = []

    def reject(source: str, problem: object, written: str) -> None:
        """Notes an invalid setting, and still turns observe mode on if the `written` text seems to ask for it."""
        problems.append(f"{source}: {problem}")
        # A slip must not start blocking the work of someone who asked only to watch.
        if _ASKS_TO_OBSERVE.search(written):
            valid["mode"] = "observe"

    for source, text in sources:
        try:
            values = parse_yaml(text) if text.strip() else None
        except InputError as error:
            reject(source, error, text)
            continue
        if values is None:
            continue
        if not isinstance(values, dict):
            reject(source, "should be a mapping of settings", text)
            continue
        for key, value in values.items():
            try:
                Settings.model_validate({key: value})
                valid[key] = value
            except ValidationError as error:
                reject(source, explain(error), f"{key}: {value}")
    if problems:
        # The key that could not be read may be the one that says how long to keep history.
        valid.setdefault("retention_days", 0)
        # Or the one that turns the judge off, or that says where its text may go.
        valid["judge"] = "off"
    return Settings.model_validate(valid), tuple(problems)
