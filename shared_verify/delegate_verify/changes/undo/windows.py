"""The time during which one call could write, and the paths that it could write to."""

from __future__ import annotations

import math
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from delegate_verify import limits
from delegate_verify.changes.call_log import Span
from delegate_verify.changes.reach import may_change_any_file, mode_targets
from delegate_verify.events import Event
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import is_literal, locate, names, split_arguments
from delegate_verify.shell.writes import written_by
from delegate_verify.support import paths
from delegate_verify.support.credentials import is_credential_file
from delegate_verify.support.values import leaves

_MOST_ARGUMENTS = 50
_ANYWHERE = ""
_PLAIN_OPTIONS = names("-a -f -i -n -p -r -R -s -v")
_PLACE_WORDS = ("path", "file", "dir", "folder", "source", "dest", "target", "output")


@dataclass(eq=False)
class Window:
    targets: frozenset[str]
    """The paths that the call names, with their folders resolved."""
    is_script: bool
    """It could write anywhere."""
    start: float
    inputs: Mapping[str, set[str]] = field(default_factory=dict)
    """For each path that a command writes, the paths that it is given."""
    is_of_a_tool: bool = False
    """The call is no command, so a folder that it names says little about the files in it."""
    end: float = math.inf
    is_screened: bool = False
    """It is under way, and its targets were looked at just before it began."""
    is_watched: bool = False
    """So was the whole workspace."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def names(self, path: str) -> bool:
        """True if the call names the path, or a folder that holds it."""
        return bool(self.targets) and not self.targets.isdisjoint(paths.folders_down_to(path, "/"))

    def sources_of(self, path: str) -> set[str]:
        """Returns the paths whose content the call may have put into this one."""
        outputs = [*paths.folders_down_to(path, "/"), _ANYWHERE]
        return {source for output in outputs for source in self.inputs.get(output, ())}

    def copies_of_credentials(self) -> list[str]:
        """Returns what a command writes while it is given a credential file, as in `cp .env backup`."""
        return [output for output, sources in self.inputs.items() if any(map(is_credential_file, sources))]

    def surely_changes(self, path: str) -> bool:
        """True if more than its time ties a change to the call."""
        if self.is_of_a_tool:
            return any(paths.is_within(target, path) for target in self.targets)
        return not self.is_script or self.names(path)

    def reaches(self, path: str) -> bool:
        """Writing a file makes the folders above it, and `git rm` removes them."""
        return self.is_script or self.names(path) or any(paths.is_within(target, path) for target in self.targets)


def window_of(call: Event, cwd: str, home: str, start: float) -> Window:
    def place(written: str) -> str:
        folder, name = posixpath.split(paths.join(cwd, call.cwd, paths.expand_home(written, home)))
        return posixpath.join(os.path.realpath(folder), name)

    is_a_command = call.kind == "command"
    named = _named_by_line(call.command, place) if is_a_command else _named_by_tool(call)
    targets = {place(path) for path in named if _is_a_path(path)}
    # A write to a link goes to what it points at.
    targets |= {os.path.realpath(path) for path in targets if os.path.islink(path)}
    if not is_a_command:
        return Window(frozenset(targets), False, start, is_of_a_tool=True)
    inputs: dict[str, set[str]] = defaultdict(set)
    for command in parse(call.command).commands:
        outputs = [place(written.path) for written in written_by(command) if _is_a_path(written.path)]
        if outputs or not only_reads(command):
            for output in outputs or [_ANYWHERE]:
                inputs[output].update(map(place, _operands(command)))
    return Window(frozenset(targets), _could_write_anywhere(call.command), start, dict(inputs))


def _operands(command: SimpleCommand) -> list[str]:
    if command.argv[0] in ("echo", "printf"):
        return []
    words = [word for word in command.argv[1:_MOST_ARGUMENTS] if not word.startswith("-")]
    return [path for word in words if (path := locate(command.directory, word)) and _is_a_path(path)]


def _is_a_path(text: str) -> bool:
    return "\0" not in text and len(text) <= limits.PATH_CHARS


def _could_write_anywhere(line: str) -> bool:
    return may_change_any_file(line) or None in _made_folders(line)


def _named_by_tool(call: Event) -> list[str]:
    if call.path:
        return [call.path]
    places = [value for key, value in leaves(call.args) if any(word in key.lower() for word in _PLACE_WORDS)]
    return [value for value in places if isinstance(value, str) and value.strip("./~")][:_MOST_ARGUMENTS]


def _named_by_line(line: str, place: Callable[[str], str]) -> Iterator[str]:
    """What a folder already holds is left out where the line only puts something into it."""

    def is_a_folder(path: str) -> bool:
        return _is_a_path(path) and os.path.isdir(place(path))

    yield from mode_targets(line)
    yield from (folder for folder in _made_folders(line) if folder and not is_a_folder(folder))
    for command in parse(line).commands:
        for written in written_by(command):
            name = _name_put_into(command, written.path)
            yield posixpath.join(written.path, name) if name and is_a_folder(written.path) else written.path


def _name_put_into(command: SimpleCommand, target: str) -> str | None:
    """Returns the name that `cp`, `mv` or `ln` gives its one source, if the target is a folder."""
    program, *words = command.argv
    arguments = split_arguments(words)
    if (
        program not in ("cp", "mv", "ln")
        or len(arguments.operands) != 2
        or not set(arguments.options) <= _PLAIN_OPTIONS
    ):
        return None
    source, destination = arguments.operands
    name = posixpath.basename(source)
    is_plain = is_literal(source) and name not in ("", ".", "..")
    return name if is_plain and locate(command.directory, destination) == target else None


def _made_folders(line: str) -> list[str | None]:
    """Returns the operands of `mkdir`, with None for one that the shell expands."""
    commands = [command for command in parse(line).commands if command.argv[0] == "mkdir"] if "mkdir" in line else []
    return [
        locate(command.directory, word)
        for command in commands
        for word in command.argv[1:]
        if not word.startswith("-") and not command.remote
    ]
