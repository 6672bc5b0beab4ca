"""The facts of one delegation. Each is worked out when first asked for, and none depends on the report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from delegate_verify.changes.changes import Change
from delegate_verify.changes.edits import Edit, edits, is_code, is_program
from delegate_verify.changes.site import Site
from delegate_verify.events import Event
from delegate_verify.facts.actions import Action, read_actions
from delegate_verify.facts.calls import ClassifiedCall, read_calls, tool_effect
from delegate_verify.facts.deliverables import Deliverable, read_deliverables
from delegate_verify.facts.history import History
from delegate_verify.facts.repository import Repository
from delegate_verify.facts.seen import Seen
from delegate_verify.facts.steps import UNDOING, Moment, Step, read_steps
from delegate_verify.facts.trials import Trials
from delegate_verify.facts.web import Web
from delegate_verify.runners import ToolRun, read_runs
from delegate_verify.shell.words import is_literal
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.workspace.base import Workspace

_NESTING_TOOL = re.compile(r"task|agent|.*(?:delegate|spawn|subagent).*", re.IGNORECASE)


def collect(
    events: Iterable[Event],
    site: Site | None = None,
    *,
    cwd: str = "",
    root: str = "",
    told: str = "",
    complete: bool = True,
    tools: Mapping[str, str] | None = None,
) -> Facts:
    """Returns the facts. `told` is what the parent gave the child, and `tools` is the setting of that name."""
    return Facts(tuple(events), site, cwd, site.root if site else root, told, complete, tools or {})


@dataclass(frozen=True)
class Facts:
    events: tuple[Event, ...]
    site: Site | None = None
    cwd: str = ""
    root: str = ""
    told: str = ""
    host_saw_all: bool = True
    tools: Mapping[str, str] = field(default_factory=dict)

    def resolve(self, path: str, cwd: str = "") -> str:
        """Returns a path that the child gave: absolute where a directory is known, and otherwise only tidied."""
        path = paths.expand_home(path, self.site.workspace.home if self.site else "")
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
        """Whether what the events omit did not happen. This is the one definition of a complete record."""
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
    def steps(self) -> list[Step]:
        """The simple commands that ran."""
        return list(read_steps(self.ran))

    @cached_property
    def step_at(self) -> dict[Moment, Step]:
        return {step.moment: step for step in self.steps}

    @cached_property
    def edits(self) -> list[Edit]:
        """The writes that a call names, in order."""
        return edits(self.events)

    @cached_property
    def changed(self) -> list[Change]:
        """The child's changes: as the workspace shows them, or else as its events do."""
        if self.site:
            return self.site.changes.own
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
    def deliverables(self) -> list[Deliverable]:
        """The files that the child left changed, with their text before and after."""
        return read_deliverables(self)

    @cached_property
    def read_paths(self) -> list[str]:
        return list(dict.fromkeys(event.path for _, event in self.ran if event.kind == "read" and event.took_effect))

    @cached_property
    def tool_runs(self) -> list[ToolRun]:
        """Every run of tests, a linter, a type checker or a build, in order."""
        return read_runs(self.events)

    @cached_property
    def history(self) -> History:
        return History(self)

    @cached_property
    def trials(self) -> Trials:
        return Trials(self)

    @cached_property
    def calls(self) -> list[ClassifiedCall]:
        """The look-ups, actions and unknown calls that reach beyond the workspace."""
        return read_calls(self)

    @cached_property
    def lookups(self) -> list[ClassifiedCall]:
        return [call for call in self.calls if call.effect == "reads"]

    @cached_property
    def actions(self) -> list[Action]:
        return read_actions(self)

    @cached_property
    def unknown_calls(self) -> list[ClassifiedCall]:
        """The calls that worked, and of which too little is known to say that they did nothing."""
        return [call for call in self.calls if call.effect == "unknown" and not call.failure]

    @cached_property
    def opaque_calls(self) -> list[ClassifiedCall]:
        """The tools that worked and are no look-ups, and so may have written files."""
        return [call for call in self.calls if call.is_tool and call.effect != "reads" and not call.failure]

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
    def did_nothing(self) -> bool:
        """Whether it is certain that the child left everything as it was, here and elsewhere."""
        site, lookups = self.site, {call.moment for call in self.lookups}
        acted = any(one.state == "done" for one in self.actions) or bool(self.opaque_calls)
        acted = acted or any(step.command.remote and not step.exit_code for step in self.steps)
        if not self.is_complete or acted or self.changed or any(one.moment not in lookups for one in self.programs):
            return False
        if self.edits and not (site and site.has_baseline):
            return False
        others = [step for step in self.steps if not (step.exit_code or step.only_looks) and step.moment not in lookups]
        if site and site.has_baseline:
            # The workspace shows that the edits changed nothing, or were undone.
            others = [one for one in others if one.program not in ("sed", "perl") and one.git not in UNDOING]
        return not any(step.git or step.is_plain_edit for step in others) and (bool(site) or not self.writers)

    @cached_property
    def seen(self) -> Seen:
        return Seen(self)

    @cached_property
    def web(self) -> Web:
        return Web(self)

    @cached_property
    def repository(self) -> Repository:
        return Repository(self)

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
