"""The runners that are built in or installed."""

from __future__ import annotations

from functools import cache

from delegate_verify import plugins
from delegate_verify.runners.model import Runner


@cache
def known_runners() -> list[Runner]:
    """Returns the built-in runners and those of installed plugins."""
    return plugins.collect("delegate_verify_runners")


def distinctive_runners() -> list[Runner]:
    """Returns the runners whose output no other program prints, so that it can be recognised anywhere."""
    return [runner for runner in known_runners() if runner.distinctive]
