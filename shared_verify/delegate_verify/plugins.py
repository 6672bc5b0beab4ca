"""The plugin hooks through which check types, runners and hosts register, whether built in or third-party."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

import pluggy

GROUP = "delegate_verify"
hookimpl = pluggy.HookimplMarker(GROUP)
_hookspec = pluggy.HookspecMarker(GROUP)
_log = logging.getLogger(GROUP)

_BUILT_IN = {
    "delegate_verify_checks": [
        f"checks.{name}" for name in ("file", "count", "covers", "command", "http", "git", "process")
    ],
    "delegate_verify_runners": ["runners.builtin"],
}


class Hooks:
    """The hooks that a plugin may implement."""

    @_hookspec
    def delegate_verify_checks(self) -> Iterable[Any]:
        """Returns the `Check` types that a contract's `verify` list may use."""
        raise NotImplementedError

    @_hookspec
    def delegate_verify_runners(self) -> Iterable[Any]:
        """Returns `Runner`s, which read the output of test runners, linters, type checkers and builds."""
        raise NotImplementedError

    @_hookspec
    def delegate_verify_hosts(self) -> Iterable[Any]:
        """Returns each `Host` that `install`, `doctor` and `audit` can work on."""
        raise NotImplementedError


@cache
def _installed() -> dict[str, Callable[[], Any]]:
    """Returns a function that loads each plugin that is installed with a `delegate_verify` entry point, by name."""
    return {entry.value: entry.load for entry in entry_points(group=GROUP)}


@cache
def manager(hook: str) -> pluggy.PluginManager:
    """Returns a plugin manager with this hook's built-in plugins and all installed ones.

    Each hook has its own, so that reading a test run does not import every check type. A plugin that fails to load is
    logged and skipped.
    """
    plugins = pluggy.PluginManager(GROUP)
    plugins.add_hookspecs(Hooks)
    built_in = {name: partial(import_module, f"{GROUP}.{name}") for name in _BUILT_IN.get(hook, ())}
    for name, load in (built_in | _installed()).items():
        # pluggy's own loader stops at the first plugin that raises.
        try:
            plugins.register(load(), name)
        except Exception as error:
            _log.warning("delegate-verify could not load its plugin %s: %r", name, error)
    return plugins


def collect(hook: str) -> list[Any]:
    """Returns all that the plugins give for a hook. Later plugins come first, so they can override a built-in."""
    items: list[Any] = []
    for implementation in reversed(getattr(manager(hook).hook, hook).get_hookimpls()):
        try:
            items += implementation.function()
        except Exception as error:
            _log.warning("the delegate-verify plugin %s failed: %r", implementation.plugin_name, error)
    return items
