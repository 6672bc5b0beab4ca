"""The plugin as it is shipped, and its copy in OpenClaw's state folder."""

from __future__ import annotations

import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from delegate_verify.hosts.api import home_folder

SHIPPED = Path(__file__).parent.parent / "plugin"
LAUNCH = "launch.js"
_EXPORT = "export default "


def files_in(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.glob("*") if file.is_file()}


def wanted_files() -> dict[str, bytes]:
    files = files_in(SHIPPED)
    # A gateway that runs as a service has neither the user's PATH nor their variables.
    env = {"DELEGATE_VERIFY_HOME": str(home_folder())} if os.environ.get("DELEGATE_VERIFY_HOME") else {}
    head = files[LAUNCH].decode().partition(_EXPORT)[0]
    launch = {"python": sys.executable, "version": version("delegate-verify"), "env": env}
    return files | {LAUNCH: f"{head}{_EXPORT}{json.dumps(launch)};\n".encode()}


def launch_of(files: dict[str, bytes]) -> dict[str, Any]:
    """Which Python an installed copy starts, and with what variables."""
    try:
        launch = json.loads(files[LAUNCH].decode().partition(_EXPORT)[2].strip().removesuffix(";"))
        return {"python": str(launch["python"]), "env": dict(launch["env"])}
    except (KeyError, TypeError, ValueError):
        return {}


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    # OpenClaw refuses a plugin that others may write to.
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o644)
    for name in files_in(folder).keys() - files.keys():
        (folder / name).unlink()
