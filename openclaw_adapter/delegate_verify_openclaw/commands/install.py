"""`install openclaw` and `uninstall`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import Confirm, changing
from delegate_verify_openclaw.commands.config import DENY, ENTRY, HOOKS, Config
from delegate_verify_openclaw.commands.package import find_package, remove_package
from delegate_verify_openclaw.commands.places import PLUGIN_ID, Places, find_program, is_config_read_only
from delegate_verify_openclaw.commands.plugin_files import (
    chosen_home,
    files_in,
    is_this_version,
    wanted_files,
    write_files,
)
from delegate_verify_openclaw.commands.versions import REQUEST_PERMISSION, knows_request_permission

_RESTART = "If the gateway is running, restart it: openclaw gateway restart"
_MANAGED = "is read-only under OPENCLAW_CONFIG_READONLY or OPENCLAW_NIX_MODE. In the source that it is made from"


def install(places: Places, confirm: Confirm) -> Iterator[str]:
    """Keeps a package of this version and points it at this Python. Any other copy is replaced."""
    config, package = _usable_config(places), find_package(places)
    kept = package if package and is_this_version(files_in(package)) else None
    outdated = None if kept else package
    launch, files = _launch_keys(config, kept), wanted_files()
    permissions = _optional_permissions(config)
    by_hand = config.edits_needed(launch, permissions) if is_config_read_only() else []
    text = config.text if is_config_read_only() else config.with_plugin(launch, permissions)
    needs_files = not kept and files_in(places.plugin) != files
    has_second_copy = kept not in (None, places.plugin) and places.plugin.exists()
    powers = "read conversations and rewrite requests to the model" if permissions else "read conversations"
    steps = {
        f"uninstall the package in {outdated}, which is another version": outdated is not None,
        f"put the plugin in {places.plugin}": needs_files,
        f"remove the second copy in {places.plugin}": has_second_copy,
        f"set it up in {places.config} and let it {powers}": text != config.text,
    }
    if not any(steps.values()) and not by_hand:
        yield f"The plugin is already installed in {kept or places.plugin} and enabled."
        return
    if any(steps.values()) and not confirm(f"This will {'; '.join(step for step in steps if steps[step])}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(places.plugins):
        if outdated:
            yield _remove_package(outdated, config)
        if needs_files:
            write_files(places.plugin, files)
            yield f"Put the plugin in {places.plugin}."
        if has_second_copy:
            shutil.rmtree(places.plugin)
            yield f"Removed {places.plugin}, since OpenClaw loads {kept}."
        if text != config.text:
            config.save(text)
            yield f"Enabled it in {places.config}."
    if by_hand:
        raise InputError(f"{places.config} {_MANAGED}, {'; '.join(by_hand)}")
    if Config.load(places.config).lists_plugin(DENY):
        raise InputError(f"a file that {places.config} includes lists {PLUGIN_ID} in plugins.deny; take it out")
    yield _RESTART


def _usable_config(places: Places) -> Config:
    if not places.config.exists() and find_program() is None:
        raise InputError(f"OpenClaw was not found: there is no `openclaw` on PATH and no {places.config}")
    config = Config.load(places.config)
    if config.get("plugins", "enabled") is False:
        raise InputError(f"plugins.enabled is false in {places.config}, which turns every plugin off; set it to true")
    if places.would_hide_state:
        raise InputError(
            f"OpenClaw keeps its state in {places.state}, and would lose sight of it once {places.plugins} exists; "
            f"run `openclaw doctor --fix` to move it, or set OPENCLAW_STATE_DIR={places.state} for both programs"
        )
    if refused := config.refused_values():
        raise InputError(f"OpenClaw would refuse to start, so correct {places.config} first: {'; '.join(refused)}")
    return config


def _optional_permissions(config: Config) -> list[str]:
    """The plugin works without these, so a user's own choice stands."""
    is_undecided = config.get(*HOOKS, REQUEST_PERMISSION) is None
    return [REQUEST_PERMISSION] if is_undecided and knows_request_permission(find_program()) else []


def _launch_keys(config: Config, package: Path | None) -> dict[str, str]:
    """A package's files belong to OpenClaw, so the config names its Python. In a copy, launch.js does."""
    wanted = {"python": sys.executable, "home": chosen_home()}
    return {key: value for key, value in wanted.items() if value and (package or config.get(*ENTRY, "config", key))}


def _remove_package(package: Path, config: Config) -> str:
    remove_package()
    # This puts back the settings and the comments that OpenClaw dropped.
    config.save(config.text)
    return f"Uninstalled the package in {package}."


def uninstall(places: Places, confirm: Confirm) -> Iterator[str]:
    config = Config.load(places.config)
    text, package = config.without_plugin(), find_package(places)
    if text == config.text and not places.plugin.exists() and not package:
        yield "The plugin is not installed in OpenClaw."
        return
    if text != config.text and is_config_read_only():
        raise InputError(f"{places.config} {_MANAGED}, take {PLUGIN_ID} out of `plugins`, then run this again")
    if not confirm(f"Remove {package or places.plugin}, and take the plugin out of {places.config}?"):
        yield "Nothing was changed."
        return
    with changing(places.plugins):
        if package:
            yield _remove_package(package, config)
        if text != config.text:
            config.save(text)
            yield f"Took the plugin out of {places.config}."
        if places.plugin.exists():
            shutil.rmtree(places.plugin)
            yield f"Removed {places.plugin}."
    if config.settings():
        yield f"Your settings under {'.'.join(ENTRY)}.config are still there."
    yield _RESTART
