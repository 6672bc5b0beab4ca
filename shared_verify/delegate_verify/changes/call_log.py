"""A child's tool calls with their times, which decide whose a change is when several agents share a tree."""

from __future__ import annotations

import threading
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.events import Event
from delegate_verify.shell import Script, may_write, parse
from delegate_verify.support import paths

KERNEL_TICK = 0.011
"""Files are stamped from a coarse clock, which lags by up to this many seconds."""
_MOST_OPEN_CALLS = 256


class Span(NamedTuple):
    """A shell call that does more than read. Times are on this process's clock."""

    start: float
    end: float
    command: str = ""
    cwd: str = ""

    def holds(self, moment: float, slack: float) -> bool:
        return self.start - slack - KERNEL_TICK <= moment <= self.end + slack


class Timeline:
    """Finds the spans that hold a moment without trying them all, since that is asked for each changed file."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = sorted(spans)
        self._latest_ends = list(accumulate((span.end for span in self._spans), max))

    def at(self, moment: float, slack: float) -> list[Span]:
        first = bisect_left(self._latest_ends, moment - slack)
        last = bisect_right(self._spans, moment + slack + KERNEL_TICK, key=attrgetter("start"))
        return [span for span in self._spans[first:last] if span.holds(moment, slack)]


class CallLog:
    def __init__(self, cwd: str = "") -> None:
        self.cwd = cwd
        self.repository = ""
        """The git folder that all its worktrees share."""
        self.events: list[Event] = []
        self.nested: list[CallLog] = []
        self.reruns: list[Span] = []
        """When this project itself ran a command in the tree."""
        self.overflowed = False
        self.has_gaps = False
        """True if the host did not show every call."""
        self._times: list[tuple[float, float]] = []
        self._scripts: list[Script] = []
        """Held so that each line is parsed once, however long the run."""
        self._open: dict[str, tuple[float, Event]] = {}
        self._unanswered: dict[str, int] = {}
        self._last_end = time.time()
        self._lock = threading.Lock()

    def begin(self, call: Event) -> None:
        with self._lock:
            self._open.setdefault(call_key(call), (time.time(), call))
            if len(self._open) > _MOST_OPEN_CALLS:
                del self._open[next(iter(self._open))]

    def add(self, event: Event) -> None:
        now = time.time()
        scripts = [parse(event.command)] if event.command else []
        with self._lock:
            start, _ = self._open.pop(call_key(event), (self._last_end, event))
            self._last_end = now
            if event.id in self._unanswered:
                self.events[self._unanswered.pop(event.id)] = event
            elif len(self.events) < limits.EVENTS:
                self.events.append(event)
                self._times.append((start, now))
                self._scripts += scripts
            else:
                self.overflowed = True

    def add_unanswered(self, call: Event) -> None:
        """Adds a call that was under way when its host crashed. Its result may yet arrive."""
        self.add(call)
        if call.id and not self.overflowed:
            self._unanswered[call.id] = len(self.events) - 1

    def family(self) -> list[CallLog]:
        """A child answers for what its own children do."""
        members = [self]
        for member in members:
            members.extend(member.nested)
        return members

    def spans(self) -> list[Span]:
        now = time.time()
        with self._lock:
            calls = [
                *zip(self._times, self.events, strict=True),
                *(((at, now), call) for at, call in self._open.values()),
            ]
        return [
            Span(start, end, event.command, paths.join(self.cwd, event.cwd))
            for (start, end), event in calls
            if _may_change_files(event)
        ]

    def may_touch(self, root: str) -> bool:
        """False for a child that works on another project altogether."""
        name = root.rpartition("/")[2]
        if not self.cwd or paths.is_within(self.cwd, root) or paths.is_within(root, self.cwd):
            return True
        return any(name in f"{one.cwd} {one.path} {one.command}" for one in [*self.events, *self.calls_under_way()])

    def calls_under_way(self) -> list[Event]:
        with self._lock:
            return [call for _, call in self._open.values()]

    def was_writing(self, since: float) -> bool:
        with self._lock:
            calls = [call for _, call in self._open.values()]
            calls += [event for (_, end), event in zip(self._times, self.events, strict=True) if end >= since]
        return any((call.kind == "write" and call.took_effect) or _may_change_files(call) for call in calls)


def call_key(event: Event) -> str:
    """Returns what pairs the start of a call with its end."""
    return event.id or f"{event.kind} {event.path or event.command or event.url or event.tool}"


def _may_change_files(event: Event) -> bool:
    return event.kind == "command" and not event.blocked and may_write(event.command)
