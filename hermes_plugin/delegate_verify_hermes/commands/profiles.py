"""Hermes's profiles. They share one Python environment, and each has its own config and plugins folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import read_settings

from ..runtime import PLUGIN_ID
from ..shapes import dig
from .config_file import ConfigFile
from .source import is_clone


def plugin_folder(home: Path) -> Path:
    return home / "plugins" / PLUGIN_ID


def other_homes(home: Path) -> list[Path]:
    root = home.parent.parent if home.parent.name == "profiles" else home
    default = [root] if (root / "config.yaml").exists() else []
    named = [folder for folder in sorted(root.glob("profiles/*/")) if not folder.name.startswith(".")]
    return [other for other in default + named if other != home]


def find_clone(home: Path) -> Path | None:
    """The repository that `hermes plugins install` cloned, into this profile or else another."""
    return next(filter(is_clone, map(plugin_folder, [home, *other_homes(home)])), None)


def other_configs(home: Path) -> Iterator[ConfigFile]:
    """Leaves out a config that cannot be read, since Hermes loads no plugin from it either."""
    for other in other_homes(home):
        with suppress(InputError):
            yield ConfigFile(other)


def uncovered_workers(config: ConfigFile) -> list[ConfigFile]:
    """The other profiles that lack the plugin and have not disabled it. A kanban card can be assigned to any."""
    if "kanban" not in read_settings(dig(config.values, "plugins", "entries", PLUGIN_ID, "settings"))[0].scope:
        return []
    others = other_configs(config.path.parent)
    return [other for other in others if not other.is_enabled and not other.lists_plugin("disabled")]
