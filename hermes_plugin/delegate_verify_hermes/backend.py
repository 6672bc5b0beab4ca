"""The machine that Hermes's terminal works on, as a workspace."""

from __future__ import annotations

import math
import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from delegate_verify import Completed, LocalWorkspace, UndecidableError, Workspace
from delegate_verify.hosts import api

from . import runtime
from .shapes import as_object, as_text

# Hermes refuses a foreground command with a longer timeout.
_LONGEST_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Terminal:
    """An agent's terminal tool, with the environment that the agent's own commands get."""

    dispatch_tool: Callable[..., Any]
    task_id: str

    def __call__(self, line: str, timeout: float) -> tuple[int | None, str]:
        """Runs a shell line, and returns its exit code (None after a timeout) and its output.

        Raises `UndecidableError` if Hermes refused or interrupted the command.
        """
        args = {"command": line, "timeout": min(math.ceil(timeout), _LONGEST_TIMEOUT_SECONDS)}
        result = as_object(self.dispatch_tool("terminal", args, task_id=self.task_id))
        code, output, error = result.get("exit_code"), as_text(result.get("output")), as_text(result.get("error"))
        if code == 124 and "Command timed out after" in output + error:
            return None, output
        if code == 130 and "[Command interrupted]" in output:
            raise UndecidableError("Hermes interrupted the command")
        if error:
            raise UndecidableError(f"Hermes did not run the command: {api.shorten(error)}")
        if not isinstance(code, int) or code == -1:
            raise UndecidableError(f"Hermes did not run the command: {api.shorten(str(result.get('status')))}")
        return code, output


class _LocalTerminalWorkspace(LocalWorkspace):
    """A folder on this machine, whose approved commands run in the agent's own shell."""

    def __init__(self, cwd: str, terminal: Terminal) -> None:
        super().__init__(cwd)
        self._terminal = terminal

    def run_approved(self, argv: Sequence[str], *, cwd: str, timeout: float) -> Completed:
        """Runs a command through Hermes's terminal tool, where it has the agent's PATH and none of Hermes's keys."""
        # The subshell keeps Hermes from remembering the directory as the agent's own.
        code, output = self._terminal(f"(cd {api.shell_word(cwd)} && exec {shlex.join(argv)}) </dev/null", timeout)
        return Completed(code, output.encode("utf-8", "replace"))


def open_workspace(terminal: Terminal, cwd: str) -> Workspace | None:
    """Returns the terminal's machine as a workspace, or None for a sandbox that does not answer.

    The host's own disk never stands in for a sandbox.
    """
    if runtime.is_local():
        return _LocalTerminalWorkspace(os.path.realpath(cwd), terminal)
    try:
        return api.RemoteWorkspace(terminal, cwd if cwd.startswith("/") else None)
    except UndecidableError:
        return None
