"""One task of a `delegate_task` call, and the subagent that works on it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from . import runtime
from .ending import Reply, Signals
from .shapes import Json
from .tool_calls import Record, to_events
from .verdict import Verdict, describe, log

if TYPE_CHECKING:
    from delegate_verify import Delegation, Workspace


class _OpenCall(NamedTuple):
    number: int
    tool: str
    args: Any
    cwd: str

    def events(self) -> list[Json]:
        return self.numbered(to_events(self.tool, self.args, cwd=self.cwd))

    def numbered(self, events: list[Json]) -> list[Json]:
        """Some providers reuse call ids, and calls inside `execute_code` have none."""
        return [event | {"id": f"{self.number}.{index}"} for index, event in enumerate(events)]


@dataclass(eq=False)
class Child:
    goal: str
    delegation: Delegation | None
    """None when the core failed before the child started."""
    enforced: bool
    fault: str = ""
    task_id: str = ""
    session_id: str = ""
    """As at the start. Compaction may give the conversation a new id."""
    start_directory: str = ""
    signals: Signals = field(default_factory=Signals)
    has_stopped: bool = False
    verdict: Verdict | None = None
    _open_calls: dict[str, _OpenCall] = field(default_factory=dict)
    _record: Record = field(default_factory=Record)
    _numbers: Iterator[int] = field(default_factory=count)
    _finishing: Lock = field(default_factory=Lock)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """What goes wrong here costs evidence, so it rules out success."""
        try:
            yield
        except Exception as error:
            log.exception("delegate-verify lost track of a subagent")
            self.fault = self.fault or describe(error)

    def attach(self, workspace: Workspace | None, model: str) -> None:
        if self.delegation:
            self.start_directory = workspace.cwd if workspace else ""
            self.delegation.attach(workspace, session=self.session_id, model=model)

    def note_provider(self, provider: str) -> None:
        """An ACP agent reads, writes and runs things that no hook sees."""
        if self.delegation and provider.endswith("acp"):
            self.delegation.note_gap()

    def screen(self, tool: str, args: Any, call_id: str) -> str | None:
        if not self.delegation:
            return None
        call = self._open_calls[call_id or f"{tool} {args}"] = self._open(tool, args)
        return next(filter(None, map(self.delegation.screen, call.events())), None)

    def record(self, tool: str, args: Any, call_id: str, result: Any, *, blocked: bool) -> None:
        if self.delegation:
            call = self._open_calls.pop(call_id or f"{tool} {args}", None) or self._open(tool, args)
            # Another plugin may have changed the arguments since they were screened.
            for event in call.numbered(self._record.add(tool, args, result or "", cwd=call.cwd, blocked=blocked)):
                self.delegation.record(event)

    def _open(self, tool: str, args: Any) -> _OpenCall:
        cwd = runtime.directory(self.task_id)
        return _OpenCall(next(self._numbers), tool, args, cwd if cwd.startswith("/") else self.start_directory)

    def capture(self, text: str) -> str | None:
        """Keeps the whole reply. Gives a stub to put in its place if the parent must not see it.

        Hermes stores a background result as it is, and compaction and memory providers read that past any middleware.
        """
        self.signals.reply = Reply.split(text)
        if self.delegation and self.enforced and self.delegation.will_withhold(self.signals.report):
            return f"[This report is over its budget and was withheld. Its envelope is {self.delegation.id}.]"
        return None

    def finish(self, status: str, summary: str = "") -> Verdict:
        self.has_stopped = True
        with self._finishing:
            if self.verdict is None:
                self.verdict = self._judge(status, summary)
                self._open_calls.clear()
            return self.verdict

    def _judge(self, status: str, summary: str) -> Verdict:
        if self.signals.reply is None and self.signals.completed:
            self.signals.reply = Reply.split(summary)
        if self.delegation:
            with self.noting_faults():
                # A call that never came back may still have done its work.
                for call in list(self._open_calls.values()):
                    for event in call.events():
                        self.delegation.record(event)
            with self.noting_faults():
                if self.fault:
                    self.delegation.note_fault(self.fault)
                ending, detail = self.signals.ending(status, summary)
                return Verdict.of(self.delegation.finish(self.signals.report, ending, detail=detail))
        return Verdict.of_fault(self.fault, self.signals.report or summary)
