"""Finds out whether the programs that a command needs are installed. Nothing is run."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from delegate_verify.contract.toolchains import find_toolchains
from delegate_verify.shell import parse

_BUILT_INS = frozenset(
    {".", ":", "[", "[[", "cd", "command", "eval", "exec", "exit", "export", "pushd", "popd", "read", "set", "source"}
    | {"trap", "ulimit", "umask", "unset", "wait"}
)
_PLAIN_NAME = re.compile(r"[a-z./][\w./+-]*")
# The marks with which a line of a make or just recipe may begin, as in "@pytest".
_RECIPE_MARKS = re.compile(r"^\s*[@+-]*", re.MULTILINE)
_LOCAL_FOLDERS = ("node_modules/.bin", ".venv/bin")
_PYTHON_RUNNERS = ("uv", "poetry", "pdm")
_CARGO_ADD_ONS = ("clippy", "fmt")


def missing_tool(command: str, folder: Path) -> str | None:
    """Returns the first program that the command needs in this folder and that is not installed, or None."""
    local_folders = [str(folder / name) for name in _LOCAL_FOLDERS]
    runners_path = os.pathsep.join([*local_folders, os.environ.get("PATH", os.defpath)])
    for words in _commands_in(command):
        program = words[0]
        if not shutil.which(folder / program if "/" in program else program):
            return program
        for name in _programs_started_by(words, folder):
            if not shutil.which(name, path=runners_path):
                return name
    return None


def _commands_in(script: str) -> Iterator[tuple[str, ...]]:
    """Yields the words of each command that a script surely runs, to check that its program is installed.

    It stops where the script changes folder or environment, since programs may then be found elsewhere.
    """
    for command in parse(script).commands:
        program = command.words[0]
        if command.directory != "." or program in (".", "source", "export"):
            return
        is_a_program = _PLAIN_NAME.fullmatch(program) and program not in _BUILT_INS
        if command.certain and is_a_program:
            yield command.words


def _programs_started_by(words: tuple[str, ...], folder: Path) -> list[str]:
    """Returns the programs that a command such as `make test` or `uv run` starts in turn, to be looked for on PATH."""
    match words:
        case ("cargo", add_on, *_) if add_on in _CARGO_ADD_ONS:
            return [f"cargo-{add_on}"]
        case (runner, "run", program, *_) if runner in _PYTHON_RUNNERS and program.isalnum():
            return [program] if _is_missing_from_lock_file(program, folder / f"{runner}.lock") else []
    for toolchain in find_toolchains(folder):
        if " ".join(words) in toolchain.commands.values():
            script = _RECIPE_MARKS.sub("", toolchain.scripts.get(words[-1], ""))
            # A program that is given by its path may be built by the task itself.
            return [program for program, *_ in _commands_in(script) if "/" not in program]
    return []


def _is_missing_from_lock_file(package: str, lock_file: Path) -> bool:
    """True if a Python lock file exists and lacks the package, so that `uv run` and the like need it on PATH."""
    return lock_file.is_file() and f'name = "{package}"'.encode() not in lock_file.read_bytes()
