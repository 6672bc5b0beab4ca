"""The Hermes adapter.

Imports within this package are relative, because Hermes loads it under another name if only this folder is installed.
"""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Any

__all__ = ["register"]

_SKILL = "delegate-well"


def register(ctx: Any) -> None:
    from . import standby

    core = find_spec("delegate_verify")
    if core is None or core.origin is None:
        standby.announce_absence(ctx)
        return

    from . import dependencies, subcommand

    subcommand.register(ctx)
    if warning := dependencies.warning():
        if not subcommand.is_setting_up():
            standby.announce(ctx, warning)
        return

    from .plugin import Plugin

    Plugin(ctx).register()
    path = Path(core.origin).with_name("skills") / _SKILL / "SKILL.md"
    ctx.register_skill(_SKILL, path, description="How to brief a subagent and act on its envelope.")
