"""The folder for settings and state, which only its owner may read."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

# The files in the home folder that hold the user's settings and trust, which a child must not change.
RULE_FILES = ("config.yaml", "config.yml", "trust.json")


def home_folder() -> Path:
    """Returns `$DELEGATE_VERIFY_HOME`, or else `~/.delegate-verify`, as an absolute path."""
    return Path(os.environ.get("DELEGATE_VERIFY_HOME") or "~/.delegate-verify").expanduser().absolute()


def make_private_folder(folder: Path) -> None:
    """Creates a folder and its missing parents, all for the owner alone. `mkdir(parents=True)` leaves parents open."""
    if folder.is_dir():
        return
    make_private_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, text: str) -> None:
    """Writes a file that only its owner may read. The write is atomic, so a reader never sees a part of it."""
    make_private_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with open(descriptor, "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
