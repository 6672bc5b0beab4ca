"""Describes one call for undo: the time during which it could write, and the paths that it could write to."""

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
from delegate_verify.shell.words import is_literal, locate, split_arguments, word_set
from delegate_verify.shell.writes import written_by
from delegate_verify.support import paths
from delegate_verify.support.credentials import is_credential_file
from delegate_verify.support.values import leaves

_MOST_ARGUMENTS = 50
_ANYWHERE = ""
_PLAIN_OPTIONS = word_set("-a -f -i -n -p -r -R -s -v")
_PLACE_WORDS = ("path", "file", "dir", "folder", "source", "dest", "target", "output")


@dataclass(eq=False)
class Window:
    """The time during which one call could write, and what it could write to."""

    targets: frozenset[str]
    """The paths that the call names, with their folders resolved."""
    is_script: bool
    """True if the call could write anywhere."""
    start: float
    inputs: Mapping[str, set[str]] = field(default_factory=dict)
    """For each path that a command writes, its operands. The key is `_ANYWHERE` if it names no output."""
    is_of_a_tool: bool = False
    """True if the call is not a shell command. A folder that it names then says little about the files in it."""
    end: float = math.inf
    targets_just_scanned: bool = False
    """True while the call is under way, if its targets were scanned just before it began."""
    follows_a_full_scan: bool = False
    """True if the whole workspace was scanned just before the call began."""

    @property
    def span(self) -> Span:
        """The call's start and end alone, for testing whether a file's change time falls within the call."""
        return Span(self.start, self.end)

    def names(self, path: str) -> bool:
        """True if the call names the path, or a folder that holds it."""
        return not self.targets.isdisjoint(paths.folders_down_to(path, "/"))

    def was_scanned_just_before(self, path: str) -> bool:
        """True if the call is under way, and the scan just before it covered the path."""
        if not self.targets_just_scanned:
            return False
        return self.follows_a_full_scan or self.names(path)

    def sources_of(self, path: str) -> set[str]:
        """Returns the paths whose content the call may have put into this path."""
        outputs = [*paths.folders_down_to(path, "/"), _ANYWHERE]
        return {source for output in outputs for source in self.inputs.get(output, ())}

    def copies_of_credentials(self) -> list[str]:
        """Returns the paths to keep out of the undo store, as written from a credential file: `cp .env backup`."""
        return [output for output, sources in self.inputs.items() if any(map(is_credential_file, sources))]

    def surely_changes(self, path: str) -> bool:
        """True if more than timing ties a change of the path to this call."""
        if self.is_of_a_tool:
            return self._has_a_target_within(path)
        return not self.is_script or self.names(path)

    def reaches(self, path: str) -> bool:
        """True if the call could change the path.

        That includes the folders above its targets, which writing a file creates and `git rm` removes.
        """
        if self.is_script:
            return True
        return self.names(path) or self._has_a_target_within(path)

    def _has_a_target_within(self, path: str) -> bool:
        """True if the call names this path or something beneath it."""
        return any(paths.is_within(target, path) for target in self.targets)


def window_of(call: Event, cwd: str, home: str, start: float) -> Window:
    """Returns the window of a call that begins at `start`, with the absolute paths that it could write to."""

    def resolve(written: str) -> str:
        """Returns a path from the call as an absolute one, with symlinks resolved in all but its last name."""
        folder, name = posixpath.split(paths.join(cwd, call.cwd, paths.expand_home(written, home)))
        return posixpath.join(os.path.realpath(folder), name)

    is_a_command = call.kind == "command"
    named = _named_by_line(call.command, resolve) if is_a_command else _named_by_tool(call)
    targets = {resolve(path) for path in named if _is_a_path(path)}
    # A write to a link goes to what it points at.
    targets |= {os.path.realpath(path) for path in targets if os.path.islink(path)}
    if not is_a_command:
        return Window(frozenset(targets), is_script=False, start=start, is_of_a_tool=True)
    is_script = _could_write_anywhere(call.command)
    return Window(frozenset(targets), is_script, start, _inputs_by_output(call.command, resolve))


def _inputs_by_output(line: str, resolve: Callable[[str], str]) -> dict[str, set[str]]:
    """Maps each path that a line writes to its command's operands, so that undo knows what a file was made from.

    A command that may write but names no output is listed under `_ANYWHERE`.
    """
    inputs: dict[str, set[str]] = defaultdict(set)
    for command in parse(line).commands:
        outputs = [resolve(written.path) for written in written_by(command) if _is_a_path(written.path)]
        if not outputs and not only_reads(command):
            outputs = [_ANYWHERE]
        for output in outputs:
            inputs[output].update(map(resolve, _operands(command)))
    return dict(inputs)


def _operands(command: SimpleCommand) -> list[str]:
    """Returns the arguments that could be the files which a command reads, joined to its working folder."""
    if command.argv[0] in ("echo", "printf"):
        return []
    words = [word for word in command.argv[1:_MOST_ARGUMENTS] if not word.startswith("-")]
    located = (locate(command.directory, word) for word in words)
    return [path for path in located if path and _is_a_path(path)]


def _is_a_path(text: str) -> bool:
    """False for text that the system would refuse as a path, because it is too long or holds a NUL."""
    return "\0" not in text and len(text) <= limits.PATH_CHARS


def _could_write_anywhere(line: str) -> bool:
    """True if the line could change files that it does not name, or makes a folder whose name the shell fills in."""
    return may_change_any_file(line) or None in _made_folders(line)


def _named_by_tool(call: Event) -> list[str]:
    """Returns the paths that a tool call names: its `path`, or else the arguments whose keys suggest a place."""
    if call.path:
        return [call.path]
    places = [value for key, value in leaves(call.args) if any(word in key.lower() for word in _PLACE_WORDS)]
    return [value for value in places if isinstance(value, str) and value.strip("./~")][:_MOST_ARGUMENTS]


def _named_by_line(line: str, resolve: Callable[[str], str]) -> Iterator[str]:
    """Yields the paths that a command line writes, creates or gives to `chmod`.

    For `cp a.txt folder` that is `folder/a.txt`, so that what the folder already holds is not taken for a target.
    """

    def is_a_folder(path: str) -> bool:
        return _is_a_path(path) and os.path.isdir(resolve(path))

    yield from mode_targets(line)
    yield from (folder for folder in _made_folders(line) if folder and not is_a_folder(folder))
    for command in parse(line).commands:
        for written in written_by(command):
            name = _name_put_into(command, written.path)
            if name and is_a_folder(written.path):
                yield posixpath.join(written.path, name)
            else:
                yield written.path


def _name_put_into(command: SimpleCommand, target: str) -> str | None:
    """Returns the name that a plain `cp`, `mv` or `ln` of one source would create inside the folder `target`.

    Returns None for any other command, or if `target` is not its destination.
    """
    program, *words = command.argv
    if program not in ("cp", "mv", "ln"):
        return None
    arguments = split_arguments(words)
    if len(arguments.operands) != 2 or not set(arguments.options) <= _PLAIN_OPTIONS:
        return None
    source, destination = arguments.operands
    name = posixpath.basename(source)
    if not is_literal(source) or name in ("", ".", ".."):
        return None
    return name if locate(command.directory, destination) == target else None


def _made_folders(line: str) -> list[str | None]:
    """Returns the folders that the line gives to `mkdir`, with None for one whose name the shell fills in."""
    folders = []
    for command in parse(line).commands:
        if command.argv[0] == "mkdir" and not command.remote:
            folders += [locate(command.directory, word) for word in command.argv[1:] if not word.startswith("-")]
    return folders
