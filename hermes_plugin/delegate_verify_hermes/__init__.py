"""The Hermes adapter.

Imports within this package are relative, because `hermes plugins install` loads it under another name.
"""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

__all__ = ["register"]


def register(ctx: Any) -> None:
    if find_spec("delegate_verify") is None:
        from .standby import announce_absence

        announce_absence(ctx)
    else:
        from .plugin import Plugin

        Plugin(ctx).register()
