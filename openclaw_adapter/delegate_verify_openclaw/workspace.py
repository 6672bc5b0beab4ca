"""The gateway's machine, with the PATH that OpenClaw gives a child's shell."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from delegate_verify import LocalWorkspace
from delegate_verify.hosts.api import Completed

_LOGIN_SECONDS = 15


@cache
def _login_path() -> str:
    """Returns the PATH that the user's login shell sets, which a gateway that runs as a service lacks."""
    shell = os.environ.get("SHELL") or "/bin/sh"
    # A profile may print things of its own first, and the user's shell may have another syntax for variables.
    script = r"""/bin/sh -c 'printf "\0%s\n" "$PATH"'"""
    output = LocalWorkspace("/").run([shell, "-l", "-c", script], cwd="/", timeout=_LOGIN_SECONDS).stdout
    _, _, after_marker = output.partition(b"\0")
    path, _, _ = after_marker.partition(b"\n")
    return os.fsdecode(path)


class GatewayWorkspace(LocalWorkspace):
    """A folder on the gateway's machine. `path_prepend` is OpenClaw's `tools.exec.pathPrepend`."""

    def __init__(self, cwd: str, path_prepend: Sequence[str] = ()) -> None:
        super().__init__(cwd)
        self._path_prepend = path_prepend

    def run_approved(self, argv: Sequence[str], *, cwd: str, timeout: float) -> Completed:
        """Runs a command that the user has approved, with the PATH that OpenClaw gives a child's shell."""
        parts = [*map(os.path.expanduser, self._path_prepend), _login_path(), os.environ.get("PATH", "")]
        env = os.environ | {"PATH": os.pathsep.join(filter(None, parts)), "OPENCLAW_SHELL": "exec"}
        return LocalWorkspace(cwd, env).run(argv, cwd=cwd, timeout=timeout)


def workspace_at(place: dict[str, Any]) -> GatewayWorkspace | None:
    """Returns the workspace where the plugin says that a session's tools run, or None if that is out of reach."""
    if place.get("is_remote") or not place.get("cwd"):
        return None
    return GatewayWorkspace(absolute_path(place["cwd"]), place.get("path_prepend", ()))


def absolute_path(path: str) -> str:
    """Resolves a path as OpenClaw does: against the gateway's directory, which this process shares."""
    return os.path.abspath(os.path.expanduser(path))
