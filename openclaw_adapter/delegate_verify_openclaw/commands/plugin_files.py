"""The plugin as it is shipped, and its copies in OpenClaw's folder."""

from __future__ import annotations

import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import delegate_verify
from delegate_verify.hosts.api import home_folder

SHIPPED = Path(__file__).parent.parent / "plugin"
LAUNCH = "launch.js"
MANIFEST = "openclaw.plugin.json"
_EXPORT = "export default "
_SKILLS = "skills/*/*"


def _read(folder: Path, pattern: str) -> dict[str, bytes]:
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.glob(pattern) if file.is_file()}


def files_in(folder: Path) -> dict[str, bytes]:
    return _read(folder, "*") | _read(folder, _SKILLS)


def shipped_files() -> dict[str, bytes]:
    """What the package for `openclaw plugins install` holds, beside its licence."""
    return files_in(SHIPPED) | _read(Path(delegate_verify.__file__).parent, _SKILLS)


def is_this_version(files: dict[str, bytes]) -> bool:
    return all(files.get(name) == content for name, content in shipped_files().items() if name != LAUNCH)


def chosen_home() -> str:
    """A gateway that runs as a service has neither the user's PATH nor their variables."""
    return str(home_folder()) if os.environ.get("DELEGATE_VERIFY_HOME") else ""


def wanted_files() -> dict[str, bytes]:
    files = shipped_files()
    env = {"DELEGATE_VERIFY_HOME": home} if (home := chosen_home()) else {}
    head = files[LAUNCH].decode().partition(_EXPORT)[0]
    launch = {"python": sys.executable, "version": version("delegate-verify"), "env": env}
    return files | {LAUNCH: f"{head}{_EXPORT}{json.dumps(launch)};\n".encode()}


def launch_of(files: dict[str, bytes]) -> dict[str, Any]:
    """Which Python an installed copy starts, and with what variables. A package names no Python."""
    try:
        launch = json.loads(files[LAUNCH].decode().partition(_EXPORT)[2].strip().removesuffix(";"))
        return {"python": str(launch["python"]), "env": dict(launch["env"])}
    except (KeyError, TypeError, ValueError):
        return {}


def find_python(named: str) -> str:
    """The Python that plugin/interpreter.js would start."""
    if named:
        return os.path.expanduser(named)
    folders = [folder for folder in os.environ.get("PATH", "").split(os.pathsep) if folder]
    commands = [Path(folder, "delegate-verify") for folder in (*folders, os.path.expanduser("~/.local/bin"))]
    pythons = [command.resolve().with_name("python") for command in commands if os.path.exists(command)]
    return next((str(python) for python in pythons if python.exists()), "python3")


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    # OpenClaw refuses a plugin that others may write to.
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(mode=0o755, parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o644)
    for name in files_in(folder).keys() - files.keys():
        (folder / name).unlink()
