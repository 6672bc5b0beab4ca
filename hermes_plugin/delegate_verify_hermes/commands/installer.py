"""Runs pip or uv on Hermes's environment. This needs none of the package's dependencies."""

from __future__ import annotations

import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from delegate_verify import InputError

from .locate import Installation, find_installation, find_program, hermes_home
from .source import DISTRIBUTION

_SHOWN_CHARACTERS = 2000


def install_package(hermes: Installation, source: list[str]) -> None:
    """Installs the package from `source` into Hermes's Python. Raises `InputError` if it cannot be imported there."""
    command = [*installer(hermes, "install"), *source]
    run(command)
    # Installers leave another build of the same version in place.
    if hermes.plugin_version:
        run([*command, "--force-reinstall", "--no-deps"])
    if error := find_installation().import_error:
        raise InputError(f"{DISTRIBUTION} was installed into {hermes.prefix}, but cannot be imported there: {error}")


def remove_package(hermes: Installation) -> None:
    """Uninstalls the package from Hermes's Python, without letting pip ask for confirmation."""
    command = installer(hermes, "uninstall")
    if Path(command[0]).name != "uv":
        command.append("--yes")
    run([*command, DISTRIBUTION])


def installer(hermes: Installation, action: str) -> list[str]:
    """Returns the start of a command that installs into or uninstalls from Hermes's Python: its pip, uv, or our pip.

    The official installer makes Hermes's environment with uv, and so without pip.
    """
    if hermes.has_pip:
        return [str(hermes.python), "-m", "pip", "--disable-pip-version-check", action]
    usual = [hermes_home() / "bin", Path.home() / ".hermes/bin", Path.home() / ".local/bin", Path.home() / ".cargo/bin"]
    if uv := find_program("uv", usual):
        return [uv, "pip", action, "--python", str(hermes.python)]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "--python", str(hermes.python), "--disable-pip-version-check", action]
    raise InputError(f"Hermes's Python has no pip, and uv is not on PATH. Run `{hermes.python} -m ensurepip` first.")


def run(command: list[str]) -> None:
    """Runs a command quietly. Raises `InputError` with the end of its output if it fails."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        complaint = (done.stderr or done.stdout).strip()[-_SHOWN_CHARACTERS:]
        raise InputError(f"`{shlex.join(command)}` failed:\n{complaint}")
