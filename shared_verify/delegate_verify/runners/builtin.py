"""Registers the built-in runners, through the same hook that a plugin would use."""

from __future__ import annotations

from collections.abc import Iterable

from delegate_verify.plugins import hookimpl
from delegate_verify.runners import checkers, compiled, javascript, jvm, python, scripting
from delegate_verify.runners.model import Runner


@hookimpl
def delegate_verify_runners() -> Iterable[Runner]:
    """Returns every built-in runner. This is the plugin hook through which the registry collects them."""
    return [runner for module in (python, javascript, compiled, jvm, scripting, checkers) for runner in module.RUNNERS]
