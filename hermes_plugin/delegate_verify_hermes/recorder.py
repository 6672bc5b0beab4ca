"""Passes one agent's tool calls to the core: for screening before each runs, and as evidence afterwards."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from . import runtime, versions
from .shapes import Json, as_text
from .tool_calls import Live, Record, to_events

if TYPE_CHECKING:
    from delegate_verify import Delegation


class ToolUse(NamedTuple):
    """A tool call, as Hermes's hooks describe it."""

    task_id: str
    tool: str
    args: Any
    call_id: str

    @property
    def key(self) -> str:
        """Pairs the hook before a call with the one after it. A call that a script makes has no id."""
        return self.call_id or f"{self.tool} {self.args}"


class _OpenCall(NamedTuple):
    """A call that has been screened and has not yet come back."""

    number: int
    tool: str
    args: Any
    cwd: str
    skill_folders: dict[str, str]
    """These are looked up before the call, which may delete them."""

    @property
    def live(self) -> Live:
        """What only the running Hermes knows of this call, for `to_events`: skill folders and an MCP tool's effect."""
        return Live(self.skill_folders, runtime.declared_effect(self.tool))

    def events(self) -> list[Json]:
        """Returns the call's events without a result: to screen it before it runs, or to record it if it never ends."""
        return self.with_ids(to_events(self.tool, self.args, cwd=self.cwd, live=self.live))

    def with_ids(self, events: list[Json]) -> list[Json]:
        """Gives each of the call's events an id, by which the core matches what was screened to what is recorded.

        Hermes's ids will not do: some providers reuse them, and calls inside `execute_code` have none. Events are
        counted from the end, because a browser script's result may change how many pages come before its last event.
        """
        return [event | {"id": f"{self.number}.{len(events) - index}"} for index, event in enumerate(events)]


class Recorder:
    """Follows one agent's calls from the hook before each to the hook after it."""

    def __init__(self) -> None:
        self.start_directory = ""
        self._open_calls: dict[str, _OpenCall] = {}
        self._record = Record()
        self._numbers = count()

    def screen(self, delegation: Delegation, use: ToolUse) -> str | None:
        """Shows the core a call that is about to run. Returns the reason to block it, or None."""
        call = self._open(use)
        self._open_calls[use.key] = call
        for event in call.events():
            if reason := delegation.screen(event):
                return reason
        return None

    def record(self, delegation: Delegation, use: ToolUse, result: Any, *, blocked: bool) -> None:
        """Gives the core a finished call and its result, as evidence."""
        call = self._open_calls.pop(use.key, None) or self._open(use)
        # Another plugin may have changed the arguments since they were screened.
        events = self._record.add(use.tool, use.args, result or "", cwd=call.cwd, blocked=blocked, live=call.live)
        for event in call.with_ids(events):
            delegation.record(event)

    def record_open_calls(self, delegation: Delegation) -> None:
        """Records the calls that never came back, with no result, since each may still have done its work."""
        for key in list(self._open_calls):
            for event in self._open_calls.pop(key).events():
                delegation.record(event)

    def _open(self, use: ToolUse) -> _OpenCall:
        """Numbers a new call, and looks up what it could change by running: its directory and any skill's folder."""
        cwd = runtime.shell_directory(use.task_id) if use.tool == "terminal" else versions.directory(use.task_id)
        if not cwd.startswith("/"):
            cwd = self.start_directory
        skill_folders = _skill_folders(use.args) if use.tool == "skill_manage" else {}
        return _OpenCall(next(self._numbers), use.tool, use.args, cwd, skill_folders)


def _skill_folders(args: Any) -> dict[str, str]:
    """Returns the folder of each skill that a `skill_manage` call names."""
    folders = {}
    for operation in versions.skill_operations(args):
        if name := as_text(operation.get("name")):
            folders[name] = runtime.skill_folder(name, as_text(operation.get("category")))
    return folders
