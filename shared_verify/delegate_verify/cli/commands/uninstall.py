"""`uninstall`: take the plugin out of a host."""

from __future__ import annotations

from argparse import Namespace

from delegate_verify.cli.commands.install import change_hosts


def run(options: Namespace) -> int:
    """Takes the plugin out of the chosen hosts. Returns 0, or 1 if the user said no."""
    return 0 if change_hosts(options, lambda host, confirm: host.uninstall(confirm)) else 1
