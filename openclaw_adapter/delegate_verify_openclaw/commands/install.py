"""`install openclaw` and `uninstall`."""

from __future__ import annotations

import shutil
from collections.abc import Iterator

from delegate_verify import InputError
from delegate_verify.hosts.api import Confirm, changing
from delegate_verify_openclaw.commands.config import DENY, ENTRY, Config
from delegate_verify_openclaw.commands.places import PLUGIN_ID, Places, find_program, is_config_read_only
from delegate_verify_openclaw.commands.plugin_files import files_in, wanted_files, write_files

_RESTART = "If the gateway is running, restart it: openclaw gateway restart"
_MANAGED = "is read-only under OPENCLAW_CONFIG_READONLY or OPENCLAW_NIX_MODE. In the source that it is made from"


def install(places: Places, confirm: Confirm) -> Iterator[str]:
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
    by_hand = config.edits_needed() if is_config_read_only() else []
    text, files = config.text if is_config_read_only() else config.with_plugin(), wanted_files()
    is_current = files_in(places.plugin) == files
    if is_current and text == config.text and not by_hand:
        yield f"The plugin is already installed in {places.plugin} and enabled."
        return
    enabling = "" if text == config.text else f", enable it in {places.config} and let it read conversations"
    if not confirm(f"Put the plugin in {places.plugin}{enabling}?"):
        yield "Nothing was changed."
        return
    with changing(places.plugins):
        if not is_current:
            write_files(places.plugin, files)
            yield f"Put the plugin in {places.plugin}."
        if text != config.text:
            config.save(text)
            yield f"Enabled it in {places.config}."
    if by_hand:
        raise InputError(f"{places.config} {_MANAGED}, {'; '.join(by_hand)}")
    if Config.load(places.config).lists_plugin(DENY):
        raise InputError(f"a file that {places.config} includes lists {PLUGIN_ID} in plugins.deny; take it out")
    yield _RESTART


def uninstall(places: Places, confirm: Confirm) -> Iterator[str]:
    config = Config.load(places.config)
    text = config.without_plugin()
    if text == config.text and not places.plugin.exists():
        yield "The plugin is not installed in OpenClaw."
        return
    if text != config.text and is_config_read_only():
        raise InputError(f"{places.config} {_MANAGED}, take {PLUGIN_ID} out of `plugins`, then run this again")
    if not confirm(f"Remove {places.plugin}, and take the plugin out of {places.config}?"):
        yield "Nothing was changed."
        return
    with changing(places.plugins):
        if text != config.text:
            config.save(text)
            yield f"Took the plugin out of {places.config}."
        if places.plugin.exists():
            shutil.rmtree(places.plugin)
            yield f"Removed {places.plugin}."
    if config.get(*ENTRY, "config"):
        yield f"Your settings under {'.'.join(ENTRY)}.config are still there."
    yield _RESTART
