"""Where OpenClaw keeps its state, its config and its plugins, by the environment variables that it reads itself."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

PLUGIN_ID = "delegate-verify"


def find_program() -> str | None:
    """Returns the path of the `openclaw` command, or None if it is not on PATH."""
    return shutil.which("openclaw")


def _variable(name: str) -> str:
    """Returns the environment variable OPENCLAW_<name>, or "" if it is not set."""
    return os.environ.get(f"OPENCLAW_{name}", "").strip()


def is_config_read_only() -> bool:
    """True if Nix or another deployment tool owns OpenClaw's config file."""
    return "1" in (_variable("CONFIG_READONLY"), _variable("NIX_MODE"))


def _path_variable(name: str, home: Path) -> Path | None:
    """Returns the path in one of OpenClaw's variables, or None if it is not set. A leading `~` is OpenClaw's home."""
    value = _variable(name)
    if not value:
        return None
    if value.partition("/")[0] == "~":
        return home / value[1:].lstrip("/")
    return Path(value).absolute()


def _first_existing(paths: list[Path], default: Path) -> Path:
    return next((path for path in paths if path.exists()), default)


@dataclass(frozen=True)
class Places:
    """OpenClaw's folders and config file. `plugins` holds `extensions`, and is not always the state folder."""

    state: Path
    config: Path
    plugins: Path

    @classmethod
    def current(cls) -> Places:
        """Returns the places that an OpenClaw with this process's variables would use, under its old name too."""
        home = Path(_variable("HOME") or "~").expanduser().absolute()
        chosen_state, chosen_config = _path_variable("STATE_DIR", home), _path_variable("CONFIG_PATH", home)
        folders = [chosen_state] if chosen_state else [home / ".openclaw", home / ".clawdbot"]
        state = _first_existing(folders, folders[0])
        if chosen_config:
            return cls(state, chosen_config, plugins=chosen_state or chosen_config.parent)
        files = [folder / name for folder in folders for name in ("openclaw.json", "clawdbot.json")]
        return cls(state, _first_existing(files, state / "openclaw.json"), plugins=folders[0])

    @property
    def plugin(self) -> Path:
        """The folder into which `install` puts our own copy of the plugin."""
        return plugin_folder(self.plugins)

    @property
    def would_hide_state(self) -> bool:
        """True if making the plugin's folder would make OpenClaw lose sight of its state.

        OpenClaw uses its old folder only until `.openclaw` exists, yet looks for plugins in `.openclaw` alone.
        """
        return self.state != self.plugins and self.plugins == self.state.with_name(".openclaw")


def plugin_folder(root: Path) -> Path:
    """Returns where OpenClaw looks for our plugin beneath one of its state folders."""
    return root / "extensions" / PLUGIN_ID
