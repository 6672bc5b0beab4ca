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
    """Returns the content of each file that matches a glob, by its path within the folder."""
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.glob(pattern) if file.is_file()}


def files_in(folder: Path) -> dict[str, bytes]:
    """Returns the files of a copy of the plugin, with its skills, by their path within its folder."""
    return _read(folder, "*") | _read(folder, _SKILLS)


def shipped_files() -> dict[str, bytes]:
    """Returns this version's plugin files and skills by their path, as they come with the Python package."""
    return files_in(SHIPPED) | _read(Path(delegate_verify.__file__).parent, _SKILLS)


def is_this_version(files: dict[str, bytes]) -> bool:
    """True if a copy of the plugin has this version's files. launch.js differs in each install, so it is left out."""
    return all(files.get(name) == content for name, content in shipped_files().items() if name != LAUNCH)


def chosen_home() -> str:
    """Returns the home folder that DELEGATE_VERIFY_HOME names, or "" if that is not set.

    It has to be written down at install, since a gateway that runs as a service lacks the user's variables.
    """
    return str(home_folder()) if os.environ.get("DELEGATE_VERIFY_HOME") else ""


def wanted_files() -> dict[str, bytes]:
    """Returns the files to install: those that are shipped, with a launch.js that names this Python and home folder."""
    files = shipped_files()
    home = chosen_home()
    env = {"DELEGATE_VERIFY_HOME": home} if home else {}
    head = files[LAUNCH].decode().partition(_EXPORT)[0]
    launch = {"python": sys.executable, "version": version("delegate-verify"), "env": env}
    return files | {LAUNCH: f"{head}{_EXPORT}{json.dumps(launch)};\n".encode()}


def launch_of(files: dict[str, bytes]) -> dict[str, Any]:
    """Returns the Python and the variables in a copy's launch.js, or nothing if that is missing or damaged."""
    try:
        launch = json.loads(files[LAUNCH].decode().partition(_EXPORT)[2].strip().removesuffix(";"))
        return {"python": str(launch["python"]), "env": dict(launch["env"])}
    except (KeyError, TypeError, ValueError):
        return {}


def find_python(configured: str) -> str:
    """Returns the Python that plugin/interpreter.js would start: as configured, or else beside `delegate-verify`."""
    if configured:
        return os.path.expanduser(configured)
    path_folders = [folder for folder in os.environ.get("PATH", "").split(os.pathsep) if folder]
    for folder in [*path_folders, os.path.expanduser("~/.local/bin")]:
        command = Path(folder, "delegate-verify")
        if not os.path.exists(command):
            continue
        python = command.resolve().with_name("python")
        if python.exists():
            return str(python)
    return "python3"


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    """Writes a plugin's files into a folder, and deletes any that an earlier version left there."""
    # OpenClaw refuses a plugin that others may write to.
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(mode=0o755, parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o644)
    for name in files_in(folder).keys() - files.keys():
        (folder / name).unlink()
