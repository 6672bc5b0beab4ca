"""Finds what in the user's set-up would keep delegations from being verified."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import Diagnosis, diagnose_block

from .. import versions
from ..runtime import PLUGIN_ID, UNCHECKED, settings_in
from ..shapes import dig
from .config_file import ConfigFile
from .locate import Installation, find_installation, hermes_home
from .profiles import find_clone, other_homes, plugin_folder, uncovered_workers

_INSTALL = "Run `delegate-verify install hermes`."


def diagnose() -> Iterator[Diagnosis]:
    """Yields `doctor`'s findings on Hermes's installation, its config and its other profiles."""
    try:
        yield from _check_installation(find_installation())
    except InputError as error:
        finding, _, fix = str(error).partition(". ")
        yield Diagnosis("problem", f"{finding}.", fix)
    try:
        config = ConfigFile(hermes_home())
    except InputError as error:
        yield Diagnosis("problem", str(error), "Mend the file. Hermes loads no plugin without it.")
        return
    yield from _check_loading(config)
    yield from diagnose_block(settings_in(config.values), f"`plugins.entries.{PLUGIN_ID}.settings` in {config.path}")
    yield from _check_other_profiles(config)
    for work in UNCHECKED:
        yield Diagnosis("note", f"Not checked: {work}.")


def _check_installation(hermes: Installation) -> Iterator[Diagnosis]:
    """Yields whether Hermes is new enough, and whether its Python has a working copy of the package."""
    if versions.is_too_old(hermes.hermes_version):
        finding = f"Hermes {hermes.hermes_version} is older than {versions.OLDEST}."
        yield Diagnosis("problem", finding, "Run `hermes update`.")
    else:
        name = f"Hermes {hermes.hermes_version}" if hermes.hermes_version else "Hermes"
        yield Diagnosis("ok", f"{name} is at {hermes.launcher}.")
    clone = find_clone(hermes_home())
    yield _check_clone(hermes, clone) if clone else _check_package(hermes)


def _check_clone(hermes: Installation, clone: Path) -> Diagnosis:
    """Returns whether Hermes's Python really runs the repository that `hermes plugins install` cloned."""
    if not hermes.plugin_version:
        return Diagnosis("problem", f"The clone in {clone} is not set up in {hermes.prefix}.", _INSTALL)
    if hermes.import_error:
        return Diagnosis("problem", f"Hermes cannot import the package: {hermes.import_error}", _INSTALL)
    if not hermes.imports_from(clone):
        finding = f"Hermes's Python has a second copy, {hermes.location}, which can hide the clone in {clone}."
        return Diagnosis("warning", finding, _INSTALL)
    return Diagnosis("ok", f"Hermes runs the clone in {clone}, which `hermes plugins update {PLUGIN_ID}` updates.")


def _check_package(hermes: Installation) -> Diagnosis:
    """Returns whether Hermes's Python has the package, can import it, and has the same build as this command."""
    if not hermes.plugin_version:
        return Diagnosis("problem", f"The package is not in Hermes's environment, {hermes.prefix}.", _INSTALL)
    if hermes.import_error:
        fix = _INSTALL
        if hermes.runs_this_command:
            fix = f"Run `{hermes.python} -m pip check`, and install what it names."
        return Diagnosis("problem", f"Hermes cannot import the package: {hermes.import_error}", fix)
    if not hermes.has_this_build:
        return Diagnosis("warning", f"Hermes has another build ({hermes.plugin_version}) than this command.", _INSTALL)
    return Diagnosis("ok", f"The package is in Hermes's environment, {hermes.prefix}.")


def _check_loading(config: ConfigFile) -> Iterator[Diagnosis]:
    """Yields whether the config and the environment let Hermes load the plugin and run its middleware."""
    if config.lists_plugin("disabled"):
        yield Diagnosis("problem", f"`plugins.disabled` in {config.path} lists {PLUGIN_ID}.", _INSTALL)
    elif not config.is_enabled:
        yield Diagnosis("problem", f"`plugins.enabled` in {config.path} does not list {PLUGIN_ID}.", _INSTALL)
    else:
        yield Diagnosis("ok", f"The plugin is enabled in {config.path}.")
        if not (plugin_folder(config.path.parent) / "plugin.yaml").exists():
            yield Diagnosis("warning", "If a Hermes update removes the package, nothing will tell you.", _INSTALL)
    if dig(config.values, "plugins", "isolation") == "host":
        finding = "`plugins.isolation` is `host`, where Hermes ignores middleware, so no envelope reaches the parent."
        yield Diagnosis("problem", finding, f"Remove `isolation: host` from `plugins` in {config.path}.")
    if os.environ.get("HERMES_SAFE_MODE", "").strip().lower() in ("1", "true", "yes", "on"):
        yield Diagnosis("problem", "HERMES_SAFE_MODE is set, so Hermes loads no plugin.", "Unset HERMES_SAFE_MODE.")


def _check_other_profiles(config: ConfigFile) -> Iterator[Diagnosis]:
    """Yields a warning for each other profile whose kanban cards go unchecked, or whose config cannot be read."""
    for other in other_homes(config.path.parent):
        try:
            ConfigFile(other)
        except InputError as error:
            yield Diagnosis("warning", str(error), "Mend the file. That profile loads no plugin without it.")
    for worker in uncovered_workers(config):
        finding = f"The plugin is not enabled in {worker.path}, so kanban cards of that profile are not checked."
        yield Diagnosis("warning", finding, f"{_INSTALL} To leave it out, list {PLUGIN_ID} in its `plugins.disabled`.")
