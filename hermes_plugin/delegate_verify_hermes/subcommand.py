"""`hermes delegate-verify`: the command line, for a user who has only the plugin.

Its `setup` installs the dependencies, so it has to work without them.
"""

from __future__ import annotations

import argparse
import importlib
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from delegate_verify import InputError
from delegate_verify.hosts import api

from . import dependencies
from .standby import RESTART

_ABOUT = """\
`hermes delegate-verify setup` finishes the installation: it installs any missing dependency, and enables the plugin
for kanban workers. Every command of `delegate-verify` works after `hermes` too."""
_HELP = {"-h", "--help"}


def register(ctx: Any) -> None:
    """Adds the `hermes delegate-verify` command to Hermes."""
    ctx.register_cli_command(
        "delegate-verify", "Set up and inspect the verification of subagents", _add_arguments, _run, description=_ABOUT
    )


def is_setting_up() -> bool:
    """True if this Hermes was started to run `setup`, where a warning of missing dependencies would be noise."""
    return ("delegate-verify", "setup") in pairwise(sys.argv)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    """Makes Hermes's parser pass on every word as it is, so that even `--help` reaches our own command line."""
    parser.prefix_chars = "+"
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")


def _run(options: argparse.Namespace) -> None:
    """Runs `hermes delegate-verify WORDS`. `setup` installs the dependencies first, and then means `install hermes`."""
    words = options.words
    if not words or words[0] in _HELP:
        print(f"{_ABOUT}\n")
    if words[:1] == ["setup"]:
        if _HELP.intersection(words):
            print(_ABOUT)
            return
        _install_dependencies()
        words = ["install", "hermes", *words[1:]]
    elif dependencies.warning():
        # The user was told why when the plugin loaded.
        sys.exit(1)
    elif words[:1] == ["doctor"] and all(word.startswith("-") for word in words[1:]):
        # Another host on this machine, which the user may not want it on, is no problem of Hermes's.
        words = ["doctor", "hermes", *words[1:]]
    sys.exit(api.main(words))


def _install_dependencies() -> None:
    """Installs the package and its dependencies into Hermes's Python, unless they are there. Exits on a failure.

    The package itself is needed too, since the command line finds its hosts in the package's metadata.
    """
    # Hermes loads this module for every command, and only `setup` needs the installer.
    from .commands.installer import install_package
    from .commands.locate import find_installation
    from .commands.source import install_arguments, is_clone

    root = Path(__file__).resolve().parents[2]
    try:
        hermes = find_installation()
        if hermes.plugin_version and not dependencies.warning():
            return
        print(f"Installing delegate-verify's dependencies into {hermes.prefix}.", flush=True)
        with TemporaryDirectory() as spare:
            install_package(hermes, install_arguments(Path(spare), root if is_clone(root) else None))
    except InputError as error:
        sys.exit(f"delegate-verify: {error}")
    importlib.invalidate_caches()
    print(f"Installed them. To begin verifying, {RESTART}.")
