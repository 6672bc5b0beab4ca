"""The gateway's machine, with the PATH that OpenClaw gives a child's shell."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache

from delegate_verify import LocalWorkspace
from delegate_verify.hosts.api import Completed

_LOGIN_SECONDS = 15


@cache
def _login_path() -> str:
    shell = os.environ.get("SHELL") or "/bin/sh"
    # A profile may print things of its own first, and the user's shell may have another syntax for variables.
    script = r"""/bin/sh -c 'printf "\0%s\n" "$PATH"'"""
    output = LocalWorkspace("/").run([shell, "-l", "-c", script], cwd="/", timeout=_LOGIN_SECONDS).stdout
    return os.fsdecode(output.partition(b"\0")[2].partition(b"\n")[0])


class GatewayWorkspace(LocalWorkspace):
    def __init__(self, cwd: str, path_prepend: Sequence[str] = ()) -> None:
        super().__init__(cwd)
        self._path_prepend = path_prepend

    def run_approved(self, argv: Sequence[str], *, cwd: str, timeout: float) -> Completed:
        parts = [*map(os.path.expanduser, self._path_prepend), _login_path(), os.environ.get("PATH", "")]
        env = os.environ | {"PATH": os.pathsep.join(filter(None, parts)), "OPENCLAW_SHELL": "exec"}
        return LocalWorkspace(cwd, env).run(argv, cwd=cwd, timeout=timeout)
