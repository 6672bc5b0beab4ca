"""Puts the package into Hermes's own environment and enables it, or takes it out again."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from delegate_verify.hosts.api import Confirm, changing

from .. import standby
from ..runtime import PLUGIN_ID
from .config_file import ConfigFile
from .installer import install_package, installer, remove_package, run
from .locate import Installation, find_installation, find_launcher, hermes_home
from .profiles import find_clone, other_configs, plugin_folder, uncovered_workers
from .source import DISTRIBUTION, install_arguments, is_clone

_RESTART = f"Now {standby.RESTART}."
_STANDBY_FILES = {"__init__.py": Path(standby.__file__), "plugin.yaml": Path(standby.__file__).with_name("plugin.yaml")}
_WORKER_MARK = "enabled-for-kanban"
"""A file in the notice's folder. It lets `uninstall` tell such a profile from one that the user chose."""


def install(confirm: Confirm) -> Iterator[str]:
    hermes, home = find_installation(), hermes_home()
    config, folder, clone = ConfigFile(home), plugin_folder(home), find_clone(home)
    new_config = None if config.is_enabled else config.with_plugin(True)
    workers = {worker: worker.with_plugin(True) for worker in uncovered_workers(config)}
    needs_package = _needs_package(hermes, clone)
    package = f"the clone in {clone}" if clone else DISTRIBUTION
    steps = {
        f"install {package} into {hermes.prefix}": needs_package,
        f"enable it in {config.path}": new_config is not None,
        f"add a notice in {folder} for when an update removes it": _needs_standby(folder),
        f"enable it for kanban workers in {', '.join(str(worker.path) for worker in workers)}": bool(workers),
    }
    if not any(steps.values()):
        yield f"{DISTRIBUTION} is already installed in Hermes and enabled."
        return
    if not confirm(f"This will {'; '.join(step for step, needed in steps.items() if needed)}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(home):
        source = install_arguments(folder, clone)
        if needs_package:
            install_package(hermes, source)
            yield f"Installed {package} into {hermes.prefix}."
        if _write_standby(folder, hermes, source):
            yield f"Hermes will say so if an update removes it ({folder})."
        if new_config is not None:
            config.write(new_config)
            yield f"Enabled it in {config.path}."
        for worker, text in workers.items():
            if _write_standby(theirs := plugin_folder(worker.path.parent), hermes, source):
                (theirs / _WORKER_MARK).touch()
            worker.write(text)
            yield f"Enabled it in {worker.path}, for kanban workers."
    yield _RESTART


def _needs_package(hermes: Installation, clone: Path | None) -> bool:
    """Hermes 0.19 prefers an installed package to a clone, so the clone itself has to be that package."""
    if clone:
        return not hermes.imports_from(clone) or bool(hermes.import_error)
    return not hermes.runs_this_command and (not hermes.has_this_build or bool(hermes.import_error))


def uninstall(confirm: Confirm) -> Iterator[str]:
    home = hermes_home()
    hermes = find_installation() if find_launcher() else None
    others = [other for other in other_configs(home) if other.is_enabled]
    is_used_elsewhere = any(not (plugin_folder(other.path.parent) / _WORKER_MARK).exists() for other in others)
    configs = [ConfigFile(home), *([] if is_used_elsewhere else others)]
    edits = {config: config.with_plugin(False) for config in configs if config.lists_plugin("enabled")}
    notices = [folder for config in configs if _is_standby(folder := plugin_folder(config.path.parent))]
    clone = plugin_folder(home) if is_clone(plugin_folder(home)) and not is_used_elsewhere else None
    # The package stays where it is this very command, unless it is only a link to the clone.
    is_removable = hermes and hermes.plugin_version and (not hermes.runs_this_command or hermes.imports_from(clone))
    removes_package = is_removable and not is_used_elsewhere
    if not (edits or notices or removes_package or (hermes and clone)):
        yield f"{DISTRIBUTION} is not enabled in Hermes."
        return
    deleting = f", and delete the clone in {clone}" if hermes and clone else ""
    if not confirm(f"This will take {DISTRIBUTION} out of the Hermes at {home}{deleting}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(home):
        for config, text in edits.items():
            config.write(text)
            yield f"Disabled it in {config.path}. Its settings and its ledger are kept."
        for folder in notices:
            shutil.rmtree(folder)
            yield f"Removed {folder}."
        if hermes and removes_package:
            remove_package(hermes)
            yield f"Removed {DISTRIBUTION} from {hermes.prefix}."
        if hermes and clone:
            # Later versions keep a record of what they cloned.
            run([str(hermes.launcher), "plugins", "remove", PLUGIN_ID])
            yield f"Removed {clone}."
    yield _RESTART


def _is_standby(folder: Path) -> bool:
    return (folder / standby.COMMAND_FILE).is_file() and not is_clone(folder)


def _is_users_own(folder: Path) -> bool:
    return is_clone(folder) or folder.is_symlink()


def _needs_standby(folder: Path) -> bool:
    """Whether the notice is missing, is an earlier version's, or has a copy of an earlier adapter in its place."""
    is_current = all(
        (folder / name).is_file() and (folder / name).read_bytes() == original.read_bytes()
        for name, original in _STANDBY_FILES.items()
    )
    return not _is_users_own(folder) and (not is_current or (folder / _WORKER_MARK).exists())


def _write_standby(folder: Path, hermes: Installation, source: list[str]) -> bool:
    """False where the folder holds the plugin itself, which needs no notice."""
    if _is_users_own(folder):
        return False
    # An update that removes the package from Hermes's environment removes this command too, if it lives there.
    command = f"{DISTRIBUTION} install hermes"
    if hermes.runs_this_command:
        command = shlex.join([*installer(hermes, "install"), *source])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / standby.COMMAND_FILE).write_text(command + "\n", encoding="utf-8")
    (folder / _WORKER_MARK).unlink(missing_ok=True)
    for name, original in _STANDBY_FILES.items():
        shutil.copyfile(original, folder / name)
    return True
