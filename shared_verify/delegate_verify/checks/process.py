"""A process is running, or a port is listening, or not."""

from __future__ import annotations

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.support.fields import Word
from delegate_verify.workspace.services import command_lines, listening_ports

_INTERPRETER = re.compile(r"(?:python|pypy|node|ruby|perl|php)[\d.]*|java|deno|bun|dotnet|npm|npx|uv|(?:ba|da|z)?sh")


class ProcessCheck(Check):
    type: Literal["process"] = "process"
    name: Word | None = Field(None, description="The program, or the script or module that an interpreter runs.")
    port: int | None = Field(None, ge=1, le=65_535)
    running: bool = True

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.name and not self.port:
            raise ValueError("a process check needs 'name' or 'port'")
        return self

    def describe(self) -> str:
        negation = "" if self.running else "not "
        parts = [
            self.name and f"{self.name} is {negation}running",
            self.port and f"port {self.port} is {negation}listening",
        ]
        return " and ".join(part for part in parts if part) + " when you finish"

    def evaluate(self, context: Context) -> list[Outcome]:
        workspace = context.require_site().workspace
        outcomes = []
        if name := self.name:
            found = any(_runs(argv, name) for argv in command_lines(workspace))
            outcomes.append(self._outcome("process.running", name, "running", found))
        if self.port:
            found = self.port in listening_ports(workspace)
            outcomes.append(self._outcome("process.port", f"port {self.port}", "listening", found))
        return outcomes

    def _outcome(self, code: str, subject: str, state: str, found: bool) -> Outcome:
        if found == self.running:
            return Outcome(Verdict.PASSED, code, subject)
        reason = (
            f"{subject} should be {state}, but is not" if self.running else f"{subject} should not be {state}, but is"
        )
        return Outcome(Verdict.FAILED, code, subject, reason, f"See that {self.describe()}.")


def _runs(argv: list[str], name: str) -> bool:
    """`grep uvicorn` and `vim uvicorn.log` are not uvicorn."""
    words = [word.rpartition("/")[2].rstrip(":") for word in " ".join(argv).split()]
    wanted = [word.rpartition("/")[2] for word in name.split()]
    starts = [0]
    if words and _INTERPRETER.fullmatch(words[0].lower()) and "-c" not in words[:2]:
        starts += [index for index, word in enumerate(words) if index and not word.startswith("-")][:2]
    return any(
        words[start : start + len(wanted)] == wanted or words[start].rpartition(".")[0] == name
        for start in starts[: len(words)]
    )


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    return [ProcessCheck]
