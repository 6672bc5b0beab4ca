"""The time during which one call could write, and the paths that it could write to."""

from __future__ import annotations

import math
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from delegate_verify import limits
from delegate_verify.changes.call_log import Span
from delegate_verify.changes.reach import may_change_any_file, mode_targets
from delegate_verify.events import Event
from delegate_verify.shell import parse, written_paths
from delegate_verify.shell.words import locate
from delegate_verify.support import paths
from delegate_verify.support.values import leaves

_MOST_ARGUMENTS = 50
_PLACE_WORDS = ("path", "file", "dir", "folder", "source", "dest", "target", "output")


@dataclass(eq=False)
class Window:
    targets: frozenset[str]
    """The paths that the call names, with their folders resolved."""
    is_script: bool
    """It could write anywhere."""
    start: float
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

    def reaches(self, path: str) -> bool:
        """Writing a file makes the folders above it, and `git rm` removes them."""
        return self.is_script or self.names(path) or any(paths.is_within(target, path) for target in self.targets)


def window_of(call: Event, cwd: str, home: str, start: float) -> Window:
    targets = set()
    for written in _named_by(call):
        if "\0" in written or len(written) > limits.PATH_CHARS:
            continue
        folder, name = posixpath.split(paths.join(cwd, call.cwd, paths.expand_home(written, home)))
        path = posixpath.join(os.path.realpath(folder), name)
        # A write to a link goes to what it points at.
        targets |= {path, os.path.realpath(path) if os.path.islink(path) else path}
    return Window(frozenset(targets), call.kind == "command" and _could_write_anywhere(call.command), start)


def _could_write_anywhere(line: str) -> bool:
    return may_change_any_file(line) or None in _made_folders(line)


def _named_by(call: Event) -> Iterator[str]:
    if call.kind == "command":
        yield from (written.path for written in written_paths(call.command))
        yield from mode_targets(call.command)
        yield from filter(None, _made_folders(call.command))
    elif call.path:
        yield call.path
    else:
        places = [value for key, value in leaves(call.args) if any(word in key.lower() for word in _PLACE_WORDS)]
        yield from [value for value in places if isinstance(value, str) and value.strip("./~")][:_MOST_ARGUMENTS]


def _made_folders(line: str) -> list[str | None]:
    """Returns the operands of `mkdir`, with None for one that the shell expands."""
    commands = [command for command in parse(line).commands if command.argv[0] == "mkdir"] if "mkdir" in line else []
    return [
        locate(command.directory, word)
        for command in commands
        for word in command.argv[1:]
        if not word.startswith("-") and not command.remote
    ]
