"""What is running and listening on the child's machine."""

from __future__ import annotations

import contextlib
from typing import Any

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.base import Workspace

# Slim container images have /proc but no ps.
_LIST_PROCESSES = (
    'ps -eo args= 2>/dev/null || for f in /proc/[0-9]*/cmdline; do tr "\\0\\n" "  " 2>/dev/null <"$f"; echo; done'
)
_LISTENING = "0A"
"""The state of a listening socket in /proc/net/tcp."""


def command_lines(workspace: Workspace) -> list[list[str]]:
    """Returns the command line of each live process on the workspace's machine, as a list of words."""
    if not workspace.is_local:
        lines = _script_output(workspace, _LIST_PROCESSES).splitlines()
        return [line.split() for line in lines if "<defunct>" not in line]
    import psutil  # Slow to load, and few delegations need it.

    found = []
    for process in psutil.process_iter(["name", "cmdline", "status"]):
        if process.info["status"] == psutil.STATUS_ZOMBIE:
            continue
        name = process.info["name"] or ""
        # The command line of a kernel thread is empty, and that of another user's process may be hidden.
        found.append(process.info["cmdline"] or [name])
    return found


def listening_ports(workspace: Workspace) -> set[int]:
    """Returns the TCP ports on which something listens on the workspace's machine."""
    if not workspace.is_local:
        table = _script_output(workspace, "cat /proc/net/tcp && { cat /proc/net/tcp6 2>/dev/null || true; }")
        rows = (line.split() for line in table.splitlines())
        return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3:4] == [_LISTENING]}
    import psutil  # Slow to load, and few delegations need it.

    connections: list[Any] = []
    try:
        connections += psutil.net_connections("tcp")
    except psutil.AccessDenied:
        # macOS shows the whole table only to root.
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                connections += process.net_connections("tcp")
    return {connection.laddr.port for connection in connections if connection.status == psutil.CONN_LISTEN}


def _script_output(workspace: Workspace, script: str) -> str:
    """Returns the output of a shell script that lists processes or ports. Raises `UndecidableError` if it fails."""
    done = workspace.run(["sh", "-c", script], cwd="/", timeout=limits.GIT_SECONDS)
    if done.exit_code != 0 or done.cut or not done.stdout.strip():
        raise UndecidableError("the subagent's machine does not show its processes and ports")
    return done.stdout.decode("utf-8", "replace")
