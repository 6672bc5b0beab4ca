"""The folder for settings and state, which only its owner may read."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

RULE_FILES = ("config.yaml", "config.yml", "trust.json")


def home_folder() -> Path:
    return Path(os.environ.get("DELEGATE_VERIFY_HOME") or "~/.delegate-verify").expanduser().absolute()


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        if not folder.parent.is_dir():
            make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, never a part."""
    make_private_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with open(descriptor, "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
