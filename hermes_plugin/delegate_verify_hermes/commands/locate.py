"""Finds the user's Hermes: its home, its launcher and the interpreter behind that."""

from __future__ import annotations

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from delegate_verify import InputError

from .. import versions
from . import survey

# An absolute path, quoted or bare. The official launcher is a shell script that runs the one in a virtual environment.
_PROGRAM_PATH = re.compile(r"""["'](/[^"'\n]+)["']|(/[^\s"']+)""")
_PROGRAM_NAME = re.compile(r"python[\d.]*|hermes")
# A line of `python -m site`, such as "    '/opt/venv/lib/python3.14/site-packages',".
_SITE_PACKAGES = re.compile(r"""^ +(['"].*/site-packages['"]),$""", re.MULTILINE)
_LONGEST_SCRIPT_BYTES = 65536
_SURVEY_SECONDS = 60


@dataclass(frozen=True)
class Installation:
    """The user's Hermes, and what survey.py found in its Python environment."""

    launcher: Path
    python: Path
    prefix: str
    hermes_version: str
    plugin_version: str
    fingerprint: str
    location: str
    import_error: str
    has_pip: bool

    @property
    def runs_this_command(self) -> bool:
        """True if the running `delegate-verify` command is itself installed in Hermes's Python environment."""
        return Path(self.prefix).resolve() == Path(sys.prefix).resolve()

    @property
    def launcher_for_any_home(self) -> Path:
        """A launcher that keeps to this environment under a scratch HERMES_HOME.

        Hermes's package manager would download a new environment for a new home, and that would lack this package.
        """
        own = self.python.with_name("hermes")
        return own if own.is_file() else self.launcher

    @property
    def has_this_build(self) -> bool:
        """True if Hermes's Python has the package with exactly the same files as this command."""
        return bool(self.plugin_version) and self.fingerprint == survey.fingerprint()

    def imports_from(self, clone: Path | None) -> bool:
        """True if the package in Hermes's Python is this clone of the repository."""
        if clone is None or not self.plugin_version:
            return False
        return Path(self.location).is_relative_to(clone.resolve())


def hermes_home() -> Path:
    """Returns the home folder of the profile that a plain `hermes` would use."""
    home = Path(os.environ.get("HERMES_HOME", "").strip() or "~/.hermes").expanduser()
    with suppress(OSError, UnicodeError):
        profile = home / "profiles" / (home / "active_profile").read_text(encoding="utf-8").strip()
        if profile.parent.name == "profiles" and profile.is_dir():
            return profile
    return home


def find_launcher() -> Path | None:
    """Returns the `hermes` program, or None. Under `hermes delegate-verify` that is the running one."""
    running = Path(sys.argv[0])
    if running.name == "hermes" and running.is_file():
        return running.absolute()
    usual = [Path(sys.executable).parent, Path.home() / ".local/bin", Path.home() / ".hermes/hermes-agent/venv/bin"]
    found = find_program("hermes", usual)
    return Path(found).absolute() if found else None


def find_program(name: str, usual_folders: list[Path]) -> str | None:
    """Returns the path of a program on PATH, or else in one of the folders that it is usually installed in."""
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, usual_folders)))


def find_installation() -> Installation:
    """Finds the Python that runs the user's Hermes, by surveying each candidate. Raises `InputError` if none does."""
    launcher = find_launcher()
    if launcher is None:
        raise InputError("Hermes is not on PATH. Install it, or add the folder that holds `hermes` to PATH.")
    for python in dict.fromkeys(_interpreters(launcher, hops=3)):
        with suppress(OSError, ValueError, IndexError, subprocess.TimeoutExpired):
            # -P keeps the survey's own folder off the import path.
            command = [str(python), "-P", survey.__file__]
            answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SURVEY_SECONDS)
            if facts := json.loads(answer.stdout.splitlines()[-1]):
                return Installation(launcher, python, **facts)
    raise InputError(
        f"cannot tell which Python runs {launcher}. Put the `bin` folder of Hermes's virtual environment first on PATH."
    )


def _interpreters(launcher: Path, hops: int) -> Iterator[Path]:
    """Yields the Python interpreters that may be behind a launcher, likeliest first, through `hops` other launchers.

    An interpreter's own symlink is never followed, since that would leave its environment.
    """
    script = launcher.resolve()
    try:
        with script.open("rb") as file:
            head = file.read(_LONGEST_SCRIPT_BYTES).decode("utf-8", "replace")
    except OSError:
        return
    if versions.is_managed_launcher(head):
        yield from _managed_interpreter(script)
        return
    named_paths = _PROGRAM_PATH.findall(head) if head.startswith("#!") else []
    for quoted, bare in named_paths:
        program = Path(quoted or bare)
        if not _PROGRAM_NAME.fullmatch(program.name):
            continue
        if program.name != "hermes":
            yield program
        elif hops:
            yield from _interpreters(program, hops - 1)
    yield from (script.parent / name for name in ("python3", "python", "venv/bin/python", ".venv/bin/python"))


def _managed_interpreter(launcher: Path) -> Iterator[Path]:
    """Yields the interpreter of the environment that Hermes's package manager picks, found from its import path."""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [str(launcher), versions.RUN_MODULE, "site"]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SURVEY_SECONDS)
        if packages := _SITE_PACKAGES.search(os.fsdecode(answer.stdout)):
            yield Path(ast.literal_eval(packages[1])).parents[2] / "bin/python"
