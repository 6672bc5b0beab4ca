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
    """The time during which a shell call that may write was running, on this process's clock."""

    start: float
    end: float
    command: str = ""
    cwd: str = ""

    def holds(self, moment: float, slack: float) -> bool:
        """True if a file with this change time could have been written during the span, give or take `slack`."""
        return self.start - slack - KERNEL_TICK <= moment <= self.end + slack


class Timeline:
    """An index of spans by time. It is asked once for each changed file, so it must not try every span."""

    def __init__(self, spans: Iterable[Span]) -> None:
        """Sorts the spans by start, and keeps the latest end up to each, so that `at` can bisect on both."""
        self._spans = sorted(spans)
        self._latest_ends = list(accumulate((span.end for span in self._spans), max))

    def at(self, moment: float, slack: float) -> list[Span]:
        """Returns the spans that were running at a moment, give or take `slack` seconds."""
        first = bisect_left(self._latest_ends, moment - slack)
        last = bisect_right(self._spans, moment + slack + KERNEL_TICK, key=attrgetter("start"))
        return [span for span in self._spans[first:last] if span.holds(moment, slack)]


class CallLog:
    """One child's tool calls, finished and under way, with the times at which each began and ended."""

    def __init__(self, cwd: str = "") -> None:
        self.cwd = cwd
        self.repository = ""
        """The git folder that all its worktrees share."""
        self.events: list[Event] = []
        self.nested: list[CallLog] = []
        self.reruns: list[Span] = []
        """The times at which delegate-verify itself ran a command in the workspace."""
        self.overflowed = False
        self.has_gaps = False
        """True if the host did not show every call."""
        self._times: list[tuple[float, float]] = []
        self._scripts: list[Script] = []
        """Keeps the parser's cache entries alive, so that each line is parsed once however long the run."""
        self._open: dict[str, tuple[float, Event]] = {}
        self._unanswered: dict[str, int] = {}
        self._last_end = time.time()
        self._lock = threading.Lock()

    def begin(self, call: Event) -> None:
        """Notes that a call has started. If too many never end, the oldest is forgotten."""
        with self._lock:
            self._open.setdefault(call_key(call), (time.time(), call))
            if len(self._open) > _MOST_OPEN_CALLS:
                del self._open[next(iter(self._open))]

    def add(self, event: Event) -> None:
        """Stores a finished call with its times. One that was not seen to begin is timed from the end of the last.

        A late result replaces the entry from `add_unanswered`. Past the limit on events, only `overflowed` is set.
        """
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
        """Returns this log and the logs of all its descendants, since a child answers for what they do."""
        members = [self]
        for member in members:
            members.extend(member.nested)
        return members

    def siblings_among(self, peers: Iterable[CallLog], root: str) -> list[CallLog]:
        """Returns the peers that are not of this child's family, and may be working on the project at `root`."""
        family = self.family()
        return [peer for peer in peers if peer not in family and peer.may_touch(root)]

    def spans(self) -> list[Span]:
        """Returns a span for each shell call that may write. One that is still under way ends now."""
        now = time.time()
        with self._lock:
            calls = [(start, end, event) for (start, end), event in zip(self._times, self.events, strict=True)]
            calls += [(start, now, call) for start, call in self._open.values()]
        return [
            Span(start, end, event.command, paths.join(self.cwd, event.cwd))
            for start, end, event in calls
            if _is_a_command_that_may_write(event)
        ]

    def may_touch(self, root: str) -> bool:
        """True if this child may be changing the project at `root`: it may work there, or a call mentions its name."""
        if not self.cwd:
            return True
        if paths.is_within(self.cwd, root) or paths.is_within(root, self.cwd):
            return True
        name = root.rpartition("/")[2]
        return any(name in f"{call.cwd} {call.path} {call.command}" for call in [*self.events, *self.calls_under_way()])

    def calls_under_way(self) -> list[Event]:
        """Returns the calls that have begun and have no result yet."""
        with self._lock:
            return [call for _, call in self._open.values()]

    def was_writing(self, since: float) -> bool:
        """True if a call that may write is under way, or ended at or after `since`."""
        with self._lock:
            calls = [call for _, call in self._open.values()]
            calls += [event for (_, end), event in zip(self._times, self.events, strict=True) if end >= since]
        return any(call.took_effect if call.kind == "write" else _is_a_command_that_may_write(call) for call in calls)


def call_key(event: Event) -> str:
    """Returns the key that pairs a call's start with its end: the host's id, or else its kind and what it acts on."""
    if event.id:
        return event.id
    subject = next(filter(None, (event.path, event.command, event.url)), event.tool)
    return f"{event.kind} {subject}"


def _is_a_command_that_may_write(event: Event) -> bool:
    """True for a shell call that was not blocked and may write, and so is a suspect when a file changes."""
    return event.kind == "command" and not event.blocked and may_write(event.command)
