"""The Hermes adapter.

Imports within this package are relative, because Hermes loads it under another name if only this folder is installed.
The core's names are read at the point of use, as in `api.shorten(...)`, which imports each on demand. So a turn that
never delegates loads almost none of the core, and `setup` runs before the dependencies are installed.
"""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from . import dependencies, standby

__all__ = ["register"]

_SKILL = "delegate-well"


def register(ctx: Any) -> None:
    """Registers the plugin with Hermes, or only a warning for the user if the core or a dependency is missing."""
    core = find_spec("delegate_verify")
    if core is None or core.origin is None:
        standby.announce_absence(ctx)
        return

    # This imports the core, and so has to follow the check above.
    from . import subcommand

    subcommand.register(ctx)
    if warning := dependencies.warning():
        if not subcommand.is_setting_up():
            standby.announce(ctx, warning)
        return

    # This loads most of the adapter, which the command line and other hosts have no use for.
    from .plugin import Plugin

    Plugin(ctx).register()
    path = Path(core.origin).with_name("skills") / _SKILL / "SKILL.md"
    ctx.register_skill(_SKILL, path, description="How to brief a subagent and act on its envelope.")
