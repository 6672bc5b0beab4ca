"""Registers the built-in readers, through the same hook as anyone else's."""

from __future__ import annotations

from collections.abc import Iterable

from delegate_verify.plugins import hookimpl
from delegate_verify.runners.model import Runner


@hookimpl
def delegate_verify_runners() -> Iterable[Runner]:
    from delegate_verify.runners import checkers, compiled, javascript, jvm, python, scripting

    return [runner for module in (python, javascript, compiled, jvm, scripting, checkers) for runner in module.RUNNERS]
