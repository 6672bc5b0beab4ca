"""`uninstall`: take the plugin out of a host."""

from __future__ import annotations

import shlex
from argparse import Namespace

from delegate_verify.changes.undo.store import Store
from delegate_verify.cli import terminal
from delegate_verify.cli.commands.install import change_hosts
from delegate_verify.home import home_folder


def run(options: Namespace) -> int:
    """Takes the plugin out of the chosen hosts and says what data stays. Returns 0, or 1 if the user said no."""
    if not change_hosts(options, lambda host, confirm: host.uninstall(confirm)):
        return 1
    home, copies = home_folder(), Store().folder
    if home.is_dir():
        terminal.note(f"The ledger and your settings stay in {home}. Delete that folder once no host uses the plugin.")
    if copies.is_dir():
        terminal.note(
            f"The copies of your files for undo stay in {copies}. They are not redacted, and expire only while "
            f"delegate-verify is in use. To delete them: rm -r {shlex.quote(str(copies))}"
        )
    return 0
