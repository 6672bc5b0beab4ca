"""Where OpenClaw keeps its things, by the variables that it reads itself."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

PLUGIN_ID = "delegate-verify"


def find_program() -> str | None:
    return shutil.which("openclaw")


def _variable(name: str) -> str:
    return os.environ.get(f"OPENCLAW_{name}", "").strip()


def is_config_read_only() -> bool:
    """Nix or another deployment tool owns the file."""
    return "1" in (_variable("CONFIG_READONLY"), _variable("NIX_MODE"))


@dataclass(frozen=True)
class Places:
    """`plugins` is the folder that holds `extensions`, which is not always the state folder."""

    state: Path
    config: Path
    plugins: Path

    @classmethod
    def current(cls) -> Places:
        home = Path(_variable("HOME") or "~").expanduser().absolute()

        def chosen(name: str) -> Path | None:
            value = _variable(name)
            if value.partition("/")[0] == "~":
                return home / value[1:].lstrip("/")
            return Path(value).absolute() if value else None

        state, config = chosen("STATE_DIR"), chosen("CONFIG_PATH")
        folders = [state] if state else [home / ".openclaw", home / ".clawdbot"]
        files = [folder / name for folder in folders for name in ("openclaw.json", "clawdbot.json")]
        in_use = next(filter(Path.exists, folders), folders[0])
        return cls(
            state=in_use,
            config=config or next(filter(Path.exists, files), in_use / "openclaw.json"),
            plugins=state or (config.parent if config else folders[0]),
        )

    @property
    def plugin(self) -> Path:
        return plugin_folder(self.plugins)

    @property
    def would_hide_state(self) -> bool:
        """OpenClaw uses its old folder only until the new one exists, yet looks for plugins in the new one alone."""
        return self.state != self.plugins == self.state.with_name(".openclaw")


def plugin_folder(root: Path) -> Path:
    return root / "extensions" / PLUGIN_ID
