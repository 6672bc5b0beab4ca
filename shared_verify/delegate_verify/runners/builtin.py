"""Registers the built-in runners, through the same hook that a plugin would use."""

from __future__ import annotations

from collections.abc import Iterable

from delegate_verify.plugins import hookimpl
from delegate_verify.runners import checkers, compiled, javascript, jvm, python, scripting
from delegate_verify.runners.model import Runner


@hookimpl
def delegate_verify_runners() -> Iterable[Runner]:
    return [runner for module in (python, javascript, compiled, jvm, scripting, checkers) for runner in module.RUNNERS]
