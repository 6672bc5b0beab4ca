"""What in the user's set-up would keep delegations from being verified."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from delegate_verify import InputError
from delegate_verify.hosts.api import Diagnosis, diagnose_block, read_settings

from ..runtime import PLUGIN_ID
from ..shapes import dig
from .config_file import ConfigFile
from .install import standby_folder
from .locate import Installation, find_installation, hermes_home

_OLDEST = (0, 18, 2)
_INSTALL = "Run `delegate-verify install hermes`."


def diagnose() -> Iterator[Diagnosis]:
    try:
        yield from _environment(find_installation())
    except InputError as error:
        finding, _, fix = str(error).partition(". ")
        yield Diagnosis("problem", f"{finding}.", fix)
    try:
        config = ConfigFile(hermes_home())
    except InputError as error:
        yield Diagnosis("problem", str(error), "Mend the file. Hermes loads no plugin without it.")
        return
    yield from _loading(config)
    yield from _settings(config)


def _environment(hermes: Installation) -> Iterator[Diagnosis]:
    version = tuple(map(int, re.findall(r"\d+", hermes.hermes_version)[:3]))
    # A checkout without a release number calls itself 0.0.0.
    if any(version) and version < _OLDEST:
        oldest = ".".join(map(str, _OLDEST))
        yield Diagnosis("problem", f"Hermes {hermes.hermes_version} is older than {oldest}.", "Run `hermes update`.")
    else:
        yield Diagnosis("ok", f"Hermes {hermes.hermes_version} is at {hermes.launcher}.")
    if not hermes.plugin_version:
        yield Diagnosis("problem", f"The package is not in Hermes's environment, {hermes.prefix}.", _INSTALL)
    elif hermes.import_error:
        fix = (
            f"Run `{hermes.python} -m pip check`, and install what it names." if hermes.runs_this_command else _INSTALL
        )
        yield Diagnosis("problem", f"Hermes cannot import the package: {hermes.import_error}", fix)
    elif not hermes.has_this_build:
        yield Diagnosis("warning", f"Hermes has another build ({hermes.plugin_version}) than this command.", _INSTALL)
    else:
        yield Diagnosis("ok", f"The package is in Hermes's environment, {hermes.prefix}.")


def _loading(config: ConfigFile) -> Iterator[Diagnosis]:
    if config.lists_plugin("disabled"):
        yield Diagnosis("problem", f"`plugins.disabled` in {config.path} lists {PLUGIN_ID}.", _INSTALL)
    elif not config.is_enabled:
        yield Diagnosis("problem", f"`plugins.enabled` in {config.path} does not list {PLUGIN_ID}.", _INSTALL)
    else:
        yield Diagnosis("ok", f"The plugin is enabled in {config.path}.")
        if not (standby_folder(config.path.parent) / "plugin.yaml").exists():
            yield Diagnosis("warning", "If a Hermes update removes the package, nothing will tell you.", _INSTALL)
    if dig(config.values, "plugins", "isolation") == "host":
        finding = "`plugins.isolation` is `host`, where Hermes ignores middleware, so no envelope reaches the parent."
        yield Diagnosis("problem", finding, f"Remove `isolation: host` from `plugins` in {config.path}.")
    if os.environ.get("HERMES_SAFE_MODE", "").strip().lower() in ("1", "true", "yes", "on"):
        yield Diagnosis("problem", "HERMES_SAFE_MODE is set, so Hermes loads no plugin.", "Unset HERMES_SAFE_MODE.")


def _settings(config: ConfigFile) -> Iterator[Diagnosis]:
    block = dig(config.values, "plugins", "entries", PLUGIN_ID, "settings")
    yield from diagnose_block(block, f"`plugins.entries.{PLUGIN_ID}.settings` in {config.path}")
    if read_settings(block)[0].repair_attempts and dig(config.values, "agent", "max_verify_nudges") == 0:
        finding = "`agent.max_verify_nudges` is 0, so a subagent that fails its checks cannot be sent back."
        yield Diagnosis("warning", finding, f"Remove that line from {config.path}.")
