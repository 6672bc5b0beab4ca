"""The `process` check: a program is running or a port is listening, or is not."""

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
        """Refuses a `process` check that names neither a program nor a port."""
        if not self.name and not self.port:
            raise ValueError("a process check needs 'name' or 'port'")
        return self

    def describe(self) -> str:
        """Returns the demand for the brief, such as "port 8000 is listening when you finish"."""
        verb = "is" if self.running else "is not"
        parts = []
        if self.name:
            parts.append(f"{self.name} {verb} running")
        if self.port:
            parts.append(f"port {self.port} {verb} listening")
        return " and ".join(parts) + " when you finish"

    def evaluate(self, context: Context) -> list[Outcome]:
        """Returns whether the program and the port are in the wanted state on the child's machine."""
        workspace = context.require_site().workspace
        outcomes = []
        if self.name:
            found = any(_is_process_of(argv, self.name) for argv in command_lines(workspace))
            outcomes.append(self._outcome("process.running", self.name, "running", found))
        if self.port:
            found = self.port in listening_ports(workspace)
            outcomes.append(self._outcome("process.port", f"port {self.port}", "listening", found))
        return outcomes

    def _outcome(self, code: str, subject: str, state: str, found: bool) -> Outcome:
        """Returns a pass if the program or port was `found` exactly when the check wants it running."""
        if found == self.running:
            return Outcome(Verdict.PASSED, code, subject)
        reason = (
            f"{subject} should be {state}, but is not" if self.running else f"{subject} should not be {state}, but is"
        )
        return Outcome(Verdict.FAILED, code, subject, reason, f"See that {self.describe()}.")


def _is_process_of(argv: list[str], name: str) -> bool:
    """True if a process's command line runs the named program, directly or through an interpreter.

    `python -m uvicorn` runs uvicorn, but `grep uvicorn` and `vim uvicorn.log` do not.
    """
    words = [word.rpartition("/")[2].rstrip(":") for word in " ".join(argv).split()]
    if not words:
        return False
    wanted = [word.rpartition("/")[2] for word in name.split()]
    starts = [0]
    if _INTERPRETER.fullmatch(words[0].lower()) and "-c" not in words[:2]:
        operands = [index for index in range(1, len(words)) if not words[index].startswith("-")]
        starts += operands[:2]
    for start in starts:
        without_suffix = words[start].rpartition(".")[0]
        if words[start : start + len(wanted)] == wanted or without_suffix == name:
            return True
    return False


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    """Registers `process` as a type of check that a contract's `verify` list may use."""
    return [ProcessCheck]
