"""Where a child may write and what it must not start. The same rules block a call and judge a change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from delegate_verify.contract.layer import Layer
from delegate_verify.contract.stop_patterns import command_matches, tool_matches
from delegate_verify.contract.terms import Terms
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.support.text import listed
from delegate_verify.workspace.base import Workspace


class Limit(NamedTuple):
    """A boundary or a `stop_when` entry that a call or a change runs into."""

    label: str
    quote: str = ""
    """The user's words, if it follows from a rule of theirs."""


@dataclass(frozen=True)
class Rules:
    """Holds paths, commands and tools against the boundaries and stops of every layer of a task's terms."""

    terms: Terms
    root: str
    temp_folders: Sequence[str] = Workspace.temp_folders

    @cached_property
    def _written_layers_first(self) -> list[Layer]:
        """The layers with the user's rules last, so that lifting one of those rules hides no written boundary."""
        return sorted(self.terms.layers, key=lambda layer: bool(layer.quote))

    def is_scratch(self, path: str) -> bool:
        """True for a device or a temporary file, which the child may always write.

        A project or a parent's folder that itself lies in the temp folder is not scratch.
        """
        if path.startswith("/dev/"):
            return True
        temp_folder = next((folder for folder in self.temp_folders if paths.is_within(path, folder)), None)
        if temp_folder is None:
            return False
        work_folders = [self.root, *(folder.root for folder in self.terms.project.enclosing)]
        if self.terms.cwd != temp_folder:
            work_folders.append(self.terms.cwd)
        return not any(
            paths.is_within(folder, temp_folder) and paths.is_within(path, folder) for folder in work_folders
        )

    def can_place(self, path: str) -> bool:
        """True if the path can be compared with the project's patterns. With no known root, an absolute path cannot."""
        return bool(self.root) or paths.relative(path, "") is not None

    def crossed_boundary(self, path: str, may_be_folder: bool = False) -> Limit | None:
        """Returns the first boundary that forbids a change to the path, or None.

        With `may_be_folder` only `deny` counts, since a folder that `allow` does not match may hold files that it does.
        """
        if self.is_scratch(path) or not self.can_place(path):
            return None
        for layer in self._written_layers_first:
            boundaries = layer.contract.boundaries
            if not layer.covers(path):
                continue
            if layer.matches(boundaries.deny, path, self.root):
                if layer.quote:
                    return Limit(f'the user said: "{layer.quote}"', layer.quote)
                return Limit(f"{listed(boundaries.deny, 5)} must not change (set in {layer.source})")
            if may_be_folder or not boundaries.allow:
                continue
            if not layer.matches(boundaries.allow, path, self.root):
                return Limit(f"only {listed(boundaries.allow, 5)} may change (set in {layer.source})")
        return None

    def is_denied(self, path: str) -> bool:
        """True if a `deny` pattern forbids a change to the path. `allow` is ignored, and temporary files are exempt."""
        return self.crossed_boundary(path, may_be_folder=True) is not None

    def stops_for_path(self, path: str) -> Iterator[Limit]:
        """Yields each `stop_when` entry that a change to the path matches."""
        if self.is_scratch(path):
            return
        for layer in self.terms.layers:
            for stop in layer.contract.stop_when:
                if layer.covers(path) and layer.matches(stop.path, path, self.root):
                    yield Limit(stop.label)

    def stops_for_command(self, line: str, cwd: str) -> Iterator[Limit]:
        """Yields each `stop_when` entry that a command of this shell line matches, when it is run in `cwd`."""
        for layer in self.terms.layers:
            stops = [stop for stop in layer.contract.stop_when if stop.command]
            if not stops:
                continue
            commands = list(parse(line).commands)
            if layer.dormant:
                commands = [command for command in commands if layer.covers(_folder_of(command, cwd))]
            for stop in stops:
                if any(command_matches(pattern, command) for pattern in stop.command for command in commands):
                    yield Limit(stop.label, layer.quote)

    def stops_for_tool(self, tool: str) -> Iterator[Limit]:
        """Yields each `stop_when` entry that a call of this tool matches."""
        if not tool:
            return
        for layer in self.terms.layers:
            # A dormant project file speaks only for its folder, and a tool is not called in any folder.
            if layer.dormant:
                continue
            for stop in layer.contract.stop_when:
                if any(tool_matches(pattern, tool) for pattern in stop.tool):
                    yield Limit(stop.label, layer.quote)


def _folder_of(command: SimpleCommand, cwd: str) -> str:
    """Returns where a command runs, after any earlier `cd` in its line, to see if a subfolder's stops apply to it."""
    return paths.join(cwd, command.directory or ".")
