"""Puts the package into Hermes's own environment and enables it, or takes it out again."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from delegate_verify import InputError
from delegate_verify.hosts.api import Confirm, changing, cut_middle

from .. import standby
from ..runtime import PLUGIN_ID
from .config_file import ConfigFile
from .locate import Installation, find_installation, find_launcher, hermes_home
from .source import DISTRIBUTION, install_arguments

_RESTART = "Restart Hermes, and its gateway if one runs."


def standby_folder(home: Path) -> Path:
    return home / "plugins" / PLUGIN_ID


def _is_standby(folder: Path) -> bool:
    """`hermes plugins install` puts the whole adapter in the same place."""
    return (folder / standby.COMMAND_FILE).is_file()


def install(confirm: Confirm) -> Iterator[str]:
    hermes, home = find_installation(), hermes_home()
    config, folder = ConfigFile(home), standby_folder(home)
    new_config = None if config.is_enabled else config.with_plugin(True)
    needs_package = not hermes.runs_this_command and (not hermes.has_this_build or bool(hermes.import_error))
    steps = {
        f"install {DISTRIBUTION} into {hermes.prefix}": needs_package,
        f"enable it in {config.path}": new_config is not None,
        f"add a notice in {folder} for when an update removes it": not (folder / "plugin.yaml").exists(),
    }
    if not any(steps.values()):
        yield f"{DISTRIBUTION} is already installed in Hermes and enabled."
        return
    if not confirm(f"This will {'; '.join(step for step, needed in steps.items() if needed)}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(home):
        source = install_arguments(folder)
        if needs_package:
            _install_package(hermes, source)
            yield f"Installed {DISTRIBUTION} into {hermes.prefix}."
        if _is_standby(folder) or not (folder / "plugin.yaml").exists():
            _write_standby(folder, hermes, source)
            yield f"Hermes will say so if an update removes it ({folder})."
        if new_config is not None:
            config.write(new_config)
            yield f"Enabled it in {config.path}."
    yield _RESTART


def uninstall(confirm: Confirm) -> Iterator[str]:
    home = hermes_home()
    hermes = find_installation() if find_launcher() else None
    config, folder = ConfigFile(home), standby_folder(home)
    new_config = config.with_plugin(False) if config.lists_plugin("enabled") else None
    # The package stays where it is this very command, or another profile uses it.
    removable = hermes and hermes.plugin_version and not hermes.runs_this_command and not _used_elsewhere(home)
    if new_config is None and not removable and not _is_standby(folder):
        yield f"{DISTRIBUTION} is not enabled in Hermes."
        return
    if not confirm(f"This will take {DISTRIBUTION} out of the Hermes at {home}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(home):
        if new_config is not None:
            config.write(new_config)
            yield f"Disabled it in {config.path}. Its settings and its ledger are kept."
        if _is_standby(folder):
            shutil.rmtree(folder)
            yield f"Removed {folder}."
        if hermes and removable:
            command = _installer(hermes, "uninstall")
            _run([*command, *([] if Path(command[0]).name == "uv" else ["--yes"]), DISTRIBUTION])
            yield f"Removed {DISTRIBUTION} from {hermes.prefix}."
    yield _RESTART


def _used_elsewhere(home: Path) -> bool:
    root = home.parent.parent if home.parent.name == "profiles" else home
    others = {root, *root.glob("profiles/*/")} - {home}
    return any(ConfigFile(other).is_enabled for other in others)


def _install_package(hermes: Installation, source: list[str]) -> None:
    command = [*_installer(hermes, "install"), *source]
    _run(command)
    # Installers leave another build of the same version in place.
    if hermes.plugin_version:
        _run([*command, "--force-reinstall", "--no-deps"])
    if error := find_installation().import_error:
        raise InputError(f"{DISTRIBUTION} was installed into {hermes.prefix}, but cannot be imported there: {error}")


def _installer(hermes: Installation, action: str) -> list[str]:
    """The official installer makes Hermes's environment with uv, and so without pip."""
    if hermes.has_pip:
        return [str(hermes.python), "-m", "pip", "--disable-pip-version-check", action]
    usual = [hermes_home() / "bin", Path.home() / ".hermes/bin", Path.home() / ".local/bin", Path.home() / ".cargo/bin"]
    if uv := shutil.which("uv") or shutil.which("uv", path=os.pathsep.join(map(str, usual))):
        return [uv, "pip", action, "--python", str(hermes.python)]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "--python", str(hermes.python), "--disable-pip-version-check", action]
    raise InputError(f"Hermes's Python has no pip, and uv is not on PATH. Run `{hermes.python} -m ensurepip` first.")


def _run(command: list[str]) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise InputError(f"`{shlex.join(command)}` failed:\n{cut_middle((done.stderr or done.stdout).strip(), 2000)}")


def _write_standby(folder: Path, hermes: Installation, source: list[str]) -> None:
    # An update that removes the package from Hermes's environment removes this command too, if it lives there.
    command = f"{DISTRIBUTION} install hermes"
    if hermes.runs_this_command:
        command = shlex.join([*_installer(hermes, "install"), *source])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / standby.COMMAND_FILE).write_text(command + "\n", encoding="utf-8")
    shutil.copyfile(standby.__file__, folder / "__init__.py")
    shutil.copyfile(Path(standby.__file__).with_name("plugin.yaml"), folder / "plugin.yaml")
