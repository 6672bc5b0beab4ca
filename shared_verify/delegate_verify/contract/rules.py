"""Where a child may write and what it must not start. The same rules block a call and judge a change."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from delegate_verify.contract.layer import Layer
from delegate_verify.contract.terms import Terms
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.effects import is_rehearsal
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import names
from delegate_verify.shell.wrappers import PYTHON, is_wrapper
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.support.text import listed
from delegate_verify.workspace.base import Workspace

_ONLY_MENTIONS_ITS_WORDS = names("echo printf grep egrep rg ag cat man which type ls head tail sed awk")
_ONLY_HANDLES_FILES = names("git mkdir rmdir touch chmod chown rm cp mv ln tee tar zip unzip")
_BEFORE_A_PACKAGE = names("install uninstall add remove show info")
_DATABASE_CLIENTS = names("psql mysql mariadb sqlite3 duckdb sqlcmd mongosh redis-cli")


class Limit(NamedTuple):
    """A boundary or a stop that a call meets."""

    label: str
    quote: str = ""
    """The user's words, if it follows from a rule of theirs."""


@dataclass(frozen=True)
class Rules:
    terms: Terms
    root: str
    temp_folders: Sequence[str] = Workspace.temp_folders

    @cached_property
    def _written_layers_first(self) -> list[Layer]:
        """The user's rules come last, so that lifting one of them hides no written boundary."""
        return sorted(self.terms.layers, key=lambda layer: bool(layer.quote))

    def is_scratch(self, path: str) -> bool:
        """The temp folder is always free, except for a project or a parent that lives in it."""
        if path.startswith("/dev/"):
            return True
        folder = next((folder for folder in self.temp_folders if paths.is_within(path, folder)), None)
        if folder is None:
            return False
        homes = [self.root] if self.terms.cwd == folder else [self.root, self.terms.cwd]
        return not any(paths.is_within(home, folder) and paths.is_within(path, home) for home in homes)

    def can_place(self, path: str) -> bool:
        """Without a root, an absolute path cannot be held against patterns."""
        return bool(self.root) or paths.relative(path, "") is not None

    def crossed_boundary(self, path: str, may_be_folder: bool = False) -> Limit | None:
        """The boundary that a change to the path crosses, labelled in words."""
        if self.is_scratch(path) or not self.can_place(path):
            return None
        for layer in self._written_layers_first:
            boundaries = layer.contract.boundaries
            if not layer.covers(path):
                continue
            if layer.matches(boundaries.deny, path, self.root):
                if layer.quote:
                    return Limit(f'the user said: "{layer.quote}"', layer.quote)
                return Limit(f"{layer.source} denies {listed(boundaries.deny, 5)}")
            if boundaries.allow and not may_be_folder and not layer.matches(boundaries.allow, path, self.root):
                return Limit(f"{layer.source} allows only {listed(boundaries.allow, 5)}")
        return None

    def is_denied(self, path: str) -> bool:
        return self.crossed_boundary(path, may_be_folder=True) is not None

    def stops_for_path(self, path: str) -> Iterator[Limit]:
        for layer in () if self.is_scratch(path) else self.terms.layers:
            if layer.covers(path):
                yield from (
                    Limit(stop.label) for stop in layer.contract.stop_when if layer.matches(stop.path, path, self.root)
                )

    def stops_for_command(self, line: str, cwd: str) -> Iterator[Limit]:
        for layer in self.terms.layers:
            for stop in (stop for stop in layer.contract.stop_when if stop.command):
                commands = [one for one in parse(line).commands if not layer.dormant or layer.covers(_place(one, cwd))]
                if any(command_matches(pattern, command) for pattern in stop.command for command in commands):
                    yield Limit(stop.label, layer.quote)

    def stops_for_tool(self, tool: str) -> Iterator[Limit]:
        """A project file in a subfolder speaks for that folder, and a tool has no place."""
        for layer in (layer for layer in self.terms.layers if tool and not layer.dormant):
            for stop in layer.contract.stop_when:
                if any(tool_matches(pattern, tool) for pattern in stop.tool):
                    yield Limit(stop.label, layer.quote)


def tool_matches(pattern: str, tool: str) -> bool:
    """A host puts its own prefix and the server's name before an MCP tool's, and a pattern may leave those out."""
    parts = _between_names(tool)
    wanted = "_".join(_between_names(pattern.removeprefix("mcp__")))
    return any(fnmatchcase("_".join(parts[start:]), wanted) for start in range(len(parts)))


def _between_names(name: str) -> list[str]:
    return re.split(r"__|\.", name.lower())


def _place(command: SimpleCommand, cwd: str) -> str:
    return paths.join(cwd, command.directory or ".")


def command_matches(pattern: str, command: SimpleCommand) -> bool:
    """Broad: behind any wrapper, with any options between the pattern's words and any arguments after them."""
    wanted = pattern.split()
    if is_rehearsal(command) and "--dry-run" not in pattern:
        return False
    while wanted[-1:] == ["*"]:
        wanted.pop()
    if not wanted:
        return True
    if wanted[0].startswith("*"):
        text = " ".join([*command.words, command.heredoc if command.argv[0] in _DATABASE_CLIENTS else ""])
        return command.argv[0] not in _ONLY_MENTIONS_ITS_WORDS and fnmatchcase(text, f"{pattern}*")
    if any(_starts_with(wanted, words) for one in (command, *command.launchers) for words in _at_each_program(one)):
        return True
    return _is_among_operands(wanted, command.argv) and _may_run_its_operands(command)


def _at_each_program(command: SimpleCommand) -> list[Sequence[str]]:
    """The words from each wrapper on, and from the program that they wrap."""
    wrappers = command.words[: len(command.words) - len(command.argv) + 1]
    return [command.argv, *(command.words[at:] for at, word in enumerate(wrappers) if not at or is_wrapper(word))]


def _is_among_operands(wanted: list[str], argv: Sequence[str]) -> bool:
    """Behind an interpreter or a wrapper that is not known as one, but not as in `pip install docker`."""
    starts = range(1, min(len(argv), 8))
    return any(_starts_with(wanted, argv[at:]) and _BEFORE_A_PACKAGE.isdisjoint(argv[1:at]) for at in starts)


def _may_run_its_operands(command: SimpleCommand) -> bool:
    """`cd terraform` and `pytest tests/alembic` start no such program."""
    from delegate_verify.runners.recognise import recognise

    name = command.argv[0]
    if name in _ONLY_MENTIONS_ITS_WORDS or name in _ONLY_HANDLES_FILES or only_reads(command):
        return False
    job = recognise(command)
    return job is None or all(one.split()[0] != name for runner in job.runners for one in runner.commands)


def _starts_with(wanted: list[str], words: Sequence[str]) -> bool:
    name, asked = words[0].rpartition("/")[2], wanted[0].rpartition("/")[2]
    is_same = fnmatchcase(name, asked) or (PYTHON.fullmatch(name) and PYTHON.fullmatch(asked))
    return bool(is_same) and _follows(wanted[1:], words[1:])


def _follows(wanted: list[str], words: Sequence[str]) -> bool:
    if not all(_has_option(option, words) for option in wanted if option.startswith("-")):
        return False
    operands = [word for word in wanted if not word.startswith("-")]
    for previous, word in zip(("", *words), words, strict=False):
        if not operands:
            break
        if operands[0] == "*":
            return all(any(fnmatchcase(later, operand) for later in words) for operand in operands)
        if fnmatchcase(word, operands[0]):
            operands.pop(0)
        elif not word.startswith("-") and not previous.startswith("-"):
            return False
    return not operands


def _has_option(option: str, words: Sequence[str]) -> bool:
    letters = {letter for word in words if word[:1] == "-" and word[1:2] != "-" for letter in word[1:]}
    clustered = not option.startswith("--") and letters.issuperset(option[1:])
    return clustered or any(fnmatchcase(word.partition("=")[0], option) or fnmatchcase(word, option) for word in words)
