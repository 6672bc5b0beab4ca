"""`install openclaw` and `uninstall`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Plan:
    """What `install` has to change.

    A package is a copy of the plugin that `openclaw plugins install` made. `manual_edits` are the edits to the config
    that the user must make, because the file is read-only.
    """

    current_package: Path | None
    outdated_package: Path | None
    needs_files: bool
    has_second_copy: bool
    new_config_text: str | None
    permissions: list[str]
    manual_edits: list[str]

    def steps(self, places: Places) -> list[str]:
        """Returns each change in words, for the user to confirm."""
        steps = []
        if self.outdated_package:
            steps.append(f"uninstall the package in {self.outdated_package}, which is another version")
        if self.needs_files:
            steps.append(f"put the plugin in {places.plugin}")
        if self.has_second_copy:
            steps.append(f"remove the second copy in {places.plugin}")
        if self.new_config_text is not None:
            powers = (
                "read conversations and rewrite requests to the model" if self.permissions else "read conversations"
            )
            steps.append(f"set it up in {places.config} and let it {powers}")
        return steps


def install(places: Places, confirm: Confirm) -> Iterator[str]:
    """Puts the plugin into OpenClaw and enables it, once the user confirms. Yields a line for each thing done."""
    config = _usable_config(places)
    plan = _plan_install(places, config)
    steps = plan.steps(places)
    if not steps and not plan.manual_edits:
        yield f"The plugin is already installed in {plan.current_package or places.plugin} and enabled."
        return
    if steps and not confirm(f"This will {'; '.join(steps)}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(places.plugins):
        yield from _carry_out(plan, places, config)
    if plan.manual_edits:
        raise InputError(f"{places.config} {_MANAGED}, {'; '.join(plan.manual_edits)}")
    if Config.load(places.config).lists_plugin(DENY):
        raise InputError(f"a file that {places.config} includes lists {PLUGIN_ID} in plugins.deny; take it out")
    yield _RESTART


def _plan_install(places: Places, config: Config) -> _Plan:
    """Works out what to change. A package of this version is kept and pointed at this Python; any other is replaced."""
    package = find_package(places)
    current_package = package if package and is_this_version(files_in(package)) else None
    launch = _launch_keys(config, current_package)
    permissions = _optional_permissions(config)
    if is_config_read_only():
        config_text, manual_edits = config.text, config.edits_needed(launch, permissions)
    else:
        config_text, manual_edits = config.with_plugin(launch, permissions), []
    return _Plan(
        current_package=current_package,
        outdated_package=None if current_package else package,
        needs_files=current_package is None and files_in(places.plugin) != wanted_files(),
        has_second_copy=current_package not in (None, places.plugin) and places.plugin.exists(),
        new_config_text=None if config_text == config.text else config_text,
        permissions=permissions,
        manual_edits=manual_edits,
    )


def _carry_out(plan: _Plan, places: Places, config: Config) -> Iterator[str]:
    """Makes the planned changes, and yields a line after each."""
    if plan.outdated_package:
        yield _remove_package(plan.outdated_package, config)
    if plan.needs_files:
        write_files(places.plugin, wanted_files())
        yield f"Put the plugin in {places.plugin}."
    if plan.has_second_copy:
        shutil.rmtree(places.plugin)
        yield f"Removed {places.plugin}, since OpenClaw loads {plan.current_package}."
    if plan.new_config_text is not None:
        config.save(plan.new_config_text)
        yield f"Enabled it in {places.config}."


def _usable_config(places: Places) -> Config:
    """Returns OpenClaw's config, or raises `InputError` if installing could not work or would break OpenClaw."""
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
    """Returns the optional permissions to grant: those that this OpenClaw knows and the user has not set either way."""
    if config.get(*HOOKS, REQUEST_PERMISSION) is not None:
        return []
    return [REQUEST_PERMISSION] if knows_request_permission(find_program()) else []


def _launch_keys(config: Config, package: Path | None) -> dict[str, str]:
    """Returns the `python` and `home` values to write into OpenClaw's config.

    A package needs them there, because its files belong to OpenClaw. Our own copy has them in launch.js, so then only
    a key that the config has already is brought up to date.
    """
    wanted = {"python": sys.executable}
    if home := chosen_home():
        wanted["home"] = home
    if package:
        return wanted
    return {key: value for key, value in wanted.items() if config.get(*ENTRY, "config", key)}


def _remove_package(package: Path, config: Config) -> str:
    """Has OpenClaw uninstall its package of the plugin, restores the config's text, and returns a line for the user."""
    remove_package()
    # This puts back the settings and the comments that OpenClaw dropped.
    config.save(config.text)
    return f"Uninstalled the package in {package}."


def uninstall(places: Places, confirm: Confirm) -> Iterator[str]:
    """Removes the plugin and its entries in the config, once the user confirms. Yields a line for each thing done."""
    config = Config.load(places.config)
    text, package = config.without_plugin(), find_package(places)
    is_in_config = text != config.text
    has_files = package is not None or places.plugin.exists()
    if not is_in_config and not has_files:
        yield "The plugin is not installed in OpenClaw."
        return
    if is_in_config and is_config_read_only():
        raise InputError(f"{places.config} {_MANAGED}, take {PLUGIN_ID} out of `plugins`, then run this again")
    if not confirm(f"Remove {package or places.plugin}, and take the plugin out of {places.config}?"):
        yield "Nothing was changed."
        return
    with changing(places.plugins):
        if package:
            yield _remove_package(package, config)
        if is_in_config:
            config.save(text)
            yield f"Took the plugin out of {places.config}."
        if places.plugin.exists():
            shutil.rmtree(places.plugin)
            yield f"Removed {places.plugin}."
    if config.settings():
        yield f"Your settings under {'.'.join(ENTRY)}.config are still there."
    yield _RESTART
