"""`install openclaw` and `uninstall`."""

from __future__ import annotations

import shutil
from collections.abc import Iterator

from delegate_verify import InputError
from delegate_verify.hosts.api import Confirm, changing
from delegate_verify_openclaw.commands.config import DENY, ENTRY, Config
from delegate_verify_openclaw.commands.places import PLUGIN_ID, Places, find_program
from delegate_verify_openclaw.commands.plugin_files import files_in, wanted_files, write_files

_RESTART = "If the gateway is running, restart it: openclaw gateway restart"


def install(places: Places, confirm: Confirm) -> Iterator[str]:
    if not places.config.exists() and find_program() is None:
        raise InputError(f"OpenClaw was not found: there is no `openclaw` on PATH and no {places.config}")
    config = Config.load(places.config)
    if config.get("plugins", "enabled") is False:
        raise InputError(f"plugins.enabled is false in {places.config}, which turns every plugin off; set it to true")
    text, files = config.with_plugin(), wanted_files()
    is_current = files_in(places.plugin) == files
    if is_current and text == config.text:
        yield f"The plugin is already installed in {places.plugin} and enabled."
        return
    if not confirm(f"Put the plugin in {places.plugin}, enable it in {places.config} and let it read conversations?"):
        yield "Nothing was changed."
        return
    with changing(places.state):
        if not is_current:
            write_files(places.plugin, files)
            yield f"Put the plugin in {places.plugin}."
        if text != config.text:
            config.save(text)
            yield f"Enabled it in {places.config}."
    if Config.load(places.config).lists_plugin(DENY):
        raise InputError(f"a file that {places.config} includes lists {PLUGIN_ID} in plugins.deny; take it out")
    yield _RESTART


def uninstall(places: Places, confirm: Confirm) -> Iterator[str]:
    config = Config.load(places.config)
    text = config.without_plugin()
    if text == config.text and not places.plugin.exists():
        yield "The plugin is not installed in OpenClaw."
        return
    if not confirm(f"Remove {places.plugin}, and take the plugin out of {places.config}?"):
        yield "Nothing was changed."
        return
    with changing(places.state):
        if text != config.text:
            config.save(text)
            yield f"Took the plugin out of {places.config}."
        if places.plugin.exists():
            shutil.rmtree(places.plugin)
            yield f"Removed {places.plugin}."
    if config.get(*ENTRY, "config"):
        yield f"Your settings under {'.'.join(ENTRY)}.config are still there."
    yield _RESTART
