"""The runners that are built in or installed."""

from __future__ import annotations

from functools import cache

from delegate_verify import plugins
from delegate_verify.runners.model import Runner


@cache
def known_runners() -> list[Runner]:
    return plugins.collect("delegate_verify_runners")
