"""Whether the programs that a command needs are installed. Nothing is run."""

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
_LOCAL_FOLDERS = ("node_modules/.bin", ".venv/bin")
_PYTHON_RUNNERS = ("uv", "poetry", "pdm")
_CARGO_ADD_ONS = ("clippy", "fmt")


def missing_tool(command: str, folder: Path) -> str | None:
    """The first program that the command needs and that cannot be found, when it is run in this folder."""
    search_path = os.environ.get("PATH", os.defpath)
    for words in _commands_in(command):
        program, *arguments = words
        if not shutil.which(folder / program if "/" in program else program):
            return program
        if program == "cargo" and arguments[:1] and arguments[0] in _CARGO_ADD_ONS:
            needed = [f"cargo-{arguments[0]}"]
        else:
            needed = _run_through(words, folder)
        with_local = os.pathsep.join([*(str(folder / one) for one in _LOCAL_FOLDERS), search_path])
        if absent := [name for name in needed if not shutil.which(name, path=with_local)]:
            return absent[0]
    return None


def _commands_in(script: str) -> Iterator[tuple[str, ...]]:
    """Up to the first that may change where programs are found."""
    for command in parse(script).commands:
        if command.directory != "." or command.words[0] in (".", "source", "export"):
            return
        if command.certain and _PLAIN_NAME.fullmatch(command.words[0]) and command.words[0] not in _BUILT_INS:
            yield command.words


def _run_through(words: tuple[str, ...], folder: Path) -> list[str]:
    """The programs that a task runner or a package manager starts in turn."""
    if words[0] in _PYTHON_RUNNERS and words[1:2] == ("run",) and words[2:] and words[2].isalnum():
        # What the lock file names is installed in an environment that may lie anywhere.
        lock = folder / f"{words[0]}.lock"
        return [] if not lock.is_file() or f'name = "{words[2]}"'.encode() in lock.read_bytes() else [words[2]]
    for toolchain in find_toolchains(folder):
        if " ".join(words) in toolchain.commands.values():
            script = re.sub(r"(?m)^\s*[@+-]*", "", toolchain.scripts.get(words[-1], ""))
            # A path may be made by the task itself.
            return [inner[0] for inner in _commands_in(script) if "/" not in inner[0]]
    return []
