"""Hermes's profiles. They share one Python environment, and each has its own config and plugins folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import read_settings

from ..runtime import PLUGIN_ID, settings_in
from .config_file import ConfigFile
from .source import is_clone


def plugin_folder(home: Path) -> Path:
    """Returns our folder among a profile's plugins. It holds a clone, or the stand-in that warns of a lost package."""
    return home / "plugins" / PLUGIN_ID


def other_homes(home: Path) -> list[Path]:
    """Returns the home folder of every profile of this Hermes but the one at `home`, the default profile first."""
    root = home.parent.parent if home.parent.name == "profiles" else home
    default = [root] if (root / "config.yaml").exists() else []
    named = [folder for folder in sorted(root.glob("profiles/*/")) if not folder.name.startswith(".")]
    return [other for other in default + named if other != home]


def find_clone(home: Path) -> Path | None:
    """Returns the repository that `hermes plugins install` cloned into this profile or else another, or None."""
    return next(filter(is_clone, map(plugin_folder, [home, *other_homes(home)])), None)


def other_configs(home: Path) -> Iterator[ConfigFile]:
    """Yields the config of each other profile, except one that cannot be read, from which Hermes loads no plugin."""
    for other in other_homes(home):
        with suppress(InputError):
            yield ConfigFile(other)


def uncovered_workers(config: ConfigFile) -> list[ConfigFile]:
    """Returns the profiles whose kanban cards would go unchecked: they neither enable nor disable the plugin."""
    settings, _problems = read_settings(settings_in(config.values))
    if "kanban" not in settings.scope:
        return []
    others = other_configs(config.path.parent)
    return [other for other in others if not other.is_enabled and not other.lists_plugin("disabled")]
