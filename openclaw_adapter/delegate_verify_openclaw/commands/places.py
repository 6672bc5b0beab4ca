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


@dataclass(frozen=True)
class Places:
    state: Path
    config: Path

    @classmethod
    def current(cls) -> Places:
        profile = _variable("PROFILE")
        suffix = "" if profile.lower() in ("", "default") else f"-{profile}"
        usual = Path(_variable("HOME") or "~") / f".openclaw{suffix}"
        state = Path(_variable("STATE_DIR") or usual).expanduser().absolute()
        return cls(state, Path(_variable("CONFIG_PATH") or state / "openclaw.json").expanduser().absolute())

    @property
    def plugin(self) -> Path:
        return self.state / "extensions" / PLUGIN_ID
