"""A child's calls and changes, from which the other facts are worked out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from delegate_verify.changes.changes import Change
from delegate_verify.changes.edits import Edit, is_code, is_program
from delegate_verify.changes.site import Timing
from delegate_verify.events import Event
from delegate_verify.facts.steps import Moment, Step
from delegate_verify.facts.verbs import tool_effect
from delegate_verify.runners import ToolRun
from delegate_verify.shell.words import is_literal
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.workspace.base import Workspace

_NESTING_TOOL = re.compile(r"task|agent|.*(?:delegate|spawn|subagent).*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Record:
    events: tuple[Event, ...]
    cwd: str
    root: str
    home: str
    told: str
    """What the parent gave the child."""
    host_saw_all: bool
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
    """None unless the workspace was watched from the start."""

    def resolve(self, path: str, cwd: str = "") -> str:
        """Returns a path that the child gave: absolute where a directory is known, and otherwise only tidied."""
        path = paths.expand_home(path, self.home)
        return path if path.startswith("~") else paths.join(self.cwd, cwd, path)

    def show(self, path: str) -> str:
        """Returns a path as the parent would write it."""
        return paths.relative(path, self.root) or paths.relative(path, self.cwd) or path

    def is_in_project(self, path: str) -> bool:
        """Whether a path lies in the project. With no known root, only the temp folder does not."""
        if root := self.root or self.cwd:
            return paths.is_within(path, root) or paths.is_within(path, self.cwd)
        return not _is_temp(path) or self._works_in_temp

    @property
    def is_complete(self) -> bool:
        """True if every call was recorded."""
        return self.host_saw_all and not self.nested

    @cached_property
    def ran(self) -> list[tuple[int, Event]]:
        """The events with their indexes, without those that were blocked."""
        return [(index, event) for index, event in enumerate(self.events) if not event.blocked]

    @cached_property
    def nested(self) -> list[int]:
        """The events that started a child of the child's, whose own calls are not in the record."""
        return [index for index, event in self.ran if starts_a_child(event)]

    @cached_property
    def ignored(self) -> set[int]:
        """The events that only take notes, or that the `tools` setting ignores."""
        return {index for index, one in self.ran if one.kind == "other" and not tool_effect(one, self.tools)[0]}

    @cached_property
    def step_at(self) -> dict[Moment, Step]:
        return {step.moment: step for step in self.steps}

    @cached_property
    def changed(self) -> list[Change]:
        """The child's changes: as the workspace shows them, or else as its events do."""
        if self.own_changes is not None:
            return self.own_changes
        kinds = {self.resolve(edit.path): "deleted" if edit.deleted else "modified" for edit in self.edits}
        written = {self.resolve(edit.path) for edit in self.edits if not edit.deleted}
        return [Change(path, kind) for path, kind in kinds.items() if kind != "deleted" or path not in written]

    @cached_property
    def changed_paths(self) -> frozenset[str]:
        return frozenset(change.path for change in self.changed)

    @cached_property
    def edited_code(self) -> bool:
        """Whether the child changed something in the project that could affect a test."""
        return any(is_code(path) and self.is_in_project(path) for path in self.changed_paths)

    @cached_property
    def edited_a_program(self) -> bool:
        """Whether it changed source code, so that "send" or "delete" may be what that code does."""
        return any(is_program(path) and self.is_in_project(path) for path in self.changed_paths)

    @cached_property
    def read_paths(self) -> list[str]:
        return list(dict.fromkeys(event.path for _, event in self.ran if event.kind == "read" and event.took_effect))

    @cached_property
    def writers(self) -> list[Step]:
        """The commands that may have changed files which their text does not name. Test runners are not among them."""
        tests = {(run.event, run.position) for run in self.tool_runs if run.kind in ("tests", "types")}
        return [
            step
            for step in self.steps
            if not step.exit_code
            and step.moment not in tests
            and step.git not in ("add", "commit", "push", "fetch", "branch", "config")
            and step.program != "mkdir"
            and not (step.only_looks and all(_is_placed(step, to.target) for to in step.command.redirects))
        ]

    @cached_property
    def programs(self) -> list[Step]:
        """The writers that are neither git nor a plain file command."""
        return [step for step in self.writers if not (step.git or step.is_plain_edit)]

    @cached_property
    def _works_in_temp(self) -> bool:
        return all(_is_temp(self.resolve(edit.path)) for edit in self.edits)


def starts_a_child(event: Event) -> bool:
    is_a_delegation = event.kind == "delegate" or (event.kind == "other" and _NESTING_TOOL.fullmatch(event.tool))
    return event.took_effect and bool(is_a_delegation)


def _is_temp(path: str) -> bool:
    return any(paths.is_within(path, folder) for folder in (*Workspace.temp_folders, "/var/folders"))


def _is_placed(step: Step, target: str) -> bool:
    return is_literal(target) and step.command.shell_directory is not None
