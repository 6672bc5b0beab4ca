"""Puts the package into Hermes's own environment and enables it, or takes it out again."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Callable, Iterator
from functools import partial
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
    """Installs and enables the plugin wherever it is missing, once the user agrees. Yields a line for each step."""
    hermes, home = find_installation(), hermes_home()
    config, folder, clone = ConfigFile(home), plugin_folder(home), find_clone(home)
    # Every edit is prepared first, so that a config that cannot be changed stops the install before it begins.
    new_config = "" if config.is_enabled else config.with_plugin(enabled=True)
    workers = {worker: worker.with_plugin(enabled=True) for worker in uncovered_workers(config)}
    needs_package = _needs_package(hermes, clone)
    package = f"the clone in {clone}" if clone else DISTRIBUTION
    steps = []
    if needs_package:
        steps.append(f"install {package} into {hermes.prefix}")
    if new_config:
        steps.append(f"enable it in {config.path}")
    if _needs_standby(folder):
        steps.append(f"add a notice in {folder} for when an update removes it")
    if workers:
        steps.append(f"enable it for kanban workers in {', '.join(str(worker.path) for worker in workers)}")
    if not steps:
        yield f"{DISTRIBUTION} is already installed in Hermes and enabled."
        return
    if not confirm(f"This will {'; '.join(steps)}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(home):  # Reports an OSError as an InputError.
        source = install_arguments(folder, clone)
        if needs_package:
            install_package(hermes, source)
            yield f"Installed {package} into {hermes.prefix}."
        if _write_standby(folder, hermes, source):
            yield f"Hermes will say so if an update removes it ({folder})."
        if new_config:
            config.write(new_config)
            yield f"Enabled it in {config.path}."
        for worker, text in workers.items():
            workers_folder = plugin_folder(worker.path.parent)
            if _write_standby(workers_folder, hermes, source):
                (workers_folder / _WORKER_MARK).touch()
            worker.write(text)
            yield f"Enabled it in {worker.path}, for kanban workers."
    yield _RESTART


def _needs_package(hermes: Installation, clone: Path | None) -> bool:
    """True if Hermes's Python lacks a working copy of the right build: the clone if there is one, or else this one."""
    if clone:
        # Hermes 0.19 prefers an installed package to a clone, so the clone itself has to be that package.
        return bool(hermes.import_error) or not hermes.imports_from(clone)
    if hermes.runs_this_command:
        return False
    return bool(hermes.import_error) or not hermes.has_this_build


def uninstall(confirm: Confirm) -> Iterator[str]:
    """Disables and removes the plugin, once the user agrees. Yields a line for each step.

    If the user enabled it in another profile too, it is only disabled in this one.
    """
    home = hermes_home()
    hermes = find_installation() if find_launcher() else None
    configs, commands, clone = [ConfigFile(home)], {}, None
    others = [other for other in other_configs(home) if other.is_enabled]
    if all((plugin_folder(other.path.parent) / _WORKER_MARK).exists() for other in others):
        configs += others
        if hermes:
            clone = plugin_folder(home) if is_clone(plugin_folder(home)) else None
            commands = _removal_commands(hermes, clone)
    edits = {config: config.with_plugin(enabled=False) for config in configs if config.lists_plugin("enabled")}
    notices = list(filter(_is_standby, (plugin_folder(config.path.parent) for config in configs)))
    if not (edits or notices or commands):
        yield f"{DISTRIBUTION} is not enabled in Hermes."
        return
    deleting = f", and delete the clone in {clone}" if clone else ""
    if not confirm(f"This will take {DISTRIBUTION} out of the Hermes at {home}{deleting}. Go on?"):
        yield "Nothing was changed."
        return
    with changing(home):  # Reports an OSError as an InputError.
        for config, text in edits.items():
            config.write(text)
            yield f"Disabled it in {config.path}. Its settings and its ledger are kept."
        for folder in notices:
            shutil.rmtree(folder)
            yield f"Removed {folder}."
        for removed, remove in commands.items():
            remove()
            yield f"Removed {removed}."
    yield _RESTART


def _removal_commands(hermes: Installation, clone: Path | None) -> dict[str, Callable[[], None]]:
    """Returns the steps that take the package and the clone out of Hermes, each under the name of what it removes."""
    commands: dict[str, Callable[[], None]] = {}
    # The package stays where it is this very command, unless it is only a link to the clone.
    must_stay = hermes.runs_this_command and not hermes.imports_from(clone)
    if hermes.plugin_version and not must_stay:
        commands[f"{DISTRIBUTION} from {hermes.prefix}"] = partial(remove_package, hermes)
    if clone:
        # Later versions keep a record of what they cloned, so Hermes has to remove it.
        commands[str(clone)] = partial(run, [str(hermes.launcher), "plugins", "remove", PLUGIN_ID])
    return commands


def _is_standby(folder: Path) -> bool:
    """True if this folder holds only our stand-in plugin, which warns when the real package has gone missing."""
    return (folder / standby.COMMAND_FILE).is_file() and not is_clone(folder)


def _is_users_own(folder: Path) -> bool:
    """True if the user put the plugin itself in this folder, as a clone or a link, so it must not be written to."""
    return is_clone(folder) or folder.is_symlink()


def _needs_standby(folder: Path) -> bool:
    """True if our stand-in plugin, which warns of a missing package, is absent, stale, or only for kanban workers."""
    if _is_users_own(folder):
        return False
    for name, original in _STANDBY_FILES.items():
        copy = folder / name
        if not copy.is_file() or copy.read_bytes() != original.read_bytes():
            return True
    return (folder / _WORKER_MARK).exists()


def _write_standby(folder: Path, hermes: Installation, source: list[str]) -> bool:
    """Writes the small plugin that warns if the package goes missing, with the command that reinstalls it.

    Returns False, and writes nothing, where the folder holds the plugin itself.
    """
    if _is_users_own(folder):
        return False
    command = f"{DISTRIBUTION} install hermes"
    if hermes.runs_this_command:
        # An update that removes the package from Hermes's environment removes this command too.
        command = shlex.join([*installer(hermes, "install"), *source])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / standby.COMMAND_FILE).write_text(command + "\n", encoding="utf-8")
    (folder / _WORKER_MARK).unlink(missing_ok=True)
    for name, original in _STANDBY_FILES.items():
        shutil.copyfile(original, folder / name)
    return True
