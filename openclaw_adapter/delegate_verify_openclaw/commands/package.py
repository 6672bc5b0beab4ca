"""The copy of the plugin that `openclaw plugins install` made, of which OpenClaw keeps a record."""

from __future__ import annotations

import subprocess
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import cut_middle
from delegate_verify_openclaw.commands.places import PLUGIN_ID, Places, find_program
from delegate_verify_openclaw.commands.plugin_files import MANIFEST, files_in, launch_of

_UNINSTALL = ("plugins", "uninstall", PLUGIN_ID, "--force")


def find_package(places: Places) -> Path | None:
    """Returns the folder of the plugin if `openclaw plugins install` put it there, and otherwise None.

    A package from npm gets a folder of its own, which OpenClaw prefers. An archive is unpacked where our own copy would
    be, and is known by its launch.js, which names no Python.
    """
    from_npm = [file.parent for file in places.plugins.glob(f"npm/projects/*/node_modules/{PLUGIN_ID}/{MANIFEST}")]
    if from_npm:
        return max(from_npm, key=lambda folder: folder.parent.stat().st_mtime)
    return places.plugin if launch_of(files_in(places.plugin)).get("python") == "" else None


def active_folder(places: Places) -> Path:
    """Returns the folder from which OpenClaw loads the plugin."""
    return find_package(places) or places.plugin


def remove_package() -> None:
    """Runs `openclaw plugins uninstall`, which also rewrites OpenClaw's config without the plugin's settings."""
    program, command = find_program(), f"`openclaw {' '.join(_UNINSTALL)}`"
    if program is None:
        raise InputError(f"the plugin is a package that only {command} can remove, and there is no `openclaw` on PATH")
    done = subprocess.run([program, *_UNINSTALL], stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise InputError(f"{command} failed:\n{cut_middle((done.stderr or done.stdout).strip(), 2000)}")
