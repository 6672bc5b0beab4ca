"""`hermes delegate-verify`: the command line, for a user who has only the plugin.

Its `setup` installs the dependencies, so it has to work without them.
"""

from __future__ import annotations

import argparse
import importlib
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from . import dependencies
from .standby import RESTART

_ABOUT = """\
`hermes delegate-verify setup` finishes the installation: it installs any missing dependency, and enables the plugin
for kanban workers. Every command of `delegate-verify` works after `hermes` too."""
_HELP = {"-h", "--help"}


def register(ctx: Any) -> None:
    ctx.register_cli_command(
        "delegate-verify", "Set up and inspect the verification of subagents", _add_arguments, _run, description=_ABOUT
    )


def is_setting_up() -> bool:
    """Whether this Hermes was started to run `setup`."""
    return ("delegate-verify", "setup") in pairwise(sys.argv)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    # With no word taken for an option here, `--help` reaches the command line that knows the commands.
    parser.prefix_chars = "+"
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")


def _run(options: argparse.Namespace) -> None:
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

    from delegate_verify.hosts.api import main

    sys.exit(main(words))


def _install_dependencies() -> None:
    """Installs the package with them, since the command line finds its hosts in the package's metadata."""
    from tempfile import TemporaryDirectory

    from delegate_verify import InputError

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
