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

# The official installer's launcher is a shell script that runs the one in a virtual environment.
_PROGRAM_PATH = re.compile(r"""["'](/[^"'\n]+)["']|(/[^\s"']+)""")
_PROGRAM_NAME = re.compile(r"python[\d.]*|hermes")
_SITE_PACKAGES = re.compile(r"""^ +(['"].*/site-packages['"]),$""", re.MULTILINE)
_LONGEST_SCRIPT_BYTES = 65536
_SURVEY_SECONDS = 60


@dataclass(frozen=True)
class Installation:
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
        return Path(self.prefix).resolve() == Path(sys.prefix).resolve()

    @property
    def launcher_for_any_home(self) -> Path:
        """In a new home, a managed Hermes would download a new environment, which would lack this package."""
        own = self.python.with_name("hermes")
        return own if own.is_file() else self.launcher

    @property
    def has_this_build(self) -> bool:
        return bool(self.plugin_version) and self.fingerprint == survey.fingerprint()

    def imports_from(self, clone: Path | None) -> bool:
        return clone is not None and bool(self.plugin_version) and Path(self.location).is_relative_to(clone.resolve())


def hermes_home() -> Path:
    """The home of the profile that a plain `hermes` would use."""
    home = Path(os.environ.get("HERMES_HOME", "").strip() or "~/.hermes").expanduser()
    with suppress(OSError, UnicodeError):
        profile = home / "profiles" / (home / "active_profile").read_text(encoding="utf-8").strip()
        if profile.parent.name == "profiles" and profile.is_dir():
            return profile
    return home


def find_launcher() -> Path | None:
    """Under `hermes delegate-verify` it is the one that is running, whichever is on PATH."""
    if (running := Path(sys.argv[0])).name == "hermes" and running.is_file():
        return running.absolute()
    usual = [Path(sys.executable).parent, Path.home() / ".local/bin", Path.home() / ".hermes/hermes-agent/venv/bin"]
    found = shutil.which("hermes") or shutil.which("hermes", path=os.pathsep.join(map(str, usual)))
    return Path(found).absolute() if found else None


def find_installation() -> Installation:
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
    """Likeliest first. An interpreter's own symlink is never followed, since that would leave its environment."""
    script = launcher.resolve()
    try:
        with script.open("rb") as file:
            head = file.read(_LONGEST_SCRIPT_BYTES).decode("utf-8", "replace")
    except OSError:
        return
    if versions.is_managed_launcher(head):
        yield from _managed_interpreter(script)
        return
    for quoted, bare in _PROGRAM_PATH.findall(head) if head.startswith("#!") else []:
        program = Path(quoted or bare)
        if not _PROGRAM_NAME.fullmatch(program.name):
            continue
        if program.name != "hermes":
            yield program
        elif hops:
            yield from _interpreters(program, hops - 1)
    yield from (script.parent / name for name in ("python3", "python", "venv/bin/python", ".venv/bin/python"))


def _managed_interpreter(launcher: Path) -> Iterator[Path]:
    """Current Hermes starts a bare Python and then picks an environment, so it is asked for its import path."""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [str(launcher), versions.RUN_MODULE, "site"]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SURVEY_SECONDS)
        if packages := _SITE_PACKAGES.search(os.fsdecode(answer.stdout)):
            yield Path(ast.literal_eval(packages[1])).parents[2] / "bin/python"
