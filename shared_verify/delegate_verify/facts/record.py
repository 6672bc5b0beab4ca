"""A child's calls and changes, from which the other facts are worked out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from delegate_verify.changes.changes import Change
from delegate_verify.changes.edits import Edit, is_code, is_program
from delegate_verify.changes.site import Timing
from delegate_verify.events import Event
from delegate_verify.facts.steps import Moment, Step, moment
from delegate_verify.facts.verbs import tool_effect
from delegate_verify.runners import ToolRun
from delegate_verify.shell.words import is_literal
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.workspace.base import Workspace

# The name of a tool that starts another agent: "Task" or "sessions_spawn".
_NESTING_TOOL = re.compile(r"task|agent|.*(?:delegate|spawn|subagent).*", re.IGNORECASE)
_GIT_THAT_LEAVES_FILES_ALONE = ("add", "commit", "push", "fetch", "branch", "config")


@dataclass(frozen=True, kw_only=True)
class Record:
    """A child's calls, parsed into commands, edits and test runs, and the files that it changed."""

    events: tuple[Event, ...]
    cwd: str
    root: str
    home: str
    told: str
    """What the parent gave the child."""
    host_saw_all: bool
    """False if the host may have missed some of the child's own calls."""
    tools: Mapping[str, str]
    """The `tools` setting."""
    steps: list[Step]
    """The simple commands that ran."""
    edits: list[Edit]
    """The writes that a call names, in order."""
    tool_runs: list[ToolRun]
    """Every run of tests, a linter, a type checker or a build, in order."""
    own_changes: list[Change] | None
    """The child's changes as the workspace shows them. None if it cannot be seen."""
    timing: Timing | None
    """When files were modified. None unless the workspace was watched from the start."""

    def resolve(self, path: str, cwd: str = "") -> str:
        """Returns a path that the child gave as an absolute path, or only normalised if no directory is known."""
        path = paths.expand_home(path, self.home)
        return path if path.startswith("~") else paths.join(self.cwd, cwd, path)

    def show(self, path: str) -> str:
        """Returns a path for display: relative to the project or the working directory, if it lies in either."""
        return paths.relative(path, self.root) or paths.relative(path, self.cwd) or path

    def is_in_project(self, path: str) -> bool:
        """True if a path lies in the project or the working directory.

        If neither is known, every path counts except a temporary file, unless the child edited only such files.
        """
        root = self.root or self.cwd
        if root:
            return paths.is_within(path, root) or paths.is_within(path, self.cwd)
        return not _is_temp(path) or self._works_in_temp

    @property
    def is_complete(self) -> bool:
        """True if every call was recorded: the host missed none, and the child started no agent of its own."""
        return self.host_saw_all and not self.nested

    @cached_property
    def ran(self) -> list[tuple[int, Event]]:
        """The events with their indexes, without those that were blocked."""
        return [(index, event) for index, event in enumerate(self.events) if not event.blocked]

    @cached_property
    def nested(self) -> list[int]:
        """The indexes of the events in which the child started another agent, whose calls are not in the record."""
        return [index for index, event in self.ran if starts_a_child(event)]

    @cached_property
    def ignored(self) -> set[int]:
        """The indexes of the events that only take notes, or that the `tools` setting ignores."""
        ignored = set()
        for index, event in self.ran:
            if event.kind == "other":
                effect, _ = tool_effect(event, self.tools)
                if effect is None:
                    ignored.add(index)
        return ignored

    @cached_property
    def step_at(self) -> dict[Moment, Step]:
        """Each shell command that ran, by its event's index and its position in the line."""
        return {step.moment: step for step in self.steps}

    @cached_property
    def changed(self) -> list[Change]:
        """The child's changes as the workspace shows them, or as its calls do if the workspace cannot be seen."""
        if self.own_changes is not None:
            return self.own_changes
        last_edits = {self.resolve(edit.path): edit for edit in self.edits}
        written = {self.resolve(edit.path) for edit in self.edits if not edit.deleted}
        changes = []
        for path, edit in last_edits.items():
            if not edit.deleted:
                changes.append(Change(path, "modified"))
            elif path not in written:  # A file that was written and then deleted was only scratch.
                changes.append(Change(path, "deleted"))
        return changes

    @cached_property
    def changed_paths(self) -> frozenset[str]:
        """The paths of the files that the child added, modified or deleted."""
        return frozenset(change.path for change in self.changed)

    @cached_property
    def edited_code(self) -> bool:
        """True if the child changed something in the project that could affect a test."""
        return any(is_code(path) and self.is_in_project(path) for path in self.changed_paths)

    @cached_property
    def edited_a_program(self) -> bool:
        """True if the child changed source code in the project, as opposed to data, settings or documents."""
        return any(is_program(path) and self.is_in_project(path) for path in self.changed_paths)

    @cached_property
    def read_paths(self) -> list[str]:
        """The paths that the child opened with a tool for reading files, each listed once."""
        return list(dict.fromkeys(event.path for _, event in self.ran if event.kind == "read" and event.took_effect))

    @cached_property
    def writers(self) -> list[Step]:
        """The commands that may have changed files which their text does not name. Test runners are not among them."""
        tests = {moment(run) for run in self.tool_runs if run.kind in ("tests", "types")}
        return [step for step in self.steps if step.moment not in tests and _may_write_unnamed_files(step)]

    @cached_property
    def programs(self) -> list[Step]:
        """The scripts and other programs that may have written any file: `writers` without git, `cp` and the like."""
        return [step for step in self.writers if not (step.git or step.is_reader_or_file_tool)]

    @cached_property
    def _works_in_temp(self) -> bool:
        """True if the child edited only temporary files, which are then taken for its project and not for scratch."""
        return all(_is_temp(self.resolve(edit.path)) for edit in self.edits)


def starts_a_child(event: Event) -> bool:
    """True if the call started another agent, going by its kind or by its tool's name."""
    if not event.took_effect:
        return False
    if event.kind == "other":
        return _NESTING_TOOL.fullmatch(event.tool) is not None
    return event.kind == "delegate"


def _is_temp(path: str) -> bool:
    """True if a path lies in one of the system's temporary folders, and so is probably a scratch file."""
    return any(paths.is_within(path, folder) for folder in (*Workspace.temp_folders, "/var/folders"))


def _may_write_unnamed_files(step: Step) -> bool:
    """True if a command that did not fail may have changed a file whose path cannot be read from its text."""
    if step.exit_code:
        return False
    if step.git in _GIT_THAT_LEAVES_FILES_ALONE or step.program == "mkdir":
        return False
    if not step.only_looks:
        return True
    # It can write only by a redirect, whose file is unknown if its name has a variable or the directory is unknown.
    is_directory_unknown = step.command.shell_directory is None
    return any(is_directory_unknown or not is_literal(redirect.target) for redirect in step.command.redirects)
