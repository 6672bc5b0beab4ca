"""One agent's tool calls, from the hooks before and after each to the core."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from . import runtime, versions
from .shapes import Json, as_text
from .tool_calls import Live, Record, to_events

if TYPE_CHECKING:
    from delegate_verify import Delegation


class ToolUse(NamedTuple):
    """As a hook gives it."""

    task_id: str
    tool: str
    args: Any
    call_id: str

    @property
    def key(self) -> str:
        return self.call_id or f"{self.tool} {self.args}"


class _OpenCall(NamedTuple):
    number: int
    tool: str
    args: Any
    cwd: str
    skill_folders: dict[str, str]
    """Looked up before the call, which may delete them."""

    @property
    def live(self) -> Live:
        return Live(self.skill_folders, runtime.declared_effect(self.tool))

    def events(self) -> list[Json]:
        return self.numbered(to_events(self.tool, self.args, cwd=self.cwd, live=self.live))

    def numbered(self, events: list[Json]) -> list[Json]:
        """Some providers reuse call ids, and calls inside `execute_code` have none.

        Counted from the end, since what a browser script did follows its pages, whose number its result may change.
        """
        return [event | {"id": f"{self.number}.{len(events) - index}"} for index, event in enumerate(events)]


class Recorder:
    def __init__(self) -> None:
        self.start_directory = ""
        self._open_calls: dict[str, _OpenCall] = {}
        self._record = Record()
        self._numbers = count()

    def screen(self, delegation: Delegation, use: ToolUse) -> str | None:
        """A reason to block the call, or None."""
        call = self._open_calls[use.key] = self._open(use)
        return next(filter(None, map(delegation.screen, call.events())), None)

    def record(self, delegation: Delegation, use: ToolUse, result: Any, *, blocked: bool) -> None:
        call = self._open_calls.pop(use.key, None) or self._open(use)
        # Another plugin may have changed the arguments since they were screened.
        events = self._record.add(use.tool, use.args, result or "", cwd=call.cwd, blocked=blocked, live=call.live)
        for event in call.numbered(events):
            delegation.record(event)

    def record_open_calls(self, delegation: Delegation) -> None:
        """A call that never came back may still have done its work."""
        for key in list(self._open_calls):
            for event in self._open_calls.pop(key).events():
                delegation.record(event)

    def _open(self, use: ToolUse) -> _OpenCall:
        cwd = (runtime.shell_directory if use.tool == "terminal" else versions.directory)(use.task_id)
        skills = {
            name: runtime.skill_folder(name, as_text(operation.get("category")))
            for operation in (versions.skill_operations(use.args) if use.tool == "skill_manage" else [])
            if (name := as_text(operation.get("name")))
        }
        cwd = cwd if cwd.startswith("/") else self.start_directory
        return _OpenCall(next(self._numbers), use.tool, use.args, cwd, skills)
