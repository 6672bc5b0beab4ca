"""Noticing a child that repeats a failing call or overruns its calls. It is steered once, and then stopped."""

from __future__ import annotations

import json
import re
from collections import Counter

from delegate_verify.events import Event
from delegate_verify.facts.failures import tool_failure
from delegate_verify.facts.verbs import tool_effect
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import may_write, parse
from delegate_verify.support.text import counted, quoted, shorten

LOOP, TOO_MANY_CALLS = "drift.loop", "max_tool_calls"
STOPS_THE_CHILD = (LOOP, TOO_MANY_CALLS)
_STEERED_AT, _STOPPED_AT = 3, 8
_WAITS = re.compile(r"(?i)(?<![a-z])(?:sleep|wait|poll)")
_WAITING_OPTIONS = ("--watch", "--wait", "--follow", "--timeout")
_TIMED_OUT = 124
_VARIES = re.compile(r"\b(?=\d*[a-f])[0-9a-f]{8,}|\d{10,}|\d+:\d[\d:.]+|\d[\d.]* ?m?s\b")
"""Ids, times and durations. Any other number that changes is progress."""


class Drift:
    def __init__(self, most_calls: int | None) -> None:
        self.stop: Outcome | None = None
        """Why the child was stopped. From then on every call is refused."""
        self._most_calls, self._calls = most_calls, 0
        self._failures: Counter[str] = Counter()
        self._errors: dict[str, str] = {}
        self._note: str | None = None
        self._was_steered = False

    def before(self, call: Event) -> Outcome | None:
        """Returns the reason to refuse this call."""
        self._calls += 1
        if self.stop is None and self._most_calls and self._calls > self._most_calls:
            self.stop = _over_the_limit(self._most_calls)
        elif self.stop is None and (count := self._failures[_identity(call)]) >= _STOPPED_AT:
            reason = f"{_name(call)} failed the same way {count} times, so the child was stopped"
            self.stop = Outcome(Verdict.UNFINISHED, LOOP, _name(call).strip("`"), reason, evidence="recorded")
        return self.stop

    def after(self, event: Event) -> None:
        identity = _identity(event)
        failure = f"exit {event.exit_code}" if event.exit_code else "" if event.command else tool_failure(event)
        if _waits(event) or (not failure and _may_change_things(event)):
            # After a wait or a change, the same call is a new try.
            self._failures.clear()
        elif not failure:
            del self._failures[identity]
        else:
            error = _VARIES.sub("", f"{failure} {event.output[-2_000:]}")
            self._failures[identity] = self._failures[identity] + 1 if self._errors.get(identity) == error else 1
            self._errors[identity] = error
            if self._failures[identity] == _STEERED_AT and not self._was_steered:
                self._was_steered = True
                self._note = (
                    f"delegate-verify: {_name(event)} has now failed the same way {_STEERED_AT} times. Find the cause, "
                    "wait before the next try, or take another way. If none works, stop and report what is not done."
                )

    def take_note(self) -> str | None:
        note, self._note = self._note, None
        return note


def _over_the_limit(most: int) -> Outcome:
    reason = f"the limit of {counted(most, 'tool call')} in max_tool_calls was reached, so the child was stopped"
    return Outcome(Verdict.UNFINISHED, TOO_MANY_CALLS, "", reason, evidence="recorded")


def _identity(call: Event) -> str:
    arguments = "" if call.command else json.dumps(call.args, sort_keys=True, default=str)
    return "\0".join((call.kind, call.tool, call.command, call.path, call.url, call.old_text, arguments))


def _name(call: Event) -> str:
    return quoted(call.command) if call.command else shorten(f"{call.tool or call.kind} {call.path or call.url}", 100)


def _may_change_things(event: Event) -> bool:
    if event.kind == "command":
        return may_write(event.command)
    return event.kind == "write" or (event.kind == "other" and tool_effect(event, {})[0] == "acts")


def _waits(event: Event) -> bool:
    if event.kind == "command":
        commands = parse(event.command).commands
        has_an_option = any(word.startswith(_WAITING_OPTIONS) for command in commands for word in command.argv)
        is_a_wait = any(_WAITS.match(word) for command in commands for word in command.argv[:2])
        return event.exit_code == _TIMED_OUT or has_an_option or is_a_wait
    return _WAITS.search(f"{event.tool} {event.args.get('action', '')}") is not None
